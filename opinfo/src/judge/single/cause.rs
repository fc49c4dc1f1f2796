//! Names the likely cause of the misses of one result. Each cause has its own evidence, and the
//! most specific comes first.

use super::cluster::{Cluster, clusters};
use super::patterns::Errors;
use super::{Circumstances, Measurer, widened};
use crate::judge::accept::looks_overflowed;
use crate::judge::scan::Miss;
use crate::judge::values::Comparison;
use crate::reference::Model;
use crate::tensor::{DType, Tensor};

pub(super) const TRUNCATION: &str = "the results are truncated, and not rounded to nearest";
const ANOTHER_FUNCTION: &str = "it computes another function than the reference: no factor, offset, \
                                shift or lower precision fits the errors";

/// The cause, and whether it is a lower precision.
pub(super) fn likely<M: Measurer>(
    comparison: &Comparison<'_>,
    result: &Tensor,
    misses: &[Miss],
    circumstances: &Circumstances,
    measurer: &mut M,
) -> Result<(String, bool), M::Error> {
    if let Some(cause) = apart_from_precision(comparison, result, misses, circumstances, measurer)?
    {
        return Ok((cause, false));
    }
    Ok(match lower_precision(comparison, misses.len(), result.dtype(), measurer)? {
        Some(precision) => (precision, true),
        None => (ANOTHER_FUNCTION.into(), false),
    })
}

fn apart_from_precision<M: Measurer>(
    comparison: &Comparison<'_>,
    result: &Tensor,
    misses: &[Miss],
    circumstances: &Circumstances,
    measurer: &mut M,
) -> Result<Option<String>, M::Error> {
    let are_mostly = |holds: fn(&Miss) -> bool| {
        10 * misses.iter().filter(|miss| holds(miss)).count() >= 9 * misses.len()
    };
    let clusters = clusters(result.shape(), misses);
    let place = clusters.iter().rev().find_map(of_place);
    let with_place = |cause: &str| {
        place.iter().fold(cause.to_owned(), |cause, place| format!("{cause}; {place}"))
    };
    if circumstances.is_unchanged {
        return Ok(Some("the kernel did not write this operand".into()));
    }
    if circumstances.is_random {
        return Ok(Some(
            "the reference draws random numbers, and the kernel draws others from the same seed"
                .into(),
        ));
    }
    if misses.iter().all(|miss| comparison.expected(*miss).value().is_nan()) {
        return Ok(Some("a NaN of an operand is lost, as in a comparison or a maximum".into()));
    }
    if are_mostly(|miss| looks_overflowed(miss.got))
        && let Some(overflow) = overflow(comparison, measurer)?
    {
        return Ok(Some(overflow));
    }
    if are_mostly(|miss| !miss.got.to_f64().is_finite()) {
        return Ok(Some(with_place(
            "NaN or infinity, as from an overflow, from 0 / 0 or inf - inf, or from unwritten memory",
        )));
    }
    if are_mostly(|miss| miss.got.to_f64() == 0.0) {
        return Ok(Some(with_place(
            "these elements are zero, as if they were never written or were masked out",
        )));
    }
    if comparison.is_truncated(misses, 1) {
        return Ok(Some(TRUNCATION.into()));
    }
    if let Some(relation) = Errors::new(&comparison.answers[0].array, misses).relation() {
        return Ok(Some(with_place(&relation)));
    }
    if let Some(overflow) = overflow(comparison, measurer)? {
        return Ok(Some(overflow));
    }
    Ok(place)
}

fn overflow<M: Measurer>(
    comparison: &Comparison<'_>,
    measurer: &mut M,
) -> Result<Option<String>, M::Error> {
    let (largest, steps) = (measurer.largest_intermediate()?, comparison.dtype);
    let words =
        || format!("a step of the reference reaches {largest:.1e}, which overflows {steps}");
    Ok((largest > comparison.model.steps.max).then(words))
}

fn of_place(cluster: &Cluster) -> Option<String> {
    let axis = cluster.axis;
    Some(match (cluster.is_partial_block(), cluster.all_from()) {
        (true, _) => format!("the last, partial block of axis {axis} is mishandled"),
        _ if cluster.is_one_index() => {
            format!("one index of axis {axis} is mishandled, as by a wrong offset or loop bound")
        }
        (_, Some(first)) => format!(
            "axis {axis} is right only below index {first}, as with a wrong stride, offset or grid size"
        ),
        _ => return None,
    })
}

/// The lower precision whose bound the result meets, if that bound still means something.
fn lower_precision<M: Measurer>(
    comparison: &Comparison<'_>,
    misses: usize,
    dtype: DType,
    measurer: &mut M,
) -> Result<Option<String>, M::Error> {
    let (model, steps) = (comparison.model, comparison.dtype);
    let in_steps = |dtype: DType, words: &str| {
        (
            comparison.judge.reference.model(dtype),
            format!("the errors have the size of rounding {words}"),
        )
    };
    let candidates = match steps {
        DType::F64 => vec![in_steps(DType::F32, "some steps in f32")],
        DType::F32 => vec![
            in_steps(DType::F16, "some steps in f16 or TF32"),
            in_steps(DType::BF16, "some steps in bf16"),
        ],
        _ => vec![(
            Model { sums: model.steps, ..model },
            format!("the errors have the size of a running sum in {steps}. Accumulate in f32"),
        )],
    };
    for (lower, words) in candidates {
        let scan =
            comparison.scan(&widened(comparison.answers.clone(), 1, &lower, dtype, measurer)?);
        // One round leaves a few jumps unseen, but it must explain nearly all the misses.
        let unexplained = (comparison.answers[0].array.len() / 1000).min(misses / 10);
        if scan.misses.len() <= unexplained && scan.is_conclusive() {
            return Ok(Some(words));
        }
    }
    Ok(None)
}
