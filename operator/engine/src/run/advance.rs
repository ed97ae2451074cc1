//! One step of a run.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use remit_api::{Digest, Duration, Failure, FailureClass, NodePath, RunReason, protocol::AttemptRef};

use super::{
    Action, Activity, Arrival, Changes, Event, Fact, Frame, Mode, Notice, Progress, Prospect, Refusal, State, decision,
    draft::{Draft, Found, Pass},
    instance::Live,
    ledger::{tend_top_up, withdraw_top_up},
    slot::Slot,
    state::{Ending, Outcome},
    status::stored_outputs,
};
use crate::{Experience, Plan, Prices};

/// How long `always` nodes may go on after `maxElapsed`.
const CLEAN_UP_GRACE: Duration = Duration::from_secs(600);

/// All that a step may know besides the run's own state.
#[derive(Clone, Copy, Debug)]
pub struct World<'a> {
    /// The time.
    pub now: Timestamp,
    /// The run's `suspend`.
    pub suspend: bool,
    /// The run's `cancel`.
    pub cancel: bool,
    /// Whether there is a cluster to watch objects in. With none, a Signal stands in for the object.
    pub has_cluster: bool,
    /// What models cost.
    pub prices: &'a Prices,
    /// The artifacts that have been fetched for a [`Need`].
    pub blobs: &'a BTreeMap<Digest, Vec<u8>>,
    /// The experience that has been fetched for a [`Need`], by role. `None` where runs have no memory.
    pub experience: Option<&'a BTreeMap<String, Experience>>,
}

/// What to commit, and then to do.
#[derive(Debug)]
pub struct Step {
    /// To be stored, and then applied to the state.
    pub changes: Changes,
    /// An artifact that the new status refers to, which must be stored before it.
    pub artifact: Option<Vec<u8>>,
    /// What to do after the commit, in order.
    pub actions: Vec<Action>,
    /// What has happened, to be told after the commit.
    pub facts: Vec<Fact>,
    /// One for each event, to be given after the commit.
    pub answers: Vec<Result<(), Refusal>>,
    /// When to advance again, if no event comes first.
    pub wake_at: Option<Timestamp>,
}

/// What a step cannot be taken without. Add it to the [`World`], and advance again.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Need {
    /// For [`World::blobs`].
    pub artifacts: BTreeSet<Digest>,
    /// For [`World::experience`].
    pub roles: BTreeSet<String>,
}

/// Follows the time and then each event, in order, and starts what can be started.
pub fn advance(plan: &Plan, state: &State, events: &[Event], world: &World) -> Result<Step, Need> {
    let mut draft = Draft::new(plan, state, world);
    if events.iter().any(|event| matches!(event, Event::Restarted)) {
        draft.pass = Pass::Reissue;
    }
    draft.follow_spec();
    draft.walk();
    draft.settle(Pass::Settle);
    let answers = events.iter().map(|event| draft.handle(event.clone())).collect();
    draft.settle(Pass::Dispatch);
    draft.follow_prospects(events);

    let missing = draft.take_missing();
    if missing != Need::default() {
        return Err(missing);
    }
    let outcome = draft.ledger().outcome.as_ref().filter(|_| !state.is_finished());
    Ok(Step {
        artifact: outcome.and_then(|outcome| stored_outputs(outcome.outputs.as_ref()?)).map(|(_, bytes)| bytes),
        wake_at: draft.found.wake_at.filter(|_| draft.ledger().outcome.is_none()),
        changes: draft.changes,
        actions: without_void_starts(draft.actions),
        facts: draft.facts.into_list(),
        answers,
    })
}

/// An attempt that the same step has ended needs no executor.
fn without_void_starts(mut actions: Vec<Action>) -> Vec<Action> {
    let stops =
        actions.iter().filter_map(|action| if let Action::Stop(attempt) = action { Some(attempt) } else { None });
    let stopped: BTreeSet<AttemptRef> = stops.cloned().collect();
    actions.retain(|action| !matches!(action, Action::Start(assignment, _) if stopped.contains(&assignment.attempt)));
    actions
}

impl<'w> Draft<'w> {
    fn follow_spec(&mut self) {
        let ledger = self.ledger();
        if ledger.outcome.is_some() {
            return;
        }
        if self.world.cancel {
            let message = "the run was cancelled".to_owned();
            self.ledger_mut().ending = Some(Ending { reason: RunReason::Cancelled, message, cleans_up: false });
        } else if ledger.suspended != self.world.suspend {
            self.ledger_mut().suspended = self.world.suspend;
        }
    }

    fn follow_prospects(&mut self, events: &[Event]) {
        let before = self.edits;
        for event in events {
            let Event::Foreseen(attempt, prospect) = event else { continue };
            let Ok((mut slot, live)) = self.live(attempt) else { continue };
            match prospect {
                Prospect::Taken(executor) => slot.give_at_start(&live, executor),
                Prospect::Stalled(cause) => slot.stall(live, cause, false),
                Prospect::Queued(cause) => slot.stall(live, cause, true),
            }
        }
        if self.edits != before {
            self.settle(Pass::Dispatch);
        }
    }

    /// Walks until nothing changes.
    fn settle(&mut self, pass: Pass) {
        self.pass = pass;
        loop {
            let before = self.edits;
            self.walk();
            if self.edits == before {
                return;
            }
        }
    }

