"""What a worker answers to a call."""

import numpy as np
import pytest

X = np.arange(6, dtype=np.float32).reshape(2, 3)

RAISING = """
    def bare_assert(x):
        assert x.ndim == 9
    def worded_assert(x):
        assert x.ndim == 9, "needs nine axes"
    def raises(error):
        def kernel(x):
            raise error
        return kernel
    def recurses(x):
        return recurses(x)
    for name, kernel in dict(
        value=raises(ValueError("too short")),
        dtype=lambda x: ~x,
        address=raises(RuntimeError(repr(object()))),
        surrogate=raises(RuntimeError("a\\udc80b")),
        long=raises(RuntimeError("x" * 10**7)),
        bare_assert=bare_assert,
        worded_assert=worded_assert,
        recurses=recurses,
        name=lambda x: nq.exp(x),
        attribute=lambda x: np.epx(x),
        module=lambda x: __import__("no_such_module"),
        keyword=lambda x: np.sum(x, dim=0),
        count=lambda x: np.reshape(),
        nothing=lambda x: None,
        number=lambda x: 1.0,
    ).items():
        kernels.bind(name, kernel)
"""


def test_exceptions_are_refusals_panics_or_faults(start):
    worker = start(RAISING)
    expected = {
        "value": ("refused", "ValueError: too short"),
        "dtype": ("refused", "'invert' not supported"),
        "address": ("refused", "<object object at 0x...>"),
        "surrogate": ("refused", "a?b"),
        "long": ("refused", "xxx"),
        "worded_assert": ("refused", "needs nine axes"),
        "bare_assert": ("panicked", "AssertionError"),
        "recurses": ("panicked", "RecursionError"),
        "name": ("fault", "name 'nq' is not defined"),
        "attribute": ("fault", "no attribute 'epx'"),
        "module": ("fault", "no_such_module"),
        "keyword": ("fault", "unexpected keyword argument 'dim'"),
        "count": ("fault", "missing"),
        "nothing": ("fault", "must return a tensor"),
        "number": ("fault", "returned a float"),
        "unbound": ("fault", "no op 'unbound'"),
    }
    for op, (kind, words) in expected.items():
        answer = worker.call(op, input=X)
        assert (op, answer["type"]) == (op, kind)
        assert words in answer["message"]
    assert worker.call("bare_assert", input=X)["location"] == "worker.py:6"
    traceback = worker.call("name", input=X)["message"]
    assert "worker.py" in traceback and "_call.py" not in traceback


@pytest.mark.parametrize(("dtype", "size"), [("bf16", 2), ("f4", 1)])
def test_a_dtype_that_numpy_lacks_or_the_package_does_not_know_is_refused_at_upload(
    start, dtype, size
):
    worker = start('kernels.bind("neg", np.negative)')
    worker.ask({"type": "open", "device": "cpu"})
    inputs = [{"name": "input", "dtype": dtype, "shape": []}]
    call = {"type": "call", "op": "neg", "dtype": dtype, "inputs": inputs, "attrs": {}}
    answer, _ = worker.ask(call, bytes(size))
    assert (answer["type"], answer["stage"]) == ("refused", "upload")
    assert dtype in answer["message"]


def test_kernels_get_real_views_and_a_change_through_one_is_seen(start):
    worker = start("""
        kernels.bind("strides", lambda x: [x, np.array(x.strides, np.int64)])
        kernels.bind("in_place", lambda input, other: np.negative(other, out=other))
    """)
    for view, seen in [
        ({"kind": "permute", "axes": [1, 0]}, [X.T.tolist(), [4, 12]]),
        ({"kind": "narrow", "axis": 1, "start": 1, "len": 2}, [X[:, 1:].tolist(), [12, 4]]),
        ({"kind": "select", "axis": 1, "index": 2}, [[2, 5], [12]]),
    ]:
        assert worker.call("strides", input=X, views={"input": view})["values"] == seen
        answer = worker.call("in_place", input=X, other=X, views={"other": view})
        assert answer == {"type": "changed_input", "name": "other"}
    stretched = {"input": {"kind": "broadcast", "shape": [2, 3]}}
    assert worker.call("strides", input=X[:1], views=stretched)["values"][1] == [0, 4]
    newer = {"input": {"kind": "diagonal"}}
    assert worker.call("strides", input=X, views=newer)["type"] == "no_such_view"


