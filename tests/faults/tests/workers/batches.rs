//! Calls that are sent in a batch get the same replies as calls that are sent one at a time.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::support::*;

/// Sends the remaining calls until all have a reply, as a prober does. Also returns the number of
/// batches.
fn run_in_batches(pool: &Pool, calls: &[Call]) -> (Vec<Reply>, usize) {
    let (calls, mut worker) = (Vec::from_iter(calls), PooledWorker::acquire(pool));
    let (mut replies, mut batches) = (Vec::new(), 0);
    while replies.len() < calls.len() {
        let some = worker.run_some(&calls[replies.len()..]).unwrap();
        let is_fatal = |r: &Reply| matches!(r.outcome, Outcome::Crashed(_) | Outcome::Hung(_));
        assert!(!some[..some.len() - 1].iter().any(is_fatal), "{some:?}");
        replies.extend(some);
        batches += 1;
    }
    (replies, batches)
}

fn run_singly(pool: &Pool, calls: &[Call]) -> Vec<Reply> {
    calls.iter().map(|call| PooledWorker::acquire(pool).run(call).unwrap()).collect()
}

fn echo(len: usize) -> Call {
    call("echo", [input("a", vector(&vec![len as f32; len]))])
}

#[test]
fn calls_that_print_nothing_take_one_batch_though_they_overfill_the_pipes() {
    let calls: Vec<_> = (0..64).map(|index| echo(index * 1000)).collect();
    let (replies, batches) = run_in_batches(&pool(), &calls);
    assert!(replies == run_singly(&pool(), &calls));
    assert_eq!(batches, 1);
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
        "exit_without_printing",
        "raise_kill",
        "close_private",
        "write_garbage",
    ];
    // The op `print` returns its worker's process id, which differs between the pools.
    let without_pids = |mut replies: Vec<Reply>, calls: &[Call]| {
        for (reply, _) in replies.iter_mut().zip(calls).filter(|(_, call)| call.op == "print") {
            assert!(number(&reply.outcome) > 0);
            reply.outcome = returned([]);
        }
        replies
    };
    let (batched, one_by_one) = (pool(), pool());
    for seed in 0..40 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = |bound: usize| random.next_u32() as usize % bound;
        let one = |_| OPS.get(draw(4 * OPS.len())).map_or_else(|| echo(draw(9)), |op| call(op, []));
        let calls: Vec<_> = (0..12).map(one).collect();
        let expected = without_pids(run_singly(&one_by_one, &calls), &calls);
        assert_eq!(
            without_pids(run_in_batches(&batched, &calls).0, &calls),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn each_call_has_its_own_time_limit_and_the_hang_is_blamed_on_the_right_call() {
    let pool = open(&launcher(), device("cpu").sample_limit(SHORT_LIMIT));
    let mut calls = vec![call("sleep_briefly", []); 30];
    calls.extend([call("sleep", []), echo(1)]);
    let (replies, _) = run_in_batches(&pool, &calls[..]);
    let hung = Reply { outcome: Outcome::Hung(SHORT_LIMIT), printed: "from C, from Rust".into() };
    assert_eq!(replies[30], hung);
    let is_quiet = |r: &&Reply| matches!(r.outcome, Outcome::Returned(_)) && r.printed.is_empty();
    assert_eq!(replies.iter().filter(is_quiet).count(), 31);
}

#[test]
fn output_is_kept_after_a_call_that_closed_the_standard_streams() {
    let (replies, _) = run_in_batches(&pool(), &[call("close_standard", []), call("print", [])]);
    assert!(replies[1].printed.starts_with("out\nerr\n"), "{replies:?}");
}

#[test]
fn a_mistake_in_the_adapter_leaves_no_response_behind_for_a_later_call() {
    let pool = pool();
    let error = PooledWorker::acquire(&pool)
        .run_some(&[&echo(1), &call("scael", []), &echo(2)])
        .unwrap_err()
        .to_string();
    assert!(error.starts_with(r#"op "scael": unknown op"#), "{error}");
    assert_eq!(run_singly(&pool, &[echo(3)])[0].outcome, returned([vector(&[3.0; 3])]));
}

#[test]
fn the_first_outcome_is_kept_when_a_call_that_printed_is_repeated() {
    let (replies, _) = run_in_batches(&pool(), &[echo(1), call("print_and_count", []), echo(2)]);
    assert_eq!(number(&replies[1].outcome), 0);
    assert_eq!(Vec::from_iter(replies.iter().map(|r| &*r.printed)), ["", "counting\n", ""]);
}
