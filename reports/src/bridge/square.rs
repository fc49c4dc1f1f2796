//! A cell as a grid shows it, whether it was measured, skipped or only claimed.

use opinfo_core::{Pass, Signature};

use super::{Caveats, Mark};
use crate::results::Results;

/// One place in a grid.
#[derive(Debug, Clone)]
pub struct Square<'a> {
    /// The device's name.
    pub device: &'a str,
    /// The op's name.
    pub op: &'a str,
    /// The heading that the op is listed under.
    pub group: &'a str,
    /// Forward or backward.
    pub pass: Pass,
    /// The dtypes.
    pub signature: &'a Signature,
    /// What is shown.
    pub mark: Mark,
    /// What is added to that.
    pub caveats: Caveats,
}

impl<'a> Square<'a> {
    /// The cells of a run, and then those that it skipped.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let probed = results.cells.iter().map(|c| {
            (&c.device, &c.op, c.pass, &c.signature, Mark::of_cell(c), Caveats::of_cell(c))
        });
        let skipped = results.skipped.iter();
        let skipped = skipped
            .map(|s| (&s.device, &s.op, s.pass, &s.signature, Mark::Skipped, Caveats::default()));
        let all = probed.chain(skipped).map(|(device, op, pass, signature, mark, caveats)| Self {
            device,
            op,
            group: results.group_of(op),
            pass,
            signature,
            mark,
            caveats,
        });
        all.collect()
    }
}
