//! No missed defects: *mutants*, which are kernels with one fault each, are caught.
//!
//! Whether a mutant applies to a cell depends only on the op and the dtype. So if the samples are
//! too weak to show its fault, it survives and is counted. A mutant that is caught is *killed*.

mod backward;
mod forward;
mod gross;
mod paths;
mod scope;

use std::collections::BTreeMap;

use opinfo_core::judge::{CellJudge, Verdict};
use opinfo_core::probe::{OpProber, Outcome};
use opinfo_core::{Call, DType, Family, Pass, Signature, Status};
use rayon::prelude::*;
use scope::Scope;

use crate::own::own_ops;
use crate::setup::{Setup, outcome, report, samples, standard_ops, status};

/// What a mutant is given for one sample.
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
    /// The operand or attribute that has the fault, if the op has a mutant for each.
    part: String,
    kernel: Kernel,
    /// The same kernel without the fault, if that is not the ideal one.
    unmutated: Option<Kernel>,
    /// The families that the mutant is tried on. Leaving some out saves time, and can only make the
    /// test stricter.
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

    /// Whether the mutant is tried on a sample that comes after `spent` elements of its family.
    fn meets(&self, family: Family, spent: usize) -> bool {
        let usual = USUAL.contains(&family) && spent < USUAL_ELEMENTS;
        self.families.map_or(usual, |families| families.contains(&family))
    }
}

/// Whether one mutant was killed in one cell.
struct MutantResult {
    fault: &'static str,
    /// The op, with the mutant's part.
    site: String,
    signature: Signature,
    killed: bool,
}

impl MutantResult {
    fn is_f8(&self) -> bool {
        let is_f8 = |dtype: &DType| dtype.is_float() && dtype.size() == 1;
        self.signature.with.values().chain([&self.signature.dtype]).any(is_f8)
    }
}

/// The families in the order in which they are tried. The cheap ones come first, since a cell stops
/// once all its mutants are killed.
const FAMILIES: [Family; 7] = {
    use Family::*;
    [Basic, Exact, Range, Special, Layout, Long, Shape]
};

/// A mutant that names no families is tried on these, up to `USUAL_ELEMENTS` elements of each.
/// Surviving mutants would otherwise take most of the run's time.
const USUAL: [Family; 6] =
    [Family::Basic, Family::Exact, Family::Range, Family::Special, Family::Long, Family::Shape];
const USUAL_ELEMENTS: usize = 8000;

type Mutants = fn(&Scope<'_>) -> Vec<Mutant>;

/// Runs the mutants of one cell on its samples, until each is killed or the samples run out.
fn run_mutants(
    setup: &Setup,
    prober: &OpProber,
    pass: Pass,
    signature: &Signature,
    all: Mutants,
) -> Vec<MutantResult> {
    let judge = &prober.judge(pass, signature);
    let basics = samples(prober, judge, &[Family::Basic]).map(|sample| judge.call(&sample));
    let scope = Scope::new(&setup.declaration.op, signature, judge, basics.collect());
    let mut alive = if scope.is_defined() { all(&scope) } else { Vec::new() };
    let result = |mutant: Mutant, killed| {
        let site = format!("{}{}", setup.name(), mutant.part);
        MutantResult { fault: mutant.fault, site, signature: signature.clone(), killed }
    };
    let mut results = Vec::new();
    for family in FAMILIES {
        let mut samples = prober.samples(judge, family).map(Result::unwrap);
        let mut spent = 0;
        while alive.iter().any(|mutant| mutant.meets(family, spent))
            && let Some(sample) = samples.next()
        {
            let call = &judge.call(&sample);
            let ideal = &outcome(judge.ideal_outputs(call));
            let trial = Trial { prober, judge, signature, call, ideal };
            let status_of =
                |outcome: &Outcome| status(&judge.verdict(&sample, call, outcome).unwrap());
            let is_killed = |mutant: &mut Mutant| {
                if !mutant.meets(family, spent) {
                    return false;
                }
                let mutated = (mutant.kernel)(&trial);
                // The cell is then `unchecked`, and so is not passed either.
                if signature.dtype.is_mini_float()
                    && matches!(family, Family::Basic | Family::Layout)
                    && judge.verdict(&sample, call, &mutated).unwrap() == Verdict::Unjudged
                {
                    return true;
                }
                let unmutated = mutant.unmutated.as_ref().map_or(ideal.clone(), |run| run(&trial));
                let mildest = if mutant.is_gross { Status::Wrong } else { Status::Ok };
                mutated != unmutated && {
                    let status = status_of(&mutated);
                    status <= mildest && status < status_of(&unmutated)
                }
            };
            results.extend(alive.extract_if(.., is_killed).map(|mutant| result(mutant, true)));
            spent += sample.elements();
        }
    }
    results.extend(alive.into_iter().map(|mutant| result(mutant, false)));
    results
}

fn results(setups: &[Setup], pass: Pass, mutants: Mutants, largest: usize) -> Vec<MutantResult> {
    let of_op = |setup: &Setup| {
        let prober = setup.prober_up_to(setup.affordable().min(largest));
        let mut signatures = setup.declaration.op.signatures(pass);
        signatures.retain(|signature| signature.with.keys().all(|role| role == "to"));
        signatures.retain(|s| !s.dtypes().any(|dtype| dtype.is_complex() || dtype.is_extra()));
        // These ops have mutants of their own.
        signatures.retain(|_| !["quantized", "random"].contains(&setup.declaration.op.group));
        // A user's `f64` reference says too little about integers and f8 to kill mutants in them.
        signatures
            .retain(|s| setup.declaration.op.group != "own" || DType::FLOATS.contains(&s.dtype));
        let cells = signatures.iter();
        cells
            .flat_map(|signature| run_mutants(setup, &prober, pass, signature, mutants))
            .collect::<Vec<_>>()
    };
    setups.par_iter().flat_map(of_op).collect()
}

/// How many were killed, and of how many.
fn score<'a>(results: impl IntoIterator<Item = &'a &'a MutantResult>) -> (usize, usize) {
    results
        .into_iter()
        .fold((0, 0), |(killed, all), result| (killed + usize::from(result.killed), all + 1))
}

