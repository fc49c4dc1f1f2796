//! Holds the references of the standard ops against the expected outputs of ONNX's node cases.

mod onnx;
mod python;

use std::env;
use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let required = env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
    let missing = python::interpreter().err().filter(|_| !required);
    if let Some(reason) = missing.as_ref().filter(|_| !arguments.list) {
        eprintln!("skipping the outside checks: {reason}");
    }
    let trial = onnx::trial().with_ignored_flag(missing.is_some());
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}
