//! A server that workers call, so that tests count what really ran and choose when it ends.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    routing::any,
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};
use tokio_util::task::AbortOnDropHandle;

use super::{RUNTIME, eventually, host};

pub struct Witness {
    port: u16,
    record: watch::Sender<Record>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

#[derive(Clone)]
pub struct Request {
    pub name: String,
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Default)]
struct Record {
    requests: Vec<Request>,
    held: HashSet<String>,
    errors: HashMap<String, StatusCode>,
}

impl Witness {
    pub fn start() -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("0.0.0.0:0")).unwrap();
        let (port, record) = (listener.local_addr().unwrap().port(), watch::Sender::default());
        let routes = Router::new().route("/{name}", any(answer)).with_state(record.clone());
        let server = RUNTIME.spawn(axum::serve(listener, routes).into_future());
        Self { port, record, _server: AbortOnDropHandle::new(server) }
    }

    /// Its host and port, for a pod.
    pub fn address(&self) -> String {
        format!("{}:{}", host(), self.port)
    }

    /// Replaces two placeholders in a manifest. `WITNESS` is its address. `[SHELL, SCRIPT]` is a command that runs
    /// the script in bash, where `visit NAME` calls the witness and returns once it has answered.
    pub fn fill_in(&self, manifest: &str) -> String {
        let socket = format!("/dev/tcp/{}/{}", host(), self.port);
        let visit = format!(r#"visit() {{ exec 3<>{socket}; printf "GET /$1 HTTP/1.0\r\n\r\n" >&3; read -r <&3; }}"#);
        manifest.replace("SHELL", &format!(r#"bash, -euc, '{visit}; eval "$0"'"#)).replace("WITNESS", &self.address())
    }

    /// Keeps those who visit under this name waiting, until it is released.
    pub fn hold(&self, name: &str) {
        self.record.send_if_modified(|record| record.held.insert(name.to_owned()));
    }

    pub fn release(&self, name: &str) {
        self.record.send_if_modified(|record| record.held.remove(name));
    }

    /// Answers the next request under this name with an error.
    pub fn fail_once(&self, name: &str, status: StatusCode) {
        self.record.send_modify(|record| record.errors.extend([(name.to_owned(), status)]));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.record.borrow().requests.clone()
    }

    /// The name of each visit, sorted.
    pub fn visits(&self) -> Vec<String> {
        let mut names: Vec<_> = self.requests().into_iter().map(|request| request.name).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn await_visits(&self, name: &str, count: usize) {
        let what = format!("visit {count} by {name}");
        eventually(&what, || self.visits().iter().filter(|it| *it == name).count() >= count);
    }
}

async fn answer(
    State(record): State<watch::Sender<Record>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Json<Value>) {
    let mut error = None;
    record.send_modify(|record| {
        record.requests.push(Request { name: name.clone(), headers, body });
        error = record.errors.remove(&name);
    });
    record.subscribe().wait_for(|record| !record.held.contains(&name)).await.unwrap();
    (error.unwrap_or(StatusCode::OK), Json(json!({"seen": name})))
}
