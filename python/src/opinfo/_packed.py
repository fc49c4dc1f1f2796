"""Tensors whose elements have no bytes of their own: those of 4 and 6 bits, and block formats."""

from math import prod

from ._dtypes import BLOCKS, TABLE, byte_count
from ._tensor import HostTensor


def as_row_bytes(tensor: HostTensor) -> HostTensor:
    """A u8 tensor whose last axis has the bytes of each row. Zeros fill a row's last byte.

    That is how libraries keep a dtype that they lack.
    """
    *rows, length = tensor.shape or (1,)
    size, data = byte_count(tensor.dtype, (length,)), tensor.data
    if tensor.dtype not in BLOCKS and (bits := length * TABLE[tensor.dtype].bits) % 8:

        def row(start: int) -> bytes:
            around = int.from_bytes(data[start // 8 : start // 8 + size + 1], "little")
            return (around >> start % 8 & (1 << bits) - 1).to_bytes(size, "little")

        data = b"".join(row(index * bits) for index in range(prod(rows)))
    return HostTensor("u8", (*rows, size), data)


def unpacked(tensor: HostTensor) -> bytes:
    """The bits of each element of 4 or 6 bits, in a byte of its own."""
    import numpy as np

    bits, count = TABLE[tensor.dtype].bits, prod(tensor.shape)
    stream = np.unpackbits(np.frombuffer(tensor.data, np.uint8), None, count * bits, "little")
    return np.packbits(stream.reshape(count, bits), 1, "little").tobytes()


def packed(dtype: str, codes: bytes) -> bytes:
    """The elements that are the low bits of these bytes, end to end."""
    import numpy as np

    column = np.frombuffer(codes, np.uint8).reshape(-1, 1)
    stream = np.unpackbits(column, 1, TABLE[dtype].bits, "little")
    return np.packbits(stream, None, "little").tobytes()
