//! Reverse-mode differentiation of a reference, with error bounds on the gradients too.

use std::cell::{LazyCell, RefCell};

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
#[derive(Debug)]
pub(super) enum Slope {
    One,
    MinusOne,
    Of(Real),
    /// The reciprocal, which is not computed by itself since it may overflow.
    Over(Real),
    /// A quotient, whose numerator a kernel may multiply the gradient by first.
    Ratio(Box<[Real; 2]>),
}

impl Slope {
    pub fn of(slope: Num) -> Self {
        Self::Of(slope.real())
    }
}

/// How one value depends on another.
struct Edge {
    result: Node,
    operand: Node,
    slope: Slope,
}

/// All edges of a result come before any that has it as an operand.
#[derive(Default)]
struct Tape {
    nodes: u32,
    edges: Vec<Edge>,
}

impl Tape {
    /// Keeps room for the next call, since growing costs as much as recording.
    fn clear(&mut self) {
        self.nodes = 0;
        self.edges.clear();
        self.edges.shrink_to(1 << 20);
    }

    fn node(&mut self) -> Node {
        self.nodes += 1;
        Node(self.nodes - 1)
    }
}

thread_local! {
    static TAPE: RefCell<Tape> = const { RefCell::new(Tape { nodes: 0, edges: Vec::new() }) };
}

/// Makes `result`, which nothing has used yet, depend on one more operand.
#[inline(always)]
pub(super) fn link(result: &mut Node, operand: Node, slope: Slope) {
    if operand == Node::NONE {
        return;
    }
    TAPE.with_borrow_mut(|tape| {
        if *result == Node::NONE {
            *result = tape.node();
        }
        tape.edges.push(Edge { result: *result, operand, slope });
    });
}

/// Puts a step on the tape, if a gradient reaches any of its operands.
#[inline(always)]
pub(super) fn record<const N: usize>(
    result: Real,
    operands: [Real; N],
    slopes: impl FnOnce() -> [Slope; N],
) -> Real {
    if operands.iter().all(|operand| operand.node == Node::NONE) {
        return result;
    }
    let mut node = Node::NONE;
    for (operand, slope) in operands.iter().zip(slopes()) {
        link(&mut node, operand.node, slope);
    }
    Real { node, ..result }
}

/// The gradient of each array in `operands` when `upstream` reaches the result of `function`.
///
/// `repeated` says of each operand whether a view repeats its elements. `elementwise` says that each result depends only on the operands' elements at its own place.
pub(crate) fn gradients(
    operands: &[Array],
    repeated: &[bool],
    upstream: &Array,
    elementwise: bool,
    function: impl FnOnce(Vec<Array>) -> Array,
) -> Vec<Array> {
    TAPE.with_borrow_mut(Tape::clear);
    let leaf = |x: Num| Num::Real(Real { node: TAPE.with_borrow_mut(Tape::node), ..x.real() });
    let leaves: Vec<Array> = operands.iter().map(|operand| operand.map(leaf)).collect();
    let result = function(leaves.clone());
    let tape = TAPE.take();

    let mut adjoints = vec![Accumulator::EMPTY; tape.nodes as usize];
    let is_number = |output: &Num| output.value().is_finite() && !output.real().is_unknown();
    for (output, upstream) in result.values().iter().zip(upstream.values()) {
        if let Some(adjoint) = adjoints.get_mut(output.real().node.0 as usize) {
            adjoint.push(upstream.real());
        }
    }
    for edges in tape.edges.chunk_by(|a, b| a.result == b.result).rev() {
        let adjoint = adjoints[edges[0].result.0 as usize];
        let total = LazyCell::new(|| adjoint.finish());
        for Edge { operand, slope, .. } in edges.iter().filter(|_| !adjoint.is_zero()) {
            let target = &mut adjoints[operand.0 as usize];
            match slope {
                // Passed on unrounded, so that a long sum is one sum and not a chain of roundings.
                Slope::One => target.merge(&adjoint),
                Slope::MinusOne => target.merge(&adjoint.negated()),
                Slope::Of(slope) => target.push(total.mul(*slope)),
                Slope::Over(divisor) => target.push(total.div(*divisor)),
                Slope::Ratio(ratio) => {
                    let [above, below] = **ratio;
                    let divided_first = total.mul(above.div(below));
                    target.push(divided_first.covering(total.mul(above).div(below)));
                }
            }
        }
    }
    TAPE.set(tape);
    TAPE.with_borrow_mut(Tape::clear);
    // The gradient of a view is a tensor of its own, so it is rounded before its copies are added up.
    for (leaves, _) in leaves.iter().zip(repeated).filter(|(_, repeated)| **repeated) {
        leaves.values().iter().for_each(|leaf| adjoints[leaf.real().node.0 as usize].round_terms());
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
