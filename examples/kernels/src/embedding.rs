//! Embedding lookups. `embedding_bag` reads four features at a time, and so shows a constraint.

use opinfo::DType::{BF16, F32, F64, I64};
use opinfo::half::bf16;
use opinfo::{Constraint, Tensor, ops};

use crate::pool::max_keeping_nan;
use crate::{Float, Result, through_bf16, unsupported};

/// `embedding_bag` needs a table whose width is a multiple of 4. The claim and the kernel share this
/// constraint, and a model can check its own tables against it:
///
/// ```
/// let error = opinfo_kernels::embedding::WIDTH.check("user_table", &[1000, 6]).unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     "user_table: weight axis 1 must be a multiple of 4, but is 6 (nearest valid: 4, 8)"
/// );
/// ```
pub const WIDTH: Constraint = Constraint::multiple("weight", 1, 4).named_in_refusal();

opinfo::register! { opinfo::Host:
    OpInfo::standard(ops::EMBEDDING)
        .dtypes("cpu", [F32, F64])
        .mixed("cpu", [F32, F64], "index", [I64])
        .dtypes("npu", [BF16])
        .mixed("npu", [BF16], "index", [I64])
        .workaround("npu", through_bf16())
        .run(|args| embedding(args.device(), &args["weight"], &args["indices"])),
    OpInfo::standard(ops::EMBEDDING_BAG)
        .dtypes("cpu", [F32, F64])
        .mixed("cpu", [F32, F64], "index", [I64])
        .constraint("cpu", WIDTH)
        .run(|args| embedding_bag(args.device(), &args["weight"], &args["indices"], args.text("mode"))),
}

/// Returns the rows of `weight` at `indices`.
pub fn embedding(device: &str, weight: &Tensor, indices: &Tensor) -> Result<Tensor> {
    match (device, weight.dtype()) {
        ("cpu", F32) => look_up::<f32>(weight, indices),
        ("cpu", F64) => look_up::<f64>(weight, indices),
        ("npu", BF16) => look_up::<bf16>(weight, indices),
        (_, dtype) => unsupported("embedding", device, dtype),
    }
}

/// Each row of `indices` is a bag of rows of `weight`. Returns the `sum`, `mean` or `max` of each bag.
pub fn embedding_bag(
    device: &str,
    weight: &Tensor,
    indices: &Tensor,
    mode: &str,
) -> Result<Tensor> {
    match (device, weight.dtype()) {
        ("cpu", F32) => reduce_bags::<f32>(weight, indices, mode),
        ("cpu", F64) => reduce_bags::<f64>(weight, indices, mode),
        (_, dtype) => unsupported("embedding_bag", device, dtype),
    }
}

fn select_rows<'a, T: Float>(weight: &'a Tensor, indices: &Tensor) -> Result<Vec<&'a [T]>> {
    let table = weight.as_slice::<T>()?;
    let &[count, features] = weight.shape() else {
        return Err("the weight is not a matrix".into());
    };
    let row = |&index: &i64| match usize::try_from(index) {
        Ok(index) if index < count => Ok(&table[index * features..][..features]),
        _ => Err(format!("there is no row {index} among {count}").into()),
    };
    indices.as_slice::<i64>()?.iter().map(row).collect()
}

fn look_up<T: Float>(weight: &Tensor, indices: &Tensor) -> Result<Tensor> {
    let rows = select_rows::<T>(weight, indices)?;
    Ok(Tensor::new([indices.shape(), &weight.shape()[1..]].concat(), &rows.concat())?)
}

fn reduce_bags<T: Float>(weight: &Tensor, indices: &Tensor, mode: &str) -> Result<Tensor> {
    WIDTH.check("embedding_bag", weight.shape())?;
    let rows = select_rows::<T>(weight, indices)?;
    let &[bags, bag_size @ 1..=usize::MAX] = indices.shape() else {
        return Err("the indices are not a matrix of bags with members".into());
    };
    let mut output = Vec::new();
    for bag in rows.chunks(bag_size) {
        for start in (0..bag[0].len()).step_by(4) {
            output.extend([0, 1, 2, 3].map(|lane| {
                let values = bag.iter().map(|row| row[start + lane].widen());
                T::narrow(match mode {
                    "max" => max_keeping_nan(values),
                    "mean" => values.sum::<f64>() / bag_size as f64,
                    _ => values.sum(),
                })
            }));
        }
    }
    Ok(Tensor::new([bags, weight.shape()[1]], &output)?)
}
