"""What PyTorch's `test_dtypes` does, forward only and without a test runner around it.

It prints the number of samples of each op as JSON.
"""

import contextlib
import json
import warnings
from typing import Any

import torch
from torch.testing._internal.common_dtype import all_types_and_complex_and
from torch.testing._internal.common_methods_invocations import op_db

from scope import DTYPES, OPS

THEIR_NAMES = {"cast": "to", "div": "div.no_rounding_mode"}


def probe(info: Any, dtype: torch.dtype) -> int:
    """Runs every sample. An exception only says that the dtype is not supported."""
    try:
        samples = tuple(info.sample_inputs("cpu", dtype, set_seed=True))
    except Exception:
        return 0
    for sample in samples:
        with contextlib.suppress(Exception):
            info(sample.input, *sample.args, **sample.kwargs)
    return len(samples)


def main() -> None:
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    infos = {info.full_name.removeprefix("nn.functional."): info for info in op_db}
    extras = (torch.half, torch.bfloat16, torch.bool)
    dtypes = all_types_and_complex_and(*extras)  # type: ignore[no-untyped-call]
    assert len(dtypes) == len(DTYPES), dtypes

    samples = {
        op: sum(probe(infos[THEIR_NAMES.get(op, op)], dtype) for dtype in dtypes) for op in OPS
    }
    print(json.dumps(samples))


if __name__ == "__main__":
    main()
