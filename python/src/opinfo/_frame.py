"""The frames of the worker protocol."""

import json
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import IO, Any

from ._failure import AdapterError
from ._tensor import ITEM_SIZES, HostTensor

MAGIC = b"\0opinfo\0"
VERSION = 1
PREFIX = struct.Struct("<8sIIII")
LONGEST_HEADER = 1 << 20
LONGEST_BODY = 1 << 30

Header = dict[str, Any]

_decode = json.JSONDecoder().decode
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode


class ProtocolError(Exception):
    """What arrived is not a request of this version."""


# Plain tuples, since making a named one takes as long as a small kernel.
Request = tuple[int, Header, bytes]
"""Its number, its header and its body."""
Answer = tuple[str, list[bytes]]
"""Its header as JSON, and the parts of its body."""


def read(stream: IO[bytes]) -> Request | None:
    """The next request, or None at the end of the stream."""
    prefix = stream.read(PREFIX.size)
    if not prefix:
        return None
    if len(prefix) < PREFIX.size or not prefix.startswith(MAGIC):
        raise ProtocolError(f"{prefix!r}, which does not start a frame")
    _, version, number, header_length, body_length = PREFIX.unpack(prefix)
    if version != VERSION:
        raise ProtocolError(f"version {version} of the protocol, but it speaks version {VERSION}")
    if header_length > LONGEST_HEADER or body_length > LONGEST_BODY:
        raise ProtocolError(
            f"a frame of {header_length} and {body_length} bytes, which is too long"
        )
    text, body = stream.read(header_length), stream.read(body_length)
    if len(text) < header_length or len(body) < body_length:
        raise ProtocolError("a frame that is cut short")
    try:
        header = _decode(text.decode())
    except ValueError as error:
        raise ProtocolError(f"a header that is not JSON: {error}") from None
    if not isinstance(header, dict) or "type" not in header:
        raise ProtocolError("a header without a type")
    return number, header, body


def encode(number: int, answer: Answer) -> list[bytes]:
    """The parts of a frame, in order."""
    text, body = answer
    # The text of an error can hold lone surrogates, which UTF-8 cannot.
    header, length = text.encode("utf-8", "replace"), sum(map(len, body))
    if len(header) > LONGEST_HEADER or length > LONGEST_BODY:
        raise AdapterError(f"an answer of {len(header)} and {length} bytes is too long to send")
    return [PREFIX.pack(MAGIC, VERSION, number, len(header), length) + header, *body]


def plain(header: Header) -> Answer:
    """An answer without a body."""
    return _encode(header), []


def split(listed: Sequence[Mapping[str, Any]], body: bytes) -> list[HostTensor]:
    """The tensors of a body. A `LookupError` names a dtype that is newer than this package."""
    tensors, start = [], 0
    for entry in listed:
        dtype, shape = entry["dtype"], tuple(entry["shape"])
        if dtype not in ITEM_SIZES:
            raise LookupError(f"this worker does not know the dtype {dtype}")
        end = start + ITEM_SIZES[dtype] * prod(shape)
        tensors.append(HostTensor(dtype, shape, body[start:end]))
        start = end
    if start != len(body):
        raise AdapterError(f"the request lists {start} bytes of tensors, but has {len(body)}")
    return tensors


def returned(outputs: Sequence[HostTensor | None], of_views: bool = False) -> Answer:
    listed, body = [], []
    for output in outputs:
        if output is None:
            listed.append("null")
            continue
        dtype, data = output.dtype, output.data
        if dtype not in ITEM_SIZES:
            raise AdapterError(f"`download` gave the dtype {dtype!r}: use one of {[*ITEM_SIZES]}")
        axes, count = _shape(tuple(output.shape))
        if len(data) != ITEM_SIZES[dtype] * count:
            raise AdapterError(
                f"`download` gave {len(data)} bytes for {dtype} of shape {output.shape}"
            )
        listed.append(f'{{"dtype":"{dtype}","shape":{axes}}}')
        body.append(data)
    # The JSON encoder would take longer than a small kernel, and no text here needs escaping.
    flag = ',"of_views":true' if of_views else ""
    return f'{{"type":"returned","outputs":[{",".join(listed)}]{flag}}}', body


@lru_cache(4096)
def _shape(shape: tuple[int, ...]) -> tuple[str, int]:
    """A shape as JSON, and its number of elements."""
    return _encode(shape), prod(shape)
