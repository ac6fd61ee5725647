//! A headless Chromium, driven through the DevTools protocol on a pair of pipes.
//!
//! Anything in its console, any dialog, and any request but for the page itself fails the test.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    "--window-size=1400,1000",
];
/// Chromium reads commands from descriptor 3, and answers on 4.
const WITH_PIPES: &str = r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const COMPLAINTS: [&str; 4] = [
    "Log.entryAdded",
    "Page.javascriptDialogOpening",
    "Runtime.consoleAPICalled",
    "Runtime.exceptionThrown",
];
const NEXT_FRAME: &str = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    has_loaded: bool,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut command = Command::new("sh");
        command.args(["-c", WITH_PIPES, "sh"]).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        command.args(is_root.then_some("--no-sandbox"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut browser = Browser {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            session: None,
            calls: 0,
            has_loaded: false,
            _profile: profile,
        };
        let mut tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        tab["flatten"] = true.into();
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        for domain in ["Log", "Network", "Page", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) {
        let bytes = page.as_os_str().as_bytes().iter();
        let path = String::from_iter(bytes.map(|byte| format!("%{byte:02X}"))).replace("%2F", "/");
        self.evaluate(NEXT_FRAME);
        self.has_loaded = false;
        self.call("Page.navigate", json!({"url": format!("file://{path}")}));
        while !self.has_loaded {
            self.receive();
        }
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each element that the selector matches and the page shows.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = format!("{}.map(node => node.textContent)", shown(selector));
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    #[track_caller]
    pub fn shows(&mut self, selector: &str, text: &str) -> &mut Browser {
        let texts = self.texts(selector);
        let is_shown = texts.iter().any(|shown| shown.contains(text));
        assert!(is_shown, "no {text:?} in {selector}: {texts:#?}");
        self
    }

    /// Clicks with the mouse on the first such element that holds the text.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) -> &mut Browser {
        let centre = self.shows(selector, text).evaluate(&format!(
            "(async () => {{
                const node = {}.find(node => node.textContent.includes({}));
                node.scrollIntoView({{block: 'nearest'}});
                await {NEXT_FRAME};
                const box = node.getClientRects()[0];
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})()",
            shown(selector),
            json!(text)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({
                "type": kind, "x": centre[0], "y": centre[1], "button": "left", "clickCount": 1,
            });
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle()
    }

    pub fn type_text(&mut self, text: &str) -> &mut Browser {
        self.call("Input.insertText", json!({"text": text}));
        self.settle()
    }

    pub fn settle(&mut self) -> &mut Browser {
        self.evaluate(NEXT_FRAME);
        self
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        let commands = self.process.stdin.as_mut().unwrap();
        _ = commands.write_all(format!("{message}\0").as_bytes());
        loop {
            let mut answer = self.receive();
            if answer["id"] == self.calls {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        assert_eq!(
            bytes.pop(),
            Some(0),
            "chromium has ended, or is not on PATH"
        );
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        let event = message["method"].as_str().unwrap_or_default();
        assert!(!COMPLAINTS.contains(&event), "{message}");
        if event == "Network.requestWillBeSent" {
            assert_eq!(message["params"]["type"], "Document", "{message}");
        }
        self.has_loaded |= event == "Page.loadEventFired";
        message
    }
}

fn shown(selector: &str) -> String {
    let selector = json!(selector);
    format!("[...document.querySelectorAll({selector})].filter(node => !node.closest('[hidden]'))")
}

impl Drop for Browser {
    /// Chromium ends when its pipe of commands is closed, as `wait` does.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
