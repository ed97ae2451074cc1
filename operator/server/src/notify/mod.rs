//! Tells webhooks, Slack and forges how runs stand. `remit_engine::notices` decides what is said, and when.
//!
//! It learns of runs from the controllers' watch. Each target of a run has a courier, which keeps its ledger in the
//! store and so never competes with the driver for the run's status.

mod courier;
mod lanes;
mod post;
mod reach;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::{Context as _, Result, ensure};
use kube::ResourceExt as _;
use prometheus::IntCounterVec;
use remit_api::{Digest, WorkflowRun, WorkflowRunSpec, WorkflowRunStatus, protocol::RunRef};
use remit_driver::RunKey;
use remit_engine::notices::Target;
use remit_store::Store;
use serde::Deserialize;
use tokio::sync::{Semaphore, watch};
use url::Url;

use self::{courier::Courier, lanes::Lanes, reach::Reach};
use crate::{
    cluster::{Announcer, Clients, Stored},
    connections::Connections,
    lock::lock,
    metrics::Metrics,
};

/// After a restart, each target of each run of the last day has a ledger to read.
const READS_AT_ONCE: usize = 8;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// With `{namespace}` and `{name}`. Empty means none, as for `proxy`.
    link: String,
    allowed_networks: Vec<String>,
    proxy: String,
    /// In PEM, beside those of the image.
    authorities: String,
}

#[derive(Clone)]
pub struct Notifier(Arc<Office>);

/// What the couriers share.
struct Office {
    link: String,
    reach: Reach,
    connections: Connections,
    lanes: Lanes,
    store: Store,
    reads: Semaphore,
    announcer: Announcer,
    tries: IntCounterVec,
    followed: Mutex<HashMap<RunKey, Followed>>,
}

struct Followed {
    uid: String,
    /// Dropped once the run has ended or is gone, which tells its couriers that they have seen the last of it.
    latest: Option<watch::Sender<Arc<WorkflowRun>>>,
    targets: HashSet<Digest>,
}

impl Notifier {
    pub fn new(clients: Clients, store: Store, settings: Settings, metrics: &Metrics) -> Result<Self> {
        let Settings { link, allowed_networks, proxy, authorities } = settings;
        if !link.is_empty() {
            let url = fill_in(&link, "namespace", "name").context("notifications.link is not a URL")?;
            ensure!(matches!(url.scheme(), "https" | "http"), "notifications.link is not an https or http URL");
        }
        let help = "Tries to deliver a notification or a commit's status.";
        let tries = metrics.registry.results("notifications_total", help, &["delivered", "retried", "abandoned"])?;
        Ok(Self(Arc::new(Office {
            link,
            reach: Reach::new(&allowed_networks, &proxy)?.trusting(&authorities)?,
            connections: Connections::new(clients.clone()),
            lanes: Lanes::default(),
            store,
            reads: Semaphore::new(READS_AT_ONCE),
            announcer: Announcer::start(clients),
            tries,
            followed: Mutex::default(),
        })))
    }

    pub fn note(&self, stored: &Stored<WorkflowRun>) {
        let has_targets = stored.spec.get("commitStatus").is_some() || stored.status.get("notify").is_some();
        // A run that is compacted or restored ended long ago, and its ledgers may have been swept.
        if !has_targets || stored.status.get("record").is_some() {
            return;
        }
        let (Ok(spec), Ok(status)) = (stored.spec(), stored.status()) else { return };
        // No letter has these, and a courier may hold the run for hours.
        let spec = WorkflowRunSpec { input: None, ..spec };
        let status = status.map(|status| WorkflowRunStatus { outputs: None, ..status });
        let run = Arc::new(WorkflowRun { metadata: stored.metadata.clone(), spec, status });
        let (namespace, uid) = (run.namespace().unwrap_or_default(), run.uid().unwrap_or_default());
        let id = RunRef { namespace, name: run.name_any(), uid };

        let mut followed = self.followed();
        let begin =
            || Followed { uid: id.uid.clone(), latest: Some(watch::Sender::new(run.clone())), targets: HashSet::new() };
        let known = followed.entry(RunKey::from(&id)).or_insert_with(begin);
        if known.uid != id.uid {
            *known = begin();
        }
        let Some(latest) = &known.latest else { return };
        latest.send_replace(run.clone());
        let messages = run.status.iter().flat_map(|status| &status.notify).cloned().map(Target::Messages);
        for target in messages.chain(run.spec.commit_status.clone().map(Target::Commit)) {
            if known.targets.insert(target.digest()) {
                tokio::spawn(Courier::new(self.0.clone(), id.clone(), target, latest.subscribe()).serve());
            }
        }
        if run.status.as_ref().is_some_and(|status| status.phase.is_finished()) {
            (known.latest, known.targets) = (None, HashSet::new());
        }
    }

    /// The run is gone. If it had not ended, its targets hear that it was cancelled.
    pub fn forget(&self, key: &RunKey) {
        self.followed().remove(key);
    }

    fn followed(&self) -> MutexGuard<'_, HashMap<RunKey, Followed>> {
        lock(&self.0.followed)
    }
}

fn fill_in(link: &str, namespace: &str, name: &str) -> Result<Url, url::ParseError> {
    link.replace("{namespace}", namespace).replace("{name}", name).parse()
}
