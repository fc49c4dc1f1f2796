//! Calls that have no answer, and yet return on flex.

use burn::tensor::module::{avg_pool1d, conv_transpose1d, max_pool1d};
use burn::tensor::ops::{AvgPoolOptions, ConvTransposeOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor};

use crate::flat;

fn ones<const D: usize>(shape: [usize; D]) -> Tensor<D> {
    Tensor::ones(shape, &Device::flex())
}

#[test]
fn an_axis_may_be_reduced_twice() {
    assert_eq!(flat(ones([1, 3]).sum_dims(&[1, 1])), [3.0]);
}

#[test]
fn a_window_may_be_larger_than_the_input() {
    assert_eq!(max_pool1d(ones([1, 1, 4]), MaxPoolOptions::new([7])).dims()[..2], [1, 1]);
    assert_eq!(avg_pool1d(ones([1, 1, 4]), AvgPoolOptions::new([7])).dims()[..2], [1, 1]);
}

#[test]
fn a_bias_may_be_longer_than_the_channels() {
    let options = ConvTransposeOptions::new([1], [0], [0], [1], 1);
    let output = conv_transpose1d(ones([1, 1, 1]), ones([1, 1, 1]), Some(ones([2])), options);
    assert_eq!(flat(output), [2.0]);
}
