//! What a drawing shows, whatever its notation. Each label is one short line that is safe for a terminal.

pub mod tree;

use anyhow::{Context, Result};
use remit_api::{Approval, Delay, Effect, Fuse, Join, JoinMode, Loop, Node, OnFailure, Wait, clip};
use remit_engine::{Edge, EdgeKind, Outline, Plan};

use crate::text;

/// A subworkflow is drawn at each call, so a few small workflows can make a vast picture.
const MAX_SHAPES: usize = 20_000;
const MAX_LABEL_BYTES: usize = 100;

/// One node.
pub struct Shape {
    /// Made of digits and `_` after an `n`, so that no name can clash with a notation's keywords.
    pub id: String,
    /// The node's name.
    pub name: String,
    /// As a manifest writes it.
    pub kind: &'static str,
    /// How to draw it.
    pub form: Form,
    /// What it does, and then each further thing worth knowing.
    pub notes: Vec<String>,
    /// What is inside a loop or a subworkflow.
    pub members: Vec<Shape>,
    /// The edges that it waits on, and the one along which it may send work back.
    pub arrows: Vec<Arrow>,
}

/// A family of kinds that are drawn alike.
#[derive(Clone, Copy)]
pub enum Form {
    /// It runs a worker.
    Work,
    /// It chooses a way.
    Choice,
    /// It waits for approval.
    Gate,
    /// It changes the world outside.
    Effect,
    /// Any other.
    Plumbing,
}

/// One edge.
pub struct Arrow {
    /// Where it starts.
    pub from: End,
    /// Where it leads.
    pub to: End,
    /// What it means.
    pub kind: EdgeKind,
    /// Whether it sends work back.
    pub is_back: bool,
    /// When it is taken.
    pub label: Option<String>,
}

/// One end of an arrow.
pub struct End {
    /// The id of a shape.
    pub id: String,
    /// Its name.
    pub name: String,
}

/// The top-level nodes of a plan.
pub fn of(plan: &Plan) -> Result<Vec<Shape>> {
    let mut room = MAX_SHAPES;
    shapes(plan.outline(), "n", &mut room)
}

/// `shapes` and all that is inside them.
pub fn flatten(shapes: &[Shape]) -> Vec<&Shape> {
    shapes.iter().flat_map(|shape| [shape].into_iter().chain(flatten(&shape.members))).collect()
}

/// `prefix` sets this call of the workflow apart from any other.
fn shapes(nodes: Vec<Outline>, prefix: &str, room: &mut usize) -> Result<Vec<Shape>> {
    let end = |node: Outline| End { id: format!("{prefix}{}", node.index()), name: node.spec().name.clone() };
    let arrow = |edge: &Edge| Arrow {
        from: end(edge.from),
        to: end(edge.to),
        kind: edge.kind,
        is_back: edge.kind == EdgeKind::Revise,
        label: label(edge).as_deref().map(short),
    };
    let shape = |node: Outline| {
        *room = room.checked_sub(1).with_context(|| {
            format!("with its subworkflows this has more than {MAX_SHAPES} nodes; draw one of them with --workflow")
        })?;
        let End { id, name } = end(node);
        let inner = if node.spec().subworkflow.is_some() { format!("{id}_") } else { prefix.to_owned() };
        let members = shapes(node.members(), &inner, room)?;
        let arrows = node.edges().iter().map(arrow).collect();
        Ok(Shape { id, name, kind: node.kind(), form: form(node), notes: notes(node), members, arrows })
    };
    nodes.into_iter().map(shape).collect()
}

fn short(label: &str) -> String {
    clip(&text::one_line(label), MAX_LABEL_BYTES)
}

fn form(node: Outline) -> Form {
    match node.spec() {
        Node { branch: Some(_), .. } | Node { supervisor: Some(_), .. } => Form::Choice,
        Node { approval: Some(_), .. } => Form::Gate,
        Node { effect: Some(_), .. } => Form::Effect,
        _ if node.runs_worker() => Form::Work,
        _ => Form::Plumbing,
    }
}

fn label(Edge { from, to, kind }: &Edge) -> Option<String> {
    let (from, target) = (from.spec(), &to.spec().name);
    match (kind, &from.branch) {
        (EdgeKind::Need, _) => from.approval.as_ref().map(|_| "approved".to_owned()),
        (EdgeKind::Gate, _) => Some("approval required".to_owned()),
        (EdgeKind::Choice, None) => Some("chosen".to_owned()),
        (EdgeKind::Choice, Some(branch)) => {
            let cases = branch.cases.iter().filter(|case| case.to.contains(target));
            let tests = cases.filter_map(|case| case.when.as_deref().or(case.verdict.as_deref()));
            Some(tests.chain(branch.default.contains(target).then_some("otherwise")).collect::<Vec<_>>().join(", or "))
        }
        (EdgeKind::Revise, _) => {
            let by_gate = from.approval.as_ref().and_then(|gate| gate.revise.as_ref());
            let revise = by_gate.or_else(|| from.supervisor.as_ref()?.revise.as_ref())?;
            Some(format!("revise, at most {}", text::count(revise.max as usize, "time")))
        }
    }
}

