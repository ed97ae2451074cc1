//! One turn of a run's task: fetch, advance, commit, act.
//!
//! Status is the only commit point. Whenever it is in doubt what status holds, the task forgets the run, and the next
//! turn reads it again and replays the journal that it names.

use std::collections::BTreeMap;

use bytes::Bytes;
use remit_api::{WorkflowRun, WorkflowRunStatus, clip, protocol::RunRef};
use remit_engine::{Event, Refusal, abandoned_status, observed_at, troubled_status, unpinned_status};
use tokio::time::Instant;

use crate::{Host, HostError, News, journal, open_run, pin::Obstacle, pinned::Pinned, task::Task, unavailable};

/// Writes that may lose to other writers in a row, before the turn gives way.
const MAX_CONFLICTS: usize = 8;
/// With the pauses between them, about half a minute.
const FAILURES_BEFORE_ABANDONING: u32 = 8;

type Events = [(String, Option<Event>)];
type Answers = Vec<Result<(), Refusal>>;

impl<H: Host> Task<H> {
    /// Commits each event to the run with its UID, and gives an answer for each.
    pub(crate) async fn turn(&mut self, events: &Events, receipts: &[Bytes]) -> Result<Answers, Refusal> {
        for _ in 0..MAX_CONFLICTS {
            let outcome = self.try_turn(events, receipts).await;
            if let Ok(Some(answers)) = outcome {
                self.promises.settle(&self.driver);
                return Ok(answers);
            }
            (self.run, self.pinned) = (None, None);
            outcome?;
        }
        Err(unavailable(HostError::Conflict))
    }

    /// `None` means that the run changed under the turn.
    async fn try_turn(&mut self, events: &Events, receipts: &[Bytes]) -> Result<Option<Answers>, Refusal> {
        if self.run.is_none() {
            self.read().await?;
        }
        let is_restart = self.pinned.is_none();
        // A Decision that ended its run may be brought again, and must then be told that it counted.
        let has_decision = events.iter().any(|(_, event)| matches!(event, Some(Event::Decided(..))));
        if is_restart && !self.open(has_decision).await? {
            return Ok(None);
        }
        let (Some(run), Some(pinned)) = (&self.run, &mut self.pinned) else {
            self.let_go_of_all_but(&[]);
            return Ok(Some(vec![Err(Refusal::Gone(self.why_closed())); events.len()]));
        };

        let (id, began) = (pinned.state.run().clone(), Instant::now());
        let own = events.iter().filter(|(uid, _)| *uid == id.uid).filter_map(|(_, event)| event.clone());
        let mut own: Vec<Event> = own.chain(is_restart.then_some(Event::Restarted)).collect();
        let mut experience = BTreeMap::new();
        let mut step = pinned.advance(run, &own, &mut experience).await?;
        let prospects = self.promises.seek(&self.driver, &step.actions);
        if !prospects.is_empty() {
            own.extend(prospects);
            step = pinned.advance(run, &own, &mut experience).await?;
        }
        pinned.record(&mut step, &own, receipts).await?;
        let shown = run.status.as_ref().map(|status| (status.journal, status.observed_generation));
        if is_restart || shown != Some((Some(pinned.head), run.metadata.generation)) {
            let status = pinned.state.status(&pinned.plan, run.metadata.generation, pinned.head);
            if !self.write(status).await? {
                return Ok(None);
            }
            if let Some(run) = &self.run {
                self.driver.0.host.note(News::Step { run, took: began.elapsed(), facts: &step.facts });
            }
        }

        self.wake_at = step.wake_at;
        if is_restart {
            self.let_go_of_all_but(&step.actions);
        }
        for action in step.actions {
            self.act(&id, action).await;
        }
        let mut answers = step.answers.into_iter();
        let answer = |(uid, event): &(String, Option<Event>)| match event {
            _ if *uid != id.uid => Err(Refusal::Gone(format!("{} is now another run of that name", id.name))),
            Some(_) => answers.next().unwrap_or(Ok(())),
            None => Ok(()),
        };
        Ok(Some(events.iter().map(answer).collect()))
    }

    async fn read(&mut self) -> Result<(), Refusal> {
        self.run = match self.driver.0.host.read_run(&self.key).await {
            Err(HostError::Malformed(_)) => None,
            read => read.map_err(unavailable)?,
        };
        let head = self.run.as_ref().and_then(journal::head);
        self.pinned.take_if(|pinned| Some(pinned.head) != head);
        Ok(())
    }

