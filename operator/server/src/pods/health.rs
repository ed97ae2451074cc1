//! What a pod's status means for its attempt.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use kube::ResourceExt as _;

use super::template::WORKER;
use crate::cluster::cause;

/// Reasons to wait that are part of every start.
const ORDINARY: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// Reasons to wait that nothing will mend.
const HOPELESS: [&str; 1] = ["InvalidImageName"];

#[derive(Debug, PartialEq, Eq)]
pub enum Health {
    /// Starting or running.
    Fine,
    /// It cannot start for now, and why.
    Stalled(String),
    /// It will report nothing more, and why.
    Ended(String),
}

pub fn assess(pod: &Pod) -> Health {
    let (name, Some(status)) = (pod.name_any(), &pod.status) else { return Health::Fine };
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) || is_outlived(status) {
        let cause = disruption(status)
            .or_else(|| status.reason.as_ref().map(|reason| explain(reason, status.message.as_deref())))
            .or_else(|| pod.metadata.deletion_timestamp.as_ref().map(|_| "it was deleted".to_owned()))
            .or_else(|| containers(status).find_map(failed_exit))
            .unwrap_or_else(|| "its runner exited".to_owned());
        return Health::Ended(format!("the pod {name} ended with no result: {cause}"));
    }
    let mut waits = containers(status).filter_map(|container| {
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        Some((waiting.reason.as_deref()?, waiting.message.as_deref()))
    });
    let unscheduled = || {
        let condition =
            status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False")?;
        Some((condition.reason.as_deref()?, condition.message.as_deref()))
    };
    let Some((reason, message)) = waits.find(|(reason, _)| !ORDINARY.contains(reason)).or_else(unscheduled) else {
        return Health::Fine;
    };
    let message = format!("the pod cannot start: {}", explain(reason, message));
    if HOPELESS.contains(&reason) { Health::Ended(message) } else { Health::Stalled(message) }
}

/// Why the API server would not create a pod. Of a policy's refusal, only the policy's own words.
pub fn why_refused(error: &kube::Error) -> String {
    let cause = cause(error);
    cause.split_once("' denied request: ").map_or(&*cause, |(_, words)| words).to_owned()
}

fn containers(status: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    status.init_container_statuses.iter().chain(&status.container_statuses).flatten()
}

/// Whether the runner has ended beside a container that a mesh or a vault has added, which keeps the pod `Running`.
fn is_outlived(status: &PodStatus) -> bool {
    let all = status.container_statuses.as_deref().unwrap_or_default();
    let has_ended = |it: &ContainerStatus| it.state.as_ref().is_some_and(|state| state.terminated.is_some());
    all.len() > 1 && all.iter().any(|it| it.name == WORKER && has_ended(it))
}

/// An eviction, a preemption or the loss of its node.
fn disruption(status: &PodStatus) -> Option<String> {
    let condition =
        status.conditions.iter().flatten().find(|it| it.type_ == "DisruptionTarget" && it.status == "True")?;
    Some(explain(condition.reason.as_deref()?, condition.message.as_deref()))
}

fn failed_exit(container: &ContainerStatus) -> Option<String> {
    let exit = container.state.as_ref()?.terminated.as_ref().filter(|exit| exit.exit_code != 0)?;
    let reason = format!("{} (exit code {})", exit.reason.as_deref().unwrap_or("Error"), exit.exit_code);
    // The message may be the end of the runner's log, whose last line has the cause.
    Some(explain(&reason, exit.message.as_deref().and_then(|message| message.trim().lines().next_back())))
}

fn explain(reason: &str, message: Option<&str>) -> String {
    message.map_or_else(|| reason.to_owned(), |message| format!("{reason}: {message}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn health(status: &Value) -> Health {
        assess(&serde_json::from_value(json!({"metadata": {"name": "p"}, "status": status})).unwrap())
    }

    fn waiting(reason: &str) -> Value {
        json!([{"state": {"waiting": {"reason": reason, "message": "why"}}}])
    }

    #[test]
    fn only_an_unusual_wait_is_a_stall() {
        assert_eq!(
            health(&json!({"phase": "Pending", "containerStatuses": waiting("ContainerCreating")})),
            Health::Fine
        );
        let pull =
            json!({"initContainerStatuses": waiting("ErrImagePull"), "containerStatuses": waiting("PodInitializing")});
        assert_eq!(health(&pull), Health::Stalled("the pod cannot start: ErrImagePull: why".into()));
        let full = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]});
        assert_eq!(health(&full), Health::Stalled("the pod cannot start: Unschedulable".into()));
        assert!(matches!(health(&json!({"containerStatuses": waiting("InvalidImageName")})), Health::Ended(_)));
    }

    #[test]
    fn the_runners_end_counts_and_that_of_an_added_container_does_not() {
        let (ended, running) =
            (json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}}), json!({"running": {}}));
        let beside = |added: &Value, worker: &Value| {
            let both = json!([{"name": "proxy", "state": added}, {"name": WORKER, "state": worker}]);
            health(&json!({"phase": "Running", "containerStatuses": both}))
        };
        assert!(matches!(beside(&running, &ended), Health::Ended(cause) if cause.contains("OOMKilled")));
        assert_eq!(beside(&ended, &running), Health::Fine);
    }

    #[test]
    fn an_end_names_its_cause_even_when_the_exit_code_is_zero() {
        let ended = |cause| Health::Ended(format!("the pod p ended with no result: {cause}"));
        let evicted = json!([{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}]);
        assert_eq!(health(&json!({"phase": "Succeeded", "conditions": evicted})), ended("EvictionByEvictionAPI"));
        assert_eq!(health(&json!({"phase": "Succeeded"})), ended("its runner exited"));
        let exit =
            json!([{"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled", "message": "first\nlast\n"}}}]);
        assert_eq!(
            health(&json!({"phase": "Failed", "containerStatuses": exit})),
            ended("OOMKilled (exit code 137): last")
        );
    }
}
