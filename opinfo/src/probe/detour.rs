//! Probes a cell with and without its workaround.

use super::route::Route;
use super::{CallRunner, OpProber, ProbeError, chain};
use crate::call::{Family, Pass};
use crate::judge::Failure;
use crate::result::{Cell, Finding, Need, Status, WorkaroundUse};
use crate::tensor::DType;

/// The first sample that a workaround's casts made inexact, and the worst error of the `basic` ones.
#[derive(Default)]
pub(super) struct Loss {
    first: Option<String>,
    basic_ulps: f64,
}

impl Loss {
    pub fn add(&mut self, family: Family, failure: Failure) {
        if let Some(accuracy) = failure.accuracy.filter(|_| family == Family::Basic) {
            self.basic_ulps = self.basic_ulps.max(accuracy.ulps);
        }
        self.first.get_or_insert(format!("{family} samples: {}", failure.message));
    }

    pub fn describe(&self, from: DType, through: &[DType]) -> Option<String> {
        let (first, names) = (self.first.as_ref()?, through.iter().map(|dtype| dtype.name()));
        let way = format!("{from} through {}", names.collect::<Vec<_>>().join(" and "));
        let narrowest = through.iter().map(|dtype| dtype.exact_integers().1).min()?;
        Some(match self.basic_ulps {
            _ if !from.part().is_float() && narrowest < from.exact_integers().1 => {
                format!("{way} changes integers above {narrowest} ({first})")
            }
            0.0 => format!("{way} changes results ({first})"),
            ulps => format!("{way} is off by up to {ulps:.0} ULPs on basic samples"),
        })
    }
}

impl OpProber {
    /// The cell as its workaround makes it, given how it is without.
    pub(super) fn with_workaround(
        &self,
        native: Cell,
        runner: &mut dyn CallRunner,
    ) -> Result<Cell, ProbeError> {
        let steps = chain::follow(&self.declaration.op, &self.workarounds, &native.signature)?;
        let Some(detour) =
            steps.first().map(|step| step.workaround).filter(|_| native.pass == Pass::Forward)
        else {
            return Ok(native);
        };
        let casts = steps.iter().filter(|step| step.workaround.cast.is_some());
        let route = Route {
            through: casts.map(|step| self.judge(Pass::Forward, &step.leads_to)).collect(),
            switch: steps
                .iter()
                .find(|step| step.workaround.cast.is_none())
                .map(|step| step.workaround.name.clone()),
        };
        let through = route.dtypes(&native.signature);
        let Some((helped, loss)) =
            self.measure(&self.bench(Pass::Forward, &native.signature, route), runner)?
        else {
            return Ok(native);
        };

        // Without the basic samples, a cell counts as working if what ran did.
        let works = |cell: &Cell| {
            cell.works.unwrap_or(matches!(
                cell.status,
                Status::Imprecise | Status::Unchecked | Status::Ok
            ))
        };
        let remains = |found: &Finding| {
            let alike = |f: &&Finding| (f.status, f.family) == (found.status, found.family);
            let failing = || helped.findings.iter().filter(alike).flat_map(|f| &f.samples);
            found.samples.iter().all(|sample| failing().any(|name| name == sample))
        };
        let (need, detail) = match loss.describe(native.signature.dtype, &through) {
            _ if works(&native) && (native.findings.iter().all(remains) || !works(&helped)) => {
                (Need::Obsolete, None)
            }
            _ if !works(&helped) => {
                let breaking = helped.findings.iter().min_by_key(|finding| finding.family);
                (
                    Need::Insufficient,
                    breaking.map(|finding| format!("{}: {}", finding.status, finding.message)),
                )
            }
            Some(loss) => (Need::Lossy, Some(loss)),
            None => (Need::Needed, None),
        };
        let used = WorkaroundUse {
            name: detour.name.clone(),
            reason: detour.reason.clone(),
            through,
            need,
            native: native.status,
            works_natively: works(&native),
            claimed_natively: false,
            detail,
            accepts_loss: detour.accepts_loss,
        };
        // A rerun of one sample must show what the whole run showed of it.
        let shown = if used.helps() || helped.works.is_none() { helped } else { native };
        Ok(Cell { workaround: Some(used), ..shown })
    }
}
