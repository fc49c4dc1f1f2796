use burn::tensor::Tensor;
use burn::tensor::module::linear;
use opinfo::{Limit, ops};

use super::{Args, binding, float, optional};
use crate::Burn;
use crate::erased::{HIGHEST_RANK, with_kind, with_rank};
use crate::value::Value;

/// How many sweeps `svd` may take for each singular value. LAPACK allows as many.
const SWEEPS: usize = 30;

opinfo::register! { Burn:
    binding(ops::DOT, |args| {
        let input = args["input"].take();
        with_kind!(input.kind, K in [Float, Int] => {
            Value::from(input.typed::<1, K>().dot(args["other"].typed())).dropping(&[0])
        })
    }),
    binding(ops::OUTER, |args| {
        let input = args["input"].take();
        with_kind!(input.kind, K in [Float, Int] => {
            Value::from(burn_linalg::outer::<1, 2, K>(input.typed(), args["other"].typed()))
        })
    }),
    // None of burn's products takes a vector on the left.
    binding(ops::MATMUL, matmul).limit(Limit::rank("input", 2..=HIGHEST_RANK)),
    bind!(LINEAR, [Float], |input; args| linear(input, weight(args), optional(args, "bias"))),
    bind!(CROSS, [Float], |input, other| input.cross(other, D - 1)),
    binding(ops::TRACE, |args| Value::from(burn_linalg::trace::<2, 1>(float(args, "input"))).dropping(&[0])),
    // A batch with one axis stands for all, since each rank is compiled apart.
    binding(ops::DET, |args| burn_linalg::det::<3, 2, 1>(float(args, "input")))
        .limit(Limit::rank("input", 3..=3)),
    binding(ops::LU, |args| {
        let (p, l, u) = burn_linalg::lu::<3, 2>(float(args, "input"));
        Vec::from([p, l, u].map(Value::from))
    })
    .limit(Limit::rank("input", 3..=3)),
    binding(ops::SVD, |args| {
        let (u, values, vh) = burn_linalg::svd::<3, 2>(float(args, "input"), SWEEPS);
        vec![Value::from(u), values.into(), vh.into()]
    })
    .limit(Limit::rank("input", 3..=3)),
    binding(ops::DIAGONAL, |args| {
        let input = args["input"].take();
        with_kind!(input.kind, K in [Float, Int] => {
            Value::from(burn_linalg::diag::<3, 2, K>(input.typed()))
        })
    })
    .limit(Limit::rank("input", 3..=3))
    .limit(Limit::fixed("offset", 0)),
    binding(ops::EINSUM, einsum),
    binding(ops::QR, |args| burn_linalg::qr::<3>(float(args, "input"), true))
        .limit(Limit::rank("input", 3..=3)),
}

fn einsum(args: &Args) -> Value {
    let (operands, equation) =
        (["input", "other"].map(|name| args[name].take()), args.text("equation"));
    let rank = equation.split_once("->").map_or(0, |(_, letters)| letters.len());
    with_kind!(operands[0].kind, K in [Float, Int] => {
        let operands = operands.map(|x| with_rank!(x.rank, D => x.typed::<D, K>().into()));
        let result: Value = with_rank!(rank.max(1), D => Tensor::<D, K>::einsum(equation, operands).into());
        result.dropping(if rank == 0 { &[0] } else { &[] })
    })
}

fn matmul(args: &Args) -> Value {
    let (input, other) = (args["input"].take(), args["other"].take());
    with_kind!(input.kind, K in [Float, Int] => {
        with_rank!(input.rank.max(other.rank), D in [2, 3, 4, 5] => match other.rank {
            1 => burn_linalg::matvec::<D, { D - 1 }, K>(input.typed(), other.unsqueezed()).into(),
            _ => input.unsqueezed::<D, K>().matmul(other.unsqueezed()).into(),
        })
    })
}

/// burn takes the weight as [in, out]. Its own `LinearLayout::Col` gives the same transposed view.
fn weight(args: &Args) -> Tensor<2> {
    float(args, "weight").transpose()
}
