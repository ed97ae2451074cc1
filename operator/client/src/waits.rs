//! Whether a run can move by itself, and who can move it if not.

use jiff::Timestamp;
use remit_api::{NodeStatus, Phase, WaitReason, Waiting, WorkflowRun, WorkflowRunStatus};

/// Where the run stands.
pub fn phase(run: &WorkflowRun) -> Phase {
    run.status.as_ref().map(|status| status.phase).unwrap_or_default()
}

/// The nodes that status shows.
pub fn shown_nodes(run: &WorkflowRun) -> &[NodeStatus] {
    run.status.as_ref().map_or(&[], |status| &status.nodes)
}

/// The nodes that a Decision could move now.
pub fn open(run: &WorkflowRun) -> impl Iterator<Item = (&NodeStatus, &Waiting)> {
    shown_nodes(run)
        .iter()
        .filter_map(|node| Some((node, node.waiting.as_ref()?)))
        .filter(|(_, waiting)| !waiting.actions.is_empty())
}

/// Whether its agent waits for an answer.
pub fn is_question(node: &NodeStatus) -> bool {
    node.waiting.as_ref().is_some_and(|waiting| waiting.reason == WaitReason::Question)
}

/// Whether only a person can move the run, by a Decision or by resuming it.
/// With no cluster, nothing else ends a wait for an object or an event either.
pub fn needs_person(run: &WorkflowRun, has_cluster: bool) -> bool {
    let Some(status) = &run.status else { return false };
    let working = status.usage.as_ref().is_some_and(|usage| usage.sessions > 0);
    if status.phase.is_finished() || working || !is_observed(run) || is_overdue(status) {
        return false;
    }
    if run.spec.suspend || matches!(status.phase, Phase::AwaitingApproval | Phase::DeadLettered) {
        return true;
    }
    let ends_by_itself = |waiting: &Waiting| match waiting.reason {
        WaitReason::Executor | WaitReason::Backoff | WaitReason::Delay | WaitReason::Store | WaitReason::Suspended => {
            true
        }
        WaitReason::Object | WaitReason::Event => has_cluster,
        WaitReason::Capacity
        | WaitReason::Branch
        | WaitReason::Question
        | WaitReason::Escalation
        | WaitReason::Signal
        | WaitReason::Approval
        | WaitReason::DeadLetter
        | WaitReason::TopUp => false,
    };
    open(run).next().is_some() && !all_waits(status).any(ends_by_itself)
}

/// Whether status describes the spec as it is now.
pub fn is_observed(run: &WorkflowRun) -> bool {
    run.status.as_ref().is_some_and(|status| status.observed_generation >= run.metadata.generation)
}

/// Whether the driver has yet to answer a deadline that has passed.
fn is_overdue(status: &WorkflowRunStatus) -> bool {
    let max_elapsed = status.envelope.as_ref().and_then(|envelope| envelope.max_elapsed);
    let run_deadline = status.started_at.zip(max_elapsed).map(|(start, limit)| limit.after(start));
    let topping_up = all_waits(status).any(|waiting| waiting.reason == WaitReason::TopUp);
    let mut deadlines = all_waits(status).filter_map(|it| it.deadline).chain(run_deadline.filter(|_| !topping_up));
    deadlines.any(|deadline| deadline <= Timestamp::now())
}

fn all_waits(status: &WorkflowRunStatus) -> impl Iterator<Item = &Waiting> {
    status.nodes.iter().filter_map(|node| node.waiting.as_ref())
}
