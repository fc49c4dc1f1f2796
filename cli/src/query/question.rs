//! Works out what a query asks about, from words that may come in any order.

use std::collections::BTreeSet;

use opinfo_core::{DType, Pass, UnknownName, parse_dtypes};
use opinfo_reports::results::Results;

pub struct Question<'a> {
    pub about: Subjects<'a>,
    pub pass: Pass,
    /// Whether to leave out the cells that are known to work on ordinary input.
    pub only_lacking: bool,
    /// Whether to include signatures with mixed dtypes.
    pub with_mixed: bool,
}

/// Some ops, dtypes, backends and devices. In a question, an empty set stands for all.
#[derive(Default)]
pub struct Subjects<'a> {
    pub ops: BTreeSet<&'a str>,
    dtypes: BTreeSet<DType>,
    backends: BTreeSet<&'a str>,
    devices: BTreeSet<&'a str>,
}

impl<'a> Subjects<'a> {
    /// Takes each word for the first of an op, a backend, a device and a dtype that has its name.
    pub fn parse(words: &[String], runs: &'a [Results]) -> Result<Self, UnknownName> {
        let (known, mut asked) = (Self::named_in(runs), Self::default());
        for word in words {
            if let Some(op) = find(&known.ops, word) {
                asked.ops.insert(op);
            } else if let Some(backend) = find(&known.backends, word) {
                asked.backends.insert(backend);
            } else if let Some(device) = find(&known.devices, word) {
                asked.devices.insert(device);
            } else if let Ok(dtypes) = parse_dtypes(word) {
                asked.dtypes.extend(dtypes);
            } else {
                let names = known.ops.into_iter().chain(known.backends).chain(known.devices);
                let valid = names.chain(DType::KNOWN.iter().map(|dtype| dtype.name()));
                return Err(UnknownName::new("op, dtype, backend or device", word, valid));
            }
        }
        Ok(asked)
    }

    /// Every op, backend and device that some results mention, measured or not.
    fn named_in(runs: &'a [Results]) -> Self {
        let mut known = Self::default();
        for results in runs {
            let listed = results.groups.keys().chain(&results.not_covered.ops).map(String::as_str);
            let ops = results.ops().into_iter().chain(listed);
            known.ops.extend(ops.flat_map(|op| [op, without_variant(op)]));
            known.backends.insert(&results.backend);
            known.devices.extend(results.devices());
            known.devices.extend(results.absent.keys().map(String::as_str));
        }
        known
    }

    /// Asking about `softmax` includes variants such as `softmax.fused`.
    pub fn has_op(&self, op: &str) -> bool {
        self.ops.is_empty() || self.ops.contains(op) || self.ops.contains(without_variant(op))
    }

    /// Whether a cell is asked about. `codes` is the dtype of its quantized operand or result. A
    /// question that names both kinds, as `q4_k f16` does, asks about the cells that have both.
    pub fn has_dtypes(&self, data: DType, codes: Option<DType>) -> bool {
        let Some(codes) = codes else {
            return self.dtypes.is_empty() || self.dtypes.contains(&data);
        };
        let (floats, others): (Vec<DType>, Vec<DType>) =
            self.dtypes.iter().partition(|dtype| DType::FLOATS.contains(dtype));
        [(floats, data), (others, codes)]
            .iter()
            .all(|(asked, own)| asked.is_empty() || asked.contains(own))
    }

    /// Those of some dtypes that the question names.
    pub fn named_among(&self, dtypes: &[DType]) -> Vec<DType> {
        dtypes.iter().copied().filter(|dtype| self.dtypes.contains(dtype)).collect()
    }

    pub fn has_device(&self, backend: &str, device: &str) -> bool {
        (self.backends.is_empty() || self.backends.contains(backend))
            && (self.devices.is_empty() || self.devices.contains(device))
    }
}

/// The name that equals a word or, failing that, one that differs from it only in case.
fn find<'a>(names: &BTreeSet<&'a str>, word: &str) -> Option<&'a str> {
    let ignoring_case = || names.iter().find(|name| name.eq_ignore_ascii_case(word));
    names.get(word).or_else(ignoring_case).copied()
}

/// Turns `softmax.fused` into `softmax`.
pub fn without_variant(op: &str) -> &str {
    op.split_once('.').map_or(op, |(name, _)| name)
}
