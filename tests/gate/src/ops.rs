//! The mock library's ops. A few names are standard ops or have a formula, and any other copies its
//! input.

use opinfo::DType::{F16, F32, F64};
use opinfo::{Constraint, Family, Limit, OpInfo, Samples, Tensor, Workaround, ops};

use crate::backend::Mock;
use crate::kernels;
use crate::script::{self, Script};

opinfo::register! { Mock: ..script::all().into_iter().map(op) }

fn op(script: Script) -> OpInfo<Mock> {
    let (name, variant) = script.name.split_once('.').unwrap_or((&script.name, ""));
    let rules = script.clone();
    let (info, kernel): (_, kernels::Kernel) = match name {
        "abs" => (OpInfo::standard(ops::ABS), kernels::abs),
        "add" => (OpInfo::standard(ops::ADD).limit(Limit::same_shapes()), kernels::add),
        "cast" => (OpInfo::standard(ops::CAST), kernels::cast),
        "embedding" => (OpInfo::standard(ops::EMBEDDING), kernels::embedding),
        "sum" => (OpInfo::standard(ops::SUM), kernels::sum),
        "cube" => (OpInfo::unary(name, |x| x.powi(3)), kernels::cube),
        "larger" => (OpInfo::binary(name, f64::max).limit(Limit::same_shapes()), kernels::copy),
        "peak" => (on_rows(OpInfo::reduction(name, kernels::peak_of)), kernels::peak),
        "centre" => (on_rows(OpInfo::rowwise(name, kernels::centred)), kernels::centre),
        "unjudged" => (OpInfo::new(name).samples(samples), kernels::copy),
        _ => (
            OpInfo::new(name).samples(samples).reference(|args| args["input"].clone()),
            kernels::copy,
        ),
    };
    let info = info.run(move |args| kernel(&rules, args));
    let info = if variant.is_empty() { info } else { info.variant(variant) };
    script.options().fold(info, |info, option| with_option(info, option, script.clone()))
}

fn on_rows(info: OpInfo<Mock>) -> OpInfo<Mock> {
    info.limit(Limit::defines("no-such-axis")).limit(Limit::last_axis("axis"))
}

/// Applies an option of the script, such as `+code`. Several are mistakes, for tests of the errors.
fn with_option(info: OpInfo<Mock>, option: &str, script: Script) -> OpInfo<Mock> {
    let through = |name, from, to| Workaround::cast(name, [from], to).reason("it has no kernel");
    match option {
        "code" => info.dtypes("cpu", [F32, F64]),
        "code-casts" => info.mixed("cpu", [F32], "to", [F64]),
        "code-on-cpv" => info.dtypes("cpv", [F32]),
        "skip" => info.skip("cpu", [F16], "too slow"),
        "bad-tolerance" => info.tolerance(F32, opinfo::Tolerance::absolute(-1.0)),
        "bad-samples" => info.samples(|_| panic!("no samples today")),
        "bad-reference" => info.reference(|_| -> Tensor { panic!("no answer today") }),
        "backward" => {
            info.run_backward(move |args, upstream| kernels::copy_backward(&script, args, upstream))
        }
        "multiple" => info.constraint("cpu", Constraint::multiple("input", 1, 4)),
        "multiple-on-cpv" => info.constraint("cpv", Constraint::multiple("input", 1, 4)),
        "multiple-of-inptu" => info.constraint("cpu", Constraint::multiple("inptu", 1, 4)),
        "multiple-in-none" => info.constraint_in("cpu", [], Constraint::multiple("input", 1, 4)),
        "below-4" => info.constraint("cpu", Constraint::length("input", 1, 1..=3)),
        "widen" => info.workaround("cpu", through("widen", F16, F32)),
        "narrow" => info.workaround("cpu", through("narrow", F32, F16)),
        "widen-on-cpv" => info.workaround("cpv", through("widen", F16, F32)),
        "widen-wieght" => info.workaround("cpu", through("widen", F16, F32).roles(&["wieght"])),
        "no-reason" => info.workaround("cpu", Workaround::switch("on-host", [F16])),
        _ => panic!("unknown option {option}"),
    }
}

/// The families of the samples are `basic` (`small`, `wide`), `shape` (`unit`) and `long` (`a` to
/// `f`).
fn samples(samples: &mut Samples<'_>) {
    let mut add = |family, name: &str, shape: [usize; 2]| {
        samples.add(family, name).operand_within("input", shape, 1.0..=4.0).attr("name", name);
    };
    add(Family::Basic, "small", [2, 3]);
    add(Family::Basic, "wide", [3, 5]);
    add(Family::Shape, "unit", [1, 1]);
    for (extra, name) in ["a", "b", "c", "d", "e", "f"].into_iter().enumerate() {
        add(Family::Long, name, [1, 20 + extra]);
    }
}
