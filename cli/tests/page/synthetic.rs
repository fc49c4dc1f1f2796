//! The synthetic result files that the Python tests load by name. They are built here, since the
//! tests of the other reports share the builders in `runs`.

use opinfo_core::DType;
use serde_json::{Value, json};

use crate::runs::{hostile, run, toy};

pub fn results() -> Vec<(&'static str, Value)> {
    vec![
        ("toy", toy()),
        ("hostile", hostile()),
        ("empty", run("empty", "1", &[])),
        ("one_cell", run("small", "1", &["exp f32"])),
        ("two_casts", run("casts", "1", &["cast c64,to=c128", "cast c64,to=f32"])),
        ("without_sum", without_sum()),
        ("long", long()),
        ("large", large()),
    ]
}

/// A part of a run, which left out `sum`. All of its cells are right.
fn without_sum() -> Value {
    let mut other = run("other", "2", &["conv2d bf16", "conv2d f32", "exp bf16", "exp f32"]);
    other["missing"] = json!(["cpu::sum"]);
    other
}

/// Enough ops that every view has to be scrolled.
fn long() -> Value {
    let cells = |op| [format!("op{op:02} f32"), format!("op{op:02} f16 wrong/basic")];
    run_of_lines("long", (0..90).flat_map(cells).collect())
}

/// As large as a real backend: 150 ops with 11,250 cells, most of them refused, and 2,250 findings
/// whose texts all differ.
fn large() -> Value {
    let dtypes = &DType::ALL[..15];
    let line = |number: usize| {
        let (op, role, dtype) = (number / 75, number / 15 % 5, dtypes[number % 15]);
        let other = if role == 0 { String::new() } else { format!(",other={}", dtypes[role]) };
        let outcome = ["wrong/basic wrong/long", "", "", "refused"][(number % 10).min(3)];
        format!("op{op} {dtype}{other} {outcome}")
    };
    let mut large = run_of_lines("large", (0..11_250).map(line).collect());
    let cells = large["cells"].as_array_mut().unwrap();
    for (number, cell) in cells.iter_mut().enumerate().step_by(10) {
        for (index, finding) in cell["findings"].as_array_mut().unwrap().iter_mut().enumerate() {
            finding["message"] = format!("got {number:040}, expected {index:040}").into();
            finding["smallest"] = format!("[{number:040}, {index:040}]").into();
        }
    }
    large
}

fn run_of_lines(backend: &str, lines: Vec<String>) -> Value {
    run(backend, "1", &Vec::from_iter(lines.iter().map(String::as_str)))
}
