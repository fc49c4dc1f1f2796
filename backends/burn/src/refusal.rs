//! Turns the panics by which burn refuses a call into errors.

use std::fmt::Arguments;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Refuses a call that burn's types rule out, in the way that burn refuses the others.
pub fn refuse(reason: Arguments) -> ! {
    panic!("{reason}")
}

/// Turns a panic into an error. opinfo would replace the worker after each new kind of panic, and
/// with it every shader that it has compiled.
pub fn caught<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().cloned();
        let text = formatted.or_else(|| payload.downcast_ref::<&str>().map(|&text| text.into()));
        // Any other payload is opinfo's, and says that a binding misused it.
        let text = text.unwrap_or_else(|| resume_unwind(payload));
        // burn's first line is often a mere heading.
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    })
}
