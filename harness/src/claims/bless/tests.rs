//! Blessing on made-up cells: fixed shapes of rectangles, and properties over seeded histories.

use std::path::Path;

use opinfo_core::DType::{F64, U8};
use opinfo_core::{Cell, Signature};

use super::made_up::{Dice, conditions, places};
use super::{Bless, Stage};
use crate::claims::file::Claims;
use crate::claims::gate::{Conditions, Gate, same_trial};
use crate::suite::scope::cover;

fn blessed(level: Bless, text: &str, conditions: &Conditions, cells: &[Cell]) -> Option<String> {
    level.mend(Stage::Claims, text, Path::new("claims.toml"), conditions, cells).unwrap()
}

fn read(text: &str, conditions: &Conditions) -> Claims {
    Claims::read(text, Path::new("claims.toml"), &conditions.catalog).unwrap()
}

const STARTS: [&str; 4] = [
    "",
    "# kept\nformat = 1\nop.exp.cpu.dtypes = [\n  'floats', # kept\n]\nknown = []\n",
    "format = 1\nop = { abs = { gpu = { dtypes = 'u8' } } } # kept\n\
     [[known]]\nreason = 'rounds'\nops = ['cast']\ndtypes = 'floats'\nstatus = 'wrong'\n\
     [known.with]\nto = ['floats']\n",
    "\u{feff}format = 1\r\n[[op.cast.cpu.mixed]] \r\ndtypes = ['floats']\r\nwith.to = ['floats']\r\n\
     [op.norm.fused.gpu] # kept\r\n[[known]]\r\nreason = 'r'\r\nstatus = 'panicked'\r\nwith = 'any'\r\n",
];

#[test]
fn after_blessing_the_gate_passes_and_blessing_again_changes_nothing() {
    let conditions = conditions();
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let (start, common) = (STARTS[seed as usize % STARTS.len()], dice.finding());
        let mut text = start.to_owned();
        for _ in 0..3 {
            let trials = conditions.catalog.trials().filter(|_| dice.pick(&[true, true, false]));
            let trials: Vec<_> = trials.collect();
            let ran = places(&conditions.catalog).filter(|p| trials.contains(&(p.device, p.op)));
            let cells: Vec<Cell> = ran.map(|place| dice.cell(place, &common)).collect();
            let level = dice.pick(&[Bless::All, Bless::All, Bless::Claims]);
            let before = read(&text, &conditions);
            text = blessed(level, &text, &conditions, &cells).unwrap_or(text);

            let after = read(&text, &conditions);
            let [was, mut is] = [&before, &after]
                .map(|claims| Gate { conditions: &conditions, claims }.judge(&cells));
            if level == Bless::Claims {
                assert_eq!(std::mem::take(&mut is.defects).len(), was.defects.len(), "seed {seed}");
            }
            assert!(is.passes(), "seed {seed}:\n{text}");
            assert_eq!(blessed(level, &text, &conditions, &cells), None, "seed {seed}");
            assert_eq!(text.matches("# kept").count(), start.matches("# kept").count());
            for (device, op) in conditions.catalog.trials().filter(|t| !trials.contains(t)) {
                let claimed = [&before, &after].map(|c| c.claimed(device, op, &conditions.machine));
                assert_eq!(claimed[0], claimed[1], "seed {seed}");
            }
        }
    }
}

#[test]
fn blessing_trial_by_trial_gives_the_same_file_in_any_order() {
    let mut conditions = conditions();
    conditions.catalog.devices.remove("gpu");
    for seed in 0..8 {
        let mut dice = Dice::new(seed);
        let common = dice.finding();
        let cells: Vec<Cell> = places(&conditions.catalog).map(|p| dice.cell(p, &common)).collect();
        let in_turn = |text: String, trial: &[Cell]| {
            blessed(Bless::All, &text, &conditions, trial).unwrap_or(text)
        };
        let at_once = in_turn(String::new(), &cells);
        assert_eq!(cells.chunk_by(same_trial).fold(String::new(), in_turn), at_once, "seed {seed}");
        assert_eq!(cells.chunk_by(same_trial).rev().fold(String::new(), in_turn), at_once);
    }
}

#[test]
fn a_cover_holds_exactly_its_cells() {
    let catalog = conditions().catalog;
    for seed in 0..20 {
        let mut dice = Dice::new(seed);
        let chosen: Vec<bool> = places(&catalog).map(|_| dice.pick(&[true, true, false])).collect();
        let pairs = || places(&catalog).zip(chosen.iter().copied());
        let scopes = cover(pairs().filter(|pair| pair.1).map(|pair| pair.0), &catalog);
        for (place, is_chosen) in pairs() {
            let holders = scopes.iter().filter(|scope| scope.contains(place)).count();
            assert_eq!(holders, usize::from(is_chosen), "seed {seed}: {place:?}");
        }
    }
}

#[test]
fn a_table_of_pairs_without_its_diagonal_is_one_rectangle() {
    let catalog = conditions().catalog;
    let casts = || places(&catalog).filter(|place| place.op == "cast");
    assert_eq!(cover(casts(), &catalog).len(), 1);
    let but_one = casts().filter(|place| *place.signature != Signature::plain(U8).with("to", F64));
    assert_eq!(cover(but_one, &catalog).len(), 2);
}
