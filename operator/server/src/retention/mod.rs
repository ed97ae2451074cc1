//! Keeps a record of each run, retires the runs that are past their limits, and sweeps the store.
//!
//! It learns of runs from the controllers' watch, and does all of its work beside them, one thing at a time.

mod deleted;
mod retire;
mod roster;
mod sweep;

use std::{
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use anyhow::Result;
use jiff::Timestamp;
use kube::ResourceExt as _;
use prometheus::IntCounterVec;
use remit_api::WorkflowRun;
use remit_driver::{Records, Refusal, RunKey, retention::Policy};
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

use self::{deleted::Deleted, roster::Roster};
use crate::{
    backoff::Backoff,
    cluster::{Clients, Stored, cause},
    lock::lock,
    metrics::Metrics,
};

/// How often to look for records that are due.
const PACE: Duration = Duration::from_secs(2);
const AFTER_FAULT: Duration = Duration::from_secs(30);
const AFTER_DAMAGE: Duration = Duration::from_mins(10);
const PAGE: u32 = 100;

pub struct Retention {
    clients: Clients,
    records: Records,
    policy: Policy,
    roster: Mutex<Roster>,
    deleted: Mutex<Deleted>,
    deletion: Notify,
    sweeps: IntCounterVec,
    retired: IntCounterVec,
}

impl Retention {
    pub fn new(clients: Clients, records: Records, policy: Policy, metrics: &Metrics) -> Result<Self> {
        let registry = &metrics.registry;
        let sweeps = registry.results("sweeps_total", "Sweeps of a namespace in the store.", &["done", "failed"])?;
        let retired =
            registry.results("runs_retired_total", "Runs past their retention.", &["deleted", "compacted"])?;
        let (roster, deleted, deletion) = Default::default();
        Ok(Self { clients, records, policy, roster, deleted, deletion, sweeps, retired })
    }

    pub async fn run(&self) {
        tokio::join!(self.record_changed(), self.record_deleted(), self.retire_regularly(), self.sweep_regularly());
    }

    pub fn note(&self, run: &Stored<WorkflowRun>) {
        self.roster().note(run, Instant::now());
    }

    /// Takes the run as it was when it was deleted.
    pub fn note_deleted(&self, run: &Stored<WorkflowRun>) {
        let is_recorded = self.roster().is_recorded(run);
        self.forget(&run.key());
        if is_recorded {
            return;
        }
        let cause = match typed(run) {
            Ok(run) if lock(&self.deleted).push(&run) => return self.deletion.notify_one(),
            Ok(_) => "too many wait for the store".to_owned(),
            Err(error) => error.to_string(),
        };
        tracing::warn!(namespace = run.namespace(), run = run.name_any(), cause, "cannot record a deleted run");
    }

    /// The run is gone, and the watch did not see it go.
    pub fn forget(&self, key: &RunKey) {
        self.roster().forget(key);
    }

    async fn record_changed(&self) {
        loop {
            sleep(PACE).await;
            let due = self.roster().take_due(Instant::now());
            for key in due {
                if let Err(error) = self.record(&key).await {
                    tracing::warn!(namespace = key.namespace, run = key.name, %error, "cannot record a run");
                    let pause = if matches!(error, Refusal::Unavailable(_)) { AFTER_FAULT } else { AFTER_DAMAGE };
                    self.roster().put_off(key, Instant::now() + pause);
                }
            }
        }
    }

    async fn record(&self, key: &RunKey) -> Result<(), Refusal> {
        // After a restart nearly every ended run has its record, and need not be read.
        let ended = self.roster().ended(key).cloned();
        let is_recorded = match &ended {
            Some(ended) => self.records.has_final(key, &ended.uid, ended.at).await?,
            None => false,
        };
        if !is_recorded {
            let found = self.clients.find(&key.namespace, &key.name).await.map_err(unavailable)?;
            // If another run has taken the name, the watch is yet to show the deletion, which must find no record noted.
            let is_it = |run: &Stored<_>| ended.as_ref().is_none_or(|it| run.metadata.uid.as_ref() == Some(&it.uid));
            let Some(run) = found.filter(is_it) else { return Ok(()) };
            self.records.keep(&typed(&run)?).await?;
        }
        if let Some(ended) = ended {
            self.roster().note_recorded(key, &ended.uid);
        }
        Ok(())
    }

    async fn record_deleted(&self) {
        loop {
            let next = lock(&self.deleted).pop();
            let Some(run) = next else {
                self.deletion.notified().await;
                continue;
            };
            let Ok(run) = run.inspect_err(|error| tracing::warn!(%error, "cannot record a deleted run")) else {
                continue;
            };
            let (mut backoff, now) = (Backoff::default(), Timestamp::now());
            while let Err(error) = self.records.keep_deleted(run.clone(), now).await {
                tracing::warn!(namespace = run.namespace(), run = run.name_any(), %error, "cannot record a deleted run");
                if !matches!(error, Refusal::Unavailable(_)) {
                    break;
                }
                backoff.pause().await;
            }
        }
    }

    fn roster(&self) -> MutexGuard<'_, Roster> {
        lock(&self.roster)
    }
}

/// A run whose spec cannot be read has failed for that, and its status says so.
fn typed(run: &Stored<WorkflowRun>) -> Result<WorkflowRun, Refusal> {
    let status = run.status().map_err(|error| Refusal::Invalid(error.to_string()))?;
    Ok(WorkflowRun { metadata: run.metadata.clone(), spec: run.spec().unwrap_or_default(), status })
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn unavailable(error: kube::Error) -> Refusal {
    Refusal::Unavailable(cause(&error))
}
