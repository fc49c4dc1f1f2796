//! Finds the arguments at which a function's result overflows, underflows or stops being defined.
//!
//! Kernels clamp their argument a little before such an edge, and random values seldom fall between
//! the two. The edges are found with the op's own reference, so a user's function gets them too.

use super::{CellReference, Layout, Sample};
use crate::op::Case;
use crate::tensor::{DType, Tensor, power_of_two};

/// Into how many parts each round of the search divides an interval.
const PARTS: usize = 32;
const ROUNDS: usize = 5;
const MOST_EDGES: usize = 8;

/// Where a result lies.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Underflowed,
    Normal,
    Overflowed,
    Undefined,
}

/// Values on both sides of each edge of a case with one operand, from an eighth to a millionth away.
/// `None` if the function has no edge.
pub(super) fn near_edges(case: &Case, cell: &dyn CellReference) -> Option<Vec<f64>> {
    let dtype = cell.signature().dtype;
    let format = dtype.format()?;
    let [least, greatest] = [format.min_normal, format.max].map(|x| x.log2().round() as i32);
    let is_probed = |exponent: &i32| exponent.abs() < 16 || exponent % 8 == 0;
    let sizes = (least..greatest).filter(is_probed).map(power_of_two).chain([format.max]);
    let sizes = Vec::from_iter(sizes);
    let mut rows = [-1.0, 1.0].map(|sign| Vec::from_iter(sizes.iter().map(|x| sign * x))).to_vec();
    for _ in 0..ROUNDS {
        let regions = regions(case, cell, dtype, &rows.concat())?;
        let rows_with_regions = rows.iter().zip(regions.chunks(rows[0].len()));
        let intervals = rows_with_regions.flat_map(|(row, regions)| {
            let changes = (1..row.len()).filter(|&at| regions[at - 1] != regions[at]);
            changes.map(|at| divided(row[at - 1], row[at]))
        });
        rows = intervals.take(MOST_EDGES).collect();
        rows.first()?;
    }
    let around = |row: &Vec<f64>| {
        let (edge, shares) = (row[0], (3..20).map(|bits| power_of_two(-bits)));
        shares.flat_map(move |share| [edge * (1.0 - share), edge * (1.0 + share)])
    };
    Some(rows.iter().flat_map(around).map(|x| x.clamp(-format.max, format.max)).collect())
}

fn divided(start: f64, end: f64) -> Vec<f64> {
    (0..=PARTS).map(|part| start + (end - start) / PARTS as f64 * part as f64).collect()
}

fn regions(
    case: &Case,
    cell: &dyn CellReference,
    dtype: DType,
    arguments: &[f64],
) -> Option<Vec<Region>> {
    let (format, tensor) =
        (dtype.format()?, Tensor::from_floats(dtype, &[arguments.len()], arguments));
    let sample = Sample::new(case.clone(), vec![tensor], vec![Layout::Contiguous]);
    let region = |result: &f64| match result.abs() {
        size if size.is_nan() => Region::Undefined,
        size if size > format.max => Region::Overflowed,
        size if size < format.min_normal => Region::Underflowed,
        _ => Region::Normal,
    };
    let answers = cell.forward_answers(&sample).ok()?;
    let results = &answers.first().filter(|answer| !answer.array.is_integer())?.array;
    Some(results.values().iter().map(region).collect())
}
