//! What `--dtype`, `--keep` and `--convert-constants` change.

use opinfo_core::DType::{BF16, F16, F32, F64, I64};
use serde_json::json;

use crate::backend::Backend;
use crate::graph::Graph;

fn backend() -> Backend {
    let backend = Backend::default().runs("add mul full", "f32 bf16 i64");
    let backend = backend.runs("cast", "i64,to=f32 i64,to=bf16 f32,to=bf16 bf16,to=f32");
    backend.refuses("add mul", "bf16,other=f32 f32,other=bf16")
}

/// Multiplies its input by an f32 constant.
fn scaled() -> Graph {
    let graph = Graph::default().input("x", F32, &[4]).constant("half", F32);
    graph.node("Mul", &["x", "half"], "y").output("y", F32)
}

/// Multiplies its input by integers that it casts to f32.
fn masked() -> Graph {
    let graph = Graph::default().input("x", F32, &[4]).input("mask", I64, &[4]);
    graph.cast("mask", F32, "weights").node("Mul", &["x", "weights"], "y").output("y", F32)
}

#[test]
fn float_inputs_and_weights_are_converted_and_integers_are_not() {
    let model =
        (Graph::default().input("x", F32, &[4]).weight("b", F16, &[4]).input("n", I64, &[]))
            .node("Add", &["x", "b"], "y")
            .node("Add", &["n", "n"], "m");
    let check = backend().check(model.output("y", F32).output("m", I64), "--dtype bf16");
    let outputs = json!([{"name": "y", "dtype": "bf16"}, {"name": "m", "dtype": "i64"}]);
    assert_eq!(check.is("runs").json["outputs"], outputs);
}

#[test]
fn without_a_dtype_the_model_is_checked_as_it_is() {
    backend().check(scaled(), "").is("runs").says("model.onnx as it is runs");
}

#[test]
fn a_constant_keeps_its_dtype() {
    let check = backend().check(scaled(), "--dtype bf16");
    assert_eq!(check.causes(), ["f32 from 1 constant meets bf16"]);
    check.says("<- constant \"HALF\"\n  fix: cast \"half\" to bf16").says("--convert-constants");
}

#[test]
fn many_constants_are_one_cause() {
    let scale = |graph: Graph, n| {
        let name = format!("c{n}");
        graph.constant(&name, F32).node("Mul", &["x", &name], &format!("y{n}"))
    };
    let check = backend().check((0..9).fold(scaled(), scale), "--dtype bf16");
    assert_eq!(check.causes(), ["f32 from 10 constants meets bf16"]);
    check.says("and 6 more, which --format json lists");
    assert_eq!(check.json["blockers"][0]["strays"].as_array().unwrap().len(), 10);
}

#[test]
fn a_cast_keeps_its_target() {
    let check = backend().check(masked(), "--dtype bf16");
    assert_eq!(check.causes(), ["f32 from 1 cast meets bf16"]);
    check.says("<- cast \"WEIGHTS\"");
}

/// Adds a tensor from `ConstantOfShape` to its input.
fn filled() -> Graph {
    (Graph::default().input("x", F32, &[4]).node("Shape", &["x"], "shape"))
        .node("ConstantOfShape", &["shape"], "zeros")
        .node("Add", &["x", "zeros"], "y")
}

#[test]
fn a_fill_is_f32_unless_it_says_otherwise() {
    let model = filled();
    backend().check(model.clone(), "--dtype bf16").is("blocked").says("<- constant \"ZEROS\"");
    backend().check(model, "--dtype bf16 --convert-constants").is("runs");
}

#[test]
fn constants_and_casts_can_be_converted_too() {
    for model in [scaled(), masked()] {
        backend().check(model, "--dtype bf16 --convert-constants").is("runs");
    }
}

#[test]
fn a_cast_like_follows_the_conversion() {
    let model = (Graph::default().input("x", F32, &[4]).constant("half", F32))
        .node("CastLike", &["half", "x"], "factor")
        .node("Mul", &["x", "factor"], "y");
    backend().check(model, "--dtype bf16").is("runs");
}

