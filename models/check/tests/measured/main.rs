//! Compares the conclusions of `check` with what happens when a model is really converted and run
//! in ONNX Runtime.
//!
//! The results are real too: this program starts itself again as a backend's gate to measure them.

mod nodes;
mod python;
mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use opinfo_check_model::{ConversionOptions, check};
use opinfo_core::DType;
use opinfo_reports::results::Results;
use opinfo_test_python::{is_required, skips};
use serde_json::{Value, json};

use python::MadeModels;

fn main() -> ExitCode {
    if let Some(status) = results::run_gate_if_asked() {
        return status;
    }
    let arguments = Arguments::from_args();
    let is_skipped = skips("the checks of real models", arguments.list);
    let trials = [
        Trial::test("dlrm_tables_are_named", dlrm_tables_are_named),
        Trial::test("exported_models_agree_with_the_runtime", exported_models_agree),
        Trial::test("quantized_models_agree_with_the_runtime", quantized_models_agree),
        Trial::test("single_nodes_agree_with_the_runtime", nodes::agree_unconverted),
        Trial::test("f16_is_converted_as_by_the_runtimes_script", nodes::agree_in_f16),
        Trial::test("the_tables_are_those_of_the_installed_packages", tables_are_current),
        Trial::ignorable_test("minilm_agrees_with_the_runtime", minilm_agrees),
    ];
    let trials = trials.map(|trial| trial.with_ignored_flag(is_skipped));
    libtest_mimic::run(&arguments, trials.into()).exit_code()
}

/// The report of a check, as JSON.
fn report(model: &Path, results: &Results, options: &ConversionOptions) -> Result<Value, Failed> {
    Ok(serde_json::from_str(&check(model, results, None, options)?.to_json())?)
}

fn every_conversion() -> Vec<ConversionOptions> {
    let options = |dtype, convert_constants| ConversionOptions {
        dtype: Some(dtype),
        convert_constants,
        ..ConversionOptions::default()
    };
    let others = [DType::BF16, DType::F64];
    let others = others.into_iter().flat_map(|dtype| [options(dtype, false), options(dtype, true)]);
    [options(DType::F32, false), options(DType::F16, false)].into_iter().chain(others).collect()
}

/// Checks each model under each conversion, and asserts that the runtime agrees. Where the operator
/// set has the dtype, it also asserts that no node is unknown and that the suggested fixes work.
/// Returns the reports.
fn assert_runtime_agrees(
    dir: &Path,
    models: &[PathBuf],
    conversions: &[ConversionOptions],
) -> Result<Vec<Value>, Failed> {
    let mut cases = Vec::new();
    for (model, options) in models.iter().flat_map(|m| conversions.iter().map(move |o| (m, o))) {
        let report = report(model, results::onnxruntime(), options)?;
        // No cast can fix a file whose operator set lacks the dtype.
        let apply_fixes = !report["blockers"].to_string().contains("operator_set");
        assert!(
            !apply_fixes || report["unknown"] == json!([]),
            "{model:?} with {options:?}: {report}"
        );
        let (keep, constants) = (&options.keep, options.convert_constants);
        cases.push(json!({"report": report, "keep": keep, "constants": constants, "apply_fixes": apply_fixes}));
    }
    let outcomes = python::convert_and_run(dir, &cases)?;
    for (case, outcome) in cases.iter().zip(outcomes) {
        let Value::Object(report) = &case["report"] else { unreachable!() };
        let (conclusion, dtype, constants) =
            (&report["verdict"], &report["dtype"], &case["constants"]);
        let name = format!("{} in {dtype}, with constants: {constants}", report["model"]);
        let real = if outcome["converted"].is_null() { "runs" } else { "blocked" };
        assert_eq!(conclusion, real, "{name}: {outcome}, {}", report["blockers"]);
        assert!(case["apply_fixes"] == false || outcome["fixed"].is_null(), "{name}: {outcome}");
        println!("{name}: {real}");
    }
    Ok(cases.into_iter().map(|mut case| case["report"].take()).collect())
}

fn conclusions(reports: &[Value]) -> Vec<&str> {
    reports.iter().filter_map(|report| report["verdict"].as_str()).collect()
}

