//! Builds the library with each feature that changes a kernel, and checks how the gate fails.

use std::path::Path;
use std::process::Command;

const README: &str = include_str!("../../../README.md");

/// Runs the trials that `filter` selects, checks that the gate fails and returns what it printed.
fn failure_with(feature: &str, filter: &str) -> String {
    let out = tempfile::tempdir().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    // With `-p`, dependencies would get other features than in the workspace's own test run, and
    // be built again. Only this package has a test of that name, so no other is built.
    cargo.args(["test", "--workspace", "--test", "changed_kernels", "--features"]);
    // Cargo does not tell a test which features other packages were given, so CI names them here.
    let other_features = std::env::var("WORKSPACE_FEATURES").unwrap_or_default();
    cargo.arg(format!("{}/{feature} {other_features}", env!("CARGO_PKG_NAME")));
    cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    cargo.args((!cfg!(debug_assertions)).then_some("--release")).args(["--", filter]);
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("OPINFO_") || name.starts_with("NEXTEST"))
    {
        cargo.env_remove(name);
    }
    let output = cargo.env("OPINFO_OUT", out.path()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        output.status.code(),
        Some(101),
        "{text}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    text
}

fn failed_trials(text: &str) -> Vec<&str> {
    let mut trials: Vec<&str> =
        text.lines().filter_map(|line| line.strip_prefix("---- ")?.strip_suffix(" ----")).collect();
    trials.sort_unstable();
    trials
}

/// The case of pytorch/pytorch#61015: one new kernel makes the claims of two ops out of date.
/// The README shows this failure.
#[test]
fn a_bf16_batch_norm_must_be_claimed_for_instance_norm_too() {
    let text = failure_with("bf16-batch-norm", "_norm");
    assert_eq!(failed_trials(&text), ["kernels::cpu::batch_norm", "kernels::cpu::instance_norm"]);
    for op in ["batch_norm", "instance_norm"] {
        let headline = format!(
            "{op} on cpu claims {{f32, f64}}, but {{bf16, f32, f64}} work.\n  should be added: bf16 ("
        );
        assert!(text.contains(&headline), "{text}");
    }
    assert!(
        text.contains(
            "--> examples/kernels/src/norm.rs:11\n  fix: .dtypes(\"cpu\", [BF16, F32, F64])"
        ),
        "{text}"
    );

    let (_, shown) = README.split_once("--features bf16-batch-norm\n```\n\n```text\n").unwrap();
    let (shown, _) = shown.split_once("```").unwrap();
    assert!(text.contains(shown), "the README shows\n{shown}\nbut the gate printed\n{text}");
}

#[test]
fn an_f32_pooling_kernel_makes_the_workaround_obsolete_for_that_op_alone() {
    let text = failure_with("f32-npu", "::npu::");
    assert_eq!(failed_trials(&text), ["kernels::npu::max_pool2d"]);
    let headline = r#""bf16-only" is obsolete: max_pool2d on npu no longer needs it in f32."#;
    assert!(text.contains(headline), "{text}");
    assert!(text.contains("lossy in 1 cell (embedding)"), "{text}");
    assert!(text.contains(r#"fix: .dtypes("npu", [BF16, F32])"#), "{text}");
}

#[test]
fn a_pooling_kernel_that_takes_channels_in_pairs_has_its_constraint_inferred() {
    let text = failure_with("even-pooling", "::cpu::max_pool2d");
    assert_eq!(failed_trials(&text), ["kernels::cpu::max_pool2d"]);
    assert!(text.contains("works only when input axis 1 is a multiple of 2"), "{text}");
    assert!(text.contains(r#".constraint("cpu", Constraint::multiple("input", 1, 2))"#), "{text}");
}
