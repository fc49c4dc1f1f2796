use burn::nn::RotaryEncodingConfig;
use burn::tensor::module::{attention, attention_fallback};
use burn::tensor::ops::AttentionModuleOptions;
use burn::tensor::{Bool, Tensor};
use opinfo::{Limit, ops};

use super::{Args, binding, float, optional};
use crate::Burn;

opinfo::register! { Burn:
    binding(ops::SCALED_DOT_PRODUCT_ATTENTION, |args| attend(args, attention)).takes("visible"),
    binding(ops::SCALED_DOT_PRODUCT_ATTENTION, |args| attend(args, attention_fallback))
        .takes("visible")
        .variant("fallback"),
    binding(ops::ROPE, rope).limit(Limit::fixed("interleaved", true)),
}

type Heads = Tensor<4>;
type Attend = fn(
    Heads,
    Heads,
    Heads,
    Option<Tensor<4, Bool>>,
    Option<Heads>,
    AttentionModuleOptions,
) -> Heads;

fn attend(args: &Args, call: Attend) -> Heads {
    let [query, key, value] = ["query", "key", "value"].map(|name| float::<4>(args, name));
    let ([batch, heads, queries, _], keys) = (query.dims(), key.dims()[2]);
    let whole = || burn::tensor::Shape::new([batch, heads, queries, keys]);
    // burn's documentation asks for a bias for each image and head.
    let bias = optional::<2>(args, "mask").map(|mask| mask.expand(whole()));
    // burn's mask is set where a key is hidden.
    let hidden = args
        .get("visible")
        .map(|visible| visible.take().unsqueezed::<4, Bool>().bool_not().expand(whole()));
    let (scale, is_causal) = (Some(args.float("scale")), args.flag("causal"));
    call(
        query,
        key,
        value,
        hidden,
        bias,
        AttentionModuleOptions { scale, softcap: None, is_causal },
    )
}

/// Replaces the layer's table of frequencies, as loading weights would. The table holds each pair
/// twice.
fn rope(args: &Args) -> Heads {
    let tables = ["cos", "sin"].map(|name| float::<2>(args, name));
    let [positions, pairs] = tables[0].dims();
    let twice = Tensor::stack::<3>(tables.into(), 2).unsqueeze_dim::<4>(2).repeat_dim(2, 2);
    let mut layer = RotaryEncodingConfig::new(1, 2).init(&args.device().device);
    layer.freq_complex = twice.reshape([positions, 2 * pairs, 2]);
    layer.forward(float(args, "input"))
}
