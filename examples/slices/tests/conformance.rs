//! The gate of one kernel that works on slices. Its claim, `.dtypes(..)`, is in the code.

use opinfo::{DType::F32, Host, Limit, Tensor, ops};

fn softmax(row: &[f32]) -> impl Iterator<Item = f32> {
    let max = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let total: f32 = row.iter().map(|x| (x - max).exp()).sum();
    row.iter().map(move |x| (x - max).exp() / total)
}

opinfo::register! { Host:
    OpInfo::standard(ops::SOFTMAX)
        .dtypes("cpu", [F32])
        // The kernel cannot be asked for any axis but the last.
        .limit(Limit::last_axis("axis"))
        .run(|args| {
            let input = &args["input"];
            let width = input.shape()[args.size("axis")].max(1);
            let output: Vec<f32> = input.as_slice()?.chunks(width).flat_map(softmax).collect();
            Ok(Tensor::new(input.shape(), &output)?)
        })
}

fn main() -> std::process::ExitCode {
    opinfo::main(Host::new("slices", env!("CARGO_PKG_VERSION")))
}