fn table_row(fault: &str, results: &[&MutantResult]) -> String {
    let cell = |f8| match score(results.iter().filter(|result| result.is_f8() == f8)) {
        (_, 0) => "-".to_owned(),
        (killed, all) => format!("{killed} of {all} ({:.1}%)", 100.0 * killed as f64 / all as f64),
    };
    format!("| {fault} | {} | {} |", cell(false), cell(true))
}

fn grouped<'a, K: Ord>(
    results: &[&'a MutantResult],
    key: fn(&'a MutantResult) -> K,
) -> BTreeMap<K, Vec<&'a MutantResult>> {
    let mut groups: BTreeMap<K, Vec<&MutantResult>> = BTreeMap::new();
    results.iter().for_each(|&result| groups.entry(key(result)).or_default().push(result));
    groups
}

fn assert_mutants_are_killed(what: &str, setups: &[Setup], pass: Pass, mutants: Mutants) {
    let largest = if pass == Pass::Forward { usize::MAX } else { 2_000 };
    assert_killed(what, pass, &results(setups, pass, mutants, largest));
}

fn assert_killed(what: &str, pass: Pass, results: &[MutantResult]) {
    let results: Vec<&MutantResult> = results.iter().collect();
    let mut lines = vec![format!(
        "| {pass} mutant of {what} ops | killed, without f8 | killed or unchecked in f8 |"
    )];
    let mut failures = Vec::new();
    for (fault, results) in grouped(&results, |result| result.fault) {
        lines.push(table_row(fault, &results));
        let (killed, all) = score(results.iter().filter(|result| !result.is_f8()));
        if 100 * killed < 95 * all {
            failures.push(format!("{fault}: under 95% are killed"));
        }
        for (site, results) in grouped(&results, |result| &result.site) {
            let survivors = results.iter().filter(|result| !result.killed);
            let survivors: Vec<String> =
                survivors.map(|result| result.signature.to_string()).collect();
            if survivors.len() == results.len() {
                failures.push(format!("{fault}: it survives in {site} in every dtype"));
            } else if !survivors.is_empty() {
                println!("{fault}: it survives in {site} in {}", survivors.join(" "));
            }
        }
    }
    lines.push(table_row("all", &results));
    report(&lines.join("\n"));
    let (killed, all) = score(results.iter().filter(|result| result.is_f8()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(100 * killed >= 95 * all, "in f8, only {killed} of {all} are killed or unchecked");
}

#[test]
fn forward_mutants_are_killed() {
    assert_mutants_are_killed("standard", &standard_ops(), Pass::Forward, forward::mutants);
}

#[test]
fn backward_mutants_are_killed() {
    assert_mutants_are_killed("standard", &standard_ops(), Pass::Backward, backward::mutants);
}

#[test]
fn forward_mutants_of_own_ops_are_killed() {
    assert_mutants_are_killed("own", &own_ops(), Pass::Forward, forward::mutants);
}

#[test]
fn backward_mutants_of_own_ops_are_killed() {
    assert_mutants_are_killed("own", &own_ops(), Pass::Backward, backward::mutants);
}

#[test]
fn faults_on_one_path_are_found() {
    assert_mutants_are_killed("standard", &standard_ops(), Pass::Forward, paths::forward);
    assert_mutants_are_killed("standard", &standard_ops(), Pass::Backward, paths::backward);
}

#[test]
fn gross_faults_on_large_samples_are_wrong() {
    let forward = |setups: &[Setup]| results(setups, Pass::Forward, gross::mutants, usize::MAX);
    assert_killed("standard", Pass::Forward, &forward(&standard_ops()));
    assert_killed("own", Pass::Forward, &forward(&own_ops()));
}

#[test]
fn gross_faults_in_large_gradients_are_wrong() {
    let backward = results(&standard_ops(), Pass::Backward, gross::mutants, 13_000);
    assert_killed("standard", Pass::Backward, &backward);
}
