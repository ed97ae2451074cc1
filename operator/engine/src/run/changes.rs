//! What one step changes, and what can be told of that without applying it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use macro_rules_attribute::apply;
use remit_api::{Artifact, Digest, NodePath, NodeStatus, Supervision, protocol::RunRef};
use serde_json::Value;

use super::{
    instance::Instance,
    lineage::Made,
    memory::Remembered,
    state::{Header, Ledger},
    status::stored_outputs,
};
use crate::routing::Sample;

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
    /// Whether there is nothing to write.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the next changes, so that applying the sum is the same as applying one after the other.
    pub fn absorb(&mut self, later: Self) {
        let Self {
            header,
            ledger,
            instances,
            inputs,
            run_input,
            files,
            kept,
            commits,
            made,
            tips,
            decisions,
            samples,
            supervision,
            memory,
        } = later;
        self.header = self.header.take().or(header);
        self.run_input = self.run_input.take().or(run_input);
        self.ledger = ledger.or(self.ledger.take());
        self.instances.extend(instances);
        self.inputs.extend(inputs);
        self.files.extend(files);
        self.kept.extend(kept);
        self.commits.extend(commits);
        self.made.extend(made);
        self.tips.extend(tips);
        self.decisions.extend(decisions);
        self.samples.extend(samples);
        self.supervision.extend(supervision);
        self.memory.absorb(memory);
    }

    /// In a journal's first changes, the run and the digest of its plan.
    pub fn pinned(&self) -> Option<(&RunRef, Digest)> {
        self.header.as_ref().map(|header| (&header.run, header.plan))
    }

    /// In a retry's first changes, the end of the journal that it takes results from.
    pub fn retried_journal(&self) -> Option<Digest> {
        self.header.as_ref()?.retry.as_ref()?.journal
    }

    /// The instances that these changes touch.
    pub fn touched(&self) -> impl Iterator<Item = &NodePath> {
        self.instances.keys()
    }

    /// The instances that have changed.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeStatus> {
        self.instances.values().map(|instance| &instance.status)
    }

    /// The outputs of those instances, the bundles of new commits, and the run's own outputs if they are stored.
    pub fn artifacts(&self) -> impl Iterator<Item = Artifact> {
        let outputs =
            self.ledger.as_ref().and_then(|ledger| stored_outputs(ledger.outcome.as_ref()?.outputs.as_ref()?));
        let bundles = self.made.values().flat_map(Made::artifacts);
        self.nodes()
            .flat_map(|node| &node.artifacts)
            .chain(bundles)
            .cloned()
            .chain(outputs.map(|(artifact, _)| artifact))
    }
}
