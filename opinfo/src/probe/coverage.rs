//! Shows, for each standard op, that its samples cover every band of lengths and every pair of
//! choices.

use std::collections::{BTreeMap, BTreeSet};

use super::OpProber;
use crate::backend::Device;
use crate::call::{Family, Pass, Repetition, Signature};
use crate::declare::{Declaration, OpKind};
use crate::op::{Case, Op, TiedAxes};
use crate::ops::STANDARD;
use crate::samples::{Layout, Manner, Sample, SampleOptions};
use crate::tensor::DType;

fn prober(op: &Op) -> OpProber {
    let declaration = Declaration::new(op.clone(), OpKind::Standard, String::new());
    let options = SampleOptions { families: Family::ALL.to_vec(), ..SampleOptions::default() };
    let device = Device::new("cpu").into();
    OpProber::new(&declaration, &device, Default::default(), &options).unwrap()
}

/// The samples of an op's f32 cell, whose values are dropped.
fn samples(op: &Op, pass: Pass, families: &[Family]) -> Vec<Sample> {
    let prober = prober(op);
    let is_f32 = |s: &Signature| s.with.values().chain([&s.dtype]).all(|&d| d == DType::F32);
    let Some(signature) = op.signatures(pass).into_iter().find(is_f32) else { return Vec::new() };
    let judge = prober.judge(pass, &signature);
    let samples = families.iter().flat_map(|&family| prober.samples(&judge, family));
    samples.map(|sample| Sample { tensors: Vec::new(), ..sample.unwrap() }).collect()
}

fn ops() -> impl Iterator<Item = Op> {
    STANDARD.iter().map(|op| op.definition())
}

/// Whether a derived sample may be this case.
fn is_possible(op: &Op, case: &Case) -> bool {
    case.output_shapes().is_ok() && case.meets(op.is_usual)
}

/// The dimensions that miss a band, and why. An op's name alone stands for all its dimensions.
const SHORT: &[(&str, &str)] = &[
    (
        "conv1d kernel_length, conv2d kernel_height, conv2d kernel_width, conv3d kernel_depth, \
         conv3d kernel_height, conv3d kernel_width, conv_transpose3d kernel_width, \
         index_copy picks, diag_embed length",
        "another axis must be as long, so the work grows with the square",
    ),
    (
        "adaptive_avg_pool2d batch, adaptive_avg_pool2d channels, upsample_nearest2d batch, \
         upsample_nearest2d channels, upsample_bilinear2d batch, upsample_bilinear2d channels, \
         max_pool3d batch, max_pool3d channels, avg_pool3d batch, avg_pool3d channels, \
         adaptive_avg_pool3d batch, adaptive_avg_pool3d channels, adaptive_max_pool2d batch, \
         adaptive_max_pool2d channels, upsample_trilinear3d batch, upsample_trilinear3d channels, \
         upsample_bicubic2d batch, upsample_bicubic2d channels",
        "the attribute `size` or `kernel` keeps each image large",
    ),
    (
        "paged_attention sequences, varlen_attention tokens, varlen_attention sequences, \
         grouped_matmul groups",
        "the reference takes each run by itself",
    ),
    (
        "one_hot shape, reshape axis_lengths, expand axis_lengths, einsum, max_unpool2d, fold",
        "an attribute or given values fix the lengths",
    ),
    (
        "cholesky, lu, qr, svd, eigh, inv, solve, solve_triangular, pinv, lstsq, det, slogdet, \
         matrix_exp, matrix_norm, stft, lstm, gru, ctc_loss, multinomial classes",
        "the op limits its derived samples, since its reference is costly",
    ),
];

#[test]
fn each_dimension_has_a_length_in_every_band() {
    let names = SHORT.iter().flat_map(|(names, _)| names.split(", "));
    let (listed, mut short) = (BTreeSet::from_iter(names.map(String::from)), BTreeSet::new());
    for op in ops() {
        let mut bands = BTreeMap::<usize, BTreeSet<u32>>::new();
        for sample in samples(&op, Pass::Forward, &[Family::Basic, Family::Shape, Family::Long]) {
            for tied in TiedAxes::all(&sample.case) {
                // Band `n` ends at 2^n.
                let band = tied.length.next_power_of_two().ilog2();
                bands.entry(tied.dimension).or_default().insert(band);
            }
        }
        for (index, bands) in bands {
            // A dimension that is tied to another changes with it.
            let dimension = &op.interface.dimensions[index];
            let is_tied = dimension.follows.is_some() || dimension.at_most.is_some();
            if !is_tied && !(1..=17).all(|band| bands.contains(&band)) {
                let name = format!("{} {}", op.name, dimension.name);
                short.insert(if listed.contains(&op.name) { op.name.to_string() } else { name });
            }
        }
    }
    assert_eq!(short, listed);
}

/// The choices that a case makes, each as a question and its answer.
fn choices(case: &Case) -> Vec<(String, String)> {
    let attrs = case.attrs.iter().map(|(name, value)| (name.to_owned(), value.to_string()));
    let operands = Vec::from_iter(case.operands.iter().map(|slot| &*slot.operand.name));
    attrs.chain([("operands".to_owned(), operands.join(" "))]).collect()
}

fn cases_of(samples: &[Sample], family: Family) -> Vec<&Case> {
    samples.iter().map(|sample| &sample.case).filter(|case| case.family == family).collect()
}

