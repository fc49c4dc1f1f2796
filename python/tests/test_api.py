"""The program in `api/` runs and uses the names of the manual, and the docstrings' examples run."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
import shutil
from pathlib import Path

import pytest
from parent import Gate

import opinfo
from opinfo._binding import Options

API = Path(__file__).with_name("api")


def parameters(function: object) -> list[str]:
    """Those that a caller can pass by name."""
    assert callable(function)
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [p.name for p in inspect.signature(function).parameters.values() if p.kind in kinds]


def public() -> set[str]:
    groups = {"opinfo": dir(opinfo), "Backend.bind()": list(Options.__annotations__)}
    instances = {"Op": opinfo.Op("op", []), "Backend": opinfo.NumPy("kernels", "1")}
    for name in dir(opinfo):
        item = getattr(opinfo, name)
        if name.startswith("_") or not inspect.isclass(item) or issubclass(item, Exception):
            continue
        fields = dataclasses.fields(item) if dataclasses.is_dataclass(item) else ()
        members = {*dir(item), *(field.name for field in fields), *dir(instances.get(name))}
        groups[name] = list(members - set(dir(item.__base__)))
        if not fields:
            groups[f"{name}()"] = parameters(item)
        for member, method in vars(item).items():
            if isinstance(method, staticmethod) and not member.startswith("_"):
                groups[f"{name}.{member}()"] = parameters(method)
    return {name for names in groups.values() for name in names if name[0] != "_"}


def test_the_program_uses_every_name_that_the_manual_shows() -> None:
    pages = [API.parents[2] / f"docs/guide/{name}.md" for name in ("python", "check", "pytest")]
    manual = "".join(page.read_text() for page in pages)
    # Every second piece between backticks is code, since a fence has an odd number of them.
    shown = set(re.findall(r"\w+", " ".join(manual.split("`")[1::2]))) & public()
    used = set(re.findall(r"\w+", (API / "program.py").read_text()))
    assert "bind" in shown
    assert sorted(shown - used) == [], "the manual shows these; use them in api/program.py"


@pytest.mark.parametrize(
    ("part", "forward", "backward"),
    [
        ("numpy", "described limited neg.rough reversed second top twice", "neg.rough"),
        ("own", "neg_of_mine", "neg_of_mine"),
        ("jax", "neg", "neg"),
        ("torch", "named neg neg.inplace", "neg"),
    ],
)
def test_the_program_passes_its_gate(gate: Gate, part: str, forward: str, backward: str) -> None:
    shutil.copy(API / "program.py", gate.directory / "worker.py")
    run = gate.run(API_PART=part)
    assert run.returncode == 0, run.stdout
    right = [cell for cell in gate.cells() if cell["status"] == "ok"]
    for direction, ops in [("forward", forward), ("backward", backward)]:
        assert sorted({cell["op"] for cell in right if cell["pass"] == direction}) == ops.split()


@pytest.mark.usefixtures("command")
def test_the_examples_in_docstrings_run() -> None:
    names = [module.name for module in pkgutil.walk_packages(opinfo.__path__, "opinfo.")]
    modules = [opinfo, *(importlib.import_module(n) for n in names if "__main__" not in n)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20
