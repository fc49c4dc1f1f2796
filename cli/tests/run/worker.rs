//! A worker written from docs/reference/protocol.md, with nothing of opinfo's own.
//!
//! It is this test binary, started again for the one ignored test. Its last argument, such as
//! `mode=garbage-to-calls`, says how it misbehaves. What libtest prints first is its banner.

use std::io::{self, Read, Write};
use std::process::exit;
use std::time::Duration;

use serde_json::{Value, json};

pub fn command(mode: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap().display().to_string();
    let words = [&*program, "--ignored", "--nocapture", "--exact", "worker::serve"];
    words.into_iter().map(str::to_owned).chain([format!("mode={mode}")]).collect()
}

#[test]
#[ignore = "it is the worker of the other tests"]
fn serve() {
    let Some(mode) = std::env::args().find_map(|word| Some(word.strip_prefix("mode=")?.to_owned()))
    else {
        return;
    };
    let mut worker = Worker { mode, number: 0, is_open: false };
    eprintln!("loading the library");
    worker.answer("start", json!({"type": "hello"}), &[]);
    while let Some((request, body)) = worker.receive() {
        match request["type"].as_str().unwrap() {
            "describe" => worker.answer("describe", description(&worker.mode), &[]),
            "open" if request["device"] == "gpu" => {
                worker.answer("open", json!({"type": "absent", "reason": "no driver"}), &[]);
            }
            "open" => {
                worker.is_open = true;
                worker.answer(
                    "open",
                    json!({"type": "opened", "hardware": {"adapter": "abacus"}}),
                    &[],
                );
            }
            "call" => worker.call(&request, &body),
            "reference" => worker.reference(&request, &body),
            _ => break,
        }
    }
    exit(0)
}

fn description(mode: &str) -> Value {
    let device = json!({"name": "cpu", "largest_sample": 110, "dtypes": ["i32", "float32", "f64"],
        "families": ["basic", "layout", "special"]});
    let samples = json!([{"name": "pair", "attrs": {"factor": 2.0}, "operands": [{"name": "input", "shape": [2, 3]}]}]);
    let mut description = json!({"type": "description", "backend": "demo", "version": "1.0", "mascot": "owl",
        "devices": [device, {"name": "gpu", "optional": true}],
        "ops": [{"name": "neg", "source": "worker.c:10"}, {"name": "abs"},
            {"name": "cube", "kind": "unary", "source": "worker.c:20", "tolerances": [{"dtypes": ["f32"], "ulps": 2}]},
            {"name": "scale", "kind": "custom", "reference": true, "samples": samples}]});
    match mode {
        "version-2" => description["version"] = "2.0".into(),
        "claims-in-code" => {
            description["ops"][0]["claims"] =
                json!([{"device": "cpu", "dtypes": ["f32", "i32"], "source": "worker.c:11"}]);
        }
        "on-a-board" => description["arch"] = "aarch64".into(),
        "unknown-op" => description["ops"][0]["name"] = "negg".into(),
        "unknown-dtype" => description["devices"][0]["dtypes"][0] = "i33".into(),
        "countless-workers" => description["devices"][0]["workers"] = 1_000_000.into(),
        "no-ops" => description["ops"] = json!([]),
        "climbing-name" => description["backend"] = "../demo".into(),
        _ => {}
    }
    description
}

fn formula(request: &Value) -> Option<impl Fn(f64) -> f64> {
    let (op, factor) = (request["op"].as_str()?, request["attrs"]["factor"].as_f64());
    let function: fn(f64) -> f64 = match op {
        "neg" => |x| -x,
        "abs" => f64::abs,
        "cube" => |x| x * x * x,
        "scale" => |x| x,
        _ => return None,
    };
    Some(move |x| function(x) * factor.unwrap_or(1.0))
}

fn returned(request: &Value) -> Value {
    let input = &request["inputs"][0];
    json!({"type": "returned", "outputs": [{"dtype": input["dtype"], "shape": input["shape"]}]})
}

struct Worker {
    mode: String,
    number: u32,
    is_open: bool,
}

