//! Binds each standard op that `opinfo-onnx-table` maps to a node.

use std::collections::BTreeMap;

use opinfo::{Args, Attr, Limit, OpInfo, Tensor};
use opinfo_onnx_table::{Attribute, Direction, Entry, Literal};
use ort::value::DynTensor;

use crate::backend::Result;
use crate::model::{Model, Weights};
use crate::{OnnxRuntime, value};

/// The ops whose weights the runtime packs or rearranges while it loads a model, if they are
/// constant. That is a second implementation, and the one that exported models get.
const PREPARED: [&str; 5] = ["conv2d", "conv_transpose2d", "layer_norm", "linear", "matmul"];

opinfo::register! { OnnxRuntime: ..bindings() }

fn bindings() -> impl Iterator<Item = OpInfo<OnnxRuntime>> {
    let mut by_op: BTreeMap<String, Vec<&Entry>> = BTreeMap::new();
    for entry in opinfo_onnx_table::entries().filter(|entry| entry.direction != Direction::ToOp) {
        by_op.entry(entry.op.name()).or_default().push(entry);
    }
    by_op.into_iter().flat_map(|(op, entries)| {
        let constant = || bind(entries.clone(), Weights::Constant).variant("constant");
        let constant = PREPARED.contains(&op.as_str()).then(constant);
        [bind(entries, Weights::Inputs)].into_iter().chain(constant)
    })
}

/// The entries of one op differ only in what they are given, as `ReduceL1` and `ReduceL2` do.
fn bind(entries: Vec<&'static Entry>, weights: Weights) -> OpInfo<OnnxRuntime> {
    let info = limits(&entries).into_iter().fold(OpInfo::standard(entries[0].op), OpInfo::limit);
    info.run(move |args| {
        let is_set = |given: (&str, Attr)| args.iter().any(|attr| attr == (given.0, &given.1));
        let entry = entries.iter().find(|entry| given(entry).all(is_set));
        call(entry.expect("the limits allow only what some entry is given"), args, weights)
    })
}

fn call(entry: &Entry, args: &Args<'_, OnnxRuntime>, weights: Weights) -> Result<Vec<DynTensor>> {
    if entry.dtypes.is_some_and(|dtypes| !dtypes.contains(&args.dtype())) {
        return Err(format!("ONNX has no node for this op in {}", args.dtype()).into());
    }
    let outputs = Model::of(entry, args, weights)?.run(args.device())?;
    match entry.operator {
        "NonZero" => Ok(vec![transposed(&outputs[0])?]),
        _ => Ok(outputs),
    }
}

/// `NonZero` lists its indices axis by axis, and the standard op element by element.
fn transposed(matrix: &DynTensor) -> Result<DynTensor> {
    let matrix = value::download(matrix)?;
    let (&[rows, columns], indices) = (matrix.shape(), matrix.as_slice::<i64>()?) else {
        return Err("NonZero gave no matrix".into());
    };
    let column = |column| (0..rows).map(move |row| indices[row * columns + column]);
    let indices: Vec<i64> = (0..columns).flat_map(column).collect();
    value::upload(&Tensor::new([columns, rows], &indices)?)
}

/// The attributes of the op that an entry fixes.
fn given(entry: &Entry) -> impl Iterator<Item = (&'static str, Attr)> {
    entry.attributes.iter().filter_map(|attribute| match *attribute {
        Attribute::Given(name @ "include_self", Literal::Int(value)) => {
            Some((name, (value != 0).into()))
        }
        Attribute::Given(name, Literal::Int(value)) => Some((name, value.into())),
        Attribute::Given(name, Literal::Ints(values)) => Some((name, values.into())),
        Attribute::Given(name, Literal::Float(value)) => Some((name, f64::from(value).into())),
        Attribute::Given(name, Literal::Text(value)) => Some((name, value.into())),
        _ => None,
    })
}

fn limits(entries: &[&Entry]) -> Vec<Limit> {
    let entry = entries[0];
    let choices = given(entry).map(|(name, _)| {
        let values = entries.iter().flat_map(|entry| given(entry)).filter(|one| one.0 == name);
        Limit::one_of(name, values.map(|one| one.1))
    });
    let required = entry.operands().filter(|operand| !operand.optional);
    let floats = entry.attributes.iter().filter_map(|attribute| match *attribute {
        Attribute::From("alpha" | "beta" | "epsilon" | "lambd" | "scale", name) => Some(name),
        Attribute::From("bias", name @ "k") => Some(name),
        _ => None,
    });
    choices
        .chain(specified(&entry.op.name()))
        .chain(required.map(|operand| Limit::always(operand.name)))
        .chain(floats.map(Limit::single_precision))
        .chain(entry.rank.map(|(operand, rank)| Limit::rank(operand, rank..=rank)))
        .collect()
}

/// The limits of ops for which ONNX takes more inputs as valid than the standard op does, or fewer.
fn specified(op: &str) -> Vec<Limit> {
    match op {
        "amax" | "amin" => vec![Limit::defines("empty-axis")],
        "expand" => vec![Limit::defines("lower-rank")],
        "scaled_dot_product_attention" => vec![Limit::defines("mask-mismatch")],
        "one_hot" => vec![Limit::defines("no-such-class"), Limit::rank("input", 1..=usize::MAX)],
        "mean" | "nll_loss" => vec![Limit::non_empty("input")],
        "normalize" => vec![Limit::one_of("ord", [2, 1])],
        "scatter_reduce" => vec![Limit::one_of("reduce", ["amax", "amin", "sum", "prod"])],
        _ => Vec::new(),
    }
}
