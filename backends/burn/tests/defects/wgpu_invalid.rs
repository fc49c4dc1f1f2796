//! Calls that have no answer, and what wgpu makes of them.

use burn::tensor::DType::{F32, I32};
use burn::tensor::ops::{
    AvgPoolOptions, ConvOptions, ConvTransposeOptions, GridSampleOptions, MaxPoolOptions,
};
use burn::tensor::{Int, Shape, Tensor, module};

use crate::wgpu::on_wgpu;
use crate::{flat, floats, ints, panics};

#[test]
fn an_index_may_be_past_the_end() {
    on_wgpu(|wgpu| {
        let selected = floats(&[1.0, 2.0], F32, wgpu).select(0, ints(&[2], I32, wgpu));
        assert_eq!(flat(selected).len(), 1);
    });
}

#[test]
fn expand_may_lower_the_rank() {
    on_wgpu(|wgpu| {
        assert_eq!(Tensor::<2>::ones([2, 3], wgpu).expand::<1, _>(Shape::new([3])).dims(), [3]);
    });
}

#[test]
fn a_bias_or_a_weight_may_have_another_length() {
    on_wgpu(|wgpu| {
        let ones = |length| Tensor::<1>::ones([length], wgpu);
        let cube = || ones(1).reshape([1, 1, 1]);
        let options = ConvOptions::new([1], [0], [1], 1);
        assert_eq!(flat(module::conv1d(cube(), cube(), Some(ones(2)), options)), [2.0]);
        let rows = Tensor::<2>::ones([3, 7], wgpu);
        assert_eq!(flat(module::layer_norm(rows, ones(5), Some(ones(5)), 1e-5)).len(), 21);
    });
}

#[test]
fn a_grid_may_have_another_batch_size() {
    on_wgpu(|wgpu| {
        let images = Tensor::<4>::ones([2, 1, 1, 1], wgpu);
        let grids = Tensor::zeros([3, 1, 1, 2], wgpu);
        assert_eq!(flat(images.grid_sample_2d(grids, GridSampleOptions::default())), [1.0; 2]);
    });
}

#[test]
fn only_a_debug_assertion_checks_that_some_operands_broadcast() {
    on_wgpu(|wgpu| {
        let whole = |length| Tensor::<1, Int>::ones([length], wgpu);
        let real = |length| Tensor::<1>::ones([length], wgpu);
        let mask = |length| whole(length).bool();
        let matrix = |shape: [usize; 2]| Tensor::<2>::ones(shape, wgpu);
        let heads = |length| Tensor::<4>::ones([1, 1, 3, length], wgpu);
        let attend = |bias| {
            module::attention(heads(4), heads(4), heads(4), None, Some(bias), Default::default())
        };
        let refusals = [
            panics(|| flat(whole(3).bitwise_and(whole(2)))),
            panics(|| flat(whole(3).bitwise_left_shift(whole(2)))),
            panics(|| flat(mask(3).bool_or(mask(2)).int())),
            panics(|| flat(real(3).mask_fill(mask(2), 0.0))),
            panics(|| flat(real(3).mask_where(mask(3), real(2)))),
            panics(|| flat(module::linear(matrix([1, 1]), matrix([1, 3]), Some(real(2))))),
            panics(|| flat(attend(heads(2)))),
        ];
        assert_eq!(refusals, [cfg!(debug_assertions); 7]);
    });
}

/// Without overflow checks the output's length wraps, and the kernel launch panics halfway. The
/// arguments that the launch had collected stay behind in the thread, and spoil the next call.
#[test]
fn in_release_a_window_that_is_too_large_spoils_the_next_call() {
    on_wgpu(|wgpu| {
        let row = |length| Tensor::<3>::ones([1, 1, length], wgpu);
        let image = |length| Tensor::<4>::ones([1, 1, length, length], wgpu);
        let is_next_right = || flat(floats(&[1.0, 3.0], F32, wgpu) + 1.0) == [2.0, 4.0];
        let spoils = |call: &dyn Fn() -> Vec<f64>| {
            assert!(is_next_right() && panics(call));
            !is_next_right()
        };
        let along_row = || ConvOptions::new([1], [0], [1], 1);
        let across_image = || ConvOptions::new([1; 2], [0; 2], [1; 2], 1);
        let padded = || ConvTransposeOptions::new([1; 2], [5; 2], [0; 2], [1; 2], 1);
        let spoilers = [
            spoils(&|| flat(module::avg_pool1d(row(4), AvgPoolOptions::new([7]).with_stride([2])))),
            spoils(&|| flat(module::max_pool1d(row(4), MaxPoolOptions::new([7]).with_stride([2])))),
            spoils(&|| {
                flat(module::avg_pool2d(image(4), AvgPoolOptions::new([7; 2]).with_stride([2; 2])))
            }),
            spoils(&|| {
                flat(module::max_pool2d(image(4), MaxPoolOptions::new([7; 2]).with_stride([2; 2])))
            }),
            spoils(&|| flat(module::conv1d(row(4), row(8), None, along_row()))),
            spoils(&|| flat(module::conv2d(image(4), image(8), None, across_image()))),
            spoils(&|| flat(module::conv_transpose2d(image(4), image(2), None, padded()))),
        ];
        assert_eq!(spoilers, [!cfg!(debug_assertions); 7]);
    });
}
