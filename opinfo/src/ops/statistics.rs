//! Tests that values were drawn independently from a distribution.
//!
//! Each value is first turned into its *share*: the probability of drawing a lesser one. Under the
//! right distribution, the shares are uniform from 0 to 1. The limits come from inequalities that hold
//! for any number of values, so a right kernel fails a test at most once in 10^9 samples.

use crate::op::{Property, Rng};

/// `ln(2 * 10^9)`.
const SURPRISE: f64 = 21.42;
/// About how many values the two tails have together, in the test of tails.
const IN_TAILS: f64 = 128.0;

/// The shares of values that each have a probability of their own. Each gets a place in its range
/// of shares at random.
pub(super) fn spread(ranges: impl Iterator<Item = [f64; 2]>) -> Vec<f64> {
    let rng = &mut Rng::new(0, &["shares"]);
    ranges.map(|[low, high]| rng.between(low, high)).collect()
}

/// The properties of independent uniform shares, of which the dtype may move each by `blur`.
pub(super) fn are_uniform(shares: &[f64], blur: f64) -> [Property; 2] {
    let (mut sorted, count) = (shares.to_vec(), shares.len() as f64);
    sorted.sort_by(f64::total_cmp);
    // The inequality of Dvoretzky, Kiefer and Wolfowitz limits the distance of the two distributions.
    let limit = (SURPRISE / (2.0 * count)).sqrt() + blur + 0.5 / count;
    let fits = sorted
        .iter()
        .enumerate()
        .all(|(rank, share)| (share - (rank as f64 + 0.5) / count).abs() <= limit);
    // Hoeffding's limits the mean of the products of neighbours, which lie within a quarter of zero.
    let is_independent = [1, 2, 8, 16, 256].into_iter().all(|lag| {
        let firsts =
            (0..shares.len().saturating_sub(lag)).filter(|at| (at / lag).is_multiple_of(2));
        let products =
            Vec::from_iter(firsts.map(|at| (shares[at] - 0.5) * (shares[at + lag] - 0.5)));
        let pairs = products.len() as f64;
        products.iter().sum::<f64>().abs() <= (SURPRISE * pairs / 8.0).sqrt() + blur * pairs
    });
    [
        Property::exact(fits, "the values do not follow the distribution"),
        Property::exact(is_independent, "the values depend on their neighbours"),
    ]
}

/// The property that the far tails have their part of the values, by Chernoff's inequality. Rounding
/// may change that part by the factor `blur`.
pub(super) fn has_tails(shares: &[f64], blur: f64) -> Property {
    let each = IN_TAILS / 2.0 / shares.len() as f64;
    let found = shares.iter().filter(|share| share.min(1.0 - **share) < each).count() as f64;
    let [least, most] = [IN_TAILS / blur, IN_TAILS * blur];
    let range = least - (2.0 * SURPRISE * least).sqrt()..=most + (3.0 * SURPRISE * most).sqrt();
    Property::exact(
        each > 0.5 || range.contains(&found),
        "the far tails have too few values, or too many",
    )
}
