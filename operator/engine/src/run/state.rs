//! A run's state, and the changes of which its journal is made.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{
    Digest, Envelope, NodePath, NodeStatus, Override, Phase, RunReason, Supervision, Usage, WorkflowRunSpec,
    protocol::RunRef,
};
use serde_json::Value;

use super::{
    instance::{Instance, Stage},
    lineage::Made,
    memory::Remembered,
};
use crate::{
    Diagnostic, Limits, Plan,
    compile::{admit_input, check_against},
    routing::Sample,
    selector::Selector,
};

/// What is fixed when a run is pinned.
#[apply(stored)]
pub(crate) struct Header {
    pub run: RunRef,
    pub plan: Digest,
    pub started_at: Timestamp,
    pub ceilings: Envelope,
    pub skip: Vec<Selector>,
    pub overrides: Vec<(Selector, Override)>,
    pub retry: Option<Retry>,
}

#[apply(stored)]
pub(crate) struct Retry {
    pub run: String,
    /// The end of that run's journal, if it was ever pinned.
    pub journal: Option<Digest>,
    /// The UID of the first run in the chain of retries.
    pub origin: String,
    pub from: Selector,
    /// The `from` and the UID of each earlier retry in the chain that had one, oldest first.
    pub redone: Vec<(Selector, String)>,
}

/// What changes about the run as a whole.
#[apply(stored)]
pub(crate) struct Ledger {
    pub envelope: Envelope,
    pub usage: Usage,
    /// A digest of all results so far, which evidence builds on.
    pub trail: Digest,
    /// The instance that last set out to write to each Branch workspace. It holds the branch while it is at work.
    pub writers: BTreeMap<Digest, NodePath>,
    pub suspended: bool,
    pub ending: Option<Ending>,
    pub outcome: Option<Outcome>,
}

/// Why a run is stopping short.
#[apply(stored)]
pub(crate) struct Ending {
    pub reason: RunReason,
    pub message: String,
    /// Whether `always` nodes still run.
    pub cleans_up: bool,
}

#[apply(stored)]
pub(crate) struct Outcome {
    pub at: Timestamp,
    pub verdict: Option<String>,
    pub outputs: Option<Value>,
}

/// What one step changed: the body of a journal segment.
#[apply(stored)]
#[derive(Default)]
pub struct Changes {
    pub(crate) header: Option<Arc<Header>>,
    pub(crate) ledger: Option<Ledger>,
    pub(crate) instances: BTreeMap<NodePath, Instance>,
    /// Each instance's `with`, and each loop's list. They are large and rarely change, so they are kept apart.
    #[serde_with(skip_apply)]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) inputs: BTreeMap<NodePath, Arc<Value>>,
    pub(crate) run_input: Option<Arc<Value>>,
    /// The files and directories that this run's nodes have made.
    pub(crate) files: BTreeSet<Digest>,
    /// For some of those, the RunnerBindings whose machines alone have it; none once the store has it after all.
    pub(crate) kept: BTreeMap<Digest, Vec<String>>,
    /// The commit at each repository and ref.
    pub(crate) commits: BTreeMap<Digest, String>,
    /// The commits that the run has made, by id.
    pub(crate) made: BTreeMap<String, Made>,
    /// The tip of each Branch workspace.
    pub(crate) tips: BTreeMap<Digest, String>,
    /// The ids of Decisions that have counted.
    pub(crate) decisions: BTreeSet<String>,
    /// What routed attempts have shown of their candidates.
    pub(crate) samples: Vec<Sample>,
    pub(crate) supervision: Vec<Supervision>,
    #[serde(default, skip_serializing_if = "Remembered::is_empty")]
    pub(super) memory: Remembered,
}

impl Changes {
    /// Pins a run: the first changes of its journal. For a retry, `earlier` is that run's state and journal.
    pub fn pin(
        plan: &Plan,
        run: RunRef,
        spec: &WorkflowRunSpec,
        limits: &Limits,
        earlier: Option<(&State, Digest)>,
        now: Timestamp,
    ) -> Result<Self, Vec<Diagnostic>> {
        let blocking: Vec<Diagnostic> =
            check_against(plan, spec, limits).into_iter().filter(Diagnostic::blocks).collect();
        let input = admit_input(spec, &plan.root).ok().filter(|_| blocking.is_empty()).ok_or(blocking)?;
        let select = |name: Option<&String>| {
            name.and_then(|it| Selector::locate(&plan.root, it).ok()).map(|it| it.selector).unwrap_or_default()
        };
        let retry = spec.retry_of.as_ref().map(|retry| Retry {
            run: retry.run.clone(),
            journal: earlier.map(|(_, journal)| journal),
            origin: earlier.map_or(run.uid.as_str(), |(state, _)| state.header.origin()).to_owned(),
            from: select(retry.from.as_ref()),
            redone: earlier
                .iter()
                .flat_map(|(state, _)| state.header.fresh_starts())
                .map(|(from, uid)| (from.clone(), uid.to_owned()))
                .collect(),
        });
        let instances = earlier.zip(retry.as_ref()).map(|((state, _), retry)| state.revisions(plan, &retry.from));
        let ledger = Ledger {
            envelope: limits.for_run(plan.root.envelope.as_ref(), spec.envelope.as_ref()),
            usage: Usage::default(),
            trail: Digest::of_json(&(plan.digest(), &input)),
            writers: BTreeMap::new(),
            suspended: false,
            ending: None,
            outcome: None,
        };
        let header = Header {
            run,
            plan: plan.digest(),
            started_at: now,
            ceilings: limits.ceilings.clone(),
            skip: spec.skip.iter().map(|name| select(Some(name))).collect(),
            overrides: spec.overrides.iter().map(|it| (select(it.node.as_ref()), it.clone())).collect(),
            retry,
        };
        Ok(Self {
            header: Some(Arc::new(header)),
            ledger: Some(ledger),
            run_input: Some(Arc::new(input)),
            instances: instances.unwrap_or_default(),
            // A retry works on the commits that the first try saw, or none of its results would hold.
            commits: earlier.map(|(state, _)| state.commits.clone()).unwrap_or_default(),
            memory: earlier.map(|(state, _)| state.memory_for_retry()).unwrap_or_default(),
            ..Self::default()
        })
    }

