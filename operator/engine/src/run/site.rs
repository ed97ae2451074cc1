//! The life that all nodes share, from their needs to their end.

use std::sync::Arc;

use remit_api::{Duration, Failure, FailureClass, NodePath, Phase, RunReason, SkipReason, WaitReason, Waiting};
use serde_json::{Map, Value};

use super::{
    Frame, Held, Mode, Progress, Setback,
    draft::Draft,
    instance::{Instance, Stage},
    scope::Stop,
    slot::{Slot, waiting},
    variables::Reader,
};
use crate::plan::Node;

/// The most instances in one run. Each takes about a kilobyte of the driver's memory.
const MAX_INSTANCES: usize = 500_000;

/// One instance of a node, in its place in the run.
pub struct Site<'s, 'w> {
    pub slot: Slot<'s, 'w>,
    pub frame: &'s Frame<'s>,
    pub id: usize,
    pub node: &'s Node,
    outer_mode: Mode,
}

impl<'s, 'w> Site<'s, 'w> {
    pub fn new(draft: &'s mut Draft<'w>, frame: &'s Frame<'s>, id: usize, outer_mode: Mode) -> Self {
        let node = &frame.graph.nodes[id];
        Self { slot: Slot { draft, path: frame.path.child(&node.name) }, frame, id, node, outer_mode }
    }

    /// The instance that works on this one's behalf, for `purpose`.
    pub fn helper(&mut self, purpose: &str) -> Site<'_, 'w> {
        let slot = Slot { path: self.slot.path.helper(purpose), draft: self.slot.draft };
        Site { slot, frame: self.frame, id: self.id, node: self.node, outer_mode: self.outer_mode }
    }

    /// Sets the instance for `purpose` going afresh, on this one's commits.
    pub(super) fn start_helper(&mut self, purpose: &str, input: Value) {
        let (start, tip) = (self.slot.get().hands_on().to_vec(), self.slot.get().tip.clone());
        let mut helper = self.helper(purpose).slot;
        helper.draft.set_input(&helper.path, input);
        helper.edit().reset();
        helper.enter(Stage::Active);
        let (now, instance) = (helper.now(), helper.edit());
        (instance.status.started_at, instance.start, instance.tip) = (Some(now), start, tip);
    }

    /// The node's `timeout`, if it is for each attempt.
    pub(super) fn own_timeout(&self) -> Option<Duration> {
        self.node.timeout.filter(|_| self.node.kind.behaviour().times_itself())
    }

    /// Moves the instance as far as it can go.
    pub fn visit(&mut self) -> Progress {
        let stage = &self.slot.get().stage;
        if matches!(stage, Stage::Recovering(..) | Stage::Backoff(_) | Stage::Helped(..) | Stage::DeadLetter(_)) {
            self.node.kind.behaviour().linger(self);
        }
        loop {
            let rest = match self.slot.get().stage.clone() {
                Stage::Finished => Some(Progress::Done),
                Stage::Dormant => {
                    self.slot.enter(Stage::Pending);
                    None
                }
                Stage::Unwinding(setback) => self.unwind(setback),
                stage if self.mode().stop.is_some() => self.stop(&stage),
                Stage::Pending => self.begin(),
                Stage::Active => self.poll(),
                Stage::Recovering(setback, rung) => self.climb(setback, rung),
                Stage::Backoff(until) => self.back_off(until),
                Stage::Helped(setback, rung) => self.be_helped(setback, rung),
                Stage::DeadLetter(setback) => self.await_review(setback),
            };
            if let Some(progress) = rest {
                return progress;
            }
        }
    }

    /// Read afresh each time, since any node may end the run in the middle of a walk.
    pub fn mode(&self) -> Mode {
        let ending = self.slot.draft.ledger().ending.as_ref();
        let by_run = ending.map(|ending| if ending.cleans_up { Stop::AfterCleanUp } else { Stop::Now });
        let by_run = by_run.filter(|&stop| stop == Stop::Now || !self.outer_mode.cleaning);
        match self.outer_mode.stop.max(by_run) {
            Some(Stop::AfterCleanUp) if self.node.always => Mode { stop: None, cleaning: true, parked: false },
            stop => Mode { stop, ..self.outer_mode },
        }
    }

