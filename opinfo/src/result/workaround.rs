//! What a cell records about its workaround, or about a cast that would make it work.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::names::named;
use crate::tensor::DType;

/// What probing a cell with and without its workaround showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// The cell is better with the workaround, and loses nothing.
    Needed,
    /// The cell is better with the workaround, but less exact than its dtype allows.
    Lossy,
    /// The cell works as well without the workaround.
    Obsolete,
    /// The cell does not work even with the workaround.
    Insufficient,
}

named!(Need, "need", { Needed => "needed", Lossy => "lossy", Obsolete => "obsolete", Insufficient => "insufficient" });

/// A workaround in one cell. The cell's status and findings are those measured with the workaround,
/// unless the `basic` samples showed the workaround to be `obsolete` or `insufficient`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkaroundUse {
    /// Its name.
    pub name: String,
    /// Why it exists.
    pub reason: String,
    /// The dtypes that the cell's data is cast to, in turn. A switch has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<DType>,
    /// Whether the cell needs the workaround.
    pub need: Need,
    /// The cell's status without the workaround.
    pub native: Status,
    /// Whether the cell works without the workaround.
    pub works_natively: bool,
    /// Whether the cell is claimed without the workaround, too.
    pub claimed_natively: bool,
    /// What is lost if `need` is `lossy`, or what still fails if it is `insufficient`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether its declaration accepts a loss.
    pub accepts_loss: bool,
}

impl WorkaroundUse {
    /// Whether the cell is better with the workaround.
    pub fn helps(&self) -> bool {
        matches!(self.need, Need::Needed | Need::Lossy)
    }
}

/// The cheapest cast through which a refused cell gives right answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuggestedCast {
    /// The dtype to go through.
    pub to: DType,
    /// The role that is cast, such as `index`; absent for all data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// What that would lose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<String>,
}

/// Writes the cast as in "casting index to i64".
impl fmt::Display for SuggestedCast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.role {
            Some(role) => write!(f, "casting {role} to {}", self.to),
            None => write!(f, "casting to {}", self.to),
        }
    }
}
