//! The fused ops of language models.

use super::StandardOp;
use super::activation::{gelu, silu};
use super::attention::{Masks, UNEVEN_HEADS, attention, shares_key_heads};
use super::loss::{losses, reduced};
use super::normalization::by_root_mean_square;
use super::rows::ranking;
use crate::call::Family::{Basic, Invalid, Shape};
use crate::op::Yields::Float;
use crate::op::{Case, Content, Dimension, DrawIndices, Op, Operand, Output, Rng, RoleKind};
use crate::reference::{Array, Inputs, require};
use crate::tensor::DType;

const GROUP: &str = "fused";

fn gated(name: &str, activation: fn(&Array) -> Array) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::batch("tokens"), Dimension::channel("hidden").at_least(1)])
        .operand(Operand::new("input", "tokens.., 2 * hidden"))
        .output(Output::new("tokens.., hidden").yields(Float))
        .cases(|samples| {
            samples.case(Basic, "tokens", &[&[5, 14]]);
            samples.case(Basic, "sequences", &[&[2, 3, 8]]);
            samples.case(Invalid, "odd-width", &[&[3, 5]]);
        })
        .reference(move |args| {
            let (input, last) = (&args["input"], args["input"].rank() - 1);
            let hidden = input.dim(last) / 2;
            activation(&input.narrow(last, 0, hidden)) * input.narrow(last, hidden, hidden)
        })
}

/// An operand of i32, as these kernels take their tables in every library.
fn table(name: &str, axes: &str, content: Content) -> Operand {
    Operand::new(name, axes).holding(content).dtype(DType::I32)
}

fn offsets(axes: &str, draw: DrawIndices) -> Operand {
    Operand { is_ordered: true, ..table("offsets", axes, Content::Indices(draw)) }
}

/// `count` rising offsets into the tokens, of which the last is their number.
fn ends(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let tokens = case.length_of("tokens").unwrap_or(0);
    let mut ends = rng.many_below(count, tokens + 1);
    ends.sort_unstable();
    ends.last_mut().into_iter().for_each(|last| *last = tokens);
    ends
}

/// The start and the length of each run of tokens, from where each ends.
fn runs(ends: &[f64], tokens: usize) -> Vec<(usize, usize)> {
    let is_whole = ends.is_sorted() && ends.last() == Some(&(tokens as f64)) && ends[0] >= 0.0;
    require(is_whole, "the offsets do not rise to the number of tokens");
    let starts = [0.0].into_iter().chain(ends.iter().copied());
    starts.zip(ends).map(|(start, end)| (start as usize, (end - start) as usize)).collect()
}

/// Attention within one sequence, whose operands are `[positions, heads, features]`.
fn of_sequence(args: &Inputs, operands: [Array; 3], masks: &Masks<'_>) -> Array {
    let by_heads = operands.map(|x| x.transpose(0, 1).unsqueeze(0));
    attention(by_heads.each_ref(), &args.scalar("scale"), masks).squeeze([0]).transpose(0, 1)
}

fn joined(parts: impl IntoIterator<Item = Array>) -> Array {
    Array::concat(&Vec::from_iter(&Vec::from_iter(parts)), 0)
}

fn heads() -> [Dimension; 3] {
    [
        Dimension::batch("heads").at_least(1),
        Dimension::batch("key_heads").at_least(1).follows("heads"),
        Dimension::reduced("features").at_least(1),
    ]
}

/// `silu(a) * b`, where `a` and `b` are the two halves of the last axis of `input`.
pub const SILU_AND_MUL: StandardOp = StandardOp(|| gated("silu_and_mul", silu));
/// `gelu(a) * b`, where `a` and `b` are the two halves of the last axis of `input`.
pub const GELU_AND_MUL: StandardOp = StandardOp(|| gated("gelu_and_mul", gelu));

