//! The entries of reductions, scans, sorts and losses.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{From, Given, Sets};
use crate::NodeInput::{Ints, Length};
use crate::NodeOutput::Data;
use crate::entry::{AXIS, INDEX, INPUT, optional, role};
use crate::{Attribute, Entry, Literal, NodeInput};

const KEEPDIM: Attribute = From("keepdims", "keepdim");
/// Without this attribute, ONNX reduces over every axis when the list of axes is empty.
const EMPTY_MEANS_NO_AXES: Attribute = Sets("noop_with_empty_axes", Literal::Int(1));
const SCAN_INPUTS: &[NodeInput] = &[INPUT, NodeInput::Int("axis")];
const LOSS_INPUTS: &[NodeInput] = &[INPUT, role("target", "index"), optional("weight", None)];

const fn reduction(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Ints(&["axes"])]).with(&[KEEPDIM, EMPTY_MEANS_NO_AXES])
}

const fn arg_reduction(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT]).with(&[AXIS, KEEPDIM]).with_outputs(&[INDEX])
}

const fn sorting(op: StandardOp) -> Entry {
    Entry::new(op, "TopK", &[INPUT, Length("axis")])
        .with(&[AXIS, From("largest", "descending")])
        .with_outputs(&[Data, INDEX])
        .op_to_node_only()
}

const fn loss(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, LOSS_INPUTS).with(&[From("reduction", "reduction")])
}

pub(crate) const ENTRIES: &[Entry] = &[
    reduction(ops::SUM, "ReduceSum"),
    reduction(ops::MEAN, "ReduceMean"),
    Entry::new(ops::PROD, "ReduceProd", &[INPUT, Ints(&["axis"])]).with(&[KEEPDIM]),
    reduction(ops::AMAX, "ReduceMax"),
    reduction(ops::AMIN, "ReduceMin"),
    reduction(ops::ANY, "ReduceMax").only_in(&[DType::Bool]),
    reduction(ops::ALL, "ReduceMin").only_in(&[DType::Bool]),
    arg_reduction(ops::ARGMAX, "ArgMax"),
    arg_reduction(ops::ARGMIN, "ArgMin"),
    reduction(ops::VECTOR_NORM, "ReduceL2").with(&[
        KEEPDIM,
        EMPTY_MEANS_NO_AXES,
        Given("ord", Literal::Int(2)),
    ]),
    reduction(ops::VECTOR_NORM, "ReduceL1").with(&[
        KEEPDIM,
        EMPTY_MEANS_NO_AXES,
        Given("ord", Literal::Int(1)),
    ]),
    reduction(ops::SUM, "ReduceSumSquare").node_to_op_only(),
    reduction(ops::LOGSUMEXP, "ReduceLogSumExp"),
    Entry::new(ops::CUMSUM, "CumSum", SCAN_INPUTS),
    Entry::new(ops::CUMPROD, "CumProd", SCAN_INPUTS),
    Entry::new(ops::SOFTMAX, "Softmax", &[INPUT]).with(&[AXIS]),
    Entry::new(ops::LOG_SOFTMAX, "LogSoftmax", &[INPUT]).with(&[AXIS]),
    sorting(ops::SORT).returning(&[0, 1]),
    sorting(ops::ARGSORT).returning(&[1]),
    Entry::new(ops::TOPK, "TopK", &[INPUT, Ints(&["k"])])
        .with(&[AXIS, From("largest", "largest")])
        .with_outputs(&[Data, INDEX])
        .returning(&[0, 1]),
    loss(ops::CROSS_ENTROPY, "SoftmaxCrossEntropyLoss"),
    loss(ops::NLL_LOSS, "NegativeLogLikelihoodLoss"),
];
