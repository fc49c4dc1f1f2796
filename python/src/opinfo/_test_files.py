"""Says which bindings are the tests of one file. pytest and the worker must agree on that."""

import os
from types import ModuleType
from typing import Any

from ._backend import ALL_BACKENDS, Backend
from ._binding import Binding


def bindings_of(backend: Backend[Any], module: ModuleType) -> dict[str, Binding]:
    """Those that the file makes. One that only imports a backend tests what no other binds."""
    path, bindings = os.path.realpath(module.__file__ or ""), backend._bindings.items()
    own = {name: item for name, item in bindings if os.path.realpath(item.module_file) == path}
    if own or not any(value is backend for value in vars(module).values()):
        return own
    return {name: item for name, item in bindings if not _is_test_file(item.module_file)}


def backends_of(module: ModuleType) -> list[Backend[Any]]:
    # A file that is imported again leaves its earlier backends behind.
    by_name = {backend.name: backend for backend in ALL_BACKENDS if bindings_of(backend, module)}
    return list(by_name.values())


def _is_test_file(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("test_") or name.endswith("_test.py")
