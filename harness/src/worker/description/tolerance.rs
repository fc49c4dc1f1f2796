//! The tolerances of a described op, which replace the bounds that opinfo derives.

use opinfo_core::{StatedTolerance, Tolerance};
use serde::{Deserialize, Serialize};

use super::dtype_list::DTypeList;

/// One tolerance for several dtypes. Without `device`, it holds on every device.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ToleranceDescription {
    device: Option<String>,
    dtypes: DTypeList,
    #[serde(flatten)]
    tolerance: Tolerance,
}

impl From<&StatedTolerance> for ToleranceDescription {
    fn from(stated: &StatedTolerance) -> Self {
        let StatedTolerance { device, dtype, tolerance } = stated.clone();
        Self { device, dtypes: DTypeList(vec![dtype]), tolerance }
    }
}

impl ToleranceDescription {
    pub fn per_dtype(&self) -> impl Iterator<Item = StatedTolerance> {
        self.dtypes.0.iter().map(|&dtype| StatedTolerance {
            device: self.device.clone(),
            dtype,
            tolerance: self.tolerance,
        })
    }
}
