//! Holds each narrow dtype against ml_dtypes, on every value and every midpoint, and each block format
//! against the `gguf` package, on random blocks.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use opinfo_core::{DType, Tensor};

use crate::python::{Fallible, Python};

pub fn trial() -> Trial {
    Trial::test("codecs_agree_with_ml_dtypes_and_gguf", || Ok(check()?))
}

fn check() -> Fallible<()> {
    let (mut python, mut seen) = (Python::start("codecs_and_blocks.py")?, BTreeSet::new());
    while let (direction, tensors) = python.receive::<String>()?
        && let [coded, values] = &tensors[..]
    {
        let (dtype, theirs) = (coded.dtype(), coded.to_f64());
        let (ours, expected) = match &*direction {
            "decodes" => (theirs, values.to_f64()),
            _ => (Tensor::from_f64(dtype, values.shape(), &values.to_f64())?.to_f64(), theirs),
        };
        // The package gives no zero a sign where it looks a code up in a table of integers.
        let is_same = |a: f32, b: f32| {
            a.to_bits() == b.to_bits()
                || a.is_nan() && b.is_nan()
                || a == b && dtype.block_len() > 1
        };
        if let Some(at) = (0..ours.len()).find(|&at| !is_same(ours[at] as f32, expected[at] as f32))
        {
            let (value, ours, expected) = (values.to_f64()[at], ours[at], expected[at]);
            return Err(format!(
                "{dtype} {direction} element {at} ({value:e}) to {ours:e}, not {expected:e}"
            )
            .into());
        }
        seen.insert(dtype);
    }
    match DType::EXTRA.iter().find(|dtype| !seen.contains(dtype)) {
        Some(dtype) => Err(format!("{dtype} was not checked").into()),
        None => Ok(()),
    }
}
