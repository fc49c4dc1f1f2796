//! Checks that `SUPPORT.md` shows the present claims.

use opinfo_reports::files::{self, FileError};

use crate::claims::support;
use crate::messages::failure::{self, FailureMessage};
use crate::run::setup::ClaimsFile;
use crate::suite::Catalog;

/// Says how `SUPPORT.md` is out of date. Returns `None` if it is up to date or does not exist.
pub fn check_support(
    claims_file: &ClaimsFile,
    catalog: &Catalog,
) -> Result<Option<FailureMessage>, FileError> {
    let path = support::path(&claims_file.path, &catalog.backend);
    let Some(text) = files::read(&path)? else { return Ok(None) };
    let wanted = support::render(&claims_file.claims, catalog, &claims_file.path);
    let difference = support::first_difference(&text, &wanted);
    Ok(difference
        .map(|(line, found, wanted)| failure::outdated_support(&path, line, found, wanted)))
}
