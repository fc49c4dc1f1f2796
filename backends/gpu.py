"""Runs PyTorch, JAX and the fused kernels on a GPU from a built wheel, and blesses the results.

It needs no network and installs nothing. docs/guide/gpu.md has the steps.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A run that is stopped takes a few seconds more, to write what it has measured.
PART_SECONDS = 560
GATE_FAILED = 101


@dataclass(frozen=True)
class Suite:
    worker: str
    claims: str
    modules: tuple[str, ...]
    """What its worker imports."""
    parts: int


SUITES = {
    "torch": Suite("backends/torch/worker.py", "claims.toml", ("torch",), 8),
    "jax": Suite("backends/jax/worker.py", "claims.toml", ("jax",), 8),
    "fused": Suite("examples/fused/test_ops.py", "test_ops.fused.toml", ("torch", "triton"), 1),
}
PARTS = [f"{name}-{at + 1}" for name, suite in SUITES.items() for at in range(suite.parts)]


def unpack(wheel: Path, directory: Path) -> Path:
    """Returns the `opinfo` command. The package is then in the directory."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory)
    command = next(directory.glob("*.data/scripts/opinfo"))
    command.chmod(0o755)
    return command


def start(
    command: Path, suite: Suite, flags: list[str], **variables: str
) -> subprocess.Popen[bytes]:
    worker = ROOT / suite.worker
    paths = [str(command.parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.Popen(
        [command, "run", "--claims", suite.claims, *flags, "--", sys.executable, worker.name],
        cwd=worker.parent,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **variables},
    )


def run_part(command: Path, part: str, device: str, out: Path) -> bool:
    """Returns whether the part was measured whole. Its gate may have failed."""
    name, _, number = part.partition("-")
    suite = SUITES[name]
    if missing := [module for module in suite.modules if not importlib.util.find_spec(module)]:
        print(f"{part} needs {', '.join(missing)}, which this Python lacks", flush=True)
        return False
    flags = [f"::{device}::", f"--shard={number}/{suite.parts}"]
    variables = {"OPINFO_OUT": str(out / part), "OPINFO_REQUIRE": device, "OPINFO_BLESS": ""}
    run = start(command, suite, flags, **variables)
    try:
        status = run.wait(PART_SECONDS)
    except subprocess.TimeoutExpired:
        run.terminate()
        run.wait()
        print(f"{part} ran out of time. The trials that it finished can be blessed", flush=True)
        return False
    result = out / part / f"{name}.json"
    return status in (0, GATE_FAILED) and bool(json.loads(result.read_bytes())["cells"])


def bless(command: Path, level: str, out: Path) -> bool:
    """Returns whether every gate then passes on these results."""
    found = {name: sorted(out.glob(f"{name}-*/{name}.json")) for name in SUITES}
    if not any(found.values()):
        sys.exit(f"error: {out} holds no part's results")
    statuses = [
        start(
            command, SUITES[name], [f"--results={path}" for path in paths], OPINFO_BLESS=level
        ).wait()
        for name, paths in found.items()
        if paths
    ]
    return not any(statuses)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="opinfo's wheel")
    parser.add_argument("out", type=Path, help="the folder of the results, with one for each part")
    parser.add_argument(
        "parts", nargs="*", metavar="part", help=f"by default all: {' '.join(PARTS)}"
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--bless", choices=["claims", "all"], help="bless the results, and run nothing"
    )
    given = parser.parse_args()
    if unknown := [part for part in given.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}. The parts are: {' '.join(PARTS)}")
    if not zipfile.is_zipfile(given.wheel):
        parser.error(f"{given.wheel} is not a wheel")
    with tempfile.TemporaryDirectory() as directory:
        command, out = unpack(given.wheel, Path(directory)), given.out.resolve()
        if given.bless:
            return bless(command, given.bless, out)
        are_whole = [run_part(command, part, given.device, out) for part in given.parts or PARTS]
        return all(are_whole)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
