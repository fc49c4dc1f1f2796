//! Ops on quantized tensors, whose values are `(codes - zero_point) * scale`. The attribute `codes`
//! repeats the dtype or the block format of the codes, for a library that keeps them as bytes.

use super::StandardOp;
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::Quantized::{Codes, Scales, Source, ZeroPoints};
use crate::op::{Case, Check, Dimension, Lengths, Op, Operand, Output, RoleKind, TO, Yields};
use crate::reference::{Array, Inputs, require};
use crate::tensor::DType::{self, *};
use crate::tensor::FloatFormat;

const GROUP: &str = "quantized";

fn of_models(dtype: DType) -> bool {
    matches!(dtype, F16 | BF16 | F32)
}

/// Whether this is an integer or a float of at most 8 bits that has a zero.
fn is_code(dtype: DType) -> bool {
    matches!(dtype, I8 | U8 | I4 | U4) || dtype.is_mini_float() && dtype != F8E8M0
}

fn is_code_or_blocks(dtype: DType) -> bool {
    is_code(dtype) || dtype.blocks().is_some()
}

/// Floats have no zero point, nor has the i32 of a bias. Blocks hold their scales too.
fn without_needless_operands(case: &mut Case, codes: DType) {
    let is_needless = |name: &str| match name {
        "zero_point" => !codes.is_integer() || codes == I32,
        "scale" => codes.blocks().is_some(),
        _ => false,
    };
    case.operands.retain(|slot| !is_needless(&slot.operand.name));
    if codes.blocks().is_some() {
        case.attrs.set("block", 1.into());
        let last = case.operands[0].shape.len().saturating_sub(1);
        if case.attrs.find("axis").is_some() {
            case.attrs.set("axis", last.into());
        }
    }
}

/// The scale, or the zero point, of each element of an array of this shape.
fn spread(part: &Array, shape: &[usize], axis: usize) -> Array {
    if part.rank() == 0 {
        return part.clone();
    }
    let mut lined_up = vec![1; shape.len()];
    lined_up[axis] = part.dim(0);
    let part = if part.rank() == shape.len() { part.clone() } else { part.reshape(lined_up) };
    let block = shape[axis].checked_div(part.dim(axis)).unwrap_or(1);
    part.take(axis, &Vec::from_iter((0..shape[axis]).map(|at| at / block)))
}

/// The values of some codes. A kernel may scale the codes and the zero point apart.
fn decoded(codes: &Array, scale: &Array, zero_point: Option<&Array>, axis: usize) -> Array {
    let scale = spread(scale, codes.shape(), axis);
    match zero_point.map(|zero_point| spread(zero_point, codes.shape(), axis)) {
        Some(zero_point) => {
            ((codes - &zero_point) * &scale).or(codes * &scale - zero_point * &scale)
        }
        None => codes * scale,
    }
}

/// The values of an operand that is in a block format, or has the operand `scale`.
fn decoded_operand(args: &Inputs, name: &str, axis: impl FnOnce(&Array) -> usize) -> Array {
    require(
        args.get("scale").is_some() || args.codes.blocks().is_some(),
        "it lacks the operand scale",
    );
    match args.get("scale") {
        Some(scale) => decoded(&args[name], scale, args.get("zero_point"), axis(scale)),
        None => args[name].clone(),
    }
}

fn zero_point_fits(lengths: &Lengths<'_>) -> bool {
    lengths.operand_count() < 3 || lengths.shape("zero_point") == lengths.shape("scale")
}

