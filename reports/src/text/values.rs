//! Writes the names of cells and the sizes of errors as people read them.

use std::collections::BTreeSet;

use opinfo_core::{Pass, Severity, Signature};

use super::lists::{count, short_list};

/// The name of a cell within its trial, as `OPINFO_SAMPLE` takes it: `f32` or `backward/bf16`.
pub fn cell_name(pass: Pass, signature: &Signature) -> String {
    match pass {
        Pass::Forward => signature.to_string(),
        Pass::Backward => format!("backward/{signature}"),
    }
}

/// Lists the names of some cells. Mixed dtypes come last, since few readers look for them.
pub fn cell_names<'a>(cells: impl IntoIterator<Item = (Pass, &'a Signature)>) -> String {
    let sort_key =
        |(pass, signature): (Pass, &'a Signature)| (!signature.with.is_empty(), pass, signature);
    let sorted: BTreeSet<_> = cells.into_iter().map(sort_key).collect();
    short_list(sorted.into_iter().map(|(_, pass, signature)| cell_name(pass, signature)), 16)
}

/// Writes an error in ULPs to about three digits.
pub fn ulps(error: f64) -> String {
    match error {
        0.0 => "0".into(),
        ..10.0 => format!("{error:.2}"),
        ..1e6 => format!("{error:.0}"),
        _ => format!("{error:.1e}"),
    }
}

/// Says how badly a sample fails: `wrong in 3 elements by 0.1 of its scale`.
pub fn severity(Severity { status, size }: Severity) -> String {
    match size {
        Some(size) => {
            let elements = count(size.elements, "element");
            format!("{status} in {elements} by {:?} of its scale", size.error)
        }
        None => status.to_string(),
    }
}
