//! `opinfo ops`: lists the standard ops.

use std::process::ExitCode;

use opinfo_core::UnknownName;
use opinfo_core::ops::STANDARD;

use crate::error::Error;
use crate::stdout;

/// Lists the standard ops with their operands and attributes.
///
/// The shapes and values shown are those of one sample call. An operand marked `?` is optional:
/// only some samples pass it.
#[derive(clap::Args)]
pub struct Ops {
    /// The ops to show. The default is all.
    #[arg(value_name = "OP")]
    names: Vec<String>,
}

impl Ops {
    pub fn run(self) -> Result<ExitCode, Error> {
        let valid: Vec<String> = STANDARD.iter().map(|op| op.name()).collect();
        if let Some(unknown) = self.names.iter().find(|name| !valid.contains(name)) {
            return Err(UnknownName::new("op", unknown, &valid).into());
        }
        let shown =
            STANDARD.iter().filter(|op| self.names.is_empty() || self.names.contains(&op.name()));
        let lines: String = shown.map(|op| op.usage() + "\n").collect();
        stdout::print(&lines).map(|()| ExitCode::SUCCESS)
    }
}
