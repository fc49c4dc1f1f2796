//! Forward calls that leave the worker alive.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

#[test]
fn tensors_are_transferred_bit_for_bit_whatever_their_size() {
    let large: Vec<u32> = (0..1 << 20).collect();
    let tensors = [
        vector(&[f32::from_bits(0xffa0_0001), -0.0]),
        Tensor::new([1 << 10, 1 << 10], &large).unwrap(),
        Tensor::from_bytes(DType::F8E4M3, [], &[0x7f]).unwrap(),
        Tensor::new::<i64>([3, 0], &[]).unwrap(),
    ];
    let inputs = tensors.clone().map(|tensor| input("any", tensor));
    assert!(outcome(&call("echo", inputs)) == returned(tensors));
}

#[test]
fn a_kernel_gets_its_attributes_and_views() {
    let a = narrowed(input("a", vector(&[1.0, 2.0, 3.0, 4.0])), 1, 2);
    assert_eq!(outcome(&call("scale", [a])), returned([vector(&[6.0, 9.0])]));
}

#[test]
fn a_view_that_the_library_lacks_is_reported() {
    let a = input("a", Tensor::new([1, 1], &[1f32]).unwrap());
    let a = Input { view: Some(View::Broadcast { shape: vec![2, 2] }), ..a };
    assert_eq!(outcome(&call("echo", [a])), Outcome::NotCovered);
}

#[test]
fn errors_carry_their_stage() {
    let u16s = input("a", Tensor::new([], &[1u16]).unwrap());
    let empty = narrowed(input("a", vector(&[1.0])), 0, 0);
    assert_eq!(outcome(&call("echo", [u16s])), refused(Stage::Upload, "no u16"));
    assert_eq!(outcome(&call("echo", [empty])), refused(Stage::View, "an empty view"));
    assert_eq!(outcome(&call("refuse", [])), refused(Stage::Forward, "not today"));
    assert_eq!(outcome(&call("fail_late", [])), refused(Stage::Download, "too late"));
}

#[test]
fn a_very_long_error_is_truncated() {
    let expected = format!("{} [...]", "é".repeat(8 << 10));
    assert!(outcome(&call("refuse_at_length", [])) == refused(Stage::Forward, &expected));
}

#[test]
fn a_panic_has_its_own_text_and_line_and_keeps_the_worker() {
    let source = include_str!("../../src/nonfatal.rs");
    for (op, message) in [
        ("panic", "in the kernel"),
        ("panic_in_rayon", "in rayon"),
        ("panic_in_thread", "in a thread"),
    ] {
        let line = source.lines().position(|line| line.contains(message)).unwrap() + 1;
        let location = format!("tests/faults/src/nonfatal.rs:{line}");
        let outcome =
            Outcome::Panicked { stage: Stage::Forward, message: message.into(), location };
        let (pool, expected) = (pool(), Reply { outcome, printed: String::new() });
        let worker = pid(&pool);
        assert_eq!([reply(&pool, op), reply(&pool, op)], [expected.clone(), expected]);
        assert_eq!(pid(&pool), worker);
    }
}

#[test]
fn a_lock_that_one_op_poisoned_does_not_fail_another_op() {
    let pool = pool();
    for victim in ["unwrap_lock", "try_lock", "unwrap_lock"] {
        let culprit = reply(&pool, "panic_with_lock").outcome;
        assert!(
            matches!(&culprit, Outcome::Panicked { message, .. } if message == "holding a lock")
        );
        let outcome = reply(&pool, victim).outcome;
        assert!(matches!(outcome, Outcome::Returned(_)), "{victim}: {outcome:?}");
    }
}

#[test]
fn a_panic_carries_its_stage_and_no_directory_of_this_machine() {
    let i16s = input("a", Tensor::new([], &[1i16]).unwrap());
    let in_upload = outcome(&call("echo", [i16s]));
    assert!(matches!(in_upload, Outcome::Panicked { stage: Stage::Upload, .. }), "{in_upload:?}");
    let in_half = outcome(&call("panic_in_dependency", []));
    let Outcome::Panicked { location, .. } = in_half else { panic!("{in_half:?}") };
    assert!(location.starts_with("half") && location.contains("/src/slice.rs:"), "{location}");
}

