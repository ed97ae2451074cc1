//! A run's status, which is a function of its state alone.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use remit_api::{
    Artifact, Digest, Duration, Json, NodePath, NodeStatus, OutputKind, Phase, RunReason, WaitReason, Waiting,
    WorkflowRun, WorkflowRunStatus, clip,
};
use serde_json::Value;

use super::{
    Activity, State,
    instance::{Instance, Stage},
    state::Standing,
    window,
};
use crate::{Diagnostic, Plan, Severity};

const MAX_SHOWN_OUTPUTS_BYTES: usize = 64 << 10;
/// How long a run waits for a definition that is not there.
const MISSING_DEADLINE: Duration = Duration::from_secs(600);

impl State {
    /// The status of the run at `generation`, whose journal ends at `journal`.
    pub fn status(&self, plan: &Plan, generation: Option<i64>, journal: Digest) -> WorkflowRunStatus {
        let ledger = &self.ledger;
        let outcome = ledger.outcome.as_ref();
        let outputs = outcome.and_then(|outcome| outcome.outputs.as_ref());
        let outputs_artifact = outputs.and_then(stored_outputs).map(|(artifact, _)| artifact);
        let tops = plan.root.topology.members(None);
        let instances =
            tops.iter().filter_map(|&id| self.sum.instances.get(&NodePath::default().child(&plan.root.nodes[id].name)));
        let (reason, message) = match &ledger.ending {
            Some(ending) => (Some(ending.reason), Some(ending.message.clone())),
            None if ledger.suspended && outcome.is_none() => {
                (Some(RunReason::Suspended), Some("the run is suspended".to_owned()))
            }
            None => (None, None),
        };
        with_conditions(WorkflowRunStatus {
            observed_generation: generation,
            phase: self.phase(),
            reason,
            message,
            progress: Some(format!("{}/{}", instances.filter(|it| it.is_finished()).count(), tops.len())),
            waiting_for: self.waiting_for(),
            verdict: outcome.and_then(|outcome| outcome.verdict.clone()),
            outputs: outputs.filter(|_| outputs_artifact.is_none()).cloned().map(Json),
            outputs_artifact,
            usage: Some(ledger.usage.clone()),
            envelope: Some(ledger.envelope.clone()),
            started_at: Some(self.header.started_at),
            finished_at: outcome.map(|outcome| outcome.at),
            plan: Some(self.header.plan),
            journal: Some(journal),
            record: None,
            nodes: window::nodes(plan, self),
            supervision: window::moves(&self.sum.supervision),
            notify: plan.root.notify.clone(),
            conditions: Vec::new(),
        })
    }

    /// The open instances that do their own waiting or working, those that take a Decision first.
    fn leaves(&self) -> impl Iterator<Item = &Instance> {
        let open = self.ranked.iter().rev().take_while(|(standing, _)| *standing >= Standing::Open);
        open.filter_map(|(_, path)| self.sum.instances.get(path)).filter(|instance| {
            !matches!(instance.activity, Some(Activity::Loop(_) | Activity::Subworkflow | Activity::Calls))
                && !matches!(instance.stage, Stage::Helped(..))
        })
    }

    fn phase(&self) -> Phase {
        match (&self.ledger.outcome, &self.ledger.ending) {
            (Some(_), None) => return Phase::Succeeded,
            (Some(_), Some(ending)) if ending.reason == RunReason::Cancelled => return Phase::Cancelled,
            (Some(_), Some(_)) => return Phase::Failed,
            (None, _) => {}
        }
        let any = |phase: Phase| self.leaves().any(|instance| instance.status.phase == phase);
        let blocked = [Phase::AwaitingApproval, Phase::DeadLettered].into_iter().find(|&phase| any(phase));
        blocked.filter(|_| !any(Phase::Running)).unwrap_or(Phase::Running)
    }

    fn waiting_for(&self) -> Option<String> {
        let waits = self.leaves().filter_map(|Instance { status, .. }| Some((status, status.waiting.as_ref()?)));
        let (NodeStatus { name, .. }, Waiting { message, deadline, .. }) = waits.min_by_key(|(node, waiting)| {
            let urgency = match waiting.reason {
                WaitReason::TopUp => 0,
                WaitReason::Approval | WaitReason::DeadLetter | WaitReason::Question | WaitReason::Escalation => 1,
                WaitReason::Capacity | WaitReason::Branch | WaitReason::Suspended => 3,
                _ => 2,
            };
            (urgency, waiting.deadline.unwrap_or(Timestamp::MAX), &node.name)
        })?;
        let until = deadline.map(|deadline| format!(", until {deadline:.0}")).unwrap_or_default();
        Some(format!("{name}: {}{until}", clip(message, 200)))
    }
}

/// The run's outputs as an artifact, if they are too large for status.
pub(super) fn stored_outputs(outputs: &Value) -> Option<(Artifact, Vec<u8>)> {
    let bytes = Some(outputs.to_string().into_bytes()).filter(|bytes| bytes.len() > MAX_SHOWN_OUTPUTS_BYTES)?;
    let (name, size) = ("outputs".to_owned(), bytes.len() as u64);
    Some((Artifact { name, kind: OutputKind::Json, digest: Digest::of(&bytes), size }, bytes))
}

