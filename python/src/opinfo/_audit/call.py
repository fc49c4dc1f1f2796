"""One call of an operator, as PyTorch's dispatcher makes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from .._measure import torch_ops
from .._measure.torch_wide import replaced, tensors_in
from .places import Site

_ALIASING = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "record_stream")
_PLAIN = (Tensor, torch.nn.Parameter)


@dataclass(frozen=True, slots=True)
class Traits:
    """What the audit knows of one overload."""

    name: str
    """As reports show it. That of a custom op has its namespace."""
    operator: torch_ops.Operator
    is_aten: bool
    is_view: bool
    is_composite: bool
    """Whether PyTorch defines it by other operators. Inference mode hands those on whole."""
    is_empty: bool
    """Whether it only allocates."""
    is_cast: bool
    is_move: bool
    """Whether it gives no values but those of its operands."""
    is_product: bool
    is_seeded: bool


@cache
def traits_of(func: Any) -> Traits:
    operator, packet, is_aten = (
        torch_ops.classify(func),
        func.overloadpacket,
        func.namespace == "aten",
    )
    name, has_kernel = operator.name, func.has_kernel_for_dispatch_key
    keys = torch._C.DispatchKey
    is_view = func.is_view or torch.Tag.inplace_view in func.tags or name in _ALIASING
    is_cast = name in ("_to_copy", "copy")
    return Traits(
        name=packet.__name__ if is_aten else f"{func.namespace}::{packet.__name__}",
        operator=operator,
        is_aten=is_aten,
        is_view=(is_view and name != "lift_fresh") or func.namespace in ("prim", "profiler"),
        is_composite=func.namespace != "prim"
        and has_kernel(keys.CompositeImplicitAutograd)
        and not any(
            map(has_kernel, (keys.CPU, keys.CUDA, keys.MPS, keys.CompositeExplicitAutograd))
        ),
        is_empty=name.removeprefix("new_").startswith("empty"),
        is_cast=is_cast,
        is_move=is_aten and operator.is_exact and not is_cast and "put" not in name,
        is_product=operator.is_product
        or any(word in name for word in ("convolution", "attention")),
        is_seeded=torch.Tag.nondeterministic_seeded in func.tags,
    )


def is_plain(tensor: Tensor) -> bool:
    """Whether it has a storage of its own, which holds its values as they are."""
    return (
        type(tensor) in _PLAIN
        and tensor.layout is torch.strided
        and torch._C._has_storage(tensor)
        and not (
            tensor.is_nested or tensor.is_quantized or tensor.is_meta or tensor._is_zerotensor()
        )
    )


class Call:
    __slots__ = (
        "args",
        "before",
        "func",
        "inputs",
        "kwargs",
        "results",
        "returned",
        "site",
        "traits",
        "written",
    )

    def __init__(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any], site: Site) -> None:
        self.func = func
        self.traits = traits_of(func)
        self.args = args
        self.kwargs = kwargs
        self.site = site
        self.inputs = list(tensors_in([*args, *kwargs.values()] if kwargs else args))
        self.written = self._written_in(args, kwargs) if self.traits.operator.written else []
        self.before: dict[int, Tensor] = {}
        """For the `id` of a written operand, a copy from before the call."""
        self.returned: Any = None
        self.results: list[Tensor] = []
        """What it returned, and then any other operands that it wrote."""

    def preserve(self) -> None:
        """Keeps what the call is about to overwrite."""
        self.before = self.before or {id(tensor): tensor.clone() for tensor in self.written}

    def run(self) -> Any:
        return self.func(*self.args, **self.kwargs)

    def finish(self, returned: Any) -> None:
        self.returned, self.results = returned, _distinct(returned, self.written)

    def arguments(
        self, change: Callable[[Tensor, Tensor], Tensor]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The arguments with each tensor changed, given it and its values before the call."""
        changed = {id(t): change(t, self.before.get(id(t), t)) for t in _distinct(self.inputs, [])}

        def of_argument(argument: Any) -> Any:
            return replaced(argument, lambda tensor: changed[id(tensor)])

        return [*map(of_argument, self.args)], {k: of_argument(v) for k, v in self.kwargs.items()}

    def repeat(
        self, wide: torch.dtype, values_of: Callable[[Tensor], Tensor | None]
    ) -> list[Tensor]:
        """The results in a wider dtype. `values_of` may give other values for an operand."""

        def widened(tensor: Tensor, before: Tensor) -> Tensor:
            values, is_written = values_of(tensor), any(tensor is other for other in self.written)
            dtype = wide if tensor.is_floating_point() else tensor.dtype
            return (before if values is None else values).to(dtype, copy=is_written)

        def with_wide_dtype(item: Any) -> Any:
            return wide if isinstance(item, torch.dtype) and item.is_floating_point else item

        args, kwargs = self.arguments(widened)
        if self.traits.name in ("_softmax", "_log_softmax"):
            # This asks for an f32 result of f16 operands.
            args[2] = False
        kwargs = {name: with_wide_dtype(item) for name, item in kwargs.items()}
        returned = self.func(*map(with_wide_dtype, args), **kwargs)
        return _distinct(returned, self._written_in(args, kwargs))

    def argument(self, name: str) -> Any:
        for position, argument in enumerate(self.func._schema.arguments):
            if argument.name == name:
                given = self.args[position : position + 1]
                return given[0] if given else self.kwargs.get(name, argument.default_value)
        return None

    @property
    def is_random(self) -> bool:
        # Attention counts as random even without dropout.
        return self.traits.is_seeded and self.argument("dropout_p") != 0

    def _written_in(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        keys = self.traits.operator.written
        return list(
            tensors_in([v for key, v in (*enumerate(args), *kwargs.items()) if key in keys])
        )


def _distinct(first: Any, second: list[Tensor]) -> list[Tensor]:
    if isinstance(first, Tensor) and not second:
        return [first]
    return list({id(tensor): tensor for tensor in (*tensors_in(first), *second)}.values())
