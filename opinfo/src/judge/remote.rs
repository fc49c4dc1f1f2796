//! Answers from a formula that only a worker has: how the parent asks, and how the worker answers.

use super::dtypes::CellDTypes;
use super::formula::FormulaRun;
use super::runner::{check_shapes, described_shapes};
use crate::backend::conventions::Rule;
use crate::backend::{Device, Settled};
use crate::call::{Call, Misuse};
use crate::op::{AskWorker, Op, Reference};
use crate::reference::{
    Answer, Array, EvalError, FormulaSettings, Model, catch, count_sum, longest_sum_in, reject,
};
use crate::tensor::{DType, Tensor};

impl FormulaRun<'_> {
    /// What [`Self::answers`] gives in the worker, under the model that is installed here.
    pub fn answers_from_worker(&self, ask: &AskWorker) -> Vec<Answer> {
        let settings = FormulaSettings {
            pass: self.dtypes.pass,
            signature: self.dtypes.signature.clone(),
            computing: self.dtype,
            model: Model::current(),
        };
        let tensors = match ask(self.call, settings) {
            Ok(tensors) => tensors,
            Err(EvalError::Invalid(reason)) => reject(&reason),
            Err(EvalError::Panicked(message)) => Misuse::raise(message),
        };
        read_answers(&tensors)
            .unwrap_or_else(|| Misuse::raise("the worker's tensors are not a formula's answers"))
    }
}

fn read_answers(tensors: &[Tensor]) -> Option<Vec<Answer>> {
    let (longest_sum, lists) = tensors.split_last()?;
    count_sum(*longest_sum.as_slice::<u64>().ok()?.first()? as usize);
    lists.chunks(4).map(|lists| Array::from_tensors(lists).map(Answer::from)).collect()
}

/// Evaluates an op's formula for a parent that does not have it. Each answer is four tensors. A last
/// one holds the most terms of an emulated sum, by which the judge chooses what else to emulate.
pub fn evaluate_formula(
    op: &Op,
    rules: &[Rule],
    call: &Call,
    settings: &FormulaSettings,
) -> Result<Vec<Tensor>, EvalError> {
    let Some(Reference::Formula(formula)) = &op.reference else {
        return Err(EvalError::Panicked("the op has no formula".into()));
    };
    // The parent cannot hold the answers to a shape rule, which is code too.
    let described = described_shapes(op, call)?;
    settings.model.install();
    catch(|| {
        // The device's precision has come with the model.
        let settled = Settled::new(rules, &Device::new("").into(), &call.op, call.dtype);
        let dtypes = &CellDTypes::new(op, settings.pass, &settings.signature, settled);
        let run = FormulaRun { dtypes, call, dtype: settings.computing };
        let (answers, longest_sum) = longest_sum_in(|| run.answers(&**formula));
        if call.upstream.is_none() {
            check_shapes(&described, &answers);
        }
        let longest_sum = Tensor::from_scalars(DType::U64, &[], [longest_sum as i128]);
        answers.iter().flat_map(|answer| answer.array.to_tensors()).chain([longest_sum]).collect()
    })
}
