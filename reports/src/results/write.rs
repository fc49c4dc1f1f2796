//! Writes a result file.

use serde::Serialize;

use super::contents::Results;

impl Results {
    /// The file's text. Each cell takes one line, so that two files can be compared with `diff`.
    pub fn to_json(&self) -> String {
        let fields = [
            ("format", json(&self.format)),
            ("backend", json(&self.backend)),
            ("version", json(&self.version)),
            ("whole", json(&self.is_whole())),
            ("stale", json(&self.stale)),
            ("opinfo", json(&self.opinfo)),
            ("os", json(&self.os)),
            ("arch", json(&self.arch)),
            ("profile", json(&self.profile)),
            ("tags", json(&self.tags)),
            ("seed", json(&self.seed)),
            ("effort", json(&self.effort)),
            ("run", json(&self.run)),
            ("shard", json(&self.shard)),
            ("claims", json(&self.claims)),
            ("narrowed", json(&self.narrowed)),
            ("missing", json(&self.missing)),
            ("interrupted", json(&Some(&self.interrupted).filter(|trials| !trials.is_empty()))),
            ("absent", json(&self.absent)),
            ("hardware", json(&self.hardware)),
            ("library_supports", json(&self.library_supports)),
            ("limited", json(&self.limited)),
            ("not_covered", json(&self.not_covered)),
            ("groups", json(&self.groups)),
            ("limits", json(&self.limits)),
            ("rerun", json(&self.rerun)),
            ("failures", self.failures.as_deref().map_or("null".into(), json_lines)),
            (
                "silences",
                if self.possibly_stale.is_empty() {
                    "null".into()
                } else {
                    json_lines(&self.possibly_stale)
                },
            ),
            ("outdated_support", json(&self.outdated_support)),
            ("skipped", json_lines(&self.skipped)),
            ("cells", json_lines(&self.cells)),
        ];
        let present = fields.iter().filter(|(_, value)| value != "null");
        let lines: Vec<_> = present.map(|(key, value)| format!("  \"{key}\": {value}")).collect();
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("result data has only strings as keys")
}

/// A JSON array with one item on each line.
fn json_lines(items: &[impl Serialize]) -> String {
    if items.is_empty() {
        return "[]".into();
    }
    format!("[\n    {}\n  ]", items.iter().map(json).collect::<Vec<_>>().join(",\n    "))
}
