//! The description, cases, limits and attributes of a declaration, in the form that the worker
//! protocol gives them. They are here because only this crate can read their insides.

mod attrs;
mod case;
mod interface;
mod limit;

use std::sync::Arc;

pub use attrs::{BareAttr, BareAttrs};
pub use case::CaseForm;
pub use interface::{DimensionForm, InterfaceForm, OperandForm, OutputForm};
pub use limit::LimitForm;

use crate::call::{Attrs, Call, Family, Input, Misuse, Operands};
use crate::declare::{Declaration, OpKind};
pub use crate::op::Draw;
use crate::op::{Op, Reference, RoleKind, Samples};
use crate::reference::{EvalError, catch};
pub use crate::reference::{FormulaSettings, Noise};
use crate::tensor::{DType, Tensor};

/// What a declaration adds to the op of its kind.
pub struct Additions {
    /// The dimensions, operands, outputs and default attributes.
    pub interface: InterfaceForm,
    /// The cases.
    pub cases: Vec<CaseForm>,
    /// The families that are derived from the `basic` cases.
    pub derived: Vec<Family>,
    /// Each role with its operands.
    pub roles: Vec<(String, Vec<String>)>,
    /// Whether the op has a reference over plain `f64`.
    pub has_reference: bool,
}

impl Declaration {
    /// Runs the op's sample generator, and keeps what the op's kind does not bring by itself.
    pub fn additions(&self) -> Result<Additions, EvalError> {
        let bare = self.kind.op(&self.op.name).expect("a standard op has a standard name");
        let listed = |op: &Op| {
            let mut samples = Samples::new(op);
            catch(|| (op.cases)(&mut samples)).map(|()| (samples.cases, samples.derived))
        };
        let (given_cases, given_families) = listed(&bare)?;
        let (cases, families) = listed(&self.op)?;
        let roles = self.op.roles[bare.roles.len()..].iter();
        let roles = roles.filter(|role| role.kind != RoleKind::Destination);
        Ok(Additions {
            interface: match self.kind {
                OpKind::Custom => InterfaceForm::of(&self.op),
                _ => InterfaceForm::default(),
            },
            cases: cases[given_cases.len()..].iter().map(CaseForm::of).collect(),
            derived: families[given_families.len() + self.op.derived.len() - bare.derived.len()..]
                .to_vec(),
            roles: roles.map(|role| (role.name.clone(), role.operands.clone())).collect(),
            has_reference: matches!(self.op.reference, Some(Reference::Plain(_))),
        })
    }

    /// Runs the reference that the user gave the op.
    pub fn run_reference(&self, operands: &Operands<Tensor>) -> Result<Vec<Tensor>, EvalError> {
        match &self.op.reference {
            Some(Reference::Plain(reference)) => catch(|| reference(operands)),
            _ => Err(EvalError::Invalid("the op has no reference of its own".into())),
        }
    }

    /// Gives the op a reference that is computed elsewhere, such as in a Python worker, on whole
    /// tensors.
    pub fn refer_to(
        &mut self,
        ask: impl Fn(&Call) -> Result<Vec<Tensor>, EvalError> + Send + Sync + 'static,
    ) {
        let (name, is_over_floats) =
            (self.name(), !matches!(self.kind, OpKind::Standard | OpKind::Custom));
        self.op.reference = Some(Reference::Plain(Arc::new(move |operands| {
            let sent = |tensor: &Tensor| for_reference(tensor, is_over_floats);
            let inputs =
                operands.named().iter().map(|(name, tensor)| Input::new(name, sent(tensor)));
            let call = Call::new(&name, operands.dtype(), inputs.collect(), (**operands).clone());
            let outputs = ask(&call).unwrap_or_else(|error| Misuse::raise(error));
            if is_over_floats { outputs.iter().map(as_f64).collect() } else { outputs }
        })));
    }

    /// Has a worker measure the bounds of the reference that [`Self::refer_to`] gave the op.
    pub fn measure_by(
        &mut self,
        ask: impl Fn(Call, Noise) -> Result<Vec<Tensor>, EvalError> + Send + Sync + 'static,
    ) {
        let (name, is_over_floats) = (self.name(), self.kind != OpKind::Custom);
        self.op.measure = Some(Arc::new(move |call, noise| {
            let input = |input: &Input| {
                let storage = for_reference(&input.as_seen(), is_over_floats);
                Input { wants_gradient: input.wants_gradient, ..Input::new(&input.name, storage) }
            };
            let inputs = call.inputs.iter().map(input).collect();
            let call = Call {
                upstream: call.upstream.as_ref().map(as_f64),
                ..Call::new(&name, call.dtype, inputs, call.attrs.clone())
            };
            ask(call, noise)
        }));
    }

    /// Whether a worker can measure the bounds of the op's reference.
    pub fn is_measured(&self) -> bool {
        self.op.measure.is_some()
    }

    /// Has a worker draw the operands that the description marks as drawn. `ask` gets the op's name.
    pub fn draw_by(
        &mut self,
        ask: impl Fn(&str, Draw, &Attrs) -> Result<Vec<Tensor>, EvalError> + Send + Sync + 'static,
    ) {
        let name = self.name();
        Arc::make_mut(&mut self.op.interface).draw =
            Some(Arc::new(move |draw, attrs| ask(&name, draw, attrs)));
    }

    /// Gives the op a formula that a worker evaluates.
    pub fn refer_to_formula(
        &mut self,
        ask: impl Fn(Call, FormulaSettings) -> Result<Vec<Tensor>, EvalError> + Send + Sync + 'static,
    ) {
        let name = self.name();
        self.has_formula = true;
        self.op.reference = Some(Reference::RemoteFormula(Arc::new(move |call, settings| {
            ask(Call { op: name.clone(), ..call.clone() }, settings)
        })));
    }
}

fn for_reference(tensor: &Tensor, is_over_floats: bool) -> Tensor {
    match tensor.dtype() {
        dtype if is_over_floats || dtype.is_float() || dtype.blocks().is_some() => as_f64(tensor),
        DType::I4 => Tensor::from_scalars(DType::I8, tensor.shape(), tensor.scalars()),
        DType::U4 => tensor.unpacked(),
        _ => tensor.clone(),
    }
}

fn as_f64(tensor: &Tensor) -> Tensor {
    match tensor.dtype() {
        DType::F64 => tensor.clone(),
        _ => Tensor::from_floats(DType::F64, tensor.shape(), &tensor.to_f64()),
    }
}
