//! A kernel is right under the convention that it follows, and under no other.
//!
//! The kernels here are Rust's own arithmetic, not the references.

use opinfo_core::DType::*;
use opinfo_core::conventions::*;
use opinfo_core::judge::CellJudge;
use opinfo_core::ops::*;
use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{Call, DType, Family, Limit, Pass, Scalar, Signature, Status, Tensor};

use crate::kernels::{self, Style};
use crate::setup::*;
use crate::tensors::{broadcast, converted, spread, strides, viewed};

type Kernel<'a> = &'a dyn Fn(&Call) -> Outcome;
type Declare = fn(&mut Conventions);

/// An elementwise kernel. It refuses the call if `formula` gives `None` for any element.
fn elementwise(
    result: DType,
    formula: impl Fn(&[Scalar]) -> Option<Scalar>,
) -> impl Fn(&Call) -> Outcome {
    move |call| {
        let views: Vec<_> = call.inputs.iter().map(viewed).collect();
        let shape = views.iter().fold(Vec::new(), |shape, view| broadcast(&shape, &view.0));
        let mut rows = vec![Vec::new(); shape.iter().product()];
        for (input, (own, positions)) in call.inputs.iter().zip(&views) {
            let values: Vec<Scalar> = input.storage.scalars().collect();
            rows.iter_mut()
                .zip(spread(own, &shape))
                .for_each(|(row, at)| row.push(values[positions[at]]));
        }
        let values: Option<Vec<Scalar>> = rows.iter().map(|row| formula(row)).collect();
        match values {
            Some(values) => returned(vec![Tensor::from_scalars(result, &shape, values)]),
            None => refused("no result"),
        }
    }
}

fn of_floats(result: DType, formula: fn(f64, f64) -> f64) -> impl Fn(&Call) -> Outcome {
    elementwise(result, move |x| Some(formula(x[0].to_f64(), x[x.len() - 1].to_f64()).into()))
}

fn of_i32(formula: fn(i32, i32) -> Option<i32>) -> impl Fn(&Call) -> Outcome {
    elementwise(I32, move |x| {
        formula(x[0].to_f64() as i32, x[1].to_f64() as i32).map(|y| Scalar::Int(y.into()))
    })
}

