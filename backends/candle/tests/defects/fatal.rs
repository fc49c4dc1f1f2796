//! Calls that never return, each made in a process of its own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use candle_core::{DType, Tensor};
use opinfo::half::bf16;

use crate::{CPU, ones};

const IS_CHILD: &str = "CANDLE_DEFECT_CHILD";
const BEGUN: &str = "the call begins";
const RECURSION: &str = "overflowed its stack";
/// A call counts as hung after this long. Without its defect, each would take microseconds.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs the current test again in a child process, which makes the call. The child must hang, or
/// die after printing one of `last_words`.
pub fn assert_never_returns(last_words: &[&str], call: impl FnOnce()) {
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
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), BEGUN);

    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(20));
    }
    let hangs = child.try_wait().unwrap().is_none();
    child.kill().unwrap();
    child.wait().unwrap();
    let said: String = said.map(Result::unwrap).collect();
    assert!(hangs || last_words.iter().any(|words| said.contains(words)), "it ended: {said}");
}

#[test]
fn f8_to_f64_calls_itself() {
    assert_never_returns(&[RECURSION], || _ = ones(&[1], DType::F8E4M3).to_dtype(DType::F64));
}

#[test]
fn bilinear_upsampling_takes_f8_to_f64() {
    assert_never_returns(&[RECURSION], || {
        _ = ones(&[1; 4], DType::F8E4M3).upsample_bilinear2d(2, 2, false)
    });
}

#[test]
fn arange_never_ends_once_a_step_is_rounded_away() {
    let arange = |end: f32| Tensor::arange(bf16::ZERO, bf16::from_f32(end), CPU);
    assert_eq!(arange(256.0).unwrap().dims(), [256]);
    assert_never_returns(&[], || _ = arange(258.0));
}

/// The negative length panics in dev. In release it wraps, and the allocation aborts.
#[test]
fn conv_transpose2d_does_not_check_its_padding() {
    let (image, kernel) = (ones(&[2, 4, 6, 5], DType::F32), ones(&[4, 3, 2, 3], DType::F32));
    let last_words = ["subtract with overflow", "memory allocation of"];
    assert_never_returns(&last_words, || _ = image.conv_transpose2d(&kernel, 5, 0, 1, 1));
}
