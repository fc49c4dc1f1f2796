//! Reverse-mode differentiation of a reference, with error bounds on the gradients too.

use std::cell::RefCell;
use std::rc::Rc;

use super::array::Array;
use super::marks::Marks;
use super::model::Model;
use super::narrow::NarrowSum;
use super::packed::Num;
use super::real::Real;
use super::sum::Accumulator;

/// A value's index on the gradient tape. Values that no gradient reaches have none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Node(pub u32);

impl Node {
    pub const NONE: Self = Self(0);
}

/// How a step's result changes with one operand.
#[derive(Debug, Clone, Copy)]
pub(super) enum Slope {
    One,
    MinusOne,
    Of(Real),
    /// One divided by this value. The reciprocal is never computed alone, since it may overflow.
    Over(Real),
    /// A numerator and a denominator. A kernel may multiply the gradient by the numerator first.
    Ratio(Real, Real),
}

impl Slope {
    #[inline(always)]
    pub fn of(slope: Num) -> Self {
        Self::Of(slope.real())
    }
}

/// How one value depends on another. The slope is stored in flat fields, since the time that a long
/// tape takes grows with its size.
struct Edge {
    result: Node,
    operand: Node,
    value: f64,
    error: f64,
    marks: Marks,
    form: SlopeKind,
    /// For a ratio, the index of its denominator in the tape's list of them.
    denominator: u32,
}

/// Which [`Slope`] an edge has.
#[derive(Clone, Copy, PartialEq)]
enum SlopeKind {
    One,
    MinusOne,
    Of,
    Over,
    Ratio,
}

/// The steps of one run of a reference. All edges of a result come before any edge that has that
/// result as an operand.
#[derive(Default)]
struct Tape {
    nodes: u32,
    edges: Vec<Edge>,
    denominators: Vec<Real>,
    /// The *adjoint* of each node: the gradient that has reached it so far.
    adjoints: Vec<Accumulator>,
    /// The terms of each adjoint. It is empty unless narrow sums are emulated.
    terms: Vec<Vec<f64>>,
}

impl Tape {
    /// Empties the tape but keeps its memory, since growing it costs as much as recording does.
    fn clear(&mut self) {
        const KEPT: usize = 1 << 21;
        self.nodes = 0;
        self.edges.clear();
        self.edges.shrink_to(KEPT);
        self.adjoints.clear();
        self.adjoints.shrink_to(KEPT);
        self.denominators = Vec::new();
        self.terms = Vec::new();
    }

    #[inline(always)]
    fn adjoint(&self, node: Node, model: &Model) -> Accumulator {
        let adjoint = self.adjoints[node.0 as usize];
        let Some(mut narrow) = NarrowSum::under(model) else { return adjoint };
        // The sweep goes backward, and a kernel adds in the order of the forward pass.
        self.terms[node.0 as usize].iter().rev().for_each(|&term| narrow.push(term));
        adjoint.emulated(&narrow)
    }

    #[inline(always)]
    fn node(&mut self) -> Node {
        self.nodes += 1;
        Node(self.nodes)
    }

    /// Passes the adjoint of each result on to its operands.
    fn sweep(&mut self, model: &Model) {
        for edges in self.edges.chunk_by(|a, b| a.result == b.result).rev() {
            let adjoint = self.adjoint(edges[0].result, model);
            if adjoint.is_zero() {
                continue;
            }
            let is_scaled =
                edges.iter().any(|e| !matches!(e.form, SlopeKind::One | SlopeKind::MinusOne));
            let total = if is_scaled { adjoint.finish(model) } else { Real::UNKNOWN };
            for edge in edges {
                let target = &mut self.adjoints[edge.operand.0 as usize];
                let terms = self.terms.get_mut(edge.operand.0 as usize);
                let keep = |term| terms.into_iter().for_each(|terms| terms.push(term));
                let slope = Real { marks: edge.marks, ..Real::near(edge.value, edge.error) };
                let term = match edge.form {
                    // The adjoint is passed on unrounded, so that a long sum is one sum and not a
                    // chain of roundings.
                    SlopeKind::One => {
                        target.merge(&adjoint);
                        keep(adjoint.total());
                        continue;
                    }
                    SlopeKind::MinusOne => {
                        target.merge(&adjoint.negated());
                        keep(-adjoint.total());
                        continue;
                    }
                    SlopeKind::Of => total.mul_in(slope, model.steps),
                    SlopeKind::Over => total.div(slope),
                    SlopeKind::Ratio => {
                        let below = self.denominators[edge.denominator as usize];
                        total.out_of_line(slope, |total, above| {
                            total.mul(above.div(below)).covering(total.mul(above).div(below))
                        })
                    }
                };
                target.push(term, model);
                keep(term.value);
            }
        }
    }
}

