"""The entries of PyTorch's op_db that stand for each standard op."""

from fnmatch import fnmatchcase

MODULES = ["nn.functional.", "linalg.", "special.", "fft.", ""]
# The entry of each op whose name is not the op's own, in one of `MODULES`.
RENAMED = {
    "batch_norm_train": "nn.functional.batch_norm",
    "cast": "to",
    "diagonal": "diagonal",
    "div": "div.no_rounding_mode",
    "gelu_tanh": "nn.functional.gelu",
    "index": "__getitem__",
    "log_sigmoid": "nn.functional.logsigmoid",
    "pad": "nn.functional.pad.constant",
    "polygamma": "polygamma.polygamma_n_1",
    "scaled_matmul": "torch._scaled_mm",
    "scatter_reduce": "scatter_reduce.sum",
    "shift_left": "bitwise_left_shift",
    "shift_right": "bitwise_right_shift",
    "upsample_bicubic2d": "nn.functional.interpolate.bicubic",
    "upsample_bilinear2d": "nn.functional.interpolate.bilinear",
    "upsample_linear1d": "nn.functional.interpolate.linear",
    "upsample_nearest2d": "nn.functional.interpolate.nearest",
    "upsample_trilinear3d": "nn.functional.interpolate.trilinear",
}
# The entries that are an op under another name, or a special case of it.
ALIASES = {
    "adaptive_avg_pool2d": "nn.functional.interpolate.area",
    "add": "__radd__",
    "addmm": "addmm.decomposed addmv addr",
    "amax": "max.reduction_no_dim",
    "amin": "min.reduction_no_dim",
    "batch_norm": "*native_batch_norm* _batch_norm_with_update nn.functional.batch_norm.*",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "cast": "bfloat16 bool byte char double float half int long short cdouble cfloat",
    "cat": "hstack vstack dstack column_stack",
    "cholesky": "cholesky linalg.cholesky_ex",
    "clamp": "clamp_max clamp_min",
    "conj": "conj_physical",
    "cross": "cross",
    "diag_embed": "diagflat",
    "diagonal": "linalg.diagonal diagonal_copy",
    "div": "true_divide __rdiv__",
    "eigh": "linalg.eigvalsh",
    "expand": "broadcast_to expand_as expand_copy",
    "flip": "fliplr flipud",
    "floor_divide": "div.floor_rounding",
    "full": "full_like new_full fill zero_ zeros zeros_like new_zeros ones ones_like new_ones",
    "gather": "take_along_dim",
    "grid_sample": "grid_sampler_2d",
    "group_norm": "native_group_norm",
    "hardtanh": "nn.functional.relu6",
    "i0": "special.modified_bessel_i0",
    "i1": "special.modified_bessel_i1",
    "inv": "linalg.inv_ex",
    "layer_norm": "native_layer_norm",
    "linear_cross_entropy": "nn.functional.linear_cross_entropy.*",
    "linspace": "linspace.tensor_overload",
    "lstsq": "linalg.lstsq.*",
    "matmul": "mm bmm bmm.* mv __rmatmul__",
    "matrix_norm": "norm.nuc norm.fro",
    "max_unpool2d": "nn.functional.max_unpool2d.grad",
    "maximum": "max.binary",
    "minimum": "min.binary",
    "mul": "__rmul__",
    "nonzero": "argwhere",
    "normal": "normal.* randn randn_like",
    "pad": "constant_pad_nd nn.functional.pad.reflect nn.functional.pad.replicate",
    "permute": "permute_copy movedim transpose transpose_copy t t_copy T mT",
    "pinv": "pinverse linalg.pinv.*",
    "polygamma": "*polygamma_n_[1-4]",
    "digamma": "*polygamma_n_0",
    "pow": "__rpow__",
    "qr": "qr",
    "randint": "randint_like",
    "remainder": "__rmod__",
    "repeat": "tile",
    "reshape": "reshape_as view view_as view_copy ravel flatten unflatten squeeze* unsqueeze* "
    "atleast_?d",
    "round": "round.decimals_0",
    "scaled_dot_product_attention": "torch.ops.aten._*_attention_forward",
    "scaled_matmul": "torch._scaled_mm_v2",
    "scatter_reduce": "scatter_reduce.*",
    "searchsorted": "bucketize",
    "silu": "nn.functional.silu.complex",
    "slice": "narrow narrow_copy",
    "solve": "linalg.solve_ex",
    "solve_triangular": "triangular_solve",
    "sort": "msort",
    "split": "split.* split_with_sizes* unsafe_split chunk unsafe_chunk tensor_split ?split",
    "std": "std.unbiased",
    "sub": "rsub __rsub__",
    "svd": "svd linalg.svdvals",
    "uniform": "rand_like",
    "upsample_bilinear2d": "nn.functional.upsample_bilinear _upsample_bilinear2d_aa",
    "upsample_nearest2d": "nn.functional.upsample_nearest nn.functional.interpolate.nearest-exact",
    "var": "var.unbiased",
}


def entry_of(op, entries):
    """The entry that is this op, or None."""
    candidates = [RENAMED[op]] if op in RENAMED else [module + op for module in MODULES]
    return next((name for name in candidates if name in entries), None)


def is_alias(entry, op):
    return any(fnmatchcase(entry, pattern) for pattern in ALIASES.get(op, "").split())
