//! The values that families put in an operand.

use std::ops::RangeInclusive;

use crate::op::{Domain, Rng};
use crate::tensor::{DType, FloatFormat, Scalar, Tensor, nearest_f64, power_of_two};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Pattern {
    /// Seeded values from the operand's domain.
    Ordinary,
    /// Small integers.
    Whole,
    Ones,
    /// One value that no binary float holds, so that every addition rounds the same way.
    Constant,
    /// Zeros, with a few small integers at both ends and in between.
    Sparse,
    /// Values of one sign, so that a sum grows.
    Positive,
    Negative,
    /// Just under the dtype's largest value: sums overflow.
    Huge,
    /// Just over the root of the largest value: squares overflow.
    RootHuge,
    /// Magnitudes from 4 to 1,000, where activations saturate and `exp` overflows.
    Saturating,
    /// A small spread around this value.
    Around(f64),
    /// A spread of 1 around a mean whose square swamps it.
    LargeMean,
    /// A variance of about the usual epsilon.
    Tiny,
    /// Magnitudes from the whole range of the dtype.
    Sweep,
    /// Magnitudes from 2^-12 to 2^5, where most functions change their method.
    Moderate,
    /// Odd integers that the float of the same width cannot hold.
    Large,
    /// The limits of an integer dtype, among ordinary values.
    Extremes,
    /// Ordinary values, with the first number planted once. The second number says where, from 0
    /// for the first element to 1 for the last.
    Planted(f64, f64),
    /// Ordinary values, with this one sprinkled in so that it falls on each position of a window.
    Sprinkled(f64),
    /// Negative infinity in the first two thirds, as an attention mask leaves.
    Masked,
    /// The same without a gap, so that whole blocks of a long row hold nothing else.
    OpensMasked,
    Zeros,
    Subnormal,
    /// Three values only, so that most have equals.
    Ties,
    /// Zeros around one NaN.
    LoneNan,
    /// Zeros and two other values, with NaN and infinity if `non_finite`. This is for predicates,
    /// which would give the same answer everywhere on values that are all different, nonzero and
    /// finite.
    Kinds {
        non_finite: bool,
    },
    /// Every combination of these values across the operands.
    Crossed(Class),
}

/// A list of values at which elementwise ops go wrong.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Nan,
    Infinite,
    Zeros,
    Subnormal,
    /// Halves, small integers and the knots of activations.
    Knots,
    /// One of each of the above.
    Mixed,
    Extremes,
}

/// The operand that values are drawn for.
pub(super) struct Target {
    pub dtype: DType,
    pub domain: Domain,
    pub count: usize,
    /// How many operands before this one the pattern fills too.
    pub order: usize,
    /// From 0 to [`MAX_SHRINK_LEVEL`]. At a higher level ordinary integers are smaller, so that the
    /// op does not overflow.
    pub shrink_level: usize,
}

/// A prime above the lengths of `basic` rows, so that sprinkled values drift along them.
const SPRINKLE_GAP: usize = 13;
pub(super) const MAX_SHRINK_LEVEL: usize = 3;

impl Class {
    /// The class's values in `dtype` and then a few ordinary ones, or `None` if it has none there.
    pub fn values(self, dtype: DType) -> Option<Vec<Scalar>> {
        let Some(format) = dtype.format() else {
            let (low, high) = dtype.exact_integers();
            let list = match self {
                Self::Zeros => vec![0, 1, -1, 2, 3],
                Self::Knots => vec![1, -1, 2, -2, 3, -3, 6, -7],
                Self::Extremes if dtype != DType::Bool => {
                    vec![low, low + 1, high - 1, high, 1, -1, 2]
                }
                _ => return None,
            };
            return Some(
                list.into_iter().filter(|n| (low..=high).contains(n)).map(Scalar::Int).collect(),
            );
        };
        let (least, normal) = (format.min_subnormal, format.min_normal);
        let both_signs =
            |magnitudes: &[f64]| magnitudes.iter().flat_map(|&m| [m, -m]).collect::<Vec<_>>();
        let below_half = 0.5 - format.unit / 2.0;
        let below_one = 1.0 - format.unit;
        let last_odd = 0.5 / format.unit + 1.0;
        let mut list = match self {
            Self::Nan if !format.has_nan() => return None,
            Self::Nan => vec![f64::NAN],
            Self::Infinite | Self::Mixed if !format.has_infinity() => return None,
            Self::Infinite => both_signs(&[f64::INFINITY]),
            Self::Zeros => both_signs(&[0.0]),
            Self::Subnormal => both_signs(&[least, normal - least, normal]),
            Self::Knots => {
                both_signs(&[0.5, 1.0, 2.0, 2.5, 3.0, 6.0, below_half, below_one, last_odd])
            }
            Self::Mixed => [both_signs(&[f64::INFINITY, 1.0]), vec![f64::NAN, 0.0]].concat(),
            Self::Extremes => both_signs(&[format.max]),
        };
        list.extend([1.5, -1.5, 0.25, 3.0]);
        Some(list.into_iter().map(Scalar::Float).collect())
    }
}