fn notes(node: Outline) -> Vec<String> {
    let spec = node.spec();
    let what = subject(spec).map_or_else(|| node.kind().to_owned(), |subject| format!("{} {subject}", node.kind()));
    let helpers = spec.recovery.iter().flat_map(|rule| {
        let repair = rule.repair.iter().map(|it| format!("repaired by {}", it.role));
        repair.chain(rule.supervisor.iter().map(|it| format!("failures go to {}", it.role)))
    });
    let traits = [
        spec.when.as_ref().map(|when| format!("when {when}")),
        spec.always.then(|| "always runs".to_owned()),
        (spec.on_failure == Some(OnFailure::Continue)).then(|| "may fail".to_owned()),
    ];
    [what].into_iter().chain(traits.into_iter().flatten()).chain(helpers).map(|note| short(&note)).collect()
}

/// What follows the node's kind.
fn subject(node: &Node) -> Option<String> {
    match node {
        Node { agent: Some(agent), .. } => Some(agent.role.clone()),
        Node { supervisor: Some(supervisor), .. } => Some(supervisor.role.clone()),
        Node { subworkflow: Some(call), .. } => Some(call.workflow.clone()),
        Node { program: Some(program), .. } => Some(format!("version {}", program.version)),
        Node { branch: Some(branch), .. } => branch.judge.as_ref().map(|judge| format!("by {judge}")),
        Node { effect: Some(effect), .. } => Some(action(effect)),
        Node { repeat: Some(repeat), .. } => extent(repeat),
        Node { approval: Some(gate), .. } => approvers(gate),
        Node { join: Some(Join { quorum: Some(quorum), .. }), .. } => Some(format!("Quorum of {quorum}")),
        Node { join: Some(join), .. } => Some(join.mode.unwrap_or(JoinMode::All).to_string()),
        Node { fuse: Some(Fuse { rule: Some(rule), .. }), .. } => Some(rule.to_string()),
        Node { fuse: Some(fuse), .. } => fuse.role.as_ref().map(|role| format!("by {role}")),
        Node { delay: Some(Delay { until_from: Some(until), .. }), .. } => Some(format!("until {until}")),
        Node { delay: Some(delay), .. } => delay.duration.map(|it| it.to_string()).or(delay.duration_from.clone()),
        Node { wait: Some(Wait { object: Some(object), .. }), .. } => Some(format!("for {}", object.kind)),
        Node { wait: Some(_), .. } => Some("for a signal".to_owned()),
        _ => None,
    }
}

fn action(effect: &Effect) -> String {
    match effect {
        Effect { push: Some(push), .. } => format!("pushing {}", push.branch.as_deref().unwrap_or("a branch")),
        Effect { pull_request: Some(_), .. } => "opening a pull request".to_owned(),
        Effect { comment: Some(_), .. } => "posting a comment".to_owned(),
        Effect { checks: Some(_), .. } => "reading checks".to_owned(),
        Effect { merge: Some(_), .. } => "merging".to_owned(),
        Effect { pin: Some(_), .. } => "pinning a version".to_owned(),
        _ => format!("on {}", effect.allowed_hosts.join(", ")),
    }
}

fn extent(repeat: &Loop) -> Option<String> {
    let extent = match repeat {
        Loop { count: Some(count), .. } => text::count(*count as usize, "time"),
        Loop { count_from: Some(count), .. } => format!("{count} times"),
        Loop { over: Some(list), .. } => format!("over {list}"),
        Loop { until, max_iterations, .. } => {
            format!("up to {}, until {}", text::count((*max_iterations)? as usize, "time"), until.as_ref()?)
        }
    };
    Some(
        repeat.parallel.filter(|&width| width > 1).map_or(extent.clone(), |width| format!("{extent}, {width} at once")),
    )
}

fn approvers(gate: &Approval) -> Option<String> {
    let names = gate.approvers.as_ref().map(|it| [&it.users[..], &it.groups[..]].concat().join(", "));
    match (gate.min_approvals.filter(|&needed| needed > 1), names) {
        (Some(needed), Some(names)) => Some(format!("by {needed} of {names}")),
        (Some(needed), None) => Some(format!("by {needed} people")),
        (None, names) => names.map(|names| format!("by {names}")),
    }
}
