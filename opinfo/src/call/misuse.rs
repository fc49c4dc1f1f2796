//! Mistakes in how an adapter or a reference uses opinfo.

/// The payload that unwinds out of a kernel whose adapter, not whose library, is at fault.
#[derive(Debug)]
pub struct Misuse(pub String);

impl Misuse {
    /// Unwinds without calling the panic hook.
    pub fn raise(message: impl std::fmt::Display) -> ! {
        std::panic::resume_unwind(Box::new(Self(message.to_string())))
    }
}
