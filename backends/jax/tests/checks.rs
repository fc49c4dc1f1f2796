//! Shows each known cause with JAX alone.

fn main() -> std::process::ExitCode {
    opinfo_test_python::checks(env!("CARGO_MANIFEST_DIR"), &["defects"], &[])
}
