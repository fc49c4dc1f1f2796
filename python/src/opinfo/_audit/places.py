"""Says in which module and at which source line an op is called."""

import contextlib
import linecache
import os
import sys
import threading
import weakref
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch
from torch.nn import Module

_LIBRARIES = tuple(
    f"{Path(file).parent}{os.sep}" for file in (torch.__file__, Path(__file__).parent)
)
# Autograd numbers its nodes. The places of so many of the latest are kept.
_KEPT_NODES = 1 << 17
_TABLES = (torch.nn.Embedding, torch.nn.EmbeddingBag)


class ModuleName(NamedTuple):
    model: str
    path: str
    kind: str

    def contains(self, other: "ModuleName | None") -> bool:
        start = f"{self.path}." if self.path else ""
        return (
            other is not None and other.model == self.model and f"{other.path}.".startswith(start)
        )


@dataclass(eq=False, slots=True)
class Site:
    """One op at one line of one module. However long a program runs, it has only so many."""

    op: str
    module: ModuleName | None
    file: str
    line: int
    is_backward: bool = False
    index: int = -1
    is_differentiated: bool = False
    largest: dict[torch.dtype, float] = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        is_below_here = self.file.startswith(here := f"{os.getcwd()}{os.sep}")
        short = self.file.rpartition(f"site-packages{os.sep}")[2]
        return {
            "op": self.op,
            "module": self.module and self.module.path,
            "class": self.module and self.module.kind,
            "file": short.removeprefix(here) if is_below_here else short,
            "line": self.line,
            "code": linecache.getline(self.file, self.line).strip(),
            "pass": "backward" if self.is_backward else "forward",
        }


class _Running(threading.local):
    def __init__(self) -> None:
        self.modules: list[tuple[Module, ModuleName]] = []
        self.next_node = torch._C._autograd._get_sequence_nr()


class _Known(NamedTuple):
    name: ModuleName
    model: "weakref.ref[Module]"
    finalizer: "weakref.ref[Module]"


class Places:
    def __init__(self) -> None:
        self.sites: dict[tuple[Any, ...], Site] = {}
        self.running = _Running()
        self._known: dict[int, _Known] = {}
        self._is_library: dict[str, bool] = {}
        self._of_nodes: list[Site | None] = [None] * _KEPT_NODES

    def enter(self, module: Module) -> list[tuple[Module, ModuleName]]:
        """Notes that a module is called. Returns the modules whose tensors must be named anew."""
        stack, parts = self.running.modules, []
        if stack and id(module) not in self._known:
            # It is no part of the model, as one is not that `forward` makes on the spot.
            name = stack[-1][1]
        else:
            if not stack:
                known = self._known.get(id(module))
                model = known.model() if known else None
                parts = self._name_parts(_owner_of(module) if model is None else module, model)
            name = self._known[id(module)].name
        stack.append((module, name))
        return parts

    def leave(self, module: Module) -> ModuleName | None:
        stack = self.running.modules
        return stack.pop()[1] if stack and stack[-1][0] is module else None

    def intended_dtype(self) -> torch.dtype | None:
        """The dtype of most weights of the running model, apart from lookup tables."""
        model = self.running.modules and self._known[id(self.running.modules[0][0])].model()
        sizes: Counter[torch.dtype] = Counter()
        for part in model.modules() if isinstance(model, Module) else ():
            for weight in () if isinstance(part, _TABLES) else part.parameters(recurse=False):
                if weight.is_floating_point() and not torch.nn.parameter.is_lazy(weight):
                    sizes[weight.dtype] += weight.numel()
        return max(sizes, key=sizes.__getitem__, default=None)

    def site(self, op: str) -> Site:
        """The place of the op that is being called."""
        running, node = self.running, torch._C._current_autograd_node()
        # A checkpoint runs modules again during the backward pass, and records them as it does.
        is_backward = node is not None and not (running.modules and torch.is_grad_enabled())
        forward = self._of_nodes[node._sequence_nr() % _KEPT_NODES] if is_backward else None
        if forward and node.name() != "torch::autograd::AccumulateGrad":
            forward.is_differentiated = True
            key = (op, forward.module, forward.file, forward.line, True)
        else:
            module = running.modules[-1][1] if running.modules else None
            key = (op, module, *self._line(), is_backward)
        site = self.sites.get(key)
        if site is None:
            site = self.sites[key] = Site(*key, index=len(self.sites))
        # An op's node is made before the op runs. Those of views count as the next op's.
        if (next_node := torch._C._autograd._get_sequence_nr()) != running.next_node:
            for number in range(max(running.next_node, next_node - 64), next_node):
                self._of_nodes[number % _KEPT_NODES] = site
            running.next_node = next_node
        return site

    def _line(self) -> tuple[str, int]:
        """The innermost line that is neither PyTorch's nor ours."""
        frame: FrameType | None = sys._getframe(2)
        while frame:
            code: CodeType = frame.f_code
            is_library = self._is_library.get(file := code.co_filename)
            if is_library is None:
                is_library = self._is_library[file] = file.startswith(_LIBRARIES)
            if not is_library:
                return file, frame.f_lineno
            frame = frame.f_back
        return "PyTorch", 0

    def _name_parts(self, top: Module, model: Module | None) -> list[tuple[Module, ModuleName]]:
        """Names a module and all below it. Without a `model` that it is part of, it is one."""
        prefix, model = ("", top) if model is None else (self._known[id(top)].name.path, model)
        parts, reference, known = [], weakref.ref(model), self._known
        for path, part in top.named_modules(prefix=prefix):
            name, key = ModuleName(type(model).__name__, path, type(part).__name__), id(part)
            if key not in known or known[key][:2] != (name, reference):
                finalizer = weakref.ref(part, lambda _, key=key: known.pop(key, None))  # type: ignore[misc]
                known[key] = _Known(name, reference, finalizer)
            parts.append((part, name))
        return parts


def _owner_of(module: Module) -> Module:
    """The largest module around this one that some caller has in a variable.

    A program may call a part of a model, as `generate` calls the encoder.
    """
    owner, frame = module, sys._getframe(1).f_back
    while frame:
        for value in list(frame.f_locals.values()):
            # A module that is being constructed may have no list of parts yet.
            with contextlib.suppress(AttributeError):
                if issubclass(type(value), Module) and any(p is owner for p in value.modules()):
                    owner = value
        frame = frame.f_back
    return owner
