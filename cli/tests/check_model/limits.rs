//! Calls that a library's API cannot express, and that were therefore never measured.

use opinfo_core::DType::{F32, F64, I64};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::command::{Check, check};
use crate::graph::Graph;

const OPEN: &str = "which the file does not tell";

/// Results in which an op runs in f32 and f64, and has this limit.
fn within(op: &str, limit: Value) -> Value {
    let mut results = Backend::default().runs(op, "f32 f64").file();
    results["limits"] = json!({op: [limit]});
    results
}

/// Results in which an op takes only one value of an attribute.
fn fixed(op: &str, attr: &str, value: Value) -> Value {
    within(op, json!({"kind": "one_of", "attr": attr, "values": [value]}))
}

fn against(results: &Value, model: Graph) -> Check {
    check(&model.bytes(), results, "")
}

/// A graph with one f32 input, `x`.
fn x(shape: &[i64]) -> Graph {
    Graph::default().input("x", F32, shape)
}

fn unary(operator: &str, shape: &[i64]) -> Graph {
    x(shape).node(operator, &["x"], "y")
}

fn pool() -> Graph {
    unary("MaxPool", &[1, 3, 8, 8]).ints("kernel_shape", &[2, 2])
}

#[test]
fn padding_is_unknown_for_a_pool_that_takes_none() {
    let mut results = fixed("max_pool2d", "padding", json!([0, 0]));
    against(&results, pool()).is("runs");
    against(&results, pool().ints("pads", &[0; 4])).is("runs");
    against(&results, unary("GlobalMaxPool", &[1, 3, 8, 8])).is("runs");
    against(&results, pool().ints("pads", &[1; 4])).is("unknown").says(
        "max_pool2d was measured only where padding is [0, 0], but the node's \"pads\" is [1, 1]",
    );
    against(&results, pool().ints("pads", &[0, 0, 1, 1])).is("unknown").says("is [0, 0, 1, 1]");
    against(&results, pool().text("auto_pad", "VALID")).is("runs");
    against(&results, pool().text("auto_pad", "SAME_UPPER")).is("unknown").says(OPEN);

    // A result file without `limits` is read as having none.
    results.as_object_mut().unwrap().remove("limits");
    against(&results, pool().ints("pads", &[1; 4])).is("runs");
}

#[test]
fn an_attribute_that_is_left_out_has_the_default_of_onnx() {
    let results = fixed("logsumexp", "keepdim", json!(false));
    let model = unary("ReduceLogSumExp", &[2, 3]);
    against(&results, model.clone().int("keepdims", 0)).is("runs");
    against(&results, model).is("unknown").says("\"keepdims\" is 1");
    let slope = |value| fixed("leaky_relu", "negative_slope", json!(value));
    against(&slope(0.01), unary("LeakyRelu", &[2])).is("runs");
    against(&slope(0.2), unary("LeakyRelu", &[2])).is("unknown");
}

#[test]
fn an_attribute_may_be_an_input_of_the_node_or_follow_from_its_operator() {
    let results = fixed("slice", "step", json!(1));
    let bounds = x(&[4, 4]).integers("a", &[0, 0]).integers("b", &[4, 4]);
    let slice = |model: Graph| model.node("Slice", &["x", "a", "b", "", "steps"], "y");
    against(&results, bounds.clone().node("Slice", &["x", "a", "b"], "y")).is("runs");
    against(&results, slice(bounds.clone().integers("steps", &[1, 1]))).is("runs");
    let strided = slice(bounds.clone().integers("steps", &[1, 2]));
    against(&results, strided).is("unknown").says("\"steps\" is [1, 2]");
    against(&results, slice(bounds.input("steps", I64, &[2]))).is("unknown").says(OPEN);
    against(&results, x(&[4]).node("Split", &["x"], "y z").int("num_outputs", 2)).is("runs");

    let results = fixed("vector_norm", "ord", json!(2));
    against(&results, unary("ReduceL2", &[4])).is("runs");
    against(&results, unary("ReduceL1", &[4])).is("unknown").says("\"ord\" is 1");
}

#[test]
fn modes_and_scalars_are_compared_as_the_op_has_them() {
    let pad = |model: Graph, fill| model.integers("p", &[1, 1]).node("Pad", &["x", "p", fill], "y");
    let modes = json!({"kind": "one_of", "attr": "mode", "values": ["constant", "replicate"]});
    let results = within("pad", modes);
    against(&results, pad(x(&[4]), "")).is("runs");
    against(&results, pad(x(&[4]), "").text("mode", "edge")).is("runs");
    against(&results, pad(x(&[4]), "").text("mode", "reflect")).is("unknown").says("\"reflect\"");

    let results = fixed("pad", "value", json!(0.0));
    against(&results, pad(x(&[4]).floats("fill", &[0.0]), "fill")).is("runs");
    against(&results, pad(x(&[4]).floats("fill", &[2.5]), "fill")).is("unknown").says("is 2.5");
    against(&results, pad(x(&[4]).floats("fill", &[f32::NEG_INFINITY]), "fill")).is("unknown");

    let results = within("pad", json!({"kind": "single_precision", "attr": "value"}));
    let given = |dtype| Graph::default().input("x", dtype, &[4]).input("fill", dtype, &[]);
    against(&results, pad(given(F32), "fill")).is("runs");
    against(&results, pad(given(F64), "")).is("runs");
    against(&results, pad(given(F64), "fill")).is("unknown").says("value is exact in f32");
}

