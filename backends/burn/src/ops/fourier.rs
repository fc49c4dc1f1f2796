//! burn has no complex dtype, so its transforms take real operands and give two parts.

use burn::tensor::Tensor;
use burn_signal::{StftOptions, cfft, rfft, stft};
use opinfo::{Limit, ops};

use super::{Args, Binding, binding, float};
use crate::Burn;

opinfo::register! { Burn:
    of_rows(bind!(FFT, [Float], |input| {
        let (real, imaginary) = cfft(input.clone(), input.zeros_like(), D - 1, None);
        Tensor::stack::<{ D + 1 }>(vec![real, imaginary], D)
    })),
    of_rows(bind!(RFFT, [Float], |input| {
        let (real, imaginary) = rfft(input, D - 1, None);
        Tensor::stack::<{ D + 1 }>(vec![real, imaginary], D)
    })),
    binding(ops::STFT, short_time),
}

/// burn takes any axis, but only a length that is a power of two. A constraint can say that only of
/// a fixed axis.
fn of_rows(binding: Binding) -> Binding {
    binding.limit(Limit::last_axis("axis")).limit(Limit::fixed("norm", "backward"))
}

fn short_time(args: &Args) -> Tensor<4> {
    let window = float::<1>(args, "window");
    let options = StftOptions {
        hop_length: args.size("hop"),
        center: args.flag("center"),
        onesided: args.flag("onesided"),
        ..StftOptions::new(window.dims()[0])
    };
    stft(float(args, "input"), Some(window), options).swap_dims(1, 2)
}
