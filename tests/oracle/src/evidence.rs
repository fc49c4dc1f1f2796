//! Findings name the fault that a kernel was given, on a small input that still shows it.

use opinfo_core::DType::*;
use opinfo_core::judge::CellJudge;
use opinfo_core::ops::*;
use opinfo_core::probe::Outcome;
use opinfo_core::{Call, Cell, DType, Family, Finding, Scalar, Status, Tensor};

use crate::kernels::{self, Format, Quirk, Style};
use crate::setup::*;
use crate::tensors::{mapped, with_storages};

fn styled(op: StandardOp, dtype: DType, family: Family, style: Style) -> Cell {
    Setup::standard(op)
        .only(&[family])
        .probe(dtype, |_, call| returned(kernels::run(call, style).0))
}

#[track_caller]
fn worst<'a>(cell: &'a Cell, status: Status, evidence: &[&str]) -> &'a Finding {
    let finding = cell.findings.first().expect("a finding");
    assert_eq!(finding.status, status, "{finding:?}");
    assert_eq!(finding.evidence, evidence, "{finding:?}");
    finding
}

/// The ideal kernel, with every operand and result changed.
fn through(change: impl Fn(Scalar) -> Scalar + Copy) -> impl Fn(&CellJudge<'_>, &Call) -> Outcome {
    move |judge, call| {
        let outputs = judge.ideal_outputs(&with_storages(call, |tensor| mapped(tensor, change)));
        returned(outputs.unwrap().iter().map(|output| mapped(output, change)).collect())
    }
}

/// The ideal kernel, except that it returns zeros for each call that `is_faulty`.
fn zeros_if(is_faulty: impl Fn(&Call) -> bool) -> impl Fn(&CellJudge<'_>, &Call) -> Outcome {
    move |judge, call| {
        let output = judge.ideal_outputs(call).unwrap().remove(0);
        returned(vec![if is_faulty(call) { mapped(&output, |_| Scalar::Int(0)) } else { output }])
    }
}

#[test]
fn a_narrow_accumulator_is_named_at_the_first_length_that_shows_it() {
    for (dtype, length) in [(BF16, 258), (F16, 2050)] {
        let cell = styled(SUM, dtype, Family::Long, Style::narrow(dtype));
        let above = format!("only above length {} on axis 0 of input", length - 1);
        let finding =
            worst(&cell, Status::Imprecise, &[&format!("as if summed in {dtype}"), &above]);
        assert_eq!(finding.smallest, Some(format!("ones([{length}]), axes [0], keepdim false")));
    }
}

#[test]
fn a_narrow_accumulator_is_named_inside_other_ops() {
    for op in [MEAN, SOFTMAX, MATMUL, RMS_NORM, CONV1D, AVG_POOL2D, MSE_LOSS] {
        let cell = styled(op, BF16, Family::Long, Style::narrow(BF16));
        assert_eq!(cell.status, Status::Imprecise, "{cell:?}");
        assert_eq!(cell.findings[0].cause, "accumulates in the input dtype", "{cell:?}");
    }
}

#[test]
fn an_intermediate_overflow_is_named() {
    const OVERFLOWED: &str = "an intermediate overflowed, though the answer fits";
    // The norms divide by the overflowed variance, which leaves their bias: a finite result.
    for op in [MEAN, VECTOR_NORM, LAYER_NORM, INSTANCE_NORM] {
        let cell = styled(op, F16, Family::Range, Style::narrow(F16));
        worst(&cell, Status::Imprecise, &[OVERFLOWED]);
    }
}

#[test]
fn an_overflow_excuses_no_other_value() {
    let kernel = |_: &CellJudge<'_>, call: &Call| {
        let (outputs, overflowed) = kernels::run(call, Style::narrow(F16));
        returned(vec![mapped(&outputs[0], |value| if overflowed { 77.0.into() } else { value })])
    };
    for op in [MEAN, LAYER_NORM] {
        assert_eq!(
            Setup::standard(op).only(&[Family::Range]).probe(F16, kernel).status,
            Status::Wrong
        );
    }
}

#[test]
fn an_overflow_that_f32_would_suffer_too_is_no_finding() {
    let in_f64 = |_: &CellJudge<'_>, call: &Call| {
        let style = Style { quirk: Quirk::VarianceInDType, ..Style::wide(F64) };
        returned(kernels::run(call, style).0)
    };
    for op in [INSTANCE_NORM, LAYER_NORM] {
        let cell = Setup::standard(op).only(&[Family::Range]).probe(F32, in_f64);
        assert_eq!(cell.status, Status::Ok, "{cell:?}");
    }
}

#[test]
fn only_the_strided_operand_is_named() {
    let cell = Setup::standard(CONV1D).probe(F32, zeros_if(|call| call.inputs[1].view.is_some()));
    worst(&cell, Status::Wrong, &["only when weight is strided: a transposed view"]);
    assert!(cell.findings.iter().all(|finding| finding.family == Family::Layout));
}

#[test]
fn a_pair_of_strided_operands_is_named() {
    let both = zeros_if(|call| call.inputs.iter().all(|input| input.view.is_some()));
    let evidence =
        ["input", "other"].map(|o| format!("only when {o} is strided: a transposed view"));
    worst(&Setup::standard(ADD).probe(F32, both), Status::Wrong, &[&evidence[0], &evidence[1]]);
}

