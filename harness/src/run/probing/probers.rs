//! Builds the prober of an op, with the constraints and workarounds from both the code and the
//! file.

use std::collections::BTreeSet;

use opinfo_core::probe::{OpProber, ProbeError};
use opinfo_core::{Declaration, DeclaredWorkaround, DeviceSettings, Signature};

use super::guard::guard;
use crate::claims::model::{Claims, RuleEntry, WorkaroundEntry};
use crate::run::error::{OpError, OpPart, OpProblem};
use crate::run::setup::Selection;
use crate::suite::{CellId, Suite};

/// What is needed to build the prober of any op of a suite.
#[derive(Clone, Copy)]
pub struct ProberFactory<'a> {
    pub suite: &'a Suite,
    pub selection: Selection<'a>,
    /// The names of the workarounds that `OPINFO_WITHOUT` turns off.
    pub disabled_workarounds: &'a BTreeSet<String>,
}

impl ProberFactory<'_> {
    /// Runs the op's sample generator, and checks its declarations against the samples.
    pub fn build(self, device: &DeviceSettings, op: &str) -> Result<OpProber, Box<OpError>> {
        self.build_with(self.selection.gate.claims, &[], device, op)
    }

    /// Like [`build`](Self::build), with other claims than those that the run found, and
    /// `more_rules` after theirs.
    pub(super) fn build_with(
        self,
        claims: &Claims,
        more_rules: &[RuleEntry],
        device: &DeviceSettings,
        op: &str,
    ) -> Result<OpProber, Box<OpError>> {
        let mut declaration = self.declaration(claims, &device.name, op)?;
        let mut rules = Vec::new();
        let entries = claims.rules.iter().chain(more_rules);
        for RuleEntry { rule, limits } in
            entries.filter(|entry| entry.rule.is_about(&device.name, op))
        {
            rules.push(rule.clone());
            declaration.limits.extend(limits.iter().cloned().map(Into::into));
        }
        let options = &self.selection.config.settings.sample_options;
        let build = || {
            let prober = OpProber::new(&declaration, device, &rules, options);
            Ok(prober.map_err(ProbeError::Setup)?)
        };
        guard(self.selection.gate.catalog(), op, || OpPart::Whole, build).map_err(|mut error| {
            // A bad constraint or workaround is reported at its own line, not at the op's.
            if let OpProblem::Probe(ProbeError::Setup(setup)) = &mut error.problem
                && let Some(location) = setup.location.take()
            {
                error.source_line = location;
                error.part = OpPart::Device(device.name.clone());
            }
            error
        })
    }

    /// The registered op, with the constraints and workarounds that `claims` has for one device.
    fn declaration(
        self,
        claims: &Claims,
        device: &str,
        op: &str,
    ) -> Result<Declaration, Box<OpError>> {
        let mut workarounds = Vec::new();
        for entry in claims.workarounds.iter().filter(|entry| entry.is_of(device, op)) {
            if !self.disabled_workarounds.contains(&entry.workaround.name) {
                self.check_cast_is_not_skipped(claims, entry, device, op)?;
                workarounds.push(DeclaredWorkaround {
                    device: device.to_owned(),
                    workaround: entry.workaround.clone(),
                    source: entry.source.clone(),
                });
            }
        }
        let constraints = claims.constraints.iter().filter(|entry| entry.is_of(device, op));
        let constraints = constraints.map(|entry| entry.declared.clone()).collect();
        let registered = self.suite.declarations.iter().find(|declared| declared.name() == op);
        let registered = registered.expect("the catalog was made from these declarations");
        Ok(Declaration { constraints, workarounds, ..registered.clone() })
    }

    /// A skip promises that the kernel gets no call in a dtype, so no workaround may cast to it.
    fn check_cast_is_not_skipped(
        self,
        claims: &Claims,
        entry: &WorkaroundEntry,
        device: &str,
        op: &str,
    ) -> Result<(), Box<OpError>> {
        let workaround = &entry.workaround;
        let Some(dtype) = workaround.cast.filter(|_| workaround.roles.is_none()) else {
            return Ok(());
        };
        let skip_reason = |cell: CellId<'_>| {
            let signature = &Signature { dtype, ..cell.signature.clone() };
            claims.skip_reason(CellId { signature, ..cell }, self.selection.gate.machine())
        };
        let mut covered = self.selection.cells(device, op).filter(|cell| entry.covers(*cell));
        let Some(reason) = covered.find_map(skip_reason) else { return Ok(()) };
        let (workaround, reason) = (workaround.name.clone(), reason.to_owned());
        Err(Box::new(OpError {
            source_line: entry.source.clone(),
            op: op.to_owned(),
            part: OpPart::Device(device.to_owned()),
            problem: OpProblem::CastToSkipped { workaround, dtype, reason },
            panic_location: None,
        }))
    }
}