/// The elements of an operand, before they are rounded or wrapped to its dtype.
pub(super) enum Values {
    Floats(Vec<f64>),
    Integers(Vec<i128>),
}

impl Values {
    pub fn into_tensor(self, dtype: DType, shape: &[usize]) -> Tensor {
        match self {
            Self::Floats(values) if dtype.format().is_some_and(FloatFormat::is_scale) => {
                Tensor::from_scalars(dtype, shape, values.into_iter().map(f64::abs))
            }
            Self::Floats(values) => Tensor::from_floats(dtype, shape, &values),
            Self::Integers(values) => Tensor::from_integers(dtype, shape, &values),
        }
    }
}

/// Draws so many elements.
type Draw<'a, T> = Box<dyn Fn(usize, &mut Rng) -> Vec<T> + 'a>;

/// `element` draws the element at an index. Work that does not depend on the index is done before.
fn draw<'a, T>(element: impl Fn(usize, &mut Rng) -> T + 'a) -> Draw<'a, T> {
    Box::new(move |count, rng| (0..count).map(|index| element(index, rng)).collect())
}

impl Pattern {
    /// Draws the values of an operand. `None` if its dtype has no values of this pattern. A float
    /// dtype always gets floats.
    pub(super) fn values(self, target: &Target, rng: &mut Rng) -> Option<Values> {
        let (count, indices) = (target.count, 0..target.count);
        Some(Values::Floats(match (self, target.dtype.format()) {
            (Self::Crossed(class), format) => {
                let list = class.values(target.dtype)?;
                let period = list.len().pow(target.order as u32);
                let values = indices.map(|index| list[index / period % list.len()]);
                if format.is_none() {
                    let whole = |value| if let Scalar::Int(int) = value { Some(int) } else { None };
                    return values.map(whole).collect::<Option<_>>().map(Values::Integers);
                }
                values.map(Scalar::to_f64).collect()
            }
            (Self::Sparse, _) => {
                let mut values = vec![0.0; count];
                let ends = [0, 1, count.saturating_sub(2), count.saturating_sub(1)];
                for index in rng.many_below(4, count).into_iter().chain(ends) {
                    *values.get_mut(index)? = (1 + rng.below(2)) as f64;
                }
                values
            }
            (Self::LoneNan, Some(format)) if format.has_nan() => {
                indices.map(|index| if index == count / 2 { f64::NAN } else { 0.0 }).collect()
            }
            (Self::Kinds { non_finite }, format) => {
                let mut kinds = vec![1.0, 2.0];
                if let Some(format) = format.filter(|format| non_finite && format.has_nan()) {
                    kinds[1] = f64::NAN;
                    kinds.extend(format.has_infinity().then_some(f64::INFINITY));
                }
                // Whole rows of zeros, and rows without any, must both come up.
                let zeros_in_eight = [1, 4, 7][rng.below(3)];
                let mut kind = || match rng.below(8) < zeros_in_eight {
                    true => 0.0,
                    false => kinds[rng.below(kinds.len())],
                };
                indices.map(|_| kind()).collect()
            }
            (Self::Ones, _) => vec![1.0; count],
            _ if count == 0 => Vec::new(),
            (_, Some(format)) => self.float(target, format)?(count, rng),
            (_, None) => return Some(Values::Integers(self.integer(target)?(count, rng))),
        }))
    }

