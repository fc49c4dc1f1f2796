//! Holds the references of the standard ops against answers from outside the project.
//!
//! `OUTSIDE_PYTHON` names a Python that has PyTorch and onnx; `.ci/setup-python` makes one.

mod exceptions;
mod onnx;
mod python;
mod torch;
mod worker;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let required = env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
    let missing = python::interpreter().err().filter(|_| !required);
    if let Some(reason) = missing.as_ref().filter(|_| !arguments.list) {
        eprintln!("skipping the outside checks: {reason}");
    }
    let trials = [onnx::trial(), exceptions::trial()].into_iter().chain(torch::trials());
    let trials: Vec<Trial> = trials.map(|t| t.with_ignored_flag(missing.is_some())).collect();
    let conclusion = libtest_mimic::run(&arguments, trials);
    torch::print_totals();
    conclusion.exit_code()
}
