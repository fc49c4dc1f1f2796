//! Reverse-mode differentiation of a reference, with error bounds on the gradients too.

use std::cell::RefCell;

use super::array::Array;
use super::num::Num;
use super::real::Real;
use super::sum::Accumulator;

/// A value's place on the tape. Values that no gradient reaches have none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Node(u32);

impl Node {
    pub const NONE: Self = Self(u32::MAX);
}

/// How a step's result changes with one operand.
#[derive(Debug, Clone, Copy)]
pub(super) enum Slope {
    One,
    MinusOne,
    Of(Real),
    /// The reciprocal, which is not computed by itself since it may overflow.
    Over(Real),
    /// A quotient, whose numerator a kernel may multiply the gradient by first.
    Ratio(Real, Real),
}

impl Slope {
    pub fn of(slope: Num) -> Self {
        Self::Of(slope.real())
    }
}

type Step = [(Node, Slope); 2];

const LEAF: Step = [(Node::NONE, Slope::One); 2];

thread_local! {
    static TAPE: RefCell<Vec<Step>> = const { RefCell::new(Vec::new()) };
}

fn append(step: Step) -> Node {
    TAPE.with_borrow_mut(|tape| {
        tape.push(step);
        Node(tape.len() as u32 - 1)
    })
}

/// Puts a step of one or two operands on the tape, if a gradient reaches any of them.
#[inline]
pub(super) fn record<const N: usize>(
    result: Real,
    operands: [Real; N],
    slopes: impl FnOnce() -> [Slope; N],
) -> Real {
    if operands.iter().all(|operand| operand.node == Node::NONE) {
        return result;
    }
    let mut step = LEAF;
    for (place, slope) in slopes().into_iter().enumerate() {
        step[place] = (operands[place].node, slope);
    }
    Real { node: append(step), ..result }
}

/// The gradient of each array in `operands` when `upstream` reaches the result of `function`.
///
/// `elementwise` says that each result depends only on the operands' elements at its own place.
pub(crate) fn gradients(
    operands: &[Array],
    upstream: &Array,
    elementwise: bool,
    function: impl FnOnce(Vec<Array>) -> Array,
) -> Vec<Array> {
    TAPE.take();
    let leaf = |x: Num| Num::Real(Real { node: append(LEAF), ..x.real() });
    let leaves: Vec<Array> = operands.iter().map(|operand| operand.map(leaf)).collect();
    let result = function(leaves.clone());
    let tape = TAPE.take();

    let mut adjoints = vec![Accumulator::EMPTY; tape.len()];
    let is_number = |output: &Num| output.value().is_finite() && !output.real().is_unknown();
    for (output, upstream) in result.values().iter().zip(upstream.values()) {
        if let Some(adjoint) = adjoints.get_mut(output.real().node.0 as usize) {
            adjoint.push(upstream.real());
        }
    }
    for (place, step) in tape.iter().enumerate().rev() {
        let adjoint = adjoints[place];
        for (operand, slope) in
            step.iter().filter(|edge| edge.0 != Node::NONE && !adjoint.is_zero())
        {
            let target = &mut adjoints[operand.0 as usize];
            match slope {
                // Passed on unrounded, so that a long sum is one sum and not a chain of roundings.
                Slope::One => target.merge(&adjoint),
                Slope::MinusOne => target.merge(&adjoint.negated()),
                Slope::Of(slope) => target.push(adjoint.finish().mul(*slope)),
                Slope::Over(divisor) => target.push(adjoint.finish().div(*divisor)),
                Slope::Ratio(above, below) => {
                    let divided_first = adjoint.finish().mul(above.div(*below));
                    target.push(divided_first.covering(adjoint.finish().mul(*above).div(*below)));
                }
            }
        }
    }
    // Libraries differ on gradients at poles and beside results that are not numbers.
    let all_numbers = result.values().iter().all(is_number);
    let gradient = |leaf: Num, defined: bool| match adjoints[leaf.real().node.0 as usize].finish() {
        gradient if defined && gradient.value.is_finite() => Num::Real(gradient),
        gradient => Num::Real(Real { marks: gradient.marks, ..Real::UNKNOWN }),
    };
    let of_operand = |leaves: &Array| match elementwise && leaves.shape() == result.shape() {
        true => leaves.zip(&result, |leaf, output| gradient(leaf, is_number(&output))),
        false => leaves.map(|leaf| gradient(leaf, all_numbers)),
    };
    leaves.iter().map(of_operand).collect()
}
