//! A result is `imprecise` only if it is close, or is what emulating a known fault gives. All else
//! is `wrong`.

use opinfo_core::DType::*;
use opinfo_core::judge::CellJudge;
use opinfo_core::ops::*;
use opinfo_core::probe::Outcome;
use opinfo_core::{Call, Cell, DType, Family, OpInfo, Pass, Signature, Status, Tensor};

use crate::kernels::{self, Order, Style};
use crate::own::own_ops_with_cases;
use crate::setup::*;
use crate::tensors::{converted, mapped};

/// The ideal kernel, with each element of its first output changed where the call `is_faulty`.
fn changing(
    is_faulty: impl Fn(&Call) -> bool,
    change: impl Fn(f64) -> f64,
) -> impl Fn(&CellJudge<'_>, &Call) -> Outcome {
    move |judge, call| {
        let mut outputs = judge.ideal_outputs(call).unwrap();
        if is_faulty(call) {
            outputs[0] = mapped(&outputs[0], |value| change(value.to_f64()).into());
        }
        returned(outputs)
    }
}

fn first_is(shape: &'static [usize]) -> impl Fn(&Call) -> bool {
    move |call| call.inputs[0].storage.shape() == shape
}

/// A standard op with one more sample, which alone is run.
fn on_values(op: StandardOp, shape: &'static [usize], values: Vec<f64>) -> Setup {
    let mut setup = Setup::new(OpInfo::standard(op).samples(move |samples| {
        samples.basic("given").values("input", shape, &values);
    }));
    setup.options.sample = Some("given".into());
    setup.only(&[Family::Basic])
}

#[track_caller]
fn assert_only_wrong(cell: &Cell) {
    assert_eq!(cell.status, Status::Wrong, "{cell:?}");
    for finding in &cell.findings {
        assert_eq!(finding.status, Status::Wrong, "{finding:?}");
        assert!(finding.evidence.iter().all(|line| line.starts_with("only ")), "{finding:?}");
    }
}

#[test]
fn a_softmax_of_zeros_on_long_rows_is_wrong() {
    let is_long = |call: &Call| {
        (4097..60_000).contains(&call.inputs[0].storage.shape()[call.attrs.size("axis")])
    };
    for dtype in [F16, BF16] {
        let setup = Setup::standard(SOFTMAX).only(&[Family::Long]);
        assert_only_wrong(&setup.probe(dtype, changing(is_long, |_| 0.0)));
    }
}

#[test]
fn a_negated_product_of_an_own_op_is_wrong() {
    let [matmul, _] = own_ops_with_cases();
    let setup = Setup::new(matmul.samples(|samples| {
        samples.basic("long").operand("input", [3, 4096]).operand("other", [4096, 5]);
    }));
    let cell = setup.only(&[Family::Basic]).probe(BF16, changing(first_is(&[3, 4096]), |y| -y));
    assert_only_wrong(&cell);
}

#[test]
fn a_norm_that_is_far_off_is_wrong_however_wide_its_bound() {
    let ones = on_values(RMS_NORM, &[257], vec![1.0; 257]);
    assert_only_wrong(&ones.probe(BF16, changing(first_is(&[257]), |_| 0.707)));
    let pair = on_values(LAYER_NORM, &[2], vec![8193.0, 8192.0]);
    assert_only_wrong(&pair.probe(F32, changing(first_is(&[2]), |y| 158.0 * y)));
}

#[test]
fn a_result_that_is_barely_misrounded_is_no_worse_than_imprecise() {
    let setup = on_values(ACOSH, &[1], vec![3.98e27]);
    assert_eq!(setup.probe(BF16, changing(|_| true, |_| 64.5)).status, Status::Imprecise);
    assert_eq!(setup.probe(BF16, changing(|_| true, |_| 68.0)).status, Status::Wrong);
}

#[test]
fn moves_casts_and_rounding_ops_have_no_ulp_to_spare() {
    let next = |y: f64| f64::from((y as f32).next_up());
    for op in [FLOOR, FLIP, RELU] {
        let cell = Setup::standard(op).only(&[Family::Basic]).probe(F32, changing(|_| true, next));
        assert_eq!(cell.status, Status::Wrong, "{cell:?}");
    }
    let (cast, to_f32) = (Setup::standard(CAST), Signature::plain(F64).with("to", F32));
    let kernel = changing(|_| true, |y| next(next(y)));
    let cell = cast.only(&[Family::Basic]).probe_cell(Pass::Forward, &to_f32, kernel);
    assert_eq!(cell.status, Status::Wrong, "{cell:?}");
}

#[test]
fn a_narrow_sum_is_imprecise_however_far_off_in_one_total_or_in_lanes() {
    for order in [Order::Sequential, Order::Blocked] {
        let style = Style { order, ..Style::narrow(BF16) };
        let kernel = |_: &CellJudge<'_>, call: &Call| returned(kernels::run(call, style).0);
        for (op, pass) in [(SUM, Pass::Forward), (SOFTMAX, Pass::Forward), (MUL, Pass::Backward)] {
            let setup = Setup::standard(op).only(&[Family::Long, Family::Shape]);
            let cell = setup.probe_cell(pass, &Signature::plain(BF16), kernel);
            assert_eq!(cell.status, Status::Imprecise, "{cell:?}");
        }
    }
}

#[test]
fn an_overflow_that_did_not_happen_is_no_excuse() {
    let is_long = |call: &Call| call.inputs[0].storage.len() > 4096;
    let cell = Setup::standard(AMAX).probe(F16, changing(is_long, |_| f64::INFINITY));
    assert_only_wrong(&cell);
    let ones = on_values(SOFTMAX, &[5000], vec![1.0; 5000]);
    assert_only_wrong(&ones.probe(F16, changing(is_long, |_| f64::NAN)));
}

#[test]
fn values_are_judged_whatever_their_dtype() {
    let sum = |dtype: DType, change: fn(Tensor) -> Tensor| {
        let cell = Setup::standard(SUM).probe(dtype, |judge, call| {
            let total = judge.ideal_outputs(call).unwrap().remove(0);
            returned(vec![change(converted(&total, U64))])
        });
        let symptoms = cell.findings.iter().map(|finding| finding.symptom.unwrap().name());
        Vec::from_iter(std::collections::BTreeSet::from_iter(symptoms))
    };
    for dtype in [U8, U32, U64] {
        assert_eq!(sum(dtype, |total| total), ["dtype"]);
        assert!(sum(dtype, |total| mapped(&total, |_| 42.0.into())).contains(&"value"));
    }
}

#[test]
fn no_emulated_fault_excuses_a_number_where_infinity_is_right() {
    let masked = on_values(EXP, &[2], vec![f64::INFINITY; 2]);
    assert_only_wrong(&masked.probe(F16, changing(|_| true, |_| 0.0)));
    let masked = on_values(NEG, &[2], vec![f64::INFINITY; 2]);
    assert_only_wrong(&masked.probe(F16, changing(|_| true, |_| -65504.0)));
}

#[test]
fn the_rounding_error_of_a_sum_that_cancels_is_not_taken_as_its_scale() {
    let cancelling = on_values(SUM, &[3], vec![0.1, 0.2, -0.3]);
    let status = |got: f64| cancelling.probe(F64, changing(|_| true, move |_| got)).status;
    assert_eq!([1e-15, 1e-3].map(status), [Status::Imprecise, Status::Wrong]);
}
