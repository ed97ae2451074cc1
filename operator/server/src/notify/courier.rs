//! Serves one target of one run, until the run has ended and nothing is left to try.

use std::{future::pending, sync::Arc};

use jiff::Timestamp;
use remit_api::{Phase, RunReason, WorkflowRun, protocol::RunRef};
use remit_driver::Notice;
use remit_engine::{
    ended_status,
    notices::{Fate, Ledger, Letter, Outcome, Target},
};
use remit_store::Project;
use serde_json::json;
use tokio::sync::watch;

use super::{Office, fill_in, lanes::sleep_until, post};
use crate::{backoff::Backoff, connections::SECRET};

/// While the store is down, a courier goes on from its memory.
const TRIES_TO_STORE: usize = 5;

pub struct Courier {
    office: Arc<Office>,
    id: RunRef,
    target: Target,
    project: Project,
    changes: watch::Receiver<Arc<WorkflowRun>>,
    /// The run as it ended, once no more changes can come.
    last: Option<Arc<WorkflowRun>>,
}

impl Courier {
    pub fn new(office: Arc<Office>, id: RunRef, target: Target, changes: watch::Receiver<Arc<WorkflowRun>>) -> Self {
        Self { project: office.store.project(&id.namespace), office, id, target, changes, last: None }
    }

    pub async fn serve(mut self) {
        while self.due().is_empty() {
            if !self.wait(None).await {
                return;
            }
        }
        let mut ledger = match self.read_ledger().await {
            Ok(ledger) => ledger,
            Err(cause) => return self.warn("NotificationFailed", &format!("cannot read what was sent: {cause}")),
        };
        loop {
            let next = ledger.next(&self.due()).map(|(_, time)| time);
            if next.is_some_and(|time| time <= Timestamp::now()) {
                Box::pin(self.try_next(&mut ledger)).await;
            } else if !self.wait(next).await {
                return;
            }
        }
    }

    fn due(&mut self) -> Vec<Letter> {
        let run = self.last.clone().unwrap_or_else(|| self.changes.borrow_and_update().clone());
        let link = fill_in(&self.office.link, &self.id.namespace, &self.id.name).ok();
        self.target.due(&run, link.as_ref().map(url::Url::as_str), Timestamp::now())
    }

    /// Waits for a change or for the time. `false` means that neither can come.
    async fn wait(&mut self, until: Option<Timestamp>) -> bool {
        let timer = async {
            match until {
                Some(time) => sleep_until(time).await,
                None => pending().await,
            }
        };
        if self.last.is_some() && until.is_none() {
            return false;
        }
        let is_over = tokio::select! {
            () = timer => false,
            changed = self.changes.changed(), if self.last.is_none() => changed.is_err(),
        };
        if is_over {
            self.last = Some(ended(self.changes.borrow().clone()));
        }
        true
    }

    async fn try_next(&mut self, ledger: &mut Ledger) {
        let mut free_at = self.office.lanes.enter(&self.id.namespace, self.target.connection()).await;
        // The run may have moved on during that wait.
        let due = self.due();
        let Some((letter, _)) = ledger.next(&due).filter(|(_, time)| *time <= Timestamp::now()) else { return };
        let (outcome, cause) = self.send(letter).await.unwrap_or_else(|cause| (Outcome::Failed, cause));
        let now = Timestamp::now();
        let after_gap = self.target.service().gap().after(now);
        *free_at = if let Outcome::Throttled(until) = outcome { until.max(after_gap) } else { after_gap };
        drop(free_at);

        let fate = ledger.note(&due, letter, outcome, now);
        self.write_ledger(ledger).await;
        let topic = &letter.topic;
        let result = match fate {
            Fate::Delivered => "delivered",
            Fate::Delayed { is_first } => {
                if is_first {
                    self.warn("NotificationDelayed", &format!("will be told again of {topic}: {cause}"));
                }
                "retried"
            }
            Fate::Abandoned => {
                self.warn("NotificationFailed", &format!("will not be told of {topic}: {cause}"));
                "abandoned"
            }
        };
        self.office.tries.with_label_values(&[result]).inc();
    }

    async fn send(&self, letter: &Letter) -> Result<(Outcome, String), String> {
        let (name, service) = (self.target.connection(), self.target.service());
        let found = self.office.connections.get(&self.id.namespace, name).await.map_err(|error| error.to_string())?;
        let connection = found.ok_or_else(|| format!("the Secret {SECRET} has no key {name}.url"))?;
        post::send(&self.office.reach, service, &connection, letter).await
    }

    async fn read_ledger(&self) -> Result<Ledger, String> {
        let (_turn, mut backoff) = (self.office.reads.acquire().await, Backoff::default());
        loop {
            match self.project.deliveries(&self.id.uid, &self.target.digest()).await {
                Ok(None) => return Ok(Ledger::default()),
                Ok(Some(bytes)) => return Ledger::from_bytes(&bytes),
                Err(error) => tracing::warn!(run = self.id.name, %error, "cannot read deliveries; trying again"),
            }
            backoff.pause().await;
        }
    }

    async fn write_ledger(&self, ledger: &Ledger) {
        let (target, mut backoff) = (self.target.digest(), Backoff::default());
        for _ in 0..TRIES_TO_STORE {
            match self.project.put_deliveries(&self.id.uid, &target, json!(ledger).to_string().into()).await {
                Ok(()) => return,
                Err(error) => tracing::warn!(run = self.id.name, %error, "cannot store deliveries"),
            }
            backoff.pause().await;
        }
    }

    fn warn(&self, reason: &str, trouble: &str) {
        let message = format!("the connection {} {trouble}", self.target.connection());
        self.office.announcer.announce(&self.id, &Notice { warning: true, reason: reason.to_owned(), message });
    }
}

/// A commit must not show as pending for good because its run was deleted.
fn ended(mut run: Arc<WorkflowRun>) -> Arc<WorkflowRun> {
    if run.status.as_ref().is_none_or(|status| !status.phase.is_finished()) {
        let cause = "the run was deleted".to_owned();
        let status = ended_status(&run, Phase::Cancelled, RunReason::Cancelled, cause, Timestamp::now());
        Arc::make_mut(&mut run).status = Some(status);
    }
    run
}
