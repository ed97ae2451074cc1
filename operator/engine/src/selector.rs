//! The nodes that a run names in `skip`, `overrides` and `retryOf.from`.

use remit_api::NodePath;
use serde::{Deserialize, Serialize};

use crate::plan::Graph;

/// A declared node after the loops and subworkflows around it. A loop with an index stands for that iteration alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Selector(Vec<String>);

/// What a name that a user gave has been found to mean.
pub struct Located<'a> {
    pub graph: &'a Graph,
    pub id: usize,
    pub selector: Selector,
}

/// `each[2]` as `each` and `2]`.
fn split(step: &str) -> (&str, Option<&str>) {
    step.split_once('[').map_or((step, None), |(name, index)| (name, Some(index)))
}

fn covers(wanted: &str, step: &str) -> bool {
    wanted == step || wanted == split(step).0
}

impl Selector {
    /// Finds `review`, `verify.test` in a subworkflow, or `each[2].review`. Loops may be left out.
    pub fn locate<'a>(root: &'a Graph, text: &str) -> Result<Located<'a>, String> {
        let path = text.parse::<NodePath>().map_err(|error| error.to_string())?.split_helper().0;
        let (mut graph, mut steps, mut start, mut found) = (root, Vec::<String>::new(), 0, None::<usize>);
        for step in path.as_str().split('.') {
            if let Some(outer) = found.map(|id| &graph.nodes[id].kind).filter(|kind| !kind.has_members()) {
                let callee = outer.behaviour().callee();
                (graph, start) =
                    (callee.ok_or_else(|| format!("{:?} has no nodes inside it", steps.join(".")))?, steps.len());
            }
            let (name, index) = split(step);
            let id = graph.topology.find(name)?;
            let is_index = |index: &str| index.strip_suffix(']').is_some_and(|it| it.parse::<u32>().is_ok());
            if index.is_some_and(|index| !is_index(index) || !graph.nodes[id].kind.has_members()) {
                return Err(format!("{step:?} is not an iteration of a loop"));
            }
            let mut around: Vec<String> =
                graph.topology.lineage(id).skip(1).map(|id| graph.nodes[id].name.clone()).collect();
            around.reverse();
            let given = steps.len() - start;
            if given > around.len() || !around.iter().zip(&steps[start..]).all(|(name, step)| covers(name, step)) {
                return Err(format!("{name:?} is not inside {:?}", steps.join(".")));
            }
            steps.extend(around.into_iter().skip(given).chain([step.to_owned()]));
            found = Some(id);
        }
        found.map(|id| Located { graph, id, selector: Self(steps) }).ok_or_else(|| format!("there is no node {text:?}"))
    }

    /// Whether it names no node in particular.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it stands for one iteration of a loop, and not for a node.
    pub fn is_iteration(&self) -> bool {
        self.0.last().is_some_and(|step| split(step).1.is_some())
    }

    /// The declared names, outermost first.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|step| split(step).0.to_owned()).collect()
    }

    /// Whether `path` is an instance of this node.
    pub fn matches(&self, path: &NodePath) -> bool {
        let steps = path.as_str().split('.');
        steps.clone().count() == self.0.len() && self.0.iter().zip(steps).all(|(wanted, step)| covers(wanted, step))
    }

    /// Whether `path` is an instance of this node, lies inside one, or comes after one.
    pub fn reaches(&self, root: &Graph, path: &NodePath) -> bool {
        for ((wanted, step), (graph, id)) in self.0.iter().zip(path.as_str().split('.')).zip(root.along(path)) {
            if !covers(wanted, step) {
                return graph.topology.id(split(wanted).0).is_some_and(|start| graph.topology.precedes(start, id));
            }
        }
        !self.is_empty()
    }
}
