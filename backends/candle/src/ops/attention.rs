use candle_core::{DType, Result, Tensor, bail};
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::rotary_emb::{rope, rope_i, rope_i_slow, rope_slow};
use opinfo::half::{bf16, f16};
use opinfo::{Limit, ops};

use super::{Args, Binding, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    attention(flash_attention),
    attention(sdpa).variant("fused"),
    rotation(rope_slow, rope_i_slow),
    rotation(rope, rope_i).variant("fused"),
}

#[track_caller]
fn attention(call: fn(&Args) -> Result<Tensor>) -> Binding {
    Binding::standard(ops::SCALED_DOT_PRODUCT_ATTENTION)
        .limit(Limit::single_precision("scale"))
        .run(call)
}

fn flash_attention(args: &Args) -> Result<Tensor> {
    let attend = match args["query"].dtype() {
        DType::F16 => flash_attn::<f16>,
        DType::BF16 => flash_attn::<bf16>,
        DType::F32 => flash_attn::<f32>,
        DType::F64 => flash_attn::<f64>,
        other => bail!("flash_attn cannot be called with {other:?}"),
    };
    let mask = match args.get("mask") {
        Some(mask) => AttnMask::Mask(mask.clone()),
        None if args.flag("causal") => AttnMask::causal(),
        None => AttnMask::None,
    };
    // `flash_attn` takes positions before heads, and returns heads before positions.
    let [query, key, value] = ["query", "key", "value"].map(|name| args[name].transpose(1, 2));
    attend(&query?, &key?, &value?, args.float("scale") as f32, mask, None, None)
}

fn sdpa(args: &Args) -> Result<Tensor> {
    const NO_SOFTCAP: f32 = 1.0;
    let [query, key, value] = ["query", "key", "value"].map(|name| &args[name]);
    let (causal, scale) = (args.flag("causal"), args.float("scale") as f32);
    candle_nn::ops::sdpa(query, key, value, args.get("mask"), causal, scale, NO_SOFTCAP)
}

type Rotate = fn(&Tensor, &Tensor, &Tensor) -> Result<Tensor>;

#[track_caller]
fn rotation(halves: Rotate, interleaved: Rotate) -> Binding {
    with_attrs(ops::ROPE, move |x, args| {
        let rotate = if args.flag("interleaved") { interleaved } else { halves };
        rotate(x, &args["cos"], &args["sin"])
    })
}
