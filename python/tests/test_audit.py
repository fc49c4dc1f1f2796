"""What `with opinfo.audit()` finds in small models, and what it leaves alone."""

import copy
import inspect
import threading

import pytest
import torch
import torch.nn.functional as F
from audited import DLRM, Function, Llama, RMSNorm, Rotary, scale_rows, with_custom_op
from torch import nn
from torch.utils.checkpoint import checkpoint

import opinfo

pytestmark = pytest.mark.usefixtures("command", "seeded")


@pytest.fixture
def seeded():
    torch.manual_seed(0)


def report_of(function, *args, **options):
    with opinfo.audit(raises=False, **options) as audit:
        function(*args)
    assert not [item for item in audit.report["unjudged"] if "opinfo failed" in item["reason"]]
    return audit.report


def findings(function, *args, **options):
    return report_of(function, *args, **options)["findings"]


def names(finding):
    return [source["name"] for source in finding["sources"]]


def tokens():
    return torch.randint(100, [2, 12])


def test_f32_tables_are_named_as_the_cause_in_a_bf16_dlrm():
    model = DLRM().bfloat16()
    model.tables.float()
    sparse = torch.randint(500, [3, 8, 2])
    with (
        pytest.raises(AssertionError, match=r'cast "tables.0.weight", "tables.1.weight"'),
        opinfo.audit() as audit,
    ):
        model(torch.randn(8, 13).bfloat16(), sparse).sum().backward()
    (finding,) = audit.report["findings"]
    assert names(finding) == [f"tables.{index}.weight" for index in range(3)]
    assert finding["places"][0]["module"] == "top.0"
    assert "bf16" in [step["promotes"] for step in finding["sources"][0]["path"]]
    assert model.tables[0].weight.grad.dtype is torch.float32


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_a_rotary_embedding_that_returns_f32_is_named_with_its_line(mode):
    lines, first = inspect.getsourcelines(Rotary.forward)
    broken, healthy = Llama(rotary_casts=False).bfloat16(), Llama().bfloat16()
    with mode():
        (finding,) = findings(broken, tokens())
        report = report_of(healthy, tokens())
    assert (finding["returned_at"]["module"], finding["returned_at"]["line"]) == (
        "rotary",
        first + len(lines) - 1,
    )
    assert [place["module"] for place in finding["places"]] == ["layers.0", "layers.1"]
    assert (report["verdict"], report["warnings"], report["unjudged"]) == ("clean", [], [])


def test_one_run_names_every_stray_dtype_and_every_missing_op():
    def forward(self, x):
        x = self.first(x + self.offset)
        x = self.second(x * torch.ones(x.shape))
        x = torch.linalg.inv(self.third(x) + 4 * torch.eye(8, dtype=x.dtype))
        return x.masked_fill(x > 9, -1e9).detach().numpy()

    layers = {name: nn.Linear(8, 8) for name in ("first", "second", "third")}
    model = Function(forward, offset=torch.zeros(8), **layers).half()
    model.third.float()
    found = findings(model, torch.randn(8, 8).half())
    assert [item["cause"] for item in found] == ["stray"] * 3 + ["refused"] * 2
    assert [item["sources"][0]["kind"] for item in found[:3]] == ["attribute", "new", "parameter"]
    assert "register" in found[0]["fix"]
    assert "torch.ones" in found[1]["sources"][0]["place"]["code"]
    assert [item["places"][0]["op"] for item in found[3:]] == ["linalg_inv", "masked_fill"]


def test_a_tensor_that_takes_the_dtype_of_a_stray_one_is_no_cause_of_its_own():
    def forward(self, x):
        x = x + self.offset
        cache = torch.zeros(0, 4, dtype=x.dtype, device=x.device)
        return self.layer(torch.cat([cache, x, torch.ones(1, 4).half().type_as(x)]))

    model = Function(forward, layer=nn.Linear(4, 4), offset=torch.zeros(4)).half()
    assert [names(item) for item in findings(model, torch.ones(2, 4).half())] == [["offset"]]


def test_the_gradient_of_a_product_keeps_its_bits():
    x = torch.randn(7, 9).bfloat16().requires_grad_()
    with opinfo.audit() as audit:
        (gradient,) = torch.autograd.grad((2 * x).prod(1).sum(), x)
    assert torch.equal(gradient, *torch.autograd.grad((2 * x).prod(1).sum(), x))
    assert [item["places"][0]["op"] for item in audit.report["unjudged"]] == ["prod"]


def test_an_input_in_another_dtype_is_the_stray_one():
    for model, dtype in [
        (nn.Linear(4, 4), torch.float64),
        (nn.LSTM(4, 4).bfloat16(), torch.float32),
    ]:
        (finding,) = findings(model, torch.ones(3, 4, dtype=dtype))
        assert finding["sources"][0]["kind"] == "input"


def test_a_stray_dtype_is_mended_again_when_a_checkpoint_recomputes():
    model = Llama(rotary_casts=False).bfloat16()
    (finding,) = findings(lambda: checkpoint(model, tokens(), use_reentrant=False).sum().backward())
    assert finding["returned_at"]["module"] == "rotary"


