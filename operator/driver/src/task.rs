//! The task of one run. It takes requests in batches, so those that come during a write share the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use jiff::Timestamp;
use remit_api::{
    DecisionSpec, Digest, Identity, NodePath, Stamp, WorkflowRun,
    protocol::{AttemptRef, RunRef},
};
use remit_engine::{Event, Refusal, Report};
use tokio::{
    sync::{mpsc::UnboundedReceiver, oneshot},
    time::{Instant, sleep_until},
};

use crate::{Driver, Host, News, RunKey, lock, pause_after, pinned::Pinned, prospects::Promises};

const MAX_BATCH: usize = 256;
/// Timers follow a clock that stops while a laptop sleeps, so a long one looks at the real time now and then.
const LONGEST_SLEEP: Duration = Duration::from_mins(1);

pub type Reply<T> = oneshot::Sender<Result<T, Refusal>>;

pub enum Request {
    /// Read the run again.
    Wake,
    /// As [`Self::Wake`], for a run with no status. A turn can start from it, since it then has to write.
    Adopt(Box<WorkflowRun>),
    /// Commit a result, and store the receipt that it names.
    Report { attempt: AttemptRef, report: Box<Report>, receipt: Bytes, reply: Reply<()> },
    /// Commit an event to the run with this UID. With no event, only open the run.
    Tell { uid: String, event: Option<Event>, reply: Reply<()> },
    /// Try a Decision, and commit nothing of it.
    Stamp { decision: Box<DecisionSpec>, author: Identity, reply: Reply<Stamp> },
}

pub struct Task<H> {
    pub(crate) driver: Driver<H>,
    pub(crate) key: RunKey,
    /// As last read or written. `None` calls for a read.
    pub(crate) run: Option<WorkflowRun>,
    /// Its state, for as long as that is known to be what status names.
    pub(crate) pinned: Option<Pinned<H>>,
    pub(crate) watches: BTreeSet<(RunRef, NodePath)>,
    pub(crate) promises: Promises,
    pub(crate) wake_at: Option<Timestamp>,
    /// Turns that have failed in a row.
    failures: u32,
}

impl<H: Host> Task<H> {
    pub fn new(driver: Driver<H>, key: RunKey) -> Self {
        let (watches, promises) = Default::default();
        Self { driver, key, run: None, pinned: None, watches, promises, wake_at: None, failures: 0 }
    }

    /// Serves the run until it has ended or is gone, and nobody is asking about it.
    pub async fn serve(mut self, mut inbox: UnboundedReceiver<Request>) {
        let stop = self.driver.0.stop.clone();
        loop {
            let mut batch = Vec::new();
            tokio::select! {
                biased;
                () = stop.cancelled() => return,
                _ = inbox.recv_many(&mut batch, MAX_BATCH) => {}
                () = self.until_due() => {}
            }
            let starts = &self.driver.0.starts;
            let start = if batch.iter().any(|request| matches!(request, Request::Adopt(_))) {
                let Some(start) = stop.run_until_cancelled(starts.clone().acquire_owned()).await else { return };
                Some(start)
            } else {
                None
            };
            // Boxed, since a run that only waits should not hold the memory of a turn.
            Box::pin(self.answer(batch)).await;
            drop(start);
            if self.failures == 0 && self.is_over() {
                // Senders hold this lock too, so no request can slip in between the look and the removal.
                let mut tasks = lock(&self.driver.0.tasks);
                if inbox.is_empty() {
                    tasks.remove(&self.key);
                    return;
                }
            }
        }
    }

    fn is_over(&self) -> bool {
        self.run.as_ref().is_none_or(|run| run.status.as_ref().is_some_and(|status| status.phase.is_finished()))
    }

    fn lease_ends(&self) -> impl Iterator<Item = (AttemptRef, Instant)> + use<H> {
        let leases = self.driver.0.leases.of_run(&self.key).into_iter();
        leases.filter_map(|(attempt, end)| Some((attempt, end.filter(|_| H::LEASES_EXPIRE)?)))
    }

