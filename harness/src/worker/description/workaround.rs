//! The workarounds of a described op, by which it works in dtypes that its kernel lacks.

use opinfo_core::{DType, DeclaredWorkaround, Workaround};
use serde::{Deserialize, Serialize};

use super::dtype_list::DTypeList;

/// A [`DeclaredWorkaround`] as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkaroundDescription {
    device: String,
    name: String,
    reason: String,
    dtypes: DTypeList,
    cast: Option<DType>,
    roles: Option<Vec<String>>,
    targets: Option<DTypeList>,
    #[serde(default)]
    accept_loss: bool,
    source: Option<String>,
}

impl From<&DeclaredWorkaround> for WorkaroundDescription {
    fn from(declared: &DeclaredWorkaround) -> Self {
        let DeclaredWorkaround { device, workaround, source } = declared.clone();
        Self {
            device,
            name: workaround.name,
            reason: workaround.reason,
            dtypes: DTypeList(workaround.dtypes),
            cast: workaround.cast,
            roles: workaround.roles,
            targets: workaround.targets.map(DTypeList),
            accept_loss: workaround.accepts_loss,
            source: Some(source),
        }
    }
}

impl WorkaroundDescription {
    pub fn into_workaround(self, op_source: &str) -> DeclaredWorkaround {
        let workaround = Workaround {
            name: self.name,
            reason: self.reason,
            dtypes: self.dtypes.0,
            targets: self.targets.map(|targets| targets.0),
            cast: self.cast,
            roles: self.roles,
            accepts_loss: self.accept_loss,
        };
        let source = self.source.unwrap_or_else(|| op_source.into());
        DeclaredWorkaround { device: self.device, workaround, source }
    }
}
