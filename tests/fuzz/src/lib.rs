//! What the fuzzer does with result files and models. Each panics on a fault; see docs/internals/fuzzing.md.
//!
//! The harness keeps its decoders private, so their targets are in its module `fuzz`.

use std::sync::LazyLock;

use opinfo_check_model::{ConversionOptions, check};
use opinfo_core::DType;
use opinfo_reports::{Results, csv, html, junit, markdown, terminal};

/// A result file that is read can be written again, merged, and shown in every report.
pub fn results(bytes: &[u8]) {
    let Ok(results) = Results::parse(bytes) else { return };
    assert_eq!(Results::parse(results.to_json().as_bytes()).unwrap(), results);
    let runs = [results];
    let [results] = &runs;
    let ops = results.cells.iter().take(2).map(|cell| markdown::op_page(results, &cell.op));
    let reports = [
        terminal::report(results),
        terminal::summary(results),
        markdown::measured(results),
        csv::render(&runs),
        junit::render(&runs),
        html::render(&runs),
    ];
    for report in reports.into_iter().chain(ops) {
        assert!(!report.contains('\x1b') && !report.contains('\0'), "{report}");
    }
    let _ = Results::merge(vec![("a".into(), results.clone()), ("b".into(), results.clone())]);
}

/// A model is refused with its name, or gets a verdict.
pub fn model(bytes: &[u8]) {
    static RESULTS: LazyLock<Results> = LazyLock::new(|| {
        Results::parse(include_bytes!("../seeds/results/model-ops.json")).unwrap()
    });
    let file = tempfile::Builder::new().suffix(".onnx").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    for dtype in [None, Some(DType::F16)] {
        let options = ConversionOptions {
            dtype,
            convert_constants: dtype.is_some(),
            ..ConversionOptions::default()
        };
        match check(file.path(), &RESULTS, None, &options) {
            Ok(report) => assert!(!(report.to_string() + &report.to_json()).contains('\x1b')),
            Err(error) => {
                return assert!(
                    dtype.is_some() || error.to_string().contains(".onnx: "),
                    "{error}"
                );
            }
        }
    }
}

#[test]
fn the_seeds_and_past_findings_show_no_fault() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds");
    for (dir, target) in [("results", results as fn(&[u8])), ("model", model)] {
        for file in seeds.join(dir).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", file.display());
            target(&std::fs::read(file).unwrap());
        }
    }
}
