//! Starts the Python scripts that make models, convert them and run them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::Failed;
use opinfo_test_python::interpreter;
use serde_json::Value;

/// The exit status by which `models.py` says that a model cannot be downloaded.
const UNAVAILABLE: i32 = 77;

pub enum MadeModels {
    Models(Vec<PathBuf>),
    Unavailable(String),
}

impl MadeModels {
    pub fn models(self) -> Result<Vec<PathBuf>, Failed> {
        match self {
            Self::Models(models) => Ok(models),
            Self::Unavailable(reason) => Err(reason.into()),
        }
    }
}

/// Writes models into `dir`. `models.py` says which names there are.
pub fn make(dir: &Path, names: &[&str]) -> Result<MadeModels, Failed> {
    let path = |(index, name): (usize, &&str)| match name.starts_with('<') {
        true => dir.join(format!("{index}.onnx")),
        false => dir.join(format!("{name}.onnx")),
    };
    let paths: Vec<PathBuf> = names.iter().enumerate().map(path).collect();
    let mut python = script("tests/measured/models.py")?;
    names.iter().zip(&paths).for_each(|(name, path)| _ = python.arg(name).arg(path));
    let output = python.output()?;
    if output.status.code() == Some(UNAVAILABLE) {
        return Ok(MadeModels::Unavailable(
            String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        ));
    }
    stdout_of(output).map(|_| MadeModels::Models(paths))
}

/// The outcome of each case, as `convert.py` describes it.
pub fn convert_and_run(dir: &Path, cases: &[Value]) -> Result<Vec<Value>, Failed> {
    let file = dir.join("cases.json");
    fs::write(&file, serde_json::to_string(cases)?)?;
    let stdout = stdout_of(script("tests/measured/convert.py")?.arg(file).output()?)?;
    assert_eq!(stdout.lines().count(), cases.len());
    Ok(stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// Writes the tables of `src/onnx` into `dir`.
pub fn generate_tables(dir: &Path) -> Result<(), Failed> {
    stdout_of(script("generate/main.py")?.arg(dir).output()?).map(drop)
}

fn script(path: &str) -> Result<Command, Failed> {
    let mut python = Command::new(interpreter()?);
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
    Ok(python)
}

fn stdout_of(output: Output) -> Result<String, Failed> {
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
