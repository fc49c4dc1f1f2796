"""Plants faults in the kernels of examples/fused, and counts which checks catch them.

Run this file for the table of docs/internals/measured.md. Its argument is the number of seeds on
which the honest kernels run.
"""

import importlib.util
import sys
import tempfile
from collections import Counter
from pathlib import Path

import torch

import opinfo

EXAMPLE = Path(__file__).parents[2] / "examples/fused"
DTYPES = (torch.float16, torch.bfloat16, torch.float32)

# For each kernel, the text to replace in kernels.py, and what replaces it.
FAULTS = {
    "add_rms_norm": {
        "no eps": ("mean_square + eps", "mean_square"),
        "eps outside the root": (
            "torch.rsqrt(mean_square + eps)",
            "1 / (mean_square.sqrt() + eps)",
        ),
        "mean over the padded row": (
            "keepdim=True) / x.shape[-1]",
            "keepdim=True) / (x.shape[-1] + 128)",
        ),
        "last block left out of the sum": (
            "(total * total).sum(",
            "(total * total)[:, :-256].sum(",
        ),
        "weight taken as 1 + weight": ("normed.float() * weight.float()", "normed * (1 + weight)"),
        "residual not stored": (
            "residual.copy_(x.float() + residual.float())",
            "residual = x + residual",
        ),
        "mean subtracted": (
            "normed = (total * torch",
            "normed = ((total - total.mean(-1, True)) * torch",
        ),
        "squares summed in bf16": (
            "(total * total).sum(-1, keepdim=True)",
            "sum((total * total).bfloat16().split(4, -1)).float().sum(-1, keepdim=True)",
        ),
    },
    "silu_and_mul": {
        "halves swapped": ("gate / (1 + tl.exp(-gate)) * up", "up / (1 + tl.exp(-up)) * gate"),
        "quick gelu's factor": ("tl.exp(-gate)", "tl.exp(-1.702 * gate)"),
        "mask off by one": ("columns < hidden", "columns < hidden - 1"),
        "last row not launched": ("grid = (tokens, ", "grid = (tokens - 1, "),
        "row stride of the output": ("x + row * x_row + columns", "x + row * out_row + columns"),
        "log2(e) with three digits": ("tl.exp(-gate)", "tl.exp2(-1.4 * gate)"),
    },
    "rotary": {
        "default base": ("frequencies = base **", "frequencies = 10000.0 **"),
        "positions in the dtype": ("positions.float()[", "positions.bfloat16().float()["),
        "frequencies in f16": ("* frequencies\n", "* frequencies.half()\n"),
        "positions off by one": ("positions.float()[", "(positions + 1).float()["),
        "turned the other way": ("angles.sin().to", "(-angles).sin().to"),
        "interleaved pairs": (
            "x[..., :half].float(), x[..., half:]",
            "x[..., ::2].float(), x[..., 1::2]",
        ),
    },
    "flash_attention": {
        "heads grouped by remainder": ("// (heads // k.shape[0])", "% k.shape[0]"),
        "mask aligned to the start": ("[:, None] + (keys - queries)", "[:, None]"),
        "own key masked": ("block > last_visible", "block >= last_visible"),
        "one later key visible": ("block > last_visible", "block > last_visible + 1"),
        "partial block dropped": ("range(0, keys, BLOCK)", "range(0, keys - keys % BLOCK, BLOCK)"),
        "sum not rescaled": ("self.total * shrink +", "self.total +"),
        "scale of a padded head": ("* head**-0.5", "* (head + 8) ** -0.5"),
        "weights in f8": ("weights.to(values.dtype)", "weights.to(torch.float8_e4m3fn)"),
    },
    "paged_attention": {
        "one key past the length": (">= lengths[:, None]", "> lengths[:, None]"),
        "last key dropped": (">= lengths[:, None]", ">= lengths[:, None] - 1"),
        "first sequence's length for all": (">= lengths[:, None]", ">= lengths[:1, None]"),
        "values from the logical page": ("v[pages].transpose", "v[pages * 0 + number].transpose"),
        "output not rescaled": ("self.output * shrink +", "self.output +"),
    },
    "quantize_f8": {
        "maximum without abs": ("x.float().abs().amax", "x.float().amax"),
        "limit of the other f8": ("F8_MAX = 448.0", "F8_MAX = 240.0"),
        "maximum of the first block": ("x.float().abs().amax", "x[:, :2048].float().abs().amax"),
        "scale inverted": ("float8_e4m3fn), scale", "float8_e4m3fn), 1 / scale"),
        "rounded through e5m2": (
            ".to(torch.float8_e4m3fn)",
            ".to(torch.float8_e5m2).to(torch.float8_e4m3fn)",
        ),
    },
    "scaled_matmul": {
        "one scale for all rows": ("total * a_scale[:, None]", "total * a_scale[0]"),
        "bias scaled too": ("* b_scale + bias.float())", "* b_scale + bias.float() * b_scale)"),
        "last 16 terms dropped": (
            "    total = a_scale",
            "    a, b = a[:, :-16], b[:, :-16]\n    total = a_scale",
        ),
        "scales in f8": (
            "total * a_scale[:, None]",
            "total * (a_scale * 512).to(a.dtype).float()[:, None] / 512",
        ),
    },
    "int4_matmul": {
        "halves of a byte swapped": ("[packed & 15, packed >> 4]", "[packed >> 4, packed & 15]"),
        "zero point of 7": ("codes.float() - 8", "codes.float() - 7"),
        "the next group's scale": ("scales.float()[", "scales.roll(1, 1).float()["),
        "last group's scale repeated": (
            "scales.float()[",
            "torch.cat([scales[:, :-1], scales[:, -2:-1]], 1).float()[",
        ),
    },
    "route": {
        "weights not renormalized": (
            "weights / weights.sum(1, keepdim=True)",
            "weights / (logits.float() - best[0]).exp().sum(1, True)",
        ),
        "last expert never chosen": (
            "    for _ in range(k):",
            "    left[:, -1] = -torch.inf\n    for _ in range(k):",
        ),
        "tied experts masked together": (
            "left.scatter_(1, expert, -torch.inf)",
            "left[left.bfloat16() == best[-1].bfloat16()] = -torch.inf",
        ),
    },
    "linear_cross_entropy": {
        "ignored rows counted in the mean": ("counted.sum(), x", "len(x), x"),
        "ignored rows get a gradient": ("slopes = (slopes * share)", "slopes = (slopes / count)"),
        "weight's gradient of the last block only": ("of_weight += ", "of_weight = "),
        "upstream gradient ignored": ("of_x * upstream", "of_x"),
        "last classes left out of the sum": ("shifted.exp().sum(", "shifted[:, :-20].exp().sum("),
    },
}
PLANTED = [(name, fault) for name in FAULTS for fault in FAULTS[name]]


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


