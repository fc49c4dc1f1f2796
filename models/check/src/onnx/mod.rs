//! What ONNX allows of each operator, and which of that ONNX Runtime loads.
//!
//! `models/check/generate` writes the two tables from the packages themselves.

pub mod kernels;
pub mod rules;
mod schema;

use opinfo_core::DType;
use serde::Deserialize;

pub use schema::Schema;

/// A set of dtypes. The tables write it as names and groups, such as `bool ints f32`.
#[derive(Deserialize)]
#[serde(from = "&str")]
struct DTypes(Vec<DType>);

impl From<&str> for DTypes {
    fn from(text: &str) -> Self {
        let members = |word: &str| match word {
            "ints" => DType::INTS.to_vec(),
            "floats" => DType::FLOATS.to_vec(),
            name => vec![name.parse().expect("the tables name only dtypes of opinfo")],
        };
        Self(text.split_whitespace().flat_map(members).collect())
    }
}

/// The rows of one operator, from a table that is sorted by operator.
fn rows_of<'t, R>(rows: &'t [R], operator: &str, name: impl Fn(&R) -> &str) -> &'t [R] {
    let rest = &rows[rows.partition_point(|row| name(row) < operator)..];
    &rest[..rest.partition_point(|row| name(row) == operator)]
}