def test_a_scalar_is_a_float_an_int_or_a_bool_like_the_data(start):
    worker = start('kernels.bind("kind", lambda x, value: np.array(value))')
    for dtype, kind in [(np.float32, "f64"), (np.int8, "i64"), (bool, "bool")]:
        answer = worker.call("kind", input=X.astype(dtype), attrs={"value": 1.0})
        assert answer["outputs"][0]["dtype"] == kind


def test_dtypes_devices_and_switches_reach_a_kernel(start):
    worker = start("""
        kernels.bind("cast", lambda x, to: x.astype(to))
        @kernels.bind("context")
        def context(x, dtype, device, switches):
            raise ValueError(f"{dtype!r} {device} {sorted(switches)}")
        kernels.bind("no_switches", lambda x: x)
    """)
    assert worker.call("cast", input=X, attrs={"to": "i8"})["outputs"][0]["dtype"] == "i8"
    switched = {"workaround.on-host": True}
    assert worker.call("context", input=X)["message"].endswith("dtype('float32') cpu []")
    assert worker.call("context", input=X, attrs=switched)["message"].endswith("['on-host']")
    assert (
        "does not take `switches`" in worker.call("no_switches", input=X, attrs=switched)["message"]
    )


def test_a_backward_kernel_gives_its_gradients_in_order_or_by_name(start):
    worker = start("""
        for name, backward in dict(
            ordered=lambda a, b, upstream: (upstream * b, None),
            named=lambda a, b, upstream: {"other": upstream * a, "bias": None},
            few=lambda a, b, upstream: upstream,
            unknown_name=lambda a, b, upstream: {"a": upstream},
            overwrites=lambda a, b, upstream: (np.negative(upstream, out=upstream), None),
        ).items():
            kernels.bind(name, np.multiply, backward=backward)
        kernels.bind("none", np.multiply)
    """)

    def gradients(op):
        return worker.call(op, input=np.array([2.0]), other=np.array([3.0]), upstream=np.ones(1))

    assert gradients("ordered")["values"] == [[3], None]
    assert gradients("ordered")["of_views"]
    assert gradients("named")["values"] == [None, [2]]
    assert "for each operand: 2, not 1" in gradients("few")["message"]
    assert "gradient of `a`" in gradients("unknown_name")["message"]
    assert gradients("overwrites") == {"type": "changed_input", "name": "upstream"}
    assert "no autograd" in gradients("none")["message"]


def test_a_worker_asks_to_be_replaced_when_its_device_did_not_survive(start):
    worker = start("""
        broken = []
        kernels.survived = lambda device: not broken
        kernels.bind("refuses", lambda x: ~x)
        kernels.bind("breaks", lambda x: broken.append(1) or ~x)
    """)
    assert not worker.call("refuses", input=X)["spent"]
    assert worker.call("breaks", input=X)["spent"]


def test_a_device_is_absent_unless_opening_it_is_a_mistake(start):
    worker = start("""
        def open(device):
            raise OSError("no driver") if device == "npu" else undefined
        kernels.open = open
    """)
    absent = {"type": "absent", "reason": "no driver"}
    assert worker.ask({"type": "open", "device": "npu"})[0] == absent
    assert worker.ask({"type": "open", "device": "cpu"})[0]["type"] == "fault"


def test_a_reference_gets_integer_data_as_f64_unless_it_wants_it_exact(start):
    worker = start("""
        samples = [Sample("small", {"data": [1], "index": Operand([1], below=1)})]
        for name, exact in [("widened", False), ("exact", True)]:
            kernels.bind(Op(name, samples, lambda *both: both, exact_integers=exact), np.take)
    """)
    inputs = [{"name": name, "dtype": "i8", "shape": [1]} for name in ("data", "index")]
    request = {"type": "reference", "dtype": "i8", "inputs": inputs, "attrs": {}}
    assert (
        worker.ask({**request, "op": "widened"}, b"\xfe\0")[1] == np.float64(-2).tobytes() + b"\0"
    )
    assert worker.ask({**request, "op": "exact"}, b"\xfe\0")[1] == b"\xfe\0"
