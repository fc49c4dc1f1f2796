//! Binds each standard op that ggml has a function for.

use std::ptr;

use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use crate::Ggml;
use crate::library::{Handle, Result, call};
use crate::node::{Node, RANK, lengths, node, type_code};

type Args<'a> = opinfo::Args<'a, Ggml>;
type Binding = opinfo::OpInfo<Ggml>;

/// Binds an op to the node that `build` makes, which `supports_op` is asked about too.
#[track_caller]
fn bind(op: StandardOp, build: impl Fn(&Args) -> Result<Node> + Copy + 'static) -> Binding {
    Binding::standard(op)
        .supports(move |args| build(args)?.is_supported(*args.device()))
        .run(move |args| build(args)?.compute(*args.device()))
}

/// As [`bind`], for an op on `input`, whose result has the same rank.
macro_rules! on_input {
    ($op:ident, $name:literal $(, |$args:ident| $($argument:expr),+)?) => {
        bind(ops::$op, |args| {
            $(let $args = args;)?
            Ok(node!(args["input"].rank(), $name, args["input"].raw $($(, $argument)+)?))
        })
        .limit(any_rank("input"))
    };
}

fn any_rank(operand: &str) -> Limit {
    Limit::rank(operand, 0..=RANK)
}

fn scalar(args: &Args, name: &str) -> f32 {
    args.float(name) as f32
}

/// A list for the height and the width, in ggml's order.
fn pair(args: &Args, name: &str) -> [i32; 2] {
    [1, 0].map(|axis| args.sizes(name)[axis] as i32)
}

/// ggml's number for the attribute `axis` of a tensor.
fn axis(args: &Args, of: &Node) -> Result<usize> {
    Ok(of.rank().checked_sub(args.size("axis") + 1).ok_or("there is no such axis")?)
}

#[track_caller]
fn binary(op: StandardOp, name: &'static str) -> Binding {
    bind(op, move |args| {
        let (input, other) = (&args["input"], &args["other"]);
        Ok(node!(input.rank().max(other.rank()), name, input.raw, other.raw))
    })
    .limit(any_rank("input"))
    .limit(any_rank("other"))
}

/// A reduction of each row, whose axis ggml keeps.
#[track_caller]
fn of_rows(op: StandardOp, name: &'static str) -> Binding {
    bind(op, move |args| {
        let result = node!(args["input"].rank(), name, args["input"].raw);
        Ok(if args.flag("keepdim") { result } else { result.without_axis(args.sizes("axes")[0]) })
    })
    .limit(any_rank("input"))
    .limit(Limit::last_axis("axes"))
}

fn product(args: &Args) -> Result<Node> {
    Ok(node!(args["input"].rank(), "ggml_mul_mat", args["weight"].raw, args["input"].raw))
}

fn conv2d(args: &Args) -> Result<Node> {
    let [[s0, s1], [p0, p1], [d0, d1]] =
        ["stride", "padding", "dilation"].map(|name| pair(args, name));
    Ok(node!(
        RANK,
        "ggml_conv_2d_direct",
        args["weight"].raw,
        args["input"].raw,
        s0,
        s1,
        p0,
        p1,
        d0,
        d1
    ))
}

#[track_caller]
fn pool(op: StandardOp, kind: i32) -> Binding {
    bind(op, move |args| {
        let [[k0, k1], [s0, s1], [p0, p1]] =
            ["kernel", "stride", "padding"].map(|name| pair(args, name));
        Ok(node!(
            RANK,
            "ggml_pool_2d",
            args["input"].raw,
            kind,
            k0,
            k1,
            s0,
            s1,
            p0 as f32,
            p1 as f32
        ))
    })
    .limit(Limit::fixed("ceil_mode", false))
}

fn interpolate(args: &Args, mode: u32) -> Result<Node> {
    let ([width, height], [_, _, channels, batch]) =
        (pair(args, "size").map(i64::from), lengths(&args["input"].shape));
    Ok(node!(RANK, "ggml_interpolate", args["input"].raw, width, height, channels, batch, mode))
}

/// `mode` is an `enum ggml_scale_mode`, which gets `GGML_SCALE_FLAG_ALIGN_CORNERS`.
fn with_corners(args: &Args, mode: u32) -> Result<Node> {
    interpolate(args, mode | u32::from(args.flag("align_corners")) << 8)
}

fn solve_triangular(args: &Args) -> Result<Node> {
    let (input, other) = (&args["input"], &args["other"]);
    Ok(node!(other.rank(), "ggml_solve_tri", input.raw, other.raw, true, true, false))
}

/// A norm of ggml's has no parameters.
fn norm(binding: Binding, parameters: &[&str]) -> Binding {
    let without = parameters.iter().map(|name| Limit::without(name));
    without.chain([Limit::single_precision("eps")]).fold(binding, Binding::limit)
}