/// An op on `input` with a scale for all of it, for each index of an axis, or for each block along
/// that axis.
fn with_given_scales(name: &str, input: impl FnOnce(Operand) -> Operand) -> Op {
    let axes = "outer.., channels * block, inner..";
    let part =
        |name| Operand::new(name, "").or_axes("channels").or_axes("outer.., channels, inner..");
    Op { takes: of_models, fit_to_dtype: without_needless_operands, ..Op::new(name, GROUP) }
        .dimensions([
            Dimension::batch("outer").counted_by("axis"),
            Dimension::channel("channels").at_least(1),
            Dimension::batch("inner"),
        ])
        .operand(input(Operand::new("input", axes)))
        .operand(part("scale").part(Scales).optional())
        .operand(part("zero_point").part(ZeroPoints).optional())
        .output(Output::new(axes))
        .requires(zero_point_fits, "the zero point has another shape than the scale")
        .requires(
            |lengths| {
                lengths.size("block") == 1
                    || lengths.shape("scale").len() == lengths.shape("input").len()
            },
            "there are blocks, but the scale has not the rank of the input",
        )
        .attr("axis", 0)
        .attr("block", 1)
        .exact()
        .cases(|samples| {
            samples.case(Basic, "tensor", &[&[12, 22], &[], &[]]);
            samples.case(Basic, "axis", &[&[3, 5, 20], &[5], &[5]]).attr("axis", 1);
            samples.case(Basic, "symmetric", &[&[6, 10], &[6]]);
            samples
                .case(Basic, "blocks", &[&[3, 96], &[3, 3], &[3, 3]])
                .attr("axis", 1)
                .attr("block", 32);
            samples
                .case(Shape, "symmetric-blocks", &[&[5, 64], &[5, 4]])
                .attr("axis", 1)
                .attr("block", 16);
            samples.case(Shape, "blocks-of-rows", &[&[48, 6], &[3, 6], &[3, 6]]).attr("block", 16);
            samples.case(Shape, "last-axis", &[&[5, 7], &[7], &[7]]).attr("axis", 1);
            samples.case(Shape, "vector", &[&[33], &[], &[]]);
            samples.case(Invalid, "scale-mismatch", &[&[6, 10], &[5], &[5]]);
        })
}

/// `input / scale + zero_point`, clamped to the dtype `to` and rounded to nearest.
///
/// `scale` is a scalar, a vector along `axis`, or has the shape of `input` with one element for each
/// `block` along `axis`. Only integers have a zero point, which has the dtype `to`. A tie may go
/// either way.
///
/// Operands: `input`, `scale`, `zero_point`?. Attributes: size `axis`, size `block`, dtype `to`.
pub const QUANTIZE: StandardOp = StandardOp(|| {
    with_given_scales("quantize", |input| input.finite().constant())
        .changing("scale", |scale| Operand { is_optional: false, ..scale })
        .changing_output(|output| output.yields(Yields::Chosen).checked(Check::Nearest))
        .role_in(TO, RoleKind::Codes, &["zero_point"], |_, to| {
            is_code(to) || matches!(to, I16 | U16)
        })
        .reference(|args| {
            let (input, (least, greatest)) = (&args["input"], args.codes.range());
            let spread = |part: &Array| spread(part, input.shape(), args.size("axis"));
            let scaled = input / spread(&args["scale"]);
            let moved = args.get("zero_point").map_or(scaled.clone(), |zero| scaled + spread(zero));
            moved.clamp(Array::exact(&[], vec![least]), Array::exact(&[], vec![greatest]))
        })
});

/// `(input - zero_point) * scale`, in the cell's dtype.
///
/// `input` and `zero_point` have the dtype of the role `from`, and the rest is as in `quantize`. In a
/// block format, `input` is the only operand.
///
/// Operands: `input`, `scale`?, `zero_point`?. Attributes: size `axis`, size `block`, dtype `codes`.
pub const DEQUANTIZE: StandardOp = StandardOp(|| {
    with_given_scales("dequantize", |input| input.part(Codes))
        .role_in("from", RoleKind::Codes, &["input", "zero_point"], |_, from| {
            is_code_or_blocks(from) || matches!(from, I16 | U16 | I32)
        })
        .reference(|args| decoded_operand(args, "input", |_| args.size("axis")))
});

