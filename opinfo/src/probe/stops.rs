//! Counts crashes and hangs, each of which costs a new worker, and says which samples to leave out.

use crate::call::{Family, Outcome};
use crate::samples::{Layout, Sample};

/// After this many, samples of the same kind are left out.
const MOST_OF_A_KIND: usize = 3;

/// What samples share that are likely to stop a kernel for the same reason. A hang on empty
/// operands so leaves out no long ones, and one on a transposed operand no other layout.
#[derive(PartialEq)]
struct Kind {
    family: Family,
    is_empty: bool,
    is_large: bool,
    layouts: Vec<Layout>,
}

impl Kind {
    fn of(sample: &Sample) -> Self {
        let (is_empty, is_large) = (sample.is_empty(), sample.case.is_large());
        let strided = sample.layouts.iter().copied().filter(|layout| *layout != Layout::Contiguous);
        Self { family: sample.family(), is_empty, is_large, layouts: strided.collect() }
    }
}

#[derive(Default)]
pub(super) struct Stops(Vec<Kind>);

impl Stops {
    pub fn note(&mut self, sample: &Sample, outcome: &Outcome) {
        let count = match outcome {
            // A large call is given the whole time limit, however often the cell has hung.
            Outcome::Hung(_) if sample.case.is_large() => MOST_OF_A_KIND,
            Outcome::Hung(_) | Outcome::Crashed(_) => 1,
            _ => 0,
        };
        self.0.extend((0..count).map(|_| Kind::of(sample)));
    }

    pub fn leave_out(&self, sample: &Sample) -> bool {
        self.0.len() >= MOST_OF_A_KIND && {
            let kind = Kind::of(sample);
            self.0.iter().filter(|stopped| **stopped == kind).count() >= MOST_OF_A_KIND
        }
    }
}