fn attention(args: &Args) -> Result<Node> {
    let [query, key, value] = ["query", "key", "value"].map(|name| args[name].raw);
    let (no_mask, scale) = (ptr::null_mut::<u8>(), scalar(args, "scale"));
    node!(RANK, "ggml_flash_attn_ext", query, key, value, no_mask, scale, 0_f32, 0_f32)
        .permute(&[0, 2, 1, 3])
}

fn pad(args: &Args) -> Result<Node> {
    let side = |name| {
        let sizes = args.sizes(name);
        [1, 2, 3, 4].map(|back| sizes.len().checked_sub(back).map_or(0, |axis| sizes[axis] as i32))
    };
    let (a, b, input) = (side("before"), side("after"), &args["input"]);
    Ok(node!(
        input.rank(),
        "ggml_pad_ext",
        input.raw,
        a[0],
        b[0],
        a[1],
        b[1],
        a[2],
        b[2],
        a[3],
        b[3]
    ))
}

fn diag_embed(args: &Args) -> Result<Node> {
    Ok(node!(2, "ggml_diag", args["input"].raw))
}

fn roll(args: &Args) -> Result<Node> {
    let (input, mut by) = (&args["input"], [0; RANK]);
    by[axis(args, input)?] = args.int("shift") as i32;
    Ok(node!(input.rank(), "ggml_roll", input.raw, by[0], by[1], by[2], by[3]))
}

fn repeat(args: &Args) -> Result<Node> {
    let (input, repeats) = (&args["input"], args.sizes("repeats"));
    let ([a, b, c, d], times) = (lengths(&input.shape), lengths(repeats));
    let [a, b, c, d] = [a * times[0], b * times[1], c * times[2], d * times[3]];
    Ok(node!(repeats.len(), "ggml_repeat_4d", input.raw, a, b, c, d))
}

fn dequantize(args: &Args) -> Result<Node> {
    let input = &args["input"];
    if args.get("scale").is_some() {
        return Err("ggml keeps scales only in blocks".into());
    }
    Ok(node!(input.rank(), "ggml_cast", input.raw, type_code(args.dtype())?))
}

/// `ggml_quantize_chunk`, which `llama-quantize` calls, takes dense rows of f32.
fn quantize(args: &Args) -> Result<Node> {
    let (input, to) = (args["input"].download()?, args.target("to"));
    if to.block_len() == 1 {
        return Err("ggml keeps scales only in blocks".into());
    }
    let (values, blocks) = (input.as_slice::<f32>()?, Node::empty(to, input.shape())?);
    let length = lengths(input.shape())[0];
    let (rows, no_weights): (_, Handle) = (values.len() as i64 / length, ptr::null_mut());
    call!("ggml_quantize_chunk"; type_code(to)?, values.as_ptr(), blocks.data()?, 0_i64, rows, length, no_weights => usize);
    Ok(blocks)
}

