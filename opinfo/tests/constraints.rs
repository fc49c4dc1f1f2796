//! Each kind of constraint on standard ops, against a kernel that is right wherever it does not refuse.

use opinfo_core::judge::CellJudge;
use opinfo_core::ops::{self, StandardOp};
use opinfo_core::probe::{CallRunner, OpProber, Outcome, Reply, RunnerError, Stage};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{
    Attr, Backend, Call, Cell, Constraint, DType, DeclaredConstraint, Device, Family, Input,
    Measure, OpInfo, Pass, Signature, Status, Tensor, View,
};

/// Only names the type of a declaration: the calls go to [`ConstrainedKernel`].
enum NoBackend {}

impl Backend for NoBackend {
    type Tensor = Tensor;
    type Device = ();
    type Error = String;

    fn name(&self) -> &str {
        match *self {}
    }

    fn version(&self) -> &str {
        match *self {}
    }

    fn open(&self, _: &str) -> Result<(), String> {
        match *self {}
    }

    fn upload(&self, _: &Tensor, _: &()) -> Result<Tensor, String> {
        match *self {}
    }

    fn download(&self, _: &Tensor) -> Result<Tensor, String> {
        match *self {}
    }
}

/// Checks each call as a user's own code would.
struct ConstrainedKernel<'a> {
    judge: CellJudge<'a>,
    needs: &'a [Constraint],
}

impl CallRunner for ConstrainedKernel<'_> {
    fn run(&mut self, call: &Call) -> Result<Reply, RunnerError> {
        let checked = self.needs.iter().try_for_each(|constraint| check(constraint, call));
        let outcome = match checked
            .and_then(|()| self.judge.ideal_outputs(call).map_err(|error| error.to_string()))
        {
            Ok(outputs) => Outcome::Returned(outputs.into_iter().map(Some).collect()),
            Err(message) => Outcome::Refused { stage: Stage::Forward, message },
        };
        Ok(Reply { outcome, printed: String::new() })
    }
}

fn check(constraint: &Constraint, call: &Call) -> Result<(), String> {
    let name = constraint.name.clone();
    let mut attrs = call.attrs.iter().filter(|attr| attr.0 == name).flat_map(|attr| match attr.1 {
        Attr::Sizes(sizes) => sizes.clone(),
        _ => vec![call.attrs.size(&name)],
    });
    let mut operands = call.inputs.iter().filter(|input| input.name == name).map(geometry);
    attrs
        .try_for_each(|value| constraint.check_attr("op", value))
        .and(
            operands
                .try_for_each(|(shape, strides)| constraint.check_strided("op", &shape, &strides)),
        )
        .map_err(|violation| violation.to_string())
}

/// The shape and the strides that the kernel sees.
fn geometry(input: &Input) -> (Vec<usize>, Vec<usize>) {
    let stored = input.storage.shape();
    let axis = |axis: usize| (stored[axis], stored[axis + 1..].iter().product());
    let mut axes: Vec<(usize, usize)> = (0..stored.len()).map(axis).collect();
    match &input.view {
        None => {}
        Some(View::Permute { axes: order }) => axes = order.iter().copied().map(axis).collect(),
        Some(View::Narrow { axis, len, .. }) => axes[*axis].0 = *len,
        Some(View::Select { axis, .. }) => drop(axes.remove(*axis)),
        Some(View::Broadcast { shape }) => {
            let stretched = axes.iter_mut().zip(shape).filter(|(axis, length)| axis.0 != **length);
            stretched.for_each(|(axis, &length)| *axis = (length, 0));
        }
        &Some(View::Spread { axis: spread, stride }) => {
            axes[..spread].iter_mut().for_each(|axis| axis.1 /= stored[spread]);
            axes[spread].1 = stride;
        }
        &Some(View::Reversed { axis }) => axes[axis].1 = axes[axis].1.wrapping_neg(),
        Some(view) => panic!("unknown view {view:?}"),
    }
    axes.into_iter().unzip()
}

fn probe(op: StandardOp, needs: &[Constraint], declared: &[Constraint]) -> Cell {
    probe_on(Device::new("cpu").largest_sample(3000), op, needs, declared)
}

