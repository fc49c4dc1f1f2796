//! Suggests another dtype for the nodes whose cell blocks the model or has defects.

use opinfo_core::{Cell, DType, Signature};

use super::behavior;
use super::device::DeviceCells;
use crate::report::Fix;

/// The smallest change that makes the nodes of a blocking cell run and give right answers.
pub fn for_blocking_cell(cells: &DeviceCells<'_>, cell: &Cell) -> Option<Fix> {
    let (dtype, loss) = match &cell.suggested_cast {
        Some(cast) => match &cast.role {
            Some(role) => return Some(Fix::CastRole { role: role.clone(), to: cast.to }),
            None => (cast.to, cast.loss.clone()),
        },
        None => {
            let (from, to) = (cell.signature.dtype, working_dtype(cells, cell, |_| true)?);
            let loses_values = !to.holds_all_of(from);
            (to, loses_values.then(|| format!("{to} does not hold every value of {from}")))
        }
    };
    Some(if is_cast(cell) { Fix::CastThrough { dtype, loss } } else { Fix::Keep { dtype, loss } })
}

/// For a cell that runs but has defects: keeping the op in a wider dtype that has none.
pub fn for_defects(cells: &DeviceCells<'_>, cell: &Cell) -> Option<Fix> {
    let from = cell.signature.dtype;
    let is_wider = |to: DType| to != from && to.holds_all_of(from);
    let dtype = working_dtype(cells, cell, |other| {
        behavior::defects(other).is_empty() && is_wider(other.signature.dtype)
    })?;
    (!is_cast(cell)).then_some(Fix::Keep { dtype, loss: None })
}

fn is_cast(cell: &Cell) -> bool {
    cell.signature.with.contains_key("to")
}

/// A dtype in which the cell's op is right on ordinary input, and whose cell `is_acceptable`.
fn working_dtype(
    cells: &DeviceCells<'_>,
    cell: &Cell,
    is_acceptable: impl Fn(&Cell) -> bool,
) -> Option<DType> {
    let candidates: &[DType] = match cell.signature.dtype {
        from if from.is_float() => &[DType::F32, DType::F64],
        from if from.is_complex() => &[],
        _ => &[DType::I64],
    };
    candidates.iter().copied().find(|&dtype| {
        // The cast that the fix suggests is made of every float operand.
        let mut signature = Signature { dtype, with: cell.signature.with.clone() };
        signature.with.retain(|_, own| is_cast(cell) || !(own.is_float() && dtype.is_float()));
        cells.get(&cell.op, &signature).is_some_and(|other| {
            !behavior::blocks(other) && cells.why_uncertain(other).is_none() && is_acceptable(other)
        })
    })
}
