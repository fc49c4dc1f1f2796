//! Sets up an op, and probes a kernel for it in this process.

use std::io::Write;

use opinfo_core::conventions::{Choice, Conventions, Preset, Rule};
use opinfo_core::judge::{CellJudge, Verdict};
use opinfo_core::ops::{STANDARD, StandardOp};
use opinfo_core::probe::{CallRunner, OpProber, Outcome, Reply, RunnerError, Stage};
use opinfo_core::samples::Sample;
use opinfo_core::samples::SampleOptions;
use opinfo_core::*;

pub const FLOATS: [DType; 6] =
    [DType::F8E4M3, DType::F8E5M2, DType::F16, DType::BF16, DType::F32, DType::F64];

/// The backend that declarations need. Nothing runs through it.
pub struct Host;

impl Backend for Host {
    type Tensor = Tensor;
    type Device = ();
    type Error = String;

    fn name(&self) -> &str {
        "host"
    }

    fn version(&self) -> &str {
        "0"
    }

    fn open(&self, _: &str) -> Result<(), String> {
        Ok(())
    }

    fn upload(&self, tensor: &Tensor, _: &()) -> Result<Tensor, String> {
        Ok(tensor.clone())
    }

    fn download(&self, tensor: &Tensor) -> Result<Tensor, String> {
        Ok(tensor.clone())
    }
}

/// An op, and everything else that decides its samples and verdicts.
#[derive(Clone)]
pub struct Setup {
    pub declaration: Declaration,
    pub device: Device,
    pub conventions: Conventions,
    /// These follow PyTorch's preset and `conventions`.
    pub rules: Vec<Rule>,
    pub options: SampleOptions,
}

impl Setup {
    pub fn new(info: OpInfo<Host>) -> Self {
        let families = Family::USUAL.iter().copied().filter(|&f| f != Family::Invalid).collect();
        Self {
            declaration: info.into_parts().0,
            device: Device::new("cpu"),
            conventions: Conventions::default(),
            rules: Vec::new(),
            options: SampleOptions { families, ..SampleOptions::default() },
        }
    }

    pub fn standard(op: StandardOp) -> Self {
        Self::new(OpInfo::standard(op))
    }

    pub fn only(mut self, families: &[Family]) -> Self {
        self.options.families = families.to_vec();
        self
    }

    /// Probes a forward cell. The kernel also gets the judge, for its ideal outputs.
    pub fn probe(&self, dtype: DType, kernel: impl Fn(&CellJudge<'_>, &Call) -> Outcome) -> Cell {
        self.probe_cell(Pass::Forward, &Signature::plain(dtype), kernel)
    }

    pub fn probe_cell(
        &self,
        pass: Pass,
        signature: &Signature,
        kernel: impl Fn(&CellJudge<'_>, &Call) -> Outcome,
    ) -> Cell {
        Self::probe_with(&self.prober(), pass, signature, kernel)
    }

    pub fn probe_with(
        prober: &OpProber,
        pass: Pass,
        signature: &Signature,
        kernel: impl Fn(&CellJudge<'_>, &Call) -> Outcome,
    ) -> Cell {
        let judge = prober.judge(pass, signature);
        let runner = &mut InProcess(|call: &Call| kernel(&judge, call));
        prober.probe(pass, signature, runner).unwrap().expect("the cell has samples")
    }

    pub fn name(&self) -> &str {
        &self.declaration.op.name
    }

    /// The most elements in a sample, for tests that go through all ops. Only convolutions are
    /// limited, since their work grows with the square of the elements.
    pub fn affordable(&self) -> usize {
        if self.declaration.op.group == "convolution" { 13_000 } else { usize::MAX }
    }

    pub fn prober_up_to(&self, elements: usize) -> OpProber {
        Self { device: self.device.clone().largest_sample(elements), ..self.clone() }.prober()
    }

    pub fn prober(&self) -> OpProber {
        let device = self.device.clone().into();
        let rules = [Rule::new([Choice::Preset(Preset::PyTorch)]), self.conventions.into()];
        OpProber::new(
            &self.declaration,
            &device,
            &[&rules[..], &self.rules].concat(),
            &self.options,
        )
        .unwrap()
    }
}

/// The standard ops that this run is about.
pub fn standard_ops() -> Vec<Setup> {
    STANDARD.iter().map(|&op| Setup::standard(op)).filter(is_selected).collect()
}

pub fn is_selected(setup: &Setup) -> bool {
    std::env::var("ORACLE_OPS").map_or(true, |ops| ops.split(',').any(|op| op == setup.name()))
}

pub fn samples<'a>(
    prober: &'a OpProber,
    judge: &'a CellJudge<'_>,
    families: &'a [Family],
) -> impl Iterator<Item = Sample> + 'a {
    families.iter().flat_map(|&family| prober.samples(judge, family)).map(Result::unwrap)
}

pub fn returned(outputs: Vec<Tensor>) -> Outcome {
    Outcome::Returned(outputs.into_iter().map(Some).collect())
}

pub fn refused(message: &str) -> Outcome {
    Outcome::Refused { stage: Stage::Forward, message: message.to_owned() }
}

pub fn outcome(result: Result<Vec<Tensor>, EvalError>) -> Outcome {
    result.map_or_else(|error| refused(&error.to_string()), returned)
}

/// The kernel that rounds the reference once.
pub fn ideal(judge: &CellJudge<'_>, call: &Call) -> Outcome {
    outcome(judge.ideal_outputs(call))
}

/// The status of a cell with this verdict as its worst.
pub fn status(verdict: &Verdict) -> Status {
    match verdict {
        Verdict::Failed(failure) => failure.status,
        _ => Status::Ok,
    }
}

/// Prints past the test harness, which would hide the figures of a test that passes.
pub fn report(text: &str) {
    writeln!(std::io::stdout().lock(), "\n{text}").unwrap();
}

/// Runs calls on a function.
pub struct InProcess<F>(pub F);

impl<F: FnMut(&Call) -> Outcome> CallRunner for InProcess<F> {
    fn run(&mut self, call: &Call) -> Result<Reply, RunnerError> {
        Ok(Reply { outcome: self.0(call), printed: String::new() })
    }
}
