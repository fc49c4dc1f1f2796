//! Runs `test_defects.py`, which shows each known defect with the runtime alone.

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let (arguments, package) = (Arguments::from_args(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let python = package.join("../../target/python/bin/python");
    let is_skipped =
        !python.exists() && !env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
    if is_skipped && !arguments.list {
        eprintln!("skipping ONNX Runtime's defects: there is no target/python; run .ci/setup");
    }
    let trial = Trial::test("each_cause_shows_with_the_runtime_alone", move || {
        let mut pytest = Command::new(&python);
        pytest.args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]);
        let output = pytest.arg(package.join("tests/defects")).output();
        let output =
            output.map_err(|error| format!("cannot start {}: {error}", python.display()))?;
        match output.status.success() {
            true => Ok(()),
            false => Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()),
        }
    });
    libtest_mimic::run(&arguments, vec![trial.with_ignored_flag(is_skipped)]).exit_code()
}
