//! The fuzzer's targets for result files and models. Each takes arbitrary bytes, and panics on a
//! fault.
//!
//! The other targets need private parts of the harness, so they are in its module `fuzz`.
//! `docs/internals/fuzzing.md` says how to run them all.

use std::sync::LazyLock;

use opinfo_check_model::{CheckError, ConversionOptions, check};
use opinfo_core::DType;
use opinfo_reports::formats::{FORMATS, markdown};
use opinfo_reports::results::Results;

/// A valid result file can be written again without loss, merged, and rendered in every format
/// without a terminal escape or a null character.
pub fn results(bytes: &[u8]) {
    let Ok(results) = Results::parse(bytes) else { return };
    assert_eq!(Results::parse(results.to_json().as_bytes()).unwrap(), results);
    let reports = FORMATS.iter().map(|format| (format.render)(std::slice::from_ref(&results)));
    let op_pages = results.cells.iter().take(2).map(|cell| markdown::op_page(&results, &cell.op));
    for report in reports.chain(op_pages) {
        assert!(!report.contains('\x1b') && !report.contains('\0'), "{report}");
    }
    let _ = Results::merge(vec![("a".into(), results.clone()), ("b".into(), results.clone())]);
}

/// A model gives a report without a terminal escape, or an error that names its file.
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
            Err(CheckError::Model { path, .. }) => return assert_eq!(path, file.path()),
            // A valid model may still be impossible to convert to another dtype.
            Err(error) => assert!(dtype.is_some(), "{error}"),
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
