//! Kernels that end their worker or never return.

use crate::support::*;

const UNFINISHED_LINE: &str = "from C, from Rust";

/// Calls an op that ends its worker, and checks that a fresh worker takes the next call.
fn fatal_reply(pool: &Pool, op: &str) -> Reply {
    let before = pid(pool);
    let reply = reply(pool, op);
    assert_ne!(pid(pool), before, "{op}");
    reply
}

fn crashed(how: &str, printed: &str) -> Reply {
    Reply { outcome: Outcome::Crashed(how.into()), printed: printed.into() }
}

#[test]
fn each_crash_is_named_and_keeps_an_unfinished_line() {
    let pool = pool();
    for (op, how) in [
        ("segfault", "SIGSEGV"),
        ("segfault_in_thread", "SIGSEGV"),
        ("raise_segv", "SIGSEGV"),
        ("raise_fpe", "SIGFPE"),
        ("abort", "SIGABRT"),
        ("exit_0", "exit status 0"),
        ("exit_3", "exit status 3"),
        ("c_exit", "exit status 5"),
        ("fork_and_segfault", "SIGSEGV"),
    ] {
        assert_eq!(fatal_reply(&pool, op), crashed(how, UNFINISHED_LINE), "{op}");
    }
}

#[test]
fn a_crash_in_which_stdout_cannot_be_flushed_is_still_named() {
    let pool = pool();
    assert_eq!(fatal_reply(&pool, "raise_kill"), crashed("SIGKILL", "from C, "));
    assert_eq!(fatal_reply(&pool, "segfault_holding_stdout"), crashed("SIGSEGV", "from C, "));
}

#[test]
fn a_stack_overflow_is_named_and_reads_the_same_each_time() {
    let pool = pool();
    for op in ["overflow", "overflow_in_thread"] {
        let reply = fatal_reply(&pool, op);
        assert_eq!(reply.outcome, Outcome::Crashed("stack overflow".into()));
        assert!(reply.printed.starts_with(UNFINISHED_LINE), "{reply:?}");
        assert_eq!(fatal_reply(&pool, op), reply);
    }
}

#[test]
fn a_panic_that_cannot_unwind_keeps_its_text() {
    let reply = fatal_reply(&pool(), "panic_in_callback");
    assert_eq!(reply.outcome, Outcome::Crashed("SIGABRT".into()));
    assert!(reply.printed.ends_with(": in a callback\n"), "{reply:?}");
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let pool = open(&launcher(), device("cpu").sample_limit(SHORT_LIMIT));
    for (op, printed) in [
        ("spin", UNFINISHED_LINE),
        ("sleep", UNFINISHED_LINE),
        ("spin_ignoring_sigterm", "from C, "),
        ("stop", "from C, "),
    ] {
        let hung = Reply { outcome: Outcome::Hung(SHORT_LIMIT), printed: printed.into() };
        assert_eq!(fatal_reply(&pool, op), hung, "{op}");
    }
}

#[test]
fn printing_does_not_extend_the_time_limit() {
    let reply =
        fatal_reply(&open(&launcher(), device("cpu").sample_limit(SHORT_LIMIT)), "flood_for_ever");
    assert_eq!(reply.outcome, Outcome::Hung(SHORT_LIMIT));
    assert!(reply.printed.starts_with(UNFINISHED_LINE) && reply.printed.len() < 9000);
}
