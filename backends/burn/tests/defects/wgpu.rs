//! wgpu. Without the feature or an adapter these tests say so and pass, unless `OPINFO_REQUIRE`
//! asks for the device.

use std::sync::LazyLock;

use burn::nn::RotaryEncodingConfig;
use burn::tensor::DType::{BF16, F16, F32, F64, I32, I64, U8, U32, U64};
use burn::tensor::ops::{GridSampleOptions, InterpolateMode, InterpolateOptions, MaxPoolOptions};
use burn::tensor::quantization::{QuantScheme, ScaleDtype};
use burn::tensor::{Device, Tensor, TensorData, activation, module};

use crate::{INFINITY, NAN, assert_defect, assert_off, flat, floats, ints};

static DEVICE: LazyLock<Result<Device, String>> = LazyLock::new(|| {
    #[cfg(feature = "wgpu")]
    return Device::wgpu_options().init().map_err(|error| error.to_string());
    #[cfg(not(feature = "wgpu"))]
    Err("built without the feature `wgpu`".into())
});

pub fn on_wgpu(test: impl FnOnce(&Device)) {
    let required = std::env::var("OPINFO_REQUIRE").unwrap_or_default();
    let is_required = required.split(',').any(|name| matches!(name.trim(), "all" | "wgpu"));
    match &*DEVICE {
        Ok(device) => test(device),
        Err(reason) if is_required => panic!("wgpu is required, but absent: {reason}"),
        Err(reason) => {
            // This writes to stderr directly, since libtest would capture and hide an `eprintln!`.
            let line = format!("skipped, since wgpu is absent: {reason}\n");
            std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
        }
    }
}

#[test]
fn neg_of_bf16_returns_its_input() {
    on_wgpu(|wgpu| {
        assert!(!wgpu.supports_dtype(BF16));
        assert_defect(floats(&[1.0, 2.0], BF16, wgpu).neg(), &[1.0, 2.0], &[-1.0, -2.0]);
    });
}

#[test]
fn a_second_dtype_is_read_as_the_first() {
    on_wgpu(|wgpu| {
        let weight = Tensor::ones([2, 1], (wgpu, F16));
        assert_off(module::linear(Tensor::<2>::ones([1, 2], wgpu), weight, None), 2.0, 0.5);
        assert_off(floats(&[1.0], F32, wgpu) + floats(&[1.0, 1.0], F16, wgpu), 2.0, 0.25);
        let below = ints(&[1], U32, wgpu).lower(ints(&[-1], I32, wgpu));
        assert_defect(below, &[1.0], &[0.0]);
    });
}

#[test]
fn bytes_as_a_second_operand_are_read_as_a_word() {
    on_wgpu(|wgpu| {
        assert!(!wgpu.supports_dtype(U8));
        // An odd length, which burn does not split into vectors.
        let sum = ints(&[0; 5], U32, wgpu) + ints(&[1; 5], U8, wgpu);
        assert_eq!(flat(sum)[0], f64::from(0x0101_0101));
    });
}

#[test]
fn rope_of_f16_meets_a_constant_in_f32() {
    on_wgpu(|wgpu| {
        let mut layer = RotaryEncodingConfig::new(1, 2).init(wgpu);
        layer.freq_complex = layer.freq_complex.cast(F16);
        // The first position is not rotated.
        assert_off(layer.forward(floats(&[1.0, 1.0], F16, wgpu).reshape([1, 1, 2])), 1.0, 0.25);
    });
}

#[test]
fn functions_of_f64_are_garbage_though_it_is_advertised() {
    on_wgpu(|wgpu| {
        assert!(wgpu.supports_dtype(F64));
        assert_off(floats(&[1.5], F64, wgpu).exp(), 1.5f64.exp(), 0.1);
        assert_off(floats(&[1.5], F64, wgpu).log(), 1.5f64.ln(), 0.1);
    });
}

#[test]
fn sigmoids_of_f64_are_computed_in_f32() {
    on_wgpu(|wgpu| {
        let input = || floats(&[0.1], F64, wgpu);
        assert_off(activation::sigmoid(input()), (1.0 + (-0.1f64).exp()).recip(), 1e-12);
        assert_off(activation::hard_sigmoid(input(), 0.2, 0.5), 0.52, 1e-12);
    });
}

#[test]
fn log1p_adds_one_first() {
    on_wgpu(|wgpu| assert_defect(floats(&[1e-10], F32, wgpu).log1p(), &[0.0], &[1e-10]));
}

