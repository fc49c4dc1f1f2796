"""Calls ggml through ctypes, with NumPy's arrays as its tensors."""

import ctypes
import os
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p

import ml_dtypes
import numpy as np

BF16 = ml_dtypes.bfloat16
TYPES = {"f4": 0, "f2": 1, "i1": 24, "i2": 25, "i4": 26, "i8": 27, "f8": 28, BF16: 30}
CODES = {np.dtype(name): code for name, code in TYPES.items()}
Q4_1, Q5_1 = 3, 7

os.environ["GGML_NO_BACKTRACE"] = "1"
LIBRARY = ctypes.CDLL(os.environ["GGML_LIBRARY"])


class Parameters(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("buffer", c_void_p), ("no_alloc", c_bool))


class Header(ctypes.Structure):
    _fields_ = (("type", c_int), ("buffer", c_void_p), ("ne", c_int64 * 4), ("nb", c_size_t * 4))


def call(name, *arguments, gives=c_void_p):
    function = getattr(LIBRARY, "ggml_" + name)
    function.restype = gives
    result = function(*(c_float(x) if isinstance(x, float) else x for x in arguments))
    return c_void_p(result) if gives is c_void_p else result


# All tensors lie in one arena, so a kernel that reads past one of them does not crash.
CONTEXT = call("init", Parameters(1 << 26, None, False))
BACKEND = call("backend_cpu_init")
call("backend_cpu_set_n_threads", BACKEND, 1)


def node(name, *arguments):
    return call(name, CONTEXT, *arguments)


def empty(code, shape):
    return node("new_tensor_4d", code, *map(c_int64, [*shape[::-1], 1, 1, 1][:4]))


def tensor(values, dtype="f4"):
    array = np.array(values, dtype, ndmin=1)
    made = empty(CODES[array.dtype], array.shape)
    ctypes.memmove(call("get_data", made), array.tobytes(), array.nbytes)
    return made


def blocks(values, code):
    array, made = np.array(values, "f4"), empty(code, np.shape(values))
    sizes = map(c_int64, (0, *array.shape))
    call("quantize_chunk", code, array.tobytes(), call("get_data", made), *sizes, None)
    return made


def transposed(values, dtype="f4"):
    """A view with these values, whose last two axes are swapped in memory."""
    return node("transpose", tensor(np.swapaxes(values, -1, -2), dtype))


def is_supported(made):
    return call("backend_supports_op", BACKEND, made, gives=c_bool)


def computed(made):
    graph = node("new_graph")
    call("build_forward_expand", graph, made)
    assert call("backend_graph_compute", BACKEND, graph, gives=c_int) == 0
    header = Header.from_address(made.value)
    dtype = next(dtype for dtype, code in CODES.items() if code == header.type)
    data = ctypes.string_at(call("get_data", made), int(np.prod(header.ne)) * dtype.itemsize)
    return np.frombuffer(data, dtype).astype("f8")


def run(name, *arguments):
    """The elements of a result, in row-major order."""
    return computed(node(name, *arguments))
