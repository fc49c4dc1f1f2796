//! Attention over tensors of `[batch, heads, positions, features]`.

use super::StandardOp;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Yields::Float;
use crate::op::{Dimension, Op, Operand, Output, RoleKind};
use crate::reference::{Array, Inputs};

const GROUP: &str = "attention";

fn attend(args: &Inputs) -> Array {
    let (query, key, value) = (&args["query"], args["key"].transpose(2, 3), &args["value"]);
    let (scale, is_causal) = (args.scalar("scale"), args.flag("causal"));
    let root = scale.sqrt();
    let scores = (query.matmul(&key) * scale).or((query * &root).matmul(&(&key * &root)));
    let scores = args.get("mask").map_or(scores.clone(), |mask| &scores + mask);

    let (queries, keys) = (query.dim(2), key.dim(3));
    let sees = |at: usize| f64::from(!is_causal || at % keys <= at / keys);
    let is_visible = Array::exact(&[queries, keys], (0..queries * keys).map(sees).collect());
    let weights = if is_causal { scores.softmax_among(&is_visible, 3) } else { scores.softmax(3) };
    let result = weights.matmul(value);

    // Kernels differ on whether a masked or vanishing weight still spreads infinity or NaN.
    let is_agreed = |x: &f64| x.is_finite() || x.is_nan() && !is_causal;
    if !key.values().iter().chain(&*value.values()).all(is_agreed) {
        return Array::unknown().broadcast_to(result.shape());
    }
    // Where the mask hides every key, some kernels give NaN and some zeros.
    let is_seen = args.get("mask").map_or(is_visible.clone(), |mask| {
        mask.test_with(&is_visible, |mask, visible| visible != 0.0 && mask != f64::NEG_INFINITY)
    });
    let has_infinity = query.test(f64::is_infinite).sum([3]).test(|count| count != 0.0);
    result.unknown_where(&is_seen.sum([1]).test(|count| count == 0.0)).unknown_where(&has_infinity)
}

/// A mask for three queries. The first cannot see the first two thirds of the keys, the second the
/// last third, and the third every other key.
fn hiding(keys: usize) -> Vec<f64> {
    let hidden = |query, key: usize| [3 * key < 2 * keys, 3 * key >= 2 * keys, key % 2 == 1][query];
    let indices = (0..3).flat_map(|query| (0..keys).map(move |key| hidden(query, key)));
    indices.map(|hidden| if hidden { f64::NEG_INFINITY } else { 0.0 }).collect()
}

/// `softmax(scale * query @ transpose(key) + mask) @ value`, where `mask` is floats of shape
/// `[queries, keys]`. With `causal`, query `i` sees only the keys up to `i`.
///
/// Operands: `query`, `key`, `value`, `mask`?. Attributes: float `scale`, flag `causal`.
pub const SCALED_DOT_PRODUCT_ATTENTION: StandardOp = StandardOp(|| {
    Op::new("scaled_dot_product_attention", GROUP)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::batch("heads").at_least(1),
            Dimension::batch("queries").follows("keys"),
            Dimension::reduced("keys").at_least(1),
            Dimension::reduced("features").at_least(1),
            Dimension::channel("value_features").at_least(1).follows("features"),
        ])
        .operand(Operand::new("query", "batch, heads, queries, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("key", "batch, heads, keys, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("value", "batch, heads, keys, value_features"))
        .operand(Operand::new("mask", "queries, keys").optional().in_domain().constant())
        .output(Output::new("batch, heads, queries, value_features").yields(Float))
        .role("cache", RoleKind::Floats, &["key", "value"])
        .attr("scale", 0.5)
        .attr("causal", false)
        .cases(|samples| {
            samples.case(Basic, "cross", &[&[2, 3, 5, 4], &[2, 3, 6, 4], &[2, 3, 6, 4]]);
            samples.case(Basic, "masked", &[&[2, 3, 4, 6], &[2, 3, 5, 6], &[2, 3, 5, 6], &[4, 5]]);
            // This must not be one of the first two cases, whose axes are stretched: its work grows
            // with the square of its length.
            samples
                .case(Basic, "causal", &[&[2, 3, 5, 4][..]; 3])
                .attr("causal", true)
                .attr("scale", 0.3);
            samples.case(
                Shape,
                "other-value-width",
                &[&[2, 3, 5, 4], &[2, 3, 6, 4], &[2, 3, 6, 7]],
            );
            samples.case(Shape, "causal-blocks", &[&[1, 2, 130, 4][..]; 3]).attr("causal", true);
            for keys in [6, 900] {
                let cache = [1, 2, keys, 4];
                samples
                    .case(
                        Special,
                        &format!("hidden-of-{keys}"),
                        &[&[1, 2, 3, 4], &cache, &cache, &[3, keys]],
                    )
                    .given("mask", &hiding(keys));
            }
            samples.case(Invalid, "value-mismatch", &[&[2, 3, 5, 4], &[2, 3, 7, 4], &[2, 3, 6, 4]]);
            samples.case(
                Invalid,
                "mask-mismatch",
                &[&[2, 3, 5, 4], &[2, 3, 6, 4], &[2, 3, 6, 4], &[5, 4]],
            );
            samples.case(Long, "keys", &[&[1, 1, 2, 4], &[1, 1, 4100, 4], &[1, 1, 4100, 4]]);
            samples.case(
                Invalid,
                "feature-mismatch",
                &[&[2, 3, 5, 4], &[2, 3, 6, 7], &[2, 3, 6, 4]],
            );
        })
        .reference(attend)
});

