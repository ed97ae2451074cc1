//! Why a run or a node is where it is, as labelled facts.

use std::fmt::{self, Display};

use jiff::Timestamp;
use remit_api::{
    AgentConfig, Approvers, CapabilityStatus, CostBasis, DecisionRecord, Measurement, NodeStatus, Phase, Route,
    RunReason, SkipReason, WaitReason, Waiting, WorkflowRunStatus, clip,
};

use super::{count, one_line, plain, report, table};

const ANYONE: &str = "anyone who may create Decisions";
const MAX_LIST_BYTES: usize = 200;

/// A title, with facts in two columns below it.
pub struct Section {
    title: String,
    facts: Vec<(&'static str, Vec<String>)>,
}

impl Section {
    pub fn new(title: String) -> Self {
        Self { title, facts: Vec::new() }
    }

    /// Adds a fact, unless it has no lines.
    pub fn fact(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts: Vec<_> = lines.into_iter().map(|text| plain(text.as_ref())).collect();
        self.facts.push((label, texts.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()));
    }
}

impl Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", console::style(&self.title).bold())?;
        for (label, lines) in &self.facts {
            for (index, line) in lines.iter().enumerate() {
                write!(f, "\n  {:<11}{line}", if index == 0 { label } else { "" })?;
            }
        }
        Ok(())
    }
}

/// Adds what status says of the run as a whole.
pub fn of_run(section: &mut Section, status: &WorkflowRunStatus) {
    section.fact("Why", status.reason.map(run_cause));
    let unreached = status.nodes.iter().filter(|node| node.skip_reason == Some(SkipReason::RunEnded));
    let unreached: Vec<_> = unreached.map(|node| node.name.as_str()).collect();
    section.fact("Never ran", [clip(&unreached.join(", "), MAX_LIST_BYTES)]);
    let waits_for_room = status
        .nodes
        .iter()
        .filter_map(|node| node.waiting.as_ref())
        .any(|waiting| matches!(waiting.reason, WaitReason::TopUp | WaitReason::Capacity));
    if waits_for_room || status.reason == Some(RunReason::EnvelopeExceeded) {
        section.fact("Envelope", envelope_use(status));
    }
}

fn run_cause(reason: RunReason) -> &'static str {
    match reason {
        RunReason::MissingReference => "It names a Workflow, role or run that is not there.",
        RunReason::Invalid => "Its definitions, input or envelope are refused.",
        RunReason::Suspended => "It is suspended: nothing new starts until it is resumed.",
        RunReason::NodeFailed => "A node failed, and nothing recovered it.",
        RunReason::Rejected => "A person rejected it.",
        RunReason::ApprovalTimedOut => "Nobody decided in time.",
        RunReason::EnvelopeExceeded => "A limit of its envelope ran out.",
        RunReason::OutputsFailed => {
            "Its nodes ended, but the workflow's `outputs` or `verdict` could not be worked out."
        }
        RunReason::Cancelled => "Somebody cancelled it.",
        RunReason::Restored => "It came from a backup, and cannot go on from there.",
    }
}

fn envelope_use(status: &WorkflowRunStatus) -> Vec<String> {
    fn share(name: &str, used: impl Display, limit: Option<impl Display>) -> Option<String> {
        Some(format!("{name}: {used} of {}", limit?))
    }
    let (used, limits) = (status.usage.clone().unwrap_or_default(), status.envelope.clone().unwrap_or_default());
    let shares = [
        share("maxNodeExecutions", used.node_executions, limits.max_node_executions),
        share("maxAgentAssignments", used.agent_assignments, limits.max_agent_assignments),
        share("maxRecoveries", used.recoveries, limits.max_recoveries),
        share("maxSessions", used.sessions, limits.max_sessions),
        share("maxTokens", used.tokens.saturating_add(used.reserved_tokens), limits.max_tokens),
        share("maxCostUsd", used.cost_usd.saturating_add(used.reserved_usd), limits.max_cost_usd),
        share("maxElapsed", table::elapsed(status.started_at, status.finished_at), limits.max_elapsed),
    ];
    shares.into_iter().flatten().collect()
}

pub fn of_node(node: &NodeStatus, run: &WorkflowRunStatus) -> Section {
    let (attempt, scopes) = if report::is_program(node) { ("activation", "Calls") } else { ("attempt", "Iterations") };
    let attempts =
        if node.attempts > 1 { format!(", {}", count(node.attempts as usize, attempt)) } else { String::new() };
    let mut section = Section::new(format!("{} {}{attempts}", node.name, node.phase));
    section.fact("Why", node_cause(node, run));
    section.fact("Failure", node.failure.iter().map(ToString::to_string));
    if let Some(route) = &node.routing {
        of_route(&mut section, route);
    }
    section.fact("Runner", &node.runner);
    section.fact("Kept there", [node.kept.join(", ")]);
    section.fact("Verdict", &node.verdict);
    section.fact("Not met", node.criteria.iter().filter(|it| !it.passed).map(|it| &it.name));
    let files = node.changed_files.map(|files| format!(", with {files} changed")).unwrap_or_default();
    section.fact("Commit", node.commit.iter().map(|commit| format!("{commit}{files}")));
    section.fact("Hooks", node.agent_config.map(agent_config));
    section.fact("Requires", node.capabilities.iter().map(capability));
    section
        .fact("Cost", node.cost_usd.zip(node.cost_basis).map(|(cost, basis)| format!("${cost}, {}", grounds(basis))));
    section.fact(scopes, node.iterations.iter().map(|it| format!("{} of {} have ended", it.finished, it.total)));
    section.fact(
        "Checkpoint",
        node.checkpoint.iter().map(|it| format!("{}reused: {}", if it.reused { "" } else { "not " }, it.message)),
    );
    let moves = run.supervision.iter().filter(|it| it.node == node.name);
    section.fact("Supervisor", moves.map(|it| one_line(&format!("{} by {}: {}", it.made, it.role, it.reason))));
    section.fact("Decisions", node.decisions.iter().map(decision));
    if let Some(waiting) = &node.waiting {
        of_wait(&mut section, waiting);
    }
    section
}

