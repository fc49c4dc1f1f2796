//! What the message of a failure must know besides the cells.

use opinfo_core::Cell;

use crate::claims::gate::Gate;
use crate::claims::model::ClaimList;
use crate::config::BlessLevel;
use crate::messages::commands::{Audience, Commands};

/// The facts about a run that the messages of its failures depend on.
#[derive(Clone, Copy)]
pub struct FailureContext<'a> {
    /// It has the claims as the run found them.
    pub gate: Gate<'a>,
    pub bless: Option<BlessLevel>,
    pub detail: Detail,
    /// Whether the ops were described by a worker, whose code may be in any language.
    pub is_foreign: bool,
    pub commands: Commands<'a>,
}

/// How much a failing trial says.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Full,
    /// There are no claims yet. One line says what to claim, and the defects follow.
    FirstRun,
    /// Only that one line, since the defects of a whole library would bury the summary.
    LargeFirstRun,
}

impl<'a> FailureContext<'a> {
    pub fn for_result_file(self) -> Self {
        Self { commands: Commands { audience: Audience::ResultFile, ..self.commands }, ..self }
    }

    /// The `file:line` where an op is registered.
    pub(super) fn op_source(self, op: &str) -> &'a str {
        &self.gate.catalog().ops[op].source
    }

    /// The `file:line` where a cell is claimed, or would be. If the trial has no claims, it is
    /// where the op is registered.
    pub(super) fn claim_source(self, cell: &Cell) -> &'a str {
        let Some(table) = self.gate.claims.table(&cell.device, &cell.op) else {
            return self.op_source(&cell.op);
        };
        table.sources.get(&ClaimList::of(cell.pass, &cell.signature)).unwrap_or(&table.source)
    }
}
