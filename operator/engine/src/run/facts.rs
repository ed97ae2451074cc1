//! What has happened in a step, for metrics and traces. Nothing in a run depends on it.
//!
//! A fact comes out of the one step that makes it true, so neither a replay nor a restart gives it again.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{
    CostBasis, FailureClass, NodePath, Phase, Provider, WaitReason, WorkerKind,
    protocol::{Allowance, Assignment, Executor, ModelCall},
};

use super::{Report, instance::Live, slot::Slot};
use crate::placement::{model_of, worker_of};

/// Something that has happened in a step.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// An attempt has its executor.
    Claim {
        /// The executor's name.
        executor: String,
        /// From the attempt's start until now.
        queued: Period,
    },
    /// An attempt has ended.
    Attempt(Box<AttemptEnd>),
    /// A wait that a Decision can end is over, with one or without.
    Wait {
        /// Who waited.
        node: Stint,
        /// For what.
        reason: WaitReason,
        /// For how long.
        period: Period,
    },
    /// An instance of a node has ended. One that is skipped before it begins has no fact.
    Node(NodeEnd),
}

/// A stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// Its start.
    pub from: Timestamp,
    /// Its end, which a clock that was set back may put before its start.
    pub to: Timestamp,
}

/// One go of an instance. It has another after a revision, or a retry of what it is inside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stint {
    /// The instance.
    pub path: NodePath,
    /// When this go began.
    pub started_at: Timestamp,
}

/// How an instance ended.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeEnd {
    /// The instance.
    pub node: Stint,
    /// The loop or subworkflow that it is inside, or the node that it helps.
    pub parent: Option<Stint>,
    /// As a manifest writes it, or `helper` for what runs on another's behalf.
    pub kind: &'static str,
    /// When.
    pub ended_at: Timestamp,
    /// How.
    pub phase: Phase,
    /// The class of its failure, if it failed.
    pub failure: Option<FailureClass>,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq)]
pub struct AttemptEnd {
    /// Its instance.
    pub node: Stint,
    /// Its number.
    pub number: u32,
    /// What it was to be.
    pub posting: Arc<Posting>,
    /// The name of its executor, and when that claimed it.
    pub claim: Option<(String, Timestamp)>,
    /// When.
    pub ended_at: Timestamp,
    /// How.
    pub result: AttemptResult,
    /// What the run was charged for it.
    pub charged: Allowance,
    /// What that rests on.
    pub basis: CostBasis,
    /// Its requests to its model, by its runner's word.
    pub calls: Vec<ModelCall>,
}

/// What came of an attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
pub enum AttemptResult {
    /// Its result was accepted.
    Succeeded,
    /// It failed, was lost, or never started.
    Failed(FailureClass),
    /// Its run or its scope had no more use for it.
    #[default]
    Stopped,
}

/// When an attempt started, and for what kind of work.
#[apply(stored)]
pub struct Posting {
    /// When it began to wait for an executor.
    pub at: Timestamp,
    /// Its AgentRole.
    pub role: Option<String>,
    /// Its worker. An effect has none.
    pub worker: Option<WorkerKind>,
    /// Its model.
    pub model: Option<(Provider, String)>,
}

impl Posting {
    pub(super) fn of(assignment: &Assignment, at: Timestamp) -> Arc<Self> {
        let model = model_of(&assignment.work).map(|work| (work.provider, work.model.clone()));
        Arc::new(Self { at, role: assignment.role.clone(), worker: worker_of(&assignment.work), model })
    }
}

/// The facts of a step in the making.
#[derive(Default)]
pub struct Facts {
    list: Vec<Fact>,
    /// By instance and number. An attempt's result is known before its end in some cases, and after it in others.
    results: BTreeMap<(NodePath, u32), (AttemptResult, Vec<ModelCall>)>,
}

impl Facts {
    pub fn into_list(mut self) -> Vec<Fact> {
        for fact in &mut self.list {
            if let Fact::Attempt(end) = fact {
                (end.result, end.calls) = self.results.remove(&(end.node.path.clone(), end.number)).unwrap_or_default();
            }
        }
        self.list
    }
}

impl Slot<'_, '_> {
    pub(super) fn note_claim(&mut self, live: &Live, executor: &Executor) {
        let queued = Period { from: live.posting.at, to: self.now() };
        self.draft.facts.list.push(Fact::Claim { executor: executor.name.clone(), queued });
    }

    pub(super) fn note_report(&mut self, report: &Report) {
        let result = report.failure.as_ref().map_or(AttemptResult::Succeeded, |it| AttemptResult::Failed(it.class));
        *self.result() = (result, report.calls.clone());
    }

    pub(super) fn note_failure(&mut self, class: FailureClass) {
        self.result().0 = AttemptResult::Failed(class);
    }

    /// While the attempt is still live.
    pub(super) fn note_attempt_end(&mut self, charged: Allowance, basis: CostBasis) {
        let Some(live) = self.get().live() else { return };
        let end = AttemptEnd {
            node: self.stint(),
            number: self.get().status.attempts,
            posting: live.posting.clone(),
            claim: live.holder.as_ref().map(|holder| (holder.name.clone(), live.start_by)),
            ended_at: self.now(),
            result: AttemptResult::default(),
            charged,
            basis,
            calls: Vec::new(),
        };
        self.draft.facts.list.push(Fact::Attempt(Box::new(end)));
    }

    /// While status still shows the wait.
    pub(super) fn note_wait_end(&mut self) {
        let instance = self.edit();
        let reason = instance.status.waiting.as_ref().map(|waiting| waiting.reason);
        if let Some((from, reason)) = instance.opened_at.take().zip(reason) {
            let (node, period) = (self.stint(), Period { from, to: self.now() });
            self.draft.facts.list.push(Fact::Wait { node, reason, period });
        }
    }

    pub(super) fn note_node_end(&mut self) {
        let status = &self.get().status;
        if status.phase == Phase::Skipped && status.started_at.is_none() {
            return;
        }
        let declared = self.draft.plan.root.along(&self.path).last().filter(|_| self.path.split_helper().1.is_none());
        let parent = parent_of(&self.path)
            .and_then(|path| Some(Stint { started_at: self.draft.instance(&path).status.started_at?, path }));
        let end = NodeEnd {
            node: self.stint(),
            parent,
            kind: declared.map_or("helper", |(graph, id)| graph.nodes[id].kind.name()),
            ended_at: self.now(),
            phase: status.phase,
            failure: status.failure.as_ref().filter(|_| status.phase == Phase::Failed).map(|failure| failure.class),
        };
        self.draft.facts.list.push(Fact::Node(end));
    }

    fn stint(&self) -> Stint {
        Stint { path: self.path.clone(), started_at: self.get().status.started_at.unwrap_or(self.now()) }
    }

    fn result(&mut self) -> &mut (AttemptResult, Vec<ModelCall>) {
        let attempt = (self.path.clone(), self.get().status.attempts);
        self.draft.facts.results.entry(attempt).or_default()
    }
}

/// `each` for `each[2].review`, and `build` for `build:repair`.
fn parent_of(path: &NodePath) -> Option<NodePath> {
    let (scope, _) = path.as_str().rsplit_once(['.', ':'])?;
    scope.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(scope, |(node, _)| node).parse().ok()
}