    /// Whether nothing may start here now; if so, status says why.
    pub fn is_held(&mut self) -> bool {
        let hold: Waiting = if self.slot.draft.ledger().suspended {
            waiting(WaitReason::Suspended, "the run to be resumed", None)
        } else if self.mode().parked {
            waiting(WaitReason::Capacity, "a free place in its loop", None)
        } else {
            return false;
        };
        self.slot.wait(hold);
        true
    }

    fn begin(&mut self) -> Option<Progress> {
        if !self.is_ready() {
            return Some(Progress::Stuck);
        }
        if self.is_held() || !self.slot.draft.may_begin() {
            return Some(Progress::Moving);
        }
        match self.admit() {
            Ok(None) => self.activate(),
            Ok(Some(reason)) => self.skip(reason),
            Err(failure) => self.slot.enter(Stage::Unwinding(failure.into())),
        }
        None
    }

    fn is_ready(&self) -> bool {
        let is_decided = || self.instances(self.frame.graph.topology.choosers(self.id)).all(Instance::is_finished);
        let has_quorum = |quorum: usize| self.needs().filter(|it| it.has_succeeded()).count() >= quorum && is_decided();
        self.needs().all(Instance::is_finished) || self.node.kind.behaviour().quorum().is_some_and(has_quorum)
    }

    /// Reads `with`, unless there is a reason to skip the node.
    fn admit(&mut self) -> Result<Option<SkipReason>, Failure> {
        self.inherit()?;
        if let Some(reason) = self.reason_to_skip() {
            return Ok(Some(reason));
        }
        if let Some(when) = &self.node.when
            && !self.reader().truth(when)?
        {
            return Ok(Some(SkipReason::ConditionFalse));
        }
        let input = if self.frame.graph.solo {
            (*self.slot.draft.input(&NodePath::default())).clone()
        } else {
            self.node.kind.behaviour().input(self, self.with_call(self.reader().fields("with", &self.node.with)?)?)?
        };
        self.slot.draft.set_input(&self.slot.path, input);
        self.slot.edit().admitted = true;
        Ok(None)
    }

    fn reason_to_skip(&self) -> Option<SkipReason> {
        let (topology, behaviour) = (&self.frame.graph.topology, self.node.kind.behaviour());
        let passed_over = match topology.choosers(self.id) {
            [] => self.needs().next().is_some() && self.needs().all(Instance::was_not_chosen),
            choosers => !self.instances(choosers).any(|it| it.has_succeeded() && it.chosen.contains(&self.node.name)),
        };
        if passed_over {
            Some(SkipReason::NotChosen)
        } else if self.slot.draft.header.skip.iter().any(|skipped| skipped.matches(&self.slot.path)) {
            Some(SkipReason::SkippedByRun)
        } else if !behaviour.is_enabled() {
            Some(SkipReason::RoleDisabled)
        } else {
            let is_approved = |&gate: &usize| self.slot.draft.instance(&self.gate_path(gate)).has_succeeded();
            (!behaviour.gates().iter().all(is_approved)).then_some(SkipReason::GateNotApproved)
        }
    }

    /// The instance of a gate that this node requires. In a program, that is the call which lets this one through.
    pub fn gate_path(&self, gate: usize) -> NodePath {
        let name = &self.frame.graph.nodes[gate].name;
        match self.slot.get().turn.as_ref().and_then(|turn| turn.passes.get(name)).zip(self.frame.scope()) {
            Some((&number, program)) => self.frame.path_of(program).iteration(number).child(name),
            None => self.frame.path_of(gate),
        }
    }

    /// Hands the instance to its kind, for a first try or another.
    pub(super) fn activate(&mut self) {
        self.slot.enter(Stage::Active);
        let (now, timeout) =
            (self.slot.now(), self.node.timeout.filter(|_| !self.node.kind.behaviour().times_itself()));
        let instance = self.slot.edit();
        instance.status.started_at.get_or_insert(now);
        instance.deadline = timeout.map(|timeout| timeout.after(now));
    }

