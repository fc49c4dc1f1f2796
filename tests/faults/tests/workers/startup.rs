//! Workers that fail before their first call.

use std::process::Command;

use crate::support::*;

/// The message of the error with which the device fails to open.
fn error(launcher: &Launcher, device: Device) -> String {
    Pool::open(launcher, &device.into()).err().expect("it should not open").to_string()
}

#[test]
fn an_error_in_open_means_absent_and_a_panic_there_ends_the_run() {
    let opened = Pool::open(&launcher(), &device("absent").into());
    assert!(matches!(opened, Ok(Opened::Absent(reason)) if reason == "no driver"));
    let error = error(&launcher(), device("panicking"));
    assert!(error.contains("`open` panicked at") && error.contains("no adapter"), "{error}");
}

#[test]
fn text_printed_before_main_breaks_nothing() {
    let pool = open(&launcher().variable("FAULT", "print-before-main"), device("cpu"));
    assert_eq!(pid(&pool), pid(&pool));
}

#[test]
fn a_missing_program_is_named() {
    let error = error(&Launcher::command("no-such-worker", ["--flag"]), device("cpu"));
    assert!(error.starts_with(r#"cannot start "no-such-worker" as the worker for device "cpu": "#));
}

#[test]
fn a_crash_at_start_up_comes_with_what_was_printed() {
    assert_eq!(
        error(&launcher(), device("dying")),
        "the worker for device \"dying\" died as it started: exit status 4\nit printed:\n| opening dying"
    );
}

#[test]
fn a_stall_ends_at_the_start_limit() {
    let before_main =
        error(&launcher().variable("FAULT", "stall"), device("cpu").start_limit(SHORT_LIMIT));
    assert_eq!(before_main, r#"the worker for device "cpu" did not start within 1s"#);
    let in_open = error(&launcher(), device("stalling").start_limit(3 * SHORT_LIMIT));
    assert!(
        in_open.ends_with("did not start within 3s\nit printed:\n| opening stalling"),
        "{in_open}"
    );
}

#[test]
fn a_bad_greeting_is_explained() {
    let greeting = |fault, limit| {
        error(&launcher().variable("FAULT", fault), device("cpu").start_limit(limit))
    };
    let other = "sent a frame of protocol version 9, but this opinfo speaks version 1";
    assert!(greeting("other-version", LONG_LIMIT).ends_with(other));
    assert!(greeting("truncated", 3 * SHORT_LIMIT).ends_with("sent a truncated frame"));
}

#[test]
fn a_device_without_workers_is_an_error() {
    assert_eq!(
        error(&launcher(), device("cpu").workers(0)),
        r#"device "cpu" needs at least one worker"#
    );
}

#[test]
fn a_panic_while_building_an_op_is_one_error_with_status_2() {
    let output = Command::new(FAULTS_BINARY).env("FAULT", "unbuildable").output().unwrap();
    let mut source = include_str!("../../src/main.rs").lines();
    let line = source.position(|line| line.contains("no name")).unwrap() + 1;
    let place = format!("tests/faults/src/main.rs:{line}");
    assert_eq!(
        String::from_utf8_lossy(&output.stderr).replace('\\', "/"),
        format!("error: building an OpInfo panicked at {place}: no name\n  --> {place}\n")
    );
    assert_eq!(output.status.code(), Some(2));
}