/// How many neighbouring elements share a scale in `quantize_dynamic`.
pub(crate) fn scale_group(attrs: &Attrs, shape: &[usize]) -> usize {
    match attrs.text("per") {
        "tensor" => shape.iter().product(),
        "row" => shape[shape.len() - 1],
        _ => attrs.size("block"),
    }
}

/// Codes in the dtype `to`, their scales, and perhaps their zero points, which decode to about
/// `input`.
///
/// There is one scale `per` tensor, row, or `block` elements of a row. The scales and the zero points
/// may have any shape and dtype. A block format is the only output, and ignores `per`.
///
/// Operands: `input`. Attributes: text `per` (block, row, tensor), size `block`, dtype `to`.
pub const QUANTIZE_DYNAMIC: StandardOp = StandardOp(|| {
    let axes = "rows.., groups * block";
    Op {
        takes: of_models,
        fit_to_dtype: without_needless_operands,
        ..Op::new("quantize_dynamic", GROUP)
    }
    .dimensions([Dimension::batch("rows").at_least(1), Dimension::reduced("groups").at_least(1)])
    .operand(Operand::new("input", axes).finite().part(Source))
    .output(Output::new(axes).yields(Yields::Chosen).checked(Check::Decodes))
    .requires(
        |lengths| lengths.size("block") == 1 || lengths.text("per") == "block",
        "there are blocks, but no scale for each",
    )
    .usually(|lengths| lengths.size("block") > 1 || lengths.text("per") != "block")
    .role_in(TO, RoleKind::Codes, &[], |_, to| is_code_or_blocks(to))
    .attr("per", "tensor")
    .attr("block", 1)
    .cases(|samples| {
        samples.case(Basic, "tensor", &[&[6, 40]]);
        samples.case(Basic, "rows", &[&[2, 3, 48]]).attr("per", "row");
        samples.case(Basic, "blocks", &[&[5, 96]]).attr("per", "block").attr("block", 32);
        samples.case(Shape, "blocks-of-128", &[&[2, 384]]).attr("per", "block").attr("block", 128);
        samples.case(Shape, "vector", &[&[512]]);
    })
    .reference(|args| {
        let (input, scales) = (&args["input"], args.dtype().format().unwrap_or(&FloatFormat::F32));
        input.quantized(args.codes, scale_group(args, input.shape()), scales)
    })
});

/// `(input - input_zero_point) @ (other - other_zero_point)` of 8-bit integers, exactly, in i32.
///
/// The zero point of `other` is a scalar, or has one element for each column.
///
/// Operands: `input`, `other`, `input_zero_point`?, `other_zero_point`?.
pub const INT_MATMUL: StandardOp = StandardOp(|| {
    let zero_point = |name| Operand::new(name, "").part(ZeroPoints).optional();
    Op { takes: |dtype| matches!(dtype, I8 | U8), ..Op::new("int_matmul", GROUP) }
        .dimensions([
            Dimension::batch("rows"),
            Dimension::reduced("depth"),
            Dimension::channel("columns"),
        ])
        .operand(Operand::new("input", "rows, depth").part(Codes))
        .operand(Operand::new("other", "depth, columns").part(Codes))
        .operand(zero_point("input_zero_point"))
        .operand(zero_point("other_zero_point").or_axes("columns"))
        .output(Output::new("rows, columns").dtype(I32))
        .role_in("other", RoleKind::Other, &["other", "other_zero_point"], |data, other| {
            data != other && matches!(other, I8 | U8)
        })
        .cases(|samples| {
            samples.case(Basic, "zero-points", &[&[17, 24], &[24, 16], &[], &[]]);
            samples.case(Basic, "plain", &[&[3, 5], &[5, 7]]);
            samples.case(Basic, "columns", &[&[4, 9], &[9, 6], &[], &[6]]);
            samples.case(Long, "deep", &[&[2, 4104], &[4104, 3]]);
            samples.case(Invalid, "inner-mismatch", &[&[3, 5], &[4, 7]]);
        })
        .reference(|args| {
            let factor = |name: &str| match args.get(&format!("{name}_zero_point")) {
                Some(zero_point) => &args[name] - zero_point,
                None => args[name].clone(),
            };
            factor("input").matmul(&factor("other"))
        })
});

