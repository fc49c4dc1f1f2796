//! Grades the cells of a run and explains the grades. Every report format takes its words from here.
//!
//! - A [`Grade`] is one of six words. It says how a cell does on ordinary input.
//! - A [`Mark`] is what a grid shows: a grade's symbol, and perhaps a [`Sign`], `!` or `*`.
//! - An [`Effect`] says exactly what one finding does, such as "hangs on strided operands".
//! - A [`Cause`] groups the findings that have one explanation.
//! - [`notes`] has the sentences that stand beside a mark.
//!
//! "Grades" in `docs/reference/reports.md` explains these to users.

pub mod about;
mod causes;
mod effect;
mod entry;
pub mod gate;
mod grade;
mod mark;
pub mod notes;

pub use causes::Cause;
pub use effect::{Effect, InputKind};
pub use entry::{Legend, MatrixEntry, SKIP_MEANING, SKIP_SYMBOL, codes_of};
pub use grade::Grade;
pub use mark::{Mark, Sign};
