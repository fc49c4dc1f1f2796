//! The worst error of an elementwise op across the range of its input.

use std::collections::BTreeMap;

use super::CellJudge;
use crate::call::Pass;

/// A curve has a point for each power of two from 2^-12 to 2^8. Outside that range, a new stretch
/// starts only at these exponents.
const FAR_EXPONENTS: [i32; 10] = [-126, -64, -24, -16, 8, 12, 16, 32, 64, 128];

/// For each stretch of inputs, the input with the worst error there, and that error in ULPs.
#[derive(Default)]
pub(crate) struct ErrorCurve(BTreeMap<(bool, i32), [f64; 2]>);

impl ErrorCurve {
    pub(super) fn extend(&mut self, points: impl IntoIterator<Item = [f64; 2]>) {
        let mut points = points.into_iter().filter(|[input, _]| input.is_finite()).peekable();
        while let Some(mut worst) = points.next() {
            // In the `exhaustive` family, neighbours mostly share an exponent. They are merged
            // here, so that the map is seldom touched.
            let (key, first) = (stretch(worst[0]), binade(worst[0]));
            while let Some(point) = points.next_if(|point| binade(point[0]) == first) {
                worst = worse(worst, point);
            }
            self.0.entry(key).and_modify(|known| *known = worse(*known, worst)).or_insert(worst);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.extend(other.0.into_values());
    }

    /// In the order of their inputs.
    pub fn into_points(self) -> Vec<[f64; 2]> {
        let mut points: Vec<_> = self.0.into_values().collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points
    }
}

impl CellJudge<'_> {
    /// Whether the cell records an error curve, as plain forward cells do.
    pub(crate) fn has_error_curve(&self) -> bool {
        self.pass == Pass::Forward && self.signature.with.is_empty()
    }
}

fn worse(first: [f64; 2], second: [f64; 2]) -> [f64; 2] {
    if second[1] > first[1] { second } else { first }
}

/// The sign and the exponent.
#[inline]
fn binade(input: f64) -> (bool, i32) {
    (input < 0.0, (input.abs().to_bits() >> 52) as i32 - 1023)
}

/// The sign and the first exponent of the stretch that an input lies in.
fn stretch(input: f64) -> (bool, i32) {
    let (is_negative, exponent) = binade(input);
    let start = match exponent {
        -12..8 => Some(exponent),
        _ => FAR_EXPONENTS.into_iter().rfind(|&start| start <= exponent),
    };
    (is_negative, start.unwrap_or(i32::MIN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stretch_keeps_its_worst_point() {
        let mut curve = ErrorCurve::default();
        curve.extend([[1.5, 0.5], [-1.5, 0.1], [1.25, 3.0], [1e20, 1.0], [1e30, 2.0], [2.0, 0.0]]);
        curve.extend([[f64::NAN, 9.0], [1.75, 1.0]]);
        assert_eq!(curve.into_points(), [[-1.5, 0.1], [1.25, 3.0], [2.0, 0.0], [1e30, 2.0]]);
    }
}
