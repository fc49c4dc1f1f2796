//! The gate: checks `claims.toml` against what ONNX Runtime does.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_onnx::OnnxRuntime::default())
}