/// Two outputs: `rms_norm(input + residual) * weight` along the last axis, and `input + residual`.
///
/// Operands: `input`, `residual`, `weight`. Attributes: float `eps`.
pub const ADD_RMS_NORM: StandardOp = StandardOp(|| {
    let rows = "tokens.., hidden";
    Op::new("add_rms_norm", GROUP)
        .dimensions([Dimension::batch("tokens"), Dimension::reduced("hidden").at_least(1)])
        .operand(Operand::new("input", rows))
        .operand(Operand::new("residual", rows))
        .operand(Operand::new("weight", "hidden"))
        .output(Output::new(rows).yields(Float))
        .output(Output::new(rows).yields(Float))
        .role("params", RoleKind::Floats, &["weight"])
        .attr("eps", 1e-5)
        .cases(|samples| {
            samples.case(Basic, "tokens", &[&[5, 7], &[5, 7], &[7]]);
            samples.case(Basic, "large-eps", &[&[2, 3, 8], &[2, 3, 8], &[8]]).attr("eps", 2.0);
            samples.case(Invalid, "weight-mismatch", &[&[5, 7], &[5, 7], &[5]]);
        })
        .reference(|args| {
            let sum = &args["input"] + &args["residual"];
            (by_root_mean_square(args, &sum, &[sum.rank() - 1]), sum)
        })
});

/// Attention of one query for each sequence. Its keys and values are the first `lengths` slots of
/// the blocks that its row of `block_table` lists. Both tables are i32.
///
/// Operands: `query`, `key_cache`, `value_cache`, indices `block_table`, indices `lengths`.
/// Attributes: float `scale`.
pub const PAGED_ATTENTION: StandardOp = StandardOp(|| {
    let cache = |name| Operand::new(name, "blocks, slots, key_heads, features").constant();
    let lengths = Content::Indices(|case, count, rng| {
        let most = case.shape("block_table")[1] * case.shape("key_cache")[1];
        (0..count).map(|sequence| if sequence == 0 { most } else { 1 + rng.below(most) }).collect()
    });
    Op::new("paged_attention", GROUP)
        .dimensions([Dimension::batch("sequences").at_least(1)])
        .dimensions(heads())
        .dimensions([Dimension::batch("blocks").at_least(1)])
        .dimensions(["slots", "pages"].map(|name| Dimension::reduced(name).at_least(1)))
        .operand(
            Operand::new("query", "sequences, heads, features").ordinarily(-1.5, 1.5).constant(),
        )
        .operand(cache("key_cache").ordinarily(-1.5, 1.5))
        .operand(cache("value_cache"))
        .operand(table("block_table", "sequences, pages", Content::IndicesInto("blocks".into())))
        .operand(table("lengths", "sequences", lengths))
        .output(Output::new("sequences, heads, features").yields(Float))
        .requires(shares_key_heads, UNEVEN_HEADS)
        .usually(|lengths| lengths.of("sequences") <= MOST_RUNS)
        .role("cache", RoleKind::Floats, &["key_cache", "value_cache"])
        .attr("scale", 0.5)
        .cases(|samples| {
            let mut add = |family, name, [heads, key_heads, slots, features]: [usize; 4]| {
                let cache = [7, slots, key_heads, features];
                let shapes: [&[usize]; 5] = [&[2, heads, features], &cache, &cache, &[2, 3], &[2]];
                samples.case(family, name, &shapes).attr("scale", (features as f64).sqrt().recip());
            };
            add(Basic, "sequences", [3, 3, 4, 5]);
            add(Basic, "grouped-heads", [4, 2, 3, 6]);
            add(Shape, "heads-of-64", [2, 1, 16, 64]);
            add(Shape, "heads-of-128", [1, 1, 16, 128]);
            add(Invalid, "uneven-heads", [3, 2, 4, 5]);
        })
        .reference(|args| {
            let (query, caches) = (&args["query"], [&args["key_cache"], &args["value_cache"]]);
            // Kernels differ on whether a slot that is not used can spoil a result.
            if caches.iter().any(|cache| cache.values().iter().any(|x| !x.is_finite())) {
                return Array::unknown().broadcast_to(query.shape());
            }
            let [blocks, slots, key_heads, features] = caches[0].dims();
            let (table, pages) = (args["block_table"].indices(blocks), args["block_table"].dim(1));
            let caches = caches.map(|cache| cache.reshape([blocks * slots, key_heads, features]));
            let lengths = args["lengths"].indices(pages * slots + 1);
            joined(lengths.into_iter().enumerate().map(|(sequence, length)| {
                require(length > 0, "a sequence has no keys");
                let slot = |at: usize| table[sequence * pages + at / slots] * slots + at % slots;
                let used = Vec::from_iter((0..length).map(slot));
                let [key, value] = caches.each_ref().map(|cache| cache.take(0, &used));
                of_sequence(args, [query.narrow(0, sequence, 1), key, value], &Masks::default())
            }))
        })
});

