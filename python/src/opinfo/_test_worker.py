"""The worker of a test file. Its arguments are the file, and its module's and backend's names."""

import importlib.util
import os
import sys
from types import ModuleType

from ._test_files import backends_of, bindings_of


def _load(path: str, name: str) -> ModuleType:
    """Imports the file under the name that pytest gave it, so that its relative imports work."""
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    path, module_name, backend_name = sys.argv[1:]
    # A worker has no terminal for a debugger. `--pdb` runs the kernel in pytest's process.
    os.environ["PYTHONBREAKPOINT"] = "0"
    module = _load(path, module_name)
    for backend in backends_of(module):
        if backend.name == backend_name:
            backend._bindings = bindings_of(backend, module)
            backend.serve()
    sys.exit(f"error: {path} binds no op of {backend_name} outside pytest")
