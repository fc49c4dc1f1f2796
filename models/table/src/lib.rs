//! A table that maps ONNX nodes to the standard ops of opinfo, and back.
//!
//! The ONNX Runtime backend follows an [`Entry`] from op to node, to build the model that measures
//! an op. `opinfo check-model` follows it from node to op, to find the measurements for a node.
//!
//! This crate is a part of `opinfo`, and has no stable API.

mod dtype;
mod elementwise;
mod entry;
mod layers;
mod movement;
mod quantized;
mod reductions;
mod signals;

pub use dtype::{code_of, dtype_of, element_name};
pub use entry::{Attribute, Direction, Entry, Literal, NodeInput, NodeOutput, Operand};

/// Every entry. Where several match one node, the closest match comes first.
pub fn entries() -> impl Iterator<Item = &'static Entry> {
    [
        elementwise::ENTRIES,
        reductions::ENTRIES,
        layers::ENTRIES,
        movement::ENTRIES,
        quantized::ENTRIES,
        signals::ENTRIES,
    ]
    .into_iter()
    .flatten()
}

#[cfg(test)]
mod tests {
    use opinfo_core::Pass;

    use super::*;

    #[test]
    fn every_role_is_one_that_its_op_is_probed_with() {
        for entry in entries() {
            let signatures = entry.op.definition().signatures(Pass::Forward);
            for role in entry.operands().filter_map(|operand| operand.role) {
                let is_probed =
                    signatures.iter().any(|signature| signature.with.contains_key(role));
                assert!(is_probed, "{} has no role {role}", entry.op.name());
            }
        }
    }

    #[test]
    fn every_dtype_has_a_code_that_reads_back() {
        for &dtype in opinfo_core::DType::ALL {
            assert_eq!(code_of(dtype).and_then(dtype_of), Some(dtype));
        }
    }
}
