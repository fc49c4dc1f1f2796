//! Small models, each of which ONNX Runtime runs or rejects for one reason.

use libtest_mimic::Failed;
use opinfo_check_model::ConversionOptions;
use opinfo_core::DType;
use serde_json::json;

use crate::{python, report, results};

/// The expected conclusion, whether the runtime runs the model, the model's operator set, and its
/// graph in ONNX's text syntax.
type Case = (&'static str, bool, i64, &'static str);

const RELU: &str = "(float[2] x) => (float[2] y) { y = Relu(x) }";
const SWISH: &str = "(float[2] x) => (float[2] y) { y = Swish(x) }";
const IS_INF: &str = "(float16[2] x) => (bool[2] y) { y = IsInf(x) }";
const PAD: &str = "(bfloat16[2] x, int64[2] pads) => (bfloat16[4] y) { y = Pad(x, pads) }";
const SUM: &str = "(float[2] x) => (float[1] y) { y = ReduceSum <axes = [0]> (x) }";
const MOD: &str = "(float[2] x) => (float[2] y) { y = Mod(x, x) }";
const SPLIT: &str = "(float[2] x) => (float[1] y, float[1] z) { y, z = Split(x) }";
const SAMPLE: &str = "(float[1,1,2,2] x, float[1,1,1,2] grid) => (float[1,1,1,1] y)
    { y = GridSample <mode = \"bilinear\"> (x, grid) }";

#[rustfmt::skip]
const UNCONVERTED: &[Case] = &[
    ("runs", true, 28, RELU), ("unknown", false, 29, RELU),
    ("blocked", false, 23, SWISH), ("runs", true, 24, SWISH), ("blocked", false, 25, SWISH),
    ("blocked", false, 17, IS_INF), ("runs", true, 20, IS_INF),
    ("blocked", false, 17, PAD), ("runs", true, 21, PAD),
    ("runs", true, 12, SUM), ("blocked", false, 13, SUM),
    ("blocked", false, 27, MOD), ("runs", true, 28, MOD),
    ("runs", true, 17, SPLIT), ("blocked", false, 18, SPLIT),
    ("runs", true, 19, SAMPLE), ("blocked", false, 20, SAMPLE),
    ("blocked", false, 28, "(float[2] x, float[2,2] w) => (float[2] y) { y = Gemm(x, w) }"),
    ("unknown", true, 17, "(float[2] x) => (float8e5m2[2] y) { y = Cast <to = 19> (x) }"),
    ("blocked", false, 23, "(float16[1,1,2,4] q, float[1,1,2,4] key) => (float16[1,1,2,4] y)
        { y, keys, values = Attention(q, q, q, \"\", key, q) }"),
    ("runs", true, 23, "(float16[1,1,2,4] q) => (float16[1,1,2,4] y)
        { y, keys, values = Attention(q, q, q, \"\", q, q) }"),
    ("blocked", false, 17, "(int64[2] x, int64 n, double[2] v) => (double[2,1] y) { y = OneHot(x, n, v) }"),
    ("runs", true, 17, "(int64[2] x, int64 n, float[2] v) => (float[2,1] y) { y = OneHot(x, n, v) }"),
    ("blocked", false, 24, "(bfloat16[2] x) => (seq(bfloat16[1]) y) { y = SplitToSequence(x) }"),
    ("runs", true, 24, "(float16[2] x) => (seq(float16[1]) y) { y = SplitToSequence(x) }"),
    ("blocked", false, 17, "(float[2] x, int64[1] a, int32[1] b) => (float[?] y) { y = Slice(x, a, b) }"),
    ("blocked", false, 17, "(double[1,1,2,2] x) => (double[1,1,1,1] y) { y = GlobalMaxPool(x) }"),
    ("blocked", false, 17, "(bfloat16[2] x) => (bfloat16[2] y) { y = Dropout(x) }"),
    ("runs", true, 17, "(bfloat16[2] x) => (bfloat16[2] y) { z = Dropout(x) y = Transpose(z) }"),
    ("blocked", false, 17, "(float[2] x) => (float[2] y) <double[2] z> { z = Relu(x) y = Relu(z) }"),
    ("blocked", false, 17, "(float[2] x) => (int32[1] y) { y = Shape(x) }"),
    // The backend's limits would require an operand that the first two models lack, and a rank
    // that the third leaves open. Those limits must not be applied.
    ("runs", true, 17, "(float[2,2] x) => (float[2,2] y) { y = Gemm(x, x) }"),
    ("runs", true, 17, "(float[2] x) => (float[2] y) { y = Concat <axis = 0> (x) }"),
    ("runs", true, 17, "(int64[2] x, int64 n, float[2] v) => (float[2,1] y)
        { z = Squeeze(x) y = OneHot(z, n, v) }"),
    // The runtime had this operator before ONNX did.
    ("runs", true, 12, "(float[2,2] x, float[2] w) => (float[2,2] y) { y = LayerNormalization(x, w) }"),
];

#[rustfmt::skip]
const IN_F16: &[Case] = &[
    ("runs", true, 17, "(float[2] x, int64[2] mask) => (float[2] y)
        { two = Constant <value = float {2}> () m = Cast <to = 1> (mask) z = Mul(x, two) y = Add(z, m) }"),
    ("blocked", false, 17, "(float[2] x) => (float[2] y)
        { two = Constant <value_float = 2.0> () y = Mul(x, two) }"),
    // Operator set 17 has no `Range` in f16, and the script leaves it in f32.
    ("runs", true, 17, "(float[2] x) => (float[2] y) <float a = {0}, float b = {2}, float c = {1}>
        { steps = Range(a, b, c) y = Add(x, steps) }"),
    ("blocked", false, 17, "(float[2] x) => (bool[2] y) { y = IsInf(x) }"),
    ("blocked", false, 17, "(float[2] x) => (float[2] y)
        { wide = Cast <to = 11> (x) z = Erf(wide) y = Cast <to = 1> (z) }"),
    ("unknown", false, 17, "(float[2] x, bool c) => (float[2] y) { y = If (c) <
        then_branch = a () => (float[2] p) { p = Max(x, x) },
        else_branch = b () => (float[2] q) { q = Relu(x) }> }"),
];

pub fn agree_unconverted() -> Result<(), Failed> {
    agree(UNCONVERTED, None)
}

pub fn agree_in_f16() -> Result<(), Failed> {
    agree(IN_F16, Some(DType::F16))
}

fn agree(cases: &[Case], dtype: Option<DType>) -> Result<(), Failed> {
    let text = |(.., opset, graph): &Case| {
        format!("<ir_version: 10, opset_import: [\"\": {opset}]> model {graph}")
    };
    let (dir, texts) = (tempfile::tempdir()?, cases.iter().map(text).collect::<Vec<_>>());
    let names: Vec<&str> = texts.iter().map(String::as_str).collect();
    let mut checked = Vec::new();
    for model in python::make(dir.path(), &names)?.models()? {
        let options = ConversionOptions { dtype, ..ConversionOptions::default() };
        let report = report(&model, results::onnxruntime(), &options)?;
        checked.push(json!({"report": report, "apply_fixes": false}));
    }
    let outcomes = python::convert_and_run(dir.path(), &checked)?;
    let mut disagreements = String::new();
    for ((&(expected, runs, opset, graph), case), outcome) in
        cases.iter().zip(checked).zip(outcomes)
    {
        let (got, error) = (&case["report"]["verdict"], &outcome["converted"]);
        if got != expected || error.is_null() != runs {
            disagreements += &format!("{got} under {opset}, and the error {error}: {graph}\n");
        }
    }
    if disagreements.is_empty() { Ok(()) } else { Err(disagreements.into()) }
}
