//! Runs `opinfo check-model`, and asserts on what it printed.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The outcome of checking one model.
pub struct Check {
    status: i32,
    /// Standard output, then standard error.
    pub text: String,
    pub json: Value,
}

pub fn check(model: &[u8], results: &Value, flags: &str) -> Check {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("model.onnx"), model).unwrap();
    check_in(dir.path(), results, flags)
}

/// Checks the `model.onnx` of a directory, in both formats.
pub fn check_in(dir: &Path, results: &Value, flags: &str) -> Check {
    fs::write(dir.join("results.json"), results.to_string()).unwrap();
    let [text, json] = ["text", "json"].map(|format| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opinfo"));
        command.args([
            "check-model",
            "model.onnx",
            "--against",
            "results.json",
            "--format",
            format,
        ]);
        command.args(flags.split_whitespace()).current_dir(dir).output().unwrap()
    });
    assert_eq!(text.status, json.status);
    Check {
        status: text.status.code().expect("it was not killed"),
        text: String::from_utf8([text.stdout, text.stderr].concat()).unwrap(),
        json: serde_json::from_slice(&json.stdout).unwrap_or_default(),
    }
}

impl Check {
    /// Asserts the conclusion, both in the JSON and as the exit status.
    #[track_caller]
    pub fn is(&self, conclusion: &str) -> &Self {
        let status =
            ["runs", "blocked", "error", "unknown"].iter().position(|&name| name == conclusion);
        assert_eq!(usize::try_from(self.status).ok(), status, "{}", self.text);
        assert_eq!(self.json["verdict"].as_str().unwrap_or("error"), conclusion);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "{text:?} is not in:\n{}", self.text);
        self
    }

    /// The first line of each blocker, without "blocked: ".
    pub fn causes(&self) -> Vec<&str> {
        self.text.lines().filter_map(|line| line.strip_prefix("blocked: ")).collect()
    }
}
