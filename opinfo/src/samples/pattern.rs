//! The values that families put in an operand.

use super::Rng;
use super::operand::Domain;
use crate::float::{FloatFormat, power_of_two};
use crate::{DType, Scalar};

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
    /// Ordinary values, and this one at a fraction of the way through.
    Planted(f64, f64),
    /// Ordinary values, and this one here and there, so that it falls on each place of a window.
    Sprinkled(f64),
    /// Negative infinity in the first two thirds, as an attention mask leaves.
    Masked,
    Zeros,
    Subnormal,
    /// Three values only, so that most have equals.
    Ties,
    /// Zeros around one NaN.
    LoneNan,
    /// Zeros and two other values, and NaN and infinity if so marked. Of values that are all
    /// different, nonzero and finite, a predicate would say the same everywhere.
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
    /// Its place among the operands that the pattern fills.
    pub place: usize,
    /// From 0 to [`CALMEST`]: how hard ordinary integers try not to overflow.
    pub calm: usize,
}

/// A prime above the lengths of `basic` rows, so that sprinkled values drift along them.
const SPRINKLE_GAP: usize = 13;
pub(super) const CALMEST: usize = 3;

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
        let (least, normal) = (format.min_subnormal(), format.min_normal);
        let both_signs =
            |magnitudes: &[f64]| magnitudes.iter().flat_map(|&m| [m, -m]).collect::<Vec<_>>();
        let below_half = 0.5 - format.unit / 2.0;
        let below_one = 1.0 - format.unit;
        let last_odd = 0.5 / format.unit + 1.0;
        let mut list = match self {
            Self::Nan => vec![f64::NAN],
            Self::Infinite | Self::Mixed if !format.has_infinity => return None,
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

impl Pattern {
    /// `None` where the dtype has no such values.
    pub(super) fn values(self, target: &Target, rng: &mut Rng) -> Option<Vec<Scalar>> {
        let places = 0..target.count;
        match (self, target.dtype.format()) {
            (Self::Crossed(class), _) => {
                let list = class.values(target.dtype)?;
                let period = list.len().pow(target.place as u32);
                Some(places.map(|place| list[place / period % list.len()]).collect())
            }
            (Self::Sparse, _) => {
                let mut values = vec![Scalar::Int(0); target.count];
                let ends = [0, 1, target.count.saturating_sub(2), target.count.saturating_sub(1)];
                for place in rng.many_below(4, target.count).into_iter().chain(ends) {
                    *values.get_mut(place)? = Scalar::Int(1 + rng.below(2) as i128);
                }
                Some(values)
            }
            (Self::LoneNan, Some(_)) => Some(
                places
                    .map(|place| if place == target.count / 2 { f64::NAN } else { 0.0 }.into())
                    .collect(),
            ),
            (Self::Kinds { non_finite }, format) => {
                let mut kinds = vec![Scalar::Int(1), Scalar::Int(2)];
                if let Some(format) = format.filter(|_| non_finite) {
                    kinds[1] = f64::NAN.into();
                    kinds.extend(format.has_infinity.then_some(Scalar::Float(f64::INFINITY)));
                }
                // Whole rows of zeros, and rows without any, must both come up.
                let zeros_in_eight = [1, 4, 7][rng.below(3)];
                let mut kind = || match rng.below(8) < zeros_in_eight {
                    true => Scalar::Int(0),
                    false => kinds[rng.below(kinds.len())],
                };
                Some(places.map(|_| kind()).collect())
            }
            (Self::Ones, _) => Some(vec![Scalar::Int(1); target.count]),
            (_, Some(format)) => places
                .map(|place| self.float(place, target, format, rng).map(Scalar::Float))
                .collect(),
            (_, None) => places.map(|_| self.integer(target, rng).map(Scalar::Int)).collect(),
        }
    }

    fn float(
        self,
        place: usize,
        target: &Target,
        format: &FloatFormat,
        rng: &mut Rng,
    ) -> Option<f64> {
        let mut logarithmic = |low: f64, high: f64| {
            let exponent = rng.between(low, high).floor() as i32;
            (rng.sign() * rng.between(1.0, 2.0) * power_of_two(exponent))
                .clamp(-format.max, format.max)
        };
        let is_f8 = target.dtype.size() == 1;
        Some(match self {
            Self::Sweep => logarithmic(format.min_normal.log2().round(), format.max.log2().ceil()),
            Self::Moderate => logarithmic(-12.0, 5.0),
            Self::Saturating => logarithmic(2.0, 10.0),
            Self::Ordinary => ordinary(target.domain, rng),
            Self::Whole => whole(target.domain, if is_f8 { -1..=1 } else { -3..=3 }, rng) as f64,
            Self::Constant => 0.3 + 0.8 * target.place as f64,
            Self::Positive => rng.between(0.25, 1.5),
            Self::Negative => rng.between(-4.0, -0.25),
            Self::Huge => format.max * rng.between(0.55, 0.9),
            Self::RootHuge => format.max.sqrt() * rng.between(1.1, 3.0) * rng.sign(),
            Self::Around(centre) if centre.abs() * 1.1 < format.max => {
                centre + rng.between(-3.0, 3.0)
            }
            Self::LargeMean => power_of_two(format.precision / 2 + 1) + rng.between(-1.0, 1.0),
            Self::Tiny => rng.between(-0.004, 0.004),
            Self::Planted(value, _) | Self::Sprinkled(value)
                if value.is_infinite() && !format.has_infinity =>
            {
                return None;
            }
            Self::Sprinkled(value) if place % SPRINKLE_GAP == 1 => value,
            Self::Planted(value, at) if place == ((target.count - 1) as f64 * at) as usize => value,
            Self::Masked if !format.has_infinity => return None,
            Self::Masked if place % 67 < 45 && place < target.count * 2 / 3 => f64::NEG_INFINITY,
            Self::Planted(..) | Self::Sprinkled(_) | Self::Masked => ordinary(target.domain, rng),
            Self::Zeros => 0.0 * rng.sign(),
            Self::Subnormal => format.min_normal * rng.between(-1.0, 1.0),
            Self::Ties => [-1.5, 0.0, 2.0][rng.below(3)],
            _ => return None,
        })
    }

    fn integer(self, target: &Target, rng: &mut Rng) -> Option<i128> {
        let (low, high) = target.dtype.exact_integers();
        let mut within =
            |from: i128, to: i128| whole(target.domain, from.max(low)..=to.min(high), rng);
        // Later operands shrink first, so that unsigned differences stay positive.
        Some(match (self, target.calm, target.place) {
            (Self::Ordinary, 0, _) => within(-9, 9),
            (Self::Whole, 0, _) => within(-3, 3),
            (Self::Ordinary | Self::Whole, 1, 0) => within(3, 7),
            (Self::Ordinary | Self::Whole, 1, _) => within(0, 3),
            (Self::Ordinary | Self::Whole, 2, 0) => within(1, 2),
            (Self::Ordinary | Self::Whole, 2, _) => within(0, 1),
            (Self::Ordinary | Self::Whole, ..) => within(0, 1).min(within(0, 1)),
            (Self::Zeros, ..) => 0,
            _ if target.dtype == DType::Bool => return None,
            (Self::Positive, ..) => within(1, 3),
            (Self::Ties, ..) => within(0, 2),
            (Self::Negative, ..) if low < 0 => -1 - rng.below(9) as i128,
            (Self::Large, ..) => {
                let float_bits = [5, 11, 24, 53][target.dtype.size().ilog2() as usize];
                (1 << float_bits) + 1 + 2 * rng.below(4) as i128
            }
            (Self::Sweep, ..) => {
                let top_bit = 1 << rng.below(high.ilog2() as usize + 1);
                let sign = if low < 0 { rng.sign() as i128 } else { 1 };
                sign * (top_bit + rng.below(top_bit as usize) as i128)
            }
            (Self::Extremes, ..) => [low, high, high - 1, low + 1, 1, 2][rng.below(6)],
            _ => return None,
        })
    }
}

fn ordinary(domain: Domain, rng: &mut Rng) -> f64 {
    let value = rng.between(domain.low, domain.high);
    if domain.excludes_zero && value.abs() < 0.25 { value + 0.5f64.copysign(value) } else { value }
}

/// A whole number from `range`, moved into the domain unless that is the default one.
fn whole(domain: Domain, range: std::ops::RangeInclusive<i128>, rng: &mut Rng) -> i128 {
    let (mut low, mut high) = range.into_inner();
    if domain != (Domain { excludes_zero: domain.excludes_zero, ..Domain::DEFAULT }) {
        let least = domain.low.ceil() as i128;
        let greatest = least.max(domain.high.floor() as i128);
        (low, high) = (low.clamp(least, greatest), high.clamp(least, greatest));
    }
    match low + rng.below((high - low + 1) as usize) as i128 {
        0 if domain.excludes_zero => high.max(1),
        value => value,
    }
}
