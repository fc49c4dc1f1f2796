//! Operands whose dtypes disagree, and the trace back to where the stray dtype came from.

use opinfo_core::DType::{BF16, F32, I64};
use serde_json::json;

use crate::backend::Backend;
use crate::command::check;
use crate::fixtures::{dlrm, layers};
use crate::graph::Graph;

/// A backend whose `cat` and `add` promote a mix of bf16 and f32 to f32.
fn promoting() -> Backend {
    layers().each("cat add", "bf16,other=f32 f32,other=bf16", &json!({"outputs": ["f32"]}))
}

#[test]
fn a_mismatch_names_its_node_and_is_traced_to_each_table() {
    let backend = layers().refuses("cat", "bf16,other=f32");
    let check = backend.check(dlrm(&[8, 8], F32), "--dtype bf16 --keep table*");
    assert_eq!(
        check.is("blocked").text,
        r#"blocked: f32 from 2 weights meets bf16
  "bag0" is f32 at Concat "JOINED", beside "bottom" in bf16
    <- ReduceSum "BAG0" <- Gather "ROWS0" <- weight "table0" (kept)
  "bag1" is f32 at Concat "JOINED", beside "bottom" in bf16
    <- ReduceSum "BAG1" <- Gather "ROWS1" <- weight "table1" (kept)
  fix: cast "bag0", "bag1" to bf16

note: kept "table0", "table1"
model.onnx in bf16 is blocked on toy 1.0, cpu: 8 nodes, 0 unknown, 1 blocking cause, 0 warnings
"#
    );
    let source = &check.json["blockers"][0]["strays"][0]["sources"][0];
    assert_eq!(
        [&source["kind"], &source["name"], &source["path"][1]["name"]],
        ["weight", "table0", "ROWS0"]
    );
}

#[test]
fn without_a_conversion_the_tables_are_blamed_though_they_outnumber_the_layers() {
    let check = layers().refuses("cat", "bf16,other=f32").check(dlrm(&[8; 5], BF16), "");
    assert_eq!(check.causes(), ["f32 from 5 weights meets bf16"]);
}

#[test]
fn a_mismatch_is_traced_back_through_a_promotion() {
    let check = promoting().check(dlrm(&[8, 8], F32), "--dtype bf16 --keep table*");
    check.is("blocked").says(
        r#"  "active" is f32 at Gemm "SCORE", beside "top.weight" in bf16
    <- Relu "ACTIVE" <- Concat "JOINED" (which promotes bf16) <- ReduceSum "BAG0" <- Gather "ROWS0" <- weight "table0" (kept)"#,
    );
    check.says("weight \"table1\" (kept)\n  fix: cast \"active\" to bf16");
}

#[test]
fn one_cast_before_a_promotion_replaces_many_after_it() {
    let start = Graph::default().input("x", F32, &[2, 4]).weight("position", F32, &[4]);
    let start = start.weight("w", F32, &[4, 4]).node("Add", &["x", "position"], "h0");
    let model = (0..3).fold(start, |graph, layer| {
        let [input, branch, output] =
            [format!("h{layer}"), format!("b{layer}"), format!("h{}", layer + 1)];
        graph.node("Gemm", &[&input, "w"], &branch).node("Add", &[&input, &branch], &output)
    });
    let check = promoting().check(model, "--dtype bf16 --keep position");
    assert_eq!(check.json["blockers"][0]["strays"].as_array().unwrap().len(), 3);
    check.says("fix: cast \"position\" to bf16");
}

#[test]
fn an_op_that_is_refused_once_its_operands_agree_is_named_as_well() {
    let backend =
        Backend::default().runs("linear embedding sum relu", "f32 bf16").runs("cat", "f32");
    let backend = backend.refuses("cat", "bf16 bf16,other=f32").refuses("cast", "f32,to=bf16");
    let check = backend.check(dlrm(&[8], BF16), "");
    assert_eq!(check.causes(), ["f32 from 1 weight meets bf16", "cat is refused in bf16"]);
    check.says("as the backend lacks that cast");
}

