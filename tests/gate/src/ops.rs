//! The puppet's ops. `sum` and `cast` are the standard ones, and any other name copies its input.

use std::any::TypeId;

use opinfo::__private::{Registration, erase, inventory};
use opinfo::DType::{BF16, F16, F32, F64};
use opinfo::{Args, Family, OpInfo, Samples, Tensor, ops};

use crate::script::{self, Script};
use crate::{Error, Puppet};

// `register!` takes a fixed number of ops, so this is what it expands to.
inventory::submit! {
    Registration {
        backend: TypeId::of::<Puppet>,
        build: || erase(script::all().into_iter().map(op).collect()),
        place: (file!(), line!()),
        package: None,
        package_dir: None,
    }
}

fn op(script: Script) -> OpInfo<Puppet> {
    let (name, variant) = script.name.split_once('.').unwrap_or((&script.name, ""));
    let rules = script.clone();
    let info = match name {
        "sum" => OpInfo::standard(ops::SUM).run(move |args| sum(&rules, args)),
        "cast" => OpInfo::standard(ops::CAST).run(move |args| cast(&rules, args)),
        _ => OpInfo::new(name).samples(samples).run(move |args| copy(&rules, args)),
    };
    let info = if variant.is_empty() { info } else { info.variant(variant) };
    let is_judged = !matches!(name, "sum" | "cast" | "unjudged");
    let info = if is_judged { info.reference(|args| args["input"].clone()) } else { info };
    script.options().fold(info, |info, option| with_option(info, option, script.clone()))
}

fn with_option(info: OpInfo<Puppet>, option: &str, script: Script) -> OpInfo<Puppet> {
    match option {
        "code" => info.dtypes("cpu", [F32, F64]),
        "code-casts" => info.mixed("cpu", [F32], "to", [F64]),
        "code-on-cpv" => info.dtypes("cpv", [F32]),
        "skip" => info.skip("cpu", [F16], "too slow"),
        "bad-tolerance" => info.tolerance(F32, opinfo::Tolerance::absolute(-1.0)),
        "bad-samples" => info.samples(|_| panic!("no samples today")),
        "bad-reference" => info.reference(|_| -> Tensor { panic!("no answer today") }),
        "backward" => info.run_backward(move |args, upstream| {
            let cell = format!("backward/{}", args.dtype());
            let gradient = perform(script.act(args.device(), &cell, args.text("name")), upstream)?;
            Ok(vec![Some(gradient)])
        }),
        _ => panic!("unknown option {option}"),
    }
}

/// `small` and `wide` are basic, `a` to `f` are long, and `unit` is a shape.
fn samples(samples: &mut Samples<'_>) {
    let mut add = |family, name: &str, shape: [usize; 2]| {
        samples.add(family, name).operand_within("input", shape, 1.0..=4.0).attr("name", name);
    };
    add(Family::Basic, "small", [2, 3]);
    add(Family::Basic, "wide", [3, 5]);
    add(Family::Shape, "unit", [1, 1]);
    for (extra, name) in ["a", "b", "c", "d", "e", "f"].into_iter().enumerate() {
        add(Family::Long, name, [1, 20 + extra]);
    }
}

fn copy(script: &Script, args: &Args<'_, Puppet>) -> Result<Tensor, Error> {
    perform(script.act(args.device(), args.dtype().name(), args.text("name")), &args["input"])
}

fn cast(script: &Script, args: &Args<'_, Puppet>) -> Result<Tensor, Error> {
    let (input, to) = (&args["input"], args.target("to"));
    let act = script.act(args.device(), &format!("{},to={to}", args.dtype()), "");
    perform(act, &Tensor::from_f64(to, input.shape(), &input.to_f64())?)
}

/// Accumulates in f64, but in bf16 for that dtype.
fn sum(script: &Script, args: &Args<'_, Puppet>) -> Result<Tensor, Error> {
    let input = perform(script.act(args.device(), args.dtype().name(), ""), &args["input"])?;
    let (shape, axes) = (input.shape(), args.sizes("axes"));
    if axes.iter().any(|&axis| axis >= shape.len()) {
        return Err("no such axis".into());
    }
    let kept = |axis: usize| if axes.contains(&axis) { 1 } else { shape[axis] };
    let mut sums = vec![0.0; (0..shape.len()).map(kept).product()];
    for (position, value) in input.to_f64().into_iter().enumerate() {
        let (mut rest, mut target, mut stride) = (position, 0, 1);
        for axis in (0..shape.len()).rev() {
            target += rest % shape[axis] % kept(axis) * stride;
            (rest, stride) = (rest / shape[axis], stride * kept(axis));
        }
        sums[target] += value;
        if input.dtype() == BF16 {
            sums[target] = opinfo::half::bf16::from_f32(sums[target] as f32).to_f64();
        }
    }
    let left = (0..shape.len()).filter(|axis| args.flag("keepdim") || !axes.contains(axis));
    Ok(Tensor::from_f64(input.dtype(), left.map(kept).collect::<Vec<_>>(), &sums)?)
}

fn perform(act: &str, right: &Tensor) -> Result<Tensor, Error> {
    match act {
        "right" => Ok(right.clone()),
        "refuse" => Err("this dtype is not implemented".into()),
        "wrong" => Ok(Tensor::from_f64(right.dtype(), right.shape(), &vec![0.0; right.len()])?),
        "panic" => todo!(),
        "crash" => std::process::abort(),
        "hang" => loop {
            std::thread::park();
        },
        "shout" => {
            println!("\x1b[2Jcleared\n::error::injected");
            panic!("<b>|\"reset\"\x1bc")
        }
        _ => panic!("unknown act {act}"),
    }
}
