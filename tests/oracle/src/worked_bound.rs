//! Holds the example of docs/internals/bound.md against the judge.

use opinfo_core::{Cell, DType, Family, OpInfo, Tensor, ops};

use crate::setup::{Setup, returned};

const PAGE: &str = include_str!("../../../docs/internals/bound.md");

/// The cell of a kernel that returns `result` for the page's sample, and is right on any other.
fn probe(result: f64) -> Cell {
    let (input, other) = ([1.5, 2.25, -0.75], [1.25, 0.625, 3.5]);
    let mut setup = Setup::new(OpInfo::standard(ops::DOT).samples(move |samples| {
        samples.basic("page").values("input", [3], &input).values("other", [3], &other);
    }));
    setup.options.sample = Some("page".into());
    setup.only(&[Family::Basic]).probe(DType::BF16, |judge, call| {
        let operands = call.inputs.iter().map(|input| input.storage.to_f64());
        returned(match operands.eq([input, other]) {
            true => vec![Tensor::from_f64(DType::BF16, [], &[result]).unwrap()],
            false => judge.ideal_outputs(call).unwrap(),
        })
    })
}

#[test]
fn each_result_of_the_table_gets_its_grade() {
    let rows = Vec::from_iter(PAGE.lines().filter(|line| line.starts_with("| 0.")));
    assert_eq!(rows.len(), 5);
    for row in rows {
        let columns = Vec::from_iter(row.split('|').map(|column| column.trim_matches([' ', '`'])));
        assert_eq!(probe(columns[1].parse().unwrap()).status.name(), columns[3], "{row}");
    }
}

#[test]
fn the_bound_is_the_one_that_the_page_derives() {
    let bound: f64 = PAGE.split("**0").nth(1).unwrap().split("**").next().unwrap().parse().unwrap();
    let over_bound = probe(0.6796875).accuracy.unwrap().over_bound;
    // A cell keeps three digits of this ratio.
    assert!((over_bound - (0.6796875 - 0.65625) / bound).abs() < 1e-3, "{over_bound}");
}
