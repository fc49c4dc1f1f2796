//! `opinfo check-model`: the options and exit status of the check in `opinfo_check_model`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use opinfo_check_model::{Conclusion, ConversionOptions, check};
use opinfo_core::DType;

use crate::error::Error;
use crate::{results, stdout};

/// Says whether an ONNX model would run in a dtype on a backend, and lists what blocks it.
#[derive(Args)]
#[command(
    after_help = "The exit status is 0 if the model runs, 1 if it is blocked, 3 if that is unknown, \
                  and 2 after an error."
)]
pub struct CheckModel {
    /// An ONNX file. Its weights are not loaded, and external data may be absent.
    model: PathBuf,
    /// The backend's result file, such as target/opinfo/onnxruntime.json.
    #[arg(long, value_name = "RESULT")]
    against: PathBuf,
    /// Checks the model as if it were converted to this dtype. For f16, the conversion is that of
    /// ONNX Runtime's float16.py.
    #[arg(long)]
    dtype: Option<DType>,
    /// The device to check against. It is needed only if the results have several.
    #[arg(long)]
    device: Option<String>,
    /// Leaves inputs and weights unconverted, by a part of their name or a glob. May be repeated.
    #[arg(long, value_name = "PATTERN", requires = "dtype")]
    keep: Vec<String>,
    /// Keeps nodes in f32, with casts around them, by operator, node name or glob. May be repeated.
    #[arg(long, value_name = "PATTERN", requires = "dtype")]
    keep_op: Vec<String>,
    /// Also converts every float constant and every cast to a float. For f16, most are converted
    /// even without this option.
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
    pub fn run(self) -> Result<ExitCode, Error> {
        let results = results::read_current(&self.against)?;
        let Self { dtype, device, keep, keep_op: keep_ops, convert_constants, .. } = self;
        let options = ConversionOptions { dtype, keep, keep_ops, convert_constants };
        let report = check(&self.model, &results, device.as_deref(), &options)?;
        stdout::print(&match self.format {
            Format::Text => report.to_string(),
            Format::Json => report.to_json(),
        })?;
        Ok(ExitCode::from(match report.conclusion {
            Conclusion::Runs => 0,
            Conclusion::Blocked => 1,
            Conclusion::Unknown => 3,
        }))
    }
}