/// The most sequences or groups in a derived case. The reference takes them one by one.
const MOST_RUNS: usize = 300;

/// Attention within each of several sequences, whose tokens follow each other. `offsets` is i32,
/// and has the start of each sequence and then the number of tokens. A sequence may be empty.
///
/// Operands: `query`, `key`, `value`, indices `offsets`. Attributes: float `scale`, flag `causal`.
pub const VARLEN_ATTENTION: StandardOp = StandardOp(|| {
    Op::new("varlen_attention", GROUP)
        .dimensions([
            Dimension::spatial("tokens").at_least(1),
            Dimension::batch("sequences").at_least(1),
        ])
        .dimensions(heads())
        .operand(Operand::new("query", "tokens, heads, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("key", "tokens, key_heads, features").ordinarily(-1.5, 1.5))
        .operand(Operand::new("value", "tokens, key_heads, features"))
        .operand(offsets("sequences + 1", |case, count, rng| {
            [vec![0], ends(case, count - 1, rng)].concat()
        }))
        .output(Output::new("tokens, heads, features").yields(Float))
        .requires(shares_key_heads, UNEVEN_HEADS)
        // The work grows with the square of the tokens.
        .usually(|lengths| lengths.of("tokens").max(lengths.of("sequences")) <= MOST_RUNS)
        .attr("scale", 0.5)
        .attr("causal", false)
        .cases(|samples| {
            let mut add =
                |family, name, [tokens, heads, key_heads, width]: [usize; 4], causal: bool| {
                    let keys = [tokens, key_heads, width];
                    let case =
                        samples.case(family, name, &[&[tokens, heads, width], &keys, &keys, &[4]]);
                    case.attr("causal", causal).attr("scale", (width as f64).sqrt().recip());
                };
            add(Basic, "sequences", [11, 2, 2, 5], false);
            add(Basic, "causal-grouped", [9, 4, 2, 6], true);
            add(Shape, "heads-of-64", [70, 2, 1, 64], true);
            add(Shape, "heads-of-128", [5, 1, 1, 128], false);
            add(Invalid, "uneven-heads", [5, 3, 2, 4], false);
        })
        .reference(|args| {
            let offsets = args["offsets"].values();
            require(offsets[0] == 0.0, "the first sequence does not start at 0");
            let masks = Masks { causal_lead: args.flag("causal").then_some(0), ..Masks::default() };
            let runs = runs(&offsets[1..], args["query"].dim(0)).into_iter();
            joined(runs.filter(|&(_, length)| length > 0).map(|(start, length)| {
                let operands =
                    ["query", "key", "value"].map(|name| args[name].narrow(0, start, length));
                of_sequence(args, operands, &masks)
            }))
        })
});

/// Two outputs: the `k` greatest weights of `softmax(input)` in each row, in order, and their
/// indices. With `renormalize`, those weights are divided by their sum.
///
/// Operands: `input`. Attributes: size `k`, flag `renormalize`.
pub const TOPK_SOFTMAX: StandardOp = StandardOp(|| {
    Op::new("topk_softmax", GROUP)
        .dimensions([Dimension::batch("tokens"), Dimension::reduced("experts").at_least(1)])
        // Far below the greatest score, different scores all have the weight 0, and so may tie.
        .operand(Operand::new("input", "tokens, experts").within(-4.0..=4.0).constant())
        .output(Output::new("tokens, k").yields(Float))
        .output(Output::new("tokens, k").points_into("input", 1))
        .requires(
            |lengths| (1..=lengths.of("experts")).contains(&lengths.size("k")),
            "k is 0, or above the number of experts",
        )
        .attr("k", 2)
        .attr("renormalize", false)
        .cases(|samples| {
            samples.case(Basic, "two", &[&[5, 8]]);
            samples.case(Basic, "renormalized", &[&[3, 7]]).attr("k", 4).attr("renormalize", true);
            samples.case(Shape, "one", &[&[5, 16]]).attr("k", 1);
            samples.case(Shape, "eight-of-256", &[&[3, 256]]).attr("k", 8);
            samples.case(Invalid, "too-many", &[&[3, 4]]).attr("k", 5);
        })
        .reference(|args| {
            let chosen = ranking(&args["input"], 1, true).narrow(1, 0, args.size("k"));
            let weights = args["input"].softmax(1).gather(1, &chosen);
            match args.flag("renormalize") {
                true => (&weights / weights.sum([1]), chosen),
                false => (weights, chosen),
            }
        })
});

/// `cross_entropy(input @ transpose(weight), target)`.
///
/// Operands: `input`, `weight`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const LINEAR_CROSS_ENTROPY: StandardOp = StandardOp(|| {
    Op::new("linear_cross_entropy", GROUP)
        .dimensions(
            ["tokens", "hidden", "classes"].map(|name| Dimension::reduced(name).at_least(1)),
        )
        .operand(Operand::new("input", "tokens, hidden").ordinarily(-1.5, 1.5))
        .operand(Operand::new("weight", "classes, hidden").ordinarily(-1.5, 1.5))
        .operand(Operand::indices("target", "tokens", "classes"))
        .output(losses())
        .role("index", RoleKind::Index, &["target"])
        .attr("reduction", "mean")
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[5, 4], &[7, 4], &[5]]);
            samples.case(Basic, "none", &[&[6, 3], &[4, 3], &[6]]).attr("reduction", "none");
            samples.case(Basic, "sum", &[&[3, 5], &[8, 5], &[3]]).attr("reduction", "sum");
            samples.case(Invalid, "hidden-mismatch", &[&[5, 4], &[7, 3], &[5]]);
        })
        .reference(|args| {
            let scores = args["input"].matmul(&args["weight"].transpose(0, 1));
            let chosen = scores.log_softmax(1).gather(1, &args["target"].unsqueeze(1));
            reduced(-chosen.squeeze([1]).to_real(), args)
        })
});

