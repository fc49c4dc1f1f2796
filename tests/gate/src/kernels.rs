//! The mock library's kernels, which compute the right answer and then spoil it as the script says.

use std::cmp::Ordering;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use opinfo::DType::{BF16, F32, F64, I64};
use opinfo::{Args, Tensor};

use crate::backend::{Error, Mock};
use crate::script::Script;

pub type Kernel = fn(&Script, &Args<'_, Mock>) -> Result<Tensor, Error>;

pub fn copy(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    behave(script.behaviour(args, args.dtype().name()), &args["input"])
}

/// The behaviour `absent` gives no gradient and no error.
pub fn copy_backward(
    script: &Script,
    args: &Args<'_, Mock>,
    upstream: &Tensor,
) -> Result<Vec<Option<Tensor>>, Error> {
    Ok(vec![match script.behaviour(args, &format!("backward/{}", args.dtype())) {
        "absent" => None,
        behaviour => Some(behave(behaviour, upstream)?),
    }])
}

pub fn abs(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let input = copy(script, args)?;
    let values: Vec<f64> = input.to_f64().into_iter().map(f64::abs).collect();
    Ok(Tensor::from_f64(input.dtype(), input.shape(), &values)?)
}

pub fn cube(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let input = copy(script, args)?;
    let values: Vec<f64> = input.to_f64().into_iter().map(|x| x.powi(3)).collect();
    Ok(Tensor::from_f64(input.dtype(), input.shape(), &values)?)
}

pub fn peak_of(row: &[f64]) -> f64 {
    row.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

pub fn centred(row: &[f64]) -> Vec<f64> {
    row.iter().map(|x| x - peak_of(row)).collect()
}

pub fn peak(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let input = copy(script, args)?;
    let (width, outer) = rows(&input, args)?;
    let peaks: Vec<f64> = input.to_f64().chunks(width).map(peak_of).collect();
    let kept: &[usize] = if args.flag("keepdim") { &[1] } else { &[] };
    Ok(Tensor::from_f64(input.dtype(), [outer, kept].concat(), &peaks)?)
}

pub fn centre(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let input = copy(script, args)?;
    let values: Vec<f64> = input.to_f64().chunks(rows(&input, args)?.0).flat_map(centred).collect();
    Ok(Tensor::from_f64(input.dtype(), input.shape(), &values)?)
}

/// The length of the last axis, and the lengths of the other axes.
fn rows<'a>(input: &'a Tensor, args: &Args<'_, Mock>) -> Result<(usize, &'a [usize]), Error> {
    match input.shape().split_last() {
        Some((&width, outer)) if width > 0 && args.size("axis") == outer.len() => {
            Ok((width, outer))
        }
        _ => Err("there are no rows".into()),
    }
}

/// Promotes floats as PyTorch does. The behaviour `unpromoted` keeps the dtype of `input`, and
/// `garbage` reads the bytes of `other` in that dtype.
pub fn add(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let (input, other) = (&args["input"], &args["other"]);
    let (a, b) = (input.dtype(), other.dtype());
    let cell = if a == b { a.to_string() } else { format!("{a},other={b}") };
    let promoted = match a.size().cmp(&b.size()) {
        Ordering::Equal if a != b => F32,
        Ordering::Less => b,
        _ => a,
    };
    let (other, dtype) = match script.behaviour(args, &cell) {
        "unpromoted" => (other.clone(), a),
        "garbage" => (Tensor::from_bytes(a, other.shape(), other.bytes())?, promoted),
        behaviour => (behave(behaviour, other)?, promoted),
    };
    let sums: Vec<f64> = input.to_f64().iter().zip(other.to_f64()).map(|(x, y)| x + y).collect();
    Ok(Tensor::from_f64(dtype, input.shape(), &sums)?)
}

pub fn embedding(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let indices = &args["indices"];
    let cell = match indices.dtype() {
        I64 => args.dtype().to_string(),
        other => format!("{},index={other}", args.dtype()),
    };
    let weight = behave(script.behaviour(args, &cell), &args["weight"])?;
    let (&[count, width], table) = (weight.shape(), weight.to_f64()) else {
        return Err("the weight is not a matrix".into());
    };
    let mut rows = Vec::new();
    for index in indices.to_f64() {
        if !(0.0..count as f64).contains(&index) {
            return Err("there is no such row".into());
        }
        rows.extend(&table[index as usize * width..][..width]);
    }
    Ok(Tensor::from_f64(weight.dtype(), [indices.shape(), &[width]].concat(), &rows)?)
}

pub fn cast(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let (input, to) = (&args["input"], args.target("to"));
    let behaviour = script.behaviour(args, &format!("{},to={to}", args.dtype()));
    behave(behaviour, &Tensor::from_f64(to, input.shape(), &input.to_f64())?)
}

/// Accumulates in f64, except that bf16 accumulates in bf16 and is therefore imprecise.
pub fn sum(script: &Script, args: &Args<'_, Mock>) -> Result<Tensor, Error> {
    let input = behave(script.behaviour(args, args.dtype().name()), &args["input"])?;
    let (shape, axes) = (input.shape(), args.sizes("axes"));
    if (0..shape.len()).filter(|axis| axes.contains(axis)).count() < axes.len() {
        return Err("an axis is repeated, or is not there".into());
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

/// Turns the right answer into what a kernel with this behaviour does.
fn behave(behaviour: &str, right: &Tensor) -> Result<Tensor, Error> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let wrong_if = |holds: fn(usize) -> bool| {
        behave(if holds(CALLS.fetch_add(1, Relaxed)) { "wrong" } else { "right" }, right)
    };
    match behaviour {
        "right" => Ok(right.clone()),
        "widen" => Ok(Tensor::from_f64(F64, right.shape(), &right.to_f64())?),
        "refuse" => Err("this dtype is not implemented".into()),
        "refuse-with-reason" => Err("the width of input must be a multiple of 4".into()),
        "assert" => {
            assert_eq!(right.len(), usize::MAX);
            Ok(right.clone())
        }
        "spoil" => {
            crate::backend::IS_SPOILED.store(true, Relaxed);
            Err("an index is out of range".into())
        }
        "wrong" => Ok(Tensor::from_f64(right.dtype(), right.shape(), &vec![0.0; right.len()])?),
        "imprecise" => edited(right, |_, value| value * (1.0 + 1e-4)),
        "last-plus-1" => edited(right, |is_last, value| value + f64::from(is_last)),
        "last-plus-2" => edited(right, |is_last, value| value + 2.0 * f64::from(is_last)),
        "last-plus-99" => edited(right, |is_last, value| value + 99.0 * f64::from(is_last)),
        "all-plus-1" => edited(right, |_, value| value + 1.0),
        "garbage" => edited(right, |_, _| 1e30),
        "infinite" => edited(right, |_, _| f64::INFINITY),
        "as-f64" => Ok(Tensor::from_f64(F64, right.shape(), &right.to_f64())?),
        "zeros-as-f64" => behave("as-f64", &behave("wrong", right)?),
        "wrong-the-first-time" => wrong_if(|earlier_calls| earlier_calls == 0),
        "wrong-the-second-time" => wrong_if(|earlier_calls| earlier_calls == 1),
        "wrong-but-the-first-time" => wrong_if(|earlier_calls| earlier_calls > 0),
        "panic" => todo!(),
        "crash" => std::process::abort(),
        "hang" => hang(),
        "print-escapes" => {
            println!("\x1b[2Jcleared\n::error::injected");
            panic!("<b>|\"reset\"\x1bc")
        }
        _ => panic!("unknown behaviour {behaviour}"),
    }
}

pub fn hang() -> ! {
    if let Some(file) = std::env::var_os("MOCK_HANGING") {
        std::fs::write(file, format!("{}\n", std::process::id())).unwrap();
    }
    loop {
        std::thread::park();
    }
}

/// Maps each element. The first argument of `change` says whether the element is the last one.
fn edited(right: &Tensor, change: fn(bool, f64) -> f64) -> Result<Tensor, Error> {
    let values =
        (1..).zip(right.to_f64()).map(|(count, value)| change(count == right.len(), value));
    Ok(Tensor::from_f64(right.dtype(), right.shape(), &Vec::from_iter(values))?)
}