#[test]
fn a_changed_input_is_named_even_behind_a_view() {
    let [a, b] = ["a", "b"].map(|name| input(name, vector(&[1.0, 2.0])));
    let changed = Outcome::ChangedInput("b".into());
    assert_eq!(outcome(&call("overwrite", [a.clone(), b.clone()])), changed);
    assert_eq!(outcome(&call("overwrite", [a, narrowed(b, 0, 1)])), changed);
}

#[test]
fn an_upload_that_converts_is_not_a_changed_input() {
    let mask = input("a", Tensor::new([2], &[true, false]).unwrap());
    assert_eq!(outcome(&call("echo", [mask])), returned([Tensor::new([2], &[1u8, 0]).unwrap()]));
}

#[test]
fn a_mistake_in_the_adapter_is_an_error_of_the_run() {
    let pool = pool();
    let worker = pid(&pool);
    let error = |call| PooledWorker::acquire(&pool).run(&call).unwrap_err().to_string();
    let (a, b) = (input("a", vector(&[1.0])), input("b", vector(&[1.0])));
    assert_eq!(error(call("scale", [b])), r#"op "scale": unknown operand "a"; did you mean "b"?"#);
    let without_attrs = Call { attrs: Default::default(), ..call("scale", [a]) };
    assert_eq!(error(without_attrs), r#"op "scale": unknown attribute "factor""#);
    assert!(error(call("scael", [])).contains(r#"did you mean "scale"?"#));
    assert_eq!(pid(&pool), worker);
}

#[test]
fn workers_are_added_only_while_the_others_are_taken() {
    let pool = open(&launcher(), device("cpu").workers(3));
    let first = pid(&pool);
    assert_eq!(pid(&pool), first);
    let held = PooledWorker::acquire(&pool);
    let second = pid(&pool);
    drop(held);
    assert_ne!(second, first);
    assert!([first, second].contains(&pid(&pool)));
}

#[test]
fn many_threads_share_few_workers() {
    let pool = open(&launcher(), device("cpu").workers(2));
    let in_use = AtomicUsize::new(0);
    let work = || {
        let mut pooled = PooledWorker::acquire(&pool);
        assert!(in_use.fetch_add(1, Ordering::SeqCst) < 2);
        let worker = number(&pooled.run(&call("pid", [])).unwrap().outcome);
        in_use.fetch_sub(1, Ordering::SeqCst);
        worker
    };
    let mut workers: Vec<u32> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    workers.sort_unstable();
    workers.dedup();
    assert!(workers.len() <= 2, "{workers:?}");
}

#[test]
fn a_library_gets_two_threads_unless_the_user_says_otherwise() {
    let threads = |launcher| number(&reply(&open(&launcher, device("cpu")), "threads").outcome);
    let inherited = std::env::var("RAYON_NUM_THREADS").map_or(2, |count| count.parse().unwrap());
    assert_eq!(threads(launcher()), inherited);
    assert_eq!(threads(launcher().variable("RAYON_NUM_THREADS", "5")), 5);
}

#[test]
fn errors_carry_no_backtrace_unless_the_user_sets_rust_lib_backtrace() {
    let has_none = |launcher| {
        let outcome = reply(&open(&launcher, device("cpu")), "refuse_with_backtrace").outcome;
        outcome == refused(Stage::Forward, "disabled backtrace")
    };
    let inherited = std::env::var("RUST_LIB_BACKTRACE").is_ok_and(|value| value != "0");
    assert_eq!(has_none(launcher().variable("RUST_BACKTRACE", "1")), !inherited);
    assert!(!has_none(launcher().variable("RUST_LIB_BACKTRACE", "1")));
}

#[test]
fn a_call_that_is_too_large_for_a_frame_is_an_error_and_the_calls_before_it_still_run() {
    let (pool, small) = (pool(), call("echo", []));
    let large = call("echo", [input(&"n".repeat(1 << 26), vector(&[]))]);
    assert_eq!(PooledWorker::acquire(&pool).run_some(&[&small, &large, &small]).unwrap().len(), 1);
    let error = PooledWorker::acquire(&pool).run(&large).unwrap_err().to_string();
    assert!(error.starts_with(r#"op "echo" was given a frame header of "#), "{error}");
    assert!(error.ends_with("above the limit of 64 MiB"), "{error}");
    assert_eq!(PooledWorker::acquire(&pool).run(&small).unwrap().outcome, returned([]));
}
