//! Reads `PUPPET_OPS`: ops with `;` between them, as in `copy +code f32 bf16:wrong@a,b; sum f32`.
//!
//! After an op's name come its options, each with a `+`, and its rules:
//! `[DEVICE>][backward/]SIGNATURE[:ACT[@SAMPLE,...]]`. The last rule that fits a call says how the
//! kernel acts, by default rightly; without any, it refuses.

/// What is said of one op.
#[derive(Clone)]
pub struct Script {
    pub name: String,
    words: Vec<String>,
}

pub fn all() -> Vec<Script> {
    let ops = std::env::var("PUPPET_OPS").unwrap_or_default();
    let script = |op: &str| {
        let mut words = op.split_whitespace().map(str::to_owned);
        Some(Script { name: words.next()?, words: words.collect() })
    };
    ops.split(';').filter_map(script).collect()
}

impl Script {
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(|word| word.strip_prefix('+'))
    }

    pub fn act(&self, device: &str, cell: &str, sample: &str) -> &str {
        let fitting = self.words.iter().rev().find_map(|rule| {
            let (only_device, rule) = rule.split_once('>').unwrap_or((device, rule));
            let (rule, samples) = rule.split_once('@').unwrap_or((rule, sample));
            let (only_cell, act) = rule.split_once(':').unwrap_or((rule, "right"));
            let fits = only_device == device && only_cell == cell;
            (fits && samples.split(',').any(|name| name == sample)).then_some(act)
        });
        fitting.unwrap_or("refuse")
    }
}
