//! How the cells of a node decide whether the model runs, is blocked, or is unknown.

use opinfo_core::DType::{BF16, F32, I64, U8};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::command::check;
use crate::fixtures::chain;
use crate::graph::{Graph, code};

#[test]
fn a_model_of_measured_ops_runs() {
    let check =
        Backend::default().runs("exp relu", "bf16").check(chain(&["Exp", "Relu"]), "--dtype bf16");
    check.is("runs");
    assert_eq!(
        check.text,
        "model.onnx in bf16 runs on toy 1.0, cpu: 2 nodes, 0 unknown, 0 blocking causes, 0 warnings; \
         values were not checked\n"
    );
    assert_eq!(check.json["values"], "not checked");
    assert_eq!(check.json["outputs"], json!([{"name": "t2", "dtype": "bf16"}]));
}

#[test]
fn every_refused_op_is_listed_once_with_its_nodes_and_a_fix() {
    let backend = Backend::default().runs("exp erf relu", "f32").runs("relu", "bf16");
    let backend = backend.refuses("exp erf", "bf16");
    let check = backend.check(chain(&["Exp", "Relu", "Erf", "Exp"]), "--dtype bfloat16");
    assert_eq!(check.causes(), ["erf is refused in bf16", "exp is refused in bf16"]);
    check.is("blocked").says(
        "  at Exp \"T1\", Exp \"T4\"\n  as measured: no such kernel\n  fix: keep this op in f32",
    );
    assert_eq!(
        check.json["blockers"][1]["fix"],
        json!({"action": "keep", "dtype": "f32", "loss": null})
    );
}

#[test]
fn keeping_the_op_in_f32_unblocks_it_if_the_casts_run() {
    let backend = Backend::default().runs("exp", "f32").runs("relu", "bf16").refuses("exp", "bf16");
    let (model, flags) = (chain(&["Exp", "Relu"]), "--dtype bf16 --keep-op Exp");
    backend.check(model.clone(), flags).is("unknown").says("cast was not measured");
    let backend = backend.runs("cast", "bf16,to=f32");
    backend.clone().runs("cast", "f32,to=bf16").check(model.clone(), flags).is("runs");
    let check = backend.refuses("cast", "f32,to=bf16").check(model, flags);
    assert_eq!(check.causes(), ["cast is refused in f32,to=bf16"]);
}

#[test]
fn a_fix_says_what_it_loses_or_that_there_is_none() {
    let backend = Backend::default().runs("exp", "f32").refuses("exp erf", "f64");
    backend
        .check(chain(&["Exp", "Erf"]), "--dtype f64")
        .says("in f32, with casts around it (f32 does not hold every value of f64)")
        .says("no other dtype was measured to help");
}

#[test]
fn an_op_that_crashes_on_ordinary_input_blocks() {
    let finding = json!({"status": "crashed", "family": "basic", "message": "SIGSEGV"});
    let backend =
        Backend::default().cell("exp", "f32", json!({"status": "crashed", "findings": [finding]}));
    backend.check(chain(&["Exp"]), "").is("blocked").says("exp crashes in f32").says("SIGSEGV");
}

#[test]
fn an_op_that_refuses_some_ordinary_input_is_not_counted_as_fine() {
    let check = |family| {
        let finding = json!({"status": "partial", "family": family, "message": "no such kernel"});
        let cell = json!({"status": "partial", "findings": [finding]});
        Backend::default().cell("exp", "f32", cell).check(chain(&["Exp"]), "")
    };
    check("basic").is("unknown").says("exp in f32 refuses some ordinary input: no such kernel");
    check("layout").is("runs").says("it refuses some calls on strided operands");
}

#[test]
fn a_refused_index_dtype_is_fixed_by_the_measured_cast() {
    let refused = json!({"status": "refused", "suggested_cast": {"to": "u32", "role": "index"}});
    let backend = Backend::default().runs("index_select", "f32").cell(
        "index_select",
        "f32,index=i64",
        refused,
    );
    let model = Graph::default().input("x", F32, &[4]).input("i", I64, &[2]).node(
        "Gather",
        &["x", "i"],
        "y",
    );
    backend
        .check(model, "")
        .is("blocked")
        .says("in f32,index=i64")
        .says("fix: cast the index to u32");
}

