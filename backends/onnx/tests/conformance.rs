//! The gate: checks `claims.toml` against what ONNX Runtime does.

fn main() -> std::process::ExitCode {
    match opinfo_onnx::absence() {
        None => opinfo::main(opinfo_onnx::OnnxRuntime::default()),
        Some(reason) => opinfo::skipped("onnxruntime", &["cpu"], &reason),
    }
}
