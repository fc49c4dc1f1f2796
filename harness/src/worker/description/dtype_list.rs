//! A list of dtypes in a description.

use opinfo_core::{DType, parse_dtypes};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// A JSON list of the names of dtypes. When it is read, a name may also be a group such as
/// `floats`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DTypeList(pub Vec<DType>);

impl<'de> Deserialize<'de> for DTypeList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let names = Vec::<String>::deserialize(deserializer)?;
        let groups: Result<Vec<_>, _> = names.iter().map(|name| parse_dtypes(name)).collect();
        Ok(Self(groups.map_err(D::Error::custom)?.concat()))
    }
}
