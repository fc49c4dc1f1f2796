//! What the tests share: probing a kernel in this process, and helpers for shapes, views and
//! tensors.

use std::io::Write;

use opinfo_core::conventions::Conventions;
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
    pub options: SampleOptions,
}

impl Setup {
    pub fn new(info: OpInfo<Host>) -> Self {
        let families = Family::ALL.iter().copied().filter(|&f| f != Family::Invalid).collect();
        Self {
            declaration: info.into_parts().0,
            device: Device::new("cpu"),
            conventions: Conventions::default(),
            options: SampleOptions { families, ..SampleOptions::default() },
        }
    }

    pub fn standard(op: StandardOp) -> Self {
        Self::new(OpInfo::standard(op))
    }

    pub fn name(&self) -> &str {
        &self.declaration.op.name
    }

    /// The most elements that a sweep over all ops sends: a convolution's work grows with their square.
    pub fn affordable(&self) -> usize {
        if self.declaration.op.group == "convolution" { 13_000 } else { usize::MAX }
    }

    pub fn prober_up_to(&self, elements: usize) -> OpProber {
        Self { device: self.device.clone().largest_sample(elements), ..self.clone() }.prober()
    }

    pub fn prober(&self) -> OpProber {
        let device = self.device.clone().into();
        OpProber::new(&self.declaration, &device, self.conventions, &self.options).unwrap()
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

pub fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The index of every element of a strided tensor, in row-major order.
pub fn strided_positions(shape: &[usize], strides: &[usize], offset: usize) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![offset], |positions, (&length, &stride)| {
        positions.iter().flat_map(|index| (0..length).map(move |i| index + i * stride)).collect()
    })
}

/// The index in a tensor of shape `small` that each element of its broadcast to `full` comes from.
pub fn spread(small: &[usize], full: &[usize]) -> Vec<usize> {
    let own = strides(small).into_iter().zip(small).map(|(s, &n)| if n == 1 { 0 } else { s });
    let strides: Vec<usize> = std::iter::repeat_n(0, full.len() - small.len()).chain(own).collect();
    strided_positions(full, &strides, 0)
}

pub fn broadcast(a: &[usize], b: &[usize]) -> Vec<usize> {
    let (long, short) = if a.len() > b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (length, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        *length = if *length == 1 { other } else { *length };
    }
    shape
}

/// The shape that a kernel sees, and the index of each element in the storage.
pub fn viewed(input: &Input) -> (Vec<usize>, Vec<usize>) {
    let mut shape = input.storage.shape().to_vec();
    let (mut steps, mut offset) = (strides(&shape), 0);
    match &input.view {
        None => {}
        Some(View::Permute { axes }) => {
            (shape, steps) = axes.iter().map(|&axis| (shape[axis], steps[axis])).unzip();
        }
        Some(View::Narrow { axis, start, len }) => {
            (shape[*axis], offset) = (*len, start * steps[*axis]);
        }
        Some(View::Select { axis, index }) => {
            shape.remove(*axis);
            offset = index * steps.remove(*axis);
        }
        Some(View::Broadcast { shape: full }) => return (full.clone(), spread(&shape, full)),
        Some(other) => panic!("{other:?} is a new kind of view"),
    }
    let positions = strided_positions(&shape, &steps, offset);
    (shape, positions)
}

pub fn picked(
    tensor: &Tensor,
    shape: &[usize],
    positions: impl IntoIterator<Item = usize>,
) -> Tensor {
    let values: Vec<Scalar> = tensor.scalars().collect();
    Tensor::from_scalars(tensor.dtype(), shape, positions.into_iter().map(|index| values[index]))
}

pub fn edited(tensor: &Tensor, edit: impl FnOnce(&mut [Scalar])) -> Tensor {
    let mut values: Vec<Scalar> = tensor.scalars().collect();
    edit(&mut values);
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), values)
}

pub fn mapped(tensor: &Tensor, function: impl Fn(Scalar) -> Scalar) -> Tensor {
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), tensor.scalars().map(function))
}

pub fn converted(tensor: &Tensor, dtype: DType) -> Tensor {
    Tensor::from_scalars(dtype, tensor.shape(), tensor.scalars())
}

/// The call with every operand's storage changed.
pub fn with_storages(call: &Call, change: impl Fn(&Tensor) -> Tensor) -> Call {
    let mut call = call.clone();
    call.inputs.iter_mut().for_each(|input| input.storage = change(&input.storage));
    call
}

pub fn with_attr(call: &Call, name: &str, value: &Attr) -> Call {
    let attrs = call.attrs.iter().map(|(key, old)| (key, if key == name { value } else { old }));
    Call { attrs: described::BareAttrs::from_iter(attrs).0, ..call.clone() }
}

pub struct InProcess<F>(pub F);

impl<F: FnMut(&Call) -> Outcome> CallRunner for InProcess<F> {
    fn run(&mut self, call: &Call) -> Result<Reply, RunnerError> {
        Ok(Reply { outcome: self.0(call), printed: String::new() })
    }
}

impl Setup {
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
}
