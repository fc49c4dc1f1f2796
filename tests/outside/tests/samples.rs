//! What the samples of the standard ops must cover. These tests need no Python.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use opinfo_core::conventions::Conventions;
use opinfo_core::judge::Verdict;
use opinfo_core::ops::{STANDARD, StandardOp};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Attrs, DType, Family, OpTraits, Pass};
use opinfo_outside::{prober, signature};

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
    let judge = prober.judge(Pass::Forward, &signature(op, DType::F16));
    let samples = Family::USUAL.iter().flat_map(|&family| prober.samples(&judge, family));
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

/// Whether the description of an op shows that a family has something to try on it.
fn fits(family: Family, op: &OpTraits, entries: &[Entry]) -> bool {
    let operands = entries.iter().map(|entry| entry.operands).max().unwrap_or(0);
    let attrs = Vec::from_iter(entries[0].attrs.iter().map(|(name, _)| name));
    match family {
        Family::Layout => operands > 0,
        // A random op is judged on ordinary values, and libraries differ on what they refuse.
        Family::Range | Family::Long | Family::Invalid if attrs.contains(&"seed") => false,
        Family::Range => op.takes_any_values || operands == 0,
        Family::Special => op.takes_any_values,
        Family::Exhaustive => op.is_elementwise && operands == 1,
        // The scales of codes are no whole numbers.
        Family::Exact if attrs.contains(&"codes") => false,
        Family::Exact => op.reduces && op.keeps_dtype || op.sums_integers,
        // The gradient of an operand that is broadcast is a sum too.
        Family::Long => {
            let has_windows = op.is_spatial && operands == 1;
            (op.reduces || has_windows) && !op.moves_data || op.is_elementwise && operands > 1
        }
        // A block format ignores these attributes, so none of their values is wrong in every cell.
        Family::Invalid if attrs.contains(&"per") => false,
        // Operands can mismatch, and an attribute can be wrong for the operand.
        Family::Invalid if op.moves_data || op.is_elementwise => {
            operands > 1 || attrs.iter().any(|name| ["axis", "axes"].contains(name))
        }
        Family::Invalid => operands > 1 || !attrs.is_empty(),
        _ => true,
    }
}

#[test]
fn every_op_has_each_family_that_fits_it() {
    let mut missing = Vec::new();
    for (op, entries) in SAMPLES.iter() {
        let (traits, group) = (op.definition().traits(), op.definition().group);
        let lacks = |family: &&Family| match **family {
            // The work on a long axis would be too much.
            Family::Long if ["linalg", "recurrent"].contains(&group) || op.name() == "stft" => {
                false
            }
            // These take any shapes and attributes.
            Family::Invalid if ["kron", "isin", "linspace"].contains(&&*op.name()) => false,
            family => entries.iter().all(|entry| entry.family != family),
        };
        let lacking =
            Family::USUAL.iter().filter(|family| fits(**family, &traits, entries)).filter(lacks);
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
        // These dtypes vary from cell to cell.
        values.retain(|name, values| values.len() < 2 && !["to", "codes"].contains(name));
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
            let judge = prober.judge(Pass::Forward, &signature(op, dtype));
            let valid = Family::USUAL.iter().filter(|&&family| family != Family::Invalid);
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
        let (total, in_f64) =
            rejected_in(if op.definition().group == "quantized" { DType::F32 } else { DType::F64 });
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