def test_a_promotion_counts_only_if_it_is_never_cast_back():
    def model(then):
        return Function(
            lambda self, x: then(self.layer(x) + self.offset),
            layer=nn.Linear(4, 4),
            offset=torch.zeros(4),
        ).bfloat16()

    x = torch.ones(2, 4).bfloat16()
    (finding,) = findings(model(lambda x: x), x)
    assert (finding["message"], names(finding)) == (None, ["offset"])
    report = report_of(model(torch.Tensor.bfloat16), x)
    assert report["findings"] == report["warnings"] == []
    report = report_of(lambda: x + torch.ones(4))
    assert (len(report["findings"]), len(report["warnings"])) == (0, 1)


def test_an_op_that_lacks_only_its_backward_kernel_is_found():
    x = torch.rand(2, 3, 8, 8).bfloat16().requires_grad_()

    class Inverse(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(
            lambda ctx, upstream: torch.fft.rfft(upstream, 14).real.to(upstream)
        )

    (finding,) = findings(lambda: Inverse.apply(x).sum().backward())
    assert (finding["cause"], finding["places"][0]["pass"]) == ("refused", "backward")
    assert x.grad.dtype is torch.bfloat16


def test_an_error_that_is_not_about_dtypes_is_the_programs_own():
    x = torch.ones(4, 6).half()
    for call in (lambda: x @ x, lambda: x[:, ::4].view(8), lambda: x.float() @ x):
        with pytest.raises(RuntimeError), opinfo.audit() as audit:
            call()
        assert audit.report["findings"] == []


def test_an_overflow_that_gives_finite_wrong_values_is_found_in_every_layer():
    model = nn.Sequential(
        RMSNorm(8, widens=False), nn.Linear(8, 8), RMSNorm(8, widens=False)
    ).half()
    nn.init.constant_(model[1].weight, 100)
    (finding,) = findings(model, torch.full([2, 8], 300.0).half())
    assert (finding["cause"], finding["value"], finding["keep"]) == ("overflow", 90000, ["0", "2"])
    assert finding["places"][0]["op"] == "pow"


def test_the_modules_that_a_large_value_passes_through_are_kept_wide_too():
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.LayerNorm(8), nn.Linear(8, 8)).half()
    model[0].weight.data = 300 * torch.rand(8, 8).half()
    (finding,) = findings(model, torch.full([2, 8], 300.0).half())
    assert finding["keep"] == ["0", "2"]


def masked_attention(mask):
    def forward(self, x):
        scores = mask(x @ x.mT * 4, torch.ones(6, 6).bool().triu(1))
        return self.out(scores.softmax(-1) @ x)

    return forward


LOWEST = torch.finfo(torch.float16).min
HARMLESS = {
    "-inf mask": masked_attention(lambda scores, hidden: scores.masked_fill(hidden, -torch.inf)),
    "lowest mask": masked_attention(lambda scores, hidden: scores + hidden.half() * LOWEST),
    "two masks": masked_attention(
        lambda s, hidden: (s + 2 * (hidden.half() * LOWEST)).clamp(min=LOWEST)
    ),
    "f32 mask": masked_attention(lambda scores, hidden: scores + (hidden * -1e9).half()),
    "returned mask": lambda self, x: (self.out(x), ((x > 0) * -1e9).half()),
    "gelu": lambda self, x: self.out((y := 40 * x) * (1 + torch.tanh(y + 0.04 * y**3))),
    "sigmoid": lambda self, x: self.out(1 / (1 + torch.exp(-20 * x))),
    "log of a true zero": lambda self, x: self.out(x.relu().log()),
    "small branch": lambda self, x: x + self.out(x * 1e-5 * 1e-5),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_loss_of_range_that_is_absorbed_is_no_finding(name):
    model = Function(HARMLESS[name], out=nn.Linear(8, 8, bias=False)).half()
    assert findings(model, 3 * torch.randn(6, 8).half()) == []


HARMFUL = {
    "exp": ("overflow", "exp", lambda x: (e := (5 * x).exp()) / e.sum(-1, keepdim=True)),
    "clamped": ("overflow", "mul", lambda x: F.normalize((x * 4e4).clamp(-65000, 65000).float())),
    "in place": ("overflow", "mul_", lambda x: x.clone()[1:].mul_(4e4)),
    "log of softmax": ("underflow", "_softmax", lambda x: (5 * x).softmax(-1).log()),
    "eps": ("underflow", "add", lambda x: x * 0 / (x * 0 + 1e-8)),
    "row of masks": (
        "overflow",
        "_to_copy",
        lambda x: (x + torch.full([8], -1e9).half()).softmax(-1),
    ),
}


@pytest.mark.parametrize("name", HARMFUL)
def test_the_first_loss_of_range_is_named(name):
    cause, op, function = HARMFUL[name]
    (finding,) = findings(Function(lambda _, x: function(x)), 3 * torch.randn(6, 8).half())
    assert (finding["cause"], finding["places"][0]["op"]) == (cause, op)


def train(model, dtype=None, scaler=None, scale=1.0):
    optimizer = torch.optim.AdamW(model.parameters())
    scaler = scaler or torch.amp.GradScaler("cpu", enabled=False)
    for _ in range(2):
        batch = tokens()
        with torch.autocast("cpu", dtype, enabled=dtype is not None):
            loss = F.cross_entropy(F.dropout(model(batch), 0.1).flatten(0, 1), batch.flatten())
        scaler.scale(loss * scale).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_training_step_under_autocast_is_clean_and_bit_for_bit_that_of_a_plain_run(dtype):
    def scaler():
        # The first step overflows, and is skipped.
        return (
            torch.amp.GradScaler("cpu", 2.0**26, backoff_factor=2.0**-16)
            if dtype is torch.float16
            else None
        )

    plain = Llama()
    audited = copy.deepcopy(plain)
    torch.manual_seed(1)
    train(plain, dtype, scaler())
    following = torch.rand(4)
    torch.manual_seed(1)
    report = report_of(train, audited, dtype, scaler())
    assert report["findings"] == report["warnings"] == []
    assert all(map(torch.equal, plain.parameters(), audited.parameters()))
    assert torch.equal(following, torch.rand(4))
    assert {"forward", "backward"} == {
        item["pass"] for item in report["modules"] if item["module"] == "head"
    }


def test_gradients_that_vanish_and_an_optimizer_that_divides_by_zero_are_found():
    assert findings(train, Llama(), torch.float16) == []
    first = findings(train, Llama(), torch.float16, None, 1e-7)[0]
    assert (first["cause"], first["places"][0]["pass"]) == ("underflow", "backward")
    assert "GradScaler" in first["fix"]
    (finding,) = findings(train, Llama().half())
    assert finding["cause"] == "underflow"
    assert "optimizer" in finding["places"][0]["code"]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_clipped_step_in_16_bits_is_clean(dtype):
    model = nn.Sequential(nn.Linear(64, 100), nn.LayerNorm(100)).to(dtype)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def step():
        (model(torch.randn(128, 64).to(dtype)) * 30).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1e-3)
        optimizer.step()

    assert findings(step) == []