    fn float<'a>(self, target: &'a Target, format: &'a FloatFormat) -> Option<Draw<'a, f64>> {
        let logarithmic = |low: f64, high: f64| {
            draw(move |_, rng| {
                let exponent = rng.between(low, high).floor() as i32;
                (rng.sign() * rng.between(1.0, 2.0) * power_of_two(exponent))
                    .clamp(-format.max, format.max)
            })
        };
        // A value of `low..high`, scaled and then moved.
        let uniform = |low: f64, high: f64, scale: f64, centre: f64| {
            draw(move |_, rng| centre + scale * rng.between(low, high))
        };
        let ordinary = |rng: &mut Rng| ordinary(target.domain, rng);
        let is_f8 = target.dtype.is_mini_float();
        Some(match self {
            Self::Sweep => logarithmic(format.min_normal.log2().round(), format.max.log2().ceil()),
            Self::Moderate => logarithmic(-12.0, 5.0),
            Self::Saturating => logarithmic(2.0, 10.0),
            Self::Ordinary => draw(move |_, rng| ordinary(rng)),
            Self::Whole => {
                let whole = whole(target.domain, if is_f8 { -1..=1 } else { -3..=3 });
                draw(move |_, rng| nearest_f64(whole(rng)))
            }
            Self::Constant => draw(|_, _| 0.3 + 0.8 * target.order as f64),
            Self::Positive => uniform(0.25, 1.5, 1.0, 0.0),
            Self::Negative => uniform(-4.0, -0.25, 1.0, 0.0),
            Self::Huge => uniform(0.55, 0.9, format.max, 0.0),
            Self::RootHuge => draw(|_, rng| format.max.sqrt() * rng.between(1.1, 3.0) * rng.sign()),
            Self::Around(centre) if centre.abs() * 1.1 < format.max => {
                uniform(-3.0, 3.0, 1.0, centre)
            }
            Self::LargeMean => uniform(-1.0, 1.0, 1.0, power_of_two(format.precision / 2 + 1)),
            Self::Tiny => uniform(-0.004, 0.004, 1.0, 0.0),
            Self::Planted(value, _) | Self::Sprinkled(value) if !format.can_hold(value) => {
                return None;
            }
            Self::Sprinkled(value) => {
                draw(
                    move |index, rng| if index % SPRINKLE_GAP == 1 { value } else { ordinary(rng) },
                )
            }
            Self::Planted(value, at) => {
                let planted = ((target.count - 1) as f64 * at) as usize;
                draw(move |index, rng| if index == planted { value } else { ordinary(rng) })
            }
            Self::Masked | Self::OpensMasked if format.has_infinity() => draw(move |index, rng| {
                let is_gap = self == Self::Masked && index % 67 >= 45;
                let is_masked = !is_gap && index < target.count * 2 / 3;
                if is_masked { f64::NEG_INFINITY } else { ordinary(rng) }
            }),
            Self::Zeros => draw(|_, rng| 0.0 * rng.sign()),
            Self::Subnormal => uniform(-1.0, 1.0, format.min_normal, 0.0),
            Self::Ties => draw(|_, rng| [-1.5, 0.0, 2.0][rng.below(3)]),
            _ => return None,
        })
    }

    fn integer(self, target: &Target) -> Option<Draw<'_, i128>> {
        let (low, high) = target.dtype.exact_integers();
        let whole = |from: i128, to: i128| whole(target.domain, from.max(low)..=to.min(high));
        let within = |from, to| {
            let whole = whole(from, to);
            draw(move |_, rng| whole(rng))
        };
        // Later operands get the smaller values, so that unsigned differences stay positive.
        Some(match (self, target.shrink_level, target.order) {
            (Self::Ordinary, 0, _) => within(-9, 9),
            (Self::Whole, 0, _) => within(-3, 3),
            (Self::Ordinary | Self::Whole, 1, 0) => within(3, 7),
            (Self::Ordinary | Self::Whole, 1, _) => within(0, 3),
            (Self::Ordinary | Self::Whole, 2, 0) => within(1, 2),
            (Self::Ordinary | Self::Whole, 2, _) => within(0, 1),
            (Self::Ordinary | Self::Whole, ..) => {
                let bit = whole(0, 1);
                draw(move |_, rng| bit(rng).min(bit(rng)))
            }
            (Self::Zeros, ..) => draw(|_, _| 0),
            _ if target.dtype == DType::Bool => return None,
            (Self::Positive, ..) => within(1, 3),
            (Self::Ties, ..) => within(0, 2),
            (Self::Negative, ..) if low < 0 => {
                draw(move |_, rng| low.max(-1 - rng.below(9) as i128))
            }
            (Self::Large, ..) if !target.dtype.is_packed() => {
                let float_bits = [5, 11, 24, 53][target.dtype.size().ilog2() as usize];
                draw(move |_, rng| (1 << float_bits) + 1 + 2 * rng.below(4) as i128)
            }
            (Self::Sweep, ..) => draw(move |_, rng| {
                let top_bit = 1 << rng.below(high.ilog2() as usize + 1);
                let sign = if low < 0 { rng.sign() as i128 } else { 1 };
                sign * (top_bit + rng.below(top_bit as usize) as i128)
            }),
            (Self::Extremes, ..) => {
                draw(move |_, rng| [low, high, high - 1, low + 1, 1, 2][rng.below(6)])
            }
            _ => return None,
        })
    }
}

fn ordinary(domain: Domain, rng: &mut Rng) -> f64 {
    let value = rng.between(domain.low, domain.high);
    if domain.excludes_zero && value.abs() < 0.25 { value + 0.5f64.copysign(value) } else { value }
}

/// Draws whole numbers from `range`, moved into the domain unless that is the default one.
fn whole(domain: Domain, range: RangeInclusive<i128>) -> impl Fn(&mut Rng) -> i128 {
    let (mut low, mut high) = range.into_inner();
    if domain != (Domain { excludes_zero: domain.excludes_zero, ..Domain::DEFAULT }) {
        let least = domain.low.ceil() as i128;
        let greatest = least.max(domain.high.floor() as i128);
        (low, high) = (low.clamp(least, greatest), high.clamp(least, greatest));
    }
    move |rng| match low + rng.below((high - low + 1) as usize) as i128 {
        0 if domain.excludes_zero => high.max(1),
        value => value,
    }
}
