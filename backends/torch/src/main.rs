//! The gate as a program, for `tests/probe` to start on claims and settings of its own.

fn main() -> std::process::ExitCode {
    opinfo_test_python::gate("torch", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/probe/probed.py"))
}