/// Probes each kernel under each declaration. A row of `passes` lists the kernels that are `ok`
/// under that declaration; all others must have a defect.
#[track_caller]
fn assert_passing(
    op: StandardOp,
    signature: Signature,
    kernels: &[Kernel<'_>],
    passes: &[(Declare, &[usize])],
) {
    for (row, (declare, passing)) in passes.iter().enumerate() {
        let mut setup = Setup::standard(op);
        setup.device = setup.device.largest_sample(2000);
        declare(&mut setup.conventions);
        for (position, kernel) in kernels.iter().enumerate() {
            let cell = setup.probe_cell(Pass::Forward, &signature, |_, call| kernel(call));
            let right = if passing.contains(&position) {
                cell.status == Status::Ok
            } else {
                cell.status.is_defect()
            };
            assert!(right, "kernel {position} under declaration {row}: {cell:?}");
        }
    }
}

/// Asserts that only the first kernel passes by default, and only the second after `declare`.
#[track_caller]
fn assert_either(op: StandardOp, dtype: DType, kernels: [Kernel<'_>; 2], declare: Declare) {
    assert_passing(op, Signature::plain(dtype), &kernels, &[(|_| {}, &[0]), (declare, &[1])]);
}

#[test]
fn kernels_are_held_to_halves() {
    for dtype in [BF16, F32] {
        let [even, away] =
            [|x: f64, _| x.round_ties_even(), |x: f64, _| x.round()].map(|f| of_floats(dtype, f));
        assert_either(ROUND, dtype, [&even, &away], |c| c.halves = Halves::AwayFromZero);
    }
}

#[test]
fn kernels_are_held_to_indices() {
    let nonzero = |dtype| {
        move |call: &Call| {
            let ((shape, positions), values) =
                (viewed(&call.inputs[0]), call.inputs[0].storage.to_f64());
            let set: Vec<usize> =
                (0..positions.len()).filter(|&at| values[positions[at]] != 0.0).collect();
            let steps = strides(&shape);
            let index = |at: usize| {
                steps.iter().zip(&shape).map(move |(step, length)| (at / step % length) as i128)
            };
            returned(vec![Tensor::from_scalars(
                dtype,
                &[set.len(), shape.len()],
                set.iter().copied().flat_map(index),
            )])
        }
    };
    assert_either(NONZERO, F32, [&nonzero(I64), &nonzero(U32)], |c| c.indices = U32);
}

#[test]
fn operands_take_the_declared_index_and_mask_dtypes() {
    for op in [GATHER, MASKED_FILL] {
        let mut setup = Setup::standard(op);
        (setup.conventions.indices, setup.conventions.comparisons) = (U32, U32);
        let cell = setup.probe(F32, |judge, call| {
            assert_eq!(call.inputs[1].storage.dtype(), U32);
            ideal(judge, call)
        });
        assert_eq!(cell.status, Status::Ok);
    }
}

#[test]
fn kernels_are_held_to_comparisons() {
    let less = |dtype| of_floats(dtype, |a, b| (a < b).into());
    assert_either(LT, F32, [&less(Bool), &less(U8)], |c| c.comparisons = U8);
}

#[test]
fn kernels_are_held_to_integer_sums() {
    let sum = |dtype| {
        move |call: &Call| {
            let exact = kernels::run(&Call { dtype: F64, ..call.clone() }, Style::wide(F64)).0;
            returned(vec![converted(&exact[0], dtype)])
        }
    };
    assert_either(SUM, I8, [&sum(I64), &sum(I8)], |c| c.integer_sums = None);
}

#[test]
fn kernels_are_held_to_integer_division() {
    let floored = |a: i32, b: i32| Some((f64::from(a) / f64::from(b)).floor() as i32);
    let kernels: [Kernel<'_>; 3] =
        [&of_floats(F32, |a, b| a / b), &of_i32(i32::checked_div), &of_i32(floored)];
    assert_passing(
        DIV,
        Signature::plain(I32),
        &kernels,
        &[(|_| {}, &[0]), (|c| c.integer_division = None, &[1])],
    );
}

#[test]
fn kernels_are_held_to_integer_functions() {
    let kernels: [Kernel<'_>; 4] = [
        &of_floats(F32, |x, _| x.sqrt()),
        &of_floats(I32, |x, _| x.sqrt().floor()),
        &of_floats(I32, |x, _| x.sqrt().round()),
        &of_floats(I32, |x, _| x.sqrt().round() + 1.0),
    ];
    let passes: [(Declare, &[usize]); 2] =
        [(|_| {}, &[0]), (|c| c.integer_functions = None, &[1, 2])];
    assert_passing(SQRT, Signature::plain(I32), &kernels, &passes);
}

#[test]
fn kernels_are_held_to_remainder() {
    let python = |a: f64, b: f64| if a % b * b.signum() < 0.0 { a % b + b } else { a % b };
    for dtype in [I32, F32] {
        let kernels: [Kernel<'_>; 2] = [&of_floats(dtype, python), &of_floats(dtype, |a, b| a % b)];
        assert_either(REMAINDER, dtype, kernels, |c| c.remainder = RemainderSign::Dividend);
    }
}

#[test]
fn kernels_are_held_to_integer_overflow() {
    let kernels: [Kernel<'_>; 3] = [
        &of_i32(|a, b| Some(a.wrapping_mul(b))),
        &of_i32(|a, b| Some(a.saturating_mul(b))),
        &of_i32(i32::checked_mul),
    ];
    let passes: [(Declare, &[usize]); 3] = [
        (|_| {}, &[0]),
        (|c| c.integer_overflow = Overflow::Saturates, &[1]),
        (|c| c.integer_overflow = Overflow::Undefined, &[0, 1, 2]),
    ];
    assert_passing(MUL, Signature::plain(I32), &kernels, &passes);
}

#[test]
fn kernels_are_held_to_division_by_zero() {
    let (refusing, zero) = (of_i32(i32::checked_rem), of_i32(|a, b| a.checked_rem(b).or(Some(0))));
    let dividend = of_i32(|a, b| a.checked_rem(b).or(Some(a)));
    let passes: [(Declare, &[usize]); 2] =
        [(|_| {}, &[0, 1, 2]), (|c| c.division_by_zero = DivisionByZero::Zero, &[1])];
    assert_passing(FMOD, Signature::plain(I32), &[&refusing, &zero, &dividend], &passes);

    let mut setup = Setup::standard(FMOD);
    setup.conventions.division_by_zero = DivisionByZero::Refused;
    assert_eq!(setup.probe(I32, |_, call| refusing(call)).status, Status::Ok);
    let setup = setup.only(&[Family::Invalid]);
    let status = |kernel: Kernel<'_>| {
        let same_shapes =
            |call: &Call| call.inputs[0].storage.shape() == call.inputs[1].storage.shape();
        setup
            .probe(I32, |_, call| if same_shapes(call) { kernel(call) } else { refused("shapes") })
            .status
    };
    assert_eq!([status(&refusing), status(&zero)], [Status::Ok, Status::Wrong]);
}

#[test]
fn kernels_are_held_to_nan_in_max() {
    let kernels: [Kernel<'_>; 3] = [
        &of_floats(F32, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }),
        &of_floats(F32, f64::max),
        &of_floats(F32, |a, b| if a > b { a } else { b }),
    ];
    let passes: [(Declare, &[usize]); 3] = [
        (|_| {}, &[0]),
        (|c| c.nan_in_max = NanInMax::Loses, &[1]),
        (|c| c.nan_in_max = NanInMax::Undefined, &[0, 1, 2]),
    ];
    assert_passing(MAXIMUM, Signature::plain(F32), &kernels, &passes);
}

#[test]
fn kernels_are_held_to_f8_saturates() {
    for (dtype, max) in [(F8E4M3, 448.0), (F8E5M2, 57344.0)] {
        let saturating = elementwise(dtype, |x| Some(x[0].to_f64().clamp(-max, max).into()));
        let passes: [(Declare, &[usize]); 3] = [
            (|_| {}, &[0, 1]),
            (|c| c.f8_saturates = Some(false), &[0]),
            (|c| c.f8_saturates = Some(true), &[1]),
        ];
        let signature = Signature::plain(F32).with("to", dtype);
        assert_passing(CAST, signature, &[&of_floats(dtype, |x, _| x), &saturating], &passes);
    }
}

#[test]
fn kernels_are_held_to_float_to_int_saturates() {
    let kernels: [Kernel<'_>; 3] = [
        &of_floats(I8, |x, _| (x as i8).into()),
        &of_floats(I8, |x, _| (x as i64 as i8).into()),
        &of_floats(I8, |x, _| (x.round() as i8).into()),
    ];
    let passes: [(Declare, &[usize]); 2] =
        [(|_| {}, &[0, 1]), (|c| c.float_to_int_saturates = true, &[0])];
    assert_passing(CAST, Signature::plain(F32).with("to", I8), &kernels, &passes);
}

#[test]
fn kernels_are_held_to_takes_empty() {
    let neg = of_floats(F32, |x, _| -x);
    let refusing = |call: &Call| match call.inputs[0].storage.is_empty() {
        true => refused("empty"),
        false => neg(call),
    };
    let passes: [(Declare, &[usize]); 2] = [(|_| {}, &[0]), (|c| c.takes_empty = false, &[0, 1])];
    assert_passing(NEG, Signature::plain(F32), &[&neg, &refusing], &passes);
}

#[test]
fn kernels_are_held_to_refuses_by_panic() {
    let panic = Outcome::Panicked {
        stage: Stage::Forward,
        message: "no i8".into(),
        location: "a.rs:1".into(),
    };
    for (declared, status) in [(false, Status::Panicked), (true, Status::Refused)] {
        let mut setup = Setup::standard(NEG);
        setup.conventions.refuses_by_panic = declared;
        assert_eq!(setup.probe(I8, |_, _| panic.clone()).status, status);
    }
}

#[test]
fn kernels_are_held_to_promotion() {
    let add = |dtype| of_floats(dtype, |a, b| a + b);
    let mut passes: [(Declare, &[usize]); 3] = [
        (|_| {}, &[0]),
        (|c| c.promotion = Promotion::None, &[]),
        (|c| c.promotion = Promotion::ArrayApi, &[0, 1]),
    ];
    // The Array API leaves an integer with a float open.
    assert_passing(ADD, Signature::plain(I64).with("other", F32), &[&add(F32), &add(F64)], &passes);
    passes[2].1 = &[0];
    assert_passing(ADD, Signature::plain(F32).with("other", F64), &[&add(F64), &add(F32)], &passes);
    let first: [(Declare, &[usize]); 1] = [(|c| c.promotion = Promotion::First, &[1])];
    assert_passing(ADD, Signature::plain(F32).with("other", F64), &[&add(F64), &add(F32)], &first);
}

#[test]
fn an_input_that_the_specification_defines_need_not_be_refused() {
    let lenient = |judge: &CellJudge<'_>, call: &Call| match call.inputs[0].storage.is_empty() {
        true => returned(vec![call.inputs[0].storage.clone()]),
        false => ideal(judge, call),
    };
    let mut setup = Setup::standard(AMAX).only(&[Family::Basic, Family::Invalid]);
    assert_eq!(setup.probe(F32, lenient).status, Status::Wrong);
    setup.declaration.limits.push(Limit::defines("empty-axis"));
    assert_eq!(setup.probe(F32, lenient).status, Status::Ok);
}