fn of_route(section: &mut Section, route: &Route) {
    let candidate = route.candidate.as_deref().unwrap_or("a worker outside the pool");
    section.fact("Routed", [format!("to {candidate}: {}", route.message)]);
    section.fact("Shadow", route.shadow.iter().map(|it| format!("the results so far favour {it}")));
    section.fact("Fallback", [&route.fallback]);
    section.fact("Snapshot", route.snapshot_age_days.map(|days| format!("{} old", count(days as usize, "day"))));
    section.fact("Evidence", route.evidence.iter().map(measurement));
}

fn measurement(Measurement { candidate, from_snapshot, results, accepted, cost_usd, latency }: &Measurement) -> String {
    let cost = cost_usd.map_or("cost unknown".to_owned(), |cost| format!("${cost} each"));
    let latency = latency.map_or("time unknown".to_owned(), |latency| format!("{latency} each"));
    let source = if *from_snapshot { "the snapshot" } else { "this namespace" };
    format!("{candidate}: {accepted} of {results} accepted, {cost}, {latency}, in {source}")
}

fn agent_config(AgentConfig { digest, trusted }: AgentConfig) -> String {
    if trusted {
        return format!("The repository's agent configuration is trusted, as {digest}.");
    }
    format!(
        "The repository's agent configuration was quarantined. The log lists it.\nTo let it run, add {digest} to workspace.trustedConfig."
    )
}

fn capability(CapabilityStatus { name, available, permitted, evidenced_at }: &CapabilityStatus) -> String {
    let available = available.map_or("not checkable", |it| if it { "available" } else { "not available" });
    let age = evidenced_at.map(|seen| format!("evidenced {} ago", table::elapsed(Some(seen), None)));
    let permitted = if *permitted { "permitted" } else { "denied" };
    format!("{name}: {available}, {permitted}, {}", age.as_deref().unwrap_or("never evidenced"))
}

fn grounds(basis: CostBasis) -> &'static str {
    match basis {
        CostBasis::Metered => "metered",
        CostBasis::Reserved => "with a whole budget charged for use that is unknown",
        CostBasis::Reported => "only as the agent reported it",
    }
}

fn node_cause(node: &NodeStatus, run: &WorkflowRunStatus) -> Option<String> {
    if let Some(waiting) = &node.waiting {
        return Some(wait(waiting));
    }
    let cause = match node.phase {
        Phase::Skipped => skip_cause(node.skip_reason?),
        Phase::Queued => "It has not started, since a node that it needs has not ended.",
        Phase::Cancelled => "It was stopped when its run, loop, subworkflow or program ended.",
        Phase::Failed if run.phase == Phase::Succeeded => "The run went on without it, as under `onFailure: Continue`.",
        _ => return None,
    };
    Some(cause.to_owned())
}

/// With a line for each Runner, if it names several.
pub fn wait(waiting: &Waiting) -> String {
    let mut lines: Vec<_> = report::clauses(waiting).into_iter().map(one_line).collect();
    if let [first, _, ..] = &mut lines[..] {
        *first = first.replacen(": ", ":\n  ", 1);
    }
    format!("It waits for {}", lines.join("\n  "))
}

fn skip_cause(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::ConditionFalse => "Its `when` was false. What follows it still runs.",
        SkipReason::RoleDisabled => "Its role has `enabled: false`. What follows it still runs.",
        SkipReason::NotChosen => "A branch or a supervisor went another way.",
        SkipReason::SkippedByRun => "The run's `skip` names it.",
        SkipReason::SkippedByDecision => "It failed, and a person chose to go on without it.",
        SkipReason::GateNotApproved => "A gate that this effect requires was not approved.",
        SkipReason::RunEnded => "Its run, loop or subworkflow ended before its turn came.",
    }
}

fn of_wait(section: &mut Section, waiting: &Waiting) {
    section.fact("Shows", report::subject(waiting));
    // These messages name their people already.
    if !waiting.actions.is_empty()
        && !matches!(waiting.reason, WaitReason::Approval | WaitReason::Question | WaitReason::Escalation)
    {
        section.fact("Who", [waiting.approvers.as_ref().and_then(people).unwrap_or_else(|| ANYONE.to_owned())]);
    }
    section.fact("Deadline", waiting.deadline.map(deadline));
}

fn people(approvers: &Approvers) -> Option<String> {
    let groups = approvers.groups.iter().map(|group| format!("the group {group}"));
    approvers.users.iter().cloned().chain(groups).reduce(|all, next| format!("{all}, {next}"))
}

fn deadline(time: Timestamp) -> String {
    let now = Timestamp::now();
    if time <= now {
        return format!("{time:.0}, which has passed");
    }
    format!("{time:.0}, in {}", table::elapsed(Some(now), Some(time)))
}

fn decision(record: &DecisionRecord) -> String {
    let trust = if record.authenticated { "" } else { " (unauthenticated)" };
    let comment = record.comment.as_ref().map(|comment| format!(": {comment}")).unwrap_or_default();
    one_line(&format!("{} by {}{trust} at {:.0}{comment}", record.action, record.by, record.time))
}
