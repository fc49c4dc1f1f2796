use candle_core::{Result, Tensor};
use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use super::{Args, Binding, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    pool(ops::MAX_POOL2D, Tensor::max_pool2d_with_stride).limit(Limit::fixed("dilation", [1, 1])),
    pool(ops::AVG_POOL2D, Tensor::avg_pool2d_with_stride),
    with_attrs(ops::UPSAMPLE_NEAREST2D, |x, args| {
        let (height, width) = pair(args, "size");
        x.upsample_nearest2d(height, width)
    }),
    with_attrs(ops::UPSAMPLE_BILINEAR2D, |x, args| {
        let (height, width) = pair(args, "size");
        x.upsample_bilinear2d(height, width, args.flag("align_corners"))
    }),
    with_attrs(ops::PIXEL_SHUFFLE, |x, args| candle_nn::ops::pixel_shuffle(x, args.size("factor"))),
    with_attrs(ops::PIXEL_UNSHUFFLE, |x, args| candle_nn::ops::pixel_unshuffle(x, args.size("factor"))),
}

type Pair = (usize, usize);

fn pair(args: &Args, name: &str) -> Pair {
    (args.sizes(name)[0], args.sizes(name)[1])
}

#[track_caller]
fn pool(op: StandardOp, call: fn(&Tensor, Pair, Pair) -> Result<Tensor>) -> Binding {
    Binding::standard(op)
        .limit(Limit::fixed("padding", [0, 0]))
        .limit(Limit::fixed("ceil_mode", false))
        .run(move |args| call(&args["input"], pair(args, "kernel"), pair(args, "stride")))
}
