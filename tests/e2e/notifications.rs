//! Messages and commit statuses, sent to a server that stands in for each service.

use std::{
    collections::{HashMap, VecDeque},
    io,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use remit_api::Phase;
use ring::hmac;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::support::{Project, RUNTIME, assert_has, eventually, host, operator};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// As a scripted status, it means that no answer comes.
const SILENCE: u16 = 0;

/// Each connection has the URL `/NAME`, the token `NAME-token` and the secret `NAME-secret`.
pub struct Inbox {
    record: Arc<Mutex<Record>>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

#[derive(Default)]
struct Record {
    /// By connection, the statuses to give before 200.
    scripts: HashMap<String, VecDeque<u16>>,
    posts: HashMap<String, Vec<Post>>,
}

#[derive(Clone)]
pub struct Post {
    pub path: String,
    headers: HeaderMap,
    text: String,
    pub json: Value,
}

impl Inbox {
    pub fn connect(project: &Project, connections: &[(&str, &[u16])]) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("0.0.0.0:0")).unwrap();
        let (port, mut record, mut keys) = (listener.local_addr().unwrap().port(), Record::default(), json!({}));
        for &(name, script) in connections {
            record.scripts.insert(name.to_owned(), script.iter().copied().collect());
            keys[format!("{name}.url")] = json!(format!("http://{}:{port}/{name}\n", host()));
            for part in ["token", "secret"] {
                keys[format!("{name}.{part}")] = json!(format!("{name}-{part}"));
            }
        }
        let metadata = json!({"name": "remit-connections"});
        project
            .admin
            .create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": keys}))
            .ok();
        let record = Arc::new(Mutex::new(record));
        let routes = Router::new().fallback(receive).with_state(record.clone());
        Self { record, _server: AbortOnDropHandle::new(RUNTIME.spawn(axum::serve(listener, routes).into_future())) }
    }

    /// Waits for so many posts, and fails if there are more.
    #[track_caller]
    pub fn exactly<const N: usize>(&self, connection: &str) -> [Post; N] {
        let posts = || self.record.lock().unwrap().posts.get(connection).cloned().unwrap_or_default();
        eventually(&format!("post {N} to {connection}"), || posts().len() >= N);
        let all = posts();
        let texts: Vec<_> = all.iter().map(|post| post.text.clone()).collect();
        all.try_into().unwrap_or_else(|_| panic!("{connection} has had more than {N}: {texts:#?}"))
    }
}

impl Post {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

async fn receive(
    State(record): State<Arc<Mutex<Record>>>,
    uri: Uri,
    headers: HeaderMap,
    text: String,
) -> (StatusCode, [(&'static str, &'static str); 1]) {
    let status = {
        let (mut record, name) = (record.lock().unwrap(), uri.path().split('/').nth(1).unwrap());
        let post = Post { path: uri.path().to_owned(), headers, json: serde_json::from_str(&text).unwrap(), text };
        record.posts.entry(name.to_owned()).or_default().push(post);
        record.scripts.get_mut(name).unwrap().pop_front().unwrap_or(200)
    };
    if status == SILENCE {
        std::future::pending::<()>().await;
    }
    (StatusCode::from_u16(status).unwrap(), [("retry-after", "1")])
}

#[test]
#[ignore = "needs the test cluster"]
fn a_gate_a_dead_letter_and_the_end_reach_a_webhook_and_slack_and_failures_are_events() {
    let project = Project::new();
    let inbox = Inbox::connect(&project, &[("hook", &[500]), ("slack", &[429]), ("archived", &[410])]);
    let run = project.run(
        "release",
        "
        notify:
          - {connection: hook}
          - {connection: slack, format: Slack, about: [DeadLetter]}
          - {connection: archived, format: Slack, about: [Gate]}
          - {connection: absent, about: [Gate]}
        nodes:
          - {name: review, approval: {}}
          - {name: ship, onFailure: DeadLetter, task: {command: [SHELL, 'echo \"<!channel>\" >&2; exit 1']}}",
    );
    let [refused, gate] = inbox.exactly("hook");
    assert_eq!(refused.header("webhook-id"), gate.header("webhook-id"));
    let signed = format!("{}.{}.{}", gate.header("webhook-id"), gate.header("webhook-timestamp"), gate.text);
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"hook-secret"), signed.as_bytes());
    assert_eq!(gate.header("webhook-signature"), format!("v1,{}", BASE64_STANDARD.encode(tag)));
    assert_eq!(gate.header("authorization"), "Bearer hook-token");
    let data = &gate.json["data"];
    assert_eq!(data["link"], format!("https://runs.example/{}/release", project.namespace));
    let words: Vec<_> = data["command"].as_str().unwrap().split(' ').skip(1).collect();
    assert_has(&project.admin.remit(&words).ok(), &["remit approve release review"]);

    let mut events = String::new();
    eventually("an Event for each failure", || {
        events = project.admin.kubectl("events --for workflowrun/release --types Warning").ok();
        ["hook", "archived", "absent"].iter().all(|name| events.contains(&format!("connection {name} ")))
    });
    assert_has(
        &events,
        &[
            "hook will be told again of the wait at review: it answered 500",
            "archived will not be told of the wait at review: it answered 410",
            "the Secret remit-connections has no key absent.url",
        ],
    );
    assert!(!events.contains("http://"), "{events}");

    project.admin.remit(&["approve", "release", "--evidence", data["evidence"].as_str().unwrap()]).ok();
    let [_, message] = inbox.exactly("slack");
    assert_has(&message.text, &["has a dead letter at ship", "&lt;!channel&gt;", "remit explain release ship"]);
    assert_eq!(message.header("authorization"), "");
    inbox.exactly::<3>("hook");
    project.admin.create(&run.decision("ship", "Skip")).ok();
    let [_, _, rest @ ..] = inbox.exactly::<4>("hook");
    assert_eq!(rest.map(|post| post.json["type"].clone()), ["remit.dead_letter.opened", "remit.run.succeeded"]);
    inbox.exactly::<1>("archived");
}