opinfo::register! { Ggml:
    on_input!(ABS, "ggml_abs"),
    on_input!(NEG, "ggml_neg"),
    on_input!(SIGN, "ggml_sgn"),
    on_input!(SQUARE, "ggml_sqr"),
    on_input!(SQRT, "ggml_sqrt"),
    on_input!(EXP, "ggml_exp"),
    on_input!(EXPM1, "ggml_expm1"),
    on_input!(LOG, "ggml_log"),
    on_input!(SIN, "ggml_sin"),
    on_input!(COS, "ggml_cos"),
    on_input!(TANH, "ggml_tanh"),
    on_input!(FLOOR, "ggml_floor"),
    on_input!(CEIL, "ggml_ceil"),
    on_input!(ROUND, "ggml_round"),
    on_input!(TRUNC, "ggml_trunc"),

    on_input!(RELU, "ggml_relu"),
    on_input!(LEAKY_RELU, "ggml_leaky_relu", |args| scalar(args, "negative_slope"), false)
        .limit(Limit::single_precision("negative_slope")),
    on_input!(ELU, "ggml_elu").limit(Limit::fixed("alpha", 1.0)),
    on_input!(GELU, "ggml_gelu_erf"),
    on_input!(GELU_TANH, "ggml_gelu"),
    on_input!(SILU, "ggml_silu"),
    on_input!(SIGMOID, "ggml_sigmoid"),
    on_input!(SOFTPLUS, "ggml_softplus").limit(Limit::fixed("beta", 1.0)),
    on_input!(HARDSIGMOID, "ggml_hardsigmoid"),
    on_input!(HARDSWISH, "ggml_hardswish"),
    on_input!(SILU_AND_MUL, "ggml_swiglu"),
    on_input!(GELU_AND_MUL, "ggml_geglu_erf"),

    binary(ops::ADD, "ggml_add"),
    binary(ops::SUB, "ggml_sub"),
    binary(ops::MUL, "ggml_mul"),
    binary(ops::DIV, "ggml_div"),
    on_input!(ADD_SCALAR, "ggml_scale_bias", |args| 1_f32, scalar(args, "value"))
        .limit(Limit::single_precision("value")),
    on_input!(MUL_SCALAR, "ggml_scale", |args| scalar(args, "value")).limit(Limit::single_precision("value")),

    of_rows(ops::SUM, "ggml_sum_rows"),
    of_rows(ops::MEAN, "ggml_mean"),
    bind(ops::ARGMAX, |args| Ok(node!(1, "ggml_argmax", args["input"].raw)))
        .limit(Limit::rank("input", 2..=2))
        .limit(Limit::last_axis("axis"))
        .limit(Limit::fixed("keepdim", false)),
    on_input!(CUMSUM, "ggml_cumsum").limit(Limit::last_axis("axis")),
    on_input!(SOFTMAX, "ggml_soft_max").limit(Limit::last_axis("axis")),
    on_input!(ARGSORT, "ggml_argsort", |args| i32::from(args.flag("descending"))).limit(Limit::last_axis("axis")),

    bind(ops::LINEAR, product).limit(any_rank("input")).limit(Limit::without("bias")),
    bind(ops::CONV2D, conv2d).limit(Limit::fixed("groups", 1)).limit(Limit::without("bias")),
    pool(ops::MAX_POOL2D, 0).limit(Limit::fixed("dilation", [1, 1])),
    pool(ops::AVG_POOL2D, 1).limit(Limit::fixed("count_include_pad", true)),
    bind(ops::UPSAMPLE_NEAREST2D, |args| interpolate(args, 0)),
    bind(ops::UPSAMPLE_BILINEAR2D, |args| with_corners(args, 1)),
    bind(ops::UPSAMPLE_BICUBIC2D, |args| with_corners(args, 2)),
    bind(ops::SOLVE_TRIANGULAR, solve_triangular)
        .limit(any_rank("input"))
        .limit(Limit::fixed("upper", false))
        .limit(Limit::fixed("unit_diagonal", false)),

    norm(on_input!(LAYER_NORM, "ggml_norm", |args| scalar(args, "eps")), &["weight", "bias"])
        .limit(Limit::last_axis("axis")),
    norm(on_input!(RMS_NORM, "ggml_rms_norm", |args| scalar(args, "eps")), &["weight"])
        .limit(Limit::last_axis("axis")),
    norm(on_input!(GROUP_NORM, "ggml_group_norm", |args| args.size("groups") as i32, scalar(args, "eps")), &["weight", "bias"])
        .limit(Limit::rank("input", RANK..=RANK)),
    norm(on_input!(NORMALIZE, "ggml_l2_norm", |args| scalar(args, "eps")), &[])
        .limit(Limit::last_axis("axis"))
        .limit(Limit::fixed("ord", 2)),
    bind(ops::SCALED_DOT_PRODUCT_ATTENTION, attention)
        .limit(Limit::without("mask"))
        .limit(Limit::fixed("causal", false))
        .limit(Limit::single_precision("scale")),

    bind(ops::EMBEDDING, |args| Ok(node!(2, "ggml_get_rows", args["weight"].raw, args["indices"].raw)))
        .limit(Limit::rank("indices", 1..=1)),
    on_input!(CAST, "ggml_cast", |args| type_code(args.target("to"))?),
    bind(ops::CAT, |args| {
        let (first, second) = (&args["first"], &args["second"]);
        Ok(node!(first.rank(), "ggml_concat", first.raw, second.raw, axis(args, first)? as i32))
    })
    .limit(any_rank("first"))
    .limit(Limit::without("third")),
    bind(ops::PERMUTE, |args| {
        let permuted = args["input"].permute(args.sizes("axes"))?;
        Ok(node!(permuted.rank(), "ggml_cont", permuted.raw))
    })
    .limit(any_rank("input")),
    bind(ops::REPEAT, repeat).limit(any_rank("input")),
    bind(ops::DIAG_EMBED, diag_embed).limit(Limit::rank("input", 1..=1)).limit(Limit::fixed("offset", 0)),
    bind(ops::ROLL, roll).limit(any_rank("input")),
    bind(ops::PAD, pad).limit(any_rank("input")).limit(Limit::fixed("mode", "constant")).limit(Limit::fixed("value", 0.0)),

    bind(ops::DEQUANTIZE, dequantize).limit(any_rank("input")),
    Binding::standard(ops::QUANTIZE_DYNAMIC).run(quantize),
    bind(ops::QUANTIZED_MATMUL, |args| match args.get("scale") {
        Some(_) => Err("ggml keeps scales only in blocks".into()),
        None => product(args),
    })
    .limit(any_rank("input")),
}
