//! `opinfo check-model`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use opinfo_check_model::{Options, Verdict, check};
use opinfo_core::DType;
use opinfo_reports::Results;

use crate::output;

#[derive(Args)]
#[command(after_help = "Exit status: 0 it runs, 1 it is blocked, 3 unknown, 2 an error.")]
pub struct CheckModel {
    /// An ONNX file. Its weights are not loaded, and external data may be absent.
    model: PathBuf,
    /// The backend's result file, such as target/opinfo/onnxruntime.json.
    #[arg(long, value_name = "RESULT")]
    against: PathBuf,
    /// What the model is converted to; to f16, as by ONNX Runtime's float16.py. Without it, the
    /// model is checked as it is.
    #[arg(long)]
    dtype: Option<DType>,
    /// The device, if the results have several.
    #[arg(long)]
    device: Option<String>,
    /// Inputs and weights that keep their dtype: a part of their name, or a glob. May be repeated.
    #[arg(long, value_name = "PATTERN", requires = "dtype")]
    keep: Vec<String>,
    /// Nodes that compute in f32, between casts: an operator, a name or a glob. May be repeated.
    #[arg(long, value_name = "PATTERN", requires = "dtype")]
    keep_op: Vec<String>,
    /// Also converts every float constant, and casts to floats. In f16, most are without it.
    #[arg(long, requires = "dtype")]
    convert_constants: bool,
    /// How the report is printed.
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl CheckModel {
    pub fn run(self) -> Result<ExitCode, String> {
        let results = Results::read(&self.against).map_err(|error| error.to_string())?;
        if let Some(staleness) = results.staleness() {
            return Err(format!("{}: {staleness}", self.against.display()));
        }
        let Self { dtype, device, keep, keep_op: keep_ops, convert_constants, .. } = self;
        let options = Options { dtype, device, keep, keep_ops, convert_constants };
        let report = check(&self.model, &results, &options)?;
        output::print(&match self.format {
            Format::Text => report.to_string(),
            Format::Json => report.to_json(),
        })?;
        Ok(ExitCode::from(match report.verdict {
            Verdict::Runs => 0,
            Verdict::Blocked => 1,
            Verdict::Unknown => 3,
        }))
    }
}
