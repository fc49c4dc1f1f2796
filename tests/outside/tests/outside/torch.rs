//! Probes PyTorch as any backend is probed. A finding is then a bug of ours, unless an exception
//! shows that it is PyTorch's.

use std::env;
use std::sync::Mutex;

use libtest_mimic::{Failed, Trial};
use opinfo_core::DType::{self, *};
use opinfo_core::conventions::{Conventions, DivisionByZero};
use opinfo_core::judge::Verdict;
use opinfo_core::ops::{STANDARD, StandardOp};
use opinfo_core::probe::{Prober, Runner, Search};
use opinfo_core::{Cell, Family, Finding, Pass, Signature, Status, parse_dtypes};
use opinfo_outside::prober;

use crate::exceptions::EXCEPTIONS;
use crate::python::Fallible;
use crate::worker::Torch;

/// The dtypes in which PyTorch's own rounding hides the least.
const WIDEST: [DType; 3] = [Bool, I64, F64];

/// The ops that PyTorch has for integers only. All others must run in f64.
const INTEGER_OPS: &str =
    "bitwise_not bitwise_and bitwise_or bitwise_xor shift_left shift_right one_hot";

/// The cells that PyTorch ran.
static RAN: Mutex<Vec<Cell>> = Mutex::new(Vec::new());

/// What is probed. A hunt asks for other dtypes or seeds, and wants every finding shown.
struct Scope {
    dtypes: Vec<DType>,
    seed: u64,
    is_hunt: bool,
}

impl Scope {
    fn from_env() -> Fallible<Self> {
        let mut scope = Self { dtypes: WIDEST.to_vec(), seed: 0, is_hunt: false };
        if let Ok(list) = env::var("OUTSIDE_DTYPES") {
            let groups: Result<Vec<_>, _> = list.split(',').map(parse_dtypes).collect();
            scope.dtypes = groups.map_err(|error| format!("OUTSIDE_DTYPES: {error}"))?.concat();
            scope.is_hunt = true;
        }
        if let Ok(seed) = env::var("OUTSIDE_SEED") {
            scope.seed = seed.parse().map_err(|error| format!("OUTSIDE_SEED={seed}: {error}"))?;
            scope.is_hunt = true;
        }
        Ok(scope)
    }

    fn has(&self, pass: Pass, signature: &Signature) -> bool {
        let is_chosen = self.dtypes.contains(&signature.dtype);
        match signature.with.iter().next().map(|(role, &dtype)| (role.as_str(), dtype)) {
            Some(("to", to)) if pass == Pass::Backward => is_chosen && to.size() > 1,
            Some(("index" | "mask", _)) => is_chosen && signature.dtype.is_float(),
            // Every cast, promotion and pair of floats.
            Some(_) => is_chosen || !self.is_hunt,
            None => is_chosen,
        }
    }
}

pub fn trials() -> Vec<Trial> {
    let trial = |&op: &StandardOp| Trial::test(format!("torch::{}", op.name()), move || check(op));
    STANDARD.iter().map(trial).collect()
}

