//! Calls that never return, each made in a process of its own.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use candle_core::{DType, Tensor};
use opinfo::half::bf16;

use crate::{CPU, ones};

const IS_CHILD: &str = "CANDLE_DEFECT_CHILD";
const BEGUN: &str = "the call begins";
/// Each of these calls would take microseconds.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs the current test again as a child, which makes the call.
fn assert_never_returns(call: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        eprintln!("{BEGUN}");
        return call();
    }
    let mut child = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(IS_CHILD, "1")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    assert_eq!(said.next().unwrap().unwrap(), BEGUN);

    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(20));
    }
    let hangs = child.try_wait().unwrap().is_none();
    child.kill().unwrap();
    child.wait().unwrap();
    let overflows = said.any(|line| line.unwrap().contains("overflowed its stack"));
    assert!(hangs || overflows, "the call ended");
}

#[test]
fn f8_to_f64_calls_itself() {
    assert_never_returns(|| _ = ones(&[1], DType::F8E4M3).to_dtype(DType::F64));
}

#[test]
fn bilinear_upsampling_takes_f8_to_f64() {
    assert_never_returns(|| _ = ones(&[1; 4], DType::F8E4M3).upsample_bilinear2d(2, 2, false));
}

#[test]
fn arange_never_ends_once_a_step_is_rounded_away() {
    let arange = |end: f32| Tensor::arange(bf16::ZERO, bf16::from_f32(end), CPU);
    assert_eq!(arange(256.0).unwrap().dims(), [256]);
    assert_never_returns(|| _ = arange(258.0));
}
