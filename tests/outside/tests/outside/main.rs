//! Holds the references of the standard ops against the expected outputs of ONNX's node cases.

mod onnx;
mod python;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = opinfo_test_python::skips("the outside checks", arguments.list);
    let trial = onnx::trial().with_ignored_flag(is_skipped);
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}
