//! Attention over tensors of `[batch, heads, positions, features]`.

use super::StandardOp;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Yields::Float;
use crate::op::{ComplexRule, Dimension, Lengths, Op, Operand, Output, RoleKind, Samples};
use crate::reference::{Array, Inputs};

const GROUP: &str = "attention";

pub(super) const UNEVEN_HEADS: &str = "the heads are no multiple of the key heads";

pub(super) fn shares_key_heads(lengths: &Lengths<'_>) -> bool {
    lengths.of("heads").is_multiple_of(lengths.of("key_heads"))
}

/// What decides which keys a query sees.
#[derive(Default)]
pub(super) struct Masks<'a> {
    /// For causal attention, how many keys the first query sees besides the first one.
    pub causal_lead: Option<i64>,
    pub added: Option<&'a Array>,
    pub visible: Option<&'a Array>,
}

/// Attention over `[batch, heads, positions, features]`. Neighbouring heads may share their keys.
pub(super) fn attention(
    [query, key, value]: [&Array; 3],
    scale: &Array,
    masks: &Masks<'_>,
) -> Array {
    let (heads, group) = (query.dim(1), query.dim(1) / key.dim(1));
    let shared = |x: &Array| match group {
        1 => x.clone(),
        _ => x.take(1, &Vec::from_iter((0..heads).map(|head| head / group))),
    };
    let (key, value, root) = (shared(key).transpose(2, 3), shared(value), scale.sqrt());
    let scores = (query.matmul(&key) * scale).or((query * &root).matmul(&(&key * &root)));
    let scores = masks.added.map_or(scores.clone(), |mask| &scores + mask);

    let (queries, keys) = (query.dim(2), key.dim(3));
    let sees = |at: usize| {
        f64::from(
            masks.causal_lead.is_none_or(|lead| (at % keys) as i64 <= (at / keys) as i64 + lead),
        )
    };
    let is_visible = Array::exact(&[queries, keys], (0..queries * keys).map(sees).collect());
    let is_visible = masks.visible.map_or(is_visible.clone(), |visible| {
        visible.test_with(&is_visible, |a, b| a != 0.0 && b != 0.0)
    });
    let hides = masks.causal_lead.is_some() || masks.visible.is_some();
    let weights = if hides { scores.softmax_among(&is_visible, 3) } else { scores.softmax(3) };
    let result = weights.matmul(&value);

    // Kernels differ on whether a masked or vanishing weight still spreads infinity or NaN.
    let is_agreed = |x: &f64| x.is_finite() || x.is_nan() && !hides;
    if !key.values().iter().chain(&*value.values()).all(is_agreed) {
        return Array::unknown().broadcast_to(result.shape());
    }
    // Where the masks hide every key, some kernels give NaN and some zeros.
    let is_seen = masks.added.map_or(is_visible.clone(), |mask| {
        mask.test_with(&is_visible, |mask, visible| visible != 0.0 && mask != f64::NEG_INFINITY)
    });
    let sees_none = is_seen.sum([is_seen.rank() - 1]).test(|count| count == 0.0);
    let has_infinity = query.test(f64::is_infinite).sum([3]).test(|count| count != 0.0);
    result.unknown_where(&sees_none).unknown_where(&has_infinity)
}

fn attend(args: &Inputs) -> Array {
    let operands @ [query, key, _] = ["query", "key", "value"].map(|name| &args[name]);
    let lead =
        if args.conventions.causal_from_end { key.dim(2) as i64 - query.dim(2) as i64 } else { 0 };
    let masks = Masks {
        causal_lead: args.flag("causal").then_some(lead),
        added: args.get("mask"),
        visible: args.get("visible"),
    };
    attention(operands, &args.scalar("scale"), &masks)
}