#[test]
fn a_defect_is_a_warning_that_says_for_which_inputs() {
    let findings = json!([
        {"status": "wrong", "family": "invalid", "message": "accepted a repeated axis"},
        {"status": "imprecise", "family": "long", "message": "got 256, expected 258",
         "smallest": "ones([258])", "known": "sums in the input dtype",
         "evidence": ["only above length 257"]},
        {"status": "imprecise", "family": "shape", "message": "got 1",
         "known": "sums in the input dtype"},
    ]);
    let backend = Backend::default().runs("sum", "f32");
    let backend = backend.cell("sum", "bf16", json!({"status": "wrong", "findings": findings}));
    let check = backend.check(chain(&["ReduceSum"]), "--dtype bf16");
    check.is("runs").says(
        "warning: sum runs in bf16, but\n  it is imprecise on some shapes or attributes; on axes \
         of thousands of elements\n    sums in the input dtype\n    only above length 257\n    \
         for ones([258]): got 256, expected 258\n  at ReduceSum \"T1\"\n  \
         fix: keep this op in f32",
    );
    assert_eq!(check.json["warnings"][0]["defects"].as_array().unwrap().len(), 2);
}

#[test]
fn a_workaround_is_warned_of() {
    let workaround = json!({
        "name": "via-bf16", "reason": "the unit takes only bf16", "need": "lossy",
        "native": "refused", "works_natively": false, "claimed_natively": false,
        "accepts_loss": true,
    });
    let backend = Backend::default().cell("exp", "f32", json!({"workaround": workaround}));
    backend.check(chain(&["Exp"]), "").is("runs").says("needs the workaround \"via-bf16\"");
}

fn wrong_on(family: &str) -> Value {
    let finding = json!({"status": "wrong", "family": family, "message": "got 0, expected 1"});
    json!({"status": "wrong", "findings": [finding]})
}

#[test]
fn an_op_that_is_wrong_on_ordinary_input_blocks() {
    let backend =
        |family| Backend::default().runs("exp", "f32").cell("exp", "bf16", wrong_on(family));
    let check = backend("basic").check(chain(&["Exp"]), "--dtype bf16");
    assert_eq!(check.is("blocked").causes(), ["exp is wrong in bf16"]);
    assert_eq!(check.json["blockers"][0]["cause"], "wrong");
    check.says("as measured: got 0, expected 1\n  fix: keep this op in f32");
    backend("exact").check(chain(&["Exp"]), "--dtype bf16").is("blocked");
    backend("special").check(chain(&["Exp"]), "--dtype bf16").is("runs").says("1 warning");
}

#[test]
fn a_fix_is_never_a_dtype_that_is_wrong_or_unjudged() {
    for cell in [wrong_on("basic"), json!({"status": "unchecked"})] {
        let backend = Backend::default().refuses("exp", "bf16").cell("exp", "f32", cell);
        backend.check(chain(&["Exp"]), "--dtype bf16").says("no other dtype was measured to help");
    }
}

#[test]
fn a_wrong_kernel_blocks_behind_an_index_dtype_a_constant_weight_or_an_inserted_cast() {
    let given = Graph::default().input("x", F32, &[4, 4]).weight("w", F32, &[4, 4]);
    let lookup = given.clone().input("i", I64, &[2]).node("Gather", &["w", "i"], "y");
    let backend = Backend::default().runs("embedding", "f32,index=i64");
    backend.cell("embedding", "f32", wrong_on("basic")).check(lookup, "").is("blocked");

    let backend = Backend::default().runs("matmul", "f32");
    let backend = backend.cell("matmul.constant", "f32", wrong_on("basic"));
    backend.check(given.clone().node("MatMul", &["x", "x"], "y"), "").is("runs");
    backend.check(given.node("MatMul", &["x", "w"], "y"), "").is("blocked");

    let backend = Backend::default().runs("exp", "f32").runs("cast", "bf16,to=f32");
    let backend = backend.cell("cast", "f32,to=bf16", wrong_on("basic"));
    backend.check(chain(&["Exp"]), "--dtype bf16 --keep-op Exp").is("blocked");
}