fn probe_on(device: Device, op: StandardOp, needs: &[Constraint], declared: &[Constraint]) -> Cell {
    let (mut declaration, _) = OpInfo::<NoBackend>::standard(op).into_parts();
    declaration.constraints.extend(declared.iter().map(|constraint| DeclaredConstraint {
        device: "cpu".into(),
        dtypes: None,
        constraint: constraint.clone().named_in_refusal(),
        source: String::new(),
    }));
    let (device, options) = (device.into(), SampleOptions::default());
    let prober = OpProber::new(&declaration, &device, &[], &options).unwrap();
    let f32 = Signature::plain(DType::F32);
    let mut kernel = ConstrainedKernel { judge: prober.judge(Pass::Forward, &f32), needs };
    prober.probe(Pass::Forward, &f32, &mut kernel).unwrap().unwrap()
}

fn cases() -> Vec<(StandardOp, Vec<Constraint>)> {
    vec![
        (ops::EMBEDDING_BAG, vec![Constraint::multiple("weight", 1, 4)]),
        (ops::SOFTMAX, vec![Constraint::multiple("input", -1, 8)]),
        (ops::LINEAR, vec![Constraint::multiple("input", -1, 16)]),
        (ops::ROPE, vec![Constraint::multiple("input", 3, 4)]),
        (ops::CONV1D, vec![Constraint::multiple("input", 1, 4)]),
        (ops::LAYER_NORM, vec![Constraint::length("input", -1, 0..=40)]),
        (ops::SUM, vec![Constraint::rank("input", 0..=2)]),
        (ops::EXP, vec![Constraint::rank("input", 1..=usize::MAX)]),
        (ops::CONV1D, vec![Constraint::attr_within("groups", 0..=1)]),
        (ops::MAX_POOL2D, vec![Constraint::attr_within("dilation", 0..=1)]),
        (ops::MATMUL, vec![Constraint::contiguous("other")]),
        (ops::ABS, vec![Constraint::non_empty("input")]),
        (ops::RMS_NORM, vec![Constraint::contiguous("input"), Constraint::contiguous("weight")]),
    ]
}

#[test]
fn each_is_inferred_from_the_refusals() {
    for (op, needs) in cases() {
        let cell = probe(op, &needs, &[]);
        assert_eq!((cell.status, cell.inferred), (Status::Partial, needs), "{}", cell.op);
    }
}

#[test]
fn once_declared_each_is_needed_until_the_kernel_takes_everything() {
    for (op, needs) in cases() {
        for (kernel, needed) in [(&needs[..], true), (&[], false)] {
            let cell = probe(op, kernel, &needs);
            assert_eq!(cell.findings, [], "{}", cell.op);
            let needs_found: Vec<_> = cell.constraints.iter().map(|used| used.needed).collect();
            assert_eq!(needs_found, vec![Some(needed); needs.len()], "{}", cell.op);
        }
    }
}

/// Some samples are lost, since they exist for just what a constraint forbids. `contiguous` is left
/// out, since no strided sample can be fitted to it. So are layouts under a limit on the rank, since
/// several need three or four axes.
#[test]
fn fitting_keeps_the_coverage() {
    // No sample of `reshape` meets this as it is listed, so it could not be inferred.
    let reshape = (ops::RESHAPE, vec![Constraint::multiple("input", -1, 4)]);
    let mut too_few = Vec::new();
    for (op, needs) in cases().into_iter().chain([reshape]) {
        if needs[0].measure != Measure::Contiguous {
            let mut families = Family::ALL.to_vec();
            families
                .retain(|&family| family != Family::Layout || needs[0].measure != Measure::Rank);
            let device = || Device::new("cpu").families(&families);
            let [free, kept] =
                [&[], &needs[..]].map(|needs| probe_on(device(), op, needs, needs).passed);
            if 100 * kept < 95 * free {
                too_few.push(format!("{} with {needs:?}: {kept} of {free}", op.name()));
            }
        }
    }
    assert!(too_few.is_empty(), "{too_few:#?}");
}
