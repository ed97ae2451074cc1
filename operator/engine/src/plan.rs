//! A compiled workflow, with all that it names.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use remit_api::{Approvers, Digest, Duration, Envelope, NodePath, Notify, OnFailure, Placement, TopUp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Diagnostic, Library, Reference,
    compile::{Compiler, Cost, Topology},
    expr::Expr,
    format,
    kinds::Kind,
    run::{Desk, RecoveryRule, Workspace},
    schema::{InputSchema, Violation},
};

const VERSION: u32 = 1;

/// What a run is pinned to. It is stored as the definitions themselves, and compiled again when it is opened.
#[derive(Debug)]
pub struct Plan {
    subject: Reference,
    stored: Box<[u8]>,
    /// Read from `stored` if it is asked for, as it takes many times the room.
    library: OnceLock<Library>,
    digest: Digest,
    pub(crate) root: Arc<Graph>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Source {
    version: u32,
    root: Reference,
    library: Library,
}

/// Stored bytes that are not a plan which this release can run.
#[derive(Debug, thiserror::Error)]
#[error("the stored plan cannot be read: {0}")]
pub struct UnreadablePlan(String);

impl Plan {
    /// Compiles a workflow, or a role to run alone. An error holds only the diagnostics that block.
    pub fn compile(root: &Reference, library: &Library) -> Result<Self, Vec<Diagnostic>> {
        let mut compiler = Compiler::new(library);
        let graph = compiler.root(root);
        let blocking: Vec<Diagnostic> = compiler.findings.0.into_iter().filter(Diagnostic::blocks).collect();
        let graph = graph.filter(|_| blocking.is_empty()).ok_or(blocking)?;
        let mut json =
            serde_json::json!(Source { version: VERSION, root: root.clone(), library: library.trimmed_to(root) });
        json.sort_all_objects();
        Ok(Self::new(root.clone(), json.to_string().as_bytes(), graph))
    }

    fn new(subject: Reference, stored: &[u8], root: Arc<Graph>) -> Self {
        Self { subject, stored: stored.into(), library: OnceLock::new(), digest: Digest::of(stored), root }
    }

    /// Reads what [`Self::to_bytes`] wrote. Rules that came after the plan was made do not count against it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, UnreadablePlan> {
        let source: Source = format::read(VERSION, bytes).map_err(|error| UnreadablePlan(error.to_string()))?;
        let root = Compiler::new(&source.library).root(&source.root);
        let root = root.ok_or_else(|| UnreadablePlan("it does not compile".to_owned()))?;
        Ok(Self::new(source.root, bytes, root))
    }

    /// The stored form, whose digest is [`Self::digest`].
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stored.to_vec()
    }

    /// Its name in the store, and its revision in a Workflow's status.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What it runs.
    pub fn subject(&self) -> &Reference {
        &self.subject
    }

    /// The definitions that it was compiled from.
    pub fn library(&self) -> &Library {
        self.library
            .get_or_init(|| serde_json::from_slice(&self.stored).map(|it: Source| it.library).unwrap_or_default())
    }
}

/// One workflow.
#[derive(Debug)]
pub(crate) struct Graph {
    pub name: String,
    /// In the order declared. A node's place here is its id.
    pub nodes: Vec<Node>,
    pub topology: Topology,
    /// Whether this is a role run alone, whose one node receives the run's input.
    pub solo: bool,
    pub input_schema: Option<InputSchema>,
    pub envelope: Option<Envelope>,
    pub top_up: Option<TopUp>,
    pub workspace: Option<Workspace>,
    pub placement: Option<Placement>,
    pub desk: Option<Desk>,
    /// The names in its pool, and in its subworkflows'.
    pub candidates: BTreeSet<String>,
    pub outputs: BTreeMap<String, Expr>,
    pub verdict: Option<Expr>,
    pub reviewers: Option<Approvers>,
    pub notify: Vec<Notify>,
    pub summary: Summary,
    pub cheapest: Cost,
    /// The `always` nodes that are sure to run, with what each needs.
    pub clean_up: Vec<(usize, Cost)>,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub name: String,
    pub when: Option<Expr>,
    pub with: BTreeMap<String, Expr>,
    pub on_failure: OnFailure,
    pub recovery: Vec<RecoveryRule>,
    pub required: bool,
    pub always: bool,
    pub timeout: Option<Duration>,
    pub placement: Option<Placement>,
    pub reuse_within: Option<Duration>,
    pub summary: Summary,
    pub kind: Kind,
}

/// What holds of a node or a workflow, with all that is inside it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// Levels of workflows, its own included.
    pub depth: u64,
    /// Levels of loops and subworkflows.
    pub nesting: u32,
    /// The most iterations that can be open around any one node.
    pub width: u32,
    /// It is or holds a required node or a gate, and so cannot be skipped.
    pub protected: bool,
    pub has_gate: bool,
    pub has_effect: bool,
}

impl Summary {
    /// A node with nothing inside.
    pub const NODE: Self =
        Self { depth: 1, nesting: 0, width: 1, protected: false, has_gate: false, has_effect: false };

    pub fn and(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            nesting: self.nesting.max(other.nesting),
            width: self.width.max(other.width),
            protected: self.protected || other.protected,
            has_gate: self.has_gate || other.has_gate,
            has_effect: self.has_effect || other.has_effect,
        }
    }
}

impl Graph {
    /// Fills in the defaults of `input`, and checks it.
    pub fn admit(&self, input: &mut Value) -> Result<(), Violation> {
        self.input_schema.as_ref().map_or(Ok(()), |schema| schema.admit(input))
    }

    /// Whether a required node or a gate runs only if the node `id` chooses the way to it.
    pub fn leads_to_protected(&self, id: usize) -> bool {
        let topology = &self.topology;
        if topology.options(id).is_empty() {
            return false;
        }
        let mut before = topology.none();
        before.extend(topology.members(topology.parent(id)).iter().copied().filter(|&it| !topology.precedes(id, it)));
        let anyway = topology.certain(topology.parent(id), before);
        topology.onward(id).any(|it| self.nodes[it].summary.protected && !anyway.contains(it))
    }

    /// Why neither a run nor a person may skip the node `id`, if so.
    pub fn why_unskippable(&self, id: usize) -> Option<&'static str> {
        if self.nodes[id].summary.protected {
            Some("is or holds a required node or a gate")
        } else {
            self.leads_to_protected(id).then_some("chooses the way to a required node or a gate")
        }
    }

    /// The declared nodes along an instance's path, outermost first.
    pub fn along(&self, path: &NodePath) -> impl Iterator<Item = (&Self, usize)> {
        path.names().scan(self, |graph, name| {
            let (own, id) = (*graph, graph.topology.id(name)?);
            *graph = own.nodes[id].kind.behaviour().callee().unwrap_or(own);
            Some((own, id))
        })
    }
}
