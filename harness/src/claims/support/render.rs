//! Puts together the text of `SUPPORT.md`.

use std::path::Path;

use opinfo_reports::formats::markdown::SupportMatrix;

use super::file::{file_name, origin_comment};
use super::marks::matrix_entries;
use super::notes;
use crate::claims::model::Claims;
use crate::claims::record::Record;
use crate::suite::Catalog;

/// The text of `SUPPORT.md` for the claims that were read from `claims_path`.
pub fn render(claims: &Claims, catalog: &Catalog, claims_path: &Path) -> String {
    // Because the text names the record, it is out of date in a checkout that lacks the record.
    let record = file_name(&Record::path(claims_path));
    let (devices, unclaimed_devices): (Vec<&str>, _) =
        catalog.devices.keys().map(String::as_str).partition(|device| claims.names_device(device));
    let trials = catalog.trials().filter(|(device, _)| devices.contains(device));
    let matrix = SupportMatrix {
        backend: &catalog.backend,
        entries: trials
            .flat_map(|(device, op)| matrix_entries(device, op, claims, catalog))
            .collect(),
        record: (!claims.record.sections.is_empty()).then_some(&record),
        unclaimed_devices,
        conditional: notes::conditional_claims(claims, catalog),
        constraints: notes::constraints(claims),
        workarounds: notes::workarounds(claims, catalog),
        returns: notes::returns(claims, catalog),
        differences: notes::differences(claims),
        known: notes::known_defects(claims),
        skipped: notes::skips(claims, catalog),
        not_covered: catalog.not_covered.clone(),
    };
    matrix.render() + &origin_comment(claims_path)
}
