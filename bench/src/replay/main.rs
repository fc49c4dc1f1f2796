//! A library that is always right and does next to nothing: it looks its answers up.
//!
//! ```sh
//! export REPLAY_FILE=/tmp/answers OPINFO_CLAIMS=/tmp/claims.toml OPINFO_FAMILIES=basic
//! replay --record               # for these OPINFO_FAMILIES, OPINFO_DTYPES and OPINFO_EFFORT
//! OPINFO_BLESS=claims replay
//! replay                        # the gate, which is what is timed
//! ```
//!
//! `REPLAY_COPIES=10` registers each op ten times, as variants that share its recorded answers.

mod answers;
mod backend;
mod record;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, iter};

use opinfo::OpInfo;
use opinfo::ops::*;

use crate::backend::Replay;

/// The ops that the benchmark compares with PyTorch's loop. `bench/scope.py` lists the same.
#[rustfmt::skip]
const OPS: &[StandardOp] = &[
    ABS, NEG, SQRT, EXP, LOG, SIN, COS, TANH, ERF, FLOOR, CEIL, ROUND, RELU, GELU, SILU, SIGMOID,
    ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, EQ, LT, WHERE,
    SUM, MEAN, AMAX, ARGMAX, CUMSUM, SOFTMAX, LOG_SOFTMAX, SORT,
    MATMUL, LINEAR, CONV1D, CONV2D, MAX_POOL2D, AVG_POOL2D,
    BATCH_NORM, INSTANCE_NORM, LAYER_NORM, GROUP_NORM,
    EMBEDDING, GATHER, INDEX_SELECT, CAST, CAT,
];

opinfo::register! { Replay: ..OPS.iter().flat_map(|&op| copies(op)) }

fn copies(op: StandardOp) -> impl Iterator<Item = OpInfo<Replay>> {
    let count = env::var("REPLAY_COPIES")
        .map_or(1, |text| text.parse().expect("REPLAY_COPIES is a number"));
    let variants = (1..count).map(move |copy| backend::bind(op).variant(&format!("copy{copy}")));
    iter::once(backend::bind(op)).chain(variants)
}

fn main() -> ExitCode {
    let Some(file) = env::var_os("REPLAY_FILE").map(PathBuf::from) else {
        eprintln!("error: set REPLAY_FILE to the file of recorded answers");
        return ExitCode::from(2);
    };
    if env::args_os().nth(1).is_none_or(|word| word != "--record") {
        return opinfo::main(Replay { file });
    }
    match record::record(OPS, &file) {
        Ok(samples) => {
            println!("{samples}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
