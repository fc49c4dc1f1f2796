//! Decides whether what came back for a sample is right.
//!
//! `dtypes.rs` resolves a cell's dtypes, `calls.rs` makes its calls, and `runner.rs` runs its
//! reference. A [`CellJudge`] holds those together.
//!
//! For the judging, start at `verdict.rs`, which checks the outcome, the dtypes and the shapes. `scan.rs`
//! then finds the *misses*: the elements that are outside their error bounds. `severity.rs` decides
//! whether the misses are `imprecise` or `wrong`, and `explain.rs` looks for their cause.
//!
//! [`single`] judges one tensor that is no sample of any cell, for Python's `opinfo.check`. An
//! [`ObservedCall`] is a program's own call of a standard op, for `opinfo audit`.

mod accept;
mod allowances;
mod cache;
mod calls;
mod cell_judge;
mod choices;
mod complex;
mod curve;
mod decoded;
mod differences;
mod dtypes;
mod emulate;
mod estimate;
mod explain;
mod formula;
mod from_end;
mod measured;
mod measuring;
mod mini_floats;
mod observed;
mod plain;
mod properties;
mod remote;
mod runner;
mod scan;
mod severity;
pub mod single;
mod size;
mod slabs;
mod tolerance;
mod truncation;
mod typical;
mod values;
mod verdict;
mod zeros;

pub use cell_judge::CellJudge;
pub(crate) use curve::ErrorCurve;
pub(crate) use explain::Explanation;
pub use observed::{Observation, ObservedCall, ObservedOperand};
pub use remote::evaluate_formula;
pub use tolerance::VacuousTolerance;
pub use verdict::{Failure, Symptom, Verdict};
