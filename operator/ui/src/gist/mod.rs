//! What the pages about many runs need of each. It is far smaller than the run, so it can be kept between requests.

pub mod cache;

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{Capability, NodePath, NodeStatus, Phase, RunReason, Usd, WorkflowRun};
use remit_client::{runs::subject, waits};

use crate::statistics::Sample;

/// One run, for the list, the inbox, the Runners and the statistics.
pub struct Gist {
    pub summary: RunSummary,
    /// The nodes in its status that a Decision could move now.
    pub waits: Vec<NodeStatus>,
    /// Status shows waits first, but in a wide loop it may not have room for all.
    pub may_have_more_waits: bool,
    pub uses: Vec<CapabilityEvidence>,
    pub sample: Sample,
    /// Only its record still has its nodes.
    pub is_compacted: bool,
}

impl Gist {
    pub fn of(run: &WorkflowRun) -> Self {
        let open = waits::open(run).filter(|_| !waits::phase(run).is_finished());
        let open: Vec<_> = open.map(|(node, _)| node.clone()).collect();
        let has_scopes = waits::shown_nodes(run).iter().any(|node| node.name.names().nth(1).is_some());
        Self {
            summary: RunSummary::of(run),
            may_have_more_waits: has_scopes && !open.is_empty(),
            waits: open,
            uses: CapabilityEvidence::latest(CapabilityEvidence::all_in(run)),
            sample: Sample::of(run),
            is_compacted: run.status.as_ref().is_some_and(|status| status.record.is_some()),
        }
    }
}

/// One line of the list of runs.
#[apply(view)]
pub struct RunSummary {
    /// The WorkflowRun's.
    pub name: String,
    /// It tells apart the runs that have had one name.
    pub uid: String,
    /// Its Workflow, or the role that runs alone.
    pub workflow: String,
    /// Where it stands.
    pub phase: Phase,
    /// Why, in one word.
    reason: Option<RunReason>,
    /// Why, in a sentence.
    message: Option<String>,
    /// Finished top-level nodes, out of all.
    progress: Option<String>,
    /// What holds it up.
    waiting_for: Option<String>,
    /// The word that it ended with.
    verdict: Option<String>,
    /// Dollars charged so far.
    cost_usd: Option<Usd>,
    /// Tokens charged so far.
    tokens: Option<u64>,
    /// When its resource was created.
    pub created_at: Option<Timestamp>,
    /// When it began.
    started_at: Option<Timestamp>,
    /// When it ended.
    finished_at: Option<Timestamp>,
    /// Whether it has been told to start nothing new.
    suspend: bool,
    /// Only its record is left, which is reached as NAME@UID.
    deleted: bool,
}

impl RunSummary {
    pub fn of(run: &WorkflowRun) -> Self {
        let status = run.status.as_ref();
        let usage = status.and_then(|it| it.usage.as_ref());
        Self {
            name: run.name_any(),
            uid: run.uid().unwrap_or_default(),
            workflow: subject(&run.spec).to_owned(),
            phase: waits::phase(run),
            reason: status.and_then(|it| it.reason),
            message: status.and_then(|it| it.message.clone()),
            progress: status.and_then(|it| it.progress.clone()),
            waiting_for: status.and_then(|it| it.waiting_for.clone()),
            verdict: status.and_then(|it| it.verdict.clone()),
            cost_usd: usage.map(|it| it.cost_usd),
            tokens: usage.map(|it| it.tokens),
            created_at: run.creation_timestamp().map(|time| time.0),
            started_at: status.and_then(|it| it.started_at),
            finished_at: status.and_then(|it| it.finished_at),
            suspend: run.spec.suspend,
            deleted: false,
        }
    }

    pub fn of_deleted(run: &WorkflowRun) -> Self {
        Self { deleted: true, ..Self::of(run) }
    }

    /// A name that leads to this run, and never to a later one of the same name.
    pub fn exact_name(&self) -> String {
        format!("{}@{}", self.name, self.uid)
    }
}

/// When a capability was last seen in use, by the word of a node that required it.
#[apply(view)]
pub struct CapabilityEvidence {
    /// The paired machine that ran that node. Unset for pods.
    runner: Option<String>,
    /// What was used.
    capability: Capability,
    /// When.
    evidenced_at: Timestamp,
    /// The name of the node's run.
    run: String,
    /// The node's path.
    node: NodePath,
}

impl CapabilityEvidence {
    fn all_in(run: &WorkflowRun) -> impl Iterator<Item = Self> {
        waits::shown_nodes(run).iter().flat_map(move |node| {
            node.capabilities.iter().filter_map(move |it| {
                let (capability, evidenced_at) = (it.name, it.evidenced_at?);
                let (runner, node) = (node.runner.clone(), node.name.clone());
                Some(Self { runner, capability, evidenced_at, run: run.name_any(), node })
            })
        })
    }

    /// Only the latest use of each capability on each Runner.
    pub fn latest(uses: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut latest = BTreeMap::<_, Self>::new();
        for found in uses {
            let key = (found.runner.clone(), found.capability);
            if latest.get(&key).is_none_or(|known| known.evidenced_at < found.evidenced_at) {
                latest.insert(key, found);
            }
        }
        latest.into_values().collect()
    }
}
