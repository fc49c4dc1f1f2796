"""Follows where each float tensor has its dtype from.

Each storage is marked with an `Origin`. There are a few for each site, and not one for each
tensor, so their graph does not grow in a loop.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from .call import Call, is_plain
from .findings import is_float
from .places import ModuleName, Site

_READS_DTYPE = Tensor.dtype.__get__  # type: ignore[attr-defined]
_CASTS_LIKE = (Tensor.to, Tensor.type_as)


@dataclass(eq=False, slots=True)
class Origin:
    dtype: torch.dtype
    kind: str
    """`step` if the dtype is that of an operand. The report names the other kinds as sources."""
    module: ModuleName | None
    site: Site | None = None
    name: str | None = None
    promotes: torch.dtype | None = None
    """The narrower dtype of another operand."""
    promoted: torch.dtype | None = None
    """The dtype that it would have, had nothing on its way been promoted."""
    is_widened: bool = False
    """Whether the program has cast up to this dtype, and so means to compute in it."""
    parents: dict["Origin", None] = field(default_factory=dict)
    """The origins of the operands that have the same dtype."""
    returned_by: tuple[ModuleName, Any] | None = None
    """The innermost module that has returned it, with that module's `forward`."""


def origin_of(tensor: Tensor) -> Origin | None:
    origin: Origin | None = getattr(tensor.untyped_storage(), "_opinfo_origin", None)
    return origin if origin and origin.dtype is tensor.dtype else None


def weight_name(tensor: Tensor) -> str | None:
    origin = origin_of(tensor)
    return origin.name if origin else None


class Origins:
    def __init__(self) -> None:
        self._all: dict[Hashable, Origin] = {}
        self.has_seen_autocast = False
        """Under autocast, dtypes are meant to mix."""
        self.promotions: dict[Origin, None] = {}
        """The steps that have promoted an operand."""
        self.cast_back: set[Origin] = set()
        self._last_read: Origin | None = None
        self._is_dtype_given = False

    def note_function(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        """A tensor that is made with `dtype=x.dtype` has its dtype from `x`, as a result would."""
        is_like = func in _CASTS_LIKE and len(args) > 1 and isinstance(args[1], Tensor)
        if is_like or func == _READS_DTYPE:
            self._last_read = origin_of(args[is_like]) if is_plain(args[is_like]) else None
        if self._last_read:
            given = (*args, *kwargs.values())
            self._is_dtype_given = is_like or any(item is self._last_read.dtype for item in given)

    def name_tensors(self, parts: Iterable[tuple[Module, ModuleName]]) -> None:
        for part, module in parts:
            kinds = (
                ("attribute", vars(part)),
                ("buffer", part._buffers),
                ("parameter", part._parameters),
            )
            for kind, members in kinds:
                for key, tensor in members.items():
                    if issubclass(type(tensor), Tensor) and is_plain(tensor):  # type: ignore[arg-type]
                        self._name(tensor, kind, module, key)  # type: ignore[arg-type]

    def of_operand(self, tensor: Tensor, site: Site) -> Origin:
        """A tensor that no op was seen to make is an input of the site that first uses it."""
        return origin_of(tensor) or _mark(tensor, self._at(site, "input", tensor.dtype))

    def follow(self, call: Call) -> list[Origin]:
        """Marks the results of a call, and returns the origins of its float operands."""
        site, floats = call.site, [tensor for tensor in call.inputs if is_float(tensor.dtype)]
        if call.traits.name == "lift_fresh":
            floats = []
        operands = [self.of_operand(tensor, site) for tensor in floats]
        like = self._last_read if self._is_dtype_given else None
        self._last_read = like
        for result in call.results:
            dtype = result.dtype
            if not is_float(dtype) or any(result is tensor for tensor in call.written):
                continue
            parents = [origin for origin in operands if origin.dtype is dtype]
            if parents:
                origin = self._step(call, parents, _narrower(floats, dtype))
            else:
                is_widened = any(tensor.dtype.itemsize < dtype.itemsize for tensor in floats)
                model = like if like and like.dtype is dtype else None
                kind = "step" if model else "cast" if floats else "new"
                origin = self._at(site, kind, dtype, is_widened=is_widened)
                origin.parents.update({model: None} if model else {})
                self.cast_back.update(o for o in operands if o.dtype.itemsize > dtype.itemsize)
            _mark(result, origin)
        return operands

    def _step(self, call: Call, parents: list[Origin], narrower: torch.dtype | None) -> Origin:
        is_widened, promoted = False, None
        for parent in parents:
            is_widened, promoted = is_widened or parent.is_widened, promoted or parent.promoted
        # A norm with wider weights gives its statistics in their dtype, but not its result.
        if call.site.is_backward or "norm" in call.traits.name:
            narrower = None
        is_meant = is_widened or self.has_seen_autocast
        promoted = None if is_meant else narrower or promoted
        origin = self._at(call.site, "step", parents[0].dtype, narrower, promoted, is_widened)
        origin.parents.update(dict.fromkeys(parents))
        if narrower and not is_meant:
            self.promotions[origin] = None
        return origin

    def _name(self, tensor: Tensor, kind: str, module: ModuleName, key: str) -> None:
        known = origin_of(tensor) if is_float(tensor.dtype) else None
        # An attribute may only be a result that the module keeps. Shared weights keep one name.
        is_result = kind == "attribute" and known and known.site and known.site.module
        if is_result or (
            known and known.name and known.module and known.module.model == module.model
        ):
            return
        name = f"{module.path}.{key}" if module.path else key
        origin = Origin(tensor.dtype, kind, module, name=name)
        _mark(tensor, self._all.setdefault((module, kind, key, tensor.dtype), origin))

    def _at(
        self,
        site: Site,
        kind: str,
        dtype: torch.dtype,
        promotes: torch.dtype | None = None,
        promoted: torch.dtype | None = None,
        is_widened: bool = False,
    ) -> Origin:
        origin = self._all.get(key := (site, kind, dtype, promotes, promoted, is_widened))
        if origin is None:
            module = None if kind == "input" else site.module
            origin = Origin(dtype, kind, module, site, None, promotes, promoted, is_widened)
            self._all[key] = origin
        return origin


def _narrower(floats: list[Tensor], dtype: torch.dtype) -> torch.dtype | None:
    """The dtype of an operand that a result in this one has promoted. A scalar does not count."""
    for tensor in floats:
        if tensor.dtype.itemsize < dtype.itemsize and tensor.dim():
            return tensor.dtype
    return None


def ancestors(starts: Iterable[Origin]) -> dict[Origin, Origin | None]:
    """Each origin that some of these come from, with the next one on a shortest way to them."""
    found: dict[Origin, Origin | None] = dict.fromkeys(starts)
    waiting = list(found)
    for origin in waiting:
        for parent in origin.parents:
            if parent not in found:
                found[parent] = origin
                waiting.append(parent)
    return found


def _mark(tensor: Tensor, origin: Origin) -> Origin:
    tensor.untyped_storage()._opinfo_origin = origin  # type: ignore[attr-defined]
    return origin
