"""Mock devices that behave as GPUs do, and blessing on another machine."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import tomllib

ROOT = Path(__file__).parents[2]


def backend(dtypes, conventions=(), kind="NumPy"):
    devices = f'[Device("gpu", dtypes={dtypes!r}, largest_sample=20000)]'
    return f'opinfo.{kind}("kernels", "1", conventions={[*conventions]}, devices={devices})'


def test_a_device_that_an_assertion_has_spoiled_gets_a_new_worker(gate, script):
    script("""
        class Card(opinfo.NumPy):
            is_spoiled = False
            survived = opinfo.Backend.survived

            def upload(self, tensor, device):
                if self.is_spoiled:
                    raise RuntimeError("device-side assert triggered")
                return super().upload(tensor, device)

        gpu = Device("gpu", dtypes=["i32", "f32"], quick=True, in_full=["invalid"])
        kernels = Card("kernels", "1", devices=[gpu])

        @kernels.bind("index_select")
        def index_select(x, axis, index):
            kernels.is_spoiled = index.size and index.max() >= x.shape[axis]
            return np.take(x, index, axis)

        kernels.bind("neg", np.negative)
    """)
    assert gate.run(OPINFO_BLESS="claims").returncode == 0
    for op in ("index_select", "neg"):
        assert gate.statuses(op) == {"i32": "ok", "f32": "ok"}


def test_a_convention_can_differ_by_device(gate, script):
    rule = {"devices": "cpu", "division_by_zero": "refused"}
    devices = '[Device(name, dtypes="i32") for name in ("cpu", "gpu")]'
    for refusing, status in (("cpu", "ok"), ("gpu", "wrong")):
        kernel = f"""
            @kernels.bind("floor_divide")
            def divide(x, y, device):
                if not y.all() and y.dtype == "i4":
                    if device == "{refusing}":
                        raise ZeroDivisionError
                    return np.floor_divide(x, y) - (y == 0)
                return np.floor_divide(x, y)
        """
        rules = [{"division_by_zero": "undefined"}, rule]
        script(kernel, f'opinfo.NumPy("kernels", "1", conventions={rules}, devices={devices})')
        gate.run()
        found = {cell["device"]: cell["status"] for cell in gate.cells() if not cell["with"]}
        assert found == {"cpu": status, "gpu": "ok"}


CONVOLUTION = """
    def by_fft(x, weight):
        length, taps = x.shape[2], weight.shape[2]
        if x.shape[1] != weight.shape[1] or not 0 < taps <= length:
            raise ValueError("the operands do not fit")
        spectra = np.fft.rfft(x)[:, None] * np.fft.rfft(weight, length).conj()
        return np.fft.irfft(spectra.sum(2, "c16").astype("c8"), length)[..., : length - taps + 1]

    fixed = {"stride": [1], "dilation": [1], "padding": [0], "groups": 1}
    limits = [Limit.without("bias"), *(Limit.fixed(*item) for item in fixed.items())]
    kernels.bind("conv1d", lambda x, weight: by_fft(x, weight) * np.float32(GAIN), limits=limits)
"""
SPLIT_PRODUCT = """
    @kernels.bind("dot")
    def dot(x, y):
        if x.shape != y.shape:
            raise ValueError("the operands do not fit")
        parts = [part.sum().astype("f2") for part in np.array_split(x.astype("f4") * y, 16)]
        return np.asarray(sum(parts[1:], parts[0]) * np.float16(GAIN))
"""
TF32 = """
    def cut(x):
        return np.where(np.isfinite(x), (x.copy().view("u4") & 0xFFFFE000).view("f4"), x)

    kernels.bind("dot", lambda x, y: np.dot(cut(x), cut(y.astype("f4"))) * np.float32(GAIN))
"""
DIVISION = """
    @kernels.bind("div")
    def div(x, y):
        exact = np.asarray(x / y)
        is_ordinary = (abs(exact) > 1e-30) & (abs(exact) < 1e30)
        return np.where(is_ordinary, exact + np.spacing(exact) * np.float32(2 * GAIN**99), exact)
"""
FAST_MATH = """
    kernels.bind("maximum", lambda x, y: np.where(x > y, x, y) * np.float32(GAIN))
