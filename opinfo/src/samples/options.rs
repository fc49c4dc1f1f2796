//! The options of a run that decide which samples it uses.

use crate::call::Family;

/// Which samples a run asks for. A device's own settings can narrow that further.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SampleOptions {
    /// 0 gives the default samples; any other seed gives fresh values and adds fresh shapes.
    pub seed: u64,
    /// 1 is the default; each step above it adds a round of fresh shapes and values.
    pub effort: u32,
    /// The families that are run.
    pub families: Vec<Family>,
    /// The only sample name that is run, in those families.
    pub sample: Option<String>,
    /// Whether only a few samples of each family are run.
    pub quick: bool,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { seed: 0, effort: 1, families: Family::USUAL.to_vec(), sample: None, quick: false }
    }
}
