//! Holds verdicts from real results against really converting models and running them.
//!
//! The program starts itself as the gate of a backend, to measure what the models need.

mod nodes;
mod python;
mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use opinfo_check_model::{Options, check};
use opinfo_core::DType;
use opinfo_reports::Results;
use opinfo_test_python::{is_required, skips};
use serde_json::{Value, json};

use python::Made;

fn main() -> ExitCode {
    if let Some(status) = results::serve() {
        return status;
    }
    let arguments = Arguments::from_args();
    let is_skipped = skips("the checks of real models", arguments.list);
    let trials = [
        Trial::test("dlrm_tables_are_named", dlrm_tables_are_named),
        Trial::test("exported_models_agree_with_the_runtime", exported_models_agree),
        Trial::test("single_nodes_agree_with_the_runtime", nodes::agree_as_they_are),
        Trial::test("f16_is_converted_as_by_the_runtimes_script", nodes::agree_in_f16),
        Trial::test("the_tables_are_those_of_the_installed_packages", tables_are_current),
        Trial::ignorable_test("minilm_agrees_with_the_runtime", minilm_agrees),
    ];
    let trials = trials.map(|trial| trial.with_ignored_flag(is_skipped));
    libtest_mimic::run(&arguments, trials.into()).exit_code()
}

fn report(model: &Path, results: &Results, options: &Options) -> Result<Value, Failed> {
    Ok(serde_json::from_str(&check(model, results, options)?.to_json())?)
}

fn every_conversion() -> Vec<Options> {
    let options = |dtype, convert_constants| Options {
        dtype: Some(dtype),
        convert_constants,
        ..Options::default()
    };
    let others = [DType::BF16, DType::F64];
    let others = others.into_iter().flat_map(|dtype| [options(dtype, false), options(dtype, true)]);
    [options(DType::F32, false), options(DType::F16, false)].into_iter().chain(others).collect()
}

/// Asserts that each verdict is the runtime's. Where the operator set has the dtype, it also asserts
/// that no node is unknown and that the fixes work.
fn agree(dir: &Path, models: &[PathBuf], conversions: &[Options]) -> Result<Vec<Value>, Failed> {
    let mut cases = Vec::new();
    for (model, options) in models.iter().flat_map(|m| conversions.iter().map(move |o| (m, o))) {
        let report = report(model, results::onnxruntime(), options)?;
        // No cast can mend a file whose operator set lacks the dtype.
        let mend = !report["blockers"].to_string().contains("operator_set");
        assert!(!mend || report["unknown"] == json!([]), "{model:?} with {options:?}: {report}");
        let (keep, constants) = (&options.keep, options.convert_constants);
        cases.push(json!({"report": report, "keep": keep, "constants": constants, "mend": mend}));
    }
    let outcomes = python::convert_and_run(dir, &cases)?;
    for (case, outcome) in cases.iter().zip(outcomes) {
        let Value::Object(report) = &case["report"] else { unreachable!() };
        let (verdict, dtype, constants) =
            (&report["verdict"], &report["dtype"], &case["constants"]);
        let name = format!("{} in {dtype}, with constants: {constants}", report["model"]);
        let real = if outcome["converted"].is_null() { "runs" } else { "blocked" };
        assert_eq!(verdict, real, "{name}: {outcome}, {}", report["blockers"]);
        assert!(case["mend"] == false || outcome["mended"].is_null(), "{name}: {outcome}");
        println!("{name}: {real}");
    }
    Ok(cases.into_iter().map(|mut case| case["report"].take()).collect())
}

fn verdicts(reports: &[Value]) -> Vec<&str> {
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
    // The cells and the table must speak of the same operator sets.
    let kernels: Value = serde_json::from_slice(&fs::read(dir.path().join("kernels.json"))?)?;
    let measured = opinfo_onnx_table::entries().map(|entry| entry.opset).max();
    assert_eq!(kernels["newest"].as_i64(), measured);
    Ok(())
}

fn minilm_agrees() -> Result<Completion, Failed> {
    let dir = tempfile::tempdir()?;
    let models = match python::make(dir.path(), &["minilm"])? {
        Made::Models(models) => models,
        Made::Unavailable(reason) if is_required() => return Err(reason.into()),
        Made::Unavailable(reason) => return Ok(Completion::ignored_with(reason)),
    };
    let reports = agree(dir.path(), &models, &every_conversion())?;
    assert_eq!(verdicts(&reports)[..3], ["runs", "runs", "blocked"]);
    Ok(Completion::Completed)
}

fn exported_models_agree() -> Result<(), Failed> {
    let dir = tempfile::tempdir()?;
    let names = ["cnn-dynamo", "cnn-script", "transformer-dynamo", "transformer-script"];
    let models = python::make(dir.path(), &names)?.models()?;
    let reports = agree(dir.path(), &models, &every_conversion())?;
    // The CNN in bf16 shows that the exporter left its norm and its pools in the graph.
    let refused = reports[2]["blockers"].to_string();
    for operator in ["Conv", "BatchNormalization", "MaxPool", "AveragePool"] {
        assert!(refused.contains(&format!("\"{operator}\"")), "{operator}: {refused}");
    }
    Ok(())
}

fn dlrm_tables_are_named() -> Result<(), Failed> {
    let dir = tempfile::tempdir()?;
    let models = python::make(dir.path(), &["dlrm"])?.models()?;
    let keep = vec!["emb.".to_owned()];
    let options = Options { dtype: Some(DType::BF16), keep, ..Options::default() };

    let mismatch = &agree(dir.path(), &models, std::slice::from_ref(&options))?[0]["blockers"][0];
    let traced = |stray: &Value| json!([stray["nodes"][0]["name"], stray["sources"][0]["name"]]);
    let traced: Vec<Value> = mismatch["strays"].as_array().unwrap().iter().map(traced).collect();
    let expected =
        ["users", "items", "bias"].map(|name| json!(["interaction", format!("emb.{name}.weight")]));
    assert_eq!(traced, expected);

    // The example's `embedding_bag` reads four features at a time.
    let options = Options { device: Some("cpu".into()), ..options };
    let text = check(&models[0], results::kernels(), &options)?.to_string();
    let breach = "blocked: embedding_bag runs only if weight axis 1 is a multiple of 4\n  \
                  it is 1 for weight \"emb.bias.weight\" at Gather \"bias.lookup\"\n    fix: make it 4\n\n";
    assert!(text.contains(breach), "{text}");
    Ok(())
}
