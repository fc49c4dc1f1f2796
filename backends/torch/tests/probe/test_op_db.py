"""What runs under opinfo, against the dtypes that PyTorch's own op_db lists for the CPU."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from their_names import entry_of
from torch.testing._internal.common_methods_invocations import op_db

import opinfo

# op_db omits these from nearly every op, whether they run or not.
UNLISTED = {"u16", "u32", "u64", "f8e4m3", "f8e5m2"}


class Cell(NamedTuple):
    op: str
    dtype: str
    direction: str
    runs: bool
    listed: bool


@pytest.fixture(scope="module")
def cells(basic):
    theirs = {info.full_name: info for info in op_db}
    dtype = opinfo.Torch("torch", "").dtype

    def compared(cell):
        info = theirs[entry_of(cell["op"], theirs)]
        is_forward = cell["pass"] == "forward"
        listed = (info.supported_dtypes if is_forward else info.supported_backward_dtypes)("cpu")
        runs = cell["status"] != "refused"
        return Cell(cell["op"], cell["dtype"], cell["pass"], runs, dtype(cell["dtype"]) in listed)

    plain = [cell for cell in basic["cells"] if "." not in cell["op"]]
    mapped = [compared(cell) for cell in plain if entry_of(cell["op"], theirs)]
    return [cell for cell in mapped if cell.listed or cell.dtype not in UNLISTED]


def agreement(label, cells):
    agreeing = sum(cell.runs == cell.listed for cell in cells)
    print(f"\nop_db, {label}: {agreeing} of {len(cells)} cells agree, {agreeing / len(cells):.1%}")
    return agreeing / len(cells)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_97_percent_of_the_cells_agree(cells, direction):
    kept = [cell for cell in cells if cell.direction == direction]
    assert agreement(direction, kept) >= 0.97


def test_the_manual_explains_each_difference(cells):
    manual = (Path(__file__).parents[4] / "docs/libraries/torch.md").read_text()
    table = manual.split("| op | dtypes | why |")[1].split("\n\n")[0]
    rows = [row.split("|") for row in table.strip().splitlines()[1:]]
    explained = {
        (op, dtype)
        for row in rows
        for op in re.findall(r"`(\w+)`", row[1])
        for dtype in row[2].strip().split(", ")
    }
    differing = [cell for cell in cells if cell.runs != cell.listed]
    assert explained == {(cell.op, cell.dtype) for cell in differing}
