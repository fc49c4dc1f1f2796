//! What widens or replaces a bound, and what becomes of one that is too wide to tell anything.

use opinfo_core::DType::*;
use opinfo_core::judge::{CellJudge, Verdict};
use opinfo_core::ops::*;
use opinfo_core::probe::Outcome;
use opinfo_core::{Call, DType, Device, Family, OpInfo, Pass, Signature, Status, Tolerance};

use crate::kernels::{self, Quirk, Style};
use crate::setup::*;
use crate::tensors::{converted, edited, mapped};

/// The ideal kernel, with every result changed.
fn off(change: impl Fn(f64) -> f64) -> impl Fn(&CellJudge<'_>, &Call) -> Outcome {
    move |judge, call| {
        let outputs = judge.ideal_outputs(call).unwrap();
        returned(outputs.iter().map(|y| mapped(y, |y| change(y.to_f64()).into())).collect())
    }
}

/// The status on a plain device, and on one that declares its precision.
fn statuses(
    op: StandardOp,
    dtype: DType,
    declare: fn(Device) -> Device,
    kernel: impl Fn(&CellJudge<'_>, &Call) -> Outcome,
) -> [Status; 2] {
    let setup =
        Setup::standard(op).only(&[Family::Basic, Family::Exact, Family::Long, Family::Range]);
    let declared = Setup { device: declare(setup.device.clone()), ..setup.clone() };
    [setup, declared].map(|setup| setup.probe(dtype, &kernel).status)
}

fn styled(style: Style) -> impl Fn(&CellJudge<'_>, &Call) -> Outcome {
    move |_, call| returned(kernels::run(call, style).0)
}

#[test]
fn tf32_is_allowed_only_where_declared_and_only_in_products() {
    let tf32 = styled(Style { quirk: Quirk::Tf32, ..Style::wide(F32) });
    for op in [MATMUL, LINEAR, CONV1D, SCALED_DOT_PRODUCT_ATTENTION] {
        assert_eq!(
            statuses(op, F32, Device::tf32, &tf32),
            [Status::Wrong, Status::Ok],
            "{}",
            op.name()
        );
    }
    assert_eq!(statuses(MUL, F32, Device::tf32, off(|y| y * 1.0002)), [Status::Wrong; 2]);
    assert_eq!(statuses(MATMUL, F32, Device::tf32, off(|y| y * 1.1)), [Status::Wrong; 2]);
}

#[test]
fn a_narrow_accumulator_is_allowed_only_where_declared_and_only_for_narrow_data() {
    let declare = |device: Device| device.accumulator(BF16);
    for op in [SUM, MATMUL] {
        let narrow = styled(Style::narrow(BF16));
        assert_eq!(statuses(op, BF16, declare, narrow), [Status::Imprecise, Status::Ok]);
        let of_wide_data = styled(Style { sums: BF16, ..Style::wide(F32) });
        assert_eq!(statuses(op, F32, declare, of_wide_data), [Status::Wrong; 2]);
    }
}

#[test]
fn approximate_functions_are_allowed_only_as_far_as_declared() {
    let declare = |device: Device| device.function_error([F32], 1e-3);
    for op in [EXP, TANH, SIN, SOFTMAX] {
        assert_eq!(
            statuses(op, F32, declare, off(|y| y * 0.9991)),
            [Status::Wrong, Status::Ok],
            "{}",
            op.name()
        );
        assert_eq!(
            statuses(op, F32, declare, off(|y| y * 0.8)),
            [Status::Wrong; 2],
            "{}",
            op.name()
        );
    }
    assert_eq!(statuses(ADD, F32, declare, off(|y| y * 0.9991)), [Status::Wrong; 2]);
}

#[test]
fn f32_is_imprecise_up_to_sixteen_times_its_bound() {
    let setup = Setup::standard(MUL).only(&[Family::Basic]);
    let cells = [0.0, 3.0, 20.0]
        .map(|ulps| setup.probe(F32, off(|y| y * (1.0 + ulps * f64::from(f32::EPSILON)))));
    assert_eq!(
        cells.each_ref().map(|cell| cell.status),
        [Status::Ok, Status::Imprecise, Status::Wrong]
    );
    let [exact, near, _] = cells.map(|cell| cell.accuracy.unwrap());
    assert!(exact.rounded_once && exact.ulps <= 0.5 && exact.over_bound <= 1.0, "{exact:?}");
    assert!(
        !near.rounded_once && (3.0..7.0).contains(&near.ulps) && near.over_bound > 4.0,
        "{near:?}"
    );
}

#[test]
fn sums_of_small_integers_must_be_exact_but_not_their_mean() {
    let nudged = off(|y| (y as f32).next_up().into());
    let status = |op| Setup::standard(op).only(&[Family::Exact]).probe(F32, &nudged).status;
    assert_eq!([SUM, CUMSUM, MATMUL, CONV2D].map(status), [Status::Wrong; 4]);
    let mean = Setup::new(OpInfo::standard(MEAN).samples(|samples| {
        samples.add(Family::Exact, "thirds").values("input", [3], &[1.0, 2.0, 3.0]);
    }));
    assert_eq!(mean.only(&[Family::Exact]).probe(F32, &nudged).status, Status::Ok);
}

#[test]
fn a_bound_that_would_pass_zeros_is_not_counted_as_right() {
    // A spread of 2 around 100 is within the error of rounding the mean to bf16.
    let setup = Setup::new(OpInfo::standard(LAYER_NORM).samples(|samples| {
        let case = samples.add(Family::Exact, "swamped");
        case.values("input", [4], &[99.0, 100.5, 101.0, 99.5]);
    }));
    let setup = setup.only(&[Family::Exact]);
    for cell in [setup.probe(BF16, ideal), setup.probe(BF16, off(|_| 0.0))] {
        assert_eq!((cell.status, cell.passed, cell.unjudged), (Status::Unchecked, 0, 1));
    }
    assert_eq!(setup.probe(F32, ideal).status, Status::Ok);
    assert_eq!(setup.probe(F32, off(|_| 0.0)).status, Status::Wrong);
}

#[test]
fn any_index_among_ties_is_right_but_a_sort_gives_each_once() {
    let verdict = |op, indices: &[i128]| {
        let setup = Setup::new(OpInfo::standard(op).samples(|samples| {
            samples.add(Family::Exact, "ties").values("input", [3], &[5.0, 1.0, 5.0]);
        }));
        let prober = setup.prober();
        let judge = prober.judge(Pass::Forward, &Signature::plain(F32));
        let sample = samples(&prober, &judge, &[Family::Exact])
            .find(|sample| sample.name() == "ties")
            .unwrap();
        let call = judge.call(&sample);
        let output = edited(&judge.ideal_outputs(&call).unwrap()[0], |values| {
            values.iter_mut().zip(indices).for_each(|(value, &index)| *value = index.into());
        });
        matches!(judge.verdict(&sample, &call, &returned(vec![output])), Ok(Verdict::Right(_)))
    };
    assert_eq!(
        [0, 1, 2, 3, -1].map(|index| verdict(ARGMAX, &[index])),
        [true, false, true, false, false]
    );
    let orders = [[1, 0, 2], [1, 2, 0], [1, 0, 0], [0, 1, 2]];
    assert_eq!(orders.map(|order| verdict(ARGSORT, &order)), [true, true, false, false]);
}

#[test]
fn a_quotient_that_rounds_across_an_integer_may_be_floored_either_way() {
    let passing = |divisor: f64| {
        let setup = Setup::new(OpInfo::standard(FLOOR_DIVIDE).samples(move |samples| {
            let case = samples.add(Family::Exact, "one");
            case.values("input", [1], &[1.0]).values("other", [1], &[divisor]);
        }));
        let setup = setup.only(&[Family::Exact]);
        [7.0, 9.0, 10.0, 11.0]
            .map(|quotient| setup.probe(F32, off(|_| quotient)).status == Status::Ok)
    };
    assert_eq!(passing(0.1), [false, true, true, false]);
    assert_eq!(passing(0.101), [false, true, false, false]);
}

fn own_exp() -> OpInfo<Host> {
    OpInfo::unary("exp", f64::exp)
}

fn basic_status(info: OpInfo<Host>, dtype: DType, change: impl Fn(f64) -> f64) -> Status {
    Setup::new(info).only(&[Family::Basic]).probe(dtype, off(change)).status
}

#[test]
fn an_own_op_has_a_default_tolerance_in_each_dtype() {
    for (dtype, near, far) in
        [(BF16, 0.005, 0.5), (F16, 0.001, 0.1), (F32, 1e-6, 1e-3), (F64, 2e-15, 1e-12)]
    {
        assert_eq!(basic_status(own_exp(), dtype, |y| y * (1.0 + near)), Status::Ok, "{dtype}");
        assert_eq!(basic_status(own_exp(), dtype, |y| y * (1.0 + far)), Status::Wrong, "{dtype}");
    }
}

#[test]
fn a_stated_tolerance_replaces_the_bound_in_both_directions() {
    let ulps = |count| move |y: f64| f64::from(f32::from_bits((y as f32).to_bits() + count));
    for info in [own_exp, || OpInfo::standard(EXP)] {
        let status = |tolerance, change: &dyn Fn(f64) -> f64| {
            basic_status(info().tolerance(F32, tolerance), F32, change)
        };
        assert_eq!(basic_status(info(), F32, ulps(3)), Status::Ok);
        for (tolerance, within, outside) in [
            (Tolerance::ulps(2), &ulps(2) as &dyn Fn(f64) -> f64, &ulps(3) as &dyn Fn(f64) -> f64),
            (Tolerance::ulps(5000), &ulps(5000), &ulps(5001)),
            (Tolerance::relative(0.01), &|y| y * 1.009, &|y| y * 1.011),
            (Tolerance::absolute(0.01), &|y| y + 0.009, &|y| y + 0.011),
        ] {
            assert_eq!(status(tolerance, within), Status::Ok, "{tolerance:?}");
            assert_eq!(status(tolerance, outside), Status::Wrong, "{tolerance:?}");
        }
    }
}

#[test]
fn a_stated_tolerance_holds_only_for_its_dtype_and_device() {
    let loose = Tolerance::relative(0.1);
    let status = |info| basic_status(info, F32, |y| y * 1.05);
    assert_eq!(status(own_exp().tolerance_on("cpu", F32, loose)), Status::Ok);
    assert_eq!(status(own_exp().tolerance_on("npu", F32, loose)), Status::Wrong);
    assert_eq!(status(own_exp().tolerance(F16, loose)), Status::Wrong);
}

#[test]
fn an_op_without_a_reference_is_unchecked() {
    let info =
        OpInfo::new("copy").samples(|samples| _ = samples.basic("row").operand("input", [3]));
    let cell =
        Setup::new(info).probe(F32, |_, call| returned(vec![call.inputs[0].storage.clone()]));
    assert_eq!((cell.status, cell.passed), (Status::Unchecked, 0));
}

#[test]
fn zeros_from_an_own_op_on_short_rows_are_wrong_and_not_imprecise() {
    let info = OpInfo::new("copy")
        .samples(|samples| _ = samples.basic("row").operand_within("input", [1, 20], 1.0..=4.0))
        .reference(|args| converted(&args["input"], F64));
    assert_eq!(basic_status(info, BF16, |_| 0.0), Status::Wrong);
}

#[test]
fn a_lone_pixel_may_be_resized_as_a_sum_of_rounded_shares() {
    let setup = Setup::standard(UPSAMPLE_BILINEAR2D).only(&[Family::Shape]);
    let off_by = |ulps: f64| {
        setup.probe(F16, move |judge, call| {
            let ideal = judge.ideal_outputs(call).unwrap();
            let is_lone = call.inputs[0].storage.shape()[2..] == [1, 1];
            let factor = if is_lone { 1.0 + ulps / 1024.0 } else { 1.0 };
            returned(vec![mapped(&ideal[0], |x| (x.to_f64() * factor).into())])
        })
    };
    assert_eq!([off_by(1.0).status, off_by(8.0).status], [Status::Ok, Status::Wrong]);
}
