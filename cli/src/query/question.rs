//! What the words of a query ask for.

use std::collections::BTreeSet;

use opinfo_core::{DType, Pass, UnknownName, parse_dtypes};
use opinfo_reports::{Results, about};

/// An empty set asks about all.
pub struct Question {
    pub ops: BTreeSet<String>,
    pub dtypes: BTreeSet<DType>,
    pub backends: BTreeSet<String>,
    pub devices: BTreeSet<String>,
    pub pass: Pass,
    pub lacking: bool,
    pub mixed: bool,
}

impl Question {
    pub fn read(words: &[String], runs: &[Results]) -> Result<Self, String> {
        let mut names: [BTreeSet<&str>; 3] = Default::default();
        for results in runs {
            let probed = results.cells.iter().map(|cell| &cell.op);
            let skipped = results.skipped.iter().map(|skip| &skip.op);
            let ops =
                probed.chain(skipped).chain(results.groups.keys()).chain(&results.not_covered.ops);
            names[0].extend(ops.flat_map(|op| [op, plain_name(op)]));
            names[1].insert(&results.backend);
            names[2].extend(about::devices(results));
            names[2].extend(results.absent.keys().map(String::as_str));
        }
        let (mut asked, mut dtypes): ([BTreeSet<String>; 3], _) =
            (Default::default(), BTreeSet::new());
        for word in words {
            let named = names.iter().enumerate().find_map(|(kind, names)| {
                let alike = || names.iter().find(|name| name.eq_ignore_ascii_case(word));
                Some((kind, *names.get(&**word).or_else(alike)?))
            });
            match (named, parse_dtypes(word)) {
                (Some((kind, name)), _) => drop(asked[kind].insert(name.to_owned())),
                (None, Ok(group)) => dtypes.extend(group),
                (None, Err(_)) => {
                    let dtypes = DType::ALL.iter().map(|dtype| dtype.name());
                    let valid = names.iter().flatten().copied().chain(dtypes);
                    return Err(
                        UnknownName::new("op, dtype, backend or device", word, valid).to_string()
                    );
                }
            }
        }
        let [ops, backends, devices] = asked;
        Ok(Self {
            ops,
            dtypes,
            backends,
            devices,
            pass: Pass::Forward,
            lacking: false,
            mixed: false,
        })
    }

    /// An op's name asks about its variants too.
    pub fn has_op(&self, op: &str) -> bool {
        self.ops.is_empty() || self.ops.contains(op) || self.ops.contains(plain_name(op))
    }

    pub fn has_dtype(&self, dtype: DType) -> bool {
        self.dtypes.is_empty() || self.dtypes.contains(&dtype)
    }

    pub fn has_target(&self, backend: &str, device: &str) -> bool {
        (self.backends.is_empty() || self.backends.contains(backend))
            && (self.devices.is_empty() || self.devices.contains(device))
    }
}

/// `softmax` of `softmax.fused`
pub fn plain_name(op: &str) -> &str {
    op.split_once('.').map_or(op, |(name, _)| name)
}
