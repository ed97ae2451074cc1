//! Runs that start by a schedule or an event, and waits that an event ends.

mod events;
mod schedules;

use remit_api::TriggerStatus;
use ring::hmac;
use serde_json::{Value, json};

use crate::{
    runners::client::{Answer, Gateway},
    support::{Project, eventually},
};

/// A run that needs no pod, and goes on until it is cancelled.
const ENDLESS: &str = "nodes: [{name: idle, delay: {duration: 1h}}]";

/// The sender's end of a namespace's connection `forge`.
pub struct Hook {
    gateway: Gateway,
    path: String,
}

impl Hook {
    pub const SECRET: &str = "a secret of the tests";

    pub fn connect(project: &Project) -> Self {
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "remit-connections"},
            "stringData": {"forge.secret": Self::SECRET},
        });
        project.admin.kubectl_with("apply --server-side --field-manager hook -f -", &secret.to_string()).ok();
        Self::at(project, "service/remit")
    }

    /// To one of the operator's pods, once the connection is there.
    pub fn at(project: &Project, target: &str) -> Self {
        Self { gateway: Gateway::at(project, target), path: format!("/v1/webhooks/{}/forge", project.namespace) }
    }

    /// Delivers as GitHub does, until its triggers have fired.
    #[track_caller]
    pub fn github(&self, event: &str, payload: &Value) -> (u16, Value) {
        (200, settled(|| self.signed(event, &payload.to_string(), Self::SECRET)))
    }

    /// Sends a new event in binary mode, until its triggers have fired.
    #[track_caller]
    pub fn cloud_event(&self, kind: &str, data: &Value) -> Value {
        let (id, kind) = (format!("ce-id: {}", uuid::Uuid::new_v4()), format!("ce-type: {kind}"));
        settled(|| {
            self.post(&["ce-specversion: 1.0", "ce-source: /tests", &id, &kind], Self::SECRET, &data.to_string())
        })
    }

    fn signed(&self, event: &str, body: &str, secret: &str) -> Answer {
        let tag = hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes()));
        self.post(&[&format!("X-GitHub-Event: {event}"), &format!("X-Hub-Signature-256: sha256={tag}")], "", body)
    }

    fn post(&self, headers: &[&str], bearer: &str, body: &str) -> Answer {
        let options: Vec<&str> = headers.iter().flat_map(|header| ["-H", *header]).chain(["--json", "@-"]).collect();
        self.gateway.send(&self.path, bearer, &options, body).answer()
    }
}

/// For the tests of replicas and of installations: however an event comes, it starts one run.
#[track_caller]
pub fn a_push_starts_one_run(project: &Project, send: impl Fn()) {
    project.workflow("pushed", &format!("{{triggers: [{{name: t, event: {{types: [push]}}}}], {ENDLESS}}}"));
    send();
    let name = trigger(project, "workflow/pushed", |it| it.last_run.is_some()).last_run.unwrap();
    assert_eq!(runs(project).iter().filter(|run| run.starts_with("pushed-")).collect::<Vec<_>>(), [&name]);
    project.admin.kubectl(&format!("delete wfr {name}")).ok();
}

#[track_caller]
fn settled(deliver: impl Fn() -> Answer) -> Value {
    let mut answer = Value::Null;
    eventually("the triggers to fire", || {
        answer = deliver().json();
        answer["events"].as_array().unwrap().iter().all(|event| event["pending"] != true)
    });
    answer
}

fn runs(project: &Project) -> Vec<String> {
    let names = project.admin.kubectl("get wfr -o jsonpath={.items[*].metadata.name}").ok();
    names.split_whitespace().map(str::to_owned).collect()
}

/// The first status of the definition's first trigger for which this holds.
#[track_caller]
fn trigger(project: &Project, definition: &str, holds: impl Fn(&TriggerStatus) -> bool) -> TriggerStatus {
    let mut status = None;
    eventually("the trigger's status", || {
        status = serde_json::from_value(project.admin.get(definition)["status"]["triggers"][0].take()).ok();
        status.as_ref().is_some_and(&holds)
    });
    status.unwrap()
}