    fn poll(&mut self) -> Option<Progress> {
        let polled = match self.node.timeout {
            Some(timeout) if self.slot.draft.has_passed(self.slot.get().deadline) => {
                Err(Failure::new(FailureClass::Timeout, format!("did not end within {timeout}")).into())
            }
            _ => self.node.kind.behaviour().poll(self),
        };
        match polled {
            Ok(Progress::Done) => self.slot.finish(Phase::Succeeded),
            Ok(progress) => return Some(progress),
            Err(setback) => self.slot.enter(Stage::Unwinding(setback)),
        }
        None
    }

    fn unwind(&mut self, setback: Setback) -> Option<Progress> {
        if self.slot.get().status.failure.as_ref() != Some(&setback.failure) {
            self.slot.edit().status.failure = Some(setback.failure.clone());
        }
        let behaviour = self.node.kind.behaviour();
        if !behaviour.resumes() && !behaviour.wind_down(self) {
            return Some(Progress::Moving);
        }
        self.slot.release();
        self.recover(setback, true);
        None
    }

    fn stop(&mut self, stage: &Stage) -> Option<Progress> {
        if *stage == Stage::Pending && self.slot.get().status.failure.is_none() {
            // For the `always` nodes after it, which make do with the base if there is too much to merge.
            self.inherit().ok();
            self.skip(SkipReason::RunEnded);
            return None;
        }
        if !self.node.kind.behaviour().wind_down(self) {
            return Some(Progress::Moving);
        }
        if let Stage::Helped(_, rung) = stage {
            self.helper(rung.purpose()).slot.finish(Phase::Cancelled);
        }
        self.slot.finish(Phase::Cancelled);
        None
    }

    pub(super) fn skip(&mut self, reason: SkipReason) {
        self.slot.edit().clear_result();
        self.slot.finish(Phase::Skipped);
        self.slot.edit().status.skip_reason = Some(reason);
    }

    /// Fails the whole run, whatever this node's `onFailure` says.
    pub fn fail_run(&mut self, reason: RunReason, class: FailureClass, message: &str) -> Setback {
        self.slot.draft.fail_run(reason, &format!("{}: {message}", self.slot.path));
        Failure::new(class, message).into()
    }

    /// Refuses to open another scope in a run that is full.
    pub fn check_room(&mut self) -> Result<(), Setback> {
        if self.slot.draft.instance_count() < MAX_INSTANCES {
            return Ok(());
        }
        let cause = format!("a run may hold at most {MAX_INSTANCES} instances of nodes");
        Err(self.fail_run(RunReason::EnvelopeExceeded, FailureClass::Budget, &cause))
    }

    /// Sets the result of a node that works it out itself.
    pub fn conclude(&mut self, verdict: Option<String>, outputs: Map<String, Value>) -> Progress {
        let instance = self.slot.edit();
        instance.status.verdict = verdict;
        instance.outputs = outputs.into_iter().map(|(name, value)| (name, Held::Inline(value))).collect();
        Progress::Done
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self.slot.draft, self.frame, self.frame.graph.topology.position(self.id))
    }

    pub fn input(&self) -> Arc<Value> {
        self.slot.draft.input(&self.slot.path)
    }

    pub fn needs(&self) -> impl Iterator<Item = &Instance> {
        self.instances(self.frame.graph.topology.needs(self.id))
    }

    fn instances(&self, ids: &[usize]) -> impl Iterator<Item = &Instance> {
        ids.iter().map(|&id| self.slot.draft.instance(&self.frame.path_of(id)))
    }

    /// The needs that have succeeded, by name, in the order of `needs`.
    pub fn successes(&self) -> impl Iterator<Item = (&'s str, &Instance)> {
        let graph = self.frame.graph;
        let names = graph.topology.needs(self.id).iter().map(|&id| graph.nodes[id].name.as_str());
        names.zip(self.needs()).filter(|(_, instance)| instance.has_succeeded())
    }

    pub fn is_helper(&self) -> bool {
        self.slot.path.split_helper().1.is_some()
    }
}
