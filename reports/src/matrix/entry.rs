//! The entries of a support matrix, and the legend that explains their marks.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Pass, Signature};

use super::grade::Grade;
use super::mark::{Mark, Sign};
use crate::results::{Results, Skipped};

/// What a grid shows for a skipped cell, which has no grade.
pub const SKIP_SYMBOL: &str = "skip";
/// What a legend says about [`SKIP_SYMBOL`].
pub const SKIP_MEANING: &str = "not probed, for a stated reason";

/// A cell as a grid shows it, whether it was measured, skipped or only claimed.
#[derive(Debug, Clone, Copy)]
pub struct MatrixEntry<'a> {
    /// The device's name.
    pub device: &'a str,
    /// The op's name.
    pub op: &'a str,
    /// The heading that the op is listed under.
    pub group: &'a str,
    /// Forward or backward.
    pub pass: Pass,
    /// The dtypes.
    pub signature: &'a Signature,
    /// The cell's mark, or `None` if the cell was skipped.
    pub mark: Option<Mark>,
}

impl<'a> MatrixEntry<'a> {
    /// An entry for each of `results.cells`, followed by one for each of `results.skipped`.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let probed = results.cells.iter().map(|cell| Self::probed(results, cell));
        probed.chain(results.skipped.iter().map(|skip| Self::skipped(results, skip))).collect()
    }

    /// The entry of one of `results.cells`.
    pub fn probed(results: &'a Results, cell: &'a Cell) -> Self {
        let Cell { device, op, pass, signature, .. } = cell;
        let mark = Some(Mark::of_cell(cell));
        Self { device, op, group: results.group_of(op), pass: *pass, signature, mark }
    }

    /// The entry of one of `results.skipped`.
    pub fn skipped(results: &'a Results, skip: &'a Skipped) -> Self {
        let Skipped { device, op, pass, signature, .. } = skip;
        Self { device, op, group: results.group_of(op), pass: *pass, signature, mark: None }
    }

    /// The mark's symbol, or [`SKIP_SYMBOL`].
    pub fn symbol(&self) -> String {
        self.mark.map_or_else(|| SKIP_SYMBOL.to_owned(), Mark::symbol)
    }

    /// Whether the entry is refused or, in `SUPPORT.md`, not claimed. Grids leave out the columns
    /// that hold nothing else.
    pub fn is_refused(&self) -> bool {
        self.mark.is_some_and(|mark| mark.grade == Grade::Refused)
    }

    /// For a quantized op on float data, the dtype or the block format of its codes.
    pub fn codes(&self) -> Option<DType> {
        codes_of(self.group, self.signature)
    }

    /// Whether the signature gives some operand or result a dtype of its own.
    pub fn has_mixed_dtypes(&self) -> bool {
        !self.signature.with.is_empty()
    }
}

/// For an op of this group that is quantized and has float data, the dtype or the block format of its
/// codes.
pub fn codes_of(group: &str, signature: &Signature) -> Option<DType> {
    let is_on_floats = group == "quantized" && DType::FLOATS.contains(&signature.dtype);
    signature.with.values().next().copied().filter(|_| is_on_floats)
}

/// The grades and signs that a report uses, and so has to explain.
#[derive(Default)]
pub struct Legend {
    grades: BTreeSet<Grade>,
    signs: BTreeSet<Sign>,
    has_skip: bool,
}

impl Legend {
    /// The legend of some marks, where `None` stands for a skipped cell.
    pub fn of(marks: impl IntoIterator<Item = Option<Mark>>) -> Self {
        let mut legend = Self::default();
        for mark in marks {
            legend.grades.extend(mark.map(|mark| mark.grade));
            legend.signs.extend(mark.and_then(|mark| mark.sign));
            legend.has_skip |= mark.is_none();
        }
        legend
    }

    /// Each symbol with its explanation.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        self.rows_with(|grade| format!("{grade}: {}", grade.meaning()))
    }

    /// Like [`rows`](Self::rows), with another explanation of the grades.
    pub fn rows_with(&self, explain: impl Fn(Grade) -> String) -> Vec<(&'static str, String)> {
        let grades = self.grades.iter().map(|&grade| (grade.symbol(), explain(grade)));
        let explain_sign =
            |sign: &Sign| (sign.symbol(), format!("after a mark: {}", sign.meaning()));
        let skip = self.has_skip.then(|| (SKIP_SYMBOL, SKIP_MEANING.to_owned()));
        grades.chain(self.signs.iter().map(explain_sign)).chain(skip).collect()
    }
}
