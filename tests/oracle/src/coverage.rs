//! No sample is left unsent or unjudged without a finding or an error that says so.

use std::cell::Cell as Counter;
use std::time::Duration;

use opinfo_core::DType::*;
use opinfo_core::judge::CellJudge;
use opinfo_core::ops::*;
use opinfo_core::probe::{OpProber, Outcome};
use opinfo_core::{
    Call, Cell, Family, Limit, Measure, OpInfo, Pass, Samples, Signature, Status, Tensor, Tolerance,
};

use crate::setup::*;
use crate::tensors::mapped;

/// `x[3, 1] * w[1, width]`, which is not known to be elementwise.
fn outer_product(width: usize) -> Setup {
    let info = OpInfo::new("outer")
        .samples(move |samples| {
            _ = samples.basic("wide").operand("x", [3, 1]).operand("w", [1, width])
        })
        .reference(move |args| {
            let w = args["w"].to_f64();
            let products =
                args["x"].to_f64().into_iter().flat_map(|x| w.iter().map(move |w| x * w));
            Tensor::from_scalars(F64, &[3, width], products.collect::<Vec<_>>())
        });
    Setup::new(info).only(&[Family::Basic])
}

#[test]
fn the_gradient_of_a_large_operand_of_an_own_op_is_judged() {
    type Fault = fn(usize, f64) -> f64;
    let faults: [(Fault, Status); 4] = [
        (|_, slope| slope, Status::Ok),
        (|_, _| 0.0, Status::Wrong),
        (|index, slope| if (256..384).contains(&index) { 0.0 } else { slope }, Status::Wrong),
        (|index, slope| if index == 301 { slope + 9.0 } else { slope }, Status::Wrong),
    ];
    for (width, dtype) in [(513, BF16), (513, F32), (20_000, F32)] {
        for (fault, status) in faults {
            let kernel = |_: &CellJudge<'_>, call: &Call| {
                let [x, w] = [0, 1].map(|index| call.inputs[index].storage.to_f64());
                let upstream = call.upstream.as_ref().unwrap().to_f64();
                let at = |row: usize, column: usize| upstream[row * width + column];
                let of_x = (0..3).map(|i| (0..width).map(|j| at(i, j) * w[j]).sum::<f64>());
                let of_w = (0..width).map(|j| fault(j, (0..3).map(|i| at(i, j) * x[i]).sum()));
                returned(vec![
                    Tensor::from_scalars(dtype, &[3, 1], of_x),
                    Tensor::from_scalars(dtype, &[1, width], of_w),
                ])
            };
            let cell =
                outer_product(width).probe_cell(Pass::Backward, &Signature::plain(dtype), kernel);
            assert_eq!(cell.status, status, "{width} in {dtype}: {cell:?}");
        }
    }
}

fn error_of(setup: &Setup) -> String {
    let device = setup.device.clone().into();
    let prober = match OpProber::new(
        &setup.declaration,
        &device,
        &[setup.conventions.into()],
        &setup.options,
    ) {
        Ok(prober) => prober,
        Err(error) => return error.to_string(),
    };
    let judge = prober.judge(Pass::Forward, &Signature::plain(F32));
    let runner = &mut InProcess(|call: &Call| ideal(&judge, call));
    let probed = prober.probe(Pass::Forward, &Signature::plain(F32), runner);
    probed.err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn a_tolerance_that_passes_zeros_is_an_error() {
    let error = |op, difference| {
        error_of(&Setup::new(OpInfo::standard(op).tolerance(F32, Tolerance::absolute(difference))))
    };
    assert!(error(TANH, 1.0).contains("would pass a result of all zeros on the sample basic/"));
    assert!(error(SOFTMAX, 1e-2).contains("would pass a result of all zeros"));
    assert_eq!([error(TANH, 1e-3), error(SOFTMAX, 1e-6)], ["", ""]);
}

#[test]
fn a_missing_output_is_wrong_unless_a_limit_leaves_it_out() {
    let values_alone = |judge: &CellJudge<'_>, call: &Call| {
        returned(vec![judge.ideal_outputs(call).unwrap().remove(0)])
    };
    let cell = |info| Setup::new(info).only(&[Family::Basic]).probe(F32, values_alone);
    assert_eq!(cell(OpInfo::standard(SORT)).findings[0].message, "got 1 outputs, expected 2");
    assert_eq!(cell(OpInfo::standard(SORT).limit(Limit::outputs(1))).status, Status::Ok);
    let pair = OpInfo::new("pair")
        .samples(|samples| _ = samples.basic("row").operand("input", [5]))
        .reference(|args| (args["input"].clone(), args["input"].clone()));
    assert_eq!(cell(pair).status, Status::Wrong);
}

