//! What a model's own operator set allows, and what ONNX Runtime has kernels for under it.

use opinfo_core::DType::{BF16, F16, F32, I32};
use serde_json::json;

use crate::backend::Backend;
use crate::command::{Check, check};
use crate::fixtures::chain;
use crate::graph::Graph;

fn backend() -> Backend {
    Backend::default().runs("relu silu isinf pad slice max_pool2d pow sum", "f16 bf16 f32 f64")
}

fn on_runtime(model: Graph, opset: i64, flags: &str) -> Check {
    check(&model.bytes_in_opset(opset), &backend().of_onnx_runtime("1.32.0"), flags)
}

#[test]
fn an_operator_set_or_ir_version_above_the_measured_one_is_unknown() {
    on_runtime(chain(&["Relu"]), 28, "").is("runs");
    on_runtime(chain(&["Relu"]), 29, "").is("unknown").says("the model has operator set 29");
    check(&chain(&["Relu"]).bytes_in_opset(29), &backend().file(), "").is("runs");
    check(&chain(&["Relu"]).bytes_in_opset(30), &backend().file(), "").is("unknown");

    // This appends a second IR version, 15. In Protocol Buffers, the last value of a field counts.
    let newer = [chain(&["Relu"]).bytes(), vec![0x08, 15]].concat();
    check(&newer, &backend().of_onnx_runtime("1.32.0"), "").is("unknown").says("IR version 15");
}

#[test]
fn a_node_must_fit_the_schema_of_its_own_operator_set() {
    let is_inf = || Graph::default().input("x", F16, &[4]).node("IsInf", &["x"], "y");
    on_runtime(is_inf(), 20, "").is("runs");
    on_runtime(is_inf(), 17, "").is("blocked").says(
        "blocked: under operator set 17, IsInf does not take f16 as input 0\n  at IsInf \"Y\"\n  \
         fix: keep this op in f32",
    );
    on_runtime(chain(&["Swish"]), 23, "").is("blocked").says("operator set 23 has no Swish");
    let sum = chain(&["ReduceSum"]).ints("axes", &[0]);
    on_runtime(sum.clone(), 12, "").is("runs");
    on_runtime(sum, 13, "").is("blocked").says("ReduceSum has no attribute \"axes\"");
}

#[test]
fn operands_may_differ_only_where_the_operator_set_lets_them() {
    let power = Graph::default().input("x", F16, &[4]).input("n", F32, &[]);
    let power = |opset| power.clone().node("Pow", &["x", "n"], "y").bytes_in_opset(opset);
    let results = backend().runs("pow", "f16,other=f32").of_onnx_runtime("1.32.0");
    check(&power(12), &results, "").is("runs");
    check(&power(11), &results, "").is("blocked");
}

#[test]
fn a_node_needs_a_kernel_of_its_own_operator_under_its_own_operator_set() {
    let check = on_runtime(chain(&["Swish"]), 25, "");
    check.is("blocked").says("has no CPU kernel of Swish for f32");
    assert_eq!(check.json["blockers"][0]["fix"], json!({"action": "operator_set", "version": 24}));
    let pad = || {
        Graph::default().input("x", BF16, &[4]).integers("pads", &[1, 1]).node(
            "Pad",
            &["x", "pads"],
            "y",
        )
    };
    on_runtime(pad(), 17, "").is("blocked");
    on_runtime(pad(), 21, "").is("runs");
    let split =
        |dtype| Graph::default().input("x", dtype, &[4]).node("SplitToSequence", &["x"], "y");
    on_runtime(split(BF16), 24, "").is("blocked");
    on_runtime(split(F16), 24, "").is("runs");
}

#[test]
fn a_kernel_that_one_release_lacks_is_unknown_in_another() {
    let (pool, results) = (chain(&["GlobalMaxPool"]).bytes(), backend().of_onnx_runtime("1.40.0"));
    check(&pool, &results, "--dtype f16").is("runs");
    check(&pool, &results, "--dtype f64").is("unknown").says("did not measure that node");
}

#[test]
fn a_refusal_of_another_kernel_does_not_block() {
    let model = (Graph::default().input("x", I32, &[4]).input("classes", I32, &[]))
        .weight("values", F32, &[2])
        .node("OneHot", &["x", "classes", "values"], "y");
    let results = Backend::default().refuses("one_hot", "i32").of_onnx_runtime("1.32.0");
    check(&model.bytes(), &results, "").is("unknown").says("this OneHot has another kernel");
}

#[test]
fn no_cast_fixes_a_dtype_that_the_operator_set_lacks() {
    let results = Backend::default().runs("exp", "f32").refuses("exp", "bf16");
    let results = results.runs("cast", "f32,to=bf16 bf16,to=f32").of_onnx_runtime("1.32.0");
    let kept = |opset| {
        check(&chain(&["Exp"]).bytes_in_opset(opset), &results, "--dtype bf16 --keep-op Exp")
    };
    kept(13).is("runs");
    kept(11).is("blocked").says("fix: convert the model to operator set 13");
}

#[test]
fn another_library_is_not_held_to_the_operator_set() {
    let model = Graph::default().input("x", F16, &[4]).node("IsInf", &["x"], "y");
    let check = check(&model.bytes_in_opset(17), &backend().file(), "");
    check.is("runs").says("note: as an ONNX file the model would not be valid");
}
