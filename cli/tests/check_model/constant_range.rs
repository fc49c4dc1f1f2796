//! Constants that overflow or vanish in the dtype that they are converted to.

use opinfo_core::DType::{F16, F32};
use serde_json::json;

use crate::backend::Backend;
use crate::command::Check;
use crate::graph::Graph;

/// Checks a model that adds `mask` to its input.
fn check(mask: Graph, flags: &str) -> Check {
    let backend = Backend::default().runs("add full maximum", "f16 bf16 f32");
    let backend = backend.runs("cast", "f32,to=f16 f16,to=f32 i64,to=f16");
    backend.check(mask.input("x", F32, &[4]).node("Add", &["x", "mask"], "y"), flags)
}

#[test]
fn a_constant_that_overflows_is_warned_of_wherever_the_file_has_it() {
    let start = Graph::default;
    let causal: Vec<f32> =
        (0..512 * 512).map(|n| if n % 512 > n / 512 { f32::MIN } else { 0.0 }).collect();
    for mask in [
        start().node("Constant", &[], "mask").value(f32::MIN),
        start().integers("shape", &[4]).node("ConstantOfShape", &["shape"], "mask").value(f32::MIN),
        start().floats("mask", &[0.0, f32::MIN, f32::NEG_INFINITY]),
        start().floats("mask", &causal),
        start()
            .number("low", f32::MIN)
            .node("Identity", &["low"], "same")
            .cast("same", F16, "mask"),
    ] {
        let check = check(mask, "--dtype f16");
        check.is("runs").says(
            "warning: the constant -3.40e38 leaves the range of f16\n  it becomes -inf in a cast",
        );
        check.says("1 warning; values were not checked");
        assert_eq!(check.json["warnings"][0]["constant"], json!(f64::from(f32::MIN)));
    }
}

#[test]
fn other_dtypes_integers_and_constants_that_vanish_are_warned_of_too() {
    let weight = |value| Graph::default().floats("mask", &[value]);
    check(weight(f32::MIN), "--dtype bf16")
        .says("leaves the range of bf16")
        .says("weight \"mask\"");
    check(weight(1e-12), "--dtype f16").says("1.00e-12 leaves the range of f16\n  it becomes 0");
    let integer = Graph::default().integers("count", &[100_000]).cast("count", F32, "mask");
    check(integer, "--dtype f16").says("1.00e5 leaves the range");
}

#[test]
fn a_constant_that_fits_or_stays_in_f32_is_not_warned_of() {
    let weight = |values| Graph::default().floats("mask", values);
    let floor = Graph::default().floats("low", &[f32::MIN]).node("Max", &["x", "low"], "mask");
    for (mask, flags) in [
        (weight(&[-65504.0, f32::NEG_INFINITY, 1e-12]), "--dtype f16"),
        (weight(&[0.0]), "--dtype f16"),
        (weight(&[-1e9]), "--dtype bf16"),
        (weight(&[f32::MIN]), ""),
        (floor, "--dtype f16"),
    ] {
        check(mask, flags).is("runs").says("0 warnings");
    }
}
