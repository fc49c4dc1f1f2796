//! A library whose ops are described by dimensions and formulas, as a user's own kernels are.
//!
//! `MOCK_OPS` lists the ops. An option after an op's name, as in `linear +tail`, plants a fault.

mod fused;
mod in_place;
mod mistakes;
mod quantized;
mod shared;

use std::process::ExitCode;

use opinfo::DType::{BF16, F16, F32};
use opinfo::{Args, DType, Host, OpInfo, Tensor};

use crate::backend::Error;
use crate::script::{self, Script};

const FLOATS: [DType; 3] = [F16, BF16, F32];

opinfo::register! { Host: ..script::all().iter().map(op) }

pub fn main(backend: &str) -> ExitCode {
    match backend {
        "host" => opinfo::main(Host::new("mock", "1.2.3")),
        _ => opinfo::main(shared::Shared),
    }
}

fn op(script: &Script) -> OpInfo<Host> {
    let fault = fault(script);
    match script.name.as_str() {
        "linear" => fused::linear(fault),
        "swiglu" => fused::swiglu(),
        "pooled" => fused::pooled(),
        "newest" => fused::newest(),
        "lookup" => fused::lookup(),
        "quantize" => quantized::quantize(fault),
        "dequantize" => quantized::dequantize(fault),
        "route" => quantized::route(fault),
        "add_norm" => in_place::add_norm(fault),
        "relu_into" => in_place::relu_into(fault),
        _ => mistakes::op(fault),
    }
}

fn fault(script: &Script) -> &'static str {
    script.options().next().unwrap_or_default().to_owned().leak()
}

/// The elements of an operand, for a kernel that computes in f32 and refuses all but `FLOATS`.
fn floats(args: &Args<'_, Host>, name: &str) -> Result<Vec<f32>, Error> {
    match FLOATS.contains(&args.dtype()) {
        true => Ok(args[name].to_f64().into_iter().map(|x| x as f32).collect()),
        false => Err("it has no kernel for this dtype".into()),
    }
}

fn rounded(
    dtype: DType,
    shape: &[usize],
    values: impl IntoIterator<Item = f32>,
) -> Result<Tensor, Error> {
    Ok(Tensor::from_f64(dtype, shape, &Vec::from_iter(values.into_iter().map(f64::from)))?)
}

/// The row and the column of each element of a matrix.
fn grid(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

fn matrix(tensor: &Tensor) -> [usize; 2] {
    tensor.shape().try_into().unwrap()
}
