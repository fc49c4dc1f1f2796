//! Reads `MOCK_OPS`, the script that says which ops the mock library has and how they behave.
//!
//! ```text
//! copy +code f32 bf16 bf16:wrong@a,b; sum f32
//! ```
//!
//! This library has two ops. `copy` has the option `code`, and is right in f32 and bf16, except
//! that it is wrong in bf16 on the samples `a` and `b`. `sum` is right in f32. All else is refused.
//!
//! An op's name is followed by its options, each with a `+`, and by its rules. A rule is
//! `[DEVICE>][backward/|switched/]SIGNATURE[:BEHAVIOUR[@WHEN]]`, and the last rule that matches a
//! call decides. `ops.rs` has the options, and `kernels.rs` the behaviours.
//!
//! `WHEN` is a list of sample names, or a condition on the last axis of the first operand: `%4`
//! matches if its length is not a multiple of 4, `^22` if it is above 22, and `=22` if it is 22.

use std::fs::File;
use std::io::Write;

use opinfo::Args;

use crate::backend::Mock;

/// The part of the script that describes one op.
#[derive(Clone)]
pub struct Script {
    pub name: String,
    words: Vec<String>,
}

pub fn all() -> Vec<Script> {
    let ops = std::env::var("MOCK_OPS").unwrap_or_default();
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

    /// How the kernel behaves in a call. `cell` is the call's signature, as rules spell it.
    pub fn behaviour(&self, args: &Args<'_, Mock>, cell: &str) -> &str {
        count_call();
        let cell = if args.switch("on-host") { format!("switched/{cell}") } else { cell.into() };
        let matching = self.words.iter().rev().find_map(|rule| {
            let (device, rule) = rule.split_once('>').unwrap_or((args.device(), rule));
            let (rule, when) = rule.split_once('@').map_or((rule, None), |(r, w)| (r, Some(w)));
            let (only_cell, behaviour) = rule.split_once(':').unwrap_or((rule, "right"));
            let matches = device == args.device() && only_cell == cell;
            (matches && when.is_none_or(|when| holds(when, args))).then_some(behaviour)
        });
        matching.unwrap_or("refuse")
    }
}

fn count_call() {
    if let Some(path) = std::env::var_os("MOCK_CALLS") {
        File::options().append(true).open(path).unwrap().write_all(b".").unwrap();
    }
}

fn holds(when: &str, args: &Args<'_, Mock>) -> bool {
    let width = args.tensors()[0].shape().last().copied().unwrap_or(1);
    let number = |sign| Some(when.strip_prefix(sign)?.parse::<usize>().unwrap());
    match (number('%'), number('^'), number('=')) {
        (Some(factor), ..) => width % factor != 0,
        (_, Some(widest), _) => width > widest,
        (.., Some(only)) => width == only,
        _ => when.split(',').any(|name| name == args.text("name")),
    }
}
