//! Finds and reads the claims file and its record.

use std::path::{Path, PathBuf};

use opinfo_reports::files;

use crate::claims::model::Claims;
use crate::claims::read::read_claims;
use crate::claims::record::{Record, read_record};
use crate::config::Config;
use crate::run::error::RunError;
use crate::suite::Catalog;

/// The claims file and the record, as they were when they were read.
pub struct ClaimsFile {
    pub path: PathBuf,
    pub exists: bool,
    /// It is empty if the file does not exist.
    pub text: String,
    pub record_text: String,
    /// The claims of the file and of the code, with the record.
    pub claims: Claims,
}

impl ClaimsFile {
    /// Reads the file that the run is to check. `claims.toml` may be missing, since all claims can
    /// be in the code. A file that the user names must exist, unless the run blesses.
    pub fn of_run(config: &Config, catalog: &Catalog) -> Result<Self, RunError> {
        let Some(path) = config.given_claims_path() else {
            return Self::read(&config.invocation.package_dir.join("claims.toml"), catalog);
        };
        // The pytest plugin passes a test file's usual claims file.
        let is_from_user = !config.invocation.is_pytest() || config.settings.claims_path.is_some();
        if is_from_user && config.settings.bless.is_none() && files::read(path)?.is_none() {
            let by_flag = config.flags.claims_path.is_some();
            let given_by = if by_flag { "--claims" } else { "OPINFO_CLAIMS" };
            return Err(RunError::NoClaimsFile { given_by, path: path.to_owned() });
        }
        Self::read(path, catalog)
    }

    pub fn read(path: &Path, catalog: &Catalog) -> Result<Self, RunError> {
        let text = files::read(path)?;
        let (exists, text) = (text.is_some(), text.unwrap_or_default());
        let record_path = Record::path(path);
        let record_text = files::read(&record_path)?.unwrap_or_default();
        let record = read_record(&record_text, &record_path)?;
        let claims = read_claims(&text, path, catalog)?.with_record(record, catalog);
        Ok(Self { path: path.to_owned(), exists, text, record_text, claims })
    }

    /// The claims that the file would give if it had another text, with the same record.
    pub fn claims_from(&self, text: &str, catalog: &Catalog) -> Result<Claims, RunError> {
        Ok(read_claims(text, &self.path, catalog)?.with_record(self.claims.record.clone(), catalog))
    }
}