def test_fused_inference_kernels_still_run():
    layer, x = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval(), torch.randn(2, 5, 16)
    with torch.no_grad():
        with opinfo.audit() as audit:
            result = layer(x)
        assert torch.equal(result, layer(x))
    assert audit.report["calls"] == audit.report["judged"] == 1


def test_a_custom_op_with_a_fault_at_one_shape_is_found_by_its_reference():
    model, x = with_custom_op().bfloat16().requires_grad_(False), torch.randn(5, 32).bfloat16()
    (finding,) = findings(model, x, references={scale_rows: lambda input, gain: input * gain})
    assert (finding["cause"], [place["module"] for place in finding["places"]]) == ("wrong", ["2"])
    assert finding["operands"] == ["input: bf16 [5, 24]", "gain: bf16 [24]"]

    report = report_of(model, x, references={"audited::scale_row": torch.mul})
    assert report["findings"] == []
    assert [len(item["places"]) for item in report["unjudged"]] == [3, 0]
    assert "audited::scale_rows" in report["unjudged"][1]["reason"]
    with pytest.raises(opinfo.AdapterError, match="ZeroDivisionError"):
        report_of(model, x, references={torch.ops.audited.scale_rows: lambda *_: 1 / 0})


@pytest.mark.parametrize(("op", "standard"), [("erf", "erf"), ("special_i0e", None)])
@pytest.mark.filterwarnings("ignore:Warning only once")
def test_a_wrong_kernel_of_pytorch_is_found_in_the_last_slab_of_a_large_call(op, standard):
    right = getattr(torch.ops.aten, op).out

    def wrong(x):
        result = right(x, out=torch.empty_like(x))
        if x.dtype is torch.bfloat16:
            result[-1, -1] = 3
        return result

    x = torch.randn(1100, 1000).bfloat16()
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl(op, wrong, "CPU")
        (finding,) = findings(getattr(torch.ops.aten, op), x)
    assert (finding["cause"], finding["standard"]) == ("wrong", standard)


def test_what_is_out_of_sight_is_listed():
    def kernel(_, x):
        result = torch.empty_like(x)
        result.numpy()[:] = 1
        return F.dropout(result + x)

    model = torch.compile(Function(kernel), fullgraph=True)
    reasons = " ".join(item["reason"] for item in report_of(model, torch.ones(3))["unjudged"])
    assert all(
        words in reasons for words in ("outside PyTorch's ops", "random numbers", "torch.compile")
    )


def test_a_thread_is_watched_and_nothing_is_left_behind():
    def in_thread():
        thread = threading.Thread(target=lambda: torch.ones(2, 2).half() @ torch.ones(2, 2))
        thread.start()
        thread.join()

    before = (threading.Thread.start, torch.overrides.has_torch_function)
    assert [item["cause"] for item in findings(in_thread)] == ["stray"]
    assert before == (threading.Thread.start, torch.overrides.has_torch_function)
    with pytest.raises(RuntimeError):
        torch.ones(2, 2).half() @ torch.ones(2, 2)
