//! An op apart from any library: its operands, cases and reference.

use std::sync::Arc;

use super::roles::{self, Role, RoleKind};
use super::{ComplexRule, Operand, Samples};
use crate::call::{Attr, Attrs, Family, Operands, Pass, Signature};
use crate::reference::{Answer, Answers, Inputs};
use crate::tensor::{DType, Tensor};

type Cases = Arc<dyn Fn(&mut Samples<'_>) + Send + Sync>;
type Function<In, Out> = Arc<dyn Fn(&In) -> Vec<Out> + Send + Sync>;

/// The definition of an op.
#[derive(Clone)]
pub struct Op {
    /// Its name, without a variant.
    pub name: String,
    /// The heading that reports list it under: `unary`, `reduction`, or `own` for a user's op.
    pub group: &'static str,
    /// The operands, in the order in which a standard op's cases give their shapes.
    pub(crate) operands: Vec<Operand>,
    /// The attributes of a case that sets none.
    pub(crate) attrs: Attrs,
    pub(crate) roles: Vec<Role>,
    /// The dtype of each output.
    pub(crate) results: Vec<Yields>,
    /// Whether each result depends only on the operands' elements at its own index.
    pub(crate) elementwise: bool,
    /// The sample generator, which lists the cases.
    pub(crate) cases: Cases,
    /// The families that are derived from the `basic` cases.
    pub(crate) derived: Vec<Family>,
    pub(crate) reference: Option<Reference>,
    /// How complex answers are computed. With `None`, complex results are not judged.
    pub(crate) complex: Option<ComplexRule>,
}

/// The code that computes an op's right answers.
#[derive(Clone)]
pub(crate) enum Reference {
    /// A standard op's reference, over numbers that carry their own error bounds.
    Tracked(Function<Inputs, Answer>),
    /// A user's reference, over `f64`. Its results get an estimated bound or a stated tolerance.
    Plain(Function<Operands<Tensor>, Tensor>),
}

/// How the dtype of a result follows from that of the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Yields {
    /// The dtype of the data.
    Same,
    /// The same for floats. For integers, by the convention for float functions.
    Float,
    /// As `Float`. But a distance between integers is whole unless it is averaged, so the result
    /// may stay an integer.
    Distance,
    /// The same for floats. For integers, by the convention for sums.
    Sum,
    /// The same for floats. For integers, by the convention for division.
    Quotient,
    /// The backend's dtype for comparisons.
    Bool,
    /// The backend's dtype for indices.
    Index,
    /// The dtype in the role `to`.
    Target,
}

impl Op {
    /// An op with no cases yet. Only the `layout` family is derived from the cases that it gets.
    pub(crate) fn bare(name: &str, group: &'static str) -> Self {
        Self {
            name: name.to_owned(),
            group,
            operands: Vec::new(),
            attrs: Attrs::default(),
            roles: Vec::new(),
            results: vec![Yields::Same],
            elementwise: false,
            cases: Arc::new(|_| {}),
            derived: Vec::new(),
            reference: None,
            complex: None,
        }
    }

    /// An op whose reference rejects what is invalid, so that its shapes and values can be varied.
    pub(crate) fn new(name: &str, group: &'static str, operands: impl Into<Vec<Operand>>) -> Self {
        let derived = vec![Family::Shape, Family::Range, Family::Special];
        Self { operands: operands.into(), derived, ..Self::bare(name, group) }
    }

    pub(crate) fn attr(mut self, name: &str, default: impl Into<Attr>) -> Self {
        self.attrs.set(name, default.into());
        self
    }

    pub(crate) fn role(mut self, name: &str, kind: RoleKind, operands: &[&str]) -> Self {
        let operands = operands.iter().map(|&name| name.to_owned()).collect();
        self.roles.push(Role { name: name.to_owned(), kind, operands });
        self
    }

    pub(crate) fn yields(mut self, results: impl Into<Vec<Yields>>) -> Self {
        self.results = results.into();
        self
    }

    /// Declares that small integers give an exact answer, which adds the `exact` family.
    pub(crate) fn exact(mut self) -> Self {
        self.derived.push(Family::Exact);
        self
    }

    /// Changes a declared operand.
    pub(crate) fn operand(mut self, name: &str, change: impl FnOnce(Operand) -> Operand) -> Self {
        let operand = self.operands.iter_mut().find(|operand| operand.name == name);
        let operand = operand.expect("the op declares the operand");
        *operand = change(operand.clone());
        self
    }

    /// Adds cases after those that the op has.
    pub(crate) fn cases(
        mut self,
        cases: impl Fn(&mut Samples<'_>) + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.cases;
        self.cases = Arc::new(move |samples| {
            earlier(samples);
            cases(samples);
        });
        self
    }

    pub(crate) fn reference<A: Answers>(
        mut self,
        reference: impl Fn(&Inputs) -> A + Send + Sync + 'static,
    ) -> Self {
        self.reference = Some(Reference::Tracked(Arc::new(move |args| reference(args).into_vec())));
        self
    }

    /// Whether the reference can tell an invalid sample from a valid one. A user's own cannot.
    pub(crate) fn rejects_invalid_samples(&self) -> bool {
        matches!(self.reference, Some(Reference::Tracked(_)))
    }

    /// The dtype that a signature gives the role of this kind, if it gives it one of its own.
    pub(crate) fn role_dtype(&self, kind: RoleKind, signature: &Signature) -> Option<DType> {
        let mut roles = self.roles.iter().filter(|role| role.kind == kind);
        roles.find_map(|role| signature.with.get(&role.name)).copied()
    }

    /// Every signature that is probed in this pass, in order. For `cast` none is plain.
    pub fn signatures(&self, pass: Pass) -> Vec<Signature> {
        let mut signatures = roles::signatures(&self.roles);
        if pass == Pass::Backward {
            let casts = self.results[0] == Yields::Target;
            let has_gradient = !matches!(self.results[0], Yields::Bool | Yields::Index)
                && (self.group == "own"
                    || self.operands.iter().any(|operand| operand.differentiable));
            signatures.retain(|signature| {
                let floats =
                    signature.dtype.is_float() && signature.with.values().all(|d| d.is_float());
                has_gradient && floats && (casts || signature.with.is_empty())
            });
        }
        signatures
    }
}
