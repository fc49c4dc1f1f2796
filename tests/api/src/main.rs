//! A program that follows the manual, and so must keep working. A change that forces an edit here
//! breaks users' programs too, and needs an upgrade step in CHANGELOG.md.
//!
//! `API_PART` chooses what runs, since workers get no arguments.

mod backends;
mod described;
mod host;
mod standard;
mod values;

use std::env;
use std::process::ExitCode;

use opinfo::Worker;

fn main() -> ExitCode {
    match env::var("API_PART").unwrap_or_default().as_str() {
        "host" => opinfo::main(host::backend()),
        "minimal" => opinfo::main(backends::Minimal),
        "full" => opinfo::main(backends::Full),
        "worker" => {
            let program = env::current_exe().unwrap();
            Worker::new(program).args(["--worker"]).env("API_PART", "minimal").main()
        }
        "skipped" => opinfo::skipped("absent", &["cpu"], "it is not installed"),
        "values" => {
            values::check().unwrap();
            standard::check();
            described::check();
            ExitCode::SUCCESS
        }
        other => panic!("there is no part {other:?}"),
    }
}
