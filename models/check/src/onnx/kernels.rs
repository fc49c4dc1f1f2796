//! Which nodes one release of ONNX Runtime loads on the CPU.
//!
//! A cell is measured with one node, under one operator set. The runtime has other kernels for
//! other operator sets, and for the other operators that are checked as the same op.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use opinfo_core::DType;
use serde::Deserialize;

use super::{DTypes, Schema, rows_of};

#[derive(Deserialize)]
pub struct Kernels {
    /// The release.
    pub version: String,
    /// The first and the last operator set that were tried.
    pub oldest: i64,
    pub newest: i64,
    /// The last IR version that it reads.
    pub ir: i64,
    /// The operators that its `float16.py` leaves in f32 by default.
    pub float16_block_list: Vec<String>,
    rows: Vec<Row>,
}

/// It holds from an operator set until the operator's next row.
#[derive(Deserialize)]
struct Row {
    operator: String,
    since: i64,
    /// Each entry has the dtypes of each type variable. `None` if the operator was not tried.
    loads: Option<Vec<BTreeMap<String, DTypes>>>,
}

pub static KERNELS: LazyLock<Kernels> = LazyLock::new(|| {
    serde_json::from_str(include_str!("kernels.json")).expect("the generator writes this form")
});

impl Kernels {
    /// Whether a node loads, if that was tried. An input without a dtype may have any.
    pub fn loads(&self, operator: &str, opset: i64, inputs: &[Option<DType>]) -> Option<bool> {
        let schema = Schema::of(operator, opset)?;
        let rows = rows_of(&self.rows, operator, |row| &row.operator);
        let entries = rows.iter().rfind(|row| row.since <= opset)?.loads.as_ref()?;
        Some(entries.iter().any(|entry| {
            inputs.iter().enumerate().all(|(position, dtype)| {
                let allowed = schema.variable(position).and_then(|variable| entry.get(variable));
                allowed.zip(*dtype).is_none_or(|(allowed, dtype)| allowed.0.contains(&dtype))
            })
        }))
    }
}
