//! Mends the text of a claims file so that it agrees with measured cells.

mod claims;
mod constraints;
mod edit;
mod known;
mod list;
#[cfg(any(test, fuzzing))]
pub mod made_up;
mod record;
#[cfg(test)]
mod tests;
mod workarounds;

use std::path::Path;

use opinfo_core::{Cell, Need};
use toml_edit::DocumentMut;

use self::workarounds::withdraw;
use crate::claims::file::{Claims, FORMAT};
use crate::claims::gate::{Conditions, Gate, Verdict};
use opinfo_reports::files::{saved_like, with_plain_lines};

/// How much is blessed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bless {
    /// Claims are mended and stale entries pruned, but no defect is excused.
    Claims,
    /// Defects are recorded too: as constraints, as accepted losses, or as known.
    All,
}

/// What is mended.
#[derive(Debug, Clone, Copy)]
pub enum Stage {
    /// Constraints and workarounds. The samples follow them, so cells must then be measured again.
    Declarations,
    /// Claims and known entries.
    Claims,
}

type Step = fn(&mut DocumentMut, Gate<'_>, &Verdict<'_>) -> bool;

impl Bless {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claims => "claims",
            Self::All => "all",
        }
    }

    /// Leaves in a verdict what blessing cannot mend.
    pub fn discount(self, verdict: &mut Verdict<'_>, claims: &Claims) {
        verdict.add.retain(|cell| claims.is_in_code(&cell.device, &cell.op));
        verdict.remove.retain(|cell| claims.is_in_code(&cell.device, &cell.op));
        verdict.stale.clear();
        verdict.unjudged.clear();
        if self == Self::All {
            verdict.grown.clear();
            let mut defects = std::mem::take(&mut verdict.defects);
            defects.retain(|defect| verdict.needs_code(defect, claims));
            verdict.defects = defects;
        }
    }

    /// The new text of the claims file, if anything changes.
    pub fn mend(
        self,
        stage: Stage,
        original: &str,
        path: &Path,
        conditions: &Conditions,
        cells: &[Cell],
    ) -> Result<Option<String>, String> {
        let mut claims = Claims::read(original, path, &conditions.catalog)?;
        let mut text = with_plain_lines(original);
        let mut changed = false;
        for step in self.steps(stage) {
            let mut document = edit::parse(&with_format(&text))?;
            let gate = Gate { conditions, claims: &claims };
            if step(&mut document, gate, &gate.judge(cells)) {
                (text, changed) = (document.to_string(), true);
                claims = Claims::read(&text, path, &conditions.catalog).map_err(|error| {
                    format!("blessing would damage the claims file, so it is left alone: {error}")
                })?;
            }
        }
        Ok(changed.then(|| saved_like(original, &text)))
    }

    fn steps(self, stage: Stage) -> impl Iterator<Item = &'static Step> {
        let (always, for_defects): (&[Step], &[Step]) = match stage {
            Stage::Declarations => (
                &[constraints::prune, |file, gate, verdict| {
                    withdraw(file, gate, verdict, Need::Obsolete)
                }],
                &[
                    constraints::add,
                    |file, gate, verdict| withdraw(file, gate, verdict, Need::Insufficient),
                    workarounds::accept_losses,
                ],
            ),
            Stage::Claims => (&[claims::mend, known::prune], &[known::record]),
        };
        always.iter().chain(if self == Self::All { for_defects } else { &[] })
    }
}

/// A file that is blank, or has only comments, gets its first line.
fn with_format(text: &str) -> String {
    let mut lines = text.lines().map(str::trim);
    match lines.any(|line| !line.is_empty() && !line.starts_with('#')) {
        true => text.to_owned(),
        false => format!("{}\nformat = {FORMAT}\n", text.trim_end()).trim_start().to_owned(),
    }
}

pub use claims::{mixed_rectangles, wanted};
pub use constraints::entry as constraint_entry;
