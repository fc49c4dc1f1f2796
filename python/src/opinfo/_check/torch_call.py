"""A checked call on PyTorch's tensors, with its gradients."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._measure.torch_runs import Gradients, TorchRuns
from .._measure.torch_wide import is_inexact, widest
from .._torch import NAMES, host_memory
from .call import CheckedCall, Result
from .nested import with_replaced
from .torch_state import ModuleState, RandomState, module_of


class TorchCall(CheckedCall):
    runs: TorchRuns

    def __init__(
        self,
        kernel: Callable[..., Any],
        reference: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        gradients: bool | None,
    ) -> None:
        super().__init__(kernel, reference, args, kwargs)
        is_asked = any(
            operand.requires_grad and not isinstance(operand, torch.nn.Parameter)
            for operand in self.operands
        )
        self.has_gradients = (
            (is_asked and torch.is_grad_enabled()) if gradients is None else gradients
        )
        self.leaves: dict[int, Tensor] = {}
        """For the index of each operand that is differentiated, the leaf that stands for it."""
        self.upstream: list[Tensor | None] = []
        self._given = (self.arguments, self.operands)
        self._takes_all_floats = self.has_gradients and not is_asked
        self._prepare(
            [
                index
                for index, operand in enumerate(self.operands)
                if (self.has_gradients and operand.requires_grad)
                or (self._takes_all_floats and _may_have_gradient(operand))
            ]
        )

    def run(self) -> tuple[list[Result], list[str]]:
        __tracebackhide__ = True
        try:
            return super().run()
        except Exception as error:
            if not (self._takes_all_floats and _is_refusal_to_differentiate(error)):
                raise
            # The error names an argument of some operator inside, so each operand is tried alone.
            allowed = [index for index in list(self.leaves) if self._is_differentiable(index)]
            if not allowed:
                raise
        self._start_again(allowed)
        return super().run()

    def is_tensor(self, item: Any) -> bool:
        return isinstance(item, Tensor)

    def as_tensor(self, result: Any) -> Tensor:
        if isinstance(result, (float, complex)):
            is_real = isinstance(result, float)
            return torch.tensor(result, dtype=torch.float64 if is_real else torch.complex128)
        return torch.as_tensor(result)

    def copy(self, tensor: Tensor) -> Tensor:
        return tensor.detach().clone()

    def dtype_of(self, tensor: Tensor) -> str:
        if tensor.dtype not in NAMES:
            raise TypeError(f"opinfo has no dtype for {tensor.dtype}")
        return NAMES[tensor.dtype]

    def memory_of(self, tensor: Tensor) -> tuple[Any, memoryview]:
        tensor = tensor.detach()
        if tensor.is_sparse:
            # Adding up the entries of one index in a narrow dtype would be our own error.
            tensor = tensor.cpu().to(widest(tensor.dtype)).to_dense().to(tensor.dtype)
        return host_memory(tensor.to_dense())

    def has_same_bits(self, first: Tensor, second: Tensor) -> bool:
        return first.dtype == second.dtype and torch.equal(_bits(first), _bits(second))

    def has_nan(self, tensor: Tensor) -> bool:
        # A sum needs no memory, and is NaN if an element is. There is none in 8 bits.
        may_have = is_inexact(tensor.dtype) and (tensor.element_size() == 1 or tensor.sum().isnan())
        return bool(may_have and tensor.isnan().any())

    def distance(self, tensor: Tensor, answer: Tensor) -> float:
        difference = tensor.to(answer.device, torch.complex128) - answer.to(torch.complex128)
        return float(difference.abs().nan_to_num(1e30).sum())

    def is_in(self, output: Tensor, operand: int) -> bool:
        storages = (tensor.untyped_storage() for tensor in (output, self.operands[operand]))
        return len({storage.data_ptr() for storage in storages}) == 1

    def other_dtypes(self) -> list[str]:
        module, kinds = module_of(self.kernel), {operand.device.type for operand in self.operands}
        dtypes = {item.dtype for item in module.parameters()} if module is not None else set()
        dtypes |= {torch.get_autocast_dtype(kind) for kind in kinds if _is_autocast_on(kind)}
        return [NAMES[dtype] for dtype in dtypes if dtype in NAMES]

    def uses_tf32(self) -> bool:
        on_cuda = any(operand.is_cuda for operand in self.operands)
        in_convolutions = on_cuda and torch.backends.cudnn.allow_tf32
        return bool(in_convolutions or torch.get_float32_matmul_precision() != "highest")

    def call_kernel(self) -> Any:
        with torch.set_grad_enabled(self.has_gradients or torch.is_grad_enabled()):
            return super().call_kernel()

    def call_reference(self, copies: Sequence[Any]) -> list[Any]:
        with self._module.restored(), self._random.restored():
            results = super().call_reference(copies)
            self.runs.is_random = self._random.has_moved()
        return results

    def make_runs(self, wide: list[bool], results: list[Tensor]) -> TorchRuns:
        gradients = None
        if self.has_gradients:
            generator = torch.Generator().manual_seed(0)
            self.upstream = [_upstream_of(result, generator) for result in results]
            if any(upstream is not None for upstream in self.upstream):
                gradients = Gradients(list(self.leaves), self.upstream, takes_parameters=True)
        return TorchRuns(self.call_reference, self.before, wide, self.steps, gradients)

    def gradient_results(self, outputs: list[Tensor]) -> tuple[list[Result], list[str]]:
        if not self.has_gradients:
            return [], []
        if self.runs.gradients is None:
            return [], [
                "gradients were asked for, but no result of the kernel is in autograd's graph. "
                "To check only the forward pass, pass `gradients=False`"
            ]
        named = [(self.names[index], leaf) for index, leaf in self.leaves.items()]
        named += self._parameters()
        pairs = zip(outputs, self.upstream, strict=True)
        roots, upstream = zip(
            *((root, u.clone()) for root, u in pairs if u is not None), strict=True
        )
        wanted = [leaf for _, leaf in named if leaf.requires_grad]
        found = iter(torch.autograd.grad(roots, wanted, upstream, allow_unused=True))
        first = len(self.runs.answers) - len(named)
        results, missing = [], []
        for at, (name, leaf) in enumerate(named):
            gradient, label = next(found) if leaf.requires_grad else None, f"the gradient of {name}"
            # A tensor that only the reference refers to is no parameter of the kernel.
            is_due = at < len(self.leaves) or (name != _UNNAMED and leaf.requires_grad)
            if gradient is not None:
                dtype = self.dtype_of(gradient)
                results.append(Result(label, gradient, dtype, first + at, is_gradient=True))
            elif is_due and bool(self.runs.answers[first + at].any()):
                missing.append(f"{label} is missing, and the reference's is not zero")
        return results, missing

    def _is_differentiable(self, operand: int) -> bool:
        self._start_again([operand])
        try:
            super().run()
        except Exception as error:
            return not _is_refusal_to_differentiate(error)
        return True

    def _start_again(self, differentiated: list[int]) -> None:
        """Undoes what an earlier call of the kernel wrote to the operands."""
        self.arguments, self.operands = self._given
        for operand, before in zip(self.operands, self.before, strict=True):
            if not self.has_same_bits(operand, before):
                operand.detach().copy_(before)
        self._prepare(differentiated)

    def _prepare(self, differentiated: list[int]) -> None:
        self._track(differentiated)
        self._random = RandomState(self.operands)
        self._module = ModuleState(module_of(self.reference))

    def _track(self, differentiated: list[int]) -> None:
        """Gives the kernel tensors whose gradients can be asked for, even if it writes them."""
        given, self.leaves = list(self.operands), {}
        for index in differentiated:
            operand = self.operands[index]
            if operand.requires_grad and operand.is_leaf:
                self.leaves[index] = operand
            else:
                with torch.enable_grad():
                    leaf = self.leaves[index] = operand.detach().requires_grad_()
                    copy = leaf.clone()
                given[index] = copy if copy.stride() == leaf.stride() else leaf
        others = dict(zip(map(id, self.operands), given, strict=True))
        self.arguments, self.operands = with_replaced(self.arguments, others), given

    def _parameters(self) -> list[tuple[str, Tensor]]:
        """The kernel's counterpart of each parameter of the reference, with its name."""
        ours, theirs = module_of(self.kernel), module_of(self.reference)
        by_name = dict(ours.named_parameters()) if ours is not None else {}
        names = {id(parameter): name for name, parameter in by_name.items()}
        if theirs is not None:
            names |= {id(p): name for name, p in theirs.named_parameters() if name in by_name}
        found = [(names.get(id(tensor), _UNNAMED), tensor) for tensor in self.runs.parameters]
        return [(name, by_name.get(name, tensor)) for name, tensor in found]


_UNNAMED = "a tensor that both refer to"


def _may_have_gradient(tensor: Tensor) -> bool:
    return is_inexact(tensor.dtype) and tensor.element_size() > 1


def _is_refusal_to_differentiate(error: Exception) -> bool:
    """Whether PyTorch has no gradient for some argument, such as the class weights of a loss."""
    return re.search("not differentiable with respect to|derivative for '", str(error)) is not None


def _bits(tensor: Tensor) -> Tensor:
    tensor = tensor.detach().to_dense().resolve_conj().resolve_neg()
    tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    integers = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    return tensor.view(integers[tensor.element_size()])


def _is_autocast_on(kind: str) -> bool:
    return hasattr(torch, "get_autocast_dtype") and torch.is_autocast_enabled(kind)


def _upstream_of(result: Tensor, generator: torch.Generator) -> Tensor | None:
    if not result.requires_grad:
        return None
    dtype = torch.complex64 if result.is_complex() else torch.float32
    values = torch.randn(result.shape, generator=generator, dtype=dtype, device="cpu")
    # The gradient of a scalar, such as a loss, must not be scaled to nearly nothing by chance.
    values = torch.full_like(values, 1.5) if result.numel() == 1 else values
    return values.to(result.dtype).to(result.device)
