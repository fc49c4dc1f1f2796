//! Reads `PUPPET_OPS`: ops with `;` between them, as in `copy +code f32 bf16:wrong@a,b; sum f32`.
//!
//! After an op's name come its options, each with a `+`, and its rules:
//! `[DEVICE>][backward/|switched/]SIGNATURE[:ACT[@WHEN]]`. The last rule that fits a call says how
//! the kernel acts, by default rightly; without any, it refuses.
//!
//! `WHEN` lists names of samples. `%4` fits a call whose width, the last axis of its first operand,
//! is no multiple of 4, and `^22` one whose width is above 22.

use opinfo::Args;

use crate::Puppet;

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

    /// How the kernel acts in a call. `cell` is its signature, as rules spell it.
    pub fn act(&self, args: &Args<'_, Puppet>, cell: &str) -> &str {
        let cell = if args.switch("on-host") { format!("switched/{cell}") } else { cell.into() };
        let fitting = self.words.iter().rev().find_map(|rule| {
            let (device, rule) = rule.split_once('>').unwrap_or((args.device(), rule));
            let (rule, when) = rule.split_once('@').map_or((rule, None), |(r, w)| (r, Some(w)));
            let (only_cell, act) = rule.split_once(':').unwrap_or((rule, "right"));
            let fits = device == args.device() && only_cell == cell;
            (fits && when.is_none_or(|when| holds(when, args))).then_some(act)
        });
        fitting.unwrap_or("refuse")
    }
}

fn holds(when: &str, args: &Args<'_, Puppet>) -> bool {
    let width = args.tensors()[0].shape().last().copied().unwrap_or(1);
    let number = |sign| Some(when.strip_prefix(sign)?.parse::<usize>().unwrap());
    match (number('%'), number('^')) {
        (Some(factor), _) => width % factor != 0,
        (_, Some(widest)) => width > widest,
        _ => when.split(',').any(|name| name == args.text("name")),
    }
}
