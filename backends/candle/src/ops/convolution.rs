use candle_core::{Module, Tensor};
use candle_nn::{
    Conv1d, Conv1dConfig, Conv2d, Conv2dConfig, ConvTranspose1d, ConvTranspose1dConfig,
    ConvTranspose2d, ConvTranspose2dConfig,
};
use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use super::{Args, Binding};
use crate::Candle;

opinfo::register! { Candle:
    layer(ops::CONV1D, Conv1d::new, |args| {
        let ([stride, padding, dilation], groups) = (geometry(args), args.size("groups"));
        Conv1dConfig { stride, padding, dilation, groups, cudnn_fwd_algo: None }
    }),
    layer(ops::CONV2D, Conv2d::new, |args| {
        let ([stride, padding, dilation], groups) = (geometry(args), args.size("groups"));
        Conv2dConfig { stride, padding, dilation, groups, cudnn_fwd_algo: None }
    }),
    layer(ops::CONV_TRANSPOSE1D, ConvTranspose1d::new, |args| {
        let ([stride, padding, dilation], groups) = (geometry(args), args.size("groups"));
        let output_padding = args.sizes("output_padding")[0];
        ConvTranspose1dConfig { stride, padding, dilation, output_padding, groups }
    }),
    layer(ops::CONV_TRANSPOSE2D, ConvTranspose2d::new, |args| {
        let [stride, padding, dilation] = geometry(args);
        let output_padding = args.sizes("output_padding")[0];
        ConvTranspose2dConfig { stride, padding, dilation, output_padding }
    })
    .limit(Limit::uniform("output_padding"))
    .limit(Limit::fixed("groups", 1)),
}

/// candle takes one stride, one padding and one dilation for all spatial axes.
const GEOMETRY: [&str; 3] = ["stride", "padding", "dilation"];

fn geometry(args: &Args) -> [usize; 3] {
    GEOMETRY.map(|name| args.sizes(name)[0])
}

#[track_caller]
fn layer<Layer: Module + 'static, Config: 'static>(
    op: StandardOp,
    new: fn(Tensor, Option<Tensor>, Config) -> Layer,
    config: fn(&Args) -> Config,
) -> Binding {
    let limited =
        GEOMETRY.map(Limit::uniform).into_iter().fold(Binding::standard(op), Binding::limit);
    limited.run(move |args| {
        new(args["weight"].clone(), args.get("bias").cloned(), config(args)).forward(&args["input"])
    })
}
