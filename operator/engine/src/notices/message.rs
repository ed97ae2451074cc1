//! The occasions that a run's status shows, and their form for a webhook.

use remit_api::{NodeStatus, Occasion, Phase, WorkflowRun, WorkflowRunStatus};
use serde_json::{Value, json};

use super::{Letter, command, name, namespace};

/// It has no input or output of the run: whoever may read those has its command.
pub struct Message<'r> {
    pub occasion: Occasion,
    pub run: &'r WorkflowRun,
    pub status: &'r WorkflowRunStatus,
    /// The node that waits.
    pub node: Option<&'r NodeStatus>,
    pub link: Option<&'r str>,
}

impl<'r> Message<'r> {
    pub fn all(run: &'r WorkflowRun, link: Option<&'r str>) -> impl Iterator<Item = Self> {
        run.status.iter().flat_map(move |status| {
            let end = match status.phase {
                Phase::Succeeded => Some((Occasion::Succeeded, None)),
                Phase::Failed => Some((Occasion::Failed, None)),
                Phase::Cancelled => Some((Occasion::Cancelled, None)),
                _ => None,
            };
            let decidable = status.nodes.iter().filter(|node| node.evidence_digest.is_some());
            let waits = decidable.filter_map(|node| match node.phase {
                Phase::AwaitingApproval => Some((Occasion::Gate, Some(node))),
                Phase::DeadLettered => Some((Occasion::DeadLetter, Some(node))),
                _ => None,
            });
            waits.chain(end).map(move |(occasion, node)| Self { occasion, run, status, node, link })
        })
    }

    /// A gate is news again once it has opened anew or passed to other people, but not at each approval of a quorum.
    pub fn letter(&self, body: Value) -> Letter {
        let opening = self.node.map(|node| (node.evidence_digest, node.waiting.as_ref().map(|it| &it.approvers)));
        let topic = self.node.map_or_else(|| "the run's end".to_owned(), |node| format!("the wait at {}", node.name));
        Letter { id: json!([self.occasion, opening]).to_string(), topic, path: Vec::new(), body }
    }

    /// Why it waits or has ended. This may quote an agent.
    pub fn cause(&self) -> Option<&'r str> {
        match self.node {
            Some(node) => node.waiting.as_ref().map(|waiting| waiting.message.as_str()),
            None => self.status.message.as_deref(),
        }
    }

    pub fn command(&self) -> String {
        let verb = if matches!(self.occasion, Occasion::Succeeded | Occasion::Cancelled) { "get" } else { "explain" };
        command(verb, self.run, self.node.map(|node| node.name.as_str()))
    }

    pub fn to_json(&self) -> Value {
        let Self { occasion, run, status, node, link } = *self;
        let kind = match occasion {
            Occasion::Gate => "remit.gate.opened",
            Occasion::DeadLetter => "remit.dead_letter.opened",
            Occasion::Succeeded => "remit.run.succeeded",
            Occasion::Failed => "remit.run.failed",
            Occasion::Cancelled => "remit.run.cancelled",
        };
        let waiting = node.and_then(|node| node.waiting.as_ref());
        let mut data = json!({
            "version": 1,
            "namespace": namespace(run),
            "run": name(run),
            "uid": run.metadata.uid,
            "workflow": run.spec.workflow_ref.as_ref().map(|workflow| &workflow.name),
            "reason": waiting.map_or_else(|| json!(status.reason), |waiting| json!(waiting.reason)),
            "message": self.cause(),
            "verdict": status.verdict,
            "costUsd": status.usage.as_ref().map(|usage| usage.cost_usd),
            "node": node.map(|node| &node.name),
            "evidence": node.and_then(|node| node.evidence_digest),
            "actions": waiting.map(|waiting| &waiting.actions),
            "approvers": waiting.and_then(|waiting| waiting.approvers.as_ref()),
            "deadline": waiting.and_then(|waiting| waiting.deadline),
            "link": link,
            "command": self.command(),
        });
        if let Some(fields) = data.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let time = node.and_then(|node| node.started_at).or(status.finished_at).or(status.started_at);
        json!({"type": kind, "timestamp": time, "data": data})
    }
}
