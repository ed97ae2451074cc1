//! Drives the engine through one case. The clock stands still until nothing else can happen, and then jumps.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use remit_api::{
    Artifact, DecisionSpec, Digest, Duration, Identity, NodePath, OutputKind, Stamp, WaitReason, WorkflowRunStatus,
    protocol::{AttemptRef, Executor, RunRef},
    signing::{SigningError, SigningKey},
};
use remit_engine::{
    Action, Changes, Collection, Diagnostic, Event, Limits, Plan, Prices, Refusal, Report, State, World, advance,
};

use super::{
    coverage::Coverage,
    cues::{Cue, Cues},
    format::DecisionCue,
    script::{Cast, Finding},
    suite::Case,
};
use crate::text;

/// 2000-01-01T00:00:00Z. With this and the run's UID fixed, a case goes the same way each time, jitter included.
const START: Timestamp = Timestamp::constant(946_684_800, 0);
const NAME: &str = "test";

/// What all cases share.
pub struct Stage {
    pub coverage: Coverage,
    limits: Limits,
    max_turns: usize,
    prices: Prices,
    executor: Executor,
}

pub enum Ending {
    /// Admission would refuse the run.
    Refused(Vec<Diagnostic>),
    Played(Box<Played>),
}

/// A run at the end of its case.
pub struct Played {
    pub state: State,
    pub status: WorkflowRunStatus,
    pub elapsed: Duration,
    /// Every output that an expression can read.
    pub blobs: BTreeMap<Digest, Vec<u8>>,
    /// What stopped the case short, if something did. What was expected of its end then means nothing.
    pub broken: Option<Finding>,
    /// Scripts and cues that went otherwise than the case says.
    pub findings: Vec<Finding>,
}

struct Rehearsal<'c> {
    case: &'c Case,
    plan: &'c Plan,
    stage: &'c mut Stage,
    state: State,
    now: Timestamp,
    wake_at: Option<Timestamp>,
    blobs: BTreeMap<Digest, Vec<u8>>,
    cast: Cast<'c>,
    /// The live attempts in the order in which they started, each with the time of its report.
    working: Vec<(Timestamp, AttemptRef, Report)>,
    /// The instances in a delay or a backoff.
    pausing: BTreeSet<NodePath>,
    /// What each instance that takes a Decision has published.
    evidence: BTreeMap<NodePath, Digest>,
    decisions: Cues<'c, DecisionCue>,
    sightings: Cues<'c, serde_json::Value>,
    /// The driver's own answers to the latest actions.
    replies: Vec<Event>,
    findings: Vec<Finding>,
}

impl Stage {
    pub fn new(limits: Limits, max_turns: usize) -> Result<Self, SigningError> {
        let executor = Executor { name: NAME.to_owned(), key: SigningKey::generate()?.public_key() };
        Ok(Self { coverage: Coverage::default(), limits, max_turns, prices: Prices::default(), executor })
    }

    pub fn rehearse(&mut self, case: &Case, plan: &Plan) -> Ending {
        let run = RunRef { namespace: "default".to_owned(), name: NAME.to_owned(), uid: NAME.to_owned() };
        let pinned = Changes::pin(plan, run, &case.run, &self.limits, None, START);
        let state = match pinned.and_then(|first| State::new(first).ok_or_else(Vec::new)) {
            Ok(state) => state,
            Err(diagnostics) => return Ending::Refused(diagnostics),
        };
        let mut rehearsal = Rehearsal {
            case,
            plan,
            stage: self,
            state,
            now: START,
            wake_at: Some(START),
            blobs: BTreeMap::new(),
            cast: Cast::new(&case.field, &case.scripts),
            working: Vec::new(),
            pausing: BTreeSet::new(),
            evidence: BTreeMap::new(),
            decisions: Cues::new(&case.decisions),
            sightings: Cues::new(&case.sightings),
            replies: Vec::new(),
            findings: Vec::new(),
        };
        let broken = rehearsal.play().err();
        Ending::Played(Box::new(rehearsal.end(broken)))
    }
}

