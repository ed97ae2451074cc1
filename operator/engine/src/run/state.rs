//! A run's state: what is fixed as it is pinned, its ledger, and the sum of its journal's changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{Digest, Envelope, NodePath, NodeStatus, Override, Phase, RunReason, Usage, protocol::RunRef};
use serde_json::Value;

use super::{
    Changes,
    instance::{Instance, Stage},
};
use crate::selector::Selector;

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
    /// All else. The three above, which every run has, are taken out of it.
    pub(crate) sum: Changes,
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
            sum: Changes::default(),
            ranked: BTreeSet::new(),
        };
        state.apply(first);
        Some(state)
    }

    /// Moves on by one step.
    pub fn apply(&mut self, mut changes: Changes) {
        if let Some(ledger) = changes.ledger.take() {
            self.ledger = ledger;
        }
        for (path, instance) in &changes.instances {
            if let Some(before) = self.sum.instances.get(path).and_then(Standing::of) {
                self.ranked.remove(&(before, path.clone()));
            }
            self.ranked.extend(Standing::of(instance).map(|standing| (standing, path.clone())));
        }
        self.sum.absorb(changes);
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
        self.sum.nodes()
    }

    /// One instance.
    pub fn node(&self, path: &NodePath) -> Option<&NodeStatus> {
        self.sum.instances.get(path).map(|instance| &instance.status)
    }
}