#[test]
fn a_cell_that_was_not_judged_or_was_cut_short_is_unknown() {
    let hang = json!({"status": "hung", "family": "shape", "message": "no answer"});
    let accepted = json!({"status": "wrong", "family": "invalid", "message": "accepted"});
    for (cell, reason) in [
        (json!({"status": "unchecked"}), "runs, but its values were not judged"),
        (
            json!({"status": "wrong", "passed": 0, "unjudged": 8, "findings": [accepted]}),
            "runs, but its values were not judged",
        ),
        (
            json!({"status": "wrong", "nothing_judged": true, "findings": [accepted]}),
            "runs, but its values were not judged",
        ),
        (json!({"status": "hung", "cut_short": true, "findings": [hang]}), "was cut short"),
    ] {
        let check = Backend::default().cell("exp", "f32", cell).check(chain(&["Exp"]), "");
        check.is("unknown").says(&format!("unknown: exp in f32 {reason}"));
    }
}

#[test]
fn what_is_unmapped_unmeasured_or_skipped_is_unknown() {
    let backend = Backend::default().runs("exp relu", "f32").runs("tanh", "f16");
    let mut results = backend.file();
    results["skipped"] = json!([
        {"device": "cpu", "op": "sin", "pass": "forward", "dtype": "f32", "with": {},
         "reason": "hangs the driver"},
    ]);
    for (operator, reason) in [
        ("Hardmax", "Hardmax is no standard op"),
        ("com.example:Exp", "Exp of the domain \"com.example\" is no standard op"),
        ("MaxPool", "MaxPool is no standard op with these attributes or ranks"),
        ("Erf", "erf was not measured\n"),
        ("Tanh", "tanh was not measured in f32"),
        ("Sin", "sin was skipped in f32: hangs the driver"),
    ] {
        let check = check(&chain(&["Relu", operator]).bytes(), &results, "");
        check.is("unknown").says(&format!("unknown: {reason}")).says("2 nodes, 1 unknown");
    }
}

#[test]
fn a_recurrent_node_is_checked_as_its_layer() {
    let model = Graph::default().input("x", F32, &[3, 2, 5]).weight("w", F32, &[1, 12, 5]);
    let model = model.weight("r", F32, &[1, 12, 4]).node("GRU", &["x", "w", "r"], "y");
    let backend = Backend::default().runs("gru", "f32").refuses("gru", "bf16");
    backend.check(model.clone(), "").is("runs");
    assert_eq!(backend.check(model, "--dtype bf16").causes(), ["gru is refused in bf16"]);
}

#[test]
fn a_blocker_after_an_unknown_node_is_still_found() {
    let model =
        chain(&["Hardmax", "Relu"]).weight("w", F32, &[4, 4]).node("MatMul", &["t2", "w"], "y");
    let check = Backend::default()
        .runs("relu", "bf16")
        .refuses("matmul", "bf16")
        .check(model, "--dtype bf16");
    assert_eq!(check.causes(), ["matmul is refused in bf16"]);
    check
        .is("blocked")
        .says("unknown: a tensor's dtype is not known\n  at Relu \"T2\", MatMul \"Y\"");
}

#[test]
fn the_declared_dtype_of_an_unknown_node_counts_unless_it_is_converted() {
    let backend = Backend::default().refuses("relu", "f32 bf16");
    let model = chain(&["Hardmax", "Relu"]).declare("t1", F32);
    backend.check(model.clone(), "").is("blocked");
    backend.check(model, "--dtype bf16").is("unknown");
}

#[test]
fn a_dtype_that_opinfo_lacks_is_unknown() {
    let mut model = Graph::default().weight("w", U8, &[4]).cast("w", F32, "y");
    model.0.initializer[0].data_type = Some(rten_onnx::onnx::DataType(26));
    let check = Backend::default().runs("cast", "u8,to=f32").check(model, "");
    check.is("unknown").says("a tensor is of i2, which opinfo does not probe");
}

