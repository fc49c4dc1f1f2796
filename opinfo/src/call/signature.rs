//! The pass and the dtype signature, which tell apart the cells of one op and device.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::names::named;
use crate::tensor::DType;

/// The direction in which an op is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pass {
    /// The op's results.
    Forward,
    /// The gradients of its operands.
    Backward,
}

named!(Pass, "pass", { Forward => "forward", Backward => "backward" });

/// The dtypes of one call. Shown as `bf16`, or as `f8e4m3,to=f64`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// The dtype of the op's data, not of a mask or an index.
    pub dtype: DType,
    /// The roles that have a dtype of their own. A *role* is a group of operands, such as `weight`
    /// or `index`. A signature without any is called *plain*.
    pub with: BTreeMap<String, DType>,
}

impl Signature {
    /// The signature in which no role varies.
    pub fn plain(dtype: DType) -> Self {
        Self { dtype, with: BTreeMap::new() }
    }

    /// The dtype of the data, and then those of the roles.
    pub fn dtypes(&self) -> impl Iterator<Item = DType> {
        [self.dtype].into_iter().chain(self.with.values().copied())
    }

    /// Gives one role a dtype of its own.
    pub fn with(mut self, role: &str, dtype: DType) -> Self {
        self.with.insert(role.to_owned(), dtype);
        self
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.dtype)?;
        self.with.iter().try_for_each(|(role, dtype)| write!(f, ",{role}={dtype}"))
    }
}
