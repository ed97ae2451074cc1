//! The rules that keep work behind its gates.

use fixedbitset::FixedBitSet;
use remit_api::{OnFailure, WorkflowSpec};

use crate::{
    diagnostic::{Field, Findings},
    kinds::Kind,
    plan::Graph,
};

pub fn check(findings: &mut Findings, spec: &Field, graph: &Graph) {
    for (id, node) in graph.nodes.iter().enumerate() {
        let at = spec.item("nodes", id);
        for (index, &gate) in node.kind.behaviour().gates().iter().enumerate() {
            findings.accept(&at.key(node.kind.name()).item("requires", index), check_guard(graph, id, gate));
        }
        if let Some(revise) = node.kind.behaviour().revise() {
            let after = waiting_for(graph, id);
            let mut again = graph.topology.onward(revise.to);
            if let Some(early) = again.find(|&it| graph.nodes[it].summary.has_effect && !after.contains(it)) {
                let cause =
                    format!("would repeat the effect of {:?}; move that after this node", graph.nodes[early].name);
                findings.error(&at.key(node.kind.name()).key("revise.to"), cause);
            }
        }
    }
}

/// A run must not go on past a gate because what holds it, or leads to it, has failed or is switched off.
pub fn close_detours(findings: &mut Findings, spec: &Field, workflow: &WorkflowSpec, graph: &mut Graph) {
    for (id, written) in workflow.nodes.iter().enumerate() {
        let (at, is_on_the_way) = (spec.item("nodes", id), graph.leads_to_protected(id));
        let node = &mut graph.nodes[id];
        if is_on_the_way {
            let cause = "chooses the way to a required node or a gate, so";
            findings.require(node.kind.behaviour().is_enabled(), &at, format!("{cause} its role cannot be disabled"));
            let goes_on = written.on_failure == Some(OnFailure::Continue);
            findings.require(!goes_on, &at.key("onFailure"), format!("{cause} it cannot take Continue"));
        }
        // A loop may still say Continue, for its body to inherit.
        if node.on_failure == OnFailure::Continue && (is_on_the_way || node.summary.has_gate) {
            node.on_failure = OnFailure::Fail;
        }
    }
}

fn check_guard(graph: &Graph, effect: usize, gate: usize) -> Result<(), String> {
    let (topology, name) = (&graph.topology, &graph.nodes[gate].name);
    if !matches!(graph.nodes[gate].kind, Kind::Approval(_)) {
        return Err(format!("{name:?} is not an `approval`; only people can let an effect through"));
    }
    if graph.nodes[gate].when.is_some() {
        return Err(format!("the gate {name:?} has a `when`, so a path reaches the effect around it"));
    }
    let scope = topology.parent(gate);
    if scope.is_some_and(|id| matches!(graph.nodes[id].kind, Kind::Program(_))) {
        // Code has no paths to look at, so each call is checked as it is made.
        return Ok(());
    }
    let guarded = topology.lineage(effect).find(|&id| topology.parent(id) == scope).unwrap_or(effect);
    if !waiting_for(graph, gate).contains(guarded) {
        return Err(format!("a path reaches the effect around the gate {name:?}, without waiting for it"));
    }
    if !topology.certain(scope, implied_by(graph, guarded)).contains(gate) {
        return Err(format!("a path reaches the effect around the gate {name:?}, when a branch does not choose it"));
    }
    Ok(())
}

/// The nodes that cannot start before `gate` has ended.
fn waiting_for(graph: &Graph, gate: usize) -> FixedBitSet {
    let mut waiting = graph.topology.none();
    for id in graph.topology.onward(gate).filter(|&id| id != gate) {
        let needs = graph.topology.needs(id);
        let free = needs.iter().filter(|&&need| need != gate && !waiting.contains(need)).count();
        waiting.set(id, free < graph.nodes[id].kind.behaviour().quorum().unwrap_or(needs.len()));
    }
    waiting
}

/// The nodes that no branch has passed over, whenever `node` runs.
fn implied_by(graph: &Graph, node: usize) -> FixedBitSet {
    let topology = &graph.topology;
    let mut implied = vec![FixedBitSet::new(); graph.nodes.len()];
    for &id in topology.members(topology.parent(node)) {
        let choosers = topology.choosers(id);
        let ways = if choosers.is_empty() { topology.needs(id) } else { choosers };
        let shared = ways.iter().map(|&way| implied[way].clone()).reduce(|all, next| &all & &next);
        implied[id] = shared.unwrap_or_else(|| topology.none());
        implied[id].grow_and_insert(id);
    }
    implied.swap_remove(node)
}
