//! Says where in a result the misses lie.

use crate::judge::scan::Miss;
use crate::tensor::{strides, unravel};

/// A cluster is named only if scattered misses would form it less often than this.
const BY_CHANCE: f64 = 1e-3;
/// An index with under this share of the misses of the worst index does not belong to the cluster.
const STRAY: f64 = 0.1;
/// A cluster holds at least this share of all misses.
const MOST: f64 = 0.9;
const MOST_LISTED: usize = 6;

/// The indices of one axis that hold nearly all misses.
pub(super) struct Cluster {
    pub axis: usize,
    length: usize,
    indices: Vec<usize>,
    holds_all: bool,
}

pub(super) fn clusters(shape: &[usize], misses: &[Miss]) -> Vec<Cluster> {
    let cluster = |(axis, (&length, stride)): (usize, (&usize, usize))| {
        let mut counts = vec![0_usize; length];
        misses.iter().for_each(|miss| counts[miss.position / stride % length] += 1);
        let least = (STRAY * *counts.iter().max()? as f64).max(1.0);
        let indices = Vec::from_iter((0..length).filter(|&index| counts[index] as f64 >= least));
        let held: usize = indices.iter().map(|&index| counts[index]).sum();
        let cluster = Cluster { axis, length, indices, holds_all: held == misses.len() };
        // There are `length` places for a block, and for each other index that lies apart.
        let (size, places) = match cluster.block() {
            Some([first, last]) => (last + 1 - first, 1),
            None if cluster.period().is_some() => (cluster.indices.len(), 2),
            None => (cluster.indices.len(), cluster.indices.len()),
        };
        let chance =
            (size as f64 / length as f64).ln() * held as f64 + (length as f64).ln() * places as f64;
        (held as f64 >= MOST * misses.len() as f64 && chance < BY_CHANCE.ln()).then_some(cluster)
    };
    shape.iter().zip(strides(shape)).enumerate().filter_map(cluster).collect()
}

impl Cluster {
    /// The first and the last index, if the cluster fills most of that range.
    fn block(&self) -> Option<[usize; 2]> {
        let (first, last) = (*self.indices.first()?, *self.indices.last()?);
        (3 * self.indices.len() >= 2 * (last + 1 - first) && self.period().is_none())
            .then_some([first, last])
    }

    /// The distance between the indices, if it is always the same and they span the axis.
    fn period(&self) -> Option<usize> {
        let [first, second, .., last] = self.indices[..] else { return None };
        let period = second - first;
        let is_even = self.indices.windows(2).all(|pair| pair[1] - pair[0] == period);
        (is_even && period > 1 && last + period >= self.length).then_some(period)
    }

    /// Whether the cluster is all that follows the last multiple of some block size, of 8 or more.
    pub fn is_partial_block(&self) -> bool {
        self.all_from().is_some_and(|first| {
            let block = first & first.wrapping_neg();
            block >= 8 && self.length - first < block
        })
    }

    pub fn is_one_index(&self) -> bool {
        self.indices.len() == 1
    }

    /// The first index, if the cluster is everything from there on.
    pub fn all_from(&self) -> Option<usize> {
        self.block().filter(|&[_, last]| last + 1 == self.length).map(|[first, _]| first)
    }

    fn describe(&self) -> String {
        let (length, count, first) = (self.length, self.indices.len(), self.indices[0]);
        let indices = match (self.block(), self.period()) {
            _ if count == 1 && first + 1 == length => format!("the last index, {first},"),
            _ if count == 1 => format!("index {first}"),
            (Some([_, last]), _) if last + 1 == length => {
                format!("the last {} indices, {first} to {last},", length - first)
            }
            (Some([_, last]), _) => format!("indices {first} to {last}"),
            (_, Some(period)) => {
                format!("indices {first}, {} and so on in steps of {period}", first + period)
            }
            _ => {
                let listed = self.indices.iter().take(MOST_LISTED).map(usize::to_string);
                let more = if count > MOST_LISTED {
                    format!(" and {} more", count - MOST_LISTED)
                } else {
                    String::new()
                };
                format!("indices {}{more}", Vec::from_iter(listed).join(", "))
            }
        };
        format!(
            "{} at {indices} of axis {}",
            if self.holds_all { "only" } else { "mostly" },
            self.axis
        )
    }
}

/// "96 of 12384 elements are off, only at the last 32 indices, 4096 to 4127, of axis 1"
pub(super) fn describe(shape: &[usize], misses: &[Miss]) -> String {
    let elements: usize = shape.iter().product();
    let places = Vec::from_iter(clusters(shape, misses).iter().map(Cluster::describe));
    match (misses, places.is_empty()) {
        _ if elements == 1 => "its only element is off".into(),
        ([only], _) => {
            format!("1 of {elements} elements is off, at {:?}", unravel(only.position, shape))
        }
        (_, true) => {
            format!("{} of {elements} elements are off, and they form no cluster", misses.len())
        }
        (_, false) => {
            format!("{} of {elements} elements are off, {}", misses.len(), places.join(", and "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::op::Rng;
    use crate::tensor::Scalar;

    fn places(shape: [usize; 2], mut is_off: impl FnMut(usize, usize) -> bool) -> String {
        let positions = (0..shape[0] * shape[1]).filter(|at| is_off(at / shape[1], at % shape[1]));
        let misses = positions.map(|position| Miss { output: 0, position, got: Scalar::Int(0) });
        describe(&shape, &Vec::from_iter(misses)).split_once(", ").unwrap().1.to_owned()
    }

    #[test]
    fn blocks_single_indices_and_periods_are_named_and_scatter_is_not() {
        assert_eq!(
            places([8, 70], |_, j| j >= 64),
            "only at the last 6 indices, 64 to 69, of axis 1"
        );
        assert_eq!(places([8, 70], |i, _| i == 3), "only at index 3 of axis 0");
        assert_eq!(
            places([8, 70], |_, j| j % 2 == 1),
            "only at indices 1, 3 and so on in steps of 2 of axis 1"
        );
        assert_eq!(
            places([8, 70], |i, j| i == 2 || (i, j) == (5, 0)),
            "mostly at index 2 of axis 0"
        );
        let rng = &mut Rng::new(0, &[]);
        for one_in in [1, 2, 20, 2000] {
            assert_eq!(
                places([64, 512], |_, _| rng.below(one_in) == 0),
                "and they form no cluster"
            );
        }
    }
}
