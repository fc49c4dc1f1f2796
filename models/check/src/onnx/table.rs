//! What the two generated tables have in common.

use opinfo_core::{DType, parse_dtypes};
use serde::Deserialize;

/// Dtypes, which the tables write as names and groups, such as `bool ints f32`.
#[derive(Deserialize)]
#[serde(from = "&str")]
pub struct DTypeList(pub Vec<DType>);

impl From<&str> for DTypeList {
    fn from(text: &str) -> Self {
        let members = |word| parse_dtypes(word).expect("the tables name only dtypes of opinfo");
        Self(text.split_whitespace().flat_map(members).collect())
    }
}

/// The rows of one operator, from a table that is sorted by operator.
pub fn rows_of<'t, R>(rows: &'t [R], operator: &str, name: impl Fn(&R) -> &str) -> &'t [R] {
    let rest = &rows[rows.partition_point(|row| name(row) < operator)..];
    &rest[..rest.partition_point(|row| name(row) == operator)]
}
