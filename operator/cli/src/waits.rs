//! Whether a run can move by itself, and who can move it if not.

use jiff::Timestamp;
use remit_api::{NodeStatus, Phase, WaitReason, Waiting, WorkflowRun, WorkflowRunStatus};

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

/// Whether only a Decision can move the run. With no cluster, nothing else ends a wait for an object either.
pub fn needs_decision(run: &WorkflowRun, has_cluster: bool) -> bool {
    let Some(status) = &run.status else { return false };
    if status.phase.is_finished() || is_stale(run, status) {
        return false;
    }
    if matches!(status.phase, Phase::AwaitingApproval | Phase::DeadLettered) {
        return true;
    }
    let ends_by_itself = |waiting: &Waiting| match waiting.reason {
        WaitReason::Executor | WaitReason::Backoff | WaitReason::Delay | WaitReason::Store | WaitReason::Suspended => {
            true
        }
        WaitReason::Object => has_cluster,
        WaitReason::Capacity
        | WaitReason::Signal
        | WaitReason::Approval
        | WaitReason::DeadLetter
        | WaitReason::TopUp => false,
    };
    let working = status.usage.as_ref().is_some_and(|usage| usage.sessions > 0);
    !working && open(run).next().is_some() && !all_waits(status).any(ends_by_itself)
}

/// Whether the driver has yet to answer a change of spec or a deadline that has passed.
fn is_stale(run: &WorkflowRun, status: &WorkflowRunStatus) -> bool {
    let max_elapsed = status.envelope.as_ref().and_then(|envelope| envelope.max_elapsed);
    let run_deadline = status.started_at.zip(max_elapsed).map(|(start, limit)| limit.after(start));
    let topping_up = all_waits(status).any(|waiting| waiting.reason == WaitReason::TopUp);
    let mut deadlines = all_waits(status).filter_map(|it| it.deadline).chain(run_deadline.filter(|_| !topping_up));
    status.observed_generation < run.metadata.generation || deadlines.any(|deadline| deadline <= Timestamp::now())
}

fn all_waits(status: &WorkflowRunStatus) -> impl Iterator<Item = &Waiting> {
    status.nodes.iter().filter_map(|node| node.waiting.as_ref())
}
