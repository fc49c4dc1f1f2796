"""A default run finds each fault of `faulty_kernels.py`, and nothing in the mended kernels."""

import shutil
from pathlib import Path

# For each kernel with a fault: the pass that shows it, and words of the finding.
FINDINGS = {
    "avg_pool2d.padded_channels_last": ("backward", "a channels-last view"),
    "conv2d.one_channel": ("forward", "a channels-last view"),
    "scaled_dot_product_attention.transposed_upstream": ("backward", "strided upstream gradient"),
    "scaled_dot_product_attention.dropped_keys": ("forward", "decode"),
    "scaled_dot_product_attention.grouped_heads": ("forward", "grouped-heads"),
    "scaled_dot_product_attention.fewer_queries": ("forward", "causal-fewer-queries"),
    "scaled_dot_product_attention.boolean_mask": ("forward", "visible"),
    "scaled_dot_product_attention.partial_block": ("forward", "partial-last-block"),
    "rms_norm.mixed_rows": ("forward", "only above length 256"),
    "rms_norm.short_grid": ("forward", "input.0-is-65537"),
    "index_select.narrow_offsets": ("forward", "offsets past 2^31"),
    "pad.scalar_through_f64": ("forward", "scalar-past-f64"),
    "arange.fractional_step": ("forward", "SIGFPE"),
    "minimum.zero_by_length": ("forward", "inconsistent"),
    "relu.slope_in_the_tail": ("backward", "inconsistent"),
    "copysign.sign_by_comparison": ("forward", "zeros-short"),
    "neg.by_subtraction": ("forward", "zero-sign"),
    "erf.flat_near_zero": ("forward", "sweep"),
    "exp.clamped_early": ("forward", "edges"),
    "pow.zero_to_the_zero": ("backward", "not-finite"),
    "matmul.scaled_product": ("forward", "value"),
    "cumsum.negative_axis": ("forward", "negative axes"),
    "embedding.negative_index": ("forward", "negative indices"),
    "neg.strided_out.out": ("forward", "a strided destination"),
    "sub.overlapping.inplace": ("forward", "overlaps the destination"),
    "neg.past_the_end.out": ("forward", "wrote outside its operand out"),
    "relu.never_written.out": ("forward", "got NaN"),
    "mul_scalar.returns_its_input": ("forward", "shares memory with its operand input"),
    "abs.returns_its_last_result": ("forward", "that of the next call"),
    "square.first_long_call": ("forward", "depends on earlier calls"),
}


def test_each_fault_is_found_and_no_mended_kernel_is_blamed(gate):
    shutil.copy(Path(__file__).with_name("faulty_kernels.py"), gate.directory / "worker.py")
    run = gate.run()
    assert run.returncode == 101, run.stdout
    found, ran = {}, set()
    for cell in gate.cells():
        for finding in cell.get("findings", []):
            if finding["status"] not in ("refused", "partial") and not cell["with"]:
                found.setdefault((cell["op"], cell["pass"]), []).append(finding)
        if cell["passed"]:
            ran.add(cell["op"])

    assert {key: findings for key, findings in found.items() if "_mended" in key[0]} == {}
    assert sum("_mended" in op for op in ran) == len(FINDINGS)
    missed = [
        (op, found.get((op, direction)))
        for op, (direction, words) in FINDINGS.items()
        if words not in str(found.get((op, direction)))
    ]
    assert missed == []


def test_the_huge_family_finds_a_count_in_32_bits_only_on_request(gate, script):
    script(
        """
        def flipped(input):
            flat = ~input.reshape(-1)
            flat[2**31 :] = 0
            return flat.reshape(input.shape)

        kernels.bind("bitwise_not", flipped, dtypes=["u8"])
        kernels.bind("bitwise_not", lambda x: np.asarray(~x), dtypes=["u8"], variant="mended")
        """,
        'opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes=["u8"])])',
    )
    run = gate.run(OPINFO_FAMILIES="huge")
    assert "wrong for over 2^31 elements" in run.stdout
    cells = {cell["op"]: (cell["status"], cell["samples"]) for cell in gate.cells()}
    assert cells == {"bitwise_not": ("wrong", 1), "bitwise_not.mended": ("ok", 1)}
    assert gate.run().returncode == 0


def test_a_negative_stride_is_sent_where_the_library_has_one(gate, script):
    script(
        """
        def forwards(input):
            backwards = [axis for axis, stride in enumerate(input.strides) if stride < 0]
            return np.asarray(-np.flip(input, backwards))

        kernels.bind("neg", forwards)
        """,
        'opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes=["f32"])])',
    )
    assert "a view with a negative stride" in gate.run().stdout
    assert gate.statuses("neg") == {"f32": "wrong"}
