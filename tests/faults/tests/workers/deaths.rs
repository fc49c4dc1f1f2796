//! Kernels that end their worker or never return.

use crate::*;

const HALF_A_LINE: &str = "from C, from Rust";

/// Returns the reply, having checked that a fresh worker takes the next call.
fn fatal(pool: &Pool, op: &str) -> Reply {
    let before = pid(pool);
    let reply = reply(pool, op);
    assert_ne!(pid(pool), before, "{op}");
    reply
}

fn crashed(how: &str, printed: &str) -> Reply {
    Reply { outcome: Outcome::Crashed(how.into()), printed: printed.into() }
}

#[test]
fn each_death_is_named_and_keeps_an_unfinished_line() {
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
        assert_eq!(fatal(&pool, op), crashed(how, HALF_A_LINE), "{op}");
    }
}

#[test]
fn a_death_that_allows_no_last_words_is_still_named() {
    let pool = pool();
    assert_eq!(fatal(&pool, "raise_kill"), crashed("SIGKILL", "from C, "));
    assert_eq!(fatal(&pool, "segfault_holding_stdout"), crashed("SIGSEGV", "from C, "));
}

#[test]
fn a_stack_overflow_is_named_and_reads_the_same_each_time() {
    let pool = pool();
    for op in ["overflow", "overflow_in_thread"] {
        let reply = fatal(&pool, op);
        assert_eq!(reply.outcome, Outcome::Crashed("stack overflow".into()));
        assert!(reply.printed.starts_with(HALF_A_LINE), "{reply:?}");
        assert_eq!(fatal(&pool, op), reply);
    }
}

#[test]
fn a_panic_that_cannot_unwind_keeps_its_text() {
    let reply = fatal(&pool(), "panic_in_callback");
    assert_eq!(reply.outcome, Outcome::Crashed("SIGABRT".into()));
    assert!(reply.printed.ends_with(": in a callback\n"), "{reply:?}");
}

#[test]
fn a_hang_costs_one_call() {
    let pool = open(&launcher(), device("cpu").sample_limit(SHORT));
    for (op, printed) in [
        ("spin", HALF_A_LINE),
        ("sleep", HALF_A_LINE),
        ("spin_deaf", "from C, "),
        ("stop", "from C, "),
    ] {
        let hung = Reply { outcome: Outcome::Hung(SHORT), printed: printed.into() };
        assert_eq!(fatal(&pool, op), hung, "{op}");
    }
}

#[test]
fn printing_does_not_put_off_the_limit() {
    let reply = fatal(&open(&launcher(), device("cpu").sample_limit(SHORT)), "flood_for_ever");
    assert_eq!(reply.outcome, Outcome::Hung(SHORT));
    assert!(reply.printed.starts_with(HALF_A_LINE) && reply.printed.len() < 9000);
}
