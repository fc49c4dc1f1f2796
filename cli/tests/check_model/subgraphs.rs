//! How dtypes pass through the subgraphs of `If`, `Loop` and `Scan`.

use opinfo_core::DType::{Bool, F32, I64};

use crate::backend::Backend;
use crate::graph::Graph;

fn backend() -> Backend {
    Backend::default().runs("relu add", "f32 f16").runs("erf", "f32").refuses("erf", "f16")
}

fn branch(operator: &str, input: &str, output: &str) -> Graph {
    Graph::default().node(operator, &[input], output).output(output, F32)
}

fn choice(then: Graph, otherwise: Graph) -> Graph {
    (Graph::default().input("x", F32, &[4]).input("flag", Bool, &[]).weight("w", F32, &[4]))
        .node("If", &["flag"], "y")
        .graph("then_branch", then)
        .graph("else_branch", otherwise)
        .output("y", F32)
}

/// A loop that carries `start`, and whose body gives `next`.
fn looped(start: &str, body: impl FnOnce(Graph) -> Graph) -> Graph {
    let inputs =
        Graph::default().input("i", I64, &[]).input("go", Bool, &[]).input("state", F32, &[4]);
    (Graph::default().input("x", F32, &[4]).input("n", I64, &[]).weight("w", F32, &[4]))
        .node("Loop", &["n", "", start], "y")
        .graph("body", body(inputs).output("go", Bool).output("next", F32))
        .output("y", F32)
}

#[test]
fn both_branches_are_followed() {
    let model = choice(branch("Relu", "x", "a"), branch("Erf", "x", "b"));
    backend().check(model.clone(), "").is("runs").says("3 nodes");
    backend().check(model, "--dtype f16").is("blocked").says("at Erf \"B\" in else_branch of Y");
}

#[test]
fn the_branches_must_agree() {
    let model = choice(branch("Relu", "x", "a"), branch("Relu", "w", "b"));
    backend().check(model.clone(), "--dtype f16").is("runs");
    backend().check(model, "--dtype f16 --keep w").is("blocked").says(
        "\"b\" is f32 at If \"Y\", beside \"a\" in f16\n    <- Relu \"B\" in else_branch of Y <- weight \"w\"",
    );
}

#[test]
fn a_trace_leads_out_of_a_loop() {
    let model = looped("w", |body| body.node("Add", &["state", "x"], "next"));
    let check = backend().check(model.clone(), "--dtype f16");
    assert_eq!(check.is("runs").json["outputs"][0]["dtype"], "f16");
    backend().check(model, "--dtype f16 --keep w").is("blocked").says(
        "\"state\" is f32 at Add \"NEXT\" in body of Y, beside \"x\" in f16\n    <- Loop \"Y\" <- weight \"w\"",
    );
}

#[test]
fn a_loop_must_give_back_the_dtype_that_it_carries() {
    let model = looped("x", |body| body.number("next", 0.0));
    backend().check(model, "--dtype f16").is("blocked").says("\"next\" is f32 at Loop \"Y\"");
}

#[test]
fn the_weights_of_a_body_are_converted() {
    let model =
        looped("x", |body| body.weight("own", F32, &[4]).node("Add", &["state", "own"], "next"));
    backend().check(model.clone(), "--dtype f16").is("runs");
    backend().check(model, "--dtype f16 --keep own").is("blocked");
}

#[test]
fn a_scan_and_the_body_of_an_unknown_node_are_followed() {
    let body = branch("Erf", "row", "mapped").input("row", F32, &[4]);
    for operator in ["Scan", "SequenceMap"] {
        let model = Graph::default().input("x", F32, &[2, 4]).node(operator, &["x"], "y");
        let model = model.int("num_scan_inputs", 1).graph("body", body.clone());
        backend().check(model, "--dtype f16").is("blocked").says("Erf \"MAPPED\" in body of Y");
    }
}

#[test]
fn subgraphs_may_nest_up_to_the_limit() {
    let nested = |depth| {
        let wrap = |inner: Graph, level: usize| {
            let name = format!("y{level}");
            (Graph::default().node("If", &["flag"], &name).graph("then_branch", inner))
                .graph("else_branch", branch("Relu", "x", &format!("z{level}")))
                .output(&name, F32)
        };
        let graph = (0..depth).fold(branch("Erf", "x", "deepest"), wrap);
        graph.input("x", F32, &[4]).input("flag", Bool, &[])
    };
    backend().check(nested(32), "--dtype f16").is("blocked").says("Erf \"DEEPEST\"");
    backend().check(nested(33), "").is("error").says("more than 32 deep");
}