references, operands = (load(EXAMPLE / name) for name in ("references.py", "operands.py"))


def planted(name, fault, directory):
    """The kernel with the fault. Triton reads a kernel's source, so it needs a file."""
    old, new = FAULTS[name][fault]
    source = (EXAMPLE / "kernels.py").read_text()
    assert source.count(old) == 1, (name, fault)
    path = Path(directory) / f"planted_{name}_{[*FAULTS[name]].index(fault)}.py"
    path.write_text(source.replace(old, new))
    return getattr(load(path), name)


def by_check(name, kernel, arguments):
    has_gradients = name == "linear_cross_entropy"
    opinfo.check(kernel, getattr(references, name), *arguments, gradients=has_gradients)


def by_assert_close(name, kernel, arguments, **tolerances):
    """As careful tests do it: the reference runs in f32, and its results are cast to the
    kernel's."""

    def results(function, convert):
        given = [convert(item) if isinstance(item, torch.Tensor) else item for item in arguments]
        if name == "linear_cross_entropy":
            leaves = [tensor.requires_grad_() for tensor in given[:2]]
            loss = function(*given)
            return [loss, *torch.autograd.grad(loss, leaves, torch.full_like(loss, 1.5))]
        returned = function(*given)
        if returned is None:
            return given[:2]
        return list(returned) if isinstance(returned, tuple) else [returned]

    def in_f32(tensor):
        return tensor.to(torch.float32, copy=True) if tensor.is_floating_point() else tensor

    pairs = zip(
        results(kernel, torch.clone), results(getattr(references, name), in_f32), strict=True
    )
    for got, expected in pairs:
        expected = expected.to(got.dtype)
        # `assert_close` takes no tolerance in f8.
        got, expected = (t.float() if t.element_size() == 1 else t for t in (got, expected))
        torch.testing.assert_close(got, expected, **tolerances)


CHECKS = {
    "opinfo.check": by_check,
    "assert_close": by_assert_close,
    "assert_close at 1e-2": lambda *call: by_assert_close(*call, rtol=1e-2, atol=1e-2),
}


def fails(check, name, kernel, hidden, dtype, seed=0):
    torch.manual_seed(seed)
    try:
        check(name, kernel, operands.arguments(name, hidden, dtype))
    except AssertionError:
        return True
    return False


def main(seeds):
    honest, counts = load(EXAMPLE / "kernels.py"), Counter()
    with tempfile.TemporaryDirectory() as directory:
        for name, fault in PLANTED:
            kernel = planted(name, fault, directory)
            for dtype in DTYPES:
                caught = [
                    c for c, check in CHECKS.items() if fails(check, name, kernel, 5120, dtype)
                ]
                counts.update(["faults", *(("caught", label) for label in caught)])
                if "opinfo.check" not in caught:
                    print(f"missed in {dtype}: {name}, {fault}", flush=True)
    for name in FAULTS:
        for call in ((h, d, seed) for h in (4096, 5120) for d in DTYPES for seed in range(seeds)):
            raised = [
                c for c, check in CHECKS.items() if fails(check, name, getattr(honest, name), *call)
            ]
            counts.update(["honest", *(("alarms", label) for label in raised)])
            if "opinfo.check" in raised:
                print(f"false alarm: {name}, {call}", flush=True)
    for label in CHECKS:
        caught, alarms = counts["caught", label], counts["alarms", label]
        print(f"| {label} | {caught} of {counts['faults']} | {alarms} of {counts['honest']} |")


if __name__ == "__main__":
    main(int(sys.argv[1]))