/// The axis of a matrix along which its scale changes.
fn scaled_axis(scale: &Array) -> usize {
    usize::from(scale.rank() == 2)
}

/// `(input * input_scale) @ transpose(weight * weight_scale)` of floats of at most 8 bits, in the
/// dtype `to`.
///
/// A scale is a scalar, has one element for each row, or one for each `block` of each row. The scales
/// and the result are f32, unless the role `scale` or `to` says otherwise.
///
/// Operands: `input`, `weight`, `input_scale`, `weight_scale`. Attributes: size `block`, dtype `to`.
pub const SCALED_MATMUL: StandardOp = StandardOp(|| {
    let scale = |name, rows: &str| {
        Operand::new(name, "")
            .or_axes(rows)
            .or_axes(&format!("{rows}, groups"))
            .dtype(F32)
            .part(Scales)
    };
    Op { takes: |dtype| is_code(dtype) && dtype.is_float(), ..Op::new("scaled_matmul", GROUP) }
        .dimensions([
            Dimension::batch("rows"),
            Dimension::reduced("groups").at_least(1),
            Dimension::channel("columns"),
        ])
        .operand(Operand::new("input", "rows, groups * block").part(Codes))
        .operand(Operand::new("weight", "columns, groups * block").part(Codes))
        .operand(scale("input_scale", "rows"))
        .operand(scale("weight_scale", "columns"))
        .output(Output::new("rows, columns").yields(Yields::Chosen))
        .requires(
            |lengths| (lengths.size("block") > 1) == (lengths.shape("weight_scale").len() == 2),
            "the weight has a scale for each block only if there are blocks",
        )
        .role_in(TO, RoleKind::Other, &[], |_, to| matches!(to, F16 | BF16))
        .role_in("weight", RoleKind::Other, &["weight"], |data, weight| {
            matches!(
                (data, weight),
                (F8E4M3, F8E5M2 | F4E2M1)
                    | (F8E5M2, F8E4M3)
                    | (F8E4M3FNUZ, F8E5M2FNUZ)
                    | (F8E5M2FNUZ, F8E4M3FNUZ)
            )
        })
        .role_in("scale", RoleKind::Other, &["input_scale", "weight_scale"], |data, scale| {
            scale == F8E8M0 || (data, scale) == (F4E2M1, F8E4M3)
        })
        .attr("block", 1)
        .cases(|samples| {
            samples.case(Basic, "rows", &[&[5, 48], &[16, 48], &[5], &[16]]);
            samples.case(Basic, "tensor", &[&[3, 32], &[7, 32], &[], &[]]);
            samples
                .case(Basic, "blocks", &[&[2, 128], &[5, 128], &[2, 4], &[5, 4]])
                .attr("block", 32);
            samples
                .case(Shape, "blocks-of-16", &[&[3, 80], &[2, 80], &[3, 5], &[2, 5]])
                .attr("block", 16);
            samples
                .case(Shape, "blocks-of-128", &[&[2, 384], &[4, 384], &[2, 3], &[4, 3]])
                .attr("block", 128);
            samples.case(Long, "deep", &[&[2, 4112], &[3, 4112], &[], &[]]);
            samples.case(Invalid, "inner-mismatch", &[&[3, 32], &[7, 16], &[], &[]]);
            samples.case(Invalid, "scale-mismatch", &[&[5, 48], &[16, 48], &[4], &[16]]);
        })
        .reference(|args| {
            let [input, weight] = ["input", "weight"].map(|name| {
                let scale = &args[&*format!("{name}_scale")];
                decoded(&args[name], scale, None, scaled_axis(scale))
            });
            input.matmul(&weight.transpose(0, 1))
        })
});

