"""How the PyTorch backend moves tensors and opens devices. It needs only the CPU."""

import struct
import subprocess
import sys

import pytest
import torch

import opinfo
from opinfo import AdapterError, HostTensor
from opinfo._dtypes import ITEM_SIZES

BACKEND = opinfo.Torch("kernels", "1.0")
CPU = BACKEND.open("cpu")


@pytest.mark.parametrize("dtype", sorted(ITEM_SIZES.keys() - {"bool"}))
def test_every_bit_makes_the_round_trip(dtype):
    # High bytes make signalling NaNs, which a cast would change.
    data = bytes(range(255, 255 - 6 * ITEM_SIZES[dtype], -1))
    for tensor in [HostTensor(dtype, (2, 3), data), HostTensor(dtype, (0, 3), b"")]:
        assert BACKEND.download(BACKEND.upload(tensor, CPU)) == tensor


def test_dtypes_are_the_ones_that_their_names_say():
    for name, data, value in [
        ("f8e4m3", b"\x7e", 448),
        ("f8e5m2", b"\x7b", 57344),
        ("bf16", b"\x80\x3f", 1),
        ("f16", b"\x00\x3c", 1),
        ("c64", struct.pack("<ff", 1, 2), 1 + 2j),
    ]:
        assert BACKEND.upload(HostTensor(name, (), data), CPU).item() == value


@pytest.mark.parametrize(
    ("tensor", "values"),
    [
        (torch.tensor([[1.0, 2], [3, 4]]).T, [1, 3, 2, 4]),
        (torch.tensor([1.0, 2, 3])[1:], [2, 3]),
        (torch.tensor([1.0]).expand(2), [1, 1]),
        (torch.tensor([1 + 2j]).conj(), [1, -2]),
        (torch.tensor([1 + 2j]).conj().imag, [-2]),
        (torch._efficientzerotensor(2), [0, 0]),
        (torch.tensor([0.0, 5]).to_sparse(), [0, 5]),
        (torch.nn.Parameter(torch.ones(2)), [1, 1]),
    ],
)
def test_a_download_has_the_values_however_they_are_stored(tensor, values):
    assert BACKEND.download(tensor).data == struct.pack(f"<{len(values)}f", *values)


def test_an_internal_assertion_is_a_panic_and_a_device_side_one_a_refusal():
    internal = RuntimeError('n > 0 INTERNAL ASSERT FAILED at "/b/aten/Up.cpp":12, please report')
    assert BACKEND.panic_location(internal) == "Up.cpp:12"
    assert BACKEND.panic_location(RuntimeError("CUDA error: device-side assert triggered")) is None


def test_a_misspelled_device_is_a_mistake_and_a_missing_one_is_absent():
    with pytest.raises(AdapterError, match="cdua"):
        BACKEND.open("cdua")
    missing = "cuda" if torch.backends.mps.is_available() else "mps"
    with pytest.raises(RuntimeError, match=f"finds no {missing} device"):
        BACKEND.open(missing)


def test_no_library_is_imported_until_its_backend_is(environment):
    check = "import sys; from opinfo import *; assert not {'torch', 'numpy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], env=environment, check=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x[1, 1].neg_(),
        lambda x: x.t_(),
        lambda x: x.unsqueeze_(0),
        lambda x: x.resize_(1, 2),
        lambda x: x.set_(x + 1),
        lambda x: setattr(x, "data", x.view(torch.int32)),
    ],
)
def test_any_change_to_an_operand_is_seen(change):
    sent = HostTensor("f32", (2, 2), struct.pack("<4f", float("nan"), 1, 2, 0))
    tensor = BACKEND.upload(sent, CPU)
    assert BACKEND._holds(tensor, sent)
    change(tensor)
    assert not BACKEND._holds(tensor, sent)