fn norm() -> Graph {
    let graph = Graph::default().input("x", F32, &[2, 4]).weight("norm.scale", F32, &[4]);
    graph.weight("norm.bias", F32, &[4]).node(
        "LayerNormalization",
        &["x", "norm.scale", "norm.bias"],
        "y",
    )
}

#[test]
fn a_measured_mixed_signature_runs_and_one_within_a_role_is_unknown() {
    let backend = Backend::default().runs("layer_norm", "bf16 bf16,params=f32");
    backend.check(norm(), "--dtype bf16 --keep norm").is("runs");
    backend.check(norm(), "--dtype bf16 --keep bias").is("unknown").says("this mix of dtypes");
}

#[test]
fn a_mix_that_was_not_measured_blocks_unless_onnx_allows_it() {
    let backend = Backend::default().runs("layer_norm pow", "bf16");
    backend.check(norm(), "--dtype bf16 --keep norm").is("blocked");
    let power =
        Graph::default().input("x", F32, &[4]).constant("two", F32).node("Pow", &["x", "two"], "y");
    backend
        .check(power.clone(), "--dtype bf16")
        .is("unknown")
        .says("pow was not measured in bf16,other=f32");
    backend.runs("pow", "bf16,other=f32").check(power, "--dtype bf16").is("runs");
}

#[test]
fn an_operand_outside_the_signature_must_agree_with_those_that_onnx_ties_it_to() {
    let attention = |past_key| {
        (Graph::default().input("q", BF16, &[1, 1, 2, 4]).input(
            "past_key",
            past_key,
            &[1, 1, 2, 4],
        ))
        .node("Attention", &["q", "q", "q", "", "past_key", "q"], "y keys values")
        .bytes_in_opset(23)
    };
    let results = Backend::default().runs("scaled_dot_product_attention", "bf16 f32").file();
    check(&attention(BF16), &results, "").is("runs");
    check(&attention(F32), &results, "").is("blocked").says("fix: cast \"past_key\" to bf16");
}

#[test]
fn the_values_of_a_one_hot_need_a_cast_in_a_library_that_gives_zeros_and_ones() {
    let model = (Graph::default().input("x", I64, &[4]).integers("classes", &[3]))
        .weight("values", BF16, &[2])
        .node("OneHot", &["x", "classes", "values"], "y");
    let backend = Backend::default().cell("one_hot", "i64", json!({"outputs": ["i64"]}));
    backend.clone().runs("cast", "i64,to=bf16").check(model.clone(), "").is("runs");
    backend.refuses("cast", "i64,to=bf16").check(model, "").is("blocked");
}

#[test]
fn an_output_must_be_what_the_model_declares() {
    let model = Graph::default().input("x", F32, &[4]).node("Relu", &["x"], "y").output("y", BF16);
    layers()
        .check(model, "")
        .is("blocked")
        .says("\"y\" is f32 at output \"y\"\n    <- Relu \"Y\" <- input \"x\"");
}

#[test]
fn a_long_graph_is_traced_without_recursion_and_its_path_is_shortened() {
    let start = Graph::default().input("x", F32, &[4]).weight("t0", F32, &[4]);
    let link = |graph: Graph, n| graph.node("Relu", &[&format!("t{n}")], &format!("t{}", n + 1));
    let model = (0..20_000).fold(start, link).node("Add", &["x", "t20000"], "y");
    let check = layers().check(model, "--dtype bf16 --keep t0");
    check.is("blocked").says("<- 19968 more <- Relu \"T16\"").says("Relu \"T1\" <- weight \"t0\"");
}

#[test]
fn control_characters_in_names_are_escaped_in_the_text() {
    let model = Graph::default().input("x", F32, &[4]).node("\x1b[2JOp", &["x"], "y\nblocked: no");
    let check = layers().check(model, "");
    assert!(!check.is("unknown").text.contains('\x1b'));
    assert_eq!(check.causes(), [""; 0]);
    assert_eq!(check.json["unknown"][0]["nodes"][0]["operator"], "\x1b[2JOp");
}
