"""The program in `api/` runs and uses every public name, and the docstrings' examples run."""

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


def listed() -> set[str]:
    lines = (API / "names.txt").read_text().splitlines()
    groups = [line.split(": ") for line in lines if line and not line.startswith("#")]
    return {f"{owner}: {name}" for owner, names in groups for name in names.split()}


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
    return {f"{owner}: {n}" for owner, names in groups.items() for n in names if n[0] != "_"}


def test_the_list_has_exactly_the_public_names() -> None:
    assert sorted(listed() - public()) == [], "these must stay public"
    assert sorted(public() - listed()) == [], "hide these, or add them to api/names.txt for good"


def test_the_program_uses_every_name() -> None:
    words = set(re.findall(r"\w+", (API / "program.py").read_text()))
    assert [name for name in listed() if name.split()[-1] not in words] == []


@pytest.mark.parametrize(
    ("part", "forward", "backward"),
    [
        ("numpy", "described limited neg.rough reversed second top twice", "neg.rough"),
        ("own", "neg_of_mine", "neg_of_mine"),
        ("torch", "neg", "neg"),
    ],
)
def test_the_program_passes_its_gate(gate: Gate, part: str, forward: str, backward: str) -> None:
    shutil.copy(API / "program.py", gate.directory / "worker.py")
    run = gate.run(API_PART=part)
    assert run.returncode == 0, run.stdout
    right = [cell for cell in gate.cells() if cell["status"] == "ok"]
    for direction, ops in [("forward", forward), ("backward", backward)]:
        assert sorted({cell["op"] for cell in right if cell["pass"] == direction}) == ops.split()


def test_the_examples_in_docstrings_run() -> None:
    names = [f"opinfo.{module.name}" for module in pkgutil.iter_modules(opinfo.__path__)]
    modules = [opinfo, *(importlib.import_module(n) for n in names if "__main__" not in n)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20
