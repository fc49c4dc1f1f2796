//! A kernel that rounds the reference once is `ok` in every cell.

use opinfo_core::ops::STANDARD;
use opinfo_core::{Cell, DType, Family, Pass, Status};
use rayon::prelude::*;

use crate::rig::{Rig, ideal, report, standard_ops};

fn cells(pass: Pass) -> Vec<Cell> {
    let of_op = |rig: &Rig| {
        let mut rig = rig.clone();
        rig.search.families = Family::ALL.to_vec();
        let is_costly = ["convolution", "pooling", "attention"].contains(&rig.declaration.op.group);
        rig.search.quick = is_costly || pass == Pass::Backward;
        let t = crate::rig::cpu();
        let (prober, signatures) = (rig.prober_up_to(LARGEST), rig.declaration.op.signatures(pass));
        let cell = |signature| Rig::probe_with(&prober, pass, signature, ideal);
        let r = signatures.iter().map(cell).collect::<Vec<_>>();
        eprintln!("TIME {:.2} 0 ideal {pass} {}", crate::rig::cpu() - t, rig.name());
        r
    };
    standard_ops().par_iter().flat_map(of_op).collect()
}

/// Longer samples take no other path through the judge, and the honest kernels meet them.
const LARGEST: usize = 2000;

/// Whether nothing defines the answer: floats have no bits to operate on.
fn is_undefined(cell: &Cell) -> bool {
    let mut dtypes = cell.signature.with.values().chain([&cell.signature.dtype]);
    (cell.op.starts_with("bitwise") || cell.op.starts_with("shift")) && dtypes.any(|d| d.is_float())
}

fn assert_ok(pass: Pass) {
    let cells = cells(pass);
    let is_f8 = |dtype: DType| dtype.is_float() && dtype.size() == 1;
    let mut failures = Vec::new();
    let mut unchecked = Vec::new();
    for cell in cells.iter().filter(|cell| cell.status != Status::Ok && !is_undefined(cell)) {
        let name = format!("{} in {}", cell.op, cell.signature);
        match cell.findings.first() {
            None if is_f8(cell.signature.dtype) => unchecked.push(name),
            finding => failures.push(format!("{name} is {}: {finding:?}", cell.status)),
        }
    }
    let ok = cells.iter().filter(|cell| cell.status == Status::Ok).count();
    report(&format!(
        "ideal kernels, {pass}: {ok} of {} cells ok; unchecked: {unchecked:?}",
        cells.len()
    ));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ideal_kernels_are_ok_forward() {
    assert_eq!(STANDARD.len(), 171);
    assert_ok(Pass::Forward);
}

#[test]
fn ideal_kernels_are_ok_backward() {
    assert_ok(Pass::Backward);
}