/// Rotates each pair `(a, b)` of features of `input` to `(a * cos - b * sin, b * cos + a * sin)`.
/// `cos` and `sin` are `[positions, features / 2]`. A pair takes one feature from each half, or
/// with `interleaved` two neighbours.
///
/// Operands: `input`, `cos`, `sin`. Attributes: flag `interleaved`.
pub const ROPE: StandardOp = StandardOp(|| {
    let table = |name| Operand::new(name, "positions, pairs").within(-1.0..=1.0).constant();
    Op::new("rope", GROUP)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::batch("heads").at_least(1),
            Dimension::channel("positions").at_least(1),
            Dimension::channel("pairs").at_least(1),
        ])
        .operand(Operand::new("input", "batch, heads, positions, 2 * pairs"))
        .operand(table("cos"))
        .operand(table("sin"))
        .output(Output::new("batch, heads, positions, 2 * pairs"))
        .role("params", RoleKind::Floats, &["cos", "sin"])
        .exact()
        .attr("interleaved", false)
        .cases(|samples| {
            samples.case(Basic, "halves", &[&[2, 3, 5, 8], &[5, 4], &[5, 4]]);
            samples
                .case(Basic, "interleaved", &[&[2, 4, 5, 6], &[5, 3], &[5, 3]])
                .attr("interleaved", true);
            samples.case(Shape, "one-pair", &[&[3, 4, 5, 2], &[5, 1], &[5, 1]]);
            samples.case(Shape, "wide", &[&[2, 3, 5, 130], &[5, 65], &[5, 65]]);
            samples
                .case(Shape, "wide-interleaved", &[&[2, 3, 5, 130], &[5, 65], &[5, 65]])
                .attr("interleaved", true);
            samples.case(Invalid, "table-too-short", &[&[2, 3, 5, 8], &[3, 4], &[3, 4]]);
            samples.case(Invalid, "table-too-wide", &[&[2, 3, 5, 8], &[5, 6], &[5, 6]]);
        })
        .reference(|args| {
            let (input, [batch, heads, positions, features]) =
                (&args["input"], args["input"].dims());
            // The two features of a pair get an axis of their own.
            let (axis, split) = match args.flag("interleaved") {
                true => (4, [features / 2, 2]),
                false => (3, [2, features / 2]),
            };
            let pairs = input.reshape([batch, heads, positions, split[0], split[1]]);
            let [a, b] = &[0, 1].map(|member| pairs.narrow(axis, member, 1));
            let [cos, sin] = &["cos", "sin"].map(|name| args[name].unsqueeze(axis - 2));
            Array::concat(&[&(a * cos - b * sin), &(b * cos + a * sin)], axis)
                .reshape(input.shape())
        })
});

pub(super) const OPS: &[StandardOp] = &[SCALED_DOT_PRODUCT_ATTENTION, ROPE];
