//! The errors of decoding blocks, and of quantizing values with scales that the kernel chooses.

use super::array::Array;
use super::elements::Reals;
use super::model::Model;
use super::ordinary::squared;
use super::real::Real;
use crate::tensor::{BlockFormat, DType, FloatFormat, Tensor, power_of_two};

/// Quantizers keep their scales away from zero. An error of this size is allowed for that.
const LEAST_ERROR: f64 = power_of_two(-14);

/// How far quantizing may move a value `x` of a group whose extent is `e`: by
/// `of_extent * e + of_value * |x|`.
struct Coarseness {
    of_extent: f64,
    of_value: f64,
    /// The typical error, as a share of that.
    typical: f64,
    /// What the least scale that can be stored adds.
    least: f64,
    /// The greatest extent that a scale can be stored for.
    greatest: f64,
}

impl Coarseness {
    /// Rounding to the nearest code is off by 0.58 of its worst error, in root mean square.
    /// Truncating is off by twice that.
    const OF_ROUNDING: f64 = 0.7;
    /// A search for the best scale may clip a few values by a whole step, but is no worse on the
    /// whole than rounding.
    const OF_SEARCH: f64 = 0.45;

    /// That of codes whose scale is kept in the format `scales`.
    fn of_codes(dtype: DType, scales: &FloatFormat) -> Self {
        let greatest = dtype.range().1;
        let (of_extent, of_value) = match dtype.format() {
            // A scale that is a power of two may leave half of the range unused.
            Some(format) => (format.min_subnormal / greatest, format.unit),
            None => (0.5 / greatest, 0.0),
        };
        let least = LEAST_ERROR + greatest * scales.min_subnormal;
        Self { of_extent, of_value, typical: Self::OF_ROUNDING, least, greatest: scales.max / 4.0 }
    }

    fn of_blocks(format: &BlockFormat) -> Self {
        let (code, scale) = (&format.code, format.scales[0].format().expect("a scale is a float"));
        let greatest = code.range().1;
        let reach =
            format.scales[1..].iter().fold(greatest, |reach, field| reach * field.range().1);
        let (of_extent, of_value) = match code.format() {
            // The usual choice of a power of two clips the greatest values, by up to two roundings.
            Some(float) if float.precision > 2 => {
                (float.min_subnormal / greatest, 2.0 * float.unit)
            }
            Some(_) => (0.25, 0.0),
            None => {
                let values = Vec::from_iter((0..1 << code.width()).map(|bits| code.value_of(bits)));
                let gap = (values[1] - values[0])
                    .max(values[values.len() - 1] - values[values.len() - 2]);
                let sides = if format.offsets.is_empty() { 1.0 } else { 2.0 };
                // A scale that is itself a code is rounded, and clipped too.
                let steps = format.scales[1..].iter().map(|field| 1.0 / field.range().1);
                (sides * gap / greatest + steps.sum::<f64>(), 0.0)
            }
        };
        Self {
            of_extent,
            of_value,
            typical: if of_value > 0.0 { 0.5 } else { Self::OF_SEARCH },
            least: (reach * scale.min_subnormal).max(f64::from(f32::MIN_POSITIVE).sqrt()),
            // An offset is stored as it is, and a search adds up fourth powers in f32.
            greatest: if format.offsets.len() == 1 {
                scale.max
            } else {
                (scale.max * reach / 4.0).min(1e9)
            },
        }
    }
}

impl Array {
    /// The elements of a tensor in a block format. A kernel may round each scaled code and each
    /// offset twice, and may sum the two apart.
    pub(super) fn of_blocks(format: &BlockFormat, tensor: &Tensor) -> Self {
        let element = |terms: [f64; 2]| {
            let [scaled, offset] = terms.map(|term| Real::exact(term).rounded(2.0));
            Real::near(scaled.value + offset.value, scaled.error + offset.error)
        };
        Self::of_reals(tensor.shape(), format.terms(tensor.bytes()).map(element).collect())
    }

    /// These values after they are quantized to `dtype` and decoded again. Each run of `group`
    /// elements shares a scale, which is kept in the format `scales`. A block format has its own
    /// groups and scales.
    pub(crate) fn quantized(&self, dtype: DType, group: usize, scales: &FloatFormat) -> Self {
        let (coarseness, group) = match dtype.blocks() {
            Some(format) => (Coarseness::of_blocks(format), format.scales[0].span),
            None => (Coarseness::of_codes(dtype, scales), group),
        };
        // Finding the scale, dividing by it and storing it each round.
        let rounding = 2.0 * Model::current().steps.unit + scales.unit;
        let mut reals = Reals::with_capacity(self.len());
        for values in self.values().chunks(group.max(1)) {
            let [above, below] =
                [1.0, -1.0].map(|sign| values.iter().fold(0.0, |most, x| (sign * x).max(most)));
            // Unsigned codes span the values and zero, with a zero point.
            let extent = if dtype.is_signed() { above.max(below) } else { above + below };
            let is_known = extent <= coarseness.greatest && !values.iter().any(|x| x.is_nan());
            for &value in values {
                let error = coarseness.of_extent * extent + coarseness.of_value * value.abs();
                let more = rounding * if dtype.is_signed() { value.abs() } else { extent }
                    + coarseness.least;
                match is_known {
                    true if extent == 0.0 => reals.push_worst(Real::near(value, coarseness.least)),
                    true => reals.push(
                        Real::near(value, error + more),
                        squared(coarseness.typical * error) + squared(more),
                    ),
                    false => reals.push_worst(Real::UNKNOWN),
                }
            }
        }
        Self::of_reals(self.shape(), reals)
    }
}
