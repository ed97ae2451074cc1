//! Warnings for graphs that run, but likely not as they were meant.

use remit_api::WorkflowSpec;

use crate::{
    diagnostic::{Field, Findings},
    plan::Graph,
};

/// A node that is written after an if and its else needs, by default, only the else.
pub fn check(findings: &mut Findings, spec: &Field, workflow: &WorkflowSpec, graph: &Graph) {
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
