//! Keeps derived cases within what a reference can compute in a moment.
//!
//! The axes of attention name its sequence once, but its work grows with the square of that length.
//! A reference that loops over a dimension in Python is slow in another way. Neither shows in the
//! description, so the growth is measured on three small cases.

use super::lengths::{named_dimensions, stretched};
use super::{Recipe, SampleSource};
use crate::op::{Case, TiedAxes};

/// The most work for one run of a reference, in elements written. A sample can take fifty runs.
const MOST_WORK: f64 = (1 << 23) as f64;
/// The shortest of the three lengths at which the work is measured. Each next one is twice as long.
const SHORTEST: usize = 16;

/// The longest that a derived case may make each of some dimensions, by its index.
#[derive(Default)]
pub(super) struct Longest(Vec<(usize, usize)>);

impl Longest {
    pub fn of(basics: &[Case], source: &SampleSource<'_>) -> Self {
        let op = source.in_f32.op();
        if op.measure.is_none() || op.elementwise {
            return Self::default();
        }
        let limit =
            |(case, tied): (&Case, TiedAxes)| Some((tied.dimension, longest(case, &tied, source)?));
        Self(named_dimensions(basics).into_iter().filter_map(limit).collect())
    }

    pub fn admits(&self, case: &Case) -> bool {
        let is_short =
            |&(dimension, most): &(usize, usize)| match case.interface.dimensions.get(dimension) {
                Some(named) => case.length_of(&named.name).is_none_or(|length| length <= most),
                None => TiedAxes::all(case).iter().all(|tied| tied.length <= most),
            };
        self.0.iter().all(is_short)
    }
}

fn longest(case: &Case, dimension: &TiedAxes, source: &SampleSource<'_>) -> Option<usize> {
    let (unit, is_valid) =
        (SHORTEST.next_multiple_of(dimension.step), |case: &Case| source.is_valid(case));
    let work = |units: usize| {
        let case = Some(stretched(case, dimension, units * unit, &is_valid)).filter(is_valid)?;
        let sample = Recipe::ordinary(&case).drawn(&*source.in_f32, 0, 0)?;
        Some(source.in_f32.work_of(&sample)? as f64)
    };
    let units = affordable_units([work(1)?, work(2)?, work(4)?])?;
    Some(units.saturating_mul(unit).max(dimension.length))
}

/// Fits a parabola to the work at 1, 2 and 4 units of length, and finds where it reaches the limit.
/// `None` if the work does not grow.
fn affordable_units([one, two, four]: [f64; 3]) -> Option<usize> {
    let square = (((four - two) / 2.0 - (two - one)) / 3.0).max(0.0);
    let linear = (two - one - 3.0 * square).max(0.0);
    let units = 2.0 * MOST_WORK / (linear + (linear * linear + 4.0 * square * MOST_WORK).sqrt());
    units.is_finite().then_some((units as usize).max(4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_follows_the_growth_of_the_work() {
        let units = |work: fn(f64) -> f64| affordable_units([1.0, 2.0, 4.0].map(work));
        assert_eq!(units(|n| 500.0 + 32.0 * n), Some(1 << 18));
        assert_eq!(units(|n| 500.0 + 32.0 * n * n), Some(1 << 9));
        assert_eq!(units(|_| 500.0), None);
    }
}
