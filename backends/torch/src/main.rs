//! The gate as a program, so that `tests/test_op_db.py` can start it.

fn main() -> std::process::ExitCode {
    opinfo_torch::gate()
}
