//! Calls that are sent ahead of their answers come to what they would singly.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::*;

/// Offers what is left until all is answered, as the core does. Also counts the offers.
fn together(pool: &Pool, calls: &[Call]) -> (Vec<Reply>, usize) {
    let (calls, mut worker) = (Vec::from_iter(calls), PooledWorker::acquire(pool));
    let (mut replies, mut offers) = (Vec::new(), 0);
    while replies.len() < calls.len() {
        let some = worker.run_some(&calls[replies.len()..]).unwrap();
        let is_fatal = |r: &Reply| matches!(r.outcome, Outcome::Crashed(_) | Outcome::Hung(_));
        assert!(!some[..some.len() - 1].iter().any(is_fatal), "{some:?}");
        replies.extend(some);
        offers += 1;
    }
    (replies, offers)
}

fn singly(pool: &Pool, calls: &[Call]) -> Vec<Reply> {
    calls.iter().map(|call| PooledWorker::acquire(pool).run(call).unwrap()).collect()
}

fn echo(len: usize) -> Call {
    call("echo", [input("a", vector(&vec![len as f32; len]))])
}

#[test]
fn quiet_calls_take_one_exchange_though_they_overfill_the_pipes() {
    let calls: Vec<_> = (0..64).map(|place| echo(place * 1000)).collect();
    let (replies, offers) = together(&pool(), &calls);
    assert!(replies == singly(&pool(), &calls));
    assert_eq!(offers, 1);
}

#[test]
fn any_mix_of_calls_gets_the_replies_that_it_would_singly() {
    const OPS: [&str; 12] = [
        "refuse",
        "panic",
        "panic_with_lock",
        "try_lock",
        "print",
        "segfault",
        "overflow",
        "exit_3",
        "exit_in_silence",
        "raise_kill",
        "close_private",
        "scribble",
    ];
    // What returns a worker's id is alike only in that it returns.
    let steady = |mut replies: Vec<Reply>, calls: &[Call]| {
        for (reply, _) in replies.iter_mut().zip(calls).filter(|(_, call)| call.op == "print") {
            assert!(number(&reply.outcome) > 0);
            reply.outcome = returned([]);
        }
        replies
    };
    let (ahead, one_by_one) = (pool(), pool());
    for seed in 0..40 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = |bound: usize| random.next_u32() as usize % bound;
        let one = |_| OPS.get(draw(4 * OPS.len())).map_or_else(|| echo(draw(9)), |op| call(op, []));
        let calls: Vec<_> = (0..12).map(one).collect();
        let expected = steady(singly(&one_by_one, &calls), &calls);
        assert_eq!(steady(together(&ahead, &calls).0, &calls), expected, "seed {seed}");
    }
}

#[test]
fn the_limit_is_each_call_s_own_and_a_hang_is_that_of_the_right_one() {
    let pool = open(&launcher(), device("cpu").sample_limit(SHORT));
    let mut calls = vec![call("nap", []); 30];
    calls.extend([call("sleep", []), echo(1)]);
    let (replies, _) = together(&pool, &calls[..]);
    let hung = Reply { outcome: Outcome::Hung(SHORT), printed: "from C, from Rust".into() };
    assert_eq!(replies[30], hung);
    let is_quiet = |r: &&Reply| matches!(r.outcome, Outcome::Returned(_)) && r.printed.is_empty();
    assert_eq!(replies.iter().filter(is_quiet).count(), 31);
}

#[test]
fn a_call_is_heard_after_one_that_closed_the_standard_streams() {
    let (replies, _) = together(&pool(), &[call("close_standard", []), call("print", [])]);
    assert!(replies[1].printed.starts_with("out\nerr\n"), "{replies:?}");
}

#[test]
fn an_adapter_s_mistake_leaves_no_answer_for_a_later_call() {
    let pool = pool();
    let error = PooledWorker::acquire(&pool)
        .run_some(&[&echo(1), &call("scael", []), &echo(2)])
        .unwrap_err()
        .to_string();
    assert!(error.starts_with(r#"op "scael": unknown op"#), "{error}");
    assert_eq!(singly(&pool, &[echo(3)])[0].outcome, returned([vector(&[3.0; 3])]));
}

#[test]
fn an_answer_stands_though_the_call_printed_and_then_answers_otherwise() {
    let (replies, _) = together(&pool(), &[echo(1), call("count_aloud", []), echo(2)]);
    assert_eq!(number(&replies[1].outcome), 0);
    assert_eq!(Vec::from_iter(replies.iter().map(|r| &*r.printed)), ["", "counting\n", ""]);
}