    async fn until_due(&self) {
        if self.failures > 0 {
            return tokio::time::sleep(pause_after(self.failures)).await;
        }
        loop {
            let timer =
                self.wake_at.map(|at| Duration::try_from(at.duration_since(self.driver.now())).unwrap_or_default());
            let leases = self.lease_ends().map(|(_, end)| end);
            match leases.chain(timer.map(|left| Instant::now() + left.min(LONGEST_SLEEP))).min() {
                Some(due) if due <= Instant::now() => return,
                Some(due) => sleep_until(due).await,
                None => std::future::pending().await,
            }
        }
    }

    async fn answer(&mut self, batch: Vec<Request>) {
        let (mut events, mut receipts, mut replies, mut trials) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for request in batch {
            match request {
                Request::Wake => self.run = None,
                Request::Adopt(run) => self.run = self.pinned.is_none().then_some(*run),
                Request::Report { attempt, report, receipt, reply } => {
                    events.push((attempt.run.uid.clone(), Some(Event::Reported(attempt, report))));
                    receipts.push(receipt);
                    replies.push(reply);
                }
                Request::Tell { uid, event, reply } => {
                    events.push((uid, event));
                    replies.push(reply);
                }
                Request::Stamp { decision, author, reply } => {
                    // A cancel that came just before must be seen.
                    self.run = None;
                    trials.push((decision, author, reply));
                }
            }
        }
        // What failed the last turn may have kept heartbeats away too. This one opens the run, which renews each lease.
        let could_hear = self.failures == 0;
        for (attempt, _) in self.lease_ends().filter(|(_, end)| could_hear && *end <= Instant::now()) {
            let cause = self.driver.0.leases.lapse(&attempt);
            events.push((attempt.run.uid.clone(), Some(Event::Lost(attempt, cause))));
        }

        let turn = self.turn(&events, &receipts).await;
        match (&turn, self.failures) {
            (Ok(_), 0) => {}
            (Ok(_), _) => self.driver.0.host.note(News::Mended),
            (Err(_), before) => self.driver.0.host.note(News::Fault { is_first: before == 0 }),
        }
        self.failures = if turn.is_ok() { 0 } else { self.failures + 1 };
        if let Err(trouble) = &turn {
            tracing::warn!(namespace = self.key.namespace, run = self.key.name, %trouble, "a turn has failed");
            self.show_trouble(trouble, self.failures).await;
        }
        // A caller that has gone away needs no answer.
        for (index, reply) in replies.into_iter().enumerate() {
            let _ = reply.send(turn.as_ref().map_err(Clone::clone).and_then(|answers| answers[index].clone()));
        }
        for (decision, author, reply) in trials {
            let _ = reply.send(match &turn {
                Ok(_) => self.try_decision(*decision, author).await,
                Err(trouble) => Err(trouble.clone()),
            });
        }
    }

    async fn try_decision(&mut self, decision: DecisionSpec, author: Identity) -> Result<Stamp, Refusal> {
        let closed = Refusal::Gone(format!("spec.run: {}", self.why_closed()));
        let (run, pinned) =
            self.run.as_ref().zip(self.pinned.as_mut()).filter(|(_, it)| !it.state.is_finished()).ok_or(closed)?;
        let evidence =
            pinned.state.node(&decision.node).and_then(|node| node.evidence_digest).unwrap_or(Digest::of(&[]));
        let stamp = Stamp { author, run_uid: pinned.state.run().uid.clone(), evidence, signature: None };
        let trial = Event::Decided(String::new(), Box::new(DecisionSpec { stamp: Some(stamp.clone()), ..decision }));
        pinned.advance(run, &[trial], &mut BTreeMap::new()).await?.answers.pop().unwrap_or(Ok(())).map(|()| stamp)
    }

    pub(crate) fn why_closed(&self) -> String {
        let name = &self.key.name;
        match self.run.as_ref().map(|run| run.status.as_ref().map(|status| status.phase).unwrap_or_default()) {
            Some(phase) => format!("{name} is {phase}, and is not waiting for this"),
            None => format!("there is no WorkflowRun {name:?}"),
        }
    }
}
