//! Judges outputs by their properties, for an op that has no single right result.

use super::formula::FormulaRun;
use super::runner::described_shapes;
use super::size::FEW_PERCENT;
use super::{CellJudge, Failure, Symptom, Verdict};
use crate::call::Call;
use crate::op::{Properties, Property};
use crate::reference::{Answer, Array, Complex, EvalError, catch};
use crate::result::{ErrorSize, Status};
use crate::tensor::Tensor;

/// An error of up to this many bounds is `imprecise`, if it is small too.
const LENIENCY: f64 = 16.0;
/// A bound above this share of the result's scale proves nothing.
const WIDEST_BOUND: f64 = 0.5;

impl CellJudge<'_> {
    /// What the outputs of a call are judged by, if not by the reference's values.
    pub(super) fn properties_of(&self, call: &Call) -> Option<Properties> {
        if call.upstream.is_some() { self.op.gradient_properties } else { self.op.properties }
    }

    /// Answers of which only the shapes are known.
    pub(super) fn blank_answers(&self, call: &Call) -> Result<Vec<Answer>, EvalError> {
        let shapes = described_shapes(self.op, call)?.into_iter().flatten();
        Ok(shapes.map(|shape| Array::unknown().broadcast_to(shape).into()).collect())
    }

    /// The verdict on outputs whose shapes are right.
    pub(super) fn by_properties(
        &self,
        properties: Properties,
        call: &Call,
        outputs: &[Option<Tensor>],
    ) -> Result<Verdict, EvalError> {
        let Some(mut shown) = Option::<Vec<Tensor>>::from_iter(outputs.iter().cloned()) else {
            return Ok(Verdict::Unjudged);
        };
        if let Some(upstream) = &call.upstream {
            let input = &call.inputs[0];
            // The gradient of a storage does not show that of each element of a broadcast view.
            if input.window().axes.iter().any(|&(length, stride)| length > 1 && stride == 0) {
                return Ok(Verdict::NotCovered);
            }
            let Some(results) = self.right_results(call)? else { return Ok(Verdict::Unjudged) };
            shown = [vec![input.window().read(&shown[0]), upstream.clone()], results].concat();
        }
        let all = match self.measured(properties, call, &shown) {
            Err(EvalError::Invalid(_)) => return Ok(Verdict::NotCovered),
            all => all?,
        };
        let worst =
            all.iter().filter(|property| !property.holds).map(failure).min_by_key(|f| f.status);
        let is_vacuous =
            |property: &Property| property.error.is_some_and(|(_, bound)| bound > WIDEST_BOUND);
        Ok(match worst {
            Some(failure) => Verdict::Failed(failure),
            None if all.is_empty() || all.iter().any(is_vacuous) => Verdict::Unjudged,
            None => Verdict::Right(None),
        })
    }

    /// The outputs that the gradient of a backward call belongs to, unless they are wrong themselves.
    fn right_results(&self, call: &Call) -> Result<Option<Vec<Tensor>>, EvalError> {
        let forward = call.forward();
        let (Some(results), Some(properties)) = (&call.results, self.op.properties) else {
            return self.ideal_outputs(&forward).map(Some);
        };
        let mut shapes = results.iter().zip(self.blank_answers(&forward)?);
        let are_right = !results.is_empty()
            && shapes.all(|(result, blank)| result.shape() == blank.array.shape())
            && self.measured(properties, &forward, results)?.iter().all(|property| property.holds);
        Ok(are_right.then(|| results.clone()))
    }

    fn measured(
        &self,
        properties: Properties,
        call: &Call,
        tensors: &[Tensor],
    ) -> Result<Vec<Property>, EvalError> {
        let dtype = self.dtypes().computing(tensors.first().map(Tensor::dtype));
        self.reference.model(dtype).install();
        let load = |tensor: &Tensor| match Array::of_tensor(&tensor.in_parts()) {
            parts if tensor.dtype().is_complex() => Complex::of_parts(&parts),
            reals => reals.into(),
        };
        let inputs = FormulaRun { dtypes: self.dtypes(), call, dtype }.inputs();
        catch(|| properties(&inputs, &Vec::from_iter(tensors.iter().map(load))))
    }
}

fn failure(&Property { fault, error, .. }: &Property) -> Failure {
    let (status, symptom, message) = match error {
        None => (Status::Wrong, Symptom::Value, fault.to_owned()),
        Some((error, _)) if !error.is_finite() => {
            (Status::Wrong, Symptom::NotFinite, format!("{fault} without limit"))
        }
        Some((error, bound)) => {
            let is_close = error <= (LENIENCY * bound).min(FEW_PERCENT);
            let status = if is_close { Status::Imprecise } else { Status::Wrong };
            (
                status,
                Symptom::Value,
                format!("{fault} by {error:.1e} of its scale, where {bound:.1e} is allowed"),
            )
        }
    };
    let (error, bound) = error.unwrap_or((1.0, 0.0));
    let size = ErrorSize::new(error.min(f64::INFINITY), 1, error / bound);
    Failure { size: Some(size), ..Failure::new(status, symptom, message) }
}