/// `input @ transpose((weight - zero_point) * scale)`, where `weight` is `[out, in]`.
///
/// `weight` and `zero_point` have the dtype of the role `weight`. `scale` has one element for each
/// `block` of each row, or one for each row. A weight in a block format has neither.
///
/// Operands: `input`, `weight`, `scale`?, `zero_point`?. Attributes: size `block`, dtype `codes`.
pub const QUANTIZED_MATMUL: StandardOp = StandardOp(|| {
    let part = |name| Operand::new(name, "out, groups").or_axes("out");
    Op {
        takes: of_models,
        fit_to_dtype: without_needless_operands,
        ..Op::new("quantized_matmul", GROUP)
    }
    .dimensions([
        Dimension::batch("batch"),
        Dimension::reduced("groups").at_least(1),
        Dimension::channel("out"),
    ])
    .operand(Operand::new("input", "batch.., groups * block").part(Source))
    .operand(Operand::new("weight", "out, groups * block").part(Codes))
    .operand(part("scale").part(Scales).optional())
    .operand(part("zero_point").part(ZeroPoints).optional())
    .output(Output::new("batch.., out"))
    .requires(
        |lengths| {
            lengths.operand_count() < 4 || lengths.shape("zero_point") == lengths.shape("scale")
        },
        "the zero point has another shape than the scale",
    )
    .requires(
        |lengths| (lengths.size("block") > 1) == (lengths.shape("scale").len() == 2),
        "the weight has a scale for each block only if there are blocks",
    )
    .role_in("weight", RoleKind::Codes, &["weight", "zero_point"], |_, weight| {
        is_code_or_blocks(weight)
    })
    .attr("block", 1)
    .cases(|samples| {
        samples.case(Basic, "blocks", &[&[3, 96], &[16, 96], &[16, 3], &[16, 3]]).attr("block", 32);
        samples.case(Basic, "rows", &[&[2, 48], &[7, 48], &[7]]);
        samples.case(Basic, "symmetric", &[&[2, 3, 512], &[2, 512], &[2, 4]]).attr("block", 128);
        samples
            .case(Shape, "one-token", &[&[1, 512], &[16, 512], &[16, 8], &[16, 8]])
            .attr("block", 64);
        samples.case(Shape, "vector", &[&[64], &[5, 64], &[5, 4], &[5, 4]]).attr("block", 16);
        samples
            .case(Shape, "tiles", &[&[17, 256], &[32, 256], &[32, 8], &[32, 8]])
            .attr("block", 32);
        samples.case(Shape, "rows-with-zero-points", &[&[3, 40], &[6, 40], &[6], &[6]]);
        samples
            .case(Long, "deep", &[&[2, 4352], &[3, 4352], &[3, 136], &[3, 136]])
            .attr("block", 32);
        samples.case(Long, "deep-rows", &[&[2, 4352], &[3, 4352], &[3]]);
        samples
            .case(Invalid, "inner-mismatch", &[&[3, 256], &[4, 512], &[4, 16]])
            .attr("block", 32);
    })
    .reference(|args| {
        let weight = decoded_operand(args, "weight", scaled_axis);
        let input = args.activations.map_or(args["input"].clone(), |dtype| {
            // Beside a weight without blocks, all activations may share one scale.
            let block = args.codes.block_len().max(args.size("block"));
            let group = if block == 1 { args["input"].len() } else { block };
            args["input"].quantized(dtype, group, &FloatFormat::F16)
        });
        let last = input.rank() - 1;
        let rows = input.rows_over(&[last]).0.matmul(&weight.transpose(0, 1));
        rows.reshape(input.shape_with(last, weight.dim(0)))
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    QUANTIZE, DEQUANTIZE, QUANTIZE_DYNAMIC, INT_MATMUL, SCALED_MATMUL, QUANTIZED_MATMUL,
];