#[test]
#[ignore = "needs the test cluster"]
fn a_commit_shows_a_run_from_its_start_to_its_end_or_its_deletion() {
    let project = Project::new();
    let inbox = Inbox::connect(&project, &[("github", &[]), ("gitlab", &[409])]);
    project.workflow("review", "{nodes: [{name: gate, approval: {}}]}");
    for (forge, repository) in [("github", "acme/shop"), ("gitlab", "acme/web/shop")] {
        let flags = format!("--name {forge} --commit-status {forge} --forge {forge} --repository {repository}");
        project.admin.remit(&format!("submit review {flags} --commit {COMMIT}").split(' ').collect::<Vec<_>>()).ok();
    }
    inbox.exactly::<1>("github");
    inbox.exactly::<2>("gitlab");

    project.find("github").reaches(Phase::AwaitingApproval);
    project.admin.remit(&["approve", "github"]).ok();
    let github = inbox.exactly::<2>("github");
    assert_eq!(github.each_ref().map(|post| post.json["state"].clone()), ["pending", "success"]);
    assert_eq!(github[1].path, format!("/github/repos/acme/shop/statuses/{COMMIT}"));
    assert_eq!(github[1].json["context"], "remit/review");
    assert_eq!(github[1].header("authorization"), "Bearer github-token");
    assert!(github[1].header("user-agent").starts_with("remit/"), "GitHub refuses a request without one");

    project.admin.kubectl("delete workflowrun gitlab").ok();
    let gitlab = inbox.exactly::<3>("gitlab");
    assert_eq!(gitlab.each_ref().map(|post| post.json["state"].clone()), ["running", "running", "canceled"]);
    assert_eq!(gitlab[2].path, format!("/gitlab/projects/acme%2Fweb%2Fshop/statuses/{COMMIT}"));
}

#[test]
#[ignore = "needs the test cluster"]
fn after_a_crash_only_what_was_not_acknowledged_is_sent_again() {
    let project = Project::alone();
    let inbox = Inbox::connect(&project, &[("quick", &[]), ("slow", &[SILENCE])]);
    let delivered = || operator::metric(r#"remit_notifications_total{result="delivered"}"#);
    let before = delivered();
    let run = project
        .run("gated", "{notify: [{connection: quick}, {connection: slow}], nodes: [{name: gate, approval: {}}]}");
    eventually("a delivery to be recorded", || delivered() > before);
    inbox.exactly::<1>("slow");

    operator::crash(&project);
    let [unanswered, repeated] = inbox.exactly("slow");
    assert_eq!(unanswered.header("webhook-id"), repeated.header("webhook-id"));
    run.cancel();
    let kinds = inbox.exactly::<2>("quick").map(|post| post.json["type"].clone());
    assert_eq!(kinds, ["remit.gate.opened", "remit.run.cancelled"]);
}
