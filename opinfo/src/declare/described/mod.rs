//! The cases, limits and attributes of a declaration, in the form that the worker protocol gives
//! them. They are here because only this crate can read the insides of those types.

mod attrs;
mod case;
mod limit;

use std::fmt::Display;
use std::sync::Arc;

pub use attrs::{BareAttr, BareAttrs};
pub use case::CaseForm;
pub use limit::LimitForm;

use crate::call::{Family, Misuse, Operands};
use crate::declare::{Declaration, OpKind};
use crate::op::{Op, Reference, Samples};
use crate::reference::{EvalError, catch};
use crate::tensor::{DType, Tensor};

/// What a declaration adds to the op of its kind.
pub struct Additions {
    /// The cases.
    pub cases: Vec<CaseForm>,
    /// The families that are derived from the `basic` cases.
    pub derived: Vec<Family>,
    /// Each role with its operands.
    pub roles: Vec<(String, Vec<String>)>,
    /// Whether the op has a reference that is not a standard op's.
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
        Ok(Additions {
            cases: cases[given_cases.len()..].iter().map(CaseForm::of).collect(),
            derived: families[given_families.len()..].to_vec(),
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
    pub fn refer_to<E: Display>(
        &mut self,
        ask: impl Fn(&Operands<Tensor>) -> Result<Vec<Tensor>, E> + Send + Sync + 'static,
    ) {
        let has_formula = !matches!(self.kind, OpKind::Standard | OpKind::Custom);
        self.op.reference = Some(Reference::Plain(Arc::new(move |operands| {
            let sent = |tensor: &Tensor| match has_formula || tensor.dtype().is_float() {
                true => as_f64(tensor),
                false => tensor.clone(),
            };
            let outputs = ask(&operands.map(sent)).unwrap_or_else(|error| Misuse::raise(error));
            if has_formula { outputs.iter().map(as_f64).collect() } else { outputs }
        })));
    }
}

fn as_f64(tensor: &Tensor) -> Tensor {
    match tensor.dtype() {
        DType::F64 => tensor.clone(),
        _ => Tensor::from_floats(DType::F64, tensor.shape(), &tensor.to_f64()),
    }
}
