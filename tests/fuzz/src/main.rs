//! libFuzzer's entry point. `FUZZ_TARGET` chooses the target, so that one program is linked.
#![no_main]

use std::sync::LazyLock;

use opinfo_fuzz::{model, results};
use opinfo_harness::fuzz;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").unwrap());
    match &**TARGET {
        "claims" => fuzz::claims(bytes),
        "blessing" => fuzz::blessing(bytes),
        "record" => fuzz::record(bytes),
        "variables" => fuzz::variables(bytes),
        "protocol" => fuzz::protocol(bytes),
        "description" => fuzz::description(bytes),
        "results" => results(bytes),
        "model" => model(bytes),
        other => panic!("there is no target {other}"),
    }
});
