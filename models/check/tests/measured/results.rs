//! Measures two backends on the `basic` samples of the ops that the tests' models use.

use std::env;
use std::process::{Command, ExitCode};
use std::sync::OnceLock;

use opinfo_reports::results::Results;

/// If this variable names a backend, the program runs that backend's gate instead of the tests. The
/// gate's worker processes inherit it.
const GATE: &str = "MEASURED_GATE";

const OPS: &str = "adaptive_avg_pool2d add addmm arange avg_pool2d batch_norm cast cat conv2d \
                   div embedding erf grid_sample index_select isinf layer_norm linear matmul \
                   max_pool2d maximum mean mul one_hot pad permute pow relu remainder reshape \
                   scaled_dot_product_attention silu slice softmax sqrt sub sum";

pub fn run_gate_if_asked() -> Option<ExitCode> {
    Some(match env::var(GATE).ok()?.as_str() {
        "kernels" => opinfo::main(opinfo_kernels::backend()),
        _ => opinfo::main(opinfo_onnx::OnnxRuntime::default()),
    })
}

pub fn onnxruntime() -> &'static Results {
    static RESULTS: OnceLock<Results> = OnceLock::new();
    RESULTS.get_or_init(|| measure("onnxruntime", OPS, Some("floats,i64")))
}

/// The ops of quantized models, in every dtype.
pub fn onnxruntime_quantized() -> Results {
    let ops =
        "cast dequantize int_matmul matmul mul quantize quantize_dynamic quantized_matmul relu";
    measure("onnxruntime", ops, None)
}

pub fn kernels() -> &'static Results {
    static RESULTS: OnceLock<Results> = OnceLock::new();
    RESULTS.get_or_init(|| measure("kernels", "embedding embedding_bag", Some("floats,i64")))
}

/// The gate's exit status is ignored, because the backend's own test checks its claims.
fn measure(backend: &str, ops: &str, dtypes: Option<&str>) -> Results {
    let dir = tempfile::tempdir().unwrap();
    let mut gate = Command::new(env::current_exe().unwrap());
    for (name, _) in env::vars_os() {
        if ["OPINFO_", "NEXTEST"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            gate.env_remove(name);
        }
    }
    gate.env(GATE, backend).env("OPINFO_OUT", dir.path()).env("OPINFO_REQUIRE", "cpu");
    gate.env("OPINFO_FAMILIES", "basic").envs(dtypes.map(|dtypes| ("OPINFO_DTYPES", dtypes)));
    let trials = ops.split_whitespace().map(|op| format!("{backend}::cpu::{op}"));
    let output = gate.arg("--exact").args(trials).output().unwrap();
    let results = Results::read(&dir.path().join(format!("{backend}.json")));
    results.unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(&output.stderr)))
}
