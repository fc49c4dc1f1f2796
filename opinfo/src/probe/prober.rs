//! Checks a declaration against its op, and probes the op's cells.

use std::sync::Mutex;

use super::cell_runner::CellRunner;
use super::diagnose::RecordedPaths;
use super::loss::CastLoss;
use super::measure::Measurement;
use super::route::Route;
use super::select::Selector;
use super::{CallRunner, ProbeError, SetupError, chain, workaround};
use crate::backend::DeviceSettings;
use crate::backend::conventions::Rule;
use crate::call::{Family, Pass, Signature};
use crate::declare::{Constraint, Declaration, DeclaredConstraint};
use crate::judge::CellJudge;
use crate::op::Op;
use crate::result::Cell;
use crate::samples::{ReferenceBug, Sample, SampleOptions, SampleSet, SampleSource, fitting};
use crate::tensor::DType;

const NO_PATHS: RecordedPaths<'_> = &|_| Vec::new();

/// Probes the cells of one op on one device.
pub struct OpProber {
    /// The declaration, with only the constraints and workarounds of this device.
    declaration: Declaration,
    device: DeviceSettings,
    options: SampleOptions,
    rules: Vec<Rule>,
    /// One for each list of constraints that some dtype has. The first has no constraints.
    sets: Vec<SampleSet>,
}

impl OpProber {
    /// Runs the op's sample generator, and checks the declaration against the samples.
    pub fn new(
        declaration: &Declaration,
        device: &DeviceSettings,
        rules: &[Rule],
        options: &SampleOptions,
    ) -> Result<Self, SetupError> {
        let mut declaration = declaration.clone();
        declaration.constraints.retain(|declared| declared.device == device.name);
        declaration.workarounds.retain(|declared| declared.device == device.name);
        let name = declaration.name();
        let mut prober = Self {
            declaration,
            device: device.clone(),
            options: options.clone(),
            rules: rules
                .iter()
                .filter(|rule| rule.is_about(&device.name, &name))
                .cloned()
                .collect(),
            sets: Vec::new(),
        };
        prober.sets = prober.make_sets()?;

        let Declaration { op, workarounds, .. } = &prober.declaration;
        workarounds.iter().try_for_each(|declared| chain::check(op, declared))?;
        for signature in op.signatures(Pass::Forward) {
            chain::follow(op, workarounds, &signature)?;
        }
        Ok(prober)
    }

