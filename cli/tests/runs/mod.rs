//! Small result files, written out by hand.

use serde_json::{Value, json};

/// Text that would be markup, a formula or a command in one format or another.
pub const HOSTILE: &str = "=1+1;@x </script><img src=x onerror=\"window.owned=1\"> <!-- ]]> &amp; \
    | **b** [a](b) ``` \u{1b}[2J\u{202e}\u{ffff}\u{0}\n::error::a\n##[error]b\n# c";

/// A run on the device `cpu`. Each cell is `OP NAME DEFECT...`, with a name as `OPINFO_SAMPLE` has
/// it. A defect is `STATUS/FAMILY`, and is known; `refused` and `unclaimed` are taken too.
pub fn run(backend: &str, version: &str, cells: &[&str]) -> Value {
    json!({
        "format": 1, "backend": backend, "version": version, "profile": "release", "seed": 7,
        "hardware": {"cpu": {"adapter": "Abacus 3", "driver": "beads 2.1", "software": true}},
        "rerun": "OPINFO_SAMPLE={sample} cargo test -- --exact {trial}",
        "groups": {"exp": "unary", "sum": "reduction", "matmul": "linear", "conv2d": "linear"},
        "failures": [],
        "cells": Vec::from_iter(cells.iter().map(|line| cell(line))),
    })
}

fn cell(line: &str) -> Value {
    let words: Vec<&str> = line.split(' ').collect();
    let (pass, signature) = words[1].split_once('/').unwrap_or(("forward", words[1]));
    let mut dtypes = signature.split(',');
    let dtype = dtypes.next();
    let roles: Value = dtypes.filter_map(|role| role.split_once('=')).collect();
    let is_refused = words.contains(&"refused");
    let mut kinds: Vec<_> = words[2..].iter().filter_map(|word| word.split_once('/')).collect();
    kinds.extend(is_refused.then_some(("refused", "basic")));
    let finding = |(status, family): &(&str, &str)| {
        let known = (*status != "refused").then(|| format!("{} is {status} by design", words[0]));
        json!({
            "status": status, "family": family, "samples": ["small"], "known": known,
            "message": if is_refused { "no such kernel" } else { "got 1, expected 2" },
            "smallest": format!("ones([{}])", family.len()),
        })
    };
    let works = kinds.iter().all(|(status, family)| *family != "basic" || *status == "imprecise");
    json!({
        "device": "cpu", "op": words[0], "pass": pass, "dtype": dtype, "with": roles,
        "claimed": !is_refused && !words.contains(&"unclaimed"), "works": works,
        "status": kinds.first().map_or("ok", |kind| kind.0),
        "samples": 9, "passed": if is_refused { 0 } else { 9 - kinds.len() },
        "findings": Vec::from_iter(kinds.iter().map(finding)),
    })
}

/// A library with one of everything, whose gate fails for `exp`.
pub fn toy() -> Value {
    let cells = [
        "exp f32",
        "exp bf16 unclaimed",
        "exp f16 refused",
        "exp backward/f32",
        "exp backward/bf16 wrong/basic",
        "matmul f32 partial/layout",
        "matmul bf16 wrong/layout",
        "matmul f16",
        "matmul f32,other=bf16",
        "conv2d f32",
        "conv2d bf16 wrong/basic",
        "conv2d f16 refused",
        "sum f32",
        "sum bf16 imprecise/long",
        "sum f16 crashed/basic",
        "cast f32,to=f16",
    ];
    let mut toy = run("toy", "1.0", &cells);
    toy["failures"] = json!([{
        "trial": "cpu::exp", "file": "claims.toml", "line": 12,
        "message": "exp on cpu claims {f32}, but {bf16, f32} work.\n  should be added: bf16",
    }]);
    toy["not_covered"] = json!({"ops": ["tan"]});
    toy["skipped"] = json!([{
        "device": "cpu", "op": "sum", "pass": "forward", "dtype": "f64", "with": {}, "reason": "too slow",
    }]);
    let cells = &mut toy["cells"];
    cells[0]["accuracy"] = json!({"ulps": 12.0, "over_bound": 0.5, "rounded_once": false});
    cells[0]["errors"] = json!([[-100.0, 0.5], [0.001, 0.25], [80.0, 12.0]]);
    cells[7]["disclaimed"] = json!(["f16"]);
    cells[7]["findings"] = json!([{"status": "ok", "family": "basic", "symptom": "disclaimed", "message": "", "known": "k"}]);
    cells[9]["constraints"] = json!([{
        "name": "input", "measure": {"axis": 1}, "multiple_of": 4, "min": 0, "max": null,
        "named_in_refusal": false, "needed": true,
    }]);
    cells[9]["workaround"] = json!({
        "name": "widen", "reason": "there is only an f64 kernel", "through": ["f64"], "need": "needed",
        "native": "refused", "works_natively": false, "claimed_natively": false, "accepts_loss": false,
    });
    cells[11]["suggested_cast"] = json!({"to": "f32"});
    toy
}

/// A part of a run in which every text is [`HOSTILE`].
pub fn hostile() -> Value {
    let mut run = run(HOSTILE, HOSTILE, &["op f32 wrong/basic"]);
    for key in ["os", "profile", "rerun"] {
        run[key] = json!(HOSTILE);
    }
    run["narrowed"] = json!([HOSTILE]);
    run["absent"] = json!({"gpu": HOSTILE});
    run["groups"] = json!({HOSTILE: HOSTILE});
    run["hardware"] = json!({HOSTILE: {"adapter": HOSTILE, "driver": HOSTILE}});
    run["not_covered"] = json!({"ops": [HOSTILE], "dtypes": [HOSTILE]});
    let trial = format!("{HOSTILE}::{HOSTILE}");
    run["failures"] = json!([{"trial": trial, "message": HOSTILE, "file": HOSTILE, "line": 1}]);
    let cell = &mut run["cells"][0];
    (cell["op"], cell["device"]) = (json!(HOSTILE), json!(HOSTILE));
    let finding = &mut cell["findings"][0];
    for key in ["message", "smallest", "printed", "known"] {
        finding[key] = json!(HOSTILE);
    }
    (finding["samples"], finding["evidence"]) = (json!([HOSTILE]), json!([HOSTILE]));
    run
}
