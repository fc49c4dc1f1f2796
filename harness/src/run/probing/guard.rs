//! Turns a problem or a panic in an op's samples or reference into one error that names the op.

use crate::run::error::{OpError, OpPart, OpProblem};
use crate::run::panics::catch_silently;
use crate::suite::Catalog;

/// Runs `work` on a part of an op. An error points to where the op is registered.
pub fn guard<T>(
    catalog: &Catalog,
    op: &str,
    part: impl FnOnce() -> OpPart,
    work: impl FnOnce() -> Result<T, OpProblem>,
) -> Result<T, Box<OpError>> {
    let (result, panic) = catch_silently(work);
    let (panic_location, message) = panic.map(|panic| (panic.location, panic.message)).unzip();
    result.unwrap_or(Err(OpProblem::Panicked { message })).map_err(|problem| {
        let source_line = catalog.ops[op].source.clone();
        Box::new(OpError { source_line, op: op.to_owned(), part: part(), problem, panic_location })
    })
}