/// A run that could not be pinned.
#[derive(Debug)]
pub struct Unpinned {
    /// Queued while it may still be, and otherwise its end.
    pub status: WorkflowRunStatus,
    /// When it stops waiting.
    pub deadline: Timestamp,
}

/// The status of a run that was cancelled before it was pinned, or that these diagnostics keep from being pinned.
pub fn unpinned_status(run: &WorkflowRun, blocking: &[Diagnostic], now: Timestamp) -> Unpinned {
    let created = run.metadata.creation_timestamp.as_ref().map_or(now, |time| time.0);
    let deadline = MISSING_DEADLINE.after(created);
    let causes = clip(&blocking.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "), 2048);
    let (phase, reason, message) = if run.spec.cancel {
        (Phase::Cancelled, RunReason::Cancelled, "the run was cancelled".to_owned())
    } else if blocking.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        (Phase::Failed, RunReason::Invalid, causes)
    } else {
        (if now < deadline { Phase::Queued } else { Phase::Failed }, RunReason::MissingReference, causes)
    };
    let awaited = blocking.first().filter(|_| phase == Phase::Queued);
    let status = WorkflowRunStatus {
        observed_generation: run.metadata.generation,
        phase,
        reason: Some(reason),
        message: Some(message),
        waiting_for: awaited.map(|missing| format!("a definition, until {deadline:.0}: {}", missing.message)),
        finished_at: phase.is_finished().then_some(now),
        ..WorkflowRunStatus::default()
    };
    Unpinned { status: WorkflowRunStatus { conditions: conditions(&status, created), ..status }, deadline }
}

/// The end of a cancelled run whose journal cannot be read or written, made from its last status alone.
pub fn abandoned_status(run: &WorkflowRun, cause: &str, now: Timestamp) -> WorkflowRunStatus {
    let message = format!("the run was cancelled, which its journal does not show: {}", clip(cause, 1024));
    ended_status(run, Phase::Cancelled, RunReason::Cancelled, message, now)
}

/// The end of a run that cannot go on, made from its last status alone.
pub fn ended_status(
    run: &WorkflowRun,
    phase: Phase,
    reason: RunReason,
    message: String,
    now: Timestamp,
) -> WorkflowRunStatus {
    let mut status = run.status.clone().unwrap_or_default();
    for node in status.nodes.iter_mut().filter(|node| !node.phase.is_finished()) {
        (node.phase, node.waiting, node.evidence_digest) = (Phase::Cancelled, None, None);
    }
    with_conditions(WorkflowRunStatus {
        observed_generation: run.metadata.generation,
        phase,
        reason: Some(reason),
        message: Some(message),
        waiting_for: None,
        finished_at: Some(now),
        ..status
    })
}

/// The status of a run that a fault keeps from moving, unless it says so already.
pub fn troubled_status(run: &WorkflowRun, cause: &str) -> Option<WorkflowRunStatus> {
    const TROUBLE: &str = "Remit to get past a fault: ";
    let status = run.status.clone().unwrap_or_default();
    let is_shown = status.waiting_for.as_ref().is_some_and(|it| it.starts_with(TROUBLE));
    (!is_shown).then(|| WorkflowRunStatus { waiting_for: Some(format!("{TROUBLE}{cause}")), ..status })
}

/// The same status, for `generation`. `kubectl wait` overlooks a condition of an earlier generation.
pub fn observed_at(generation: Option<i64>, mut status: WorkflowRunStatus) -> WorkflowRunStatus {
    status.observed_generation = generation;
    for condition in &mut status.conditions {
        condition.observed_generation = generation;
    }
    status
}

fn with_conditions(status: WorkflowRunStatus) -> WorkflowRunStatus {
    WorkflowRunStatus { conditions: conditions(&status, status.started_at.unwrap_or_default()), ..status }
}

/// As kstatus reads them: Reconciling until the end, and Stalled after a bad one.
fn conditions(status: &WorkflowRunStatus, since: Timestamp) -> Vec<Condition> {
    let truths: &[(&str, &str)] = match status.phase {
        Phase::Succeeded => &[("Ready", "True"), ("Succeeded", "True")],
        Phase::Failed | Phase::Cancelled => &[("Ready", "False"), ("Succeeded", "False"), ("Stalled", "True")],
        _ => &[("Ready", "Unknown"), ("Succeeded", "Unknown"), ("Reconciling", "True")],
    };
    let since = status.finished_at.unwrap_or(since);
    let condition = |&(kind, truth): &(&str, &str)| Condition {
        type_: kind.to_owned(),
        status: truth.to_owned(),
        reason: status.reason.map_or_else(|| status.phase.to_string(), |reason| reason.to_string()),
        message: status.message.as_ref().or(status.waiting_for.as_ref()).cloned().unwrap_or_default(),
        observed_generation: status.observed_generation,
        // Kubernetes keeps whole seconds.
        last_transition_time: Time(Timestamp::from_second(since.as_second()).unwrap_or(since)),
    };
    truths.iter().map(condition).collect()
}
