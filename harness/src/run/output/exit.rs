//! The exit statuses: 0 if the gate passes, 101 if it fails, and 2 if the run could not be made.

use std::process::ExitCode;

use super::annotations::error_annotation;
use crate::config::Console;
use crate::messages::errors;
use crate::run::error::RunError;

pub fn exit_code(passes: bool) -> ExitCode {
    if passes { ExitCode::SUCCESS } else { ExitCode::from(101) }
}

/// Prints an error that ends the run, and returns the exit status for it.
pub fn report_error(error: RunError) -> ExitCode {
    if let Some(annotation) = error_annotation(&error) {
        Console::Stderr.print(&annotation);
    }
    Console::Stderr.print(&errors::for_console(&error));
    ExitCode::from(2)
}
