"""Messages to the Rust tests: a line of JSON, then the bytes of its tensors."""

import json
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Blob:
    """A dense tensor as little-endian bytes, with opinfo's name for its dtype."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes


def send(body: object, tensors: list[Blob]) -> None:
    headers = [{"dtype": t.dtype, "shape": t.shape, "size": len(t.data)} for t in tensors]
    sys.stdout.buffer.write(json.dumps([body, headers]).encode() + b"\n")
    sys.stdout.buffer.writelines(tensor.data for tensor in tensors)
    sys.stdout.buffer.flush()
