//! The Python side: it makes models, converts them and runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::Failed;
use opinfo_test_python::interpreter;
use serde_json::Value;

/// The exit status by which `models.py` says that a model cannot be had.
const UNAVAILABLE: i32 = 77;

pub enum Made {
    Models(Vec<PathBuf>),
    Unavailable(String),
}

impl Made {
    pub fn models(self) -> Result<Vec<PathBuf>, Failed> {
        match self {
            Self::Models(models) => Ok(models),
            Self::Unavailable(reason) => Err(reason.into()),
        }
    }
}

pub fn make(dir: &Path, names: &[&str]) -> Result<Made, Failed> {
    let paths: Vec<PathBuf> = names.iter().map(|name| dir.join(format!("{name}.onnx"))).collect();
    let mut python = script("models.py")?;
    names.iter().zip(&paths).for_each(|(name, path)| _ = python.arg(name).arg(path));
    let output = python.output()?;
    if output.status.code() == Some(UNAVAILABLE) {
        return Ok(Made::Unavailable(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    printed(output).map(|_| Made::Models(paths))
}

pub fn convert_and_run(cases: &Path) -> Result<Vec<Value>, Failed> {
    let printed = printed(script("convert.py")?.arg(cases).output()?)?;
    Ok(printed.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn script(name: &str) -> Result<Command, Failed> {
    let mut python = Command::new(interpreter()?);
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/measured").join(name));
    Ok(python)
}

fn printed(output: Output) -> Result<String, Failed> {
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
