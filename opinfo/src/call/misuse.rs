//! The ways in which opinfo itself ends a kernel or a reference.

/// The panic payload for a mistake in the user's adapter, such as asking for an operand that the op
/// does not have. It is an error of the run, and not a defect of the library.
#[derive(Debug)]
pub struct Misuse(pub String);

impl Misuse {
    /// Unwinds without calling the panic hook.
    pub fn raise(message: impl std::fmt::Display) -> ! {
        std::panic::resume_unwind(Box::new(Self(message.to_string())))
    }
}

/// The panic payload for a call that a binding has no way to pass on. The sample is not covered.
#[derive(Debug)]
pub struct Inexpressible;

impl Inexpressible {
    /// Runs a kernel. `None` if it met such a call. Any other panic goes on.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
            Err(payload) if !payload.is::<Self>() => std::panic::resume_unwind(payload),
            result => result.ok(),
        }
    }

    pub(super) fn raise() -> ! {
        std::panic::resume_unwind(Box::new(Self))
    }
}
