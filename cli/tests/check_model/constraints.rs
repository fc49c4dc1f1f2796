//! Shapes and attributes that a kernel refuses.

use opinfo_core::DType::{F32, I64};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::fixtures::{dlrm, layers};
use crate::graph::Graph;

fn constraint(name: &str, measure: Value, multiple_of: i64, max: Option<i64>) -> Value {
    json!({
        "name": name, "measure": measure, "multiple_of": multiple_of, "min": 0, "max": max,
        "named_in_refusal": false,
    })
}

/// A backend whose f32 kernel of `op` has this constraint.
fn needs(op: &str, constraint: Value) -> Backend {
    layers().cell(op, "f32", json!({"constraints": [constraint]}))
}

/// The width of the weight must be a multiple of 4.
fn width() -> Value {
    constraint("weight", json!({"axis": 1}), 4, None)
}

#[test]
fn each_table_that_breaks_a_constraint_is_named() {
    for op in ["embedding", "embedding_bag"] {
        let check = needs(op, width()).check(dlrm(&[8, 1, 6], F32), "");
        assert_eq!(check.causes(), [format!("{op} runs only if weight axis 1 is a multiple of 4")]);
        check.is("blocked").says(
            "  it is 1 for weight \"table1\" at Gather \"ROWS1\"\n    fix: make it 4\n  \
             it is 6 for weight \"table2\" at Gather \"ROWS2\"\n    fix: make it 4 or 8\n\n",
        );
        needs(op, width()).check(dlrm(&[8, 4], F32), "").is("runs");
    }
}

#[test]
fn a_lookup_is_a_bag_only_if_its_members_alone_are_reduced() {
    let lookup = Graph::default().weight("table", F32, &[9, 1]).input("ids", I64, &[-1, 3]);
    let lookup = lookup.node("Gather", &["table", "ids"], "rows");
    let reduced = |axis| lookup.clone().node("ReduceSum", &["rows"], "y").ints("axes", &[axis]);
    let backend = needs("embedding_bag", width());
    backend.check(reduced(-2), "").is("blocked");
    backend.check(reduced(2), "").is("runs");
    backend.check(reduced(1).node("Relu", &["rows"], "other"), "").is("runs");
}

#[test]
fn a_bag_that_is_refused_runs_as_its_two_ops() {
    layers().refuses("embedding_bag", "f32").check(dlrm(&[8], F32), "").is("runs");
}

#[test]
fn an_inferred_constraint_counts_and_an_unneeded_one_does_not() {
    let inferred = layers().cell("embedding", "f32", json!({"inferred": [width()]}));
    inferred.check(dlrm(&[1], F32), "").is("blocked");
    let mut unneeded = width();
    unneeded["needed"] = json!(false);
    needs("embedding", unneeded).check(dlrm(&[1], F32), "").is("runs");
}

#[test]
fn a_weight_is_named_through_a_transposition_and_in_the_layout_of_the_op() {
    let model = Graph::default().input("x", F32, &[2, 6]).weight("w", F32, &[8, 6]);
    let model =
        model.node("Transpose", &["w"], "transposed").node("MatMul", &["x", "transposed"], "y");
    let check = needs("linear", width()).runs("permute", "f32").check(model, "");
    check.is("blocked").says("it is 6 for weight \"w\" at MatMul \"Y\"");
}

#[test]
fn a_shape_is_carried_from_node_to_node_and_an_open_one_is_unknown() {
    let backend = needs("softmax", constraint("input", json!({"axis": -1}), 1, Some(1024)));
    let model = |shape: &[i64]| {
        (Graph::default().input("x", F32, shape).weight("b", F32, &[1]))
            .node("Add", &["x", "b"], "sum")
            .node("Softmax", &["sum"], "y")
    };
    backend.check(model(&[-1, 512]), "").is("runs");
    backend.check(model(&[-1, 2048]), "").is("blocked").says("it is 2048 for tensor \"sum\"");
    backend.check(model(&[2, -1]), "").is("unknown").says("which the file does not tell");
}

#[test]
fn attributes_and_ranks_are_checked() {
    let conv = Graph::default().input("x", F32, &[1, 4, 8, 8]).weight("w", F32, &[4, 1, 3, 3]);
    let conv = conv.node("Conv", &["x", "w"], "y");
    let ungrouped = needs("conv2d", constraint("groups", json!("attr"), 1, Some(1)));
    ungrouped.check(conv.clone(), "").is("runs");
    ungrouped.check(conv.int("group", 4), "").is("blocked").says("it is 4 for attribute \"group\"");
    let cube = Graph::default().input("x", F32, &[2, 2, 2]).node("Relu", &["x"], "y");
    needs("relu", constraint("input", json!("rank"), 1, Some(2)))
        .check(cube, "")
        .says("fix: make it 2");
}
