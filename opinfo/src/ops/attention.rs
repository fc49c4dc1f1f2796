//! Attention over tensors of `[batch, heads, positions, features]`.

use super::StandardOp;
use super::kinds::data;
use super::rows::softmax;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Yields::Float;
use crate::op::{Op, RoleKind};
use crate::reference::{Array, Inputs, Num, dot, require};
use crate::tensor::for_each_index;

const GROUP: &str = "attention";

fn attend(args: &Inputs) -> Array {
    let (query, key, value) = (&args["query"], &args["key"], &args["value"]);
    let ([batch, heads, queries, features], [_, _, keys, outputs]) = (query.dims(), value.dims());
    key.shaped(&[batch, heads, keys, features]);
    value.shaped(&[batch, heads, keys, outputs]);
    require(heads * keys * features * outputs > 0, "only the batch and the queries may be empty");
    let mask = args.get("mask").map(|mask| mask.shaped(&[queries, keys]));
    let (scale, mut values) = (args.scalar("scale"), Vec::new());
    let root = scale.sqrt();
    // Kernels differ on whether a masked or vanishing weight still spreads infinity or NaN.
    let is_agreed = |x: &Num| x.value().is_finite() || x.value().is_nan() && !args.flag("causal");
    let agreed = key.values().iter().chain(value.values()).all(is_agreed);
    for_each_index(&[batch, heads, queries], |index| {
        let &[b, h, q] = index else { return };
        let visible = if args.flag("causal") { keys.min(q + 1) } else { keys };
        let score = |k: usize| {
            let pairs = || (0..features).map(|f| (query.at(&[b, h, q, f]), key.at(&[b, h, k, f])));
            let scaled_first = dot(pairs().map(|(query, key)| (query * root, key * root)), None);
            let score = (dot(pairs(), None) * scale).or(scaled_first);
            mask.map_or(score, |mask| score + mask.at(&[q, k]))
        };
        let weights = softmax(&(0..visible).map(score).collect::<Vec<_>>());
        let output = |f| {
            dot(
                weights.iter().enumerate().map(|(k, &weight)| (weight, value.at(&[b, h, k, f]))),
                None,
            )
        };
        // Where the mask hides every key, some kernels give NaN and some zeros.
        let is_hidden = |k| mask.is_some_and(|mask| mask.at(&[q, k]).value() == f64::NEG_INFINITY);
        let judged = agreed
            && !(0..visible).all(is_hidden)
            && (0..features).all(|f| !query.at(&[b, h, q, f]).value().is_infinite());
        values.extend((0..outputs).map(|f| if judged { output(f) } else { Num::UNKNOWN }));
    });
    Array::new(&[batch, heads, queries, outputs], values)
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
    Op::new("scaled_dot_product_attention", GROUP, data(["query", "key", "value", "mask"]))
        .yields([Float])
        .role("cache", RoleKind::Floats, &["key", "value"])
        .operand("query", |query| query.within(-1.5, 1.5))
        .operand("key", |key| key.within(-1.5, 1.5))
        .operand("mask", |mask| mask.in_domain().constant())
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
    Op::new("rope", GROUP, data(["input", "cos", "sin"]))
        .role("params", RoleKind::Floats, &["cos", "sin"])
        .exact()
        .operand("cos", |cos| cos.within(-1.0, 1.0).in_domain().constant())
        .operand("sin", |sin| sin.within(-1.0, 1.0).in_domain().constant())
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
            let input = &args["input"];
            let [_, heads, positions, features] = input.dims();
            let half = features / 2;
            require(
                features == 2 * half && heads * positions * half > 0,
                "the features do not form pairs",
            );
            let [cos, sin] = ["cos", "sin"].map(|name| args[name].shaped(&[positions, half]));
            Array::from_fn(input.shape(), |i| {
                let (pair, is_first, partner) = match args.flag("interleaved") {
                    true => (i[3] / 2, i[3] % 2 == 0, i[3] ^ 1),
                    false => (i[3] % half, i[3] < half, (i[3] + half) % features),
                };
                let kept = input.at(i) * cos.at(&[i[2], pair]);
                let turned = input.at(&[i[0], i[1], i[2], partner]) * sin.at(&[i[2], pair]);
                if is_first { kept - turned } else { kept + turned }
            })
        })
});
