//! Kernels that misuse the worker's streams and descriptors.

use crate::support::*;

/// Returns what an op printed, and checks that the op returned and its worker is still in use.
fn printed(op: &str) -> String {
    let pool = pool();
    let reply = reply(&pool, op);
    assert_eq!(number(&reply.outcome), pid(&pool));
    reply.printed
}

#[test]
fn what_a_kernel_prints_comes_with_exactly_its_call() {
    let pool = pool();
    for _ in 0..300 {
        assert_eq!(reply(&pool, "print").printed, "out\nerr\nC \u{fffd} unfinished");
        assert_eq!(reply(&pool, "pid").printed, "");
    }
}

#[test]
fn a_flood_keeps_its_head_and_tail() {
    let printed = printed("flood");
    assert!(printed.trim_start().starts_with("0\n") && printed.ends_with(" 19999\n"));
    assert!(printed.contains("\n[...]\n") && printed.len() < 9000);
}

#[test]
fn stdin_is_empty_for_a_kernel_and_for_its_children() {
    assert_eq!(printed("read_stdin"), "Ok(0)");
    assert_eq!(printed("run_a_program"), "from a program\n");
}

#[test]
fn a_forked_copy_of_the_worker_does_not_answer() {
    assert_eq!(printed("return_twice"), "");
}

#[test]
fn a_worker_that_closed_its_standard_streams_is_replaced() {
    let pool = pool();
    let first_worker = number(&reply(&pool, "close_standard").outcome);
    assert_ne!(pid(&pool), first_worker);
}

fn assert_crashes(pool: &Pool, op: &str, how: &str) {
    let before = pid(pool);
    assert_eq!(reply(pool, op).outcome, Outcome::Crashed(how.into()), "{op}");
    assert_ne!(pid(pool), before);
}

#[test]
fn closing_the_protocol_is_a_crash() {
    for op in ["close_private", "close_all_and_stall"] {
        assert_crashes(&pool(), op, "closed its pipes");
    }
}

#[test]
fn garbage_on_the_protocol_is_a_crash() {
    for op in
        ["write_garbage", "write_garbage_and_stall", "write_oversized_frame", "write_stale_frame"]
    {
        assert_crashes(&pool(), op, "garbled its answer");
    }
    let impatient = open(&launcher(), device("cpu").sample_limit(SHORT_LIMIT));
    assert_crashes(&impatient, "write_truncated_frame", "garbled its answer");
}
