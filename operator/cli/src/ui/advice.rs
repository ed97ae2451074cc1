//! The commands that lead on from where a run stands.

use kube::ResourceExt;
use remit_api::{DecisionAction, NodeStatus, Phase, WorkflowRun, protocol::BUNDLE};

use super::{action_word, note, report, shell_word};
use crate::{site::Site, waits};

const MAX_WAITS_SHOWN: usize = 10;

/// Prints what waits for a person, and what they can type.
pub fn print(site: &Site, run: &WorkflowRun) {
    let name = run.name_any();
    let open: Vec<_> = waits::open(run).collect();
    for (node, waiting) in open.iter().take(MAX_WAITS_SHOWN) {
        list(&report::question(node, waiting), &for_node(site, &name, node));
    }
    if open.len() > MAX_WAITS_SHOWN {
        list("More nodes wait:", &[site.command(&format!("get {name} --all-nodes"))]);
    }
    let explain = (waits::phase(run) == Phase::Failed).then(|| site.command(&format!("explain {name}")));
    let next: Vec<_> = explain.into_iter().chain(for_run(site, run)).collect();
    if !next.is_empty() {
        list(if open.is_empty() { "Next:" } else { "Then:" }, &next);
    }
    // A run keeps the definitions that it started with, so no Decision can mend a fault in those.
    if open.iter().any(|(node, _)| node.phase == Phase::DeadLettered) {
        let commands = ["cancel", "retry"].map(|verb| site.command(&format!("{verb} {name}")));
        list(
            "Or, once you have changed its definitions, start a run that reuses what this one has finished:",
            &commands,
        );
    }
}

fn list(title: &str, commands: &[String]) {
    note(format_args!("\n{title}\n  {}", commands.join("\n  ")));
}

/// What sets the run as a whole going again, if it has stopped short.
pub fn for_run(site: &Site, run: &WorkflowRun) -> Option<String> {
    let name = run.name_any();
    match waits::phase(run) {
        Phase::Failed | Phase::Cancelled => Some(site.command(&format!("retry {name}"))),
        phase if phase.is_finished() => None,
        _ => (run.spec.suspend || site.is_abandoned(run).unwrap_or_default()).then(|| site.resume_command(&name)),
    }
}

/// The log of a worker that failed, the commit that a gate shows, and each Decision that the node can take.
pub fn for_node(site: &Site, run: &str, node: &NodeStatus) -> Vec<String> {
    let path = shell_word(node.name.as_str());
    let logs = (node.failure.is_some() && node.attempts > 0).then(|| format!("logs {run} {path}"));
    let is_reviewed = node.waiting.is_some() && node.artifacts.iter().any(|artifact| artifact.name == BUNDLE);
    let fetch = is_reviewed.then(|| format!("fetch {run} {path}"));
    let actions = node.waiting.iter().flat_map(|waiting| &waiting.actions);
    let decisions = actions.map(|&action| {
        let word = action_word(action);
        // Naming the evidence makes a command that is pasted later count only for what was shown here.
        let evidence = node.evidence_digest.map(|digest| format!(" --evidence {digest}")).unwrap_or_default();
        let more = match action {
            DecisionAction::Approve => return format!("{word} {run} {path}{evidence}"),
            DecisionAction::Reject => return format!("{word} {run} {path}"),
            DecisionAction::Retry | DecisionAction::Skip => "",
            DecisionAction::Revise => " --comment TEXT",
            DecisionAction::Choose => &format!(" --value NODE{evidence}"),
            DecisionAction::Answer if !waits::is_question(node) => &format!(" --value JSON{evidence}"),
            DecisionAction::Answer => &format!(" --value TEXT{evidence}"),
            DecisionAction::Signal | DecisionAction::TopUp => " --value JSON",
        };
        format!("decide {run} {path} --action {word}{more}")
    });
    logs.into_iter().chain(fetch).chain(decisions).map(|words| site.command(&words)).collect()
}
