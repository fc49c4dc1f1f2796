//! Fits a recipe to the dtype or the block format that a cell gives the codes of its op.

use std::sync::Arc;

use super::recipe::Fill;
use super::{CellReference, Layout, Recipe};
use crate::call::Family;
use crate::op::{Case, Quantized, TiedAxes};

/// Whole blocks may grow a case of opinfo's own to this many elements.
const MOST_ELEMENTS: usize = 1 << 17;

impl Recipe {
    /// The case and the layouts of the recipe in one cell. `None` if it makes no sense there.
    pub(super) fn fitted_to_dtype(&self, cell: &dyn CellReference) -> Option<(Case, Vec<Layout>)> {
        let (mut case, codes) = (self.case.clone(), cell.op().codes_dtype(cell.signature()));
        (cell.op().fit_to_dtype)(&mut case, codes);
        let (layouts, dropped) = self.layouts.split_at(case.operands.len());
        if dropped.iter().any(|&layout| layout != Layout::Contiguous)
            || matches!(self.fill, Fill::One(index, _) if index >= layouts.len())
        {
            return None;
        }
        if codes.block_len() > 1 {
            (case.family == Family::Invalid || case.output_shapes().is_ok()).then_some(())?;
            case = in_whole_blocks(case, codes.block_len())?;
            let most = MOST_ELEMENTS.max(2 * self.case.elements());
            (case.elements() <= if case.is_from_user { Case::MAX_ELEMENTS } else { most })
                .then_some(())?;
        }
        let suits = case.operands.iter().zip(layouts).all(|(slot, layout)| {
            let dtype = cell.dtype_of(&slot.operand);
            dtype.blocks().is_none()
                || layout.keeps_rows(slot.shape.len()) && dtype.bytes_for(&slot.shape).is_some()
        });
        suits.then(|| (case, layouts.to_vec()))
    }
}

/// The case with the last axis of its codes, or else of the operand that it quantizes, rounded up to
/// whole blocks. An invalid case has no dimensions to round, and stays as it is.
fn in_whole_blocks(mut case: Case, block_len: usize) -> Option<Case> {
    let holds_codes =
        case.operands.iter().position(|slot| slot.operand.quantized == Some(Quantized::Codes));
    let index = holds_codes.unwrap_or(0);
    let last = (index, case.operands[index].shape.len().checked_sub(1)?);
    if case.output_shapes().is_ok()
        && let Some(tied) =
            TiedAxes::with_units(&case).iter().find(|tied| tied.axes.contains(&last))
    {
        tied.is_free(&case).then_some(())?;
        case = tied.resized(&case, tied.length.next_multiple_of(block_len));
    }
    // Shrinking then keeps the blocks whole too.
    let name = case.operands[index].operand.name.clone();
    let operands = &mut Arc::make_mut(&mut case.interface).operands;
    Arc::make_mut(operands.iter_mut().find(|operand| operand.name == name)?).block_len = block_len;
    Some(case)
}
