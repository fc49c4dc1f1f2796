//! The gate: checks `claims.toml` against what JAX does.

fn main() -> std::process::ExitCode {
    opinfo_test_python::gate("jax", concat!(env!("CARGO_MANIFEST_DIR"), "/worker.py"))
}
