use burn::tensor::Tensor;
use burn::tensor::module::{
    conv_transpose1d, conv_transpose2d, conv_transpose3d, conv1d, conv2d, conv3d,
};
use burn::tensor::ops::{ConvOptions, ConvTransposeOptions};
use opinfo::ops;

use super::{Args, binding, float, optional, sizes};
use crate::Burn;

opinfo::register! { Burn:
    binding(ops::CONV1D, |args| convolve(args, conv1d, direct::<1>(args))),
    binding(ops::CONV2D, |args| convolve(args, conv2d, direct::<2>(args))),
    binding(ops::CONV3D, |args| convolve(args, conv3d, direct::<3>(args))),
    binding(ops::CONV_TRANSPOSE1D, |args| convolve(args, conv_transpose1d, transposed(args))),
    binding(ops::CONV_TRANSPOSE2D, |args| convolve(args, conv_transpose2d, transposed(args))),
    binding(ops::CONV_TRANSPOSE3D, |args| convolve(args, conv_transpose3d, transposed(args))),
}

fn convolve<const D: usize, Options>(
    args: &Args,
    call: fn(Tensor<D>, Tensor<D>, Option<Tensor<1>>, Options) -> Tensor<D>,
    options: Options,
) -> Tensor<D> {
    call(float(args, "input"), float(args, "weight"), optional(args, "bias"), options)
}

fn direct<const N: usize>(args: &Args) -> ConvOptions<N> {
    let [stride, padding, dilation] = ["stride", "padding", "dilation"].map(|n| sizes(args, n));
    ConvOptions::new(stride, padding, dilation, args.size("groups"))
}

fn transposed<const N: usize>(args: &Args) -> ConvTransposeOptions<N> {
    let [stride, padding, output_padding, dilation] =
        ["stride", "padding", "output_padding", "dilation"].map(|name| sizes(args, name));
    ConvTransposeOptions::new(stride, padding, output_padding, dilation, args.size("groups"))
}
