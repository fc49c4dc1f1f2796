//! The gate: checks `claims.toml` against what NumPy does.

fn main() -> std::process::ExitCode {
    opinfo_test_python::gate("numpy", concat!(env!("CARGO_MANIFEST_DIR"), "/worker.py"))
}