#[test]
fn keep_takes_a_part_of_a_name_or_a_glob() {
    let names = ["emb.0.weight", "emb.1.weight", "dense[0]"];
    let model = names.iter().fold(scaled(), |model, name| model.weight(name, F32, &[4]));
    for (flags, kept) in [
        ("--keep emb", &names[..2]),
        ("--keep *.1.*", &names[1..2]),
        ("--keep dense[0] --keep emb.1", &names[1..]),
    ] {
        let check = backend().check(model.clone(), &format!("--dtype bf16 {flags}"));
        assert_eq!(check.json["kept"], json!(kept));
    }
}

#[test]
fn a_kept_input_stays_and_so_does_what_follows_from_it() {
    let check = backend().check(scaled(), "--dtype bf16 --keep x");
    check.is("runs").says("note: the output \"y\" is f32, not bf16");
}

#[test]
fn the_factors_of_a_resize_stay_f32() {
    let backend = backend().runs("upsample_nearest2d", "bf16");
    let image = Graph::default().input("x", F32, &[1, 1, 2, 2]).weight("scales", F32, &[4]);
    backend
        .check(image.clone().node("Resize", &["x", "", "scales"], "y"), "--dtype bf16")
        .is("runs");
    let computed = image.cast("scales", BF16, "narrow").node("Resize", &["x", "", "narrow"], "y");
    backend.check(computed, "--dtype bf16").is("blocked").says("fix: cast \"narrow\" to f32");
}

#[test]
fn a_pattern_that_matches_nothing_and_a_dtype_that_is_no_float_are_errors() {
    for (flags, error) in [
        (
            "--dtype bf16 --keep emb",
            "--keep \"emb\" matches no float input or weight; the model has \"x\"",
        ),
        ("--dtype bf16 --keep-op Erf", "--keep-op \"Erf\" matches no operator or node"),
        ("--dtype i8", "--dtype must be a float"),
        ("--dtype bf61", "did you mean \"bf16\""),
        ("--keep x", "--dtype"),
    ] {
        backend().check(scaled(), flags).is("error").says(error);
    }
}

fn f16_backend() -> Backend {
    let backend = Backend::default().runs("add mul full upsample_nearest2d", "f16");
    backend.runs("cast", "i64,to=f16 f32,to=f16 f16,to=f32")
}

#[test]
fn to_f16_tensor_constants_fills_and_casts_are_converted_by_default() {
    for model in [scaled(), masked(), filled()] {
        f16_backend().check(model, "--dtype f16").is("runs");
    }
    let number = Graph::default().input("x", F32, &[4]).number("half", 0.5);
    let number = number.node("Mul", &["x", "half"], "y");
    f16_backend().check(number.clone(), "--dtype f16").is("blocked").says("--convert-constants");
    f16_backend().check(number, "--dtype f16 --convert-constants").is("runs");
}

#[test]
fn to_f16_the_block_list_and_the_factors_of_a_resize_stay_f32_between_casts() {
    let image = Graph::default().input("x", F32, &[1, 1, 2, 2]);
    let maximum = image.clone().node("Max", &["x", "x"], "m").node("Add", &["x", "m"], "y");
    let backend = f16_backend().runs("maximum", "f32").refuses("maximum", "f16");
    backend.check(maximum, "--dtype f16").is("runs");
    let resize = image.input("scales", F32, &[4]).node("Mul", &["scales", "scales"], "squares");
    backend.check(resize.node("Resize", &["x", "", "squares"], "y"), "--dtype f16").is("runs");
}

#[test]
fn to_f16_other_floats_stay_unless_the_model_has_no_f32() {
    let other = Graph::default().input("d", F64, &[4]).node("Add", &["d", "d"], "y");
    let backend = f16_backend().refuses("add", "f64");
    backend.check(other.clone(), "--dtype f16").is("runs");
    backend.check(other.input("x", F32, &[4]), "--dtype f16").is("blocked");
}
