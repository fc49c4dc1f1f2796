//! The kinds that a user's own op can be of, with a plain `f64` reference.

use std::sync::Arc;

use super::kinds::{ROWS, along_axis, elementwise, reducing_axis};
use crate::call::{Misuse, Operands};
use crate::op::{Op, Output, Reference};
use crate::reference::Array;
use crate::tensor::{DType, Strided, Tensor, broadcast_shape};

fn plain(
    mut op: Op,
    reference: impl Fn(&Operands<Tensor>) -> Tensor + Send + Sync + 'static,
) -> Op {
    op.reference = Some(Reference::Plain(Arc::new(move |args| vec![reference(args)])));
    op.exact()
}

/// Replaces each row of `input` along the attribute `axis` by `length` values.
fn by_rows(args: &Operands<Tensor>, length: usize, formula: &dyn Fn(&[f64]) -> Vec<f64>) -> Array {
    let input = Array::exact(args["input"].shape(), args["input"].to_f64());
    input.by_rows(args.size("axis"), |rows| {
        let ([count, old], values) = (rows.dims(), rows.values());
        let mut results = Vec::with_capacity(count * length);
        for result in values.chunks(old).map(formula) {
            if result.len() != length {
                Misuse::raise(format_args!("it gave {} values for a row of {old}", result.len()));
            }
            results.extend(result);
        }
        Array::exact(&[count, length], results)
    })
}

/// An op without operands or cases. For all that opinfo knows, it takes a view.
pub(crate) fn custom(name: &str) -> Op {
    Op::new(name, Op::OWN).may_return_view()
}

pub(crate) fn unary(name: &str, formula: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Op {
    plain(elementwise(name, Op::OWN, &["input"]), move |args| {
        Tensor::filled(DType::F64, args["input"].shape(), |results: &mut [f64]| {
            let inputs = args["input"].float_pieces().flat_map(|(_, piece)| piece);
            results.iter_mut().zip(inputs).for_each(|(result, x)| *result = formula(x));
        })
    })
}

pub(crate) fn binary(name: &str, formula: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Op {
    plain(elementwise(name, Op::OWN, &["input", "other"]), move |args| {
        let operands = [&args["input"], &args["other"]];
        let shape = broadcast_shape(operands[0].shape(), operands[1].shape());
        let shape = shape.expect("the shape rule has checked that they broadcast");
        let [a, b] = operands.map(|operand| match operand.shape() == shape {
            true => operand.clone(),
            false => operand.pick(&shape, &Strided::broadcast(operand.shape(), &shape).positions()),
        });
        Tensor::filled(DType::F64, &shape, |results: &mut [f64]| {
            let [a, b] =
                [&a, &b].map(|operand| operand.float_pieces().flat_map(|(_, piece)| piece));
            results.iter_mut().zip(a.zip(b)).for_each(|(result, (a, b))| *result = formula(a, b));
        })
    })
}

pub(crate) fn reduction(name: &str, formula: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Op {
    plain(reducing_axis(name, Op::OWN, 1), move |args| {
        let results = by_rows(args, 1, &|row| vec![formula(row)]);
        let results =
            if args.flag("keepdim") { results } else { results.squeeze([args.size("axis")]) };
        Tensor::from_floats(DType::F64, results.shape(), &results.values())
    })
}

pub(crate) fn rowwise(
    name: &str,
    formula: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static,
) -> Op {
    plain(along_axis(name, Op::OWN, 1).output(Output::new(ROWS)).may_return_view(), move |args| {
        let results = by_rows(args, args["input"].shape()[args.size("axis")], &formula);
        Tensor::from_floats(DType::F64, results.shape(), &results.values())
    })
}
