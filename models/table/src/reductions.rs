//! Reductions, scans, sorts and losses.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{From, Given, Sets};
use crate::Input::{Ints, Length};
use crate::Output::Data;
use crate::entry::{AXIS, INDEX, INPUT, optional, role};
use crate::{Attribute, Entry, Input, Value};

const KEEPDIM: Attribute = From("keepdims", "keepdim");
/// Without it, an empty list would mean every axis.
const NO_AXES: Attribute = Sets("noop_with_empty_axes", Value::Int(1));
const SCANNED: &[Input] = &[INPUT, Input::Int("axis")];
const SCORED: &[Input] = &[INPUT, role("target", "index"), optional("weight", None)];

const fn reduction(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Ints(&["axes"])]).with(&[KEEPDIM, NO_AXES])
}

const fn position(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT]).with(&[AXIS, KEEPDIM]).gives(&[INDEX])
}

const fn sorting(op: StandardOp) -> Entry {
    Entry::new(op, "TopK", &[INPUT, Length("axis")])
        .with(&[AXIS, From("largest", "descending")])
        .gives(&[Data, INDEX])
        .only_called()
}

const fn loss(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, SCORED).with(&[From("reduction", "reduction")])
}

pub(crate) const ENTRIES: &[Entry] = &[
    reduction(ops::SUM, "ReduceSum"),
    reduction(ops::MEAN, "ReduceMean"),
    Entry::new(ops::PROD, "ReduceProd", &[INPUT, Ints(&["axis"])]).with(&[KEEPDIM]),
    reduction(ops::AMAX, "ReduceMax"),
    reduction(ops::AMIN, "ReduceMin"),
    reduction(ops::ANY, "ReduceMax").only_in(&[DType::Bool]),
    reduction(ops::ALL, "ReduceMin").only_in(&[DType::Bool]),
    position(ops::ARGMAX, "ArgMax"),
    position(ops::ARGMIN, "ArgMin"),
    reduction(ops::VECTOR_NORM, "ReduceL2").with(&[KEEPDIM, NO_AXES, Given("ord", Value::Int(2))]),
    reduction(ops::VECTOR_NORM, "ReduceL1").with(&[KEEPDIM, NO_AXES, Given("ord", Value::Int(1))]),
    reduction(ops::SUM, "ReduceSumSquare").only_read(),
    reduction(ops::LOGSUMEXP, "ReduceLogSumExp"),
    Entry::new(ops::CUMSUM, "CumSum", SCANNED),
    Entry::new(ops::CUMPROD, "CumProd", SCANNED),
    Entry::new(ops::SOFTMAX, "Softmax", &[INPUT]).with(&[AXIS]),
    Entry::new(ops::LOG_SOFTMAX, "LogSoftmax", &[INPUT]).with(&[AXIS]),
    sorting(ops::SORT).returning(&[0, 1]),
    sorting(ops::ARGSORT).returning(&[1]),
    Entry::new(ops::TOPK, "TopK", &[INPUT, Ints(&["k"])])
        .with(&[AXIS, From("largest", "largest")])
        .gives(&[Data, INDEX])
        .returning(&[0, 1]),
    loss(ops::CROSS_ENTROPY, "SoftmaxCrossEntropyLoss"),
    loss(ops::NLL_LOSS, "NegativeLogLikelihoodLoss"),
];
