//! Runs each part of the program.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

/// What a part prints, and the results of `backend` if it leaves any. The part must pass.
fn run(part: &str, backend: &str) -> (String, Value) {
    let dir = tempfile::tempdir().unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_api-user"));
    for (name, _) in env::vars_os() {
        if ["OPINFO_", "NEXTEST", "GITHUB_", "CI"]
            .iter()
            .any(|p| name.to_string_lossy().starts_with(p))
        {
            program.env_remove(name);
        }
    }
    program.current_dir(&dir).env("API_PART", part).env("OPINFO_OUT", dir.path());
    let output = program.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    let results = fs::read(dir.path().join(format!("{backend}.json")));
    (text, results.map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap()))
}

/// The ops that have a cell of this pass which is `ok`.
fn right(results: &Value, pass: &str) -> Vec<String> {
    let cells = results["cells"].as_array().unwrap().iter();
    let cells = cells.filter(|cell| cell["status"] == "ok" && cell["pass"] == pass);
    Vec::from_iter(BTreeSet::from_iter(cells.map(|cell| cell["op"].as_str().unwrap().to_owned())))
}

#[test]
fn values_behave_as_they_did() {
    run("values", "none");
}

#[test]
fn every_declaration_passes_its_gate() {
    let (_, results) = run("host", "host");
    assert_eq!(
        right(&results, "forward").join(" "),
        "accumulate cast constrained described first limited neg neg.inplace neg.out neg.rough \
         neg.single parts reversed second twice"
    );
    assert_eq!(right(&results, "backward"), ["neg"]);
}

#[test]
fn a_minimal_backend_passes_here_and_as_a_worker() {
    for part in ["minimal", "worker"] {
        assert_eq!(right(&run(part, "minimal").1, "forward"), ["neg"]);
    }
}

#[test]
fn a_full_backend_passes() {
    let (_, results) = run("full", "full");
    assert_eq!([right(&results, "forward"), right(&results, "backward")], [["neg"], ["neg"]]);
    let hardware = json!({"adapter": "card 7", "driver": "driver 3", "software": true});
    assert_eq!(results["hardware"]["cpu"], hardware);
}

#[test]
fn a_skipped_worker_says_why() {
    let (text, _) = run("skipped", "absent");
    assert!(text.contains("it is not installed"), "{text}");
}