    fn walk(&mut self) {
        self.found = Found::default();
        if self.ledger().outcome.is_some() {
            return;
        }
        self.mind_the_clock();
        let root = Frame::root(&self.plan.root);
        if self.ledger().ending.is_some() {
            let has_stopped = root.stop(self, Mode::default());
            tend_top_up(self);
            if has_stopped {
                self.close(None, None);
            }
            return;
        }
        let walked = root.walk(self, Mode::default());
        tend_top_up(self);
        match walked {
            Err(failure) => {
                self.fail_run(RunReason::NodeFailed, &failure.message);
                // The failure cut the walk short, and `always` nodes after it must not miss this pass.
                self.walk();
            }
            Ok(Progress::Done) if self.ledger().ending.is_none() => match root.conclude(self) {
                Ok((verdict, outputs)) => self.close(verdict, Some(outputs.into())),
                Err(failure) => self.fail_run(RunReason::OutputsFailed, &failure.message),
            },
            Ok(_) => {}
        }
    }

    fn mind_the_clock(&mut self) {
        let Some(limit) = self.ledger().envelope.max_elapsed else { return };
        let end = limit.after(self.header.started_at);
        if !self.has_passed(end) {
            return;
        }
        self.fail_run(RunReason::EnvelopeExceeded, &format!("maxElapsed of {limit} has passed"));
        if self.has_passed(CLEAN_UP_GRACE.after(end))
            && let Some(ending) = &mut self.ledger_mut().ending
        {
            ending.cleans_up = false;
        }
    }

    fn close(&mut self, verdict: Option<String>, outputs: Option<serde_json::Value>) {
        withdraw_top_up(self);
        self.ledger_mut().outcome = Some(Outcome { at: self.world.now, verdict, outputs });
        if let Some(Ending { reason, message, .. }) = self.ledger().ending.clone() {
            let warning = reason != RunReason::Cancelled;
            self.actions.push(Action::Announce(Notice { warning, reason: reason.to_string(), message }));
        }
    }

    fn handle(&mut self, event: Event) -> Result<(), Refusal> {
        match event {
            Event::Restarted | Event::Foreseen(..) => Ok(()),
            Event::Claimed(attempt, executor) => {
                self.live(&attempt).and_then(|(mut slot, live)| slot.claim(&live, executor))
            }
            Event::Stalled(attempt, cause) => {
                self.live(&attempt).map(|(mut slot, live)| slot.stall(live, &cause, false))
            }
            Event::Queued(attempt, cause) => self.live(&attempt).map(|(mut slot, live)| slot.stall(live, &cause, true)),
            Event::Asked(attempt, question) => {
                self.live(&attempt).and_then(|(mut slot, live)| slot.inquire(live, question))
            }
            Event::Lost(attempt, cause) => self.lose(attempt, Failure::new(FailureClass::Environment, cause)),
            Event::Barred(attempt, failure) => self.lose(attempt, failure),
            Event::Reported(attempt, report) => {
                self.live(&attempt)?
                    .1
                    .holder
                    .ok_or_else(|| Refusal::Invalid("the attempt is not claimed".to_owned()))?;
                self.deliver(attempt.node, Arrival::Report(report))
            }
            Event::Decided(id, _) if self.has_counted(&id) => Ok(()),
            Event::Decided(id, spec) => {
                let node = spec.node.clone();
                let ruling = decision::vet(self, id, *spec)?;
                self.deliver(node, Arrival::Ruling(Box::new(ruling)))
            }
            Event::Observed(node, object) => self.deliver_if(&Activity::Watching, node, Arrival::Object(object)),
            Event::Recalled(node, result) => self.deliver_if(&Activity::Recalling, node, Arrival::Recall(result)),
            Event::Collected(collection, artifact) => self.deliver_if(
                &Activity::Collecting,
                collection.node.clone(),
                Arrival::Collection(collection, artifact),
            ),
        }
    }

    fn live(&mut self, attempt: &AttemptRef) -> Result<(Slot<'_, 'w>, Live), Refusal> {
        let slot = Slot { draft: self, path: attempt.node.clone() };
        let live = slot.get().live().filter(|_| slot.attempt() == *attempt).cloned();
        let over = || Refusal::Gone(format!("attempt {} of {} is over", attempt.number, attempt.node));
        live.map(|live| (slot, live)).ok_or_else(over)
    }

    fn lose(&mut self, attempt: AttemptRef, failure: Failure) -> Result<(), Refusal> {
        self.live(&attempt)?;
        self.deliver(attempt.node, Arrival::Loss(failure))
    }

    fn deliver_if(&mut self, activity: &Activity, node: NodePath, arrival: Arrival) -> Result<(), Refusal> {
        if self.instance(&node).activity.as_ref() != Some(activity) {
            return Err(Refusal::Gone(format!("{node} no longer waits for this")));
        }
        self.deliver(node, arrival)
    }

    fn deliver(&mut self, node: NodePath, arrival: Arrival) -> Result<(), Refusal> {
        self.arrival = Some((node, arrival));
        self.settle(Pass::Settle);
        let untaken = self.arrival.take().map(|(node, _)| Refusal::Gone(format!("{node} no longer waits for this")));
        untaken.or(self.refusal.take()).map_or(Ok(()), Err)
    }
}