/// The calls that models make. Fused kernels take only heads of such widths.
fn as_models_call(samples: &mut Samples<'_>) {
    // The query heads, the key heads, the queries, the keys and the features.
    let mut add =
        |name: &str, [heads, key_heads, queries, keys, width]: [usize; 5], causal: bool| {
            let cache = [1, key_heads, keys, width];
            let case = samples.case(Shape, name, &[&[1, heads, queries, width], &cache, &cache]);
            case.attr("causal", causal).attr("scale", (width as f64).sqrt().recip());
            case.may_be_refused = heads != key_heads;
        };
    add("heads-of-64", [2, 2, 3, 5, 64], false);
    add("heads-of-128", [1, 1, 5, 5, 128], true);
    add("grouped-heads", [6, 2, 3, 5, 8], false);
    add("one-key-head", [3, 1, 5, 5, 8], true);
    add("grouped-heads-of-64", [4, 2, 17, 17, 64], true);
    add("causal-fewer-queries", [2, 2, 3, 7, 8], true);
    add("causal-fewer-queries-of-64", [1, 1, 19, 70, 64], true);
    add("partial-last-block", [1, 1, 67, 131, 64], false);

    // Small scores have small errors, beside which a few lost keys show.
    let cache = [1, 1, 4096, 16];
    samples.case(Shape, "decode", &[&[1, 1, 1, 16], &cache, &cache]).attr("scale", 1.0 / 16.0);

    let cache = [2, 3, 9, 8];
    for (name, shape) in [("visible", &[5, 9][..]), ("visible-by-batch", &[2, 1, 5, 9])] {
        samples.case(Shape, name, &[&[2, 3, 5, 8], &cache, &cache]).operand("visible", shape);
    }
    let cache = [1, 1, 70, 64];
    samples
        .case(Shape, "visible-of-64", &[&[1, 1, 5, 64], &cache, &cache])
        .operand("visible", [5, 70]);
}

/// A mask for three queries. The first cannot see the first two thirds of the keys, the second the
/// last third, and the third every other key.
fn hiding(keys: usize) -> Vec<f64> {
    let hidden = |query, key: usize| [3 * key < 2 * keys, 3 * key >= 2 * keys, key % 2 == 1][query];
    let indices = (0..3).flat_map(|query| (0..keys).map(move |key| hidden(query, key)));
    indices.map(|hidden| if hidden { f64::NEG_INFINITY } else { 0.0 }).collect()
}

/// `softmax(scale * query @ transpose(key) + mask) @ value`, where `mask` is floats of shape
/// `[queries, keys]`. With `causal`, query `i` sees only the keys up to `i`, unless the convention
/// is `causal_from_end`. With fewer key heads, neighbouring query heads share one; a library may
/// refuse that. A query sees only the keys where `visible` is set, which only a binding that takes
/// it gets.
///
/// Operands: `query`, `key`, `value`, `mask`?, mask `visible`?. Attributes: float `scale`, flag
/// `causal`.
pub const SCALED_DOT_PRODUCT_ATTENTION: StandardOp = StandardOp(|| {
    Op::new("scaled_dot_product_attention", GROUP)
        .on_request("visible", None)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::batch("heads").at_least(1),
            Dimension::batch("key_heads").at_least(1).follows("heads"),
            Dimension::batch("queries").follows("keys"),
            Dimension::reduced("keys").at_least(1),
            Dimension::reduced("features").at_least(1),
            Dimension::channel("value_features").at_least(1).follows("features"),
        ])
        .operand(Operand::new("query", "batch, heads, queries, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("key", "batch, key_heads, keys, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("value", "batch, key_heads, keys, value_features"))
        .operand(Operand::new("mask", "queries, keys").optional().in_domain().constant())
        .operand(Operand::mask("visible", "batch?, heads?, queries, keys").optional())
        .output(Output::new("batch, heads, queries, value_features").yields(Float))
        .requires(shares_key_heads, UNEVEN_HEADS)
        .usually(|lengths| !lengths.flag("causal") || lengths.shape("mask").is_empty())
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
        .cases(as_models_call)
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
        .complex(ComplexRule::Multiplies(&["input", "cos", "sin"]))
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
