"""What PyTorch's own kernels do by design, beyond the preset that users' kernels start from."""

_CONVOLUTIONS = [f"conv{kind}{axes}d" for kind in ("", "_transpose") for axes in (1, 2, 3)]
_MATRIX_PRODUCTS = "matmul linear addmm baddbmm einsum grouped_matmul linear_cross_entropy"
_PRODUCTS = [*_MATRIX_PRODUCTS.split(), *_CONVOLUTIONS]
OF_OWN_KERNELS: list[dict[str, object]] = [
    {"counts_from_end": True},
    {"ops": ["all", "any"], "dtypes": "u8", "result": "u8"},
    {"ops": "square", "dtypes": "bool", "result": "i64"},
    {"devices": "cpu", "division_by_zero": "refused"},
    # By default cuDNN takes f32 as TF32, and may choose Winograd's method or an FFT.
    {"devices": "cuda", "ops": _CONVOLUTIONS, "tf32": True, "assumes_finite": True},
    {"devices": "cuda", "ops": _CONVOLUTIONS, "dtypes": "f32", "scale_error": 2**-9},
    {"devices": "cuda", "ops": _CONVOLUTIONS, "dtypes": "f64", "scale_error": 2**-45},
    # By default cuBLAS may round the partial sums of a 16-bit product. This allows four roundings.
    {"devices": "cuda", "ops": _PRODUCTS, "dtypes": "f16", "scale_error": 2**-9},
    {"devices": "cuda", "ops": _PRODUCTS, "dtypes": "bf16", "scale_error": 2**-6},
    # Metal's specification allows these. PyTorch compiles its own kernels without fast math.
    {"devices": "mps", "flushes_operands": True, "division_ulps": 2.5},
]