#[test]
fn each_value_of_an_attribute_meets_every_other_choice() {
    for (op, pass) in ops().flat_map(|op| [(op.clone(), Pass::Forward), (op, Pass::Backward)]) {
        let samples = samples(&op, pass, &[Family::Basic, Family::Shape]);
        let made = Vec::from_iter(samples.iter().map(|sample| choices(&sample.case)));
        let basics = cases_of(&samples, Family::Basic);
        for (base, donor) in basics.iter().flat_map(|a| basics.iter().map(move |b| (a, b))) {
            for (name, value) in donor.attrs.iter() {
                let mut case = Case::clone(base);
                case.attrs.set(name, value.clone());
                if !is_possible(&op, &case) || base.has_fixed_values() {
                    continue;
                }
                let own = (name.to_owned(), value.to_string());
                for other in choices(&case) {
                    let meets =
                        made.iter().any(|made| made.contains(&own) && made.contains(&other));
                    assert!(meets, "{} {pass}: {own:?} never meets {other:?}", op.name);
                }
                let has_unit_axis = |(sample, made): (&Sample, &Vec<_>)| {
                    let mut lengths = sample.case.operands.iter().flat_map(|slot| &slot.shape);
                    made.contains(&own) && lengths.any(|&length| length == 1)
                };
                let units = TiedAxes::free(&case).into_iter().map(|tied| tied.resized(&case, 1));
                let can_have_one = units.into_iter().any(|unit| is_possible(&op, &unit));
                let meets = samples.iter().zip(&made).any(has_unit_axis);
                assert!(meets || !can_have_one, "{} {pass}: {own:?} meets no unit axis", op.name);
            }
        }
    }
}

#[test]
fn each_layout_meets_every_basic_call_and_every_unit_axis() {
    for (op, pass) in ops().flat_map(|op| [(op.clone(), Pass::Forward), (op, Pass::Backward)]) {
        let samples = samples(&op, pass, &[Family::Basic, Family::Layout]);
        let basics = cases_of(&samples, Family::Basic);
        let first_dimensions = basics.iter().take(1).flat_map(|case| {
            TiedAxes::free(case).into_iter().map(|tied| tied.resized(case, tied.step))
        });
        let with_units = Vec::from_iter(first_dimensions.filter(|case| is_possible(&op, case)));
        for case in basics.iter().copied().chain(&with_units).filter(|case| !case.is_large()) {
            let alike = Vec::from_iter(samples.iter().filter(|sample| sample.case.same_call(case)));
            for layout in Layout::VIEWS {
                for (index, slot) in case.operands.iter().enumerate() {
                    let meets = alike.iter().any(|sample| sample.layouts[index] == layout);
                    let suits = layout.suits(slot.shape.len())
                        && (slot.operand.may_repeat() || !layout.repeats());
                    assert_eq!(
                        meets, suits,
                        "{} {pass}: {layout:?} of {index} in {case:?}",
                        op.name
                    );
                }
                // The values may decide the shape of the result.
                let Some(shape) = case.result_shape() else { continue };
                let suits = layout.suits(shape.len()) && !shape.contains(&0);
                let meets = alike.iter().any(|sample| sample.manner == Manner::Upstream(layout));
                assert_eq!(
                    meets,
                    suits && pass == Pass::Backward,
                    "{}: {layout:?} {case:?}",
                    op.name
                );
            }
        }
    }
}

#[test]
fn the_result_of_a_huge_sample_repeats_with_its_operands() {
    let mut checked = 0;
    for op in ops() {
        let (prober, f16) = (prober(&op), Signature::plain(DType::F16));
        if !op.signatures(Pass::Forward).contains(&f16) {
            continue;
        }
        let judge = prober.judge(Pass::Forward, &f16);
        for sample in prober.samples(&judge, Family::Huge) {
            let part = judge.call(&sample.unwrap());
            let real = part.repetition.as_deref().unwrap();
            let twice = Repetition { times: 2, rows: vec![5, 1, 7, 3, 9], ..real.clone() };
            let mut whole = part.clone();
            whole
                .inputs
                .iter_mut()
                .for_each(|input| input.storage = twice.whole(input).into_owned());
            let outputs = judge.ideal_outputs(&whole).unwrap();
            let kept = Vec::from_iter(outputs.iter().map(|output| twice.kept(output)));
            assert!(kept == judge.ideal_outputs(&part).unwrap(), "{}", op.name);
            checked += 1;
        }
    }
    assert!(checked > 120, "{checked}");
}

#[test]
fn each_layout_meets_the_call_with_every_attribute_set() {
    let has_all = |op: &str, is_set: fn(&Case) -> bool| {
        let op = ops().find(|other| other.name == op).unwrap();
        let samples = samples(&op, Pass::Backward, &[Family::Layout]);
        let meets = |layout| samples.iter().any(|s| s.layouts[0] == layout && is_set(&s.case));
        assert!(Layout::VIEWS.into_iter().all(meets), "{}", op.name);
    };
    has_all("conv2d", |case| {
        let is_set = |(name, default)| case.attrs.sizes(name) != [default; 2];
        [("stride", 1), ("padding", 0), ("dilation", 1)].into_iter().all(is_set)
            && case.attrs.int("groups") > 1
            && case.slot("bias").is_some()
    });
    has_all("avg_pool2d", |case| {
        case.attrs.sizes("padding") != [0, 0]
            && case.attrs.flag("ceil_mode")
            && !case.attrs.flag("count_include_pad")
    });
}
