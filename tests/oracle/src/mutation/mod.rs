//! No sleeping: kernels with one fault each are caught.
//!
//! A mutant applies to a cell by the op's kind and the dtype alone. So where the samples are too
//! weak to show it, it survives, and is counted.

mod backward;
mod forward;
mod gross;
mod scope;

use std::collections::BTreeMap;

use opinfo_core::judge::CellJudge;
use opinfo_core::probe::{OpProber, Outcome};
use opinfo_core::{Call, DType, Family, Pass, Signature, Status};
use rayon::prelude::*;
use scope::Scope;

use crate::own::own_ops;
use crate::rig::{Rig, outcome, report, samples, standard_ops, status};

/// One sample of a cell, as a mutant meets it.
struct Trial<'a> {
    prober: &'a OpProber,
    judge: &'a CellJudge<'a>,
    signature: &'a Signature,
    call: &'a Call,
    ideal: &'a Outcome,
}

impl Trial<'_> {
    /// What the ideal kernel makes of another call.
    fn given(&self, call: &Call) -> Outcome {
        if call == self.call { self.ideal.clone() } else { outcome(self.judge.ideal_outputs(call)) }
    }
}

type Kernel = Box<dyn Fn(&Trial<'_>) -> Outcome>;

struct Mutant {
    fault: &'static str,
    /// The operand or attribute that it is in, if the op has a mutant for each.
    part: String,
    kernel: Kernel,
    /// The same kernel without the fault, if that is not the ideal one.
    unmutated: Option<Kernel>,
    /// The families that it is tried on. Leaving some out can only spare it.
    families: Option<&'static [Family]>,
    /// Whether `imprecise` is too mild a verdict to count as its kill.
    is_gross: bool,
}

impl Mutant {
    fn new(fault: &'static str, kernel: impl Fn(&Trial<'_>) -> Outcome + 'static) -> Self {
        let kernel = Box::new(kernel);
        Self {
            fault,
            part: String::new(),
            kernel,
            unmutated: None,
            families: None,
            is_gross: false,
        }
    }

    fn of(self, part: &str) -> Self {
        Self { part: format!("({part})"), ..self }
    }

    fn on(self, families: &'static [Family]) -> Self {
        Self { families: Some(families), ..self }
    }

    /// Whether it is tried on a sample that comes after `spent` elements of its family.
    fn meets(&self, family: Family, spent: usize) -> bool {
        let usual = USUAL.contains(&family) && spent < USUAL_ELEMENTS;
        self.families.map_or(usual, |families| families.contains(&family))
    }
}

struct Fate {
    fault: &'static str,
    /// The op, with the mutant's part.
    site: String,
    signature: Signature,
    killed: bool,
}

impl Fate {
    fn is_f8(&self) -> bool {
        let is_f8 = |dtype: &DType| dtype.is_float() && dtype.size() == 1;
        self.signature.with.values().chain([&self.signature.dtype]).any(is_f8)
    }
}

/// The cheap families first, since a cell stops at its last kill.
const FAMILIES: [Family; 7] = {
    use Family::*;
    [Basic, Exact, Range, Special, Layout, Long, Shape]
};

/// A mutant that names no families is tried on these, and on so many elements of each. Survivors
/// would otherwise cost most of the run.
const USUAL: [Family; 6] =
    [Family::Basic, Family::Exact, Family::Range, Family::Special, Family::Long, Family::Shape];
const USUAL_ELEMENTS: usize = 8000;

type Mutants = fn(&Scope<'_>) -> Vec<Mutant>;

fn hunt(
    rig: &Rig,
    prober: &OpProber,
    pass: Pass,
    signature: &Signature,
    all: Mutants,
) -> Vec<Fate> {
    let judge = &prober.judge(pass, signature);
    let basics = samples(prober, judge, &[Family::Basic]).map(|sample| judge.call(&sample));
    let scope = Scope::new(&rig.declaration.op, signature, judge, basics.collect());
    let mut alive = if scope.is_defined() { all(&scope) } else { Vec::new() };
    let fate = |mutant: Mutant, killed| {
        let site = format!("{}{}", rig.name(), mutant.part);
        Fate { fault: mutant.fault, site, signature: signature.clone(), killed }
    };
    let mut fates = Vec::new();
    for family in FAMILIES {
        let mut samples = prober.samples(judge, family).map(Result::unwrap);
        let mut spent = 0;
        while alive.iter().any(|mutant| mutant.meets(family, spent))
            && let Some(sample) = samples.next()
        {
            let call = &judge.call(&sample);
            let ideal = &outcome(judge.ideal_outputs(call));
            let trial = Trial { prober, judge, signature, call, ideal };
            let judge = |outcome: &Outcome| status(&judge.verdict(&sample, call, outcome).unwrap());
            let is_killed = |mutant: &mut Mutant| {
                if !mutant.meets(family, spent) {
                    return false;
                }
                let mutated = (mutant.kernel)(&trial);
                let unmutated = mutant.unmutated.as_ref().map_or(ideal.clone(), |run| run(&trial));
                let mildest = if mutant.is_gross { Status::Wrong } else { Status::Ok };
                mutated != unmutated && {
                    let status = judge(&mutated);
                    status <= mildest && status < judge(&unmutated)
                }
            };
            fates.extend(alive.extract_if(.., is_killed).map(|mutant| fate(mutant, true)));
            spent += sample.elements();
        }
    }
    fates.extend(alive.into_iter().map(|mutant| fate(mutant, false)));
    fates
}

fn fates(rigs: &[Rig], pass: Pass, mutants: Mutants, largest: usize) -> Vec<Fate> {
    let of_op = |rig: &Rig| {
        let prober = rig.prober_up_to(rig.affordable().min(largest));
        let mut signatures = rig.declaration.op.signatures(pass);
        signatures.retain(|signature| signature.with.keys().all(|role| role == "to"));
        signatures.retain(|s| !s.with.values().chain([&s.dtype]).any(|dtype| dtype.is_complex()));
        // A plain reference in f64 says little of integers, and too little of f8.
        signatures
            .retain(|s| rig.declaration.op.group != "own" || DType::FLOATS.contains(&s.dtype));
        let cells = signatures.iter();
        cells.flat_map(|signature| hunt(rig, &prober, pass, signature, mutants)).collect::<Vec<_>>()
    };
    rigs.par_iter().flat_map(of_op).collect()
}

/// How many were killed, and of how many.
fn score<'a>(fates: impl IntoIterator<Item = &'a &'a Fate>) -> (usize, usize) {
    fates
        .into_iter()
        .fold((0, 0), |(killed, all), fate| (killed + usize::from(fate.killed), all + 1))
}

