"""Writes `schemas.json` and `kernels.json` from the installed onnx and ONNX Runtime.

Usage: `python models/check/generate/main.py models/check/src/onnx`
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import kernels
import onnx
import onnxruntime as ort  # type: ignore[import-untyped]
import schemas
from onnxruntime.transformers.float16 import DEFAULT_OP_BLOCK_LIST  # type: ignore[import-untyped]


def write(path: Path, header: dict[str, Any], rows: Iterable[dict[str, Any]]) -> None:
    """Each row gets a line, so that a new release shows as a short diff."""
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    path.write_text(f'{json.dumps(header)[:-1]}, "rows": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    all_schemas = schemas.all_schemas()
    header = {"onnx": onnx.__version__, "newest": onnx.defs.onnx_opset_version()}
    write(folder / "schemas.json", header, (schema.row() for schema in all_schemas))
    opset, ir = kernels.newest("opset"), kernels.newest("ir")
    header = {"version": ort.__version__, "oldest": kernels.OLDEST, "newest": opset, "ir": ir}
    header["float16_block_list"] = sorted(DEFAULT_OP_BLOCK_LIST)
    write(folder / "kernels.json", header, kernels.all_rows(all_schemas, opset))
