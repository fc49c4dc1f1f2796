//! What the samples of the standard ops must cover. These tests need no Python.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use opinfo_core::conventions::Conventions;
use opinfo_core::judge::Verdict;
use opinfo_core::ops::{STANDARD, StandardOp};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Attrs, DType, Family, Pass, Signature};
use opinfo_outside::prober;

#[derive(Debug, PartialEq)]
struct Entry {
    family: Family,
    name: String,
    attrs: Attrs,
    operands: usize,
    /// A digest of the operands' bytes.
    values: u64,
}

/// An op's samples in f16, the one float dtype that every family has values for.
fn entries(op: StandardOp, seed: u64) -> Vec<Entry> {
    let prober =
        prober(op, Conventions::default(), &SampleOptions { seed, ..SampleOptions::default() })
            .unwrap();
    let plain = Signature::plain(DType::F16);
    let signature = if op.name() == "cast" { plain.with("to", DType::F32) } else { plain };
    let judge = prober.judge(Pass::Forward, &signature);
    let samples = Family::ALL.iter().flat_map(|&family| prober.samples(&judge, family));
    samples
        .map(|sample| {
            let sample = sample.unwrap();
            let (call, mut hasher) = (judge.call(&sample), DefaultHasher::new());
            call.inputs.iter().for_each(|input| input.storage.bytes().hash(&mut hasher));
            Entry {
                family: sample.family(),
                name: sample.name().to_owned(),
                attrs: call.attrs,
                operands: call.inputs.len(),
                values: hasher.finish(),
            }
        })
        .collect()
}

static SAMPLES: LazyLock<Vec<(StandardOp, Vec<Entry>)>> =
    LazyLock::new(|| STANDARD.iter().map(|&op| (op, entries(op, 0))).collect());

#[test]
fn the_ops_have_distinct_names() {
    let names: BTreeSet<_> = STANDARD.iter().map(|op| op.name()).collect();
    assert_eq!(names.len(), STANDARD.len());
}

/// Whether a family has anything to try on an op with this many operands.
fn fits(family: Family, op: StandardOp, operands: usize) -> bool {
    let (name, group) = (op.name(), op.definition().group);
    let is = |names: &str| names.split(' ').any(|listed| listed == name);
    let is_unary =
        operands == 1 && (["unary", "activation", "binary"].contains(&group) || is("cast"));
    let is_unary = is_unary && !is("glu");
    match family {
        Family::Layout => operands > 0,
        // The operand of `one_hot` holds class numbers.
        Family::Range => !is("one_hot"),
        Family::Special => operands > 0 && !is("one_hot"),
        Family::Exhaustive => is_unary,
        Family::Exact => {
            ["linear", "convolution"].contains(&group) || is("sum cumsum prod cumprod")
        }
        // The ops that sum or options along an axis, forward or backward.
        Family::Long => {
            let moves = group == "shape" && !is("expand repeat");
            !is_unary
                && !moves
                && !is("glu grid_sample pixel_shuffle rope scatter masked_fill one_hot")
        }
        Family::Invalid => !is_unary && !is("nonzero repeat full"),
        _ => true,
    }
}

#[test]
fn every_op_has_each_family_that_fits_it() {
    let mut missing = Vec::new();
    for (op, entries) in SAMPLES.iter() {
        let operands = entries.iter().map(|entry| entry.operands).max().unwrap_or(0);
        let lacks = |family: &&Family| entries.iter().all(|entry| entry.family != **family);
        let lacking =
            Family::ALL.iter().filter(|family| fits(**family, *op, operands)).filter(lacks);
        missing.extend(lacking.map(|family| format!("{} has no {family} sample", op.name())));
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn basic_samples_vary_every_attribute() {
    let mut fixed = Vec::new();
    for (op, entries) in SAMPLES.iter() {
        let mut values: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        let basics = entries.iter().filter(|entry| entry.family == Family::Basic);
        for (name, value) in basics.flat_map(|entry| entry.attrs.iter()) {
            values.entry(name).or_default().insert(value.to_string());
        }
        // The target of a cast varies from cell to cell.
        values.retain(|name, values| values.len() < 2 && *name != "to");
        fixed.extend(values.keys().map(|name| format!("{name} of {}", op.name())));
    }
    assert!(fixed.is_empty(), "these have one value only: {fixed:#?}");
}

/// A sample that its own reference rejects would be left out of every run without a word.
#[test]
fn references_take_every_valid_sample() {
    let mut rejected = Vec::new();
    for &op in STANDARD {
        let prober = prober(op, Conventions::default(), &SampleOptions::default()).unwrap();
        let name = op.name();
        // How many valid samples there are in a dtype, and those that the reference rejects.
        let rejected_in = |dtype| {
            let plain = Signature::plain(dtype);
            let signature = if name == "cast" { plain.with("to", DType::F32) } else { plain };
            let judge = prober.judge(Pass::Forward, &signature);
            let valid = Family::ALL.iter().filter(|&&family| family != Family::Invalid);
            let (mut total, mut names) = (0, Vec::new());
            for sample in valid.flat_map(|&family| prober.samples(&judge, family)) {
                let sample = sample.unwrap();
                total += 1;
                if judge.judge_outputs(&judge.call(&sample), &[]).unwrap() == Verdict::NotCovered {
                    names.push(format!("{name}: {}/{}", sample.family(), sample.name()));
                }
            }
            (total, names)
        };
        // An op that takes no sample in f64, such as `bitwise_and`, is one on integers.
        let (total, in_f64) = rejected_in(DType::F64);
        rejected.extend(if in_f64.len() == total { rejected_in(DType::I64).1 } else { in_f64 });
    }
    assert!(rejected.is_empty(), "{rejected:#?}");
}

#[test]
fn a_family_and_a_name_select_one_sample() {
    for (op, entries) in SAMPLES.iter() {
        let mut seen = BTreeSet::new();
        for Entry { family, name, .. } in entries {
            assert!(seen.insert((family, name)), "{} has {family}/{name} twice", op.name());
        }
    }
}

#[test]
fn samples_are_the_same_every_time() {
    for (op, first) in SAMPLES.iter() {
        assert!(*first == entries(*op, 0), "{}", op.name());
    }
}

#[test]
fn another_seed_gives_other_values_and_more_shapes() {
    let (op, default) = SAMPLES.iter().find(|(op, _)| op.name() == "matmul").unwrap();
    let reseeded = entries(*op, 1);
    assert_eq!(default[0].name, reseeded[0].name);
    assert_ne!(default[0].values, reseeded[0].values);
    assert!(reseeded.len() > default.len());
}