#[test]
fn infinity_becomes_nan() {
    on_wgpu(|wgpu| {
        let of = |value| floats(&[value], F32, wgpu);
        assert_defect(of(1.0).hypot(of(INFINITY)), &[NAN], &[INFINITY]);
        assert_defect(of(1.0).remainder(of(INFINITY)), &[NAN], &[1.0]);
        assert_defect(activation::log_sigmoid(of(-INFINITY)), &[NAN], &[-INFINITY]);
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn rounding_fails_in_f64() {
    // With AVX-512, lavapipe has an instruction for this.
    if is_x86_feature_detected!("avx512f")
        && std::env::var_os("GALLIUM_OVERRIDE_CPU_CAPS").is_none()
    {
        return on_wgpu(|wgpu| assert_eq!(flat(floats(&[1.5], F64, wgpu).round()), [2.0]));
    }
    on_wgpu(|wgpu| assert_defect(floats(&[1.5], F64, wgpu).round(), &[1.0], &[2.0]));
}

#[test]
fn the_driver_gives_up_where_wgsl_promises_nothing() {
    on_wgpu(|wgpu| {
        let [huge, subnormal] = [5e19, f32::from_bits(1)].map(f64::from);
        assert_off(floats(&[huge], F32, wgpu).sin(), huge.sin(), 0.01);
        assert_off(floats(&[subnormal], F32, wgpu).log(), subnormal.ln(), 0.1);
    });
}

#[test]
fn nan_equals_everything_and_is_lost() {
    on_wgpu(|wgpu| {
        let of = |value| floats(&[value], F32, wgpu);
        assert_defect(of(1.0).not_equal(of(NAN)).int(), &[0.0], &[1.0]);
        assert_defect(of(NAN).bool().int(), &[0.0], &[1.0]);
        assert_defect(of(NAN).atan(), &[0.0], &[NAN]);
    });
}

#[test]
fn powers_are_undefined_at_the_edges() {
    on_wgpu(|wgpu| {
        let of = |value| floats(&[value], F32, wgpu);
        assert_defect(of(0.0).powf(of(0.0)), &[0.0], &[1.0]);
        assert_defect(of(NAN).powf_scalar(3.0), &[0.0], &[NAN]);
    });
}

#[test]
fn maxima_start_from_the_lowest_finite_value() {
    on_wgpu(|wgpu| {
        let row = |values: [f64; 2]| floats(&values, F32, wgpu).reshape([1, 1, 2]);
        let pool = |values| module::max_pool1d(row(values), MaxPoolOptions::new([2]));
        let lowest = f64::from(f32::MIN);
        assert_defect(pool([-INFINITY; 2]), &[lowest], &[-INFINITY]);
        assert_defect(pool([NAN, 1.0]), &[1.0], &[NAN]);
        assert_defect(row([-INFINITY; 2]).topk(2, 2), &[lowest; 2], &[-INFINITY; 2]);
    });
}

#[test]
fn widening_extends_by_the_sign_of_the_target() {
    on_wgpu(|wgpu| {
        let large = i64::from(u32::MAX);
        assert_defect(ints(&[large], U32, wgpu).cast(I64), &[-1.0], &[large as f64]);
        assert_defect(ints(&[-1], I32, wgpu).cast(U64), &[large as f64], &[u64::MAX as f64]);
    });
}

#[test]
fn grid_sample_ignores_the_strides_of_the_grid() {
    on_wgpu(|wgpu| {
        let sample = |grid| {
            let image = floats(&[1.0, 2.0, 3.0, 4.0], F32, wgpu).reshape([1, 1, 2, 2]);
            flat(image.grid_sample_2d(grid, GridSampleOptions::default()))
        };
        let grid = |values: [f64; 4]| floats(&values, F32, wgpu).reshape([1, 1, 2, 2]);
        assert_eq!(sample(grid([0.5, -0.5, 0.5, -0.5])), [2.0, 2.0]);
        assert_ne!(sample(grid([0.5, 0.5, -0.5, -0.5]).transpose()), [2.0, 2.0]);
    });
}

#[test]
fn bilinear_weights_of_f64_are_computed_in_f32() {
    on_wgpu(|wgpu| {
        let options = InterpolateOptions::new(InterpolateMode::Bilinear).with_output_size([1, 4]);
        let row = floats(&[0.0, 1.0], F64, wgpu).reshape([1, 1, 1, 2]);
        assert_off(module::interpolate(row, options).narrow(3, 1, 1), 1.0 / 3.0, 1e-12);
    });
}

#[test]
fn the_gradient_of_gelu_overflows() {
    on_wgpu(|wgpu| {
        let input = floats(&[2e19], F32, wgpu).autodiff().require_grad();
        let gradients = activation::gelu(input.clone()).backward();
        assert_defect(input.grad(&gradients).unwrap(), &[NAN], &[1.0]);
    });
}

#[test]
fn a_product_gives_the_four_packed_columns_of_a_weight_one_scale() {
    on_wgpu(|wgpu| {
        let scheme = QuantScheme::default().per_block([32, 1], ScaleDtype::F32);
        let codes =
            TensorData::quantized(vec![1_i8; 128], [32, 4], scheme, &[1.0, 2.0, 3.0, 4.0], None);
        let product = Tensor::<2>::ones([1, 32], wgpu).matmul(Tensor::from_data(codes, wgpu));
        assert_defect(product, &[32.0; 4], &[32.0, 64.0, 96.0, 128.0]);
    });
}
