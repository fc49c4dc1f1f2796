//! `opinfo ops`

use std::process::ExitCode;

use opinfo_core::UnknownName;
use opinfo_core::ops::STANDARD;

use crate::output;

/// Lists the standard ops with their operands and attributes.
///
/// Shapes and values are those of one sample. An operand with `?` is passed only in some.
#[derive(clap::Args)]
pub struct Ops {
    /// The ops to show. The default is all.
    #[arg(value_name = "OP")]
    names: Vec<String>,
}

impl Ops {
    pub fn run(self) -> Result<ExitCode, String> {
        let valid: Vec<String> = STANDARD.iter().map(|op| op.name()).collect();
        if let Some(unknown) = self.names.iter().find(|name| !valid.contains(name)) {
            return Err(UnknownName::new("op", unknown, &valid).to_string());
        }
        let shown =
            STANDARD.iter().filter(|op| self.names.is_empty() || self.names.contains(&op.name()));
        let lines: String = shown.map(|op| op.usage() + "\n").collect();
        output::print(&lines).map(|()| ExitCode::SUCCESS)
    }
}
