//! Fourier transforms and decompositions.

use burn::tensor::DType::{F32, F64};
use burn::tensor::Device;

use crate::wgpu::on_wgpu;
use crate::{assert_off, flat, floats};

#[test]
fn a_transform_in_f64_has_its_roots_of_unity_in_f32() {
    let impulse = floats(&[0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], F64, &Device::flex());
    let (real, _) = burn_signal::rfft(impulse, 0, None);
    assert_off(real.narrow(0, 1, 1), std::f64::consts::FRAC_1_SQRT_2, 1e-9);
}

#[test]
fn a_transform_in_f64_is_garbage_on_wgpu() {
    on_wgpu(|wgpu| {
        let impulse = floats(&[0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], F64, wgpu);
        let (real, _) = burn_signal::rfft(impulse, 0, None);
        assert_off(real.narrow(0, 1, 1), std::f64::consts::FRAC_1_SQRT_2, 0.01);
    });
}

#[test]
fn the_frames_of_stft_are_read_as_if_each_row_began_with_a_whole_vector() {
    let frames = |device: &Device| {
        let signal = floats(&Vec::from_iter((0..22).map(f64::from)), F32, device).reshape([2, 11]);
        flat(signal.unfold::<3, _>(1, 4, 2) * floats(&[1.0; 4], F32, device).reshape([1, 1, 4]))
    };
    on_wgpu(|wgpu| assert_ne!(frames(wgpu), frames(&Device::flex())));
}

#[test]
fn the_rotations_of_svd_square_tiny_values_into_subnormals() {
    let greatest = |scale: f64| {
        let values = [-5.0, -40.0, 8.0, 140.0, 21.0, 26.0, -51.0, -65.0, 22.0].map(|x| x * scale);
        burn_linalg::svd::<2, 1>(floats(&values, F32, &Device::flex()).reshape([3, 3]), 30).1
    };
    assert_off(greatest(1e-23), flat(greatest(1.0))[0] * 1e-23, 1e-4);
}
