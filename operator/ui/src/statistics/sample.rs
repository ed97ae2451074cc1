//! What one run counts for.

use std::collections::BTreeMap;

use jiff::civil::Date;
use remit_api::{DecisionAction, FailureClass, NodeStatus, Phase, SkipReason, Usd, WaitReason, WorkflowRun, clip};
use remit_client::waits;

use super::day_of;

const MAX_MESSAGE_BYTES: usize = 512;

/// A node's path without iterations, and how it failed.
pub type Fault = (String, FailureClass);

/// All that the statistics take from a run.
pub struct Sample {
    pub phase: Phase,
    pub date: Date,
    pub cost: Usd,
    pub tokens: u64,
    pub is_sound: bool,
    pub has_recovered: bool,
    pub has_escalated: bool,
    pub seconds: Option<f64>,
    pub decisions: u32,
    pub waiting: u32,
    pub review_seconds: Vec<f64>,
    /// Each with one of its messages.
    pub faults: BTreeMap<Fault, String>,
}

impl Sample {
    pub fn of(run: &WorkflowRun) -> Self {
        let (phase, nodes, status) = (waits::phase(run), waits::shown_nodes(run), run.status.as_ref());
        let usage = status.and_then(|it| it.usage.clone()).unwrap_or_default();
        let period = status.and_then(|it| it.started_at.zip(it.finished_at));
        let period = period.filter(|_| matches!(phase, Phase::Succeeded | Phase::Failed));
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Self {
            phase,
            date: day_of(run.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default()),
            cost: usage.cost_usd,
            tokens: usage.tokens,
            is_sound: nodes.iter().all(is_sound),
            has_recovered: usage.recoveries > 0,
            has_escalated: nodes.iter().any(has_escalated),
            seconds: period.map(|(from, to)| to.duration_since(from).as_secs_f64().max(0.0)),
            decisions: count(nodes.iter().map(|node| node.decisions.len()).sum()),
            waiting: count(waits::open(run).count()),
            review_seconds: nodes.iter().filter_map(review_seconds).collect(),
            faults: nodes.iter().filter_map(fault).collect(),
        }
    }
}

fn fault(node: &NodeStatus) -> Option<(Fault, String)> {
    let (path, failure) = (node.name.names().collect::<Vec<_>>().join("."), node.failure.as_ref()?);
    Some(((path, failure.class), clip(&failure.message, MAX_MESSAGE_BYTES)))
}

fn is_sound(node: &NodeStatus) -> bool {
    let has_failed = node.phase == Phase::Failed || node.skip_reason == Some(SkipReason::SkippedByDecision);
    !has_failed && node.criteria.iter().all(|criterion| criterion.passed)
}

fn has_escalated(node: &NodeStatus) -> bool {
    use DecisionAction::{Answer, Choose, Retry, Skip, TopUp};
    let is_unplanned = |reason| !matches!(reason, WaitReason::Approval | WaitReason::Signal);
    // Only a failure can be rejected elsewhere than at a gate, and a gate has no attempts.
    let is_rescue = |action| matches!(action, Answer | Choose | Retry | Skip | TopUp) || node.attempts > 0;
    node.waiting.as_ref().is_some_and(|waiting| !waiting.actions.is_empty() && is_unplanned(waiting.reason))
        || node.decisions.iter().any(|decision| is_rescue(decision.action))
}

fn review_seconds(node: &NodeStatus) -> Option<f64> {
    use DecisionAction::{Approve, Reject, Revise};
    let opened = node.started_at.filter(|_| node.attempts == 0)?;
    let first = node.decisions.iter().find(|it| it.time > opened && matches!(it.action, Approve | Reject | Revise))?;
    Some(first.time.duration_since(opened).as_secs_f64())
}
