//! The kinds that a user's own op can be of, with a plain `f64` reference.

use std::sync::Arc;

use super::kinds::{along_axis, data, elementwise, reducing_axis};
use crate::call::{Misuse, Operands};
use crate::op::{Op, Reference};
use crate::reference::{Array, Num, Real, require};
use crate::tensor::{DType, Tensor};

const GROUP: &str = "own";

/// Gives an op a reference over `f64`. It uses `Array` only for its broadcasting and its checks of
/// shapes.
fn plain(mut op: Op, reference: impl Fn(&Operands<Tensor>) -> Array + Send + Sync + 'static) -> Op {
    op.reference = Some(Reference::Plain(Arc::new(move |args| {
        let result = reference(args);
        vec![Tensor::from_scalars(
            DType::F64,
            result.shape(),
            result.values().iter().map(|x| x.value()),
        )]
    })));
    op.exact()
}

fn number(value: f64) -> Num {
    Num::of(Real::exact(value))
}

fn array(tensor: &Tensor) -> Array {
    Array::new(tensor.shape(), tensor.to_f64().into_iter().map(number).collect())
}

fn values(row: &[Num]) -> Vec<f64> {
    require(!row.is_empty(), "the axis is empty");
    row.iter().map(|x| x.value()).collect()
}

pub(crate) fn unary(name: &str, formula: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Op {
    let op = elementwise(name, GROUP, &data(["input"]));
    plain(op, move |args| array(&args["input"]).map(|x| number(formula(x.value()))))
}

pub(crate) fn binary(name: &str, formula: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Op {
    plain(elementwise(name, GROUP, &data(["input", "other"])), move |args| {
        array(&args["input"])
            .zip(&array(&args["other"]), |a, b| number(formula(a.value(), b.value())))
    })
}

pub(crate) fn reduction(name: &str, formula: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Op {
    plain(reducing_axis(name, GROUP), move |args| {
        let (input, axis) = (array(&args["input"]), args.size("axis"));
        require(input.dim(axis) > 0, "the axis is empty");
        input.reduce(&[axis], args.flag("keepdim"), |row| number(formula(&values(row))))
    })
}

pub(crate) fn rowwise(
    name: &str,
    formula: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static,
) -> Op {
    plain(along_axis(name, GROUP), move |args| {
        let (input, axis) = (array(&args["input"]), args.size("axis"));
        require(input.dim(axis) > 0, "the axis is empty");
        input.map_rows(axis, |row| {
            let result = formula(&values(row));
            if result.len() != row.len() {
                Misuse::raise(format_args!(
                    "it gave {} values for a row of {}",
                    result.len(),
                    row.len()
                ));
            }
            result.into_iter().map(number).collect()
        })
    })
}
