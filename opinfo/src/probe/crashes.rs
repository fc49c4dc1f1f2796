//! Counts the crashes and hangs of a cell, each of which costs a new worker, so that further
//! samples like them can be left out.

use crate::call::{Family, Outcome};
use crate::samples::{Layout, Manner, Sample};

/// After this many crashes or hangs on one kind of sample, no more of that kind are sent.
const MAX_OF_A_KIND: usize = 3;

/// What samples share if they are likely to crash a kernel for the same reason. A hang on empty
/// operands then rules out no long operands, and a crash on a transposed operand rules out no other
/// layout.
#[derive(PartialEq)]
struct SampleKind {
    family: Family,
    is_empty: bool,
    is_large: bool,
    layouts: Vec<Layout>,
    manner: Manner,
}

impl SampleKind {
    fn of(sample: &Sample) -> Self {
        let (is_empty, is_large) = (sample.is_empty(), sample.case.is_large());
        let strided = sample.layouts.iter().copied().filter(|layout| *layout != Layout::Contiguous);
        let strided =
            strided.map(|layout| if layout.is_copy() { Layout::Spread(0) } else { layout });
        let (family, manner) = (sample.family(), sample.manner);
        Self { family, is_empty, is_large, layouts: strided.collect(), manner }
    }
}

/// The kind of each sample that crashed or hung.
#[derive(Default)]
pub(super) struct Crashes(Vec<SampleKind>);

impl Crashes {
    pub fn record(&mut self, sample: &Sample, outcome: &Outcome) {
        let count = match outcome {
            // A large call is given the whole time limit, however often the cell has hung. One
            // such wait is enough.
            Outcome::Hung(_) if sample.case.is_large() => MAX_OF_A_KIND,
            Outcome::Hung(_) | Outcome::Crashed(_) => 1,
            _ => 0,
        };
        self.0.extend((0..count).map(|_| SampleKind::of(sample)));
    }

    /// Whether so many samples of this kind have crashed or hung that this one is not sent.
    pub fn rules_out(&self, sample: &Sample) -> bool {
        if self.0.len() < MAX_OF_A_KIND {
            return false;
        }
        let kind = SampleKind::of(sample);
        self.0.iter().filter(|crashed| **crashed == kind).count() >= MAX_OF_A_KIND
    }
}
