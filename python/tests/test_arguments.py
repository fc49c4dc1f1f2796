"""Which operands and attributes go to which parameters of a kernel."""

import functools

import pytest

from opinfo import AdapterError
from opinfo._arguments import UserFunction

VALUES = {name: name.upper() for name in ["input", "weight", "bias", "axis", "eps", "dtype"]}


def call(function, operands, attrs="", implied=()):
    wrapped = UserFunction(function, "its kernel", implied)
    return wrapped.call(wrapped.plan(tuple(operands.split()), tuple(attrs.split())), VALUES)


def test_names_decide_and_not_the_order():
    got = call(lambda eps, weight, *, input: (eps, weight, input), "input weight", "eps")
    assert got == ("EPS", "WEIGHT", "INPUT")


def test_other_names_take_the_remaining_operands_in_order():
    got = call(lambda x, weight, b, eps: (x, weight, b, eps), "input weight bias", "eps")
    assert got == ("INPUT", "WEIGHT", "BIAS", "EPS")


def test_a_missing_optional_operand_leaves_its_default():
    def kernel(input, weight=None, bias=None):
        return weight, bias

    assert call(kernel, "input bias") == (None, "BIAS")


def test_a_function_without_a_signature_takes_the_operands():
    assert call(max, "input weight") == "WEIGHT"


def test_variadic_parameters_take_the_rest():
    got = call(lambda *operands, **attrs: (operands, attrs), "input weight", "axis")
    assert got == (("INPUT", "WEIGHT"), {"axis": "AXIS"})
    assert call(lambda **named: named, "input", "axis") == {"input": "INPUT", "axis": "AXIS"}


def test_a_partial_keeps_what_it_was_given():
    kernel = functools.partial(lambda x, block: (x, block), block=64)
    assert call(kernel, "input") == ("INPUT", 64)


def test_the_dtype_is_given_only_where_it_has_no_default():
    assert call(lambda input, dtype: dtype, "input") == "DTYPE"
    assert call(lambda input, dtype=None: dtype, "input") is None


def test_an_attribute_that_a_limit_fixes_may_be_left_out_or_taken():
    assert call(lambda x: x, "input", "axis", implied={"axis"}) == "INPUT"
    assert call(lambda x, axis: axis, "input", "axis", implied={"axis"}) == "AXIS"


@pytest.mark.parametrize(
    ("kernel", "operands", "attrs", "complaint"),
    [
        (lambda x, dim=-1: x, "input", "axis", "does not take `axis`"),
        (lambda x, dim: x, "input", "axis", "needs `dim`, but this call has `input`, `axis`"),
        (lambda input, bais=None: input, "input bias", "", "does not take `bias`"),
        (lambda input, weight, bias: input, "input bias", "", "needs `weight`"),
        (max, "input", "axis", "does not take `axis`"),
    ],
)
def test_a_kernel_that_does_not_fit_the_call_raises_an_error_that_names_the_parameter(
    kernel, operands, attrs, complaint
):
    with pytest.raises(AdapterError, match=complaint):
        call(kernel, operands, attrs)