fn check(op: StandardOp) -> Result<(), Failed> {
    let (scope, mut torch) = (Scope::from_env()?, Torch::borrow()?);
    if !torch.ops.contains(&op.name()) {
        return Err("it has no outside check: add it to torch_ops.py".into());
    }
    let mut conventions = Conventions::default();
    conventions.division_by_zero = DivisionByZero::Refused;
    let prober = prober(op, conventions, &Search { seed: scope.seed, ..Search::default() })?;
    let (mut cells, mut problems) = (Vec::new(), Vec::new());
    for &pass in Pass::ALL {
        for signature in op.definition().signatures(pass).iter().filter(|s| scope.has(pass, s)) {
            let cell = prober.probe(pass, signature, &mut torch)?;
            let cell = cell.ok_or_else(|| format!("{pass} {signature} has no samples"))?;
            if is_proof(&cell) && signature.with.is_empty() {
                problems.extend(gaps(&prober, &cell, &mut torch)?);
            }
            problems.extend(unexcused(&cell, &scope));
            cells.push(cell);
        }
    }
    torch.give_back()?;
    if !scope.is_hunt {
        let own = EXCEPTIONS.iter().filter(|exception| exception.op == op.name());
        let stale = own.filter(|exception| !exception.occurs_in(&cells));
        problems.extend(stale.map(|exception| format!("no longer occurs: {}", exception.reason)));
    }
    RAN.lock()?.extend(cells.into_iter().filter(|cell| cell.status != Status::Refused));
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// Whether the proof of a reference rests on the cell, so that PyTorch may not refuse it.
fn is_proof(cell: &Cell) -> bool {
    // PyTorch stores these, but neither promotes nor computes in them.
    let computes = |dtype: &DType| ![U16, U32, U64].contains(dtype);
    let Signature { dtype, with } = &cell.signature;
    match cell.op.as_str() {
        "cast" => true,
        "mul" if !with.is_empty() => computes(dtype) && with.values().all(computes),
        op if INTEGER_OPS.split(' ').any(|name| name == op) => with.is_empty() && *dtype == I64,
        _ => with.is_empty() && *dtype == F64,
    }
}

/// The samples that slipped by without a finding and without a verdict.
fn gaps(prober: &Prober, cell: &Cell, torch: &mut Torch) -> Result<Vec<String>, String> {
    let subject = prober.subject(cell.pass, &cell.signature);
    let mut problems = Vec::new();
    let made: usize = Family::ALL.iter().map(|&f| prober.samples(&subject, f).count()).sum();
    if cell.samples != made {
        problems.push(format!(
            "the reference took {} of {made} samples of {}",
            cell.samples,
            place(cell)
        ));
    }
    // These hold every value of every attribute that is a switch or a mode.
    for sample in prober.samples(&subject, Family::Basic) {
        let sample = sample?;
        let call = subject.call(&sample);
        let verdict = subject.judge(&sample, &call, &torch.run(&call)?.outcome)?;
        if verdict == Verdict::Unjudged {
            problems.push(format!("{} did not judge basic/{}", place(cell), sample.name()));
        }
    }
    Ok(problems)
}

fn unexcused(cell: &Cell, scope: &Scope) -> Vec<String> {
    let counts = |finding: &&Finding| match finding.status {
        Status::Refused => is_proof(cell),
        // An imprecise result still agrees with the reference. On ordinary values it must do better.
        Status::Imprecise => scope.is_hunt || is_proof(cell) && finding.family == Family::Basic,
        _ => true,
    };
    let is_excused = |finding: &&Finding| EXCEPTIONS.iter().any(|e| e.excuses(cell, finding));
    let describe = |finding: &Finding| {
        let Finding { status, family, samples, message, smallest, .. } = finding;
        let smallest = smallest.as_deref().unwrap_or_default();
        format!("{} is {status} on {family} {samples:?}: {message}\n    {smallest}", place(cell))
    };
    let findings = cell.findings.iter().filter(counts).filter(|finding| !is_excused(finding));
    let unchecked = cell.status == Status::Unchecked;
    findings.map(describe).chain(unchecked.then(|| place(cell) + " judged nothing")).collect()
}

fn place(cell: &Cell) -> String {
    format!("{} {} {}", cell.op, cell.pass, cell.signature)
}

pub fn print_totals() {
    let ran = RAN.lock().expect("no trial panics with the lock");
    for &pass in Pass::ALL {
        let cells: Vec<&Cell> = ran.iter().filter(|cell| cell.pass == pass).collect();
        let total = |count: fn(&Cell) -> usize| cells.iter().copied().map(count).sum::<usize>();
        if !cells.is_empty() {
            println!(
                "torch {pass}: {} cells ran {} samples, {} judged right and {} not judged",
                cells.len(),
                total(|cell| cell.samples),
                total(|cell| cell.passed),
                total(|cell| cell.unjudged),
            );
        }
    }
}
