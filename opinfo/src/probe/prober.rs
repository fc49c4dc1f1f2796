//! Chooses the samples of a cell and sends them, until there is nothing more to learn.

use super::diagnose::Investigation;
use super::tally::Tally;
use super::{Outcome, Runner, Search, Stage};
use crate::conventions::Conventions;
use crate::judge::Subject;
use crate::roles::RoleKind;
use crate::samples::{Catalog, Recipe, Sample};
use crate::{Cell, DType, Declaration, DeviceSettings, Family, Pass, Signature, Status};

/// How many samples of each family but `basic` a quick run sends.
const QUICK_SAMPLES: usize = 3;
/// After this many crashes, the rest of a family is left out: each one costs a new worker.
const CRASHES_PER_FAMILY: usize = 3;

/// Probes the cells of one op on one device.
pub struct Prober {
    declaration: Declaration,
    device: DeviceSettings,
    conventions: Conventions,
    search: Search,
    catalog: Catalog,
}

impl Prober {
    /// Runs the op's sample generator. An error says what is wrong with the declaration.
    pub fn new(
        declaration: &Declaration,
        device: &DeviceSettings,
        conventions: Conventions,
        search: &Search,
    ) -> Result<Self, String> {
        let mut prober = Self {
            declaration: declaration.clone(),
            device: device.clone(),
            conventions,
            search: search.clone(),
            catalog: Catalog { recipes: Vec::new(), resizable: false },
        };
        let mut in_f32 = Signature::plain(DType::F32);
        for role in declaration.op.roles.iter().filter(|role| role.kind == RoleKind::Target) {
            in_f32 = in_f32.with(&role.name, DType::F32);
        }
        prober.catalog =
            Catalog::new(&prober.subject(Pass::Forward, &in_f32), &declaration.limits, search)?;
        Ok(prober)
    }

