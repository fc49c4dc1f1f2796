//! The scopes that blessing writes for a set of cells.

use opinfo_core::DType::{F64, U8};
use opinfo_core::Signature;

use crate::claims::fixtures::{RandomCells, all_cells, context};
use crate::suite::cover;

#[test]
fn a_cover_contains_exactly_its_cells() {
    let catalog = context().catalog;
    for seed in 0..20 {
        let mut random = RandomCells::new(seed);
        let chosen: Vec<bool> =
            all_cells(&catalog).map(|_| random.pick(&[true, true, false])).collect();
        let pairs = || all_cells(&catalog).zip(chosen.iter().copied());
        let scopes = cover(pairs().filter(|pair| pair.1).map(|pair| pair.0), &catalog);
        for (id, is_chosen) in pairs() {
            let containing = scopes.iter().filter(|scope| scope.contains(id)).count();
            assert_eq!(containing, usize::from(is_chosen), "seed {seed}: {id:?}");
        }
    }
}

#[test]
fn a_table_of_pairs_without_its_diagonal_is_one_scope() {
    let catalog = context().catalog;
    let casts = || all_cells(&catalog).filter(|id| id.op == "cast");
    assert_eq!(cover(casts(), &catalog).len(), 1);
    let but_one = casts().filter(|id| *id.signature != Signature::plain(U8).with("to", F64));
    assert_eq!(cover(but_one, &catalog).len(), 2);
}