fn table_row(fault: &str, fates: &[&Fate]) -> String {
    let cell = |f8| match score(fates.iter().filter(|fate| fate.is_f8() == f8)) {
        (_, 0) => "-".to_owned(),
        (killed, all) => format!("{killed} of {all} ({:.1}%)", 100.0 * killed as f64 / all as f64),
    };
    format!("| {fault} | {} | {} |", cell(false), cell(true))
}

fn grouped<'a, K: Ord>(fates: &[&'a Fate], key: fn(&'a Fate) -> K) -> BTreeMap<K, Vec<&'a Fate>> {
    let mut groups: BTreeMap<K, Vec<&Fate>> = BTreeMap::new();
    fates.iter().for_each(|&fate| groups.entry(key(fate)).or_default().push(fate));
    groups
}

fn assert_awake(what: &str, rigs: &[Rig], pass: Pass, mutants: Mutants) {
    let largest = if pass == Pass::Forward { usize::MAX } else { 2_000 };
    assert_killed(what, pass, &fates(rigs, pass, mutants, largest));
}

fn assert_killed(what: &str, pass: Pass, fates: &[Fate]) {
    let fates: Vec<&Fate> = fates.iter().collect();
    let mut lines =
        vec![format!("| {pass} mutant of {what} ops | killed, without f8 | killed in f8 |")];
    let mut failures = Vec::new();
    for (fault, fates) in grouped(&fates, |fate| fate.fault) {
        lines.push(table_row(fault, &fates));
        let (killed, all) = score(fates.iter().filter(|fate| !fate.is_f8()));
        if 100 * killed < 95 * all {
            failures.push(format!("{fault}: under 95% are killed"));
        }
        for (site, fates) in grouped(&fates, |fate| &fate.site) {
            let survivors = fates.iter().filter(|fate| !fate.killed);
            let survivors: Vec<String> = survivors.map(|fate| fate.signature.to_string()).collect();
            if survivors.len() == fates.len() {
                failures.push(format!("{fault}: it survives in {site} in every dtype"));
            } else if !survivors.is_empty() {
                println!("{fault}: it survives in {site} in {}", survivors.join(" "));
            }
        }
    }
    lines.push(table_row("all", &fates));
    report(&lines.join("\n"));
    let (killed, all) = score(&fates);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(100 * killed >= 95 * all, "with f8, only {killed} of {all} are killed");
}

#[test]
fn forward_mutants_are_killed() {
    assert_awake("standard", &standard_ops(), Pass::Forward, forward::mutants);
}

#[test]
fn backward_mutants_are_killed() {
    assert_awake("standard", &standard_ops(), Pass::Backward, backward::mutants);
}

#[test]
fn forward_mutants_of_own_ops_are_killed() {
    assert_awake("own", &own_ops(), Pass::Forward, forward::mutants);
}

#[test]
fn backward_mutants_of_own_ops_are_killed() {
    assert_awake("own", &own_ops(), Pass::Backward, backward::mutants);
}

#[test]
fn gross_faults_on_large_samples_are_wrong() {
    let forward = |rigs: &[Rig]| fates(rigs, Pass::Forward, gross::mutants, usize::MAX);
    assert_killed("standard", Pass::Forward, &forward(&standard_ops()));
    assert_killed("own", Pass::Forward, &forward(&own_ops()));
}

#[test]
fn gross_faults_in_large_gradients_are_wrong() {
    let backward = fates(&standard_ops(), Pass::Backward, gross::mutants, 13_000);
    assert_killed("standard", Pass::Backward, &backward);
}
