//! BRIDGE: the old names of this folder. Each comment gives the new one.
#![allow(dead_code, unused_imports)]

use std::path::Path;

use opinfo_core::Cell;

use super::bless::{self, BlessStage};
use super::gate::{Gate, GateContext, GateOutcome, Silent, UnknownDefect};
use super::model::Claims;
use super::record::{Record, read_record, render_record};
use crate::config::BlessLevel;
use crate::suite::Catalog;

// BRIDGE: use gate::unsteady::{mark, lacks_sometimes, CAUSE}
pub use super::gate::unsteady::CAUSE as UNSTEADY;

pub mod advertised {
    // BRIDGE: use claims::gate::AdvertisedDTypes
    pub use crate::claims::gate::AdvertisedDTypes as Advertised;
}

pub mod file {
    // BRIDGE: use claims::model::{Claims, Machine, KnownEntry, ClaimList, ConstraintEntry, WorkaroundEntry}
    pub use crate::claims::model::{
        ClaimList as Section, Claims, ConstraintEntry as OpConstraint, KnownEntry as Known,
        Machine, WorkaroundEntry as Workaround,
    };
    // BRIDGE: use claims::record::Record
    pub use crate::claims::record::Record;

    pub mod record {
        // BRIDGE: use claims::record::{SectionKey, RecordSection}
        pub use crate::claims::record::{RecordSection as Section, SectionKey as Heading};
    }
}

impl Claims {
    // BRIDGE: use claims::read::read_claims, which returns a ClaimsError
    pub fn read(text: &str, path: &Path, catalog: &Catalog) -> Result<Self, String> {
        Ok(super::read::read_claims(text, path, catalog)?)
    }
}

impl Record {
    // BRIDGE: use claims::record::read_record, which returns a RecordError
    pub fn read(text: &str, path: &Path) -> Result<Self, String> {
        Ok(read_record(text, path)?)
    }

    // BRIDGE: use claims::record::render_record
    pub fn render(&self) -> String {
        render_record(self)
    }
}

impl Gate<'_> {
    // BRIDGE: use Gate::check
    pub fn judge<'c>(self, cells: &'c [Cell]) -> GateOutcome<'c> {
        self.check(cells)
    }

    // BRIDGE: use Gate::possibly_stale_units
    pub fn silent_across_trials(self, cells: &[Cell]) -> Vec<Silent> {
        let units = self.possibly_stale_units(cells).into_iter();
        units.map(|u| Silent { stale: u.stale, trials: u.trials, of: u.total_trials }).collect()
    }
}

impl GateOutcome<'_> {
    // BRIDGE: use GateOutcome::has_declaration_faults
    pub fn faults_declarations(&self) -> bool {
        self.has_declaration_faults()
    }

    // BRIDGE: use GateOutcome::needs_constraint_in_code
    pub fn needs_code(&self, defect: &UnknownDefect<'_>, claims: &Claims) -> bool {
        self.needs_constraint_in_code(defect, claims)
    }
}

impl BlessLevel {
    // BRIDGE: use bless::retain_unblessable
    pub fn discount(self, outcome: &mut GateOutcome<'_>, claims: &Claims) {
        bless::retain_unblessable(self, outcome, claims);
    }

    // BRIDGE: use bless::update_claims, which returns a BlessError
    pub fn mend(
        self,
        stage: BlessStage,
        original: &str,
        path: &Path,
        context: &GateContext,
        cells: &[Cell],
    ) -> Result<Option<String>, String> {
        Ok(bless::update_claims(self, stage, original, path, context, cells)?)
    }

    // BRIDGE: use bless::update_record
    pub fn record(self, gate: Gate<'_>, cells: &[Cell]) -> Record {
        bless::update_record(self, gate, cells)
    }
}