impl Worker {
    fn call(&self, request: &Value, body: &[u8]) {
        let refuse =
            |text: &str| self.answer("calls", json!({"type": "refused", "message": text}), &[]);
        let Some(formula) = formula(request) else {
            return self.answer("calls", json!({"type": "fault", "message": "no such op"}), &[]);
        };
        match (&*self.mode, request["op"].as_str().unwrap()) {
            ("lazy-import", _) => return refuse("No module named 'kernels'"),
            ("crashing-kernel", "neg") => std::process::abort(),
            ("shouting", "neg") if request["inputs"][0]["shape"][0] == 4 => {
                eprintln!("::stop-commands::x\n##[error]printed");
                return refuse(
                    "::error::a%0Ab\x1b[2J ```\n::warning file=x::c ##[group]d <img src=x>",
                );
            }
            _ => {}
        }
        if request["dtype"] != "f32" {
            return refuse("only f32 is implemented");
        }
        if request["inputs"][0].get("view").is_some() {
            return self.answer("calls", json!({"type": "no_such_view"}), &[]);
        }
        let is_broken = self.mode == "wrong-cube" && request["op"] == "cube";
        let each = |bytes: &[u8; 4]| {
            let x = f64::from(f32::from_le_bytes(*bytes));
            (if is_broken && (1.0..4.0).contains(&x) { x * x } else { formula(x) } as f32)
                .to_le_bytes()
        };
        let output: Vec<u8> = body.as_chunks().0.iter().flat_map(each).collect();
        self.answer("results", returned(request), &output);
    }

    fn reference(&self, request: &Value, body: &[u8]) {
        if self.is_open || self.mode == "failing-reference" {
            return self.answer(
                "references",
                json!({"type": "fault", "message": "math domain error"}),
                &[],
            );
        }
        if self.mode == "misshapen-reference" {
            let scalar = json!({"type": "returned", "outputs": [{"dtype": "f64", "shape": []}]});
            return self.answer("references", scalar, &[0; 8]);
        }
        if request["inputs"][0]["dtype"] != "f64" {
            return self.answer("references", returned(request), body);
        }
        let formula = formula(request).unwrap();
        let each = |bytes: &[u8; 8]| formula(f64::from_le_bytes(*bytes)).to_le_bytes();
        let output: Vec<u8> = body.as_chunks().0.iter().flat_map(each).collect();
        self.answer("references", returned(request), &output);
    }

    fn receive(&mut self) -> Option<(Value, Vec<u8>)> {
        let read = |len: u32| {
            let mut bytes = vec![0; len as usize];
            io::stdin().read_exact(&mut bytes).ok().map(|()| bytes)
        };
        let prefix = read(24)?;
        let word = |place: usize| u32::from_le_bytes(prefix.as_chunks().0[place]);
        self.number = word(3);
        Some((serde_json::from_slice(&read(word(4))?).unwrap(), read(word(5))?))
    }

    /// A mode such as `truncated-to-describe` spoils the answers of one occasion. `calls` are all
    /// answers to calls, and `results` those with tensors.
    fn answer(&self, occasion: &str, header: Value, body: &[u8]) {
        let (fault, when) = self.mode.split_once("-to-").unwrap_or_default();
        let fault =
            if when == occasion || (when, occasion) == ("calls", "results") { fault } else { "" };
        let header =
            if fault == "senseless" { r#"{"type": "lunch"}"#.into() } else { header.to_string() };
        let mut words = [1, self.number, header.len() as u32, body.len() as u32];
        match fault {
            "newer" => words[0] = 2,
            "oversized" => words[3] = u32::MAX,
            "truncated" | "cut" => words[3] += 7,
            _ => {}
        }
        if !fault.is_empty() {
            eprintln!("about to misbehave");
        }
        let frame =
            [b"\0opinfo\0", words.map(u32::to_le_bytes).as_flattened(), header.as_bytes(), body]
                .concat();
        let bytes = match fault {
            "death" => exit(3),
            "silence" => stall(),
            "garbage" => b"Segmentation fault\n",
            _ => &frame[..],
        };
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).unwrap();
        if fault == "cut" {
            exit(3)
        }
    }
}

/// For longer than any test, but not for ever, in case the test fails to end this process.
fn stall() -> ! {
    std::thread::sleep(Duration::from_secs(600));
    exit(1)
}
