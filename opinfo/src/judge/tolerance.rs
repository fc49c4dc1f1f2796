//! Rejects a stated tolerance that cannot tell a right result from zeros.

use super::CellJudge;
use crate::call::Family;
use crate::reference::Answer;
use crate::samples::Sample;
use crate::tensor::DType;

/// Fewer results than this can all be small by chance.
const FEWEST_RESULTS: usize = 8;
/// Below this, an answer may be the reference's own rounding of zero.
const NOISE: f64 = 1e-12;

/// A stated tolerance is so wide that it would pass a result of all zeros.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error(
    "its tolerance would pass a result of all zeros on the sample {family}/{sample}, whose largest \
     answer is {largest:.1e}. Make the absolute part far smaller than that, or state a relative one"
)]
pub struct VacuousTolerance {
    family: Family,
    sample: String,
    largest: f64,
}

impl CellJudge<'_> {
    /// Checks the tolerance on a sample that was left unjudged. The families of extreme values are
    /// exempt, since an absolute tolerance is there to pass their tiny answers.
    pub(crate) fn check_tolerance(&self, sample: &Sample) -> Result<(), VacuousTolerance> {
        let fewest = match sample.family() {
            Family::Basic => 1,
            Family::Shape | Family::Layout | Family::Long => FEWEST_RESULTS,
            _ => return Ok(()),
        };
        let (Some(tolerance), None) = (self.tolerance, sample.breaks) else { return Ok(()) };
        let dtype = self.dtypes().computing(None);
        let Some(format) = dtype.format() else { return Ok(()) };
        let answers =
            self.reference.answers(&self.call(sample), dtype, Some(&[])).unwrap_or_default();
        let holds_floats = |(index, answer): &(usize, &Answer)| {
            let dtype = answer.dtype.or(self.dtypes().of_output(*index).first().copied());
            dtype.map(DType::part).is_some_and(DType::is_float)
        };
        for (_, answer) in answers.iter().enumerate().filter(holds_floats) {
            let reals = answer.array.numbers().map(|value| value.real());
            let nonzero = reals.filter(|real| real.value.abs() > real.error.max(NOISE));
            let nonzero: Vec<f64> = nonzero.map(|real| real.value).collect();
            if nonzero.len() >= fewest && nonzero.iter().all(|&y| tolerance.accepts(0.0, y, format))
            {
                let largest = nonzero.iter().fold(0.0, |largest: f64, y| largest.max(y.abs()));
                let (family, sample) = (sample.family(), sample.name().to_owned());
                return Err(VacuousTolerance { family, sample, largest });
            }
        }
        Ok(())
    }
}
