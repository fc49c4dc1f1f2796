//! Writes the claims file, the record and `SUPPORT.md` after the last trial.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use opinfo_core::Cell;
use opinfo_reports::markdown::Support;

use super::Session;
use crate::claims::bless::Stage;
use crate::claims::file::{Claims, Record};
use crate::claims::gate::Gate;
use crate::claims::support;
use crate::messages;
use opinfo_reports::files::{self, DirLock, saved_like, with_plain_lines};

pub struct Blessing<'a> {
    session: &'a Session,
    /// The claims as blessing left them.
    claims: Option<Claims>,
    pub written: BTreeSet<PathBuf>,
    /// A line for each thing that it changed.
    pub changes: Vec<String>,
}

impl<'a> Blessing<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, claims: None, written: BTreeSet::new(), changes: Vec::new() }
    }

    pub fn gate(&self) -> Gate<'_> {
        let before = self.session.gate();
        Gate { claims: self.claims.as_ref().unwrap_or(before.claims), ..before }
    }

    /// Does nothing unless the run blesses. It reads the files again under the lock, since another
    /// process may have blessed meanwhile.
    pub fn apply(&mut self, superseded: &[Vec<Cell>], cells: &[Cell]) -> Result<(), String> {
        let Session { claims_path: path, conditions, settings, .. } = self.session;
        let (Some(bless), catalog) = (settings.bless, &conditions.catalog) else { return Ok(()) };
        let lock = DirLock::around(path)?;
        let (record_path, support_path) = (&Record::path(path), &self.session.support_path());
        let original = files::read(path)?.unwrap_or_default();
        let old_record = files::read(record_path)?.unwrap_or_default();
        let record = Record::read(&old_record, record_path)?;
        let before = Claims::read(&original, path, catalog)?.with_record(record.clone(), catalog);

        let mut text = original.clone();
        for cells in superseded {
            text = bless.mend(Stage::Declarations, &text, path, conditions, cells)?.unwrap_or(text);
        }
        text = bless.mend(Stage::Claims, &text, path, conditions, cells)?.unwrap_or(text);
        let claims = Claims::read(&text, path, catalog)?.with_record(record, catalog);
        let record = bless.record(Gate { conditions, claims: &claims }, cells);
        let claims = claims.with_record(record, catalog);

        if text != original {
            lock.replace(path, &text)?;
            self.written.insert(path.clone());
        }
        self.update(&lock, record_path, &old_record, &claims.record.render())?;
        let old_support = files::read(support_path).ok().flatten().unwrap_or_default();
        // Projects keep notes for their users under this name too.
        if support_path.exists() && !Support::wrote(&old_support) {
            self.session.say(&messages::set_aside(support_path, &lock.set_aside(support_path)?));
        }
        self.update(&lock, support_path, &old_support, &support::render(&claims, catalog, path))?;
        self.changes.extend(messages::changes(conditions, &before, &claims, cells));
        self.claims = Some(claims);
        Ok(())
    }

    /// Gives a generated file a new text. One that has nothing to say is removed.
    fn update(&mut self, lock: &DirLock, path: &Path, old: &str, new: &str) -> Result<(), String> {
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
