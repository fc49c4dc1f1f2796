"""The packed and scaled products."""

import os
import subprocess
import sys

import pytest
import torch
from alone import vectorized


def crashes(code, **variables):
    program = f"import torch\nmm = torch._weight_int8pack_mm\n{code}"
    return (
        subprocess.run([sys.executable, "-c", program], env=os.environ | variables).returncode < 0
    )


def test_the_int8_product_reads_its_scales_as_if_they_were_contiguous():
    input, weight = torch.ones(1, 32), torch.ones(2, 32, dtype=torch.int8)
    scales = torch.tensor([1.0, 9.0, 2.0, 9.0])[::2]
    assert torch._weight_int8pack_mm(input, weight, scales).tolist() == [[32, 288]]


@vectorized
def test_the_bf16_kernel_of_the_int8_product_loads_aligned_vectors():
    assert crashes("""
input = torch.ones(1, 33).bfloat16()[:, 1:]
mm(input, torch.ones(4, 32, dtype=torch.int8), torch.ones(4).bfloat16())""")


def test_the_int8_product_keeps_the_offsets_of_rows_in_32_bits():
    assert crashes("""
import mmap
memory = torch.frombuffer(mmap.mmap(-1, 2**32 + 4096), dtype=torch.float16)
input = memory.as_strided([2, 32], [2**31 + 64, 1])
mm(input, torch.ones(4, 32, dtype=torch.int8), torch.ones(4).half())""")


@pytest.mark.skipif(
    os.environ.get("ONEDNN_MAX_CPU_ISA") != "AVX2" or not torch.cpu._is_vnni_supported(),
    reason="it needs a CPU with VNNI, on which oneDNN is told not to use it",
)
def test_an_integer_product_saturates_without_vnni():
    input, other = torch.tensor([[101, 255]], dtype=torch.uint8), torch.tensor([[-125], [-79]])
    assert torch._int_mm(input, other.to(torch.int8)).item() == -32768 != 101 * -125 + 255 * -79


def test_strided_scales_are_refused():
    input = torch.ones(2, 16).to(torch.float8_e4m3fn)
    scales = torch.ones(4, 1)[::2]
    torch._scaled_mm(input, input.T, scales.contiguous(), torch.ones(1, 2), out_dtype=torch.float32)
    with pytest.raises(ValueError, match="Invalid scaling configuration"):
        torch._scaled_mm(input, input.T, scales, torch.ones(1, 2), out_dtype=torch.float32)
