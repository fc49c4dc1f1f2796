//! Ops that are described by dimensions and a formula, and every step that a formula can take.

use opinfo::DType::{F32, I8, I32};
use opinfo::{Access, Array, Dimension, Host, Lengths, OpInfo, Operand, Operands, Output, Tensor};

use crate::host::SIM;

opinfo::register! { Host:
    OpInfo::new("accumulate")
        .dimensions([Dimension::spatial("length")])
        .operand(Operand::new("total", "length").access(Access::ReadWrite))
        .operand(Operand::new("before", "length").access(Access::Write))
        .operand(Operand::new("term", "length").access(Access::Read).finite())
        .few_shapes()
        .formula(|args: &Operands<Array>| (&args["total"] + &args["term"], args["total"].clone()))
        .dtypes(SIM, [F32])
        .run_mut(["total", "before"], |args, [total, before]| {
            *before = total.clone();
            let terms = args["term"].as_slice::<f32>()?;
            total.as_mut_slice::<f32>()?.iter_mut().zip(terms).for_each(|(sum, x)| *sum += x);
            Ok(())
        }),
    OpInfo::new("parts")
        .dimensions([
            Dimension::batch("rows").at_most("scores"),
            Dimension::reduced("scores").at_least(1).multiple_of(1).one_of(1..=40),
            Dimension::channel("lead"),
        ])
        .operand(Operand::new("input", "scores").within(1.0..=4.0).constant())
        .operand(Operand::new("steps", "lead..").dtype(I8))
        .operand(Operand::indices("picks", "rows", "scores"))
        .operand(Operand::mask("valid", "rows").optional())
        .output(Output::new("rows"))
        .output(Output::new("k").dtype(I32).points_into("input", 0))
        .output(Output::shaped_by(shape_of_steps).dtype(I8).within_one_step())
        .attr("k", 1)
        .samples(|samples| _ = samples.basic("wide").length("scores", 20))
        .formula(|args| {
            let least = args["input"].argsort(0).narrow(0, 0, args.size("k"));
            (args["input"].index_select(0, &args["picks"]), least, args["steps"].clone())
        })
        .dtypes(SIM, [F32])
        .run(|args| {
            let input = args["input"].as_slice::<f32>()?;
            let least = (0..input.len()).min_by(|&a, &b| input[a].total_cmp(&input[b]));
            let picked = args["picks"].map(|at: i64| input[at as usize])?;
            Ok((picked, Tensor::new([1], &[least.ok_or("no scores")? as i32])?, args["steps"].clone()))
        }),
}

fn shape_of_steps(lengths: &Lengths<'_>) -> Vec<usize> {
    assert_eq!(lengths.of("lead"), lengths.group("lead").iter().product::<usize>());
    lengths.group("lead").to_vec()
}

/// Checks each step of a formula on a small example.
pub fn check() {
    let x = Array::new([2, 2], &[0.25, 0.5, -0.5, 0.75]);
    let gives = |array: Array, values: &[f64]| {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9;
        let found = array.values();
        assert!(found.len() == values.len() && found.iter().zip(values).all(is_near), "{array:?}");
    };
    type Step = (fn(&Array) -> Array, fn(f64) -> f64);
    let steps: [Step; 30] = [
        (Array::detach, |x| x),
        (Array::square, |x| x * x),
        (Array::recip, f64::recip),
        (Array::abs, f64::abs),
        (Array::exp, f64::exp),
        (Array::exp2, f64::exp2),
        (Array::expm1, f64::exp_m1),
        (Array::ln, f64::ln),
        (Array::log2, f64::log2),
        (Array::log10, f64::log10),
        (Array::log1p, f64::ln_1p),
        (Array::sin, f64::sin),
        (Array::cos, f64::cos),
        (Array::tan, f64::tan),
        (Array::asin, f64::asin),
        (Array::acos, f64::acos),
        (Array::atan, f64::atan),
        (Array::sinh, f64::sinh),
        (Array::cosh, f64::cosh),
        (Array::tanh, f64::tanh),
        (Array::asinh, f64::asinh),
        (|x| (x + 1.0).acosh(), |x| (x + 1.0).acosh()),
        (Array::atanh, f64::atanh),
        (|x| x.erfinv().erf() - x.erfinv().erfc(), |x| 2.0 * x - 1.0),
        (|x| (x + 1.0).lgamma() - x.lgamma(), f64::ln),
        (Array::sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
        (|x| x.sqrt() / x.rsqrt(), |x| x),
        (|x| x.floor() + x.round(), |x| x.floor() + x.round()),
        (|x| x.pow(3.0).or(x * x * x), |x| x.powi(3)),
        (|x| x.piecewise(1.0, -x, x - 2.0), |x| -x),
    ];
    for (step, plain) in steps {
        gives(step(&Array::new([], &[0.75])), &[plain(0.75)]);
    }
    gives(
        Array::select(&x.less_than(0.0), 9.0, x.greater_than(0.3) + x.equal_to(0.5)),
        &[0.0, 2.0, 9.0, 1.0],
    );
    gives(x.maximum(0.0).minimum(0.6).clamp(0.1, 1.0), &[0.25, 0.5, 0.1, 0.6]);
    gives(x.matmul(&x.transpose(0, 1)), &[0.3125, 0.25, 0.25, 0.8125]);
    gives(
        x.permute([1, 0]).reshape([4]).unsqueeze(0).squeeze([0]).flip(0),
        &[0.75, 0.5, -0.5, 0.25],
    );
    gives(x.gather(0, &x.argsort(0)), &[-0.5, 0.5, 0.25, 0.75]);
    gives(
        Array::concat(&[&x.sum([1]), &x.mean([1]), &x.prod(1)], 1),
        &[0.75, 0.375, 0.125, 0.25, 0.125, -0.375],
    );
    gives((x.max([0, 1]) - x.min([0, 1])).broadcast_to([1, 2]).cumsum(1), &[1.25, 2.5]);
    gives(x.softmax(1).ln() + x.logsumexp([1]), &x.values());
    gives(x.log_softmax(1).exp().sum([1]), &[1.0, 1.0]);
    assert_eq!((x.shape(), x.rank()), (&[2, 2][..], 2));
}
