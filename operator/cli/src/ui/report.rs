//! Where a run stands, in words: its outputs, or why it has none.

use anyhow::{Context, Result};
use console::style;
use kube::ResourceExt;
use remit_api::{CostBasis, NodePath, NodeStatus, Phase, RunReason, SkipReason, WaitReason, Waiting, WorkflowRun};
use serde_json::Value;

use super::{
    Format, advice, escape_json, is_closed_pipe, markdown, note, one_line, plain, print, print_json, progress, table,
};
use crate::{Exit, manifest::check_name, site::Site, waits};

const MAX_INLINE_BYTES: usize = 100;

/// Reports on a run that has ended or cannot move, and gives its exit code.
pub async fn conclude(site: &Site, run: &WorkflowRun, format: Format) -> Result<Exit> {
    note(headline(run));
    advice::print(site, run);
    let printed = match format {
        Format::Json => print_json(run),
        Format::Text => print_outputs(site, run).await,
    };
    // The exit code is the run's, even if nobody reads its outputs.
    printed.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    Ok(match (waits::phase(run), run.status.as_ref().and_then(|status| status.reason)) {
        (Phase::Succeeded, _) => Exit::Success,
        (Phase::Failed, Some(RunReason::Invalid | RunReason::MissingReference)) => Exit::Invalid,
        (phase, _) if phase.is_finished() || run.spec.cancel => Exit::Failed,
        _ => Exit::Waiting,
    })
}

fn headline(run: &WorkflowRun) -> String {
    let (mark, style) = progress::mark(waits::phase(run));
    format!("{} {}", style.apply_to(mark), console::style(summary(run)).for_stderr().bold())
}

pub fn summary(run: &WorkflowRun) -> String {
    let status = run.status.clone().unwrap_or_default();
    let parts = [
        Some(format!("Run {} {}", run.name_any(), status.phase)),
        status
            .finished_at
            .and(status.started_at)
            .map(|_| format!(" in {}", table::elapsed(status.started_at, status.finished_at))),
        status.verdict.map(|verdict| format!(", verdict {verdict}")),
        spent(run).map(|spent| format!(", {spent}")),
        status
            .message
            .or(status.waiting_for.as_deref().map(as_clause))
            .filter(|_| status.phase != Phase::Succeeded)
            .map(|it| format!(": {it}")),
    ];
    one_line(&parts.into_iter().flatten().collect::<String>())
}

/// `draft waits for a person …`, from `draft: a person …`.
fn as_clause(waiting_for: &str) -> String {
    let of_a_node = waiting_for.split_once(": ").filter(|(path, _)| path.parse::<NodePath>().is_ok());
    let (subject, wait) = of_a_node.unwrap_or(("it", waiting_for));
    format!("{subject} waits for {wait}")
}

pub fn spent(run: &WorkflowRun) -> Option<String> {
    let usage = run.status.as_ref()?.usage.as_ref()?;
    (usage.tokens > 0 || usage.cost_usd.as_micros() > 0)
        .then(|| format!("{} tokens, ${}", usage.tokens, usage.cost_usd))
}

/// Only a program has both attempts of its own, which are its activations, and scopes.
pub fn is_program(node: &NodeStatus) -> bool {
    node.attempts > 0 && node.iterations.is_some()
}

