//! Warnings for graphs that run, but likely not as they were meant.

use remit_api::{WorkflowSpec, WorkspaceMode};

use crate::{
    diagnostic::{Field, Findings},
    kinds::{Kind, Staff},
    plan::Graph,
};

pub fn check(findings: &mut Findings, spec: &Field, workflow: &WorkflowSpec, graph: &Graph) {
    check_needs(findings, spec, workflow, graph);
    check_writers(findings, spec, workflow, graph);
}

/// A task only reads unless it says otherwise, so what it has changed would be dropped, and `ref` published.
fn check_writers(findings: &mut Findings, spec: &Field, workflow: &WorkflowSpec, graph: &Graph) {
    let mode = workflow.workspace.as_ref().and_then(|workspace| workspace.mode);
    let behaviours = || graph.nodes.iter().map(|node| node.kind.behaviour());
    let may_write = behaviours().any(|it| it.callee().is_some() || it.staff().is_some_and(Staff::may_write))
        || workflow.nodes.iter().flat_map(|node| &node.recovery).any(|rule| rule.repair.is_some());
    let publishes = graph.nodes.iter().any(|node| matches!(&node.kind, Kind::Effect(effect) if effect.publishes()));
    let has_task = behaviours().any(|it| it.staff().is_some());
    if matches!(mode, Some(WorkspaceMode::Branch | WorkspaceMode::Worktree)) && publishes && has_task && !may_write {
        let cause = "no node here may write, so none of their changes is published; give the task that \
            makes them `permissions: {git: {scope: Write}}`";
        findings.warn(&spec.key("workspace.mode"), cause);
    }
}

/// A node that is written after an if and its else needs, by default, only the else.
fn check_needs(findings: &mut Findings, spec: &Field, workflow: &WorkflowSpec, graph: &Graph) {
    let topology = &graph.topology;
    for (id, written) in workflow.nodes.iter().enumerate() {
        let &[need] = topology.needs(id) else { continue };
        if written.needs.is_some() || !topology.choosers(id).is_empty() {
            continue;
        }
        let is_passed_over = || !topology.certain(topology.parent(id), topology.none()).contains(id);
        if (written.always || follows_every_way(graph, need)) && is_passed_over() {
            let need = &graph.nodes[need].name;
            let cause =
                format!("needs only {need:?}, so it is skipped when a branch goes another way; give it `needs`");
            findings.warn(&spec.item("nodes", id), cause);
        }
    }
}

/// Whether `target` is the last of several nodes among which one branch chooses, all written one after the other.
fn follows_every_way(graph: &Graph, target: usize) -> bool {
    graph.topology.choosers(target).iter().any(|&chooser| {
        let is_target = |id: usize| graph.topology.choosers(id).contains(&chooser);
        target.checked_sub(1).is_some_and(is_target) && !(target + 1..graph.nodes.len()).any(is_target)
    })
}
