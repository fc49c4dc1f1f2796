use burn::nn::{PixelShuffleConfig, PixelUnshuffleConfig};
use burn::tensor::Tensor;
use burn::tensor::module::*;
use burn::tensor::ops::{
    AvgPoolOptions, GridSampleOptions, GridSamplePaddingMode, InterpolateMode, InterpolateOptions,
    MaxPoolOptions, UnfoldOptions,
};
use opinfo::ops;

use super::{Args, binding, float, sizes};
use crate::Burn;

opinfo::register! { Burn:
    binding(ops::MAX_POOL1D, |args| max_pool1d(float(args, "input"), max_options(args))),
    binding(ops::MAX_POOL2D, |args| max_pool2d(float(args, "input"), max_options(args))),
    binding(ops::AVG_POOL1D, |args| avg_pool1d(float(args, "input"), avg_options(args))),
    binding(ops::AVG_POOL2D, |args| avg_pool2d(float(args, "input"), avg_options(args))),
    binding(ops::ADAPTIVE_AVG_POOL2D, |args| {
        adaptive_avg_pool2d(float(args, "input"), sizes(args, "size"))
    }),
    binding(ops::UPSAMPLE_NEAREST2D, |args| upsample(args, InterpolateMode::Nearest, false)),
    binding(ops::UPSAMPLE_BILINEAR2D, |args| {
        upsample(args, InterpolateMode::Bilinear, args.flag("align_corners"))
    }),
    binding(ops::UPSAMPLE_BICUBIC2D, |args| {
        upsample(args, InterpolateMode::Bicubic, args.flag("align_corners"))
    }),
    binding(ops::ADAPTIVE_AVG_POOL1D, |args| {
        adaptive_avg_pool1d(float(args, "input"), args.sizes("size")[0])
    }),
    binding(ops::ADAPTIVE_AVG_POOL3D, |args| {
        adaptive_avg_pool3d(float(args, "input"), sizes(args, "size"))
    }),
    binding(ops::UNFOLD, |args| unfold4d(float(args, "input"), sizes(args, "kernel"), patches(args))),
    binding(ops::FOLD, |args| {
        fold4d(float(args, "input"), sizes(args, "size"), sizes(args, "kernel"), patches(args))
    }),
    binding(ops::GRID_SAMPLE, grid_sample),
    binding(ops::PIXEL_UNSHUFFLE, |args| {
        PixelUnshuffleConfig::new(args.size("factor")).init().forward(float(args, "input"))
    }),
    binding(ops::PIXEL_SHUFFLE, |args| {
        PixelShuffleConfig::new(args.size("factor")).init().forward(float(args, "input"))
    }),
}

fn max_options<const N: usize>(args: &Args) -> MaxPoolOptions<N> {
    MaxPoolOptions::new(sizes(args, "kernel"))
        .with_stride(sizes(args, "stride"))
        .with_padding(sizes(args, "padding"))
        .with_dilation(sizes(args, "dilation"))
        .with_ceil_mode(args.flag("ceil_mode"))
}

fn avg_options<const N: usize>(args: &Args) -> AvgPoolOptions<N> {
    AvgPoolOptions::new(sizes(args, "kernel"))
        .with_stride(sizes(args, "stride"))
        .with_padding(sizes(args, "padding"))
        .with_count_include_pad(args.flag("count_include_pad"))
        .with_ceil_mode(args.flag("ceil_mode"))
}

fn patches(args: &Args) -> UnfoldOptions {
    UnfoldOptions::new(sizes(args, "stride"), sizes(args, "padding"), sizes(args, "dilation"))
}

fn upsample(args: &Args, mode: InterpolateMode, align_corners: bool) -> Tensor<4> {
    let options = InterpolateOptions::new(mode).with_align_corners(align_corners);
    interpolate(float(args, "input"), options.with_output_size(sizes(args, "size")))
}

fn grid_sample(args: &Args) -> Tensor<4> {
    let mode = match args.text("mode") {
        "nearest" => InterpolateMode::Nearest,
        _ => InterpolateMode::Bilinear,
    };
    let padding_mode = match args.text("padding_mode") {
        "border" => GridSamplePaddingMode::Border,
        "reflection" => GridSamplePaddingMode::Reflection,
        _ => GridSamplePaddingMode::Zeros,
    };
    let options =
        GridSampleOptions { mode, padding_mode, align_corners: args.flag("align_corners") };
    float(args, "input").grid_sample_2d(float(args, "grid"), options)
}
