//! The values of `OPINFO_BLESS`.

/// How much of what a run measured is written to the claims file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlessLevel {
    /// Claims are updated and stale entries are removed, but no defect is excused.
    Claims,
    /// Defects are recorded too: as constraints, as accepted losses, or as known defects.
    All,
}

impl BlessLevel {
    /// The value of `OPINFO_BLESS` that asks for this level.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claims => "claims",
            Self::All => "all",
        }
    }
}