    /// Runs and judges one cell, and once more through its workaround if it has one. `None` means
    /// that the run selects no sample of the cell.
    pub fn probe(
        &self,
        pass: Pass,
        signature: &Signature,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Cell>, ProbeError> {
        self.probe_with_paths(pass, signature, NO_PATHS, runner)
    }

    /// Like [`probe`](Self::probe), but follows recorded paths to the smallest inputs.
    pub fn probe_with_paths(
        &self,
        pass: Pass,
        signature: &Signature,
        paths: RecordedPaths<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Cell>, ProbeError> {
        let steps = chain::follow(self.op(), &self.declaration.workarounds, signature)?;
        let (Some(first), Pass::Forward) = (steps.first(), pass) else {
            let measured = self.measure(pass, signature, Route::default(), paths, runner)?;
            return Ok(measured.map(|(cell, _)| cell));
        };
        // The recorded paths are those of the findings that remain with the workaround.
        let Some((native, _)) =
            self.measure(pass, signature, Route::default(), NO_PATHS, runner)?
        else {
            return Ok(None);
        };

        let mut route = Route::default();
        for step in &steps {
            match step.workaround.cast {
                Some(_) => route.casts.push(self.judge(pass, &step.leads_to)),
                None => route.switch = Some(step.workaround.name.clone()),
            }
        }
        let through = route.dtypes(signature);
        Ok(Some(match self.measure(pass, signature, route, paths, runner)? {
            Some((helped, loss)) => {
                workaround::compare(first.workaround, through, native, helped, &loss)
            }
            None => native,
        }))
    }

    /// The judge of one cell.
    pub fn judge(&self, pass: Pass, signature: &Signature) -> CellJudge<'_> {
        CellJudge::new(&self.declaration, &self.device, &self.rules, pass, signature)
    }

    /// The samples of one family that the run selects for a cell.
    pub fn samples<'a>(
        &'a self,
        judge: &'a CellJudge<'_>,
        family: Family,
    ) -> impl Iterator<Item = Result<Sample, ReferenceBug>> + 'a {
        self.selector(judge, self.set_of(judge.signature.dtype)).selected(family)
    }

    pub(super) fn op(&self) -> &Op {
        &self.declaration.op
    }

    pub(super) fn cell_runner<'a>(
        &'a self,
        pass: Pass,
        signature: &Signature,
        route: Route<'a>,
    ) -> CellRunner<'a> {
        // The constraints that hold are those of the dtype that reaches the kernel.
        let kernel_dtype = route.casts.last().map_or(signature, |last| &last.signature).dtype;
        CellRunner::new(self.judge(pass, signature), self.set_of(kernel_dtype), route)
    }

    pub(super) fn selector<'a>(
        &'a self,
        judge: &'a CellJudge<'a>,
        set: &'a SampleSet,
    ) -> Selector<'a> {
        Selector { judge, set, source: self.source(), device: &self.device }
    }

    fn measure(
        &self,
        pass: Pass,
        signature: &Signature,
        route: Route<'_>,
        paths: RecordedPaths<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<(Cell, CastLoss)>, ProbeError> {
        // Cells with model-sized or huge samples take turns, so that the memory that a run needs does not
        // grow with its threads.
        static MODEL_SIZED: Mutex<()> = Mutex::new(());
        let is_large =
            self.sets[0].has_model_sized() || self.options.families.contains(&Family::Huge);
        let _turn = is_large.then(|| MODEL_SIZED.lock());
        let cell = self.cell_runner(pass, signature, route);
        let selector = self.selector(&cell.judge, cell.set);
        Measurement::new(&cell, &selector, runner).run(&self.sets[0], paths)
    }

    fn source(&self) -> SampleSource<'_> {
        let in_f32 = self.judge(Pass::Forward, &self.op().main_signature());
        SampleSource {
            counts_from_end: in_f32.dtypes().conventions().counts_from_end,
            in_f32: Box::new(in_f32.reference),
            limits: &self.declaration.limits,
            options: &self.options,
            largest_sample: self.device.largest_sample,
            few_shapes: self.declaration.few_shapes || self.device.few_shapes,
        }
    }

    fn make_sets(&self) -> Result<Vec<SampleSet>, SetupError> {
        let source = self.source();
        let mut sets = vec![SampleSet::new(&source)?];
        for declared in &self.declaration.constraints {
            fitting::check(
                &declared.constraint,
                &Vec::from_iter(sets[0].recipes(&source).cloned()),
            )
            .map_err(|error| SetupError::at(&declared.source, error))?;
        }
        for &dtype in DType::KNOWN {
            let constraints = self.constraints_in(dtype);
            if sets.iter().all(|set| set.constraints != constraints)
                && let Some(last) = self.declared_in(dtype).last()
            {
                let fitted = sets[0].constrained(constraints, &source);
                sets.push(fitted.map_err(|error| SetupError::at(&last.source, error))?);
            }
        }
        Ok(sets)
    }

    fn set_of(&self, dtype: DType) -> &SampleSet {
        let constraints = self.constraints_in(dtype);
        self.sets.iter().find(|set| set.constraints == constraints).expect("every dtype has a set")
    }

    fn constraints_in(&self, dtype: DType) -> Vec<Constraint> {
        self.declared_in(dtype).map(|declared| declared.constraint.clone()).collect()
    }

    fn declared_in(&self, dtype: DType) -> impl Iterator<Item = &DeclaredConstraint> {
        self.declaration.constraints.iter().filter(move |declared| declared.covers(dtype))
    }
}
