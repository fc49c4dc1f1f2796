//! What changed between operator sets, and is said only in the prose of ONNX's specification.

use opinfo_core::DType;

use crate::reading::Call;
use crate::value::Value;

/// The rule that a node breaks under an operator set, in words that follow its operator.
pub fn broken(call: Call<'_, '_>, opset: i64) -> Option<&'static str> {
    let node = call.node;
    let mode = node.attribute("mode").and_then(|mode| mode.text.as_deref());
    let is_float = call.input(0).and_then(Value::dtype).is_some_and(DType::is_float);
    let is_no_matrix =
        |position| call.input(position).and_then(Value::rank).is_some_and(|rank| rank != 2);
    Some(match (node.standard()?, opset, mode) {
        ("Mod", ..28, _) if is_float && node.integer("fmod") != Some(1) => {
            "takes floats only with fmod=1"
        }
        ("Gemm", ..29, _) if is_no_matrix(0) || is_no_matrix(1) => "takes only matrices",
        ("Split", 18.., _)
            if call.input(1).is_none() && node.attribute("num_outputs").is_none() =>
        {
            "needs input 1 or the attribute \"num_outputs\""
        }
        ("GridSample", ..20, Some("linear" | "cubic")) => "calls its modes bilinear and bicubic",
        ("GridSample", 20.., Some("bilinear" | "bicubic")) => "calls its modes linear and cubic",
        _ => return None,
    })
}
