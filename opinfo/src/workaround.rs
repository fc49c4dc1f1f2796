//! Detours by which an op is made to work in a dtype.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::names::named;
use crate::{DType, Signature, Status};

/// A detour by which an op works in some dtypes. opinfo probes with and without it, and fails once
/// it is no longer needed.
///
/// One workaround serves many ops: clone it into each `OpInfo::workaround`.
///
/// ```
/// use opinfo::{DType::*, Workaround};
///
/// let through_bf16 = Workaround::cast("bf16-only", [F32], BF16)
///     .reason("the pooling unit takes only bf16")
///     .accept_loss();
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Workaround(Detour);

/// The content of a [`Workaround`].
#[derive(Debug, Clone, PartialEq)]
pub struct Detour {
    /// The name by which it is turned off, and by which an adapter reads a switch.
    pub name: String,
    /// Why it exists.
    pub reason: String,
    /// The dtypes of the cells that it covers.
    pub dtypes: Vec<DType>,
    /// For an op without plain signatures: the cast targets that it covers; `None` is all.
    pub targets: Option<Vec<DType>>,
    /// The dtype that operands are cast to; `None` makes it a switch.
    pub cast: Option<DType>,
    /// The roles that are cast; `None` is all data.
    pub roles: Option<Vec<String>>,
    /// Whether results may be less exact than the dtype allows.
    pub accepts_loss: bool,
}

impl Workaround {
    /// In these dtypes, the operands are cast to `to`, and the result is cast back. opinfo does the
    /// casts, so the kernel sees only `to`.
    pub fn cast(name: &str, dtypes: impl AsRef<[DType]>, to: DType) -> Self {
        Self(Detour { cast: Some(to), ..Self::switch(name, dtypes).0 })
    }

    /// In these dtypes, the adapter takes another path while `args.switch(name)` is true.
    ///
    /// ```
    /// use opinfo::{DType::F32, Host, OpInfo, Workaround, ops};
    ///
    /// let exp = OpInfo::<Host>::standard(ops::EXP)
    ///     .workaround("npu", Workaround::switch("on-host", [F32]).reason("the npu has no exp"))
    ///     .run(|args| match args.switch("on-host") {
    ///         true => Ok(args["input"].map(f32::exp)?),
    ///         false => Err("the npu has no exp".into()),
    ///     });
    /// ```
    pub fn switch(name: &str, dtypes: impl AsRef<[DType]>) -> Self {
        let (name, dtypes) = (name.to_owned(), dtypes.as_ref().to_vec());
        Self(Detour {
            name,
            reason: String::new(),
            dtypes,
            targets: None,
            cast: None,
            roles: None,
            accepts_loss: false,
        })
    }

    /// Says why it exists. Every workaround needs a reason.
    pub fn reason(mut self, reason: &str) -> Self {
        reason.clone_into(&mut self.0.reason);
        self
    }

    /// Casts only these roles. `input` is the data that no other role names.
    ///
    /// ```
    /// use opinfo::{DType::*, Workaround};
    ///
    /// let narrow = Workaround::cast("narrow-indices", [F32], I32)
    ///     .roles(&["index"])
    ///     .reason("the kernel takes only i32 indices");
    /// ```
    pub fn roles(mut self, roles: &[&str]) -> Self {
        self.0.roles = Some(roles.iter().map(|&role| role.to_owned()).collect());
        self
    }

    /// For the op `cast`: covers only these targets.
    pub fn targets(mut self, targets: impl AsRef<[DType]>) -> Self {
        self.0.targets = Some(targets.as_ref().to_vec());
        self
    }

    /// Accepts results that are less exact than the dtype allows. Reports still show the loss.
    pub fn accept_loss(mut self) -> Self {
        self.0.accepts_loss = true;
        self
    }
}

#[doc(hidden)]
impl From<Workaround> for Detour {
    fn from(workaround: Workaround) -> Self {
        workaround.0
    }
}

impl Detour {
    /// Whether it covers the forward cell of this signature: a plain one, or one of `cast`.
    pub fn covers(&self, signature: &Signature) -> bool {
        let target = signature.with.get("to").filter(|_| signature.with.len() == 1);
        let is_target =
            |target| self.targets.as_ref().is_none_or(|targets| targets.contains(target));
        self.dtypes.contains(&signature.dtype)
            && (signature.with.is_empty() || target.is_some_and(is_target))
    }
}

/// A workaround as one op declares it, in the code or in the claims file.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredWorkaround {
    /// The device.
    pub device: String,
    /// What it does.
    pub detour: Detour,
    /// `file:line`
    pub source: String,
}

/// What probing a cell with and without its workaround showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// The cell is better with it, and loses nothing.
    Needed,
    /// The cell is better with it, but less exact than its dtype allows.
    Lossy,
    /// The cell works as well without it.
    Obsolete,
    /// The cell does not work even with it.
    Insufficient,
}

named!(Need, "need", { Needed => "needed", Lossy => "lossy", Obsolete => "obsolete", Insufficient => "insufficient" });

/// A workaround in one cell. The cell's status and findings are those with it, unless its `basic`
/// samples showed it to be `obsolete` or `insufficient`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkaroundUse {
    /// Its name.
    pub name: String,
    /// Why it exists.
    pub reason: String,
    /// The dtypes that the cell's data is cast to, in turn. A switch has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<DType>,
    /// What probing showed.
    pub need: Need,
    /// The cell's status without it.
    pub native: Status,
    /// Whether the cell works without it.
    pub works_natively: bool,
    /// Whether the cell is claimed without it, too.
    pub claimed_natively: bool,
    /// What is lost if it is `lossy`, or what still fails if it is `insufficient`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether its declaration accepts a loss.
    pub accepts_loss: bool,
}

impl WorkaroundUse {
    /// Whether the cell is better with it.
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

/// "casting index to i64"
impl fmt::Display for SuggestedCast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.role {
            Some(role) => write!(f, "casting {role} to {}", self.to),
            None => write!(f, "casting to {}", self.to),
        }
    }
}
