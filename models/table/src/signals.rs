//! The entries of Fourier transforms and of random ops. The backend builds these nodes itself.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, Is};
use crate::Entry;
use crate::Literal::Int;
use crate::NodeInput::Unused;
use crate::NodeOutput::{Named, Parts};
use crate::entry::{INPUT, optional};

const fn transform(op: StandardOp) -> Entry {
    Entry::new(op, "DFT", &[INPUT, Unused, Unused]).with_outputs(&[Parts]).node_to_op_only()
}

/// A node that fills a tensor of the dtype in its attribute `dtype`.
const fn filling(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[Unused]).node_to_op_only()
}

pub(crate) const ENTRIES: &[Entry] = &[
    transform(ops::FFT).with(&[Default("inverse", Int(0)), Default("onesided", Int(0))]),
    transform(ops::IFFT).with(&[Is("inverse", Int(1)), Default("onesided", Int(0))]),
    transform(ops::RFFT).with(&[Default("inverse", Int(0)), Is("onesided", Int(1))]),
    transform(ops::IRFFT).with(&[Is("inverse", Int(1)), Is("onesided", Int(1))]),
    Entry::new(ops::STFT, "STFT", &[INPUT, Unused, optional("window", None), Unused])
        .with_outputs(&[Parts])
        .node_to_op_only(),
    filling(ops::UNIFORM, "RandomUniform"),
    filling(ops::UNIFORM, "RandomUniformLike"),
    filling(ops::NORMAL, "RandomNormal"),
    filling(ops::NORMAL, "RandomNormalLike"),
    filling(ops::EYE, "EyeLike"),
    Entry::new(ops::MULTINOMIAL, "Multinomial", &[INPUT])
        .with_outputs(&[Named(DType::I32)])
        .node_to_op_only(),
];
