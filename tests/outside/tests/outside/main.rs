//! Holds the references of the standard ops against the expected outputs of ONNX's node cases, and
//! the dtypes and block formats against other people's decoders.

mod codecs;
mod onnx;
mod python;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = opinfo_test_python::skips("the outside checks", arguments.list);
    let trials = [onnx::trial(), codecs::trial()].map(|trial| trial.with_ignored_flag(is_skipped));
    libtest_mimic::run(&arguments, trials.into()).exit_code()
}
