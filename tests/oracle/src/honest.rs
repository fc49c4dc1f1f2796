//! No false alarms: correct kernels pass, however they round and in whatever order they add.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::judge::Verdict;
use opinfo_core::ops::STANDARD;
use opinfo_core::probe::OpProber;
use opinfo_core::{DType, Delivery, Family, Limit, Op, Pass, Signature, Status, Tensor};
use rayon::prelude::*;

use crate::kernels::{self, Form, Order, Style};
use crate::own::own_ops;
use crate::setup::{FLOATS, Setup, report, returned, samples, standard_ops};

fn styles(dtype: DType) -> Vec<Style> {
    let tuned = |order, style| Style { order, form: Form::Tuned, ..style };
    let mut styles = vec![Style::wide(dtype), tuned(Order::Blocked, Style::wide(dtype))];
    styles.push(Style { order: Order::Pairwise, ..Style::stepwise(dtype) });
    if dtype.size() < 4 {
        styles.push(tuned(Order::Sequential, Style::stepwise(dtype)));
        styles.push(Style::narrow(dtype));
        styles.push(Style { order: Order::Blocked, ..Style::narrow(dtype) });
    }
    styles
}

/// How the samples were judged.
#[derive(Default)]
struct Count {
    right: usize,
    unjudged: usize,
    imprecise: usize,
    /// The samples on which a careless kernel is far off, and so rightly `wrong`.
    gross: usize,
    /// The first false alarm of each op, dtype and status.
    alarms: BTreeMap<String, String>,
}

impl Count {
    fn merged(mut self, other: Self) -> Self {
        self.right += other.right;
        self.unjudged += other.unjudged;
        self.imprecise += other.imprecise;
        self.gross += other.gross;
        self.alarms.extend(other.alarms);
        self
    }
}

/// A sample with more elements than this is run in only one style. Running it in all would take
/// most of the test's time.
const SMALL: usize = 400;

/// Whether some result is off by over 4% of both its answer and the median answer of its output, or
/// has vanished. After an overflow, that counts for any answer that is a normal number of f16.
fn is_gross(outputs: &[Tensor], ideal: &[Tensor], overflowed: bool) -> bool {
    outputs.iter().zip(ideal).any(|(output, ideal)| {
        let mut sizes: Vec<f64> = ideal.to_f64().into_iter().map(f64::abs).collect();
        sizes.retain(|size| size.is_finite());
        sizes.sort_by(f64::total_cmp);
        let middle = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        output.to_f64().into_iter().zip(ideal.to_f64()).any(|(got, ideal)| {
            got.is_finite() != ideal.is_finite()
                || got.is_nan() != ideal.is_nan()
                || got == 0.0 && ideal.abs() > if overflowed { 2f64.powi(-14) } else { 0.01 }
                || (got - ideal).abs() > 0.04 * ideal.abs().max(middle)
        })
    })
}

/// Runs the kernel in every style on the samples of a cell. To save time, it takes only every few
/// of the large and the `layout` samples.
fn run_cell(setup: &Setup, prober: &OpProber, pass: Pass, signature: &Signature) -> Count {
    let (judge, mut count, dtype) =
        (prober.judge(pass, signature), Count::default(), signature.dtype);
    let (styles, seed) = (styles(dtype), setup.options.seed);
    for (order, sample) in samples(prober, &judge, Family::USUAL).enumerate() {
        // A convolution, or the gradient of a user's reference, costs more for each element.
        let is_costly = setup.declaration.op.group == "convolution"
            || setup.declaration.op.group == "own" && pass == Pass::Backward;
        let size = sample.elements() * if is_costly { 4 } else { 1 };
        let turn = order + order / 4 + seed as usize + dtype as usize;
        let one_in = match sample.family() {
            Family::Long if size > 50 * SMALL => 3,
            Family::Shape if size > SMALL => 3 + size / SMALL,
            Family::Layout => 16,
            _ => 1,
        };
        if !turn.is_multiple_of(one_in) {
            continue;
        }
        let (call, turn) = (judge.call(&sample), turn / 3 % styles.len());
        let mut judged: Vec<(Vec<Tensor>, Verdict)> = Vec::new();
        for &style in if size > SMALL { &styles[turn..=turn] } else { &styles[..] } {
            let (outputs, overflowed) = kernels::run(&call, style);
            let known = judged.iter().position(|earlier| earlier.0 == outputs);
            let index = known.unwrap_or_else(|| {
                let verdict = judge.verdict(&sample, &call, &returned(outputs.clone())).unwrap();
                judged.push((outputs, verdict));
                judged.len() - 1
            });
            let excused = overflowed
                || style.sums.size() < 4
                || pass == Pass::Backward && style.steps.size() == 1;
            match &judged[index].1 {
                Verdict::Right(_) => count.right += 1,
                Verdict::Unjudged | Verdict::NotCovered => count.unjudged += 1,
                Verdict::Failed(f) if f.status == Status::Imprecise && excused => {
                    count.imprecise += 1
                }
                Verdict::Failed(_)
                    if excused
                        && is_gross(
                            &judged[index].0,
                            &kernels::run(&call, Style::wide(DType::F64)).0,
                            overflowed,
                        ) =>
                {
                    count.gross += 1
                }
                Verdict::Failed(failure) => {
                    let (op, family, name) = (setup.name(), sample.family(), sample.name());
                    let cell = format!("{op} {pass} {signature} is {} in {family}", failure.status);
                    let Style { steps, sums, order, form, .. } = style;
                    let kernel = format!("{steps}/{sums} {order:?} {form:?}");
                    let text = format!("{name}, seed {seed}, {kernel}: {}", failure.message);
                    count.alarms.entry(cell).or_insert(text);
                }
            }
        }
    }
    count
}