fn tables_are_current() -> Result<(), Failed> {
    let dir = tempfile::tempdir()?;
    python::generate_tables(dir.path())?;
    for name in ["schemas.json", "kernels.json"] {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/onnx").join(name);
        let is_current = fs::read(committed)? == fs::read(dir.path().join(name))?;
        assert!(is_current, "{name} is out of date: see models/check/generate/main.py");
    }
    // The cells and the table must agree on the newest operator set.
    let kernels: Value = serde_json::from_slice(&fs::read(dir.path().join("kernels.json"))?)?;
    let measured = opinfo_onnx_table::entries().map(|entry| entry.opset).max();
    assert_eq!(kernels["newest"].as_i64(), measured);
    Ok(())
}

fn minilm_agrees() -> Result<Completion, Failed> {
    let dir = tempfile::tempdir()?;
    let models = match python::make(dir.path(), &["minilm"])? {
        MadeModels::Models(models) => models,
        MadeModels::Unavailable(reason) if is_required() => return Err(reason.into()),
        MadeModels::Unavailable(reason) => return Ok(Completion::ignored_with(reason)),
    };
    let reports = assert_runtime_agrees(dir.path(), &models, &every_conversion())?;
    assert_eq!(conclusions(&reports)[..3], ["runs", "runs", "blocked"]);
    Ok(Completion::Completed)
}

fn exported_models_agree() -> Result<(), Failed> {
    let dir = tempfile::tempdir()?;
    let names = ["cnn-dynamo", "cnn-script", "transformer-dynamo", "transformer-script"];
    let models = python::make(dir.path(), &names)?.models()?;
    let reports = assert_runtime_agrees(dir.path(), &models, &every_conversion())?;
    // The CNN in bf16 shows that the exporter left its norm and its pools in the graph.
    let refused = reports[2]["blockers"].to_string();
    for operator in ["Conv", "BatchNormalization", "MaxPool", "AveragePool"] {
        assert!(refused.contains(&format!("\"{operator}\"")), "{operator}: {refused}");
    }
    Ok(())
}

fn quantized_models_agree() -> Result<(), Failed> {
    let (dir, results) = (tempfile::tempdir()?, results::onnxruntime_quantized());
    // The runtime has no kernel that dequantizes to bf16.
    let in_bf16 = "<ir_version: 10, opset_import: [\"\": 21]> model
        (int8[2] x, bfloat16 scale) => (bfloat16[2] y) { y = DequantizeLinear(x, scale) }";
    let names = ["quantized-dynamic", "quantized-static", "quantized-nbits", in_bf16];
    let mut cases = Vec::new();
    for model in python::make(dir.path(), &names)?.models()? {
        let report = report(&model, &results, &ConversionOptions::default())?;
        assert_eq!(report["unknown"], json!([]), "{report}");
        cases.push(json!({"report": report, "apply_fixes": false}));
    }
    let outcomes = python::convert_and_run(dir.path(), &cases)?;
    let really_run = Vec::from_iter(outcomes.iter().map(|outcome| outcome["converted"].is_null()));
    assert_eq!(really_run, [true, true, true, false], "{outcomes:?}");
    let reports = Vec::from_iter(cases.into_iter().map(|mut case| case["report"].take()));
    assert_eq!(conclusions(&reports), ["runs", "runs", "runs", "blocked"], "{reports:?}");
    Ok(())
}

fn dlrm_tables_are_named() -> Result<(), Failed> {
    let dir = tempfile::tempdir()?;
    let models = python::make(dir.path(), &["dlrm"])?.models()?;
    let keep = vec!["emb.".to_owned()];
    let options =
        ConversionOptions { dtype: Some(DType::BF16), keep, ..ConversionOptions::default() };

    let mismatch = &assert_runtime_agrees(dir.path(), &models, std::slice::from_ref(&options))?[0]
        ["blockers"][0];
    let traced = |stray: &Value| json!([stray["nodes"][0]["name"], stray["sources"][0]["name"]]);
    let traced: Vec<Value> = mismatch["strays"].as_array().unwrap().iter().map(traced).collect();
    let expected =
        ["users", "items", "bias"].map(|name| json!(["interaction", format!("emb.{name}.weight")]));
    assert_eq!(traced, expected);

    // The example's `embedding_bag` reads four features at a time.
    let text = check(&models[0], results::kernels(), Some("cpu"), &options)?.to_string();
    let expected = "blocked: embedding_bag runs only if weight axis 1 is a multiple of 4\n  \
                  it is 1 for weight \"emb.bias.weight\" at Gather \"bias.lookup\"\n    fix: make it 4\n\n";
    assert!(text.contains(expected), "{text}");
    Ok(())
}
