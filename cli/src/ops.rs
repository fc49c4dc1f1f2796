//! `opinfo ops`: lists the standard ops.

use std::process::ExitCode;

use opinfo_core::UnknownName;
use opinfo_core::ops::STANDARD;

use crate::error::Error;
use crate::stdout;

/// Lists the standard ops with their operands, attributes and outputs.
///
/// Axes are shown by name: `batch..` is any number of axes, and `rows?` may be broadcast. An operand
/// marked `?` is optional. The values of the attributes are those of one sample call.
#[derive(clap::Args)]
pub struct Ops {
    /// The ops to show. The default is all.
    #[arg(value_name = "OP")]
    names: Vec<String>,
}

impl Ops {
    pub fn run(self) -> Result<ExitCode, Error> {
        let valid: Vec<String> = STANDARD.iter().map(|op| op.name()).collect();
        let mut lines = String::new();
        for name in if self.names.is_empty() { &valid } else { &self.names } {
            let index = valid.iter().position(|valid| valid == name);
            let index = index.ok_or_else(|| UnknownName::new("op", name, &valid))?;
            lines += &(STANDARD[index].usage() + "\n");
        }
        stdout::print(&lines).map(|()| ExitCode::SUCCESS)
    }
}
