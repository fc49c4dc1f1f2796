//! An op apart from any library: what it takes and gives, its traits, its cases and its reference.

use std::sync::Arc;

use super::roles::{self, Pairs, Role, RoleKind};
use super::{
    Case, ComplexRule, Delivery, Dimension, Interface, Lengths, Operand, Output, Properties,
    Samples, Yields,
};
use crate::call::{Attr, Attrs, Call, Family, Operands, Outputs, Pass, Signature};
use crate::reference::{Array, EvalError, FormulaSettings, Inputs, Noise};
use crate::tensor::{DType, Tensor};

type Cases = Arc<dyn Fn(&mut Samples<'_>) + Send + Sync>;
type Function<In, Out> = Arc<dyn Fn(&In) -> Vec<Out> + Send + Sync>;
/// Has a worker evaluate a formula.
pub(crate) type AskWorker =
    Arc<dyn Fn(&Call, FormulaSettings) -> Result<Vec<Tensor>, EvalError> + Send + Sync>;

/// Has a worker run a reference under noise.
pub(crate) type AskToMeasure =
    Arc<dyn Fn(&Call, Noise) -> Result<Vec<Tensor>, EvalError> + Send + Sync>;

/// The definition of an op. A standard op and a user's own are the same data.
#[derive(Clone)]
pub struct Op {
    /// Its name, without a variant.
    pub name: String,
    /// The heading that reports list it under: `unary`, `reduction`, or `own` for a user's op.
    pub group: &'static str,
    pub(crate) interface: Arc<Interface>,
    /// The attributes of a case that sets none.
    pub(crate) attrs: Attrs,
    pub(crate) roles: Vec<Role>,
    /// Whether the op has cells whose data is in this dtype.
    pub(crate) takes: fn(DType) -> bool,
    /// Changes a case to suit the dtype or the block format of the op's codes, or else of its data.
    pub(crate) fit_to_dtype: fn(&mut Case, DType),
    /// Whether each result depends only on the operands' elements at its own index.
    pub(crate) elementwise: bool,
    /// Whether the op only moves values. If not, hardware may flush subnormal values, and libraries
    /// differ on complex values that are not finite.
    pub(crate) moves_data: bool,
    /// Whether libraries count the op among those that move data, although it computes too.
    pub(crate) takes_storage_dtypes: bool,
    /// Whether the op reads or changes signs.
    pub(crate) works_on_signs: bool,
    /// Whether IEEE 754 fixes the sign of each result that is exactly zero.
    pub(crate) signs_zeros: bool,
    /// Whether the answer depends on the dtype, so that no cell may mix dtypes.
    pub(crate) has_one_dtype: bool,
    /// Whether the result may be a view of an operand.
    pub(crate) may_return_view: bool,
    /// Whether the attribute `axis` counts the axes of the output, which has one more.
    pub(crate) adds_axis: bool,
    /// The float attributes that may together hold any value of the dtype.
    pub(crate) any_scalars: &'static [&'static str],
    /// The operands, attributes and roles that a binding gets only if it says that it takes them. An
    /// attribute comes with its default.
    pub(crate) untaken: Vec<(&'static str, Option<Attr>)>,
    /// Whether the op draws random numbers, which its attribute `seed` decides.
    pub(crate) is_seeded: bool,
    /// Whether the operand holds Hermitian matrices. Only the Hermitian part of its gradient has a
    /// meaning then, and libraries differ on the rest.
    pub(crate) is_hermitian: bool,
    /// What the outputs are judged by, if not by their distance from the reference's.
    pub(crate) properties: Option<Properties>,
    /// The same for the gradient, if that depends on which of the right results the kernel chose.
    pub(crate) gradient_properties: Option<Properties>,
    /// What a derived case must meet besides being valid: libraries differ on the other calls, or
    /// those take too long.
    pub(crate) is_usual: fn(&Lengths<'_>) -> bool,
    /// Where the kernel leaves the result.
    pub delivery: Delivery,
    /// How complex answers are computed. With `None`, complex results are not judged.
    pub(crate) complex: Option<ComplexRule>,
    /// Whether the description and the reference together reject every invalid call, as those of a
    /// standard op do. A user's op may be invalid for reasons that only its user knows.
    pub(crate) rejects_invalid_calls: bool,
    /// The sample generator, which lists the cases.
    pub(crate) cases: Cases,
    /// The families that are derived from the `basic` cases.
    pub(crate) derived: Vec<Family>,
    pub(crate) reference: Option<Reference>,
    /// Set if a worker can measure the bounds of the plain reference.
    pub(crate) measure: Option<AskToMeasure>,
}

/// The code that computes an op's right answers.
#[derive(Clone)]
pub(crate) enum Reference {
    /// A reference over arrays, which derives its own bounds and gradients.
    Formula(Function<Inputs, Array>),
    /// A formula that only a worker has.
    RemoteFormula(AskWorker),
    /// A reference over `f64`. Its results get an estimated bound or a stated tolerance.
    Plain(Function<Operands<Tensor>, Tensor>),
}

impl Op {
    /// The heading of users' ops.
    pub(crate) const OWN: &'static str = "own";

    /// An op without a description, cases or a reference.
    pub(crate) fn new(name: &str, group: &'static str) -> Self {
        Self {
            name: name.to_owned(),
            group,
            interface: Arc::default(),
            attrs: Attrs::default(),
            roles: Vec::new(),
            takes: |dtype| dtype.blocks().is_none(),
            fit_to_dtype: |_, _| {},
            elementwise: false,
            moves_data: false,
            takes_storage_dtypes: false,
            works_on_signs: false,
            signs_zeros: false,
            has_one_dtype: false,
            may_return_view: false,
            adds_axis: false,
            any_scalars: &[],
            untaken: Vec::new(),
            is_seeded: false,
            is_hermitian: false,
            properties: None,
            gradient_properties: None,
            is_usual: |_| true,
            delivery: Delivery::Returned,
            complex: None,
            rejects_invalid_calls: false,
            cases: Arc::new(|_| {}),
            derived: Vec::new(),
            reference: None,
            measure: None,
        }
    }

    pub(crate) fn dimensions(self, dimensions: impl IntoIterator<Item = Dimension>) -> Self {
        self.describe(|interface| interface.dimensions.extend(dimensions))
    }

    /// Adds an operand. Once an op says what its operands are, their shapes and values can be varied.
    pub(crate) fn operand(mut self, operand: Operand) -> Self {
        if self.interface.operands.is_empty() {
            self.derived.extend([Family::Shape, Family::Range, Family::Special]);
        }
        self.describe(|interface| interface.operands.push(Arc::new(operand)))
    }

    pub(crate) fn output(self, output: Output) -> Self {
        self.describe(|interface| interface.outputs.push(output))
    }

    /// Says that a call is invalid, for this reason, unless its lengths meet a condition.
    pub(crate) fn requires(
        self,
        holds: impl Fn(&Lengths<'_>) -> bool + Send + Sync + 'static,
        otherwise: &'static str,
    ) -> Self {
        self.describe(|interface| interface.conditions.push((Arc::new(holds), otherwise)))
    }

    /// Changes an operand that the op has.
    pub(crate) fn changing(self, name: &str, change: impl FnOnce(Operand) -> Operand) -> Self {
        self.describe(|interface| {
            let operand = interface.operands.iter_mut().find(|operand| operand.name == name);
            let operand = operand.expect("the op has the operand");
            *operand = Arc::new(change(Operand::clone(operand)));
        })
    }

    /// Changes the op's first output.
    pub(crate) fn changing_output(self, change: impl FnOnce(Output) -> Output) -> Self {
        self.describe(|interface| interface.outputs[0] = change(interface.outputs[0].clone()))
    }

    /// Sets how the dtype of the op's first output follows from that of the data.
    pub(crate) fn yields(self, yields: Yields) -> Self {
        self.changing_output(|output| output.yields(yields))
    }

    /// Has backward calls start from another output than the first.
    pub(crate) fn differentiating(self, output: usize) -> Self {
        self.describe(|interface| interface.differentiated = output)
    }

    fn describe(mut self, change: impl FnOnce(&mut Interface)) -> Self {
        change(Arc::make_mut(&mut self.interface));
        self
    }

    pub(crate) fn attr(mut self, name: &str, default: impl Into<Attr>) -> Self {
        self.attrs.set(name, default.into());
        self
    }

    pub(crate) fn role(self, name: &str, kind: RoleKind, operands: &[&str]) -> Self {
        self.role_in(name, kind, operands, kind.usual_pairs())
    }

    /// Adds a role that has cells for these pairs of the data's dtype and its own.
    pub(crate) fn role_in(
        mut self,
        name: &str,
        kind: RoleKind,
        operands: &[&str],
        pairs: Pairs,
    ) -> Self {
        let operands = operands.iter().map(|&name| name.to_owned()).collect();
        self.roles.push(Role { name: name.to_owned(), kind, operands, pairs });
        self
    }

    /// Declares that small integers give an exact answer, which adds the `exact` family.
    pub(crate) fn exact(mut self) -> Self {
        self.derived.push(Family::Exact);
        self
    }

    /// Declares that the op only moves values. So it is exact, and takes complex dtypes.
    pub(crate) fn moves_data(self) -> Self {
        Self { moves_data: true, ..self.exact().complex(ComplexRule::ByParts) }
    }

    /// Adds an operand or a role to those that a binding must ask for, or an attribute with its default.
    pub(crate) fn on_request(mut self, name: &'static str, default: Option<Attr>) -> Self {
        self.untaken.push((name, default));
        self
    }

    /// Limits the op to some dtypes.
    pub(crate) fn only_in(self, takes: fn(DType) -> bool) -> Self {
        Self { takes, ..self }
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

    pub(crate) fn reference<R: Outputs<Array>>(
        mut self,
        reference: impl Fn(&Inputs) -> R + Send + Sync + 'static,
    ) -> Self {
        self.reference = Some(Reference::Formula(Arc::new(move |args| reference(args).into_vec())));
        self
    }

    /// A float attribute as a kernel gets it in a cell of this dtype.
    ///
    /// Libraries round the scalars of a standard op to the dtype, or do not. Sending a rounded one
    /// makes kernel and reference start from the same number either way. A fused kernel takes a
    /// scalar such as a rope base as it is, and its bound allows for rounding it.
    pub(crate) fn scalar_in(&self, dtype: DType, value: f64) -> f64 {
        let is_described = self.group == Self::OWN && !self.interface.operands.is_empty();
        let (low, high) = dtype.exact_integers();
        match dtype.part().format() {
            _ if is_described => value,
            Some(_) if self.measure.is_some() => value,
            Some(format) => format.round(value).clamp(-format.max, format.max),
            None if low == 0 => value.abs().trunc().min(high as f64),
            None => value.trunc().clamp(low as f64, high as f64),
        }
    }

    /// How the dtype of the first output follows from that of the data.
    pub(crate) fn first_yields(&self) -> Yields {
        let Interface { outputs, .. } = &*self.interface;
        outputs
            .first()
            .map_or_else(|| self.interface.all_outputs()[0].yields, |output| output.yields)
    }

    /// The dtype that a signature gives the role of this kind, if it gives it one of its own.
    pub(crate) fn role_dtype(&self, kind: RoleKind, signature: &Signature) -> Option<DType> {
        let mut roles = self.roles.iter().filter(|role| role.kind == kind);
        roles.find_map(|role| signature.with.get(&role.name)).copied()
    }

    /// The dtype or the block format of the op's codes, if it has quantized operands or results.
    pub(crate) fn codes_dtype(&self, signature: &Signature) -> DType {
        self.role_dtype(RoleKind::Codes, signature).unwrap_or(signature.dtype)
    }

    /// The signature that gets the most samples, and by which cases are checked: f32 where the op
    /// takes that.
    pub(crate) fn main_signature(&self) -> Signature {
        let preferred = || [DType::F32, DType::I8, DType::F8E4M3].into_iter();
        let dtype = preferred().find(|&dtype| (self.takes)(dtype)).unwrap_or(DType::F32);
        let required = self.roles.iter().filter(|role| role.kind.is_required());
        required.fold(Signature::plain(dtype), |signature, role| {
            let own = preferred().find(|&own| (role.pairs)(dtype, own));
            signature.with(&role.name, own.unwrap_or(dtype))
        })
    }

    /// Every signature of this pass, in order. For `cast` none is plain. Those with an extra dtype
    /// are probed only where a device lists it.
    pub fn signatures(&self, pass: Pass) -> Vec<Signature> {
        let mut signatures = roles::signatures(&self.roles, self.takes);
        signatures.retain(|s| self.untaken.iter().all(|(name, _)| !s.with.contains_key(*name)));
        signatures.retain(|signature| !self.has_one_dtype || signature.with.is_empty());
        if matches!(
            self.first_yields(),
            Yields::Bool | Yields::Index | Yields::Target | Yields::Chosen | Yields::Fixed(_)
        ) {
            signatures.retain(|s| self.role_dtype(RoleKind::Destination, s).is_none());
        }
        if pass == Pass::Backward {
            let (casts, has_gradient) =
                (self.first_yields() == Yields::Target, self.has_gradient());
            signatures.retain(|signature| {
                // No library keeps gradients in fewer than 8 bits, or in a dtype of scales.
                let floats = signature.dtypes().all(|dtype| {
                    !dtype.is_packed() && dtype.format().is_some_and(|format| !format.is_scale())
                });
                let is_plain = signature.with.is_empty();
                let is_complex = signature.dtype.is_complex() && self.complex.is_some();
                has_gradient && (floats && (casts || is_plain) || is_complex && is_plain)
            });
        }
        signatures
    }

    fn has_gradient(&self) -> bool {
        let operands = &self.interface.operands;
        let gives_floats = match self.first_yields() {
            Yields::Bool | Yields::Index => false,
            Yields::Fixed(dtype) => dtype.is_float(),
            _ => true,
        };
        gives_floats
            && self.delivery == Delivery::Returned
            && self.interface.written().next().is_none()
            && (!self.rejects_invalid_calls && operands.is_empty()
                || operands.iter().any(|operand| operand.differentiable))
    }
}
