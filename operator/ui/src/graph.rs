//! A plan's shape, for the page to lay out.

use macro_rules_attribute::apply;
use remit_client::picture::{self, Arrow, Shape};
use remit_engine::Plan;

use crate::{Reason, Result};

/// A workflow, with all that is inside it.
#[apply(view)]
pub struct Graph {
    /// The top-level nodes, each after all that it needs. A role that runs alone has none.
    pub nodes: Vec<GraphNode>,
}

/// One declared node.
#[apply(view)]
pub struct GraphNode {
    /// Its name within its workflow.
    name: String,
    /// As a manifest writes it.
    kind: &'static str,
    /// What it does, and then each further thing worth knowing.
    notes: Vec<String>,
    /// A loop's body, or a subworkflow's top level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<GraphNode>,
    /// The edges that it waits on, and the one along which it may send work back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edges: Vec<GraphEdge>,
}

/// A way between two nodes of one workflow, by their names.
#[apply(view)]
pub struct GraphEdge {
    /// Where it starts.
    from: String,
    /// Where it leads.
    to: String,
    /// Why.
    kind: EdgeKind,
    /// When it is taken.
    label: Option<String>,
}

/// Why one node leads to another.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EdgeKind {
    Need,
    Choice,
    Gate,
    Revise,
}

impl Graph {
    pub fn of(plan: &Plan) -> Result<Self> {
        let shapes = picture::of(plan).map_err(|error| Reason::Invalid.because(error))?;
        Ok(Self { nodes: shapes.into_iter().map(node).collect() })
    }
}

fn node(Shape { name, kind, notes, members, arrows, .. }: Shape) -> GraphNode {
    let (members, edges) = (members.into_iter().map(node).collect(), arrows.into_iter().map(edge).collect());
    GraphNode { name, kind, notes, members, edges }
}

fn edge(Arrow { from, to, kind, label, .. }: Arrow) -> GraphEdge {
    let kind = match kind {
        remit_engine::EdgeKind::Need => EdgeKind::Need,
        remit_engine::EdgeKind::Choice => EdgeKind::Choice,
        remit_engine::EdgeKind::Gate => EdgeKind::Gate,
        remit_engine::EdgeKind::Revise => EdgeKind::Revise,
    };
    GraphEdge { from: from.name, to: to.name, kind, label }
}