impl Rehearsal<'_> {
    fn play(&mut self) -> Result<(), Finding> {
        let mut turns = 0..self.stage.max_turns;
        while !self.state.is_finished() {
            if turns.next().is_none() {
                return Err((self.case.field.clone(), format!("it takes more than {} steps", turns.end)));
            }
            if !self.take_turn()? {
                let Some(next) = self.next_time() else { break };
                self.now = next;
            }
        }
        Ok(())
    }

    /// Does the first thing that is due, and tells whether there was one. A deadline comes before all else at its time.
    fn take_turn(&mut self) -> Result<bool, Finding> {
        if !self.replies.is_empty() || self.wake_at.is_some_and(|time| time <= self.now) {
            let replies = std::mem::take(&mut self.replies);
            self.step(&replies)?;
        } else if let Some(place) = self.working.iter().position(|(time, ..)| *time <= self.now) {
            let (_, attempt, report) = self.working.remove(place);
            self.step(&[Event::Reported(attempt, Box::new(report))])?;
        } else if let Some((cue, node)) = self.sightings.take_due(self.now) {
            self.step(&[Event::Observed(node, Ok(Some(cue.content.clone())))])?;
        } else if let Some((cue, node)) = self.decisions.take_due(self.now) {
            self.decide(cue, node)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Without `runFor`, the clock does not move just to see whether a person, an object or an event turns up.
    fn next_time(&self) -> Option<Timestamp> {
        let reports = self.working.iter().map(|(time, ..)| *time);
        let scripted = reports.chain(self.decisions.next_time()).chain(self.sightings.next_time()).min();
        let next = scripted.into_iter().chain(self.wake_at).min();
        match self.case.run_for.map(|span| span.after(START)) {
            Some(end) => (self.now < end).then(|| next.map_or(end, |next| next.min(end))),
            None => next.filter(|_| scripted.is_some() || !self.pausing.is_empty()),
        }
    }

    /// Advances the run, and gives the first refusal of `events`.
    fn step(&mut self, events: &[Event]) -> Result<Option<Refusal>, Finding> {
        let (now, prices, blobs) = (self.now, &self.stage.prices, &self.blobs);
        let world = World { now, suspend: false, cancel: false, has_cluster: true, prices, blobs, experience: None };
        let step = advance(self.plan, &self.state, events, &world);
        let step =
            step.map_err(|need| (self.case.field.clone(), format!("no result has made {:?}", need.artifacts)))?;

        let touched: Vec<NodePath> = step.changes.touched().cloned().collect();
        self.state.apply(step.changes);
        self.wake_at = step.wake_at;
        self.blobs.extend(step.artifact.map(|bytes| (Digest::of(&bytes), bytes)));
        for path in touched {
            self.stage.coverage.note(self.plan, &self.state, &path);
            self.follow(path);
        }
        step.actions.into_iter().try_for_each(|action| self.act(action))?;
        Ok(step.answers.into_iter().find_map(Result::err))
    }

    /// Keeps up with what an instance waits for.
    fn follow(&mut self, path: NodePath) {
        let Some(status) = self.state.node(&path) else { return };
        match status.evidence_digest {
            Some(evidence) if self.evidence.insert(path.clone(), evidence) == Some(evidence) => {}
            Some(_) => self.decisions.open(&path, self.now),
            None => self.decisions.close(&path),
        }
        match status.waiting.as_ref().map(|waiting| waiting.reason) {
            Some(WaitReason::Delay | WaitReason::Backoff) => self.pausing.insert(path),
            _ => self.pausing.remove(&path),
        };
    }

    fn act(&mut self, action: Action) -> Result<(), Finding> {
        match action {
            Action::Start(assignment, _) => {
                let performance = self.cast.perform(&assignment)?;
                self.blobs.extend(performance.contents.into_iter().map(|bytes| (Digest::of(&bytes), bytes)));
                self.replies.push(Event::Claimed(assignment.attempt.clone(), self.stage.executor.clone()));
                self.working.push((performance.takes.after(self.now), assignment.attempt, performance.report));
            }
            Action::Stop(attempt) => self.working.retain(|(_, live, _)| *live != attempt),
            Action::Watch(watch) => self.sightings.open(&watch.node, self.now),
            Action::Listen(watch) => self.sightings.open(&watch.node, self.now),
            Action::Unwatch(node) => self.sightings.close(&node),
            Action::Recall(recall) => {
                let reason = "a test has no earlier runs".to_owned();
                self.replies.push(Event::Recalled(recall.assignment.attempt.node, Err(reason)));
            }
            Action::Collect(collection) => {
                let name = Collection::OUTPUT.to_owned();
                let empty_log = Artifact { name, kind: OutputKind::File, digest: Digest::of(&[]), size: 0 };
                self.replies.push(Event::Collected(collection, empty_log));
            }
            Action::Grant(..) | Action::Answer(..) | Action::Remember(..) | Action::Announce(_) => {}
        }
        Ok(())
    }

    /// The author counts as authenticated, so that `approvers` are checked as they are on a cluster.
    fn decide(&mut self, cue: &Cue<DecisionCue>, node: NodePath) -> Result<(), Finding> {
        let DecisionCue { action, by, groups, comment, value, refused, .. } = &cue.content;
        let username = by.as_deref().unwrap_or("someone").to_owned();
        let author = Identity { username, groups: groups.clone(), authenticated: true };
        let evidence = self.evidence.get(&node).copied();
        let stamp = evidence.map(|evidence| Stamp { author, run_uid: NAME.to_owned(), evidence, signature: None });
        let (comment, value) = (comment.clone(), value.clone());
        let decision = DecisionSpec { run: NAME.to_owned(), node, action: *action, comment, value, evidence, stamp };

        let refusal = self.step(&[Event::Decided(cue.field.clone(), Box::new(decision))])?.map(|it| it.to_string());
        let cause = match (refused, refusal) {
            (None, None) => return Ok(()),
            (Some(expected), Some(actual)) if actual.contains(expected) => return Ok(()),
            (None, Some(actual)) => format!("was refused: {actual}"),
            (Some(_), None) => "was expected to be refused, but it counted".to_owned(),
            (Some(expected), Some(actual)) => format!("was refused, but not with {expected:?}: {actual}"),
        };
        self.findings.push((cue.field.clone(), cause));
        Ok(())
    }

    fn end(mut self, broken: Option<Finding>) -> Played {
        self.findings.extend(self.cast.unused().chain(self.decisions.unused()).chain(self.sightings.unused()));
        let elapsed = Duration::from_millis(self.now.as_millisecond().abs_diff(START.as_millisecond()));
        let status = self.state.status(self.plan, None, Digest::of(&[]));
        Played { state: self.state, status, elapsed, blobs: self.blobs, broken, findings: self.findings }
    }
}

impl Ending {
    /// Where the run stood, and why.
    pub fn describe(&self) -> String {
        let Self::Played(played) = self else { return "The run was refused.".to_owned() };
        let Played { status, elapsed, state, broken, .. } = &**played;
        let cause = status.message.as_ref().or(status.waiting_for.as_ref()).filter(|_| broken.is_none());
        let cause = cause.map(|cause| format!(": {}", text::one_line(cause))).unwrap_or_default();
        let has_deadline = state.nodes().any(|node| node.waiting.as_ref().is_some_and(|it| it.deadline.is_some()));
        let advice = if has_deadline && broken.is_none() { "\nA case's `runFor` lets time pass." } else { "" };
        let stop = if state.is_finished() { "" } else { "the case stopped, and " };
        format!("After {elapsed} {stop}the run was {}{cause}{advice}", status.phase)
    }
}
