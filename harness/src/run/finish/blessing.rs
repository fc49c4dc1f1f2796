//! Writes the claims file, the record and `SUPPORT.md`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use opinfo_core::Cell;
use opinfo_reports::files::{self, DirectoryLock, FileError, saved_like, with_plain_lines};
use opinfo_reports::formats::markdown::SupportMatrix;

use crate::claims::bless::{BlessStage, update_claims, update_record};
use crate::claims::gate::{Gate, GateContext};
use crate::claims::model::Claims;
use crate::claims::record::{Record, render_record};
use crate::claims::support;
use crate::config::Config;
use crate::messages::{BlessingSummary, blessing_changes, notices};
use crate::run::error::RunError;
use crate::run::setup::ClaimsFile;

/// What blessing has changed so far. In a run that does not bless, that stays nothing.
pub struct Blessing<'a> {
    config: &'a Config,
    context: &'a GateContext,
    /// The file as the run found it.
    original: &'a ClaimsFile,
    blessed_claims: Option<Claims>,
    written: BTreeSet<PathBuf>,
    /// One line for each change.
    changes: Vec<String>,
}

impl<'a> Blessing<'a> {
    pub fn new(config: &'a Config, context: &'a GateContext, original: &'a ClaimsFile) -> Self {
        let (written, changes) = Default::default();
        Self { config, context, original, blessed_claims: None, written, changes }
    }

    /// The gate with the claims as they are now.
    pub fn gate(&self) -> Gate<'_> {
        Gate::new(self.context, self.blessed_claims.as_ref().unwrap_or(&self.original.claims))
    }

    /// A CI job must not pass because it blessed, since no one would commit the changed files.
    pub fn fails_in_ci(&self) -> bool {
        self.config.invocation.is_ci && !self.written.is_empty()
    }

    pub fn summary(&self) -> Option<BlessingSummary<'_>> {
        let Self { written, changes, .. } = self;
        let summary = BlessingSummary { written, changes, fails_in_ci: self.fails_in_ci() };
        self.config.settings.bless.map(|_| summary)
    }

    /// Updates the constraints and workarounds from each of `earlier_rounds`, and then everything
    /// else from `cells`. It does nothing unless the run blesses.
    pub fn apply(&mut self, earlier_rounds: &[Vec<Cell>], cells: &[Cell]) -> Result<(), RunError> {
        let Some(level) = self.config.settings.bless else { return Ok(()) };
        let (context, catalog, path) = (self.context, &self.context.catalog, &self.original.path);
        let lock = DirectoryLock::around(path)?;
        let support_path = support::path(path, &catalog.backend);
        // Another process may have blessed since this run began, so the files are read again.
        let before = ClaimsFile::read(path, catalog)?;

        let declarations = earlier_rounds.iter().map(|round| (BlessStage::Declarations, &**round));
        let mut text = before.text.clone();
        for (stage, cells) in declarations.chain([(BlessStage::Claims, cells)]) {
            text = update_claims(level, stage, &text, path, context, cells)?.unwrap_or(text);
        }
        let claims = before.claims_from(&text, catalog)?;
        let record = update_record(level, Gate::new(context, &claims), cells);
        let claims = claims.with_record(record, catalog);

        if text != before.text {
            lock.replace(path, &text)?;
            self.written.insert(path.clone());
        }
        let record_text = render_record(&claims.record);
        self.update_file(&lock, &Record::path(path), &before.record_text, &record_text)?;
        self.update_support(&lock, &support_path, &support::render(&claims, catalog, path))?;

        let [old, new] = [&before.claims, &claims].map(|claims| Gate::new(context, claims));
        self.changes.extend(blessing_changes(old, new, cells));
        self.blessed_claims = Some(claims);
        Ok(())
    }

    fn update_support(
        &mut self,
        lock: &DirectoryLock,
        path: &Path,
        new: &str,
    ) -> Result<(), FileError> {
        let old = files::read(path).ok().flatten().unwrap_or_default();
        // Many projects have a hand-written SUPPORT.md that tells users where to get help.
        if path.exists() && !SupportMatrix::is_generated(&old) {
            self.config.print(&notices::foreign_file_kept(path, &lock.set_aside(path)?));
        }
        self.update_file(lock, path, &old, new)
    }

    /// Gives a generated file a new text, and keeps its line ends. An empty text removes the file.
    fn update_file(
        &mut self,
        lock: &DirectoryLock,
        path: &Path,
        old: &str,
        new: &str,
    ) -> Result<(), FileError> {
        if with_plain_lines(old) != new {
            match new.is_empty() {
                true => lock.remove(path)?,
                false => lock.replace(path, &saved_like(old, new))?,
            }
            self.written.insert(path.to_owned());
        }
        Ok(())
    }
}
