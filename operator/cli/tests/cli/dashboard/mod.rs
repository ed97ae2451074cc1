//! The dashboard's API, as the real `remit ui --local` serves it.

mod access;
mod drafts;
mod editing;
mod reviews;
mod runs;

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;

use serde_json::Value;

use crate::sandbox::{Running, Sandbox, until};

const LOCAL: &str = "/api/projects/local";

struct Dashboard {
    process: Running,
    host: String,
    token: String,
}

/// An answer whose body is yet to be read.
struct Answer {
    status: u16,
    /// In lower case.
    head: String,
    body: BufReader<TcpStream>,
}

impl Dashboard {
    fn open(sandbox: &Sandbox, paths: &str) -> Self {
        let process = sandbox.spawn(format!("ui --local {paths}").trim());
        until("the link is printed", || process.stream("stdout").ends_with(b"\n") || process.has_printed("error"));
        let link = String::from_utf8(process.stream("stdout")).unwrap();
        let (host, token) = link.trim().trim_start_matches("http://").split_once("/auth/link?token=").unwrap();
        Self { host: host.to_owned(), token: token.to_owned(), process }
    }

    /// With these headers and no others. In HTTP/1.0, a body is all that comes until the connection ends.
    fn raw(&self, request: &str, headers: &[&str], body: &str) -> Answer {
        let mut connection = TcpStream::connect(&self.host).unwrap();
        connection.set_read_timeout(Some(std::time::Duration::from_mins(2))).unwrap();
        let (headers, length) = (headers.join("\r\n"), body.len());
        write!(connection, "{request} HTTP/1.0\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        let mut body = BufReader::new(connection);
        let lines = body.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
        Answer { status: head[9..12].parse().unwrap(), head, body }
    }

    /// A path that does not begin with `/api` is within the one project.
    fn call(&self, method: &str, path: &str, header: &str, body: &str) -> Answer {
        let project = if path.starts_with("/api") { "" } else { LOCAL };
        let (host, token) = (format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token));
        self.raw(&format!("{method} {project}{path}"), &[&host, &token, header], body)
    }

    fn ask(&self, path: &str) -> Answer {
        self.call("GET", path, "Accept: */*", "")
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ask(path).json(200)
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Answer {
        self.call(method, path, "Content-Type: application/json", &body.to_string())
    }

    fn start(&self, name: &str) {
        let run = serde_json::json!({"name": name, "spec": {"workflowRef": {"name": "flow"}}});
        self.send("POST", "/runs", &run).json(200);
    }

    fn await_phase(&self, run: &str, phase: &str) -> Value {
        let path = format!("/runs/{run}");
        until(&format!("{run} is {phase}"), || self.get(&path)["run"]["status"]["phase"] == phase);
        self.get(&path)
    }
}

impl Answer {
    #[track_caller]
    fn text(mut self, status: u16) -> String {
        let mut bytes = Vec::new();
        self.body.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(self.status, status, "{text}");
        text
    }

    #[track_caller]
    fn json(self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).unwrap()
    }

    #[track_caller]
    fn refuses(self, status: u16, words: &str) {
        let text = self.text(status);
        assert!(text.contains(words), "{words:?} is not in {text}");
    }

    /// The next server-sent event's name, id and data.
    fn event(&mut self) -> (String, String, Value) {
        let (mut name, mut id) = (String::new(), String::new());
        let mut data = None;
        for line in self.body.by_ref().lines().map(Result::unwrap) {
            match (line.split_once(": "), &mut data) {
                (Some(("event", text)), _) => text.clone_into(&mut name),
                (Some(("id", text)), _) => text.clone_into(&mut id),
                (Some(("data", text)), data) => *data = Some(serde_json::from_str(text).unwrap()),
                (None, Some(_)) => break,
                _ => {}
            }
        }
        (name, id, data.expect("the stream has ended"))
    }
}

/// One field of each item, with spaces between.
fn each(list: &Value, field: &str) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| word(item.pointer(field).unwrap_or(&Value::Null)))
        .collect::<Vec<_>>()
        .join(" ")
}