thread_local! {
    static TAPE: Rc<RefCell<Tape>> = Rc::default();
}

/// The work is done outside `LocalKey::with`, which the compiler does not inline around a large
/// closure.
#[inline(always)]
fn on_tape<T>(work: impl FnOnce(&mut Tape) -> T) -> T {
    work(&mut TAPE.with(Rc::clone).borrow_mut())
}

/// Makes `result`, which nothing has used yet, depend on one more operand.
#[inline(always)]
pub(super) fn link(result: &mut Node, operand: Node, slope: Slope) {
    #[inline(never)]
    fn push(
        nodes: (Node, Node),
        (value, error): (f64, f64),
        marks: Marks,
        form: SlopeKind,
    ) -> Node {
        let (result, operand) = nodes;
        on_tape(move |tape| {
            let result = if result == Node::NONE { tape.node() } else { result };
            let denominator = (tape.denominators.len() as u32).saturating_sub(1);
            tape.edges.push(Edge { result, operand, value, error, marks, form, denominator });
            result
        })
    }
    if operand == Node::NONE {
        return;
    }
    let (form, slope) = match slope {
        Slope::One => (SlopeKind::One, Real::exact(1.0)),
        Slope::MinusOne => (SlopeKind::MinusOne, Real::exact(-1.0)),
        Slope::Of(slope) => (SlopeKind::Of, slope),
        Slope::Over(divisor) => (SlopeKind::Over, divisor),
        Slope::Ratio(above, below) => {
            on_tape(|tape| tape.denominators.push(below.detached()));
            (SlopeKind::Ratio, above)
        }
    };
    *result = push((*result, operand), (slope.value, slope.error), slope.marks, form);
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
    let (mut node, slopes) = (Node::NONE, slopes());
    for index in 0..N {
        link(&mut node, operands[index].node, slopes[index]);
    }
    Real { node, ..result }
}

/// The gradient of each array in `operands` when `upstream` reaches the result of `function`.
///
/// `repeated` says of each operand whether a view repeats its elements. `elementwise` says that
/// each result depends only on the operands' elements at its own index.
pub(crate) fn gradients(
    operands: &[Array],
    repeated: &[bool],
    upstream: &Array,
    elementwise: bool,
    function: impl FnOnce(Vec<Array>) -> Array,
) -> Vec<Array> {
    let leaves: Vec<Array> = on_tape(|tape| {
        tape.clear();
        let mut leaf = |x: Num| Num::of(Real { node: tape.node(), ..x.real() });
        operands.iter().map(|operand| operand.map(&mut leaf)).collect()
    });
    let result = function(leaves.clone());
    let (mut tape, model) = (on_tape(std::mem::take), Model::with(|model| *model));

    // Adjoint 0 collects the gradients of values that have no node.
    tape.adjoints.resize(tape.nodes as usize + 1, Accumulator::EMPTY);
    for (output, upstream) in result.values().iter().zip(upstream.values()) {
        tape.adjoints[output.node().0 as usize].push(upstream.real(), &model);
    }
    if NarrowSum::under(&model).is_some() {
        tape.terms.resize(tape.adjoints.len(), Vec::new());
        for (output, upstream) in result.values().iter().zip(upstream.values()).rev() {
            tape.terms[output.node().0 as usize].push(upstream.value());
        }
    }
    tape.sweep(&model);
    // The gradient of a view is a tensor of its own. So it is rounded before the gradients of an
    // element's copies are added up.
    for (leaves, _) in leaves.iter().zip(repeated).filter(|(_, repeated)| **repeated) {
        leaves.values().iter().for_each(|leaf| tape.adjoints[leaf.node().0 as usize].round_terms());
    }
    // Libraries differ on gradients at poles and beside results that are not numbers.
    let is_number = |output: &Num| output.value().is_finite() && !output.real().is_unknown();
    let all_numbers = result.values().iter().all(is_number);
    let of_operand = |leaves: &Array| {
        let is_aligned = elementwise && leaves.shape() == result.shape();
        let mut gradients = Vec::with_capacity(leaves.values().len());
        for (index, leaf) in leaves.values().iter().enumerate() {
            let defined = all_numbers || is_aligned && is_number(&result.values()[index]);
            gradients.push(match tape.adjoint(leaf.node(), &model).finish(&model) {
                gradient if defined && gradient.value.is_finite() => Num::of(gradient),
                gradient => Num::of(Real { marks: gradient.marks, ..Real::UNKNOWN }),
            });
        }
        Array::new(leaves.shape(), gradients)
    };
    let gradients = leaves.iter().map(of_operand).collect();
    tape.clear();
    on_tape(|kept| *kept = tape);
    gradients
}