/// What there is to say of a node besides its phase.
pub fn detail(node: &NodeStatus) -> String {
    let shows_failure = !matches!(node.phase, Phase::Succeeded | Phase::Skipped);
    let failure = node.failure.as_ref().filter(|_| shows_failure);
    let wait = node.waiting.as_ref().map(|waiting| match &clauses(waiting)[..] {
        [first, _, ..] => format!("waiting for {first}; …"),
        _ => format!("waiting for {}", waiting.message),
    });
    let unit = if is_program(node) { " calls" } else { "" };
    let parts = [
        node.verdict.clone(),
        node.skip_reason.map(|reason| skip_cause(reason).to_owned()),
        node.routing.as_ref().and_then(|route| Some(format!("routed to {}", route.candidate.as_ref()?))),
        node.runner.as_ref().map(|runner| format!("on {runner}")),
        node.iterations.as_ref().map(|it| format!("{} of {}{unit}", it.finished, it.total)),
        node.commit.as_ref().map(|commit| format!("commit {commit:.12}")),
        node.agent_config.filter(|it| !it.trusted).map(|_| "agent configuration quarantined".to_owned()),
        (node.cost_basis == Some(CostBasis::Reported)).then(|| "cost only reported".to_owned()),
        (node.attempts > 1 && !is_program(node)).then(|| format!("attempt {}", node.attempts)),
        node.checkpoint.as_ref().filter(|it| it.reused).map(|_| "reused".to_owned()),
        failure.filter(|it| wait.as_ref().is_none_or(|wait| !wait.contains(&it.message))).map(ToString::to_string),
        wait,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// A wait's message, cut before each further `RUNNER: CAUSE` that it lists.
pub fn clauses(waiting: &Waiting) -> Vec<&str> {
    const SEPARATOR: &str = "; ";
    let names_a_runner = |rest: &str| rest.split_once(": ").is_some_and(|(name, _)| check_name(name).is_ok());
    let (mut clauses, mut rest) = (Vec::new(), waiting.message.as_str());
    while waiting.reason == WaitReason::Executor
        && let Some((end, _)) =
            rest.rmatch_indices(SEPARATOR).find(|(at, _)| names_a_runner(&rest[at + SEPARATOR.len()..]))
    {
        clauses.push(&rest[end + SEPARATOR.len()..]);
        rest = &rest[..end];
    }
    clauses.push(rest);
    clauses.reverse();
    clauses
}

fn skip_cause(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::ConditionFalse => "its `when` is false",
        SkipReason::RoleDisabled => "its role is disabled",
        SkipReason::NotChosen => "not chosen",
        SkipReason::SkippedByRun => "the run skips it",
        SkipReason::SkippedByDecision => "a person skipped it",
        SkipReason::GateNotApproved => "its gate was not approved",
        SkipReason::RunEnded => "the run ended first",
    }
}

/// What a person is asked, with what they should see before they answer.
pub fn question(node: &NodeStatus, waiting: &Waiting) -> String {
    let title = format!("{}: {}", node.name, one_line(&detail(node)));
    [title].into_iter().chain(subject(waiting).iter().map(|line| format!("  {line}"))).collect::<Vec<_>>().join("\n")
}

/// A gate's `with` values, each line marked so that it cannot pass for one of ours.
pub fn subject(waiting: &Waiting) -> Vec<String> {
    let values = waiting.subject.iter().filter_map(|subject| subject.as_object()).flatten();
    let texts: Vec<_> = values.map(|(name, value)| labelled(name, value, false)).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| format!("│ {line}")).collect()
}

/// What the run hands back, be that in its status or in the store.
pub async fn outputs(site: &Site, run: &WorkflowRun) -> Result<Value> {
    let Some(status) = &run.status else { return Ok(Value::Null) };
    Ok(match &status.outputs_artifact {
        Some(artifact) => {
            let mut bytes = Vec::new();
            site.download(run, artifact, &mut bytes).await?;
            serde_json::from_slice(&bytes).context("cannot read the run's outputs")?
        }
        None => status.outputs.clone().unwrap_or_default().0,
    })
}

pub async fn print_outputs(site: &Site, run: &WorkflowRun) -> Result<()> {
    let outputs = outputs(site, run).await?;
    let styled = console::colors_enabled();
    let mut blocks: Vec<_> = outputs.as_object().into_iter().flatten().collect();
    // Prose comes last, where a terminal leaves it in view.
    blocks.sort_by_key(|(_, value)| is_prose(value));
    for (name, value) in blocks {
        print(format_args!("{}{}", if is_prose(value) { "\n" } else { "" }, labelled(name, value, styled)))?;
    }
    Ok(())
}

fn is_prose(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim_end().contains('\n'))
}

fn labelled(name: &str, value: &Value, styled: bool) -> String {
    let label = style(format!("{}:", one_line(name))).bold().force_styling(styled);
    match value {
        Value::String(text) if is_prose(value) && styled => format!("{label}\n{}", markdown::render(&plain(text))),
        Value::String(text) if is_prose(value) => format!("{label}\n{}", plain(text).trim_end()),
        Value::String(text) => format!("{label} {}", plain(text).trim_end()),
        _ if value.to_string().len() <= MAX_INLINE_BYTES => format!("{label} {}", escape_json(&value.to_string())),
        _ => format!("{label} {}", escape_json(&format!("{value:#}"))),
    }
}