#[test]
fn a_hang_leaves_out_only_samples_of_its_own_kind() {
    let cell = Setup::standard(ABS).probe(F32, |judge, call| {
        let (input, output) = (&call.inputs[0], judge.ideal_outputs(call).unwrap().remove(0));
        match input.view.is_some() || output.len() > 8000 {
            _ if output.is_empty() => Outcome::Hung(Duration::ZERO),
            true => returned(vec![mapped(&output, |_| 42.0.into())]),
            false => returned(vec![output]),
        }
    });
    let found =
        Vec::from_iter(cell.findings.iter().map(|finding| (finding.status, finding.family)));
    let wrong = [Family::Shape, Family::Layout].map(|family| (Status::Wrong, family));
    assert_eq!(found, [(Status::Hung, Family::Shape), wrong[0], wrong[1]]);
}

#[test]
fn a_kernel_that_always_hangs_is_soon_left_alone() {
    let cell = Setup::standard(ADD).probe(F32, |_, _| Outcome::Hung(Duration::ZERO));
    assert_eq!((cell.status, cell.samples <= 3, cell.cut_short), (Status::Hung, true, true));
}

#[test]
fn what_a_user_asks_of_samples_is_done_or_is_an_error() {
    let error = |op, cases: fn(&mut Samples<'_>)| {
        error_of(&Setup::new(OpInfo::standard(op).samples(cases)).only(&[Family::Basic]))
    };
    assert!(
        error(EXP, |samples| samples.derive([Family::Long]))
            .contains("long samples cannot be derived")
    );
    let misfit = error(MATMUL, |samples| {
        samples.basic("misfit").operand("input", [2, 3]).operand("other", [4, 5]);
    });
    assert!(misfit.contains("its basic sample \"misfit\" is not a valid call"), "{misfit}");
    let fine = error(EXP, |samples| _ = samples.add(Family::Invalid, "fine").operand("input", [3]));
    assert!(fine.contains("its invalid sample \"fine\" is a valid call"), "{fine}");

    let typo =
        error(SOFTMAX, |samples| _ = samples.basic("row").operand("input", [3]).attr("axsi", 0));
    assert!(typo.contains("unknown attribute \"axsi\"; did you mean \"axis\"?"), "{typo}");

    let halves = Setup::new(OpInfo::standard(ARANGE).samples(|samples| {
        samples.basic("halves").attr("start", 0.0).attr("end", 3.0).attr("step", 0.5);
    }));
    let cell = halves.probe(I64, |judge, call| match call.attrs.float("step") {
        0.5 => Outcome::Crashed("SIGFPE".into()),
        _ => ideal(judge, call),
    });
    assert_eq!(
        (cell.status, &*cell.findings[0].samples),
        (Status::Crashed, &["halves".into()][..])
    );
}

/// An `rms_norm` that refuses a leading axis above 65,535, and is wrong on one call if asked.
fn with_a_short_grid(is_wrong: impl Fn(&Call) -> bool) -> Cell {
    let setup = Setup::new(OpInfo::standard(RMS_NORM).samples(|samples| {
        samples.add(Family::Shape, "many-rows").operand("input", [65_536, 1, 4]).attr("axis", 2);
    }));
    setup.only(&[Family::Basic, Family::Shape]).probe(F32, |judge, call| {
        if call.inputs[0].storage.shape()[0] > 65_535 {
            return refused("too many rows");
        }
        let output = judge.ideal_outputs(call).unwrap().remove(0);
        returned(vec![if is_wrong(call) { mapped(&output, |_| 42.0.into()) } else { output }])
    })
}

#[test]
fn a_constraint_on_a_long_axis_is_inferred_from_small_samples_whose_answers_count() {
    let largest = Counter::new(0);
    let cell = with_a_short_grid(|call| {
        largest.set(largest.get().max(call.inputs[0].storage.len()));
        call.inputs[0].storage.shape()[0] == 65_535
    });
    let inferred = &cell.inferred[0];
    assert_eq!((inferred.measure, inferred.max), (Measure::Axis(0), Some(65_535)));
    assert!(largest.get() < 1 << 21, "{largest:?}");
    assert_eq!(cell.status, Status::Wrong, "{cell:?}");
}
