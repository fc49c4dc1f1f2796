//! Which nodes one release of ONNX Runtime loads on the CPU.
//!
//! The results alone do not say this. A cell is measured with one operator under one operator set,
//! but the runtime has different kernels for other operator sets, and for the other operators that
//! map to the same standard op.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use opinfo_core::DType;
use serde::Deserialize;

use super::schema::Schema;
use super::table::{DTypeList, rows_of};

#[derive(Deserialize)]
pub struct KernelTable {
    /// The release of ONNX Runtime.
    pub version: String,
    /// The first and the last operator set that were tried.
    pub oldest: i64,
    pub newest: i64,
    /// The newest IR version that the runtime reads.
    pub ir: i64,
    /// The operators that the runtime's `float16.py` leaves in f32 by default.
    pub float16_block_list: Vec<String>,
    rows: Vec<Row>,
}

/// What loads from the operator set `since` up to that of the operator's next row.
#[derive(Deserialize)]
struct Row {
    operator: String,
    since: i64,
    /// The combinations that load, each with the allowed dtypes of every type variable. It is
    /// `None` if the generator could not try the operator.
    loads: Option<Vec<BTreeMap<String, DTypeList>>>,
}

pub static KERNELS: LazyLock<KernelTable> = LazyLock::new(|| {
    serde_json::from_str(include_str!("kernels.json")).expect("the generator writes this form")
});

impl KernelTable {
    /// Whether a node loads, or `None` if the table does not say. An input of unknown dtype is
    /// taken to fit.
    pub fn loads(&self, operator: &str, opset: i64, inputs: &[Option<DType>]) -> Option<bool> {
        let schema = Schema::of(operator, opset)?;
        let rows = rows_of(&self.rows, operator, |row| &row.operator);
        let combinations = rows.iter().rfind(|row| row.since <= opset)?.loads.as_ref()?;
        Some(combinations.iter().any(|combination| {
            inputs.iter().enumerate().all(|(position, dtype)| {
                let allowed =
                    schema.type_variable(position).and_then(|variable| combination.get(variable));
                allowed.zip(*dtype).is_none_or(|(allowed, dtype)| allowed.0.contains(&dtype))
            })
        }))
    }
}
