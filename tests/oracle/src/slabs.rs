//! Model-sized results, which are judged in slabs where they can be.

use opinfo_core::judge::Verdict;
use opinfo_core::ops;
use opinfo_core::*;

use crate::setup::{Host, Setup, returned, samples};

/// The verdicts on the f32 samples of the case `model`, for a kernel that changes the ideal result.
fn verdicts(info: OpInfo<Host>, change: impl Fn(&mut [f32])) -> Vec<Verdict> {
    let prober = Setup::new(info).prober();
    let judge = prober.judge(Pass::Forward, &Signature::plain(DType::F32));
    let all = samples(&prober, &judge, &[Family::Basic, Family::Layout]);
    let verdict = |sample| {
        let call = judge.call(&sample);
        let mut outputs = judge.ideal_outputs(&call).unwrap();
        change(outputs[0].as_mut_slice().unwrap());
        judge.verdict(&sample, &call, &returned(outputs)).unwrap()
    };
    let verdicts =
        Vec::from_iter(all.filter(|sample| sample.name().starts_with("model")).map(verdict));
    assert_eq!(verdicts.len(), 2, "the case is sent as it is, and transposed");
    verdicts
}

fn softmax() -> OpInfo<Host> {
    OpInfo::standard(ops::SOFTMAX)
        .samples(|samples| _ = samples.basic("model").operand("input", [301, 1000]).attr("axis", 1))
}

#[test]
fn a_right_result_passes_with_its_accuracy() {
    for verdict in verdicts(softmax(), |_| {}) {
        assert!(matches!(verdict, Verdict::Right(Some(accuracy)) if accuracy.rounded_once));
    }
}

#[test]
fn one_wrong_element_fails_at_its_index_in_the_whole() {
    for (row, column) in [(0, 0), (33, 7), (300, 999)] {
        for verdict in verdicts(softmax(), |result| result[row * 1000 + column] *= 2.0) {
            let Verdict::Failed(failure) = verdict else { panic!("{verdict:?}") };
            assert!(failure.message.contains(&format!("[{row}, {column}]")), "{}", failure.message);
        }
    }
}

#[test]
fn an_op_that_depends_on_its_positions_is_judged_whole() {
    let positions = || {
        OpInfo::<Host>::new("add_position")
            .dimensions([Dimension::batch("rows"), Dimension::reduced("columns")])
            .operand(Operand::new("input", "rows, columns"))
            .output(Output::new("rows, columns"))
            .samples(|samples| _ = samples.basic("small").operand("input", [3, 5]))
            .samples(|samples| _ = samples.basic("model").operand("input", [301, 1024]))
            .formula(|args| {
                let rows = args["input"].shape()[0];
                &args["input"] + Array::new([rows, 1], &Vec::from_iter((0..rows).map(|r| r as f64)))
            })
    };
    assert!(verdicts(positions(), |_| {}).iter().all(|v| matches!(v, Verdict::Right(_))));
    let counts_within_blocks = |result: &mut [f32]| {
        let rows = result.chunks_mut(1024).zip(0_u16..);
        rows.for_each(|(row, index)| row.iter_mut().for_each(|x| *x -= f32::from(index / 32 * 32)));
    };
    let faulty = verdicts(positions(), counts_within_blocks);
    assert!(faulty.iter().all(|verdict| matches!(verdict, Verdict::Failed(_))));
}