    /// Replays or pins the run, if it has a use for its state. `false` means that a write lost to another.
    async fn open(&mut self, even_if_ended: bool) -> Result<bool, Refusal> {
        let Some(run) = &self.run else { return Ok(true) };
        let (driver, head) = (&self.driver, journal::head(run));
        if let Some(ended) =
            run.status.as_ref().filter(|it| it.phase.is_finished() && !(even_if_ended && head.is_some()))
        {
            return self.write(observed_at(run.metadata.generation, ended.clone())).await;
        }
        if let Some((state, head)) = open_run(&driver.0.store, run).await?.zip(head) {
            let (plans, project) = (&driver.0.plans, driver.0.store.project(&self.key.namespace));
            let plan = match plans.get(&state.plan()) {
                Some(plan) => plan,
                None => plans.share(journal::plan(&project, &state.plan()).await?),
            };
            self.pinned = Some(Pinned::new(driver, (plan, state, head)));
            return Ok(true);
        }
        if let Some(restored) = driver.records().restored(run, driver.now()).await? {
            return self.write(observed_at(run.metadata.generation, restored)).await;
        }
        let (namespace, name) = (self.key.namespace.clone(), self.key.name.clone());
        let id = RunRef { namespace, name, uid: run.metadata.uid.clone().unwrap_or_default() };
        match driver.pin(id, &run.spec).await {
            Ok(pinned) => self.pinned = Some(Pinned::new(driver, pinned)),
            Err(Obstacle::Trouble(trouble)) => return Err(trouble),
            Err(Obstacle::Found(blocking)) => {
                let mut unpinned = unpinned_status(run, &blocking, driver.now());
                if unpinned.status.phase.is_finished() {
                    unpinned.status.notify = driver.audience(&self.key.namespace, &run.spec).await?;
                }
                self.wake_at = Some(unpinned.deadline);
                return self.write(unpinned.status).await;
            }
        }
        Ok(true)
    }

    /// Writes `status` if it is new. `false` means that the run's spec or journal is no longer what it was made from.
    async fn write(&mut self, status: WorkflowRunStatus) -> Result<bool, Refusal> {
        let host = &self.driver.0.host;
        let Some(mut run) = self.run.take_if(|run| run.status.as_ref() != Some(&status)) else { return Ok(true) };
        let basis = |run: &WorkflowRun| {
            (run.metadata.uid.clone(), run.metadata.generation, run.status.as_ref().map(|it| it.journal))
        };
        let made_from = basis(&run);
        // A status that names a record is restored, and its run has ended before.
        let had_ended = status.record.is_some() || run.status.as_ref().is_some_and(|it| it.phase.is_finished());
        let ends = status.phase.is_finished() && !had_ended;
        run.status = Some(status);
        for _ in 0..MAX_CONFLICTS {
            match host.write_status(&run).await {
                Err(HostError::Conflict) => {}
                written => {
                    let run = self.run.insert(written.map_err(unavailable)?);
                    if ends {
                        host.note(News::Ended(run));
                    }
                    return Ok(true);
                }
            }
            // A new label or annotation is no reason to replay the journal.
            match host.read_run(&self.key).await.map_err(unavailable)? {
                Some(fresh) if basis(&fresh) == made_from => run.metadata = fresh.metadata,
                _ => break,
            }
        }
        Ok(false)
    }

    /// Says in status why the run does not move, if status at least can be written. A cancel does not wait for ever.
    pub(crate) async fn show_trouble(&mut self, trouble: &Refusal, failures: u32) {
        // Not at the first failure, since a write that seemed to fail may have given an attempt to its executor.
        if failures >= FAILURES_BEFORE_ABANDONING {
            self.promises.settle(&self.driver);
        }
        if self.read().await.is_ok()
            && let Some(run) = &self.run
            && run.status.as_ref().is_none_or(|status| !status.phase.is_finished())
        {
            let cause = clip(&trouble.to_string(), 400);
            let is_abandoned = run.spec.cancel && failures >= FAILURES_BEFORE_ABANDONING;
            let status = if is_abandoned {
                Some(abandoned_status(run, &cause, self.driver.now()))
            } else {
                troubled_status(run, &cause)
            };
            if let Some(status) = status {
                let _ = self.write(status).await;
            }
        }
        self.run = None;
    }
}