    /// The judge of one cell.
    pub fn subject(&self, pass: Pass, signature: &Signature) -> Subject<'_> {
        Subject {
            op: &self.declaration.op,
            name: self.declaration.name(),
            pass,
            signature: signature.clone(),
            conventions: self.conventions,
            precision: self.device.precision,
            tolerance: self.declaration.tolerance(&self.device.name, signature.dtype),
        }
    }

    /// The samples of one family that the run selects for a cell.
    pub fn samples<'a>(
        &'a self,
        subject: &'a Subject<'_>,
        family: Family,
    ) -> impl Iterator<Item = Result<Sample, String>> + 'a {
        let runs = [&self.search.families, &self.device.families]
            .iter()
            .all(|list| list.contains(&family));
        let named = |recipe: &&Recipe| {
            self.search.sample.as_ref().is_none_or(|name| *name == recipe.case.name)
        };
        let recipes: Vec<&Recipe> =
            self.recipes(subject, family).filter(|_| runs).filter(named).collect();
        let quick = (self.search.quick || self.device.quick) && family != Family::Basic;
        let step = if quick { recipes.len().div_ceil(QUICK_SAMPLES).max(1) } else { 1 };
        self.made(subject, recipes.into_iter().step_by(step))
    }

    fn recipes<'a>(
        &'a self,
        subject: &Subject<'_>,
        family: Family,
    ) -> impl Iterator<Item = &'a Recipe> + use<'a> {
        let applies = applies(subject, family);
        // A role that the sample has no operand in would not be tried at all.
        let varied =
            subject.op.roles.iter().filter(|role| subject.signature.with.contains_key(&role.name));
        let needed: Vec<String> = varied.flat_map(|role| role.operands.clone()).collect();
        self.catalog.recipes.iter().filter(move |recipe| {
            let has_role =
                needed.is_empty() || needed.iter().any(|name| recipe.case.slot(name).is_some());
            applies && recipe.case.family == family && has_role
        })
    }

    fn made<'a>(
        &'a self,
        subject: &'a Subject<'_>,
        recipes: impl Iterator<Item = &'a Recipe> + 'a,
    ) -> impl Iterator<Item = Result<Sample, String>> + 'a {
        let small_enough = |elements| elements <= self.device.largest_sample;
        let recipes = recipes.filter(move |recipe| small_enough(recipe.case.elements()));
        let samples =
            recipes.filter_map(|recipe| recipe.sample(subject, self.search.seed).transpose());
        samples.filter(move |sample| {
            sample.as_ref().map_or(true, |sample| small_enough(sample.case.elements()))
        })
    }

    /// Runs and judges one cell. `None` means that the run selects no sample of it.
    pub fn probe(
        &self,
        pass: Pass,
        signature: &Signature,
        runner: &mut dyn Runner,
    ) -> Result<Option<Cell>, String> {
        let subject = self.subject(pass, signature);
        let mut tally = Tally::default();
        let has_all_basics =
            self.samples(&subject, Family::Basic).count() == self.basics(&subject).count();
        for &family in Family::ALL {
            let mut samples = self.samples(&subject, family).peekable();
            let skipped = family == Family::Invalid
                && samples.peek().is_some()
                && !(tally.basics_ran || !has_all_basics && self.basics_run(&subject, runner)?);
            if !skipped {
                self.send(&subject, samples, runner, &mut tally)?;
            }
            // Values and layouts will not make a kernel take a dtype that it took in no shape.
            let hopeless =
                has_all_basics && !tally.ran && (family == Family::Shape || tally.stopped_early);
            if tally.hung || hopeless && tally.sent > 0 {
                break;
            }
        }
        if tally.sent == 0 {
            return Ok(None);
        }
        // A run without the basic samples cannot tell `refused` from `partial` by itself.
        if !has_all_basics && !tally.ran && tally.has(Status::Refused) {
            tally.ran = self.basics_run(&subject, runner)?;
        }
        let investigation = Investigation {
            subject: &subject,
            limits: &self.declaration.limits,
            resizable: self.catalog.resizable,
            runner,
            hung: tally.hung,
        };
        tally.into_cell(&self.device.name, has_all_basics, investigation).map(Some)
    }

    fn send(
        &self,
        subject: &Subject<'_>,
        samples: impl Iterator<Item = Result<Sample, String>>,
        runner: &mut dyn Runner,
        tally: &mut Tally,
    ) -> Result<(), String> {
        let (mut crashes, mut only_early_stops) = (0, tally.sent == 0);
        for sample in samples {
            if tally.hung || crashes == CRASHES_PER_FAMILY {
                tally.cut_short = true;
                break;
            }
            let sample = sample?;
            let call = subject.call(&sample);
            let reply = runner.run(&call)?;
            crashes += usize::from(matches!(reply.outcome, Outcome::Crashed(_)));
            only_early_stops &= matches!(
                reply.outcome,
                Outcome::Crashed(_)
                    | Outcome::Refused { stage: Stage::Upload, .. }
                    | Outcome::Panicked { stage: Stage::Upload, .. }
            );
            let verdict = subject.judge(&sample, &call, &reply.outcome)?;
            tally.record(sample, verdict, reply);
        }
        tally.stopped_early = only_early_stops && tally.sent > 0;
        tally.cut_short |= tally.hung || tally.stopped_early && crashes > 0;
        Ok(())
    }

    fn basics<'a>(
        &'a self,
        subject: &'a Subject<'_>,
    ) -> impl Iterator<Item = Result<Sample, String>> + 'a {
        self.made(subject, self.recipes(subject, Family::Basic))
    }

    fn basics_run(&self, subject: &Subject<'_>, runner: &mut dyn Runner) -> Result<bool, String> {
        for sample in self.basics(subject) {
            match runner.run(&subject.call(&sample?))?.outcome {
                Outcome::Returned(_) => return Ok(true),
                Outcome::Hung(_) => break,
                _ => {}
            }
        }
        Ok(false)
    }
}

/// Whether a family is run in a cell of this kind.
fn applies(subject: &Subject<'_>, family: Family) -> bool {
    use Family::*;
    let is_plain = subject.signature.with.is_empty();
    match subject.pass {
        Pass::Backward => {
            matches!(family, Basic | Exact | Shape | Layout | Long) || family == Range && is_plain
        }
        Pass::Forward if is_plain || subject.varied(RoleKind::Target).is_some() => true,
        // Long axes bring the largest indices that an index dtype holds.
        Pass::Forward if family == Shape => {
            subject.varied(RoleKind::Index).is_some() && subject.signature.dtype == DType::F32
        }
        Pass::Forward => family == Basic,
    }
}