/// Each run of the rows of `input` times its own matrix of `weight`. `offsets` is i32, and has the
/// end of each run. A run may be empty.
///
/// Operands: `input`, `weight`, indices `offsets`.
pub const GROUPED_MATMUL: StandardOp = StandardOp(|| {
    Op::new("grouped_matmul", GROUP)
        .dimensions([
            Dimension::spatial("tokens"),
            Dimension::reduced("depth").at_least(1),
            Dimension::batch("groups").at_least(1),
            Dimension::channel("columns").at_least(1),
        ])
        .operand(Operand::new("input", "tokens, depth"))
        .operand(Operand::new("weight", "groups, depth, columns"))
        .operand(offsets("groups", ends))
        .output(Output::new("tokens, columns"))
        .usually(|lengths| lengths.of("groups") <= MOST_RUNS)
        .exact()
        .cases(|samples| {
            samples.case(Basic, "experts", &[&[11, 8], &[3, 8, 16], &[3]]);
            samples.case(Basic, "odd", &[&[6, 5], &[4, 5, 7], &[4]]);
            samples.case(Invalid, "depth-mismatch", &[&[6, 8], &[2, 16, 8], &[2]]);
        })
        .reference(|args| {
            let runs = runs(&args["offsets"].values(), args["input"].dim(0));
            joined(runs.into_iter().enumerate().map(|(group, (start, length))| {
                let weight = args["weight"].narrow(0, group, 1).squeeze([0]);
                args["input"].narrow(0, start, length).matmul(&weight)
            }))
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    SILU_AND_MUL, GELU_AND_MUL, ADD_RMS_NORM, PAGED_ATTENTION, VARLEN_ATTENTION, TOPK_SOFTMAX,
    LINEAR_CROSS_ENTROPY, GROUPED_MATMUL,
];
