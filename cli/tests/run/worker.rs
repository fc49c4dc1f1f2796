//! A worker written from docs/reference/protocol.md, without any of opinfo's code.
//!
//! The worker is this test binary, started again to run the ignored test `serve`. Its last
//! argument, such as `mode=wrong-cube`, says how it misbehaves. In any other mode, such as `good`,
//! it behaves. libtest prints a few lines before the first frame, as a library's banner would.

use std::io::{self, Read, Write};
use std::process::exit;
use std::time::Duration;

use serde_json::{Value, json};

/// The command line that starts the worker in a mode.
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
    worker.respond("start", json!({"type": "hello"}), &[]);
    while let Some((request, body)) = worker.receive() {
        match request["type"].as_str().unwrap() {
            "describe" => worker.respond("describe", description(&worker.mode), &[]),
            "open" if request["device"] == "gpu" => {
                worker.respond("open", json!({"type": "absent", "reason": "no driver"}), &[]);
            }
            "open" => {
                worker.is_open = true;
                worker.respond(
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
        "too-many-workers" => description["devices"][0]["workers"] = 1_000_000.into(),
        "faulty" => description = json!({"type": "fault", "message": "worker.c:30: no samples"}),
        "no-ops" => description["ops"] = json!([]),
        "path-as-name" => description["backend"] = "../demo".into(),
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

/// The header of a response with one output, which is shaped like the first input.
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
            |text: &str| self.respond("calls", json!({"type": "refused", "message": text}), &[]);
        let Some(formula) = formula(request) else {
            return self.respond("calls", json!({"type": "fault", "message": "no such op"}), &[]);
        };
        match (&*self.mode, request["op"].as_str().unwrap()) {
            ("lazy-import", _) => return refuse("No module named 'kernels'"),
            ("crashing-kernel", "neg") => std::process::abort(),
            ("neg-stalls-once", "neg") if std::fs::File::create_new("stalled").is_ok() => stall(),
            ("prints-commands", "neg") if request["inputs"][0]["shape"][0] == 4 => {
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
            return self.respond("calls", json!({"type": "no_such_view"}), &[]);
        }
        let is_broken = self.mode == "wrong-cube" && request["op"] == "cube";
        let each = |bytes: &[u8; 4]| {
            let x = f64::from(f32::from_le_bytes(*bytes));
            (if is_broken && (1.0..4.0).contains(&x) { x * x } else { formula(x) } as f32)
                .to_le_bytes()
        };
        let output: Vec<u8> = body.as_chunks().0.iter().flat_map(each).collect();
        self.respond("results", returned(request), &output);
    }

    fn reference(&self, request: &Value, body: &[u8]) {
        if self.is_open || self.mode == "failing-reference" {
            return self.respond(
                "references",
                json!({"type": "fault", "message": "math domain error"}),
                &[],
            );
        }
        if self.mode == "misshapen-reference" {
            let scalar = json!({"type": "returned", "outputs": [{"dtype": "f64", "shape": []}]});
            return self.respond("references", scalar, &[0; 8]);
        }
        if request["inputs"][0]["dtype"] != "f64" {
            return self.respond("references", returned(request), body);
        }
        let formula = formula(request).unwrap();
        let each = |bytes: &[u8; 8]| formula(f64::from_le_bytes(*bytes)).to_le_bytes();
        let output: Vec<u8> = body.as_chunks().0.iter().flat_map(each).collect();
        self.respond("references", returned(request), &output);
    }

    fn receive(&mut self) -> Option<(Value, Vec<u8>)> {
        let read = |len: u32| {
            let mut bytes = vec![0; len as usize];
            io::stdin().read_exact(&mut bytes).ok().map(|()| bytes)
        };
        let prefix = read(24)?;
        let word = |index: usize| u32::from_le_bytes(prefix.as_chunks().0[index]);
        self.number = word(3);
        Some((serde_json::from_slice(&read(word(4))?).unwrap(), read(word(5))?))
    }

    /// Sends a response, which belongs to a `stage` such as `open`. The mode `FAULT-to-STAGE`
    /// damages the responses of one stage. The stage `calls` covers every response to a call, and
    /// `results` only those with tensors.
    fn respond(&self, stage: &str, header: Value, body: &[u8]) {
        let (fault, when) = self.mode.split_once("-to-").unwrap_or_default();
        let fault = if when == stage || (when, stage) == ("calls", "results") { fault } else { "" };
        let header = if fault == "unknown-type" {
            r#"{"type": "lunch"}"#.into()
        } else {
            header.to_string()
        };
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

/// Sleeps for longer than any test takes, but not for ever, in case the test fails to kill it.
fn stall() -> ! {
    std::thread::sleep(Duration::from_secs(600));
    exit(1)
}
