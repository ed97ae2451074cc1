//! A plan's shape, for the page to lay out.

use macro_rules_attribute::apply;
use remit_client::picture::{self, Arrow, Shape};
use remit_engine::{EdgeKind, Plan};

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
    name: String,
    /// As a manifest writes it.
    kind: &'static str,
    form: Form,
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
    from: String,
    to: String,
    kind: Way,
    /// When it is taken.
    label: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Form {
    Work,
    Choice,
    Gate,
    Effect,
    Plumbing,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Way {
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

fn node(Shape { name, kind, form, notes, members, arrows, .. }: Shape) -> GraphNode {
    let form = match form {
        picture::Form::Work => Form::Work,
        picture::Form::Choice => Form::Choice,
        picture::Form::Gate => Form::Gate,
        picture::Form::Effect => Form::Effect,
        picture::Form::Plumbing => Form::Plumbing,
    };
    let (members, edges) = (members.into_iter().map(node).collect(), arrows.into_iter().map(edge).collect());
    GraphNode { name, kind, form, notes, members, edges }
}

fn edge(Arrow { from, to, kind, label, .. }: Arrow) -> GraphEdge {
    let kind = match kind {
        EdgeKind::Need => Way::Need,
        EdgeKind::Choice => Way::Choice,
        EdgeKind::Gate => Way::Gate,
        EdgeKind::Revise => Way::Revise,
    };
    GraphEdge { from: from.name, to: to.name, kind, label }
}
