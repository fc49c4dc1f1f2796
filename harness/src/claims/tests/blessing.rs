//! What must hold for any sequence of blessings, tested on random cells.

use opinfo_core::Cell;

use crate::claims::fixtures::{RandomCells, all_cells, bless, context, read};
use crate::claims::gate::Gate;
use crate::config::BlessLevel;
use crate::suite::same_trial;

/// Claims files in several styles of TOML. Every `# kept` must survive blessing.
const FIRST_TEXTS: [&str; 4] = [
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
    let context = context();
    for seed in 0..12 {
        let mut random = RandomCells::new(seed);
        let (start, common) = (FIRST_TEXTS[seed as usize % FIRST_TEXTS.len()], random.finding());
        let mut text = start.to_owned();
        for _ in 0..3 {
            let trials = context.catalog.trials().filter(|_| random.pick(&[true, true, false]));
            let trials: Vec<_> = trials.collect();
            let ran = all_cells(&context.catalog).filter(|id| trials.contains(&(id.device, id.op)));
            let cells: Vec<Cell> = ran.map(|id| random.cell(id, &common)).collect();
            let level = random.pick(&[BlessLevel::All, BlessLevel::All, BlessLevel::Claims]);
            let before = read(&text, &context).unwrap();
            text = bless(level, &text, &context, &cells).unwrap_or(text);

            let after = read(&text, &context).unwrap();
            let [was, mut is] =
                [&before, &after].map(|claims| Gate::new(&context, claims).check(&cells));
            if level == BlessLevel::Claims {
                assert_eq!(std::mem::take(&mut is.defects).len(), was.defects.len(), "seed {seed}");
            }
            assert!(is.passes(), "seed {seed}:\n{text}");
            assert_eq!(bless(level, &text, &context, &cells), None, "seed {seed}");
            assert_eq!(text.matches("# kept").count(), start.matches("# kept").count());
            for (device, op) in context.catalog.trials().filter(|t| !trials.contains(t)) {
                let claimed = [&before, &after].map(|c| c.claimed(device, op, &context.machine));
                assert_eq!(claimed[0], claimed[1], "seed {seed}");
            }
        }
    }
}

#[test]
fn blessing_trial_by_trial_gives_the_same_file_in_any_order() {
    let mut context = context();
    context.catalog.devices.remove("gpu");
    for seed in 0..8 {
        let mut random = RandomCells::new(seed);
        let common = random.finding();
        let cells: Vec<Cell> =
            all_cells(&context.catalog).map(|id| random.cell(id, &common)).collect();
        let in_turn = |text: String, trial: &[Cell]| {
            bless(BlessLevel::All, &text, &context, trial).unwrap_or(text)
        };
        let at_once = in_turn(String::new(), &cells);
        assert_eq!(cells.chunk_by(same_trial).fold(String::new(), in_turn), at_once, "seed {seed}");
        assert_eq!(cells.chunk_by(same_trial).rev().fold(String::new(), in_turn), at_once);
    }
}
