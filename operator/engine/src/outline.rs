//! A read-only view of a plan's shape, for tools that draw it or measure how much of it a run has reached.

use remit_api::Node;

use crate::{
    Library, Plan,
    plan::Graph,
    selector::{Located, Selector},
};

/// One declared node, with its edges as compiling has resolved them.
#[derive(Clone, Copy)]
pub struct Outline<'p> {
    library: &'p Library,
    graph: &'p Graph,
    specs: &'p [Node],
    id: usize,
}

/// A way from one node to another of the same workflow.
#[derive(Clone, Copy)]
pub struct Edge<'p> {
    /// Where it starts.
    pub from: Outline<'p>,
    /// Where it leads.
    pub to: Outline<'p>,
    /// What it means.
    pub kind: EdgeKind,
}

/// What an [`Edge`] means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EdgeKind {
    /// `to` needs `from`.
    Need,
    /// `from`, a branch or a supervisor, may choose `to`.
    Choice,
    /// `to`, an effect, requires the gate `from`.
    Gate,
    /// `from` may send the work back to `to`.
    Revise,
}

impl Plan {
    /// The top-level nodes, each after all that it needs. A role that runs alone declares none.
    pub fn outline(&self) -> Vec<Outline<'_>> {
        scope(self.library(), &self.root, None)
    }

    /// The node at a path such as `each[2].review`, in which loops may be left out, or why there is none.
    ///
    /// With it come the names that lead to it, as [`remit_api::NodePath::names`] gives them for its instances.
    pub fn outline_of(&self, path: &str) -> Result<(Outline<'_>, Vec<String>), String> {
        let Located { graph, id, selector } = Selector::locate(&self.root, path)?;
        let node = Outline::new(self.library(), graph, id).ok_or("a role that runs alone declares no nodes")?;
        Ok((node, selector.names()))
    }
}

fn scope<'p>(library: &'p Library, graph: &'p Graph, scope: Option<usize>) -> Vec<Outline<'p>> {
    graph.topology.members(scope).iter().filter_map(|&id| Outline::new(library, graph, id)).collect()
}

impl<'p> Outline<'p> {
    fn new(library: &'p Library, graph: &'p Graph, id: usize) -> Option<Self> {
        let workflow = library.workflows.get(&graph.name).filter(|_| !graph.solo)?;
        Some(Self { library, graph, specs: &workflow.nodes, id })
    }

    /// The workflow that declares it.
    pub fn workflow(self) -> &'p str {
        &self.graph.name
    }

    /// Its place in that workflow's `nodes`.
    pub fn index(self) -> usize {
        self.id
    }

    /// The node as it was written.
    pub fn spec(self) -> &'p Node {
        &self.specs[self.id]
    }

    /// Its kind, as a manifest writes it.
    pub fn kind(self) -> &'static str {
        self.graph.nodes[self.id].kind.name()
    }

    /// Whether it has attempts of its own.
    pub fn runs_worker(self) -> bool {
        self.graph.nodes[self.id].kind.behaviour().runs_worker()
    }

    /// The names of its outputs, if they are known before it runs.
    pub fn output_names(self) -> Option<Vec<&'p str>> {
        self.graph.nodes[self.id].kind.behaviour().output_names()
    }

    /// A loop's body, what a program may call or a subworkflow's top level, each node after all that it needs.
    pub fn members(self) -> Vec<Self> {
        match self.graph.nodes[self.id].kind.behaviour().callee() {
            Some(callee) => scope(self.library, callee, None),
            None => scope(self.library, self.graph, Some(self.id)),
        }
    }

    /// The edges that it waits on, and then the one along which it may send work back.
    pub fn edges(self) -> Vec<Edge<'p>> {
        let (topology, behaviour) = (&self.graph.topology, self.graph.nodes[self.id].kind.behaviour());
        let (needs, gates) = (topology.needs(self.id), behaviour.gates());
        let incoming = needs.iter().chain(gates.iter().filter(|gate| !needs.contains(gate))).map(|&id| {
            let kind = if topology.choosers(self.id).contains(&id) {
                EdgeKind::Choice
            } else if gates.contains(&id) {
                EdgeKind::Gate
            } else {
                EdgeKind::Need
            };
            Edge { from: Self { id, ..self }, to: self, kind }
        });
        let back =
            behaviour.revise().map(|it| Edge { from: self, to: Self { id: it.to, ..self }, kind: EdgeKind::Revise });
        incoming.chain(back).collect()
    }
}
