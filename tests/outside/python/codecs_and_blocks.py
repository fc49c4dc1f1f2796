"""Sends what ml_dtypes and the gguf package make of codes, values and blocks."""

from typing import Any

import ml_dtypes
import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants
from numpy.typing import NDArray
from wire import Blob, send

FLOATS = {
    "f8e4m3": ml_dtypes.float8_e4m3fn,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f6e2m3": ml_dtypes.float6_e2m3fn,
    "f6e3m2": ml_dtypes.float6_e3m2fn,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
}
INTEGERS = {"i4": ml_dtypes.int4, "u4": ml_dtypes.uint4}
FORMATS = "mxfp4 nvfp4 q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q4_k q5_k q6_k iq4_nl"
BLOCKS = 512


def floats(values: NDArray[Any]) -> Blob:
    return Blob("f32", (values.size,), values.astype(np.float32).tobytes())


def packed(name: str, bits: int, codes: NDArray[Any]) -> Blob:
    stream = np.unpackbits(codes.view(np.uint8)[:, None], 1, bits, "little")
    return Blob(name, codes.shape, np.packbits(stream, None, "little").tobytes())


def send_codec(name: str, dtype: Any) -> None:
    bits = (ml_dtypes.iinfo if name in INTEGERS else ml_dtypes.finfo)(dtype).bits
    codes = np.arange(1 << bits, dtype=np.uint8).view(dtype)
    values = codes.astype(np.float32)
    send("decodes", [packed(name, bits, codes), floats(values)])
    if name in FLOATS:
        # One step past each end gives the midpoint at which a value overflows.
        finite = np.unique(values[np.isfinite(values)]).astype(np.float64)
        past = 2 * finite[-1] - finite[-2]
        ends = finite if name == "f8e8m0" else np.concatenate([[-past], finite, [past]])
        middle = ((ends[1:] + ends[:-1]) / 2).astype(np.float32)
        around = [np.nextafter(middle, np.float32(side)) for side in (-np.inf, np.inf)]
        values = np.concatenate([ends.astype(np.float32), middle, *around, [np.inf, -np.inf]])
        if name == "f8e8m0":
            # ml_dtypes rounds the subnormal numbers of f32 up, and not to the nearest.
            values = values[(values >= 2.0**-126) | (values == finite[0]) | (values < 0)]
        values = values.astype(np.float32)
    send("encodes", [packed(name, bits, values.astype(dtype)), floats(values)])


def send_blocks(name: str, generator: np.random.Generator) -> None:
    kind = GGMLQuantizationType[name.upper()]
    length, size = GGML_QUANT_SIZES[kind]
    blocks = generator.integers(0, 256, (BLOCKS, size), np.uint8)
    # The formats' definitions make these scales NaN or negative, where gguf reads numbers.
    if name == "mxfp4":
        blocks[:, 0] = np.arange(BLOCKS) % 255
    if name == "nvfp4":
        blocks[:, :4] %= 127
    values = quants.dequantize(blocks, kind)
    send("decodes", [Blob(name, (BLOCKS * length,), blocks.tobytes()), floats(values)])


def send_mxfp8(generator: np.random.Generator) -> None:
    """The gguf package lacks this format, so ml_dtypes decodes its two parts."""
    blocks = generator.integers(0, 256, (BLOCKS, 33), np.uint8)
    scales = blocks[:, :1].view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
    values = scales * blocks[:, 1:].view(ml_dtypes.float8_e4m3fn).astype(np.float64)
    send("decodes", [Blob("mxfp8", (BLOCKS * 32,), blocks.tobytes()), floats(values)])


def main() -> None:
    generator = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for name, dtype in (FLOATS | INTEGERS).items():
            send_codec(name, dtype)
        for name in FORMATS.split():
            send_blocks(name, generator)
        send_mxfp8(generator)
    send("end", [])


if __name__ == "__main__":
    main()
