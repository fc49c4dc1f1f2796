//! Judges a quantizer that chooses its own scales.
//!
//! Quantizers differ in their ties and in how they search for a scale, so no codes are the right
//! ones. What counts is how far the decoded result is from the input.

use super::values::Comparison;
use super::{CellJudge, Failure, Symptom, Verdict};
use crate::call::Call;
use crate::op::Check;
use crate::ops::scale_group;
use crate::reference::EvalError;
use crate::result::Status;
use crate::tensor::{DType, Scalar, Tensor, unravel};

impl CellJudge<'_> {
    pub(super) fn decodes(&self) -> bool {
        self.dtypes().outputs[0].check == Check::Decodes
    }

    pub(super) fn judge_decoded(
        &self,
        call: &Call,
        outputs: &[Option<Tensor>],
        is_random: bool,
    ) -> Result<Verdict, EvalError> {
        let answers = match self.reference.answers(call, self.signature.dtype, None) {
            Err(EvalError::Invalid(_)) => return Ok(Verdict::NotCovered),
            answers => answers?,
        };
        let shape = answers[0].array.shape();
        let decoded = match self.decoded(call, shape, &Vec::from_iter(outputs.iter().flatten())) {
            Ok(values) => [Some(Tensor::from_floats(DType::F64, shape, &values))],
            Err((symptom, message)) => {
                return Ok(Verdict::Failed(Failure::new(Status::Wrong, symptom, message)));
            }
        };
        let mut comparison = Comparison::with_answers(self, call, &decoded, answers.to_vec());
        comparison.is_random = is_random;
        let scan = comparison.scan(&answers);
        let Some(&miss) = scan.misses.first() else {
            return Ok(if scan.is_conclusive() { Verdict::Right(None) } else { Verdict::Unjudged });
        };
        let (input, got) = (comparison.expected(miss).real(), miss.got.to_f64());
        let [shown, input_shown] =
            [got, input.value].map(|x| Scalar::Float(x).rounded(DType::F32).display(DType::F32));
        let how_far = match scan.atypical {
            Some(whole) => format!(
                ", and the whole result is off by {:.1} times its typical error",
                whole.ratio
            ),
            None if got.is_finite() => {
                format!(", off by {:.2} times the bound", (got - input.value).abs() / input.error)
            }
            None => String::new(),
        };
        let at = unravel(miss.position, shape);
        let message = format!(
            "the result decodes to {shown} at {at:?}, where the input is {input_shown}{how_far}"
        );
        let symptom = if got.is_finite() { Symptom::Value } else { Symptom::NotFinite };
        let size = Some(comparison.size(&scan.misses, scan.atypical));
        Ok(Verdict::Failed(Failure { size, ..Failure::new(Status::Wrong, symptom, message) }))
    }

    /// The values that the codes, the scales and the zero points stand for, or what is wrong with them.
    fn decoded(
        &self,
        call: &Call,
        shape: &[usize],
        outputs: &[&Tensor],
    ) -> Result<Vec<f64>, (Symptom, String)> {
        let due = self.dtypes().of_output(0)[0];
        let (fewest, most, expected) = match due.blocks() {
            Some(_) => (1, 1, "the blocks"),
            None => (2, 3, "codes, scales and perhaps zero points"),
        };
        if !(fewest..=most).contains(&outputs.len()) {
            return Err((
                Symptom::OutputCount,
                format!("got {} outputs, expected {expected}", outputs.len()),
            ));
        }
        let (dtype, got) = (outputs[0].dtype(), outputs[0].shape());
        if dtype != due {
            return Err((Symptom::DType(dtype, due), format!("got dtype {dtype}, expected {due}")));
        }
        if got != shape {
            return Err((Symptom::Shape, format!("got shape {got:?}, expected {shape:?}")));
        }
        let (mut values, group) = (outputs[0].floats(), scale_group(&call.attrs, shape));
        for (index, output) in outputs.iter().enumerate().skip(1).rev() {
            let (count, groups, what) =
                (output.len(), values.len() / group, ["scales", "zero points"][index - 1]);
            if count != groups {
                return Err((Symptom::Shape, format!("got {count} {what}, expected {groups}")));
            }
            for (values, by) in values.chunks_mut(group).zip(output.floats()) {
                values.iter_mut().for_each(|x| *x = if index == 1 { *x * by } else { *x - by });
            }
        }
        Ok(values)
    }

    /// What a quantizer returns that clips no value and takes the nearest codes.
    pub(super) fn quantized_ideally(&self, call: &Call) -> Result<Vec<Tensor>, EvalError> {
        let answers = self.reference.answers(call, self.signature.dtype, None)?;
        let (dtype, shape) = (self.dtypes().of_output(0)[0], answers[0].array.shape());
        let values = call.inputs[0].as_seen().floats();
        if dtype.blocks().is_some() {
            return Ok(vec![Tensor::from_floats(dtype, shape, &values)]);
        }
        let (mut codes, mut scales, mut zero_points) = (Vec::new(), Vec::new(), Vec::new());
        for values in values.chunks(scale_group(&call.attrs, shape)) {
            let [above, below] =
                [1.0, -1.0].map(|sign| values.iter().fold(0.0, |most, x| (sign * x).max(most)));
            let extent = if dtype.is_signed() { above.max(below) } else { above + below };
            let scale = (extent / dtype.range().1).max(f64::MIN_POSITIVE);
            let zero_point = if dtype.is_signed() { 0.0 } else { (below / scale).round() };
            let code = |x: &f64| {
                if dtype.is_float() { x / scale } else { (x / scale).round() + zero_point }
            };
            codes.extend(values.iter().map(|x| code(x).min(dtype.range().1)));
            scales.push(scale);
            zero_points.push(zero_point);
        }
        let of_groups = |values: &[f64]| Tensor::from_floats(DType::F64, &[values.len()], values);
        Ok(vec![
            Tensor::from_floats(dtype, shape, &codes),
            of_groups(&scales),
            of_groups(&zero_points),
        ])
    }
}