"""


@pytest.mark.parametrize(
    ("op", "dtype", "kernel", "choices"),
    [
        ("conv1d", "f32", CONVOLUTION, {"scale_error": 2**-16, "assumes_finite": True}),
        ("dot", "f16", SPLIT_PRODUCT, {"scale_error": 2**-9}),
        ("dot", "f32", TF32, {"tf32": True}),
        ("div", "f32", DIVISION, {"division_ulps": 2.5}),
        ("maximum", "f32", FAST_MATH, {"assumes_finite": True}),
    ],
    ids=["fft", "split-k", "tf32", "division", "fast-math"],
)
def test_a_precision_counts_only_for_its_ops_and_hides_no_fault(
    gate, script, op, dtype, kernel, choices
):
    def status(ops, gain):
        script(kernel.replace("GAIN", gain), backend(dtype, [{"ops": ops, **choices}]))
        gate.run(OPINFO_SAMPLE=dtype, OPINFO_FAMILIES="basic,exact,special,long")
        return gate.statuses(op)[dtype]

    assert status(op, "1") == "ok"
    assert status("neg", "1") in ("wrong", "imprecise")
    assert status(op, "1.1") == "wrong"


@pytest.mark.parametrize(("dtype", "status"), [("f32", "ok"), ("f16", "imprecise")])
def test_sums_by_atomics_are_not_called_unsteady(gate, script, dtype, status):
    kernel = """
        @kernels.bind("index_add", limits=[Limit.defines("slice-mismatch")])
        def index_add(x, axis, index, source):
            if index.shape != source.shape[axis:][:1]:
                raise ValueError("the operands do not fit")
            order, total = np.random.default_rng().permutation(len(index)), x.copy()
            np.add.at(total.swapaxes(0, axis), index[order], source.swapaxes(0, axis)[order])
            return total
    """
    script(kernel, backend(dtype))
    printed = gate.run(OPINFO_SAMPLE=dtype, OPINFO_FAMILIES="basic,exact,long").stdout
    assert gate.statuses("index_add") == {dtype: status}
    assert "differently" not in printed and "by chance" not in printed


def test_a_device_that_compiles_gets_few_shapes_and_every_value(gate, script):
    kernel = """
        @kernels.bind("abs")
        def absolute(x):
            print(x.dtype, x.shape, file=open("shapes", "a"))
            return np.where(x == -12345, x, abs(x))
    """
    script(
        kernel,
        'opinfo.NumPy("k", "1", devices=[Device("gpu", dtypes=["i16", "f32"], few_shapes=True)])',
    )
    gate.run()
    assert gate.statuses("abs") == {"i16": "wrong", "f32": "ok"}
    shapes = set((gate.directory / "shapes").read_text().splitlines())
    assert 8 < sum(shape.startswith("float32") for shape in shapes) < 25


def test_a_fallback_to_the_cpu_is_a_refusal(gate, script):
    kernel = """
        import warnings
        warnings.simplefilter("ignore")

        @kernels.bind("neg")
        def neg(x):
            if x.element_size() == 2:
                warnings.warn("The operator 'aten::neg' will fall back to run on the CPU.")
            return -x
    """
    script(kernel, backend(["f16", "f32"], kind="Torch").replace("gpu", "cpu"))
    gate.run(OPINFO_FAMILIES="basic")
    assert gate.statuses("neg") == {"f32": "ok"}


def test_results_are_blessed_on_a_machine_without_the_device(gate, script, command):
    def bless(path, level="all"):
        words = [command, "run", "--results", path, "--", sys.executable, "worker.py"]
        environment = {**gate.environment, "OPINFO_BLESS": level}
        return subprocess.run(
            words, cwd=gate.directory, env=environment, capture_output=True, text=True
        )

    kernel = 'kernels.bind("abs", lambda x: np.where(x == 3, -x, abs(x)))'
    script(kernel, backend(["i8", "f32"]))
    assert gate.run().returncode == 101
    script(f"{kernel}\nkernels.open = None", backend(["i8", "f32"]))
    assert "needs OPINFO_BLESS" in bless("out/kernels.json", "").stderr
    assert bless("out/kernels.json", "claims").returncode == 101
    assert bless("out/kernels.json").returncode == 0
    script(kernel, backend(["i8", "f32"]))
    assert gate.run().returncode == 0

    script('kernels.bind("neg", np.negative)', backend("f32"))
    (gate.directory / "claims.toml").unlink()
    assert "this worker has no gpu::abs" in bless("out/kernels.json").stderr


def test_the_gpu_script_runs_from_a_wheel_and_its_results_can_be_blessed(
    command, tmp_path, environment
):
    wheel, checkout = tmp_path / "opinfo.whl", tmp_path / "checkout"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(command, "opinfo-0.data/scripts/opinfo")
        for path in (ROOT / "python/src").rglob("*.py"):
            archive.write(path, path.relative_to(ROOT / "python/src"))
    ignored = shutil.ignore_patterns("*.toml", "*.record", "*.md", "target")
    shutil.copytree(ROOT / "backends/torch", checkout / "backends/torch", ignore=ignored)
    shutil.copy(ROOT / "backends/gpu.py", checkout / "backends")
    claims = checkout / "backends/torch/claims.toml"
    claims.write_text("format = 1\n")
    narrowed = {**environment, "PYTHONPATH": "", "OPINFO_SAMPLE": "f32/basic"}

    def run(*words):
        words = [sys.executable, checkout / "backends/gpu.py", wheel, tmp_path / "out", *words]
        return subprocess.run(words, env=narrowed, capture_output=True, text=True)

    measured = run("torch-1", "--device", "cpu")
    assert measured.returncode == 0, measured.stderr
    assert run("--bless", "all").returncode == 0
    assert tomllib.loads(claims.read_text())["op"]["abs"]["cpu"]["dtypes"] == ["f32"]
    assert run("torch-2", "--device", "mps").returncode == 1
