//! What can be told of a journal's changes without applying them.

use remit_api::{Artifact, Digest, NodeStatus, protocol::RunRef};

use super::{Changes, lineage::Made, status::stored_outputs};

impl Changes {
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
