//! The quantized ops: honest kernels pass in every cell, and mutants do not.

mod faults;
mod kernels;

use std::collections::BTreeMap;

use kernels::Style;
use opinfo_core::conventions::{Choice, Rule};
use opinfo_core::judge::Verdict;
use opinfo_core::probe::OpProber;
use opinfo_core::{Call, DType, Family, Pass, Signature, Status, Tensor, ops};
use rayon::prelude::*;

use crate::setup::{Setup, is_selected, report, returned, samples, status};

/// The most elements in a sample here, which the listed `long` ones stay within.
const LARGEST: usize = 25_000;

fn setups() -> Vec<Setup> {
    let all = ops::STANDARD.iter().map(|&op| Setup::standard(op));
    all.filter(|setup| setup.declaration.op.group == "quantized" && is_selected(setup)).collect()
}

/// The verdict on each sample of a cell, with the sample's name.
fn verdicts(
    prober: &OpProber,
    signature: &Signature,
    families: &[Family],
    kernel: impl Fn(&Call) -> Vec<Tensor>,
    mut goes_on: impl FnMut(String, Verdict) -> bool,
) {
    let judge = prober.judge(Pass::Forward, signature);
    for sample in samples(prober, &judge, families) {
        let call = judge.call(&sample);
        let verdict = judge.verdict(&sample, &call, &returned(kernel(&call))).unwrap();
        if !goes_on(format!("{}/{}", sample.family(), sample.name()), verdict) {
            return;
        }
    }
}

#[test]
fn honest_kernels_raise_no_false_alarm() {
    use Family::*;
    let mut cells = Vec::new();
    for mut setup in setups() {
        let mut styles = vec![Style::DecodesFirst, Style::ScalesApart];
        styles.extend((setup.name() == "quantized_matmul").then_some(Style::QuantizesActivations));
        for style in styles {
            if style == Style::QuantizesActivations {
                setup.rules.push(Rule::new([Choice::QuantizesActivations(DType::I8)]));
            }
            cells.push((setup.clone(), style));
        }
    }
    let of_cell = |setup: &Setup, prober: &OpProber, signature: &Signature, style| {
        let (mut counts, mut alarms) = ([0; 3], Vec::new());
        // The shapes and the layouts are the same in every float dtype.
        let is_half = matches!(signature.dtype, DType::F16 | DType::BF16);
        let families = [Basic, Exact, Range, Special, Long, Shape, Layout];
        let families = &families[..if is_half || style == Style::ScalesApart { 5 } else { 7 }];
        verdicts(
            prober,
            signature,
            families,
            |call| kernels::run(call, style),
            |name, verdict| {
                match verdict {
                    Verdict::Right(_) => counts[0] += 1,
                    // A kernel that decodes to f16 overflows on the greatest codes and scales.
                    Verdict::Failed(failure)
                        if failure.status == Status::Imprecise
                            && failure.symptom == opinfo_core::judge::Symptom::Overflow =>
                    {
                        counts[1] += 1
                    }
                    Verdict::Failed(failure) => alarms.push(format!(
                        "{} {signature} {style:?} {name}: {}",
                        setup.name(),
                        failure.message
                    )),
                    _ => counts[2] += 1,
                }
                true
            },
        );
        alarms.truncate(2);
        alarms.extend(
            (counts[0] == 0).then(|| format!("{} {signature}: nothing is judged", setup.name())),
        );
        (counts, alarms)
    };
    let results: Vec<_> = (cells.par_iter())
        .flat_map(|(setup, style)| {
            let (prober, signatures) =
                (setup.prober_up_to(LARGEST), setup.declaration.op.signatures(Pass::Forward));
            signatures
                .par_iter()
                .map(|signature| of_cell(setup, &prober, signature, *style))
                .collect::<Vec<_>>()
        })
        .collect();
    let [right, overflowed, unjudged] =
        [0, 1, 2].map(|at| results.iter().map(|result| result.0[at]).sum::<usize>());
    report(&format!(
        "honest quantized kernels: {right} calls ok, {overflowed} overflowed, {unjudged} not judged"
    ));
    let alarms = Vec::from_iter(results.into_iter().flat_map(|result| result.1));
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

#[test]
fn mutants_are_killed() {
    let of_op = |setup: &Setup| {
        let prober = setup.prober_up_to(LARGEST);
        let mut results = Vec::new();
        for signature in setup.declaration.op.signatures(Pass::Forward) {
            for (name, fault) in faults::of_cell(setup.name(), &signature) {
                let mut is_killed = false;
                // No honest kernel fails on these families, so any failure is the fault's.
                let families = [Family::Basic, Family::Exact, Family::Long];
                verdicts(
                    &prober,
                    &signature,
                    &families,
                    |call| fault.run(call),
                    |_, verdict| {
                        is_killed = status(&verdict) != Status::Ok;
                        !is_killed
                    },
                );
                results.push((name, format!("{} {signature}", setup.name()), is_killed));
            }
        }
        results
    };
    let mut by_fault = BTreeMap::<_, (usize, Vec<String>)>::new();
    for (name, cell, is_killed) in setups().par_iter().flat_map(of_op).collect::<Vec<_>>() {
        let (count, survivors) = by_fault.entry(name).or_default();
        *count += 1;
        survivors.extend((!is_killed).then_some(cell));
    }
    let row = |(name, (count, survivors)): (&&str, &(usize, Vec<String>))| {
        format!("| {name} | {} of {count} | {} |", count - survivors.len(), survivors.join("; "))
    };
    report(&format!(
        "| quantized mutant | killed | survives in |\n{}",
        Vec::from_iter(by_fault.iter().map(row)).join("\n")
    ));
    for (name, (count, survivors)) in by_fault {
        assert!(20 * survivors.len() <= count, "{name}: under 95% are killed");
    }
}

#[test]
fn blocks_are_drawn_with_a_zero_block_and_extreme_scales() {
    let prober = Setup::standard(ops::DEQUANTIZE).prober();
    for &format in DType::EXTRA.iter().filter(|format| format.block_len() > 1) {
        let signature = Signature::plain(DType::F32).with("from", format);
        let judge = prober.judge(Pass::Forward, &signature);
        let sent = samples(&prober, &judge, &[Family::Basic, Family::Special])
            .map(|sample| judge.call(&sample).inputs[0].as_seen());
        let (sent, size) = (Vec::from_iter(sent), format.bytes_for(&[format.block_len()]).unwrap());
        let blocks = || sent.iter().flat_map(|tensor| tensor.bytes().chunks(size));
        assert!(blocks().any(|block| block.iter().all(|&byte| byte == 0)), "{format}");
        let sizes =
            Vec::from_iter(sent.iter().flat_map(Tensor::to_f64).map(f64::abs).filter(|&x| x > 0.0));
        let (least, greatest) = if format == DType::NVFP4 { (1e-3, 2688.0) } else { (6e-8, 4e5) };
        assert!(
            sizes.iter().any(|&x| x <= least) && sizes.iter().any(|&x| x >= greatest),
            "{format}"
        );
    }
}

#[test]
fn the_cells_of_an_op_do_not_grow_with_the_square_of_the_dtypes() {
    for op in ops::STANDARD.iter().map(|op| op.definition()) {
        let signatures = op.signatures(Pass::Forward);
        for &dtype in DType::EXTRA {
            let count = signatures
                .iter()
                .filter(|signature| signature.dtypes().any(|own| own == dtype))
                .count();
            assert!(count <= 7, "{} has {count} cells in {dtype}", op.name);
        }
    }
}
