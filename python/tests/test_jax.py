"""`opinfo.Jax`, and autograd by function."""

import numpy as np

BACKEND = 'opinfo.Jax("kernels", "1", devices=[Device("cpu", dtypes=["i64", "f32"])]{})'


def test_kernels_are_jitted_unless_they_need_values_or_the_backend_says_not(start):
    kernels = """
        import jax
        kernels.bind("neg", lambda x: x * 0 + isinstance(x, jax.core.Tracer))
        kernels.bind("nonzero", lambda x: jax.numpy.argwhere(x))
    """
    operand = np.array([0, 2**40])
    jitted, eager = (start(kernels, BACKEND.format(more)) for more in ("", ", jit=False"))
    assert jitted.call("neg", input=operand)["values"] == [[1, 1]]
    assert eager.call("neg", input=operand)["values"] == [[0, 0]]
    assert jitted.call("nonzero", input=operand)["values"] == [[[1]]]


def test_attributes_are_constants_of_their_own_compilation(start):
    worker = start('kernels.bind("add_scalar", lambda x, value: x + value)', BACKEND.format(""))
    sums = [worker.call("add_scalar", attrs={"value": v}, input=np.zeros(1)) for v in (1.0, 2.0)]
    assert [response["values"] for response in sums] == [[[1.0]], [[2.0]]]


def test_gradients_come_from_vjp(gate, script):
    kernels = """
        import jax
        kernels.bind("mul", lambda x, y: x * y)
        kernels.bind("square", lambda x: x * jax.lax.stop_gradient(x))
    """
    script(kernels, BACKEND.format(""))
    gate.run(OPINFO_FAMILIES="basic", OPINFO_DTYPES="f32")
    assert gate.statuses("mul", "backward") == gate.statuses("square") == {"f32": "ok"}
    assert gate.statuses("square", "backward") == {"f32": "wrong"}