#[test]
fn the_length_above_which_a_kernel_fails_is_found_exactly() {
    for limit in [32, 1000, 8192] {
        let long = zeros_if(|call| call.inputs[0].storage.shape().get(2) > Some(&limit));
        let cell = Setup::standard(EXP).only(&[Family::Shape]).probe(F32, long);
        worst(&cell, Status::Wrong, &[&format!("only above length {limit} on axis 2 of input")]);
    }
}

#[test]
fn integers_that_pass_through_a_float_are_named() {
    for (dtype, float) in [(I64, F64), (U64, F64), (I32, F32)] {
        for op in [ADD, AMAX, CAT] {
            let cell = Setup::standard(op).probe(dtype, through(move |value| value.rounded(float)));
            worst(&cell, Status::Wrong, &[&format!("as if the integers passed through {float}")]);
        }
    }
}

#[test]
fn a_lower_precision_is_named() {
    for (dtype, lower) in [(F64, F32), (F32, BF16), (F32, F16)] {
        for op in [EXP, MATMUL, SOFTMAX] {
            let setup = Setup::standard(op).only(&[Family::Basic]);
            let cell = setup.probe(dtype, through(move |value| value.rounded(lower)));
            let evidence = format!("as if computed at the lower precision of {lower}");
            worst(&cell, Status::Wrong, &[&evidence]);
        }
    }
}

#[test]
fn truncation_is_named() {
    for dtype in [F16, BF16] {
        for op in [MUL, EXP, SIGMOID, MATMUL] {
            let truncating = |_: &CellJudge<'_>, call: &Call| {
                let wide = Call { dtype: F32, ..call.clone() };
                let exact = kernels::run(&wide, Style::wide(F32)).0.remove(0);
                let cut = exact.to_f64().into_iter().map(|value| Format::of(dtype).truncate(value));
                returned(vec![Tensor::from_scalars(dtype, exact.shape(), cut)])
            };
            let cell =
                Setup::standard(op).only(&[Family::Basic, Family::Shape]).probe(dtype, truncating);
            assert_eq!(cell.status, Status::Imprecise, "{cell:?}");
            assert_eq!(cell.findings[0].evidence[0], "as if truncated, not rounded", "{cell:?}");
            for finding in &cell.findings {
                assert_eq!(finding.cause, "truncates instead of rounding", "{cell:?}");
            }
        }
    }
}

#[test]
fn a_variance_in_one_pass_is_caught() {
    let style = Style { quirk: Quirk::OnePassVariance, ..Style::wide(F32) };
    for op in [VAR, LAYER_NORM] {
        assert!(styled(op, F32, Family::Range, style).status.is_defect());
    }
}

#[test]
fn plain_garbage_is_given_no_cause() {
    for (op, dtype) in [(SUM, BF16), (LAYER_NORM, BF16), (MATMUL, F32), (ADD, I64)] {
        let cell = Setup::standard(op).only(&[Family::Basic]).probe(dtype, zeros_if(|_| true));
        assert_eq!(worst(&cell, Status::Wrong, &[]).cause, "gives wrong values");
    }
}

#[test]
fn shrinking_keeps_the_one_element_that_matters() {
    let number = |value: Scalar| if value.to_f64().is_nan() { Scalar::Int(0) } else { value };
    let cell = Setup::standard(RELU).only(&[Family::Special]).probe(F32, through(number));
    let finding = worst(&cell, Status::Wrong, &[]);
    assert_eq!(finding.smallest.as_deref(), Some("[NaN]"));
    assert_eq!(finding.message, "got 0 (0x00000000), expected NaN");
}

#[test]
fn shrinking_does_not_slip_into_another_failure() {
    let kernel = |judge: &CellJudge<'_>, call: &Call| match call.inputs[0].storage.len() {
        ..4 => Outcome::Crashed("SIGSEGV".into()),
        _ => zeros_if(|_| true)(judge, call),
    };
    let cell = Setup::standard(EXP).only(&[Family::Basic]).probe(F32, kernel);
    let smallest = worst(&cell, Status::Wrong, &[]).smallest.as_deref().unwrap();
    assert_eq!(smallest.matches('1').count(), 4, "{smallest}");
}

#[test]
fn the_error_curve_shows_where_a_kernel_is_off() {
    let setup = Setup::standard(NEG).only(&[Family::Basic, Family::Range]);
    let cell = setup.probe(F32, |_, call| {
        let negated = |x: f32| if (4.0..8.0).contains(&x) { (-x).next_up() } else { -x };
        let input = &call.inputs[0].storage;
        returned(vec![mapped(input, |x| f64::from(negated(x.to_f64() as f32)).into())])
    });
    assert!(cell.errors.len() > 40 && cell.errors.is_sorted_by_key(|point| point[0]));
    let off: Vec<_> = cell.errors.iter().filter(|[_, ulps]| *ulps > 0.0).collect();
    assert!(matches!(off[..], [&[4.0..8.0, 1.0]]), "{off:?}");
}
