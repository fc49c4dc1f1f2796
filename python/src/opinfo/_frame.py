"""Reads and writes the frames of the worker protocol, as docs/reference/protocol.md describes."""

import json
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import index
from typing import IO, Any

from ._dtypes import NAMES, byte_count
from ._errors import AdapterError
from ._tensor import HostTensor

MAGIC = b"\0opinfo\0"
VERSION = 1
REVISION = 1
# The magic bytes, the version, the request's number, and the lengths of the header and the body.
PREFIX = struct.Struct("<8sIIII")
MAX_HEADER_BYTES = 1 << 26
MAX_BODY_BYTES = 1 << 30

Header = dict[str, Any]

_decode = json.JSONDecoder().decode
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode


class ProtocolError(Exception):
    """The bytes that arrived are no valid request. The message says what they are instead."""


# These are plain tuples, because creating a named tuple takes as long as a small kernel.
Request = tuple[int, Header, bytes]
"""The number, the header and the body of a request."""
Response = tuple[str, list[bytes]]
"""The header of a response as JSON, and the parts of its body."""


def read_request(stream: IO[bytes]) -> Request | None:
    """The next request, or None at the end of the stream."""
    prefix = stream.read(PREFIX.size)
    if not prefix:
        return None
    if len(prefix) < PREFIX.size or not prefix.startswith(MAGIC):
        raise ProtocolError(f"{prefix!r}, which does not start a frame")
    _, version, number, header_length, body_length = PREFIX.unpack(prefix)
    if version != VERSION:
        raise ProtocolError(f"version {version} of the protocol, but it speaks version {VERSION}")
    if header_length > MAX_HEADER_BYTES or body_length > MAX_BODY_BYTES:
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


def encode_frame(number: int, response: Response) -> list[bytes]:
    """The parts of the frame that answers the request of this number."""
    text, body = response
    # The text of an error can hold lone surrogates, which UTF-8 cannot.
    header, length = text.encode("utf-8", "replace"), sum(map(len, body))
    if len(header) > MAX_HEADER_BYTES or length > MAX_BODY_BYTES:
        raise AdapterError(f"an answer of {len(header)} and {length} bytes is too long to send")
    return [PREFIX.pack(MAGIC, VERSION, number, len(header), length) + header, *body]


def without_body(header: Header) -> Response:
    return _encode(header), []


def decode_tensors(listed: Sequence[Mapping[str, Any]], body: bytes) -> list[HostTensor]:
    """Cuts a body into the tensors that the header lists.

    Raises `LookupError` for a dtype that this package does not know, which counts as a refusal.
    """
    tensors, start = [], 0
    for entry in listed:
        dtype, shape = entry["dtype"], tuple(entry["shape"])
        if dtype not in NAMES:
            raise LookupError(f"this worker does not know the dtype {dtype}")
        end = start + byte_count(dtype, shape)
        tensors.append(HostTensor(dtype, shape, body[start:end]))
        start = end
    if start != len(body):
        raise AdapterError(f"the request lists {start} bytes of tensors, but has {len(body)}")
    return tensors


def encode_outputs(outputs: Sequence[HostTensor | None], *, of_views: bool = False) -> Response:
    """The response to a call that returned.

    `of_views` says that the outputs are gradients of the operands' views, not of their storages.
    """
    listed, body = [], []
    for output in outputs:
        if output is None:
            listed.append("null")
            continue
        entry, length = _list_output(output.dtype, tuple(output.shape))
        if len(output.data) != length:
            raise AdapterError(
                f"`download` gave {len(output.data)} bytes for {output.dtype} of shape "
                f"{output.shape}"
            )
        listed.append(entry)
        body.append(output.data)
    # The JSON encoder would take longer than a small kernel, and no text here needs escaping.
    flag = ',"of_views":true' if of_views else ""
    return f'{{"type":"returned","outputs":[{",".join(listed)}]{flag}}}', body


@lru_cache(4096)
def _list_output(dtype: str, shape: tuple[int, ...]) -> tuple[str, int]:
    """An output's entry in the header, and its number of bytes."""
    if dtype not in NAMES:
        raise AdapterError(f"`download` gave the dtype {dtype!r}: use one of {NAMES}")
    axes = ",".join(map(str, map(index, shape)))
    return f'{{"dtype":"{dtype}","shape":[{axes}]}}', byte_count(dtype, shape)
