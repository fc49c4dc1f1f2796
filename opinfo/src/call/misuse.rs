//! Mistakes in how an adapter or a reference uses opinfo.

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
