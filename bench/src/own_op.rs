//! A gate of one own op with a plain reference. Its sample is a square of `BENCH_SIDE` rows.
//!
//! `own_op_worker.py` is the same in Python.

use opinfo::DType::{F32, F64};
use opinfo::{Host, Tensor};

opinfo::register! { Host:
    OpInfo::new("swiglu")
        .dtypes("cpu", [F32, F64])
        .samples(|samples| {
            let side = std::env::var("BENCH_SIDE").ok().and_then(|side| side.parse().ok());
            let shape = [side.expect("BENCH_SIDE is a number"); 2];
            samples.basic("square").operand("gate", shape).operand("up", shape);
        })
        .reference(|args| {
            let values = swiglu(&args["gate"], &args["up"]);
            Tensor::new(args["gate"].shape(), &values).expect("one value for each gate")
        })
        .run(|args| {
            let (gate, up) = (&args["gate"], &args["up"]);
            if ![F32, F64].contains(&gate.dtype()) {
                return Err(format!("swiglu does not take {}", gate.dtype()).into());
            }
            Ok(Tensor::from_f64(gate.dtype(), gate.shape(), &swiglu(gate, up))?)
        })
}

fn swiglu(gate: &Tensor, up: &Tensor) -> Vec<f64> {
    let pairs = gate.to_f64().into_iter().zip(up.to_f64());
    pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up).collect()
}

fn main() -> std::process::ExitCode {
    opinfo::main(Host::new("own", "1.0"))
}
