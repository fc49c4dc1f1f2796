//! Rules that differ between operator sets, and that the schemas do not show because ONNX's
//! specification states them only in prose.

use opinfo_core::DType;

use super::node_call::NodeCall;
use crate::values::Value;

/// The rule that a node breaks under an operator set. The text is written to follow the name of the
/// node's operator.
pub fn broken_rule(call: NodeCall<'_, '_>, opset: i64) -> Option<&'static str> {
    let node = call.node;
    let mode = node.text("mode");
    let is_float = call.input(0).and_then(Value::dtype).is_some_and(DType::is_float);
    let is_no_matrix =
        |position| call.input(position).and_then(Value::rank).is_some_and(|rank| rank != 2);
    Some(match (node.onnx_operator()?, opset, mode) {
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
