//! The nodes of quantized models. The backend builds these itself, since it must pack their operands.

use opinfo_core::ops;

use crate::entry::{AXIS, Attribute, Entry, INPUT, OTHER, data, optional, role};

const BLOCK: Attribute = Attribute::From("block_size", "block");

pub(crate) const ENTRIES: &[Entry] = &[
    Entry::new(
        ops::QUANTIZE,
        "QuantizeLinear",
        &[INPUT, data("scale"), optional("zero_point", Some("to"))],
    )
    .with(&[AXIS, BLOCK])
    .node_to_op_only(),
    Entry::new(
        ops::DEQUANTIZE,
        "DequantizeLinear",
        &[role("input", "from"), data("scale"), optional("zero_point", Some("from"))],
    )
    .with(&[AXIS, BLOCK])
    .node_to_op_only(),
    Entry::new(ops::QUANTIZE_DYNAMIC, "DynamicQuantizeLinear", &[INPUT]).node_to_op_only(),
    Entry::new(
        ops::INT_MATMUL,
        "MatMulInteger",
        &[
            INPUT,
            OTHER,
            optional("input_zero_point", None),
            optional("other_zero_point", Some("other")),
        ],
    )
    .node_to_op_only(),
    Entry::new(
        ops::QUANTIZED_MATMUL,
        "MatMulNBits",
        &[INPUT, role("weight", "weight"), data("scale"), optional("zero_point", Some("weight"))],
    )
    .with(&[BLOCK])
    .node_to_op_only(),
];