/// The default samples, and then fresh shapes and values under other seeds.
fn with_other_seeds(setup: &Setup) -> Vec<Setup> {
    let setup =
        Setup { device: setup.device.clone().largest_sample(setup.affordable()), ..setup.clone() };
    let asked = std::env::var("ORACLE_SEEDS").map(|seeds| seeds.parse().expect("a number"));
    let reseeded = |seed: u64| {
        let mut setup = setup.clone();
        setup.options.seed = seed;
        if asked.is_err() {
            setup.options.families = vec![Family::Basic, Family::Shape, Family::Range];
            setup.device = setup.device.largest_sample(2000).quick();
        }
        setup
    };
    [setup.clone()].into_iter().chain((1..=asked.clone().unwrap_or(SEEDS)).map(reseeded)).collect()
}

const SEEDS: u64 = 4;

fn assert_no_false_alarm(what: &str, setups: &[Setup], pass: Pass) {
    let setups: Vec<&Setup> =
        setups.iter().filter(|setup| kernels::exists(setup.name(), pass)).collect();
    let with_other_seeds: Vec<Setup> =
        setups.iter().flat_map(|setup| with_other_seeds(setup)).collect();
    let counts = with_other_seeds.par_iter().flat_map_iter(|setup| {
        let prober = setup.prober();
        let mut signatures = setup.declaration.op.signatures(Pass::Forward);
        signatures.retain(|s| FLOATS.contains(&s.dtype) && s.with.keys().all(|role| role == "out"));
        signatures.into_iter().map(move |signature| run_cell(setup, &prober, pass, &signature))
    });
    let Count { right, unjudged, imprecise, gross, alarms } =
        counts.reduce(Count::default, Count::merged);
    report(&format!(
        "honest kernels of {} {what} ops, {pass}: {right} right, {imprecise} rightly imprecise, \
         {gross} rightly wrong, {unjudged} unjudged, {} false alarms",
        setups.len(),
        alarms.len(),
    ));
    let lines: Vec<String> = alarms.iter().map(|(cell, text)| format!("{cell}/{text}")).collect();
    assert!(alarms.is_empty(), "false alarms:\n{}", lines.join("\n"));
    assert!(right > unjudged, "too few samples are judged");
}

/// The standard ops as the kernels take them: with a boolean mask, and with one output.
fn bound_ops() -> Vec<Setup> {
    let mut setups = standard_ops();
    for Setup { declaration, .. } in &mut setups {
        declaration.take(&["visible".to_owned()]);
        declaration.limits.push(Limit::outputs(1));
    }
    setups
}

#[test]
fn standard_ops_pass_forward() {
    assert_no_false_alarm("standard", &bound_ops(), Pass::Forward);
}

#[test]
fn every_group_of_ops_has_a_kernel() {
    let groups = |is_counted: fn(&Op) -> bool| {
        let ops = STANDARD.iter().map(|op| op.definition());
        BTreeSet::from_iter(ops.filter(is_counted).map(|op| op.group))
    };
    // These groups have kernels of their own, in `quantized/`, `complex.rs`, `fourier.rs` and
    // `random.rs`.
    assert_eq!(
        groups(|op| kernels::exists(&op.name, Pass::Forward)),
        groups(|op| !["quantized", "complex", "fft", "random"].contains(&op.group))
    );
}

#[test]
fn in_place_and_out_forms_pass() {
    let in_place = "exp silu mul div cumsum softmax rms_norm addmm index_add";
    let out = "gelu mul logaddexp sum var softmax matmul layer_norm mse_loss flip silu_and_mul";
    let mut setups = Vec::new();
    for (names, delivery) in [(in_place, Delivery::InPlace), (out, Delivery::Out)] {
        for mut setup in bound_ops() {
            if names.split(' ').any(|name| name == setup.name()) {
                setup.declaration.deliver(delivery);
                setups.push(setup);
            }
        }
    }
    assert_no_false_alarm("in-place and out", &setups, Pass::Forward);
}

#[test]
fn standard_ops_pass_backward() {
    assert_no_false_alarm("standard", &standard_ops(), Pass::Backward);
}

#[test]
fn own_ops_pass_forward() {
    assert_no_false_alarm("own", &own_ops(), Pass::Forward);
}

#[test]
fn own_ops_pass_backward() {
    assert_no_false_alarm("own", &own_ops(), Pass::Backward);
}
