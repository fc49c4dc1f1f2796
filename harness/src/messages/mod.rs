//! The wording of everything that a run prints. These functions take plain data and return text.
//!
//! | file | text |
//! |---|---|
//! | `failure/` | why one trial fails |
//! | `summary`, `declaration`, `blessing`, `merge`, `interruption` | the lines that end a run |
//! | `notices`, `errors` | single remarks, and the longer errors that end a run |
//! | `commands` | shell commands that repeat a run |
//! | `cells`, `text` | pieces that the others share |

mod blessing;
mod cells;
mod commands;
mod declaration;
pub mod errors;
pub mod failure;
mod interruption;
mod merge;
pub mod notices;
mod summary;
mod text;

pub use blessing::blessing_changes;
pub use commands::{Audience, Commands, shell_words};
pub use declaration::Confirmed;
pub use interruption::InterruptionSummary;
pub use merge::merge_summary;
pub use summary::{BlessingSummary, RunSummary};
pub use text::sanitize;