#[test]
fn a_list_may_have_to_be_uniform() {
    let results = within("max_pool2d", json!({"kind": "uniform", "attr": "stride"}));
    against(&results, pool()).is("runs");
    against(&results, pool().ints("strides", &[2, 2])).is("runs");
    against(&results, pool().ints("strides", &[2, 1])).is("unknown").says("\"strides\" is [2, 1]");
}

#[test]
fn only_the_last_axis_may_have_been_measured() {
    let results = within("softmax", json!({"kind": "last_axis", "attr": "axis"}));
    let model = unary("Softmax", &[2, -1, 4]);
    against(&results, model.clone()).is("runs");
    against(&results, model.clone().int("axis", 2)).is("runs");
    let middle = against(&results, model.clone().int("axis", -2));
    middle.is("unknown").says("axis names the last axis, but the node's \"axis\" is 1");
    // The default was 1 before operator set 13.
    check(&model.bytes_in_opset(12), &results, "").is("unknown");

    let mut unranked = unary("Softmax", &[]);
    unranked.0.input = Graph::default().declare("x", F32).0.value_info;
    against(&results, unranked.clone()).is("runs");
    against(&results, unranked.int("axis", 2)).is("unknown").says(OPEN);
}

#[test]
fn a_reduction_without_axes_has_them_all() {
    let results = within("amax", json!({"kind": "single_axis", "attr": "axes"}));
    let over = |axes| x(&[2, 3]).integers("a", axes).node("ReduceMax", &["x", "a"], "y");
    against(&results, over(&[-1])).is("runs");
    against(&results, unary("ReduceMax", &[2])).is("runs");
    for model in [over(&[0, 1]), over(&[]), unary("ReduceMax", &[2, 3])] {
        against(&results, model).is("unknown").says("is [0, 1]");
    }
    let older = unary("ReduceMax", &[2, 3]).ints("axes", &[1]);
    check(&older.bytes_in_opset(17), &results, "").is("runs");
}

#[test]
fn operands_may_have_to_be_given_or_left_out() {
    let norm = |bias| {
        let model = x(&[2, 4]).weight("w", F32, &[4]).weight("b", F32, &[4]);
        model.node("LayerNormalization", &["x", "w", bias], "y")
    };
    let together = json!({"kind": "together", "operands": ["weight", "bias"]});
    for (limit, meets, breaks, reason) in [
        (json!({"kind": "without", "operand": "bias"}), "", "b", "the node has weight \"b\""),
        (json!({"kind": "always", "operand": "bias"}), "b", "", "bias is given, but the node has"),
        (together, "b", "", "the node has only weight \"w\""),
    ] {
        let results = within("layer_norm", limit);
        against(&results, norm(meets)).is("runs");
        against(&results, norm(breaks)).is("unknown").says(reason);
    }
}

#[test]
fn ranks_and_lengths_are_checked_and_open_ones_are_unknown() {
    let ranks = within("relu", json!({"kind": "rank", "operand": "input", "min": 1, "max": 2}));
    against(&ranks, unary("Relu", &[-1, -1])).is("runs");
    let cube = against(&ranks, unary("Relu", &[2, 2, 2]));
    cube.is("unknown").says("input has rank 1 to 2, but tensor \"x\" has rank 3");

    let lengths = within("relu", json!({"kind": "longest_axis", "length": 300}));
    against(&lengths, unary("Relu", &[300, 2])).is("runs");
    against(&lengths, unary("Relu", &[-1, 301])).is("unknown").says("has an axis of 301");
    against(&lengths, unary("Relu", &[-1, 2])).is("unknown").says(OPEN);

    let filled = within("relu", json!({"kind": "non_empty", "operand": "input"}));
    against(&filled, unary("Relu", &[-1, 2])).is("runs");
    against(&filled, unary("Relu", &[0, 2])).is("unknown").says("tensor \"x\" is empty");
}

#[test]
fn broadcasting_is_unknown_for_an_op_that_has_none() {
    let results = within("maximum", json!({"kind": "same_shapes"}));
    let max = |a: &[i64], b: &[i64]| x(a).input("z", F32, b).node("Max", &["x", "x", "z"], "y");
    against(&results, max(&[2, 3], &[2, 3])).is("runs");
    against(&results, x(&[-1]).node("Max", &["x", "x"], "y")).is("runs");
    against(&results, max(&[-1, 3], &[-1, 1])).is("unknown").says("tensor \"z\" differ in shape");
    against(&results, max(&[-1, 3], &[-1, 3])).is("unknown").says(OPEN);
}

#[test]
fn an_output_that_the_library_lacks_is_unknown() {
    let results = |count| within("topk", json!({"kind": "outputs", "count": count}));
    let model = x(&[4]).integers("k", &[2]).node("TopK", &["x", "k"], "values places");
    against(&results(2), model.clone()).is("runs");
    against(&results(1), model).is("unknown").says("the node also gives \"places\"");
}

#[test]
fn onnx_runtime_takes_the_node_itself_so_its_limits_do_not_apply() {
    let model = x(&[2, 2]).node("Gemm", &["x", "x"], "y");
    let mut results = within("addmm", json!({"kind": "always", "operand": "input"}));
    against(&results, model.clone()).is("unknown");
    (results["backend"], results["version"]) = (json!("onnxruntime"), json!("1.32.0"));
    against(&results, model).is("runs");
}
