//! A kernel that rounds the reference once is `ok` in every cell.

use opinfo_core::ops::STANDARD;
use opinfo_core::{Cell, DType, Family, Pass, Status};
use rayon::prelude::*;

use crate::setup::{Setup, ideal, report, standard_ops};

fn cells(pass: Pass) -> Vec<Cell> {
    let of_op = |setup: &Setup| {
        let mut setup = setup.clone();
        setup.options.families = Family::USUAL.to_vec();
        let is_costly =
            ["convolution", "pooling", "attention"].contains(&setup.declaration.op.group);
        setup.options.quick = is_costly || pass == Pass::Backward;
        let (prober, signatures) =
            (setup.prober_up_to(LARGEST), setup.declaration.op.signatures(pass));
        let cell = |signature| Setup::probe_with(&prober, pass, signature, ideal);
        signatures.par_iter().map(cell).collect::<Vec<_>>()
    };
    standard_ops().par_iter().flat_map(of_op).collect()
}

/// The most elements in a sample here. Larger samples take no other path through the judge, and
/// `honest.rs` runs them.
const LARGEST: usize = 2000;

fn judges_complex(name: &str) -> bool {
    STANDARD.iter().any(|op| op.name() == name && op.definition().traits().judges_complex)
}

/// Whether nothing defines the answer, as for the bits of a float.
fn is_undefined(cell: &Cell) -> bool {
    let signature = &cell.signature;
    let dtypes = || signature.with.values().chain(&cell.outputs).chain([&signature.dtype]);
    match dtypes().any(|dtype| dtype.is_complex()) {
        true => cell.status == Status::Unchecked && !judges_complex(&cell.op),
        false => {
            let is_on_bits = cell.op.starts_with("bitwise") || cell.op.starts_with("shift");
            let negates_a_bool = cell.op == "neg" && signature.dtype == DType::Bool;
            negates_a_bool || is_on_bits && dtypes().any(|dtype| dtype.is_float())
        }
    }
}

fn assert_ok(pass: Pass) {
    let cells = cells(pass);
    let is_f8 = |dtype: DType| dtype.is_float() && dtype.size() == 1;
    let (mut failures, mut vacuous) = (Vec::new(), 0);
    for cell in cells.iter().filter(|cell| cell.status != Status::Ok && !is_undefined(cell)) {
        match cell.findings.first() {
            // In f8, all bounds of an op with several steps can be too wide to judge anything.
            None if is_f8(cell.signature.dtype) => vacuous += 1,
            // So can those of a gradient in bf16 that a condition number or a recursion magnifies.
            None if pass == Pass::Backward
                && cell.signature.dtype == DType::BF16
                && ["cholesky", "inv", "det", "matrix_exp", "ctc_loss"].contains(&&*cell.op) =>
            {
                vacuous += 1
            }
            finding => failures
                .push(format!("{} in {} is {}: {finding:?}", cell.op, cell.signature, cell.status)),
        }
    }
    let ok = cells.iter().filter(|cell| cell.status == Status::Ok).count();
    let undefined = cells.len() - ok - vacuous - failures.len();
    report(&format!(
        "ideal kernels, {pass}: {ok} cells ok, {vacuous} unchecked, {undefined} undefined"
    ));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(20 * vacuous < ok, "too many cells are unchecked");
}

#[test]
fn ideal_kernels_are_ok_forward() {
    assert_ok(Pass::Forward);
}

#[test]
fn ideal_kernels_are_ok_backward() {
    assert_ok(Pass::Backward);
}
