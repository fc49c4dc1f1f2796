//! A false claim fails the trial of its op, and no other.

use std::process::Command;
use std::{env, fs};

use toml_edit::{Array, DocumentMut};

/// `relu` and `floor` claim bf16, the first with a known defect. candle refuses `sigmoid` in i64.
const OPS: [&str; 3] = ["floor", "relu", "sigmoid"];

struct Run {
    passed: bool,
    output: String,
}

impl Run {
    /// Runs the trials of `OPS` on a copy of the claims in which the dtypes of `op` are edited.
    fn with_claim(op: &str, edit: impl FnOnce(&mut Array)) -> Self {
        let mut claims: DocumentMut = include_str!("../claims.toml").parse().unwrap();
        edit(claims["op"][op]["cpu"]["dtypes"].as_array_mut().unwrap());
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("claims.toml");
        fs::write(&path, claims.to_string()).unwrap();

        let mut gate = Command::new(env!("CARGO_BIN_EXE_candle-gate"));
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("OPINFO_") {
                gate.env_remove(name);
            }
        }
        gate.env("OPINFO_CLAIMS", path).env("OPINFO_OUT", dir.path());
        gate.args(["--color", "never", "--exact"]).args(OPS.map(trial));
        let output = gate.output().unwrap();
        let text = [output.stdout, output.stderr].concat();
        Self { passed: output.status.success(), output: String::from_utf8_lossy(&text).into() }
    }

    /// The ops whose trials libtest reported with this word, such as `ok` or `FAILED`.
    fn ops(&self, word: &str) -> Vec<&str> {
        let reported = |op: &&str| {
            let wanted = ["test", &trial(op), "...", word];
            self.output.lines().any(|line| line.split_whitespace().eq(wanted))
        };
        OPS.into_iter().filter(reported).collect()
    }

    fn assert_fails_only(&self, op: &str, advice: &str) {
        assert!(!self.passed, "{}", self.output);
        assert_eq!(self.ops("FAILED"), [op], "{}", self.output);
        assert_eq!(self.ops("ok").len(), OPS.len() - 1, "{}", self.output);
        assert!(self.output.contains(advice), "{}", self.output);
    }
}

fn trial(op: &str) -> String {
    format!("candle::cpu::{op}")
}

fn drop_bf16(dtypes: &mut Array) {
    dtypes.retain(|dtype| dtype.as_str() != Some("bf16"));
}

#[test]
fn the_committed_claims_pass() {
    let run = Run::with_claim("floor", |_| {});
    assert!(run.passed, "{}", run.output);
    assert_eq!(run.ops("ok"), OPS);
}

#[test]
fn a_working_dtype_must_be_claimed() {
    Run::with_claim("floor", drop_bf16).assert_fails_only("floor", "should be added: bf16");
}

#[test]
fn a_known_defect_does_not_excuse_a_missing_claim() {
    Run::with_claim("relu", drop_bf16).assert_fails_only("relu", "should be added: bf16");
}

#[test]
fn a_refused_dtype_must_not_be_claimed() {
    Run::with_claim("sigmoid", |dtypes| dtypes.push("i64"))
        .assert_fails_only("sigmoid", "should be removed: i64");
}
