//! Checks a declaration against its op, and probes its cells.

use std::sync::OnceLock;

use super::bench::Bench;
use super::route::Route;
use super::{CallRunner, ProbeError, SetupError, chain};
use crate::backend::DeviceSettings;
use crate::backend::conventions::Conventions;
use crate::call::{Family, Pass, Signature};
use crate::declare::{Constraint, Declaration, DeclaredConstraint, DeclaredWorkaround, Limit};
use crate::judge::{CellJudge, RecentAnswers, ShapeCache};
use crate::op::RoleKind;
use crate::result::Cell;
use crate::samples::{ReferenceBug, Sample, SampleOptions, SampleSet, SampleSource, fitting};
use crate::tensor::DType;

/// Probes the cells of one op on one device.
pub struct OpProber {
    pub(super) declaration: Declaration,
    pub(super) device: DeviceSettings,
    pub(super) search: SampleOptions,
    pub(super) workarounds: Vec<DeclaredWorkaround>,
    constraints: Vec<DeclaredConstraint>,
    conventions: Conventions,
    /// One for each set of constraints that some dtype has, the empty set first.
    catalogs: Vec<SampleSet>,
    shapes: ShapeCache,
}

impl OpProber {
    /// Runs the op's sample generator. An error says what is wrong with the declaration; one about
    /// a constraint or a workaround starts with its `file:line`.
    pub fn new(
        declaration: &Declaration,
        device: &DeviceSettings,
        conventions: Conventions,
        search: &SampleOptions,
    ) -> Result<Self, SetupError> {
        let mut prober = Self {
            declaration: declaration.clone(),
            device: device.clone(),
            search: search.clone(),
            workarounds: declaration
                .workarounds
                .iter()
                .filter(|w| w.device == device.name)
                .cloned()
                .collect(),
            constraints: declaration
                .constraints
                .iter()
                .filter(|c| c.device == device.name)
                .cloned()
                .collect(),
            conventions,
            catalogs: Vec::new(),
            shapes: ShapeCache::default(),
        };
        prober.catalogs = prober.make_catalogs()?;
        for workaround in &prober.workarounds {
            chain::check(&declaration.op, workaround)?;
        }
        for signature in declaration.op.signatures(Pass::Forward) {
            chain::follow(&declaration.op, &prober.workarounds, &signature)?;
        }
        Ok(prober)
    }

    fn make_catalogs(&self) -> Result<Vec<SampleSet>, SetupError> {
        let origin = self.source();
        let mut catalogs = vec![SampleSet::new(&origin)?];
        for DeclaredConstraint { rule, source, .. } in &self.constraints {
            fitting::check(rule, &Vec::from_iter(catalogs[0].recipes(&origin).cloned()))
                .map_err(|error| SetupError::at(source, error))?;
        }
        for &dtype in DType::ALL {
            let rules = self.rules(dtype);
            if catalogs.iter().all(|catalog| catalog.rules != rules) {
                let source = self
                    .constraints
                    .iter()
                    .rfind(|constraint| constraint.covers(dtype))
                    .map_or("", |c| &c.source);
                let fitted = catalogs[0].constrained(rules, &origin);
                catalogs.push(fitted.map_err(|error| SetupError::at(source, error))?);
            }
        }
        Ok(catalogs)
    }

    fn rules(&self, dtype: DType) -> Vec<Constraint> {
        self.constraints
            .iter()
            .filter(|constraint| constraint.covers(dtype))
            .map(|c| c.rule.clone())
            .collect()
    }

    /// The recipes before any constraint.
    pub(super) fn catalog(&self) -> &SampleSet {
        &self.catalogs[0]
    }

    fn catalog_of(&self, dtype: DType) -> &SampleSet {
        let rules = self.rules(dtype);
        self.catalogs
            .iter()
            .find(|catalog| catalog.rules == rules)
            .expect("every dtype has a catalog")
    }

    pub(super) fn source(&self) -> SampleSource<'_> {
        let targets = self.declaration.op.roles.iter().filter(|role| role.kind == RoleKind::Target);
        let in_f32 = targets.fold(Signature::plain(DType::F32), |s, t| s.with(&t.name, DType::F32));
        SampleSource {
            in_f32: Box::new(self.judge(Pass::Forward, &in_f32)),
            limits: &self.declaration.limits,
            search: &self.search,
            largest_sample: self.device.largest_sample,
        }
    }

    /// The judge of one cell.
    pub fn judge(&self, pass: Pass, signature: &Signature) -> CellJudge<'_> {
        CellJudge {
            op: &self.declaration.op,
            name: self.declaration.name(),
            pass,
            signature: signature.clone(),
            conventions: self.conventions,
            precision: self.device.precision,
            tolerance: self.declaration.tolerance(&self.device.name, signature.dtype),
            outputs: self.declaration.limits.iter().find_map(Limit::output_count),
            dtypes: OnceLock::new(),
            latest: RecentAnswers::default(),
            shapes: &self.shapes,
        }
    }

    pub(super) fn bench<'a>(
        &'a self,
        pass: Pass,
        signature: &Signature,
        route: Route<'a>,
    ) -> Bench<'a> {
        // Constraints are those of the dtype that reaches the kernel.
        let reached = route.through.last().map_or(signature, |last| &last.signature).dtype;
        let (subject, catalog) = (self.judge(pass, signature), self.catalog_of(reached));
        Bench { subject, catalog, route, sightings: Default::default() }
    }

    /// The samples of one family that the run selects for a cell.
    pub fn samples<'a>(
        &'a self,
        subject: &'a CellJudge<'_>,
        family: Family,
    ) -> impl Iterator<Item = Result<Sample, ReferenceBug>> + 'a {
        self.selected(subject, self.catalog_of(subject.signature.dtype), family)
    }

    /// Runs and judges one cell. `None` means that the run selects no sample of it.
    pub fn probe(
        &self,
        pass: Pass,
        signature: &Signature,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Cell>, ProbeError> {
        let Some((native, _)) =
            self.measure(&self.bench(pass, signature, Route::default()), runner)?
        else {
            return Ok(None);
        };
        self.with_workaround(native, runner).map(Some)
    }
}
