//! The gate as a program, for `tests/probe` to start on claims and settings of its own.

fn main() -> std::process::ExitCode {
    opinfo_torch::gate("tests/probe/probed.py")
}
