//! Reverse-mode differentiation of a reference.
//!
//! A gradient rule is itself written over arrays, so gradients get their bounds as values do.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::array::Array;
use super::model::{Emulation, Model};
use super::real::Real;

/// One step of a reference through which a gradient flows.
pub(super) struct Node {
    /// A step comes later in this order than the steps that made its operands.
    order: u64,
    shape: Rc<[usize]>,
    edges: Vec<Edge>,
}

/// How the gradient of a step's result reaches one of its operands.
struct Edge {
    operand: Rc<Node>,
    flow: Flow,
    /// Its result is summed over the axes along which the operand was broadcast.
    rule: Box<dyn Fn(&Array) -> Array>,
}

/// What a rule does with the gradient that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    /// It only moves, negates or adds it.
    Passes,
    /// It multiplies it. A kernel stores the gradient before that, which rounds it.
    Scales,
}

impl Node {
    fn new(shape: Rc<[usize]>, edges: Vec<Edge>) -> Self {
        thread_local! {
            static NEXT: Cell<u64> = const { Cell::new(0) };
        }
        Self { order: NEXT.replace(NEXT.get() + 1), shape, edges }
    }
}

impl Array {
    /// Whether a gradient flows through the array.
    pub(crate) fn is_tracked(&self) -> bool {
        self.node.is_some()
    }

    /// Says how this fresh result passes its gradient to one operand. `rule` is asked for the rule
    /// only if a gradient flows through that operand.
    #[inline]
    pub(super) fn with_rule<R: Fn(&Self) -> Self + 'static>(
        self,
        operand: &Self,
        flow: Flow,
        rule: impl FnOnce(&Self) -> R,
    ) -> Self {
        let Some(operand) = operand.node.clone() else { return self };
        let rule = Box::new(rule(&self));
        self.with_edge(Edge { operand, flow, rule })
    }

    fn with_edge(mut self, edge: Edge) -> Self {
        let earlier =
            self.node.take().map(|node| Rc::into_inner(node).expect("the result is fresh"));
        let mut edges = earlier.map_or(Vec::new(), |node| node.edges);
        edges.push(edge);
        self.node = Some(Rc::new(Node::new(self.shape.clone(), edges)));
        self
    }

    /// Says that this fresh result changes with `operand` by `slope`, which gets the operand and
    /// the result.
    pub(crate) fn with_slope(
        self,
        operand: &Self,
        slope: impl Fn(&Self, &Self) -> Self + 'static,
    ) -> Self {
        self.with_rule(operand, Flow::Scales, |result| {
            let (operand, result) = (operand.detach(), result.detach());
            move |gradient| gradient.scaled_by(&slope(&operand, &result))
        })
    }

    /// These values, with the gradient of `other`, which has the same shape.
    pub(crate) fn with_gradient_of(&self, other: &Self) -> Self {
        Self { node: other.node.clone(), ..self.detach() }
    }

    /// The array as an operand whose gradient is asked for.
    pub(crate) fn tracked(&self) -> Self {
        let node = Some(Rc::new(Node::new(self.shape.clone(), Vec::new())));
        Self { node, ..self.to_real() }
    }
}

/// The gradient of each of the tracked `operands`, when `upstream` reaches `result`.
///
/// `elementwise` says that each result depends only on the operands' elements at its own index.
pub(crate) fn gradients(
    result: &Array,
    upstream: &Array,
    operands: &[&Array],
    elementwise: bool,
) -> Vec<Array> {
    let model = Model::current();
    Model { repeats_terms: true, rounds_sums: false, ..model }.install();
    let mut of_leaves = sweep(result, upstream);
    model.install();
    // Libraries differ on gradients at poles, and beside results that overflow or are no numbers.
    let (largest, reals) = (model.steps.max, result.reals());
    let is_number = |at: usize| reals.values[at].abs() <= largest && !reals.at(at).is_unknown();
    let all_numbers = (0..result.len()).all(is_number);
    let is_narrow = matches!(model.emulation, Emulation::NarrowSums { .. });
    let of_operand = |operand: &&Array| {
        let reached = operand.node.as_ref().and_then(|node| of_leaves.remove(&node.order));
        let gradient =
            reached.unwrap_or_else(|| Array::exact(operand.shape(), vec![0.0; operand.len()]));
        let reals = gradient.reals();
        let is_known = |at: usize| reals.values[at].is_finite() && !reals.at(at).is_unknown();
        // A narrow sum may spoil the results and still explain a gradient that does not use them.
        if is_narrow || all_numbers && (0..operand.len()).all(is_known) {
            return gradient.clone();
        }
        let is_aligned = elementwise && operand.shape == result.shape;
        let is_defined = |at| is_known(at) && (all_numbers || is_aligned && is_number(at));
        let defined = (0..operand.len()).map(|at| is_defined(at).into()).collect();
        let unknown = gradient.map_to_reals(|real| Real::UNKNOWN.marked(real.marks));
        Array::select(&Array::exact(operand.shape(), defined), &gradient, unknown)
    };
    operands.iter().map(of_operand).collect()
}

/// Applies the rules, from the last step to the first. Returns the gradient of each operand that
/// was reached, by the order of its node.
fn sweep(result: &Array, upstream: &Array) -> BTreeMap<u64, Array> {
    // Each step that some gradient has reached, with that gradient so far.
    let mut reached: BTreeMap<u64, (&Node, Array)> = BTreeMap::new();
    reached.extend(result.node.as_deref().map(|node| (node.order, (node, upstream.clone()))));
    let mut of_leaves = BTreeMap::new();
    while let Some((order, (node, total))) = reached.pop_last() {
        let is_stored =
            node.edges.is_empty() || node.edges.iter().any(|edge| edge.flow == Flow::Scales);
        let gradient = if is_stored { total.stored() } else { total };
        for Edge { operand, rule, .. } in &node.edges {
            let term = rule(&gradient).sum_to(&operand.shape);
            let earlier =
                reached.remove(&operand.order).map(|(_, earlier)| earlier.plus_term(&term));
            reached.insert(operand.order, (operand, earlier.unwrap_or(term)));
        }
        if node.edges.is_empty() {
            of_leaves.insert(order, gradient);
        }
    }
    of_leaves
}
