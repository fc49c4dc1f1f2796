//! The gate: checks `claims.toml` against what PyTorch does.

fn main() -> std::process::ExitCode {
    opinfo_test_python::gate("torch", concat!(env!("CARGO_MANIFEST_DIR"), "/worker.py"))
}
