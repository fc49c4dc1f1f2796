//! Ops as a user declares them, with plain references.

use opinfo_core::{DType, Family, Limit, OpInfo, Tensor};

use crate::setup::{Host, Setup, ideal, is_selected};

/// Each op has the name of the test kernel that computes it.
pub fn own_ops() -> Vec<Setup> {
    fn logistic(x: f64) -> f64 {
        1.0 / (1.0 + (-x).exp())
    }
    fn log_sum_exp(row: &[f64]) -> f64 {
        let peak = row.iter().copied().fold(f64::MIN, f64::max).min(f64::MAX);
        peak + row.iter().map(|x| (x - peak).exp()).sum::<f64>().ln()
    }
    fn softmax(row: &[f64]) -> Vec<f64> {
        let peak = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = row.iter().map(|x| (x - peak).exp()).sum();
        row.iter().map(|x| (x - peak).exp() / total).collect()
    }
    fn running_sums(row: &[f64]) -> Vec<f64> {
        let mut total = 0.0;
        row.iter().map(|x| (total += x, total).1).collect()
    }
    let infos = [
        OpInfo::unary("exp", f64::exp),
        OpInfo::unary("tanh", f64::tanh),
        OpInfo::unary("silu", |x| x * logistic(x)),
        OpInfo::unary("gelu", |x| x * (0.5 + 0.5 * libm::erf(x / 2f64.sqrt()))),
        OpInfo::binary("mul", |a, b| a * b),
        OpInfo::binary("swiglu", |a, b| a * logistic(a) * b),
        OpInfo::reduction("sum", |row| row.iter().sum()),
        OpInfo::reduction("mean", |row| row.iter().sum::<f64>() / row.len() as f64),
        OpInfo::reduction("length", |row| row.iter().map(|x| x * x).sum::<f64>().sqrt()),
        OpInfo::reduction("logsumexp", log_sum_exp),
        OpInfo::rowwise("softmax", softmax),
        OpInfo::rowwise("cumsum", running_sums),
    ];
    infos.into_iter().chain(own_ops_with_cases()).map(Setup::new).filter(is_selected).collect()
}

pub fn own_ops_with_cases() -> [OpInfo<Host>; 2] {
    const DERIVED: [Family; 3] = [Family::Exact, Family::Range, Family::Special];
    let matmul = OpInfo::new("matmul")
        .samples(|samples| {
            samples.basic("small").operand("input", [3, 5]).operand("other", [5, 7]);
            samples.basic("deep").operand("input", [2, 200]).operand("other", [200, 3]);
            samples.derive(DERIVED);
        })
        .reference(|args| {
            let (a, b) = (args["input"].to_f64(), args["other"].to_f64());
            let (rows, &[depth, width]) = (args["input"].shape()[0], args["other"].shape()) else {
                panic!("the operands are not matrices")
            };
            let term = |at: usize, k| a[at / width * depth + k] * b[k * width + at % width];
            let values = (0..rows * width).map(|at| (0..depth).map(|k| term(at, k)).sum::<f64>());
            Tensor::from_scalars(DType::F64, &[rows, width], values)
        });
    let layer_norm = OpInfo::new("layer_norm")
        .samples(|samples| {
            let case = samples.basic("rows").operand("input", [4, 9]).operand("weight", [9]);
            case.attr("axis", 1).attr("eps", 1e-3);
            samples.derive(DERIVED);
        })
        .reference(|args| {
            let (input, weight) = (args["input"].to_f64(), args["weight"].to_f64());
            let width: usize = args["input"].shape()[args.size("axis")..].iter().product();
            let count = width as f64;
            let values = input.chunks(width).flat_map(|row| {
                let mean = row.iter().sum::<f64>() / count;
                let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
                let deviation = (variance + args.float("eps")).sqrt();
                row.iter().zip(weight.iter().cycle()).map(move |(x, w)| (x - mean) / deviation * w)
            });
            Tensor::from_scalars(DType::F64, args["input"].shape(), values)
        });
    [matmul, layer_norm]
}

#[test]
fn an_invalid_case_that_a_limit_mends_is_not_sent() {
    let peak = OpInfo::reduction("peak", |row| row.iter().copied().fold(f64::MIN, f64::max));
    let setup = Setup::new(peak.limit(Limit::last_axis("axis")));
    let setup = setup.only(&[Family::Basic, Family::Invalid]);
    let cell = setup.probe(DType::F32, ideal);
    assert_eq!(cell.findings, []);
}
