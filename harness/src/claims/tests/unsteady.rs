//! A known defect that answers differently each time may vary in size, but may not spread.

use opinfo_core::{Cell, ErrorSize, Family, Finding, Status};

use crate::claims::bless::update_record;
use crate::claims::fixtures::{all_cells, cell_with, context, read};
use crate::claims::gate::{Gate, unsteady};
use crate::config::BlessLevel;

const CLAIMS: &str = "format = 1\nop.abs.cpu.dtypes = ['u8']\n\
                      [[known]]\nreason = 'reads past the end'\nops = ['abs']\nstatus = 'wrong'\n";

/// The cell of `abs` on `cpu` in u8. Each named sample is wrong by `error` in so many `elements`.
fn steady(samples: &[&str], error: f64, elements: usize) -> Cell {
    let size = ErrorSize { error, elements, marginal: false };
    let finding = Finding {
        samples: samples.iter().map(|&name| name.to_owned()).collect(),
        sizes: samples.iter().map(|&name| (name.to_owned(), size)).collect(),
        ..Finding::new(Status::Wrong, Family::Long, String::new(), "is off".into())
    };
    cell_with(all_cells(&context().catalog).next().unwrap(), vec![finding])
}

fn unsteady(samples: &[&str], error: f64, elements: usize) -> Cell {
    let mut cell = steady(samples, error, elements);
    unsteady::mark(&mut cell);
    cell
}

/// Whether `later` passes the gate after each of the `blessed` cells was recorded in turn.
fn passes_after(blessed: &[Cell], later: Cell) -> bool {
    let context = context();
    let mut claims = read(CLAIMS, &context).unwrap();
    for cell in blessed.chunks(1) {
        let record = update_record(BlessLevel::Claims, Gate::new(&context, &claims), cell);
        claims = claims.with_record(record, &context.catalog);
    }
    Gate::new(&context, &claims).check(&[later]).passes()
}

#[test]
fn a_defect_that_was_recorded_as_unsteady_may_take_any_size_but_not_spread() {
    let blessed = [unsteady(&["a"], 0.2, 2)];
    assert!(passes_after(&blessed, unsteady(&["a"], 500.0, 4000)));
    assert!(passes_after(&blessed, steady(&["a"], 500.0, 4000)));
    assert!(!passes_after(&blessed, unsteady(&["a", "b"], 0.2, 2)));
}

#[test]
fn a_defect_that_turns_out_to_be_unsteady_may_have_a_larger_error_but_not_spread() {
    let blessed = [steady(&["a"], 0.2, 2)];
    assert!(passes_after(&blessed, unsteady(&["a"], 500.0, 2)));
    assert!(!passes_after(&blessed, steady(&["a"], 500.0, 2)));
    assert!(!passes_after(&blessed, unsteady(&["a"], 0.2, 4000)));
    assert!(!passes_after(&blessed, unsteady(&["a", "b"], 0.2, 2)));
}

#[test]
fn a_small_recorded_error_may_not_grow_by_becoming_unsteady() {
    assert!(!passes_after(&[steady(&["a"], 0.06, 2)], unsteady(&["a"], 500.0, 2)));
}

#[test]
fn a_blessing_that_sees_a_steady_answer_keeps_the_defect_unsteady() {
    let blessed = [unsteady(&["a"], 0.2, 2), steady(&["a"], 0.2, 2)];
    assert!(passes_after(&blessed, steady(&["a"], 500.0, 4000)));
}
