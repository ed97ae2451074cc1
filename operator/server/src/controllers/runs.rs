//! Wakes the driver when a run is created, changed or deleted.
//!
//! The driver writes every status itself, so only a new generation is news to it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

use futures::{StreamExt as _, future::join_all};
use jiff::Timestamp;
use kube::{
    ResourceExt as _,
    runtime::{watcher, watcher::Event},
};
use prometheus::IntGaugeVec;
use remit_api::{Phase, RunReason, WorkflowRun, WorkflowRunSpec, WorkflowRunStatus, protocol::RunRef};
use remit_driver::{Refusal, RunKey};
use tokio_util::sync::CancellationToken;

use super::{Context, conditions::Standing};
use crate::{
    Driver,
    backoff::Backoff,
    broker::Workers,
    cluster::{Malformed, Stored},
    lock::lock,
};

/// A run that cannot be opened must not hold up the others for long.
const TRIES_TO_REOPEN: usize = 5;

pub struct Runs {
    driver: Driver,
    gauge: IntGaugeVec,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    known: HashMap<RunKey, Known>,
    /// By namespace, the runs that are not pinned yet.
    queued: HashMap<String, HashSet<RunKey>>,
}

#[derive(Clone)]
struct Known {
    /// Its UID and generation.
    version: (Option<String>, Option<i64>),
    phase: Phase,
    workers: Workers,
}

pub async fn watch(context: Arc<Context>, reopened: CancellationToken) {
    let (runs, mut reopened) = (&context.runs, Some(reopened));
    let mut events = context.clients.watch::<Stored<WorkflowRun>>(watcher::Config::default());
    let mut unlisted = HashSet::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => unlisted = runs.index().known.keys().cloned().collect(),
            Ok(Event::Apply(run) | Event::InitApply(run)) => {
                unlisted.remove(&run.key());
                context.retention.note(&run);
                context.notifier.note(&run);
                if let Err(error) = runs.note(&run) {
                    tokio::spawn(fail(context.clone(), run, error));
                }
            }
            Ok(Event::Delete(run)) => {
                context.notifier.note(&run);
                context.notifier.forget(&run.key());
                runs.forget(run.key());
                context.retention.note_deleted(&run);
            }
            Ok(Event::InitDone) => {
                for key in unlisted.drain() {
                    context.retention.forget(&key);
                    context.notifier.forget(&key);
                    runs.forget(key);
                }
                if let Some(reopened) = reopened.take() {
                    tokio::spawn(reopen(context.clone(), runs.unfinished(), reopened));
                }
            }
            Err(error) => tracing::warn!(%error, "cannot watch runs"),
        }
    }
}

impl Runs {
    pub fn new(driver: Driver, gauge: IntGaugeVec) -> Self {
        Self { driver, gauge, index: Mutex::default() }
    }

    /// A definition has arrived or changed, and may be what they wait for.
    pub fn wake_queued(&self, namespace: &str) {
        for key in self.index().queued.get(namespace).into_iter().flatten() {
            self.driver.wake(key.clone());
        }
    }

    /// Fails if the run has not started and its spec cannot be read.
    fn note(&self, run: &Stored<WorkflowRun>) -> Result<(), Malformed> {
        let (key, phase) = (run.key(), run.phase());
        let now = Known { version: (run.uid(), run.metadata.generation), phase, workers: Workers::of(&run.status) };
        let before = self.replace(&key, Some(now.clone()));
        let spec = (phase == Phase::Queued).then(|| run.spec::<WorkflowRunSpec>()).transpose()?;
        let settled = phase.is_finished() && run.status["observedGeneration"].as_i64() == run.metadata.generation;
        if before.map_or(!settled, |before| before.version != now.version) {
            match spec.filter(|_| run.status.is_null()) {
                Some(spec) => {
                    self.driver.adopt(key, WorkflowRun { metadata: run.metadata.clone(), spec, status: None });
                }
                None => self.driver.wake(key),
            }
        }
        Ok(())
    }

    fn unfinished(&self) -> Vec<(RunRef, Workers)> {
        let run = |(RunKey { namespace, name }, known): (&RunKey, &Known)| {
            let uid = known.version.0.clone().filter(|_| !known.phase.is_finished())?;
            Some((RunRef { namespace: namespace.clone(), name: name.clone(), uid }, known.workers))
        };
        self.index().known.iter().filter_map(run).collect()
    }

    fn forget(&self, key: RunKey) {
        self.replace(&key, None);
        self.driver.wake(key);
    }

    fn replace(&self, key: &RunKey, now: Option<Known>) -> Option<Known> {
        let count = |known: &Known, change| self.gauge.with_label_values(&[known.phase.to_string()]).add(change);
        let Index { known, queued } = &mut *self.index();
        let before = known.remove(key).inspect(|before| count(before, -1));
        let waiting = queued.entry(key.namespace.clone()).or_default();
        waiting.remove(key);
        if let Some(now) = now {
            count(&now, 1);
            if now.phase == Phase::Queued {
                waiting.insert(key.clone());
            }
            known.insert(key.clone(), now);
        }
        if waiting.is_empty() {
            queued.remove(&key.namespace);
        }
        before
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        lock(&self.index)
    }
}

async fn reopen(context: Arc<Context>, runs: Vec<(RunRef, Workers)>, reopened: CancellationToken) {
    let reopen = async |(run, workers): &(RunRef, Workers)| {
        let mut backoff = Backoff::default();
        for _ in 0..TRIES_TO_REOPEN {
            let Err(Refusal::Unavailable(_)) = context.driver.refresh(run).await else { return };
            backoff.pause().await;
        }
        context.broker.presume(run.clone(), *workers);
    };
    join_all(runs.iter().map(reopen)).await;
    reopened.cancel();
}

/// The driver cannot write the status of a run that it cannot read.
async fn fail(context: Arc<Context>, run: Stored<WorkflowRun>, error: Malformed) {
    let now = Timestamp::now();
    let status = WorkflowRunStatus {
        observed_generation: run.metadata.generation,
        phase: Phase::Failed,
        reason: Some(RunReason::Invalid),
        message: Some(error.to_string()),
        finished_at: Some(now),
        conditions: Standing::Stalled("Invalid", error.to_string()).conditions(&run, now),
        ..WorkflowRunStatus::default()
    };
    let mut backoff = Backoff::default();
    while let Err(error) = context.publish(&run, &status).await {
        tracing::warn!(?run, %error, "cannot mark a run as invalid; trying again");
        backoff.pause().await;
    }
}