    /// Whether there is nothing to write.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Header {
    /// Each `from` in the chain of retries up to this run, with the UID of the run that asked for it.
    pub fn fresh_starts(&self) -> impl Iterator<Item = (&Selector, &str)> {
        let earlier = self.retry.iter().flat_map(|retry| &retry.redone).map(|(from, uid)| (from, &uid[..]));
        let own = self.retry.iter().map(|retry| (&retry.from, &self.run.uid[..]));
        earlier.chain(own).filter(|(from, _)| !from.is_empty())
    }

    /// The UID of the first run in the chain of retries.
    pub fn origin(&self) -> &str {
        self.retry.as_ref().map_or(&self.run.uid, |retry| &retry.origin)
    }
}

/// All of a run: the sum of its [`Changes`].
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(crate) header: Arc<Header>,
    pub(crate) ledger: Ledger,
    pub(crate) run_input: Arc<Value>,
    pub(crate) instances: BTreeMap<NodePath, Instance>,
    pub(crate) inputs: BTreeMap<NodePath, Arc<Value>>,
    pub(crate) files: BTreeSet<Digest>,
    pub(crate) kept: BTreeMap<Digest, Vec<String>>,
    pub(crate) commits: BTreeMap<Digest, String>,
    pub(crate) made: BTreeMap<String, Made>,
    pub(crate) tips: BTreeMap<Digest, String>,
    pub(crate) decisions: BTreeSet<String>,
    /// What routed attempts have shown of their candidates.
    pub(crate) samples: Vec<Sample>,
    pub(crate) supervision: Vec<Supervision>,
    pub(super) memory: Remembered,
    /// Each instance that is part of the run, so that status finds the ones to show without a search.
    pub(crate) ranked: BTreeSet<(Standing, NodePath)>,
}

/// How much an instance deserves a place in status; greater is more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Ended(Option<Timestamp>),
    Pending,
    Failed(Option<Timestamp>),
    Open,
    Decidable,
}

impl Standing {
    fn of(Instance { status, stage, .. }: &Instance) -> Option<Self> {
        Some(match stage {
            Stage::Dormant => return None,
            Stage::Finished if status.phase == Phase::Failed => Self::Failed(status.finished_at),
            Stage::Finished => Self::Ended(status.finished_at),
            Stage::Pending if status.waiting.is_none() => Self::Pending,
            _ if status.evidence_digest.is_some() => Self::Decidable,
            _ => Self::Open,
        })
    }
}

impl State {
    /// The state after a journal's first changes, or `None` if these did not come from [`Changes::pin`].
    pub fn new(mut first: Changes) -> Option<Self> {
        let mut state = Self {
            header: first.header.take()?,
            ledger: first.ledger.take()?,
            run_input: first.run_input.take()?,
            instances: BTreeMap::new(),
            inputs: BTreeMap::new(),
            files: BTreeSet::new(),
            kept: BTreeMap::new(),
            commits: BTreeMap::new(),
            made: BTreeMap::new(),
            tips: BTreeMap::new(),
            decisions: BTreeSet::new(),
            samples: Vec::new(),
            supervision: Vec::new(),
            memory: Remembered::default(),
            ranked: BTreeSet::new(),
        };
        state.apply(first);
        Some(state)
    }

    /// Moves on by one step.
    pub fn apply(&mut self, changes: Changes) {
        if let Some(ledger) = changes.ledger {
            self.ledger = ledger;
        }
        for (path, instance) in changes.instances {
            let standing = Standing::of(&instance);
            if let Some(before) = self.instances.insert(path.clone(), instance).as_ref().and_then(Standing::of) {
                self.ranked.remove(&(before, path.clone()));
            }
            self.ranked.extend(standing.map(|standing| (standing, path)));
        }
        self.inputs.extend(changes.inputs);
        self.files.extend(changes.files);
        self.kept.extend(changes.kept);
        self.commits.extend(changes.commits);
        self.made.extend(changes.made);
        self.tips.extend(changes.tips);
        self.decisions.extend(changes.decisions);
        self.samples.extend(changes.samples);
        self.supervision.extend(changes.supervision);
        self.memory.absorb(changes.memory);
    }

    /// The run.
    pub fn run(&self) -> &RunRef {
        &self.header.run
    }

    /// The digest of the plan that it is pinned to.
    pub fn plan(&self) -> Digest {
        self.header.plan
    }

    /// Whether nothing more will happen.
    pub fn is_finished(&self) -> bool {
        self.ledger.outcome.is_some()
    }

    /// Every instance, with no window.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeStatus> {
        self.instances.values().map(|instance| &instance.status)
    }

    /// One instance.
    pub fn node(&self, path: &NodePath) -> Option<&NodeStatus> {
        self.instances.get(path).map(|instance| &instance.status)
    }
}
