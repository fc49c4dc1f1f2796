//! Chromium as a child process, spoken to in its DevTools protocol over a pair of pipes.

use std::env;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions \
    --disable-dev-shm-usage";
/// Chromium takes the pipes as descriptors 3 and 4, and does not start as root with its sandbox.
const LAUNCH: &str =
    r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox; exec "$@" 3<&0 4>&1 </dev/null >&2"#;
/// Only a browser that is stuck takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn program() -> Result<PathBuf, String> {
    if !cfg!(unix) {
        return Err("they start the browser through a POSIX shell".into());
    }
    let on_path = || {
        let names = ["chromium", "chromium-browser", "google-chrome"];
        let dirs: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
        dirs.iter().flat_map(|dir| names.map(|name| dir.join(name))).find(|file| file.is_file())
    };
    let given = env::var_os("OPINFO_CHROMIUM").filter(|path| !path.is_empty()).map(PathBuf::from);
    given
        .or_else(on_path)
        .ok_or_else(|| "no chromium is on PATH, and OPINFO_CHROMIUM is not set".into())
}

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    dir: TempDir,
    session: Value,
    calls: u64,
    /// Uncaught exceptions, and what the browser logged, such as a request that it blocked.
    complaints: Vec<Value>,
}

impl Browser {
    pub fn start() -> Result<Self, String> {
        let dir = TempDir::new().unwrap();
        let log = fs::File::create(dir.path().join("log")).unwrap();
        let mut child = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(program()?)
            .args(FLAGS.split_whitespace())
            .arg(format!("--user-data-dir={}", dir.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .map_err(|error| format!("cannot start the browser: {error}"))?;
        let frames = BufReader::new(child.stdout.take().unwrap()).split(0);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            frames
                .map_while(Result::ok)
                .try_for_each(|f| sender.send(serde_json::from_slice(&f).unwrap()))
        });
        let mut this =
            Self { child, messages, dir, session: Value::Null, calls: 0, complaints: Vec::new() };
        let target = this.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        this.session = this.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Runtime", "Log"] {
            this.call(&format!("{domain}.enable"), json!({}));
        }
        this.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        Ok(this)
    }

    fn send(&mut self, method: &str, params: Value) {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        // If the browser is gone, waiting for its answer says so.
        _ = self.child.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes());
    }

    fn wait_for(&mut self, key: &str, value: Value) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).unwrap_or_else(|error| {
                let log = fs::read_to_string(self.dir.path().join("log")).unwrap_or_default();
                panic!("no answer from the browser ({error}). It printed:\n{log}")
            });
            if message[key] == value {
                return message;
            }
            if message["method"] == "Runtime.exceptionThrown"
                || message["method"] == "Log.entryAdded"
            {
                self.complaints.push(message);
            }
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let mut answer = self.wait_for("id", self.calls.into());
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    /// Opens the page that `opinfo report` makes of some runs, and returns its size in bytes.
    pub fn open(&mut self, runs: &[Value], fragment: &str) -> usize {
        let mut report = Command::new(env!("CARGO_BIN_EXE_opinfo"));
        report.args(["report", "--format", "html"]);
        for (number, run) in runs.iter().enumerate() {
            let file = self.dir.path().join(format!("{number}.json"));
            fs::write(&file, run.to_string()).unwrap();
            report.arg(file);
        }
        let output = report.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let page = self.dir.path().join(format!("{}.html", self.calls));
        fs::write(&page, &output.stdout).unwrap();
        self.resize(1200, 800);
        self.prefer("light");
        self.send("Page.navigate", json!({"url": format!("file://{}{fragment}", page.display())}));
        self.wait_for("method", "Page.loadEventFired".into());
        output.stdout.len()
    }

    /// Changes the part of the address after `#`, as a reader does in the address bar.
    pub fn visit(&mut self, fragment: &str) {
        self.eval(&format!("location.hash = {}", json!(fragment)));
    }

    /// Presses Back (-1) or Forward (1), which must stay on the page.
    pub fn travel(&mut self, steps: i64) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let here = history["currentIndex"].as_i64().unwrap();
        let [from, to] = [here, here + steps].map(|index| &history["entries"][index as usize]);
        let file = |entry: &Value| entry["url"].as_str()?.split('#').next().map(String::from);
        assert_eq!(file(from), file(to), "the page is left");
        self.eval(&format!(
            "new Promise(done => (addEventListener('popstate', done), history.go({steps}))).then(() => 0)"
        ));
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn prefer(&mut self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", features);
    }

    /// The value of an expression, once the page has drawn what its address names.
    pub fn eval(&mut self, expression: &str) -> Value {
        let settled = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";
        let expression = format!("{settled}.then(() => ({expression}))");
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each visible element that a selector finds, with its white space evened out.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let visible = format!(
            "[...document.querySelectorAll({})].filter(e => e.checkVisibility())",
            json!(selector)
        );
        let texts = self.eval(&format!(
            r"{visible}.map(e => (e.innerText ?? e.textContent).trim().replace(/\s+/g, ' '))"
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join(" ")
    }

    /// Clicks, with the mouse, the first element that a selector finds whose text begins so.
    pub fn click(&mut self, selector: &str, text: &str) {
        let point = self.eval(&format!(
            "(e => (e.scrollIntoView({{block: 'center'}}), e.getClientRects()[0].toJSON()))
             ([...document.querySelectorAll({})].find(e => e.textContent.startsWith({})))",
            json!(selector),
            json!(text)
        ));
        let [x, y] = ["x", "y"].map(|axis| point[axis].as_f64().unwrap() + 4.0);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses keys, named as in `KeyboardEvent.key`.
    pub fn press(&mut self, keys: &[&str]) {
        for &key in keys {
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                _ => (0, if key.len() == 1 { key } else { "" }),
            };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code});
                self.call("Input.dispatchKeyEvent", event);
            }
            self.eval("0");
        }
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Picks an option of a list. A headless browser opens no menu to click in.
    pub fn choose(&mut self, id: &str, value: &str) {
        self.eval(&format!(
            "(e => (e.value = '{value}', e.dispatchEvent(new Event('change'))))(document.getElementById('{id}'))"
        ));
    }

    pub fn assert_quiet(&mut self) {
        self.eval("0");
        assert!(self.complaints.is_empty(), "{:#?}", self.complaints);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with its helpers, once its pipe closes.
        drop(self.child.stdin.take());
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
