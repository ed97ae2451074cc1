//! Which declared nodes and edges the cases have reached. A workflow counts once, whoever calls it.

use std::collections::{BTreeMap, BTreeSet};

use remit_api::NodePath;
use remit_engine::{Edge, EdgeKind, Library, Outline, Plan, State};

#[derive(Default)]
pub struct Coverage(BTreeMap<String, Reached>);

/// Of one workflow, by the nodes' places in it.
#[derive(Default)]
struct Reached {
    nodes: BTreeSet<usize>,
    edges: BTreeSet<(usize, usize)>,
}

impl Coverage {
    /// Looks at an instance that has just changed. The end of the run is too late: a revision or a retry resets some.
    pub fn note(&mut self, plan: &Plan, state: &State, path: &NodePath) {
        let (own, None) = path.split_helper() else { return };
        let Ok((node, _)) = plan.outline_of(own.as_str()) else { return };
        let has_started = |path: &NodePath| state.node(path).is_some_and(|status| status.started_at.is_some());
        let scope: NodePath =
            path.as_str().rsplit_once('.').and_then(|(scope, _)| scope.parse().ok()).unwrap_or_default();
        let is_taken = |edge: &Edge| {
            let from = scope.child(&edge.from.spec().name);
            match edge.kind {
                EdgeKind::Need => has_started(path) && has_started(&from),
                EdgeKind::Choice => state.chosen_by(&from).contains(&node.spec().name),
                EdgeKind::Gate => has_started(path),
                EdgeKind::Revise => state.revisions_by(path) > 0,
            }
        };
        let reached = self.0.entry(node.workflow().to_owned()).or_default();
        reached.nodes.extend(has_started(path).then_some(node.index()));
        reached.edges.extend(node.edges().iter().filter(|edge| is_taken(edge)).map(ends));
    }

    /// A line for each workflow in `library`, and under it what no case has reached.
    pub fn describe<'p>(&self, plans: impl Iterator<Item = &'p Plan>, library: &Library) -> String {
        let mut declared: BTreeMap<&str, BTreeMap<usize, Outline>> = BTreeMap::new();
        let mut pending: Vec<Outline> = plans.flat_map(Plan::outline).collect();
        while let Some(node) = pending.pop() {
            if declared.entry(node.workflow()).or_default().insert(node.index(), node).is_none() {
                pending.extend(node.members());
            }
        }
        let nothing = Reached::default();
        let workflows = library.workflows.keys().flat_map(|name| match declared.get(name.as_str()) {
            Some(nodes) => self.0.get(name).unwrap_or(&nothing).describe(name, nodes),
            None => vec![format!("  {name}: no test")],
        });
        ["Coverage".to_owned()].into_iter().chain(workflows).collect::<Vec<_>>().join("\n")
    }
}

impl Reached {
    fn describe(&self, workflow: &str, nodes: &BTreeMap<usize, Outline>) -> Vec<String> {
        let edges: Vec<Edge> = nodes.values().flat_map(|node| node.edges()).collect();
        let missed_nodes = nodes.values().filter(|node| !self.nodes.contains(&node.index()));
        let missed_edges = edges.iter().filter(|edge| !self.edges.contains(&ends(edge))).map(|edge| {
            let how = if edge.kind == EdgeKind::Revise { " (revise)" } else { "" };
            format!("{} → {}{how}", edge.from.spec().name, edge.to.spec().name)
        });
        let missed = missed_nodes.map(|node| node.spec().name.clone()).chain(missed_edges);
        let (of_nodes, of_edges) = ((self.nodes.len(), nodes.len()), (self.edges.len(), edges.len()));
        let summary = format!("  {workflow}: {}/{} nodes, {}/{} edges", of_nodes.0, of_nodes.1, of_edges.0, of_edges.1);
        [summary].into_iter().chain(missed.map(|it| format!("    not reached: {it}"))).collect()
    }
}

fn ends(edge: &Edge) -> (usize, usize) {
    (edge.from.index(), edge.to.index())
}
