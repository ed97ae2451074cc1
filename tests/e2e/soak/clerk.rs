//! The soak's user, who submits, approves, retries and cancels, and does each again until it shows.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use remit_api::{DecisionAction, Phase, WorkflowRunStatus};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{plan::Order, shapes::Shape};
use crate::support::{Project, User};

const TICK: Duration = Duration::from_millis(300);
/// How long something that was done may take to show, before it is done again.
const AGAIN: Duration = Duration::from_secs(3);
/// The most runs to submit between two looks at the others.
const BATCH: usize = 15;

/// By run, each status that the watch has shown, in order.
pub type Histories = BTreeMap<String, Vec<WorkflowRunStatus>>;

pub struct Clerk<'p> {
    project: &'p Project,
    approver: User,
    pub orders: Mutex<Vec<Order>>,
    pub histories: Mutex<Histories>,
}

#[derive(Default)]
struct Errands {
    runs: Vec<Value>,
    decisions: Vec<Value>,
    cancels: Vec<String>,
}

impl<'p> Clerk<'p> {
    pub fn new(project: &'p Project) -> Self {
        let approver = project.member("ann", "approver", &[]);
        Self { project, approver, orders: Mutex::default(), histories: Mutex::default() }
    }

    pub fn order<'o>(&self, orders: impl IntoIterator<Item = &'o Order>) {
        self.orders.lock().unwrap().extend(orders.into_iter().cloned());
    }

    pub fn status(&self, run: &str) -> Option<WorkflowRunStatus> {
        self.histories.lock().unwrap().get(run)?.last().cloned()
    }

    /// How many of the runs that were ordered have not ended.
    pub fn unfinished(&self) -> usize {
        let ordered = self.orders.lock().unwrap().len();
        let has_ended = |history: &&Vec<WorkflowRunStatus>| history.last().is_some_and(|it| it.phase.is_finished());
        ordered - self.histories.lock().unwrap().values().filter(has_ended).count()
    }

    /// A watch goes on only from a list or from a change. One with no version begins with each run in the order of
    /// their names, so going on from the last of those would show earlier statuses again.
    pub fn watch(&self, stop: &CancellationToken) {
        let runs = format!("/apis/remit.dev/v1alpha1/namespaces/{}/workflowruns", self.project.namespace);
        let mut version = None;
        while !stop.is_cancelled() {
            let Some(from) = version.clone().or_else(|| self.list(&runs)) else {
                thread::sleep(TICK);
                continue;
            };
            let path = format!("{runs}?watch=1&timeoutSeconds=3&resourceVersion={from}");
            version = Some(from);
            let mut watch = self.project.admin.start_kubectl(&["get", "--raw", &path], "");
            while let Some(Ok(event)) = watch.next_line().map(|line| serde_json::from_str::<Value>(&line)) {
                // An error has no version.
                version = version_of(&event["object"]);
                self.note(&event["object"]);
            }
            if watch.finish().code != Some(0) {
                version = None;
            }
        }
    }

    /// Notes each run as it is now, and gives the version of that moment.
    fn list(&self, path: &str) -> Option<String> {
        let list: Value =
            serde_json::from_str(&self.project.admin.kubectl(&format!("get --raw {path}")).stdout).ok()?;
        for run in list["items"].as_array()? {
            self.note(run);
        }
        version_of(&list)
    }

    fn note(&self, run: &Value) {
        if let Some(name) = run["metadata"]["name"].as_str() {
            let status: Option<_> = serde_json::from_value(run["status"].clone()).unwrap();
            self.histories.lock().unwrap().entry(name.to_owned()).or_default().extend(status);
        }
    }

    pub fn work(&self, stop: &CancellationToken) {
        let mut done = HashMap::new();
        while !stop.is_cancelled() {
            let Errands { runs, decisions, cancels } = self.errands(|errand| {
                let is_due = done.get(&errand).is_none_or(|at: &Instant| at.elapsed() > AGAIN);
                done.extend(is_due.then(|| (errand, Instant::now())));
                is_due
            });
            // Any of these may fail, and whatever did not count is still to do next time.
            for (user, items) in [(&self.project.admin, runs), (&self.approver, decisions)] {
                if !items.is_empty() {
                    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
                    drop(user.kubectl_with("create --validate=false -f -", &list.to_string()));
                }
            }
            if !cancels.is_empty() {
                let cancel = json!({"spec": {"cancel": true}});
                drop(self.project.admin.kubectl(&format!("patch wfr {} --type merge -p {cancel}", cancels.join(" "))));
            }
            thread::sleep(TICK);
        }
    }

    fn errands(&self, mut is_due: impl FnMut(String) -> bool) -> Errands {
        let (orders, mut errands) = (self.orders.lock().unwrap().clone(), Errands::default());
        let histories = self.histories.lock().unwrap();
        for Order { name, shape, place } in &orders {
            let Some(history) = histories.get(name) else {
                if errands.runs.len() < BATCH && is_due(format!("submit {name}")) {
                    let workflow = json!({"name": shape.workflow(*place)});
                    let spec = json!({"workflowRef": workflow, "input": {"count": 4}, "envelope": shape.envelope()});
                    errands.runs.push(object("WorkflowRun", &json!({"name": name}), &spec));
                }
                continue;
            };
            for node in history.last().filter(|it| !it.phase.is_finished()).into_iter().flat_map(|it| &it.nodes) {
                if *shape == Shape::Cancelled && node.phase == Phase::Succeeded && is_due(format!("cancel {name}")) {
                    errands.cancels.push(name.clone());
                }
                let mut actions = node.waiting.iter().flat_map(|waiting| &waiting.actions);
                if let Some(action) = actions.find(|it| matches!(it, DecisionAction::Approve | DecisionAction::Retry))
                    && is_due(format!("decide {name} {}", node.name))
                {
                    let spec =
                        json!({"run": name, "node": node.name, "action": action, "evidence": node.evidence_digest});
                    errands.decisions.push(object("Decision", &json!({"generateName": format!("{name}-")}), &spec));
                }
            }
        }
        errands
    }
}

fn object(kind: &str, metadata: &Value, spec: &Value) -> Value {
    json!({"apiVersion": "remit.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
}

fn version_of(object: &Value) -> Option<String> {
    object["metadata"]["resourceVersion"].as_str().map(str::to_owned)
}
