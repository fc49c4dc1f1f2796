//! The `huge` family: calls with over 2^31 elements.
//!
//! Along a batch dimension, repeated operands give a repeated result. So a sample has a few rows,
//! the worker repeats them, and it returns each row from another place in the result.

use super::lengths::{innermost, stretched};
use super::pattern::Pattern;
use super::recipe::Fill;
use super::values::named;
use super::{CellReference, IsValid, Manner, Recipe, Sample, SampleSource};
use crate::call::{Family, Input, Repetition};
use crate::op::{Case, Delivery, DimensionRole, TiedAxes};
use crate::reference::Answer;

/// An offset that wraps at a power of two lands in another of this many rows.
const ROWS: usize = 5;
/// Rows of this length take a kernel less time for each element than short ones.
const WIDTH: usize = 515;
const PAST_I32: usize = 1 << 31;
/// The most bytes of a call's operands and results together.
const MOST_BYTES: usize = 13 << 30;

/// One recipe, from the first `basic` case that can be repeated.
pub(super) fn recipe(
    basics: &[Case],
    source: &SampleSource<'_>,
    is_valid: IsValid<'_>,
) -> Option<Recipe> {
    let op = source.in_f32.op();
    if op.delivery != Delivery::Returned || op.interface.written().next().is_some() {
        return None;
    }
    let repeatable = |basic: &Case| {
        let rows = TiedAxes::free(basic).into_iter().find(is_leading_batch)?;
        let wide = innermost(basic).filter(|inner| *inner != rows);
        let wide = wide
            .map(|inner| stretched(basic, &inner, WIDTH.next_multiple_of(inner.step), is_valid));
        let case = wide.filter(is_valid).unwrap_or_else(|| basic.clone());
        let case = TiedAxes::free(&case).into_iter().find(is_leading_batch)?.resized(&case, ROWS);
        let whole = repeated(&case)?.1;
        let is_taken = whole.elements() <= source.largest_sample
            && source.limits.iter().all(|limit| limit.admits(&whole));
        (is_taken && is_valid(&case)).then_some(case)
    };
    let case = basics.iter().find_map(repeatable)?;
    let recipe = named(&case, Family::Huge, "repeated", Fill::All(Pattern::Ordinary));
    Some(Recipe { manner: Manner::Repeated, ..recipe })
}

fn is_leading_batch(tied: &TiedAxes) -> bool {
    tied.role == Some(DimensionRole::Batch) && tied.axes.iter().all(|&(_, axis)| axis == 0)
}

/// How a case is repeated, and the case that it then is. `None` unless each result repeats with it.
pub(crate) fn repeated(case: &Case) -> Option<(Repetition, Case)> {
    let rows = TiedAxes::free(case).into_iter().find(is_leading_batch)?;
    let outputs = |case: &Case| case.output_shapes().ok()?.into_iter().collect::<Option<Vec<_>>>();
    let parts = outputs(case)?;
    let operands = rows.axes.iter().map(|&(index, _)| &case.operands[index].shape);
    let largest = operands.chain(&parts).map(|shape| shape.iter().product::<usize>()).max()?;
    // One copy spans element 2^31, and two more follow it.
    let times = PAST_I32.checked_div(largest)? + 3;
    let whole = rows.resized(case, ROWS * times);
    let repeats = |(part, whole): (&Vec<usize>, Vec<usize>)| {
        part.first() == Some(&ROWS) && whole == [&[ROWS * times], &part[1..]].concat()
    };
    (rows.length == ROWS && parts.iter().zip(outputs(&whole)?).all(repeats)).then_some(())?;
    let copies: [usize; ROWS] = [0, times / 2, times - 3, times - 2, times - 1];
    let name = |&(index, _): &(usize, usize)| case.operands[index].operand.name.clone();
    let repetition = Repetition {
        inputs: rows.axes.iter().map(name).collect(),
        times,
        rows: copies.iter().enumerate().map(|(row, copy)| copy * ROWS + row).collect(),
    };
    Some((repetition, whole))
}

/// Whether the repeated call stays within the limit on memory, and the reference agrees that the
/// answer repeats. It does not in an op that depends on positions, as `tril` does.
pub(super) fn can_be_sent(cell: &dyn CellReference, sample: &Sample) -> bool {
    let Some((repetition, whole)) = repeated(&sample.case) else { return false };
    if sample.tensors.iter().any(|tensor| tensor.dtype().is_packed()) {
        return false;
    }
    let count = |shape: &Vec<usize>| shape.iter().product::<usize>();
    let operands = whole.operands.iter().zip(&sample.tensors);
    let operands = operands.map(|(slot, tensor)| count(&slot.shape) * tensor.dtype().size());
    let outputs = whole.output_shapes().unwrap_or_default();
    let results =
        outputs.iter().flatten().map(|shape| count(shape) * cell.signature().dtype.size());

    let (twice, mut doubled) = (Repetition { times: 2, ..repetition }, sample.clone());
    for (index, (operand, tensor, _)) in sample.operands().enumerate() {
        doubled.set(index, twice.whole(&Input::new(&operand.name, tensor.clone())).into_owned());
    }
    let bits = |sample: &Sample, times: usize| {
        let of_answer = |answer: &Answer| {
            Vec::from_iter(answer.array.values().iter().map(|x| x.to_bits())).repeat(times)
        };
        cell.forward_answers(sample)
            .ok()
            .map(|answers| Vec::from_iter(answers.iter().map(of_answer)))
    };
    operands.chain(results).sum::<usize>() <= MOST_BYTES && bits(sample, 2) == bits(&doubled, 1)
}
