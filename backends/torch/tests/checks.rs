//! Runs the pytest files beside this one.

fn main() -> std::process::ExitCode {
    let variables = &[("TEST_TORCH_GATE", env!("CARGO_BIN_EXE_torch-gate"))];
    opinfo_test_python::checks(env!("CARGO_MANIFEST_DIR"), &["defects", "probe"], variables)
}
