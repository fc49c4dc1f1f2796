import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROLES = ["other", "weight", "params", "target", "cache", "index", "mask", "to", "out"]
EVERY_DTYPE = ["bool", "ints", "f8", "floats", "c64", "c128"]
SKIP_MIXED = "".join(
    f'[[skip]]\nreason = "mixed"\nwith = {{ {role} = {json.dumps(EVERY_DTYPE)} }}\n'
    for role in ROLES
)


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """Measures the plain cells of some trials afresh, and gives the result file."""
    gate = os.environ.get("TEST_TORCH_GATE")
    if not gate:
        pytest.skip("TEST_TORCH_GATE does not name torch-gate; `cargo test` sets it")
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPINFO_")}

    def measured(*arguments, **settings):
        out = tmp_path_factory.mktemp("probe")
        (out / "claims.toml").write_text(f"format = 1\n{SKIP_MIXED}")
        settings |= {"OPINFO_CLAIMS": out / "claims.toml", "OPINFO_OUT": out}
        run = subprocess.run(
            [gate, *arguments], env=kept | settings, capture_output=True, text=True
        )
        # Nothing is claimed, so the gate fails.
        assert run.returncode == 101, run.stderr
        return json.loads((out / "torch.json").read_text())

    return measured


@pytest.fixture(scope="session")
def standard_ops():
    """The names of the standard ops, from the page that is generated from them."""
    page = (Path(__file__).parents[4] / "docs/reference/ops.md").read_text()
    return re.findall(r"^\| `(\w+)` \|", page[page.index("\n## ") :], re.MULTILINE)


@pytest.fixture(scope="session")
def basic(probe):
    """The quantized ops have no plain cell in f64, and op_db lacks them and the extra dtypes."""
    skipped = ["rope.complex", "quantize", "int_matmul", "scaled_matmul"]
    flags = [word for name in skipped for word in ("--skip", name)]
    return probe("::cpu::", *flags, TEST_FAMILY="basic", OPINFO_DTYPES=",".join(EVERY_DTYPE))