#[test]
fn results_have_the_dtypes_that_the_backend_gave() {
    let backend = Backend::default().cell("lt", "bf16", json!({"outputs": ["u8"]}));
    let backend = backend.refuses("where", "bf16,mask=bool").runs("where", "bf16 bf16,mask=u8");
    let backend = backend.cell("topk", "bf16", json!({"outputs": ["bf16", "u32"]}));
    let model = (Graph::default().input("x", BF16, &[4]).integers("k", &[2]))
        .node("Less", &["x", "x"], "mask")
        .node("Where", &["mask", "x", "x"], "y")
        .node("TopK", &["y", "k"], "best places");
    let check = backend.check(model.output("mask", U8).output("places", I64), "");
    let outputs = &check.is("runs").json["outputs"];
    assert_eq!([&outputs[0]["dtype"], &outputs[1]["dtype"]], ["u8", "u32"]);
}

#[test]
fn the_closest_measured_op_decides() {
    let model = Graph::default().input("x", F32, &[2, 4]).weight("w", F32, &[4, 3]);
    let model = model.node("MatMul", &["x", "w"], "y");
    let backend = Backend::default().runs("linear", "f32");
    backend.check(model.clone(), "").is("runs");
    backend.refuses("matmul", "f32").check(model, "").is("blocked");
}

#[test]
fn integer_division_stays_integer_where_div_gives_floats() {
    let backend = Backend::default().cell("div", "i64", json!({"outputs": ["f32"]}));
    let model =
        Graph::default().input("n", I64, &[]).node("Div", &["n", "n"], "y").output("y", I64);
    let check = backend.runs("floor_divide", "i64").check(model, "");
    assert_eq!(check.is("runs").json["outputs"][0]["dtype"], "i64");
}

#[test]
fn the_device_is_chosen_by_name() {
    let refused = json!({"device": "npu", "status": "refused"});
    let backend = Backend::default().runs("exp", "f32").cell("exp", "f32", refused);
    backend.check(chain(&["Exp"]), "--device cpu").is("runs");
    backend.check(chain(&["Exp"]), "--device npu").is("blocked");
    backend.check(chain(&["Exp"]), "").is("error").says("of cpu, npu: choose with --device");
    backend.check(chain(&["Exp"]), "--device gpu").is("error").says("\"gpu\"");
}

#[test]
fn narrowed_results_count_only_if_they_have_all_ordinary_input() {
    let check = |cell, families: &str| {
        let mut results = Backend::default().cell("exp", "f32", cell).file();
        results["narrowed"] = json!([format!("OPINFO_FAMILIES={families}")]);
        check(&chain(&["Exp"]).bytes(), &results, "")
    };
    check(json!({"works": true}), "basic")
        .is("runs")
        .says("note: the results are limited (OPINFO_FAMILIES=basic)");
    check(json!({}), "long").is("unknown").says("was not measured on all ordinary input");
}

#[test]
fn a_random_node_needs_the_cell_of_the_dtype_that_it_fills() {
    let backend =
        Backend::default().runs("uniform normal", "f32").refuses("uniform normal", "bf16");
    let input = Graph::default().input("x", BF16, &[4]);
    let like = |graph: Graph| graph.node("RandomNormalLike", &["x"], "y");
    let check = backend.check(like(input.clone()).output("y", BF16), "");
    assert_eq!(check.causes(), ["normal is refused in bf16"]);
    backend.check(like(input).int("dtype", code(F32)).output("y", F32), "").is("runs");
    let fill = Graph::default().node("RandomUniform", &[], "y").ints("shape", &[4]);
    let check = backend.check(fill.int("dtype", code(BF16)).output("y", BF16), "");
    assert_eq!(check.causes(), ["uniform is refused in bf16"]);
}

#[test]
fn a_transform_is_the_op_that_its_flags_name_and_gives_real_parts() {
    let backend = Backend::default().each("rfft", "f32", &json!({"outputs": ["c64"]}));
    let backend = backend.runs("relu", "f32").refuses("fft", "f32");
    let transform = Graph::default().input("x", F32, &[2, 8, 1]).node("DFT", &["x"], "z");
    let model = |graph: Graph| graph.node("Relu", &["z"], "y").output("y", F32);
    backend.check(model(transform.clone().int("onesided", 1)), "").is("runs");
    assert_eq!(backend.check(model(transform), "").causes(), ["fft is refused in f32"]);
}
