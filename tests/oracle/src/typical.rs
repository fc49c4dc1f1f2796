//! Small faults across a whole result, which only the typical error shows.

use opinfo_core::judge::Verdict;
use opinfo_core::ops::{self, StandardOp};
use opinfo_core::{DType, Family, Pass, Signature, Tensor};

use crate::setup::{Setup, returned, samples};
use crate::tensors::mapped;

/// Of an op's samples whose names end in `suffix`, how many fail when the result is scaled by `factor`,
/// and how many of those are within the worst-case bound.
fn failures(op: StandardOp, dtype: DType, suffix: &str, factor: f64) -> (usize, usize) {
    let prober = Setup::standard(op).prober();
    let judge = prober.judge(Pass::Forward, &Signature::plain(dtype));
    let (mut failed, mut within_bound) = (0, 0);
    let all = samples(&prober, &judge, &[Family::Shape, Family::Long]);
    for sample in all.filter(|sample| sample.name().ends_with(suffix)) {
        let call = judge.call(&sample);
        let scale = |output: &Tensor| mapped(output, |value| (value.to_f64() * factor).into());
        let outputs = Vec::from_iter(judge.ideal_outputs(&call).unwrap().iter().map(scale));
        let by_bound =
            judge.judge_outputs(&call, &Vec::from_iter(outputs.iter().cloned().map(Some)));
        if let Verdict::Failed(failure) = judge.verdict(&sample, &call, &returned(outputs)).unwrap()
        {
            failed += 1;
            within_bound += usize::from(!matches!(by_bound.unwrap(), Verdict::Failed(_)));
            assert!(failure.size.is_some(), "{}", failure.message);
        }
    }
    (failed, within_bound)
}

#[test]
fn a_long_bf16_product_that_is_scaled_by_a_few_percent_fails() {
    for (op, sample) in [(ops::MATMUL, "input.1-is-8193"), (ops::LINEAR, "input.1-is-8193")] {
        assert_eq!(failures(op, DType::BF16, sample, 1.05), (1, 1), "{}", op.name());
        assert_eq!(failures(op, DType::BF16, sample, 1.0), (0, 0), "{}", op.name());
    }
}

#[test]
fn an_f32_sum_that_is_off_by_far_less_than_its_bound_fails() {
    assert_eq!(failures(ops::SUM, DType::F32, "leading-dense", 1.0 + 1e-4), (1, 1));
}

/// A running sum of one constant rounds the same way in every step.
#[test]
fn constant_data_is_held_only_to_the_bound() {
    assert_eq!(failures(ops::SUM, DType::F32, "leading-constant", 1.0 + 1e-4), (0, 0));
    assert_eq!(failures(ops::SUM, DType::F32, "leading-constant", 1.0 + 1e-3), (1, 0));
}
