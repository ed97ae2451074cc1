//! A scope: the nodes of a workflow's top level, or of one iteration of a loop.

use remit_api::{Approvers, Failure, FailureClass, NodePath};
use serde_json::{Map, Value};

use super::{Site, draft::Draft, variables::Reader};
use crate::{compile::Position, kinds::Kind, plan::Graph, value::check_limits};

/// Where a scope lies in the run.
pub struct Frame<'f> {
    pub graph: &'f Graph,
    pub path: NodePath,
    /// The loop and the index, if this is an iteration; the program and the number, if it is a call.
    pub iteration: Option<(usize, u32)>,
    /// The scope around it, which for a subworkflow is its caller's.
    pub outer: Option<&'f Frame<'f>>,
}

/// What the scopes around a node ask of it.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub stop: Option<Stop>,
    /// It is or lies in an `always` node of a scope that is stopping, so nobody should be waited for.
    pub cleaning: bool,
    /// Its iteration has no place in its loop, so nothing may start.
    pub parked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    AfterCleanUp,
    Now,
}

/// How a node or a scope stands after a visit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Done,
    /// Waits on a dead letter, or on its needs.
    Stuck,
    Moving,
}

impl<'f> Frame<'f> {
    pub fn root(graph: &'f Graph) -> Self {
        Self { graph, path: NodePath::default(), iteration: None, outer: None }
    }

    pub fn scope(&self) -> Option<usize> {
        self.iteration.map(|(id, _)| id)
    }

    pub fn is_call(&self) -> bool {
        self.scope().is_some_and(|id| matches!(self.graph.nodes[id].kind, Kind::Program(_)))
    }

    /// What the program gave, if this is a call.
    pub fn call_input(&self, draft: &Draft) -> Option<Value> {
        self.is_call().then(|| draft.input(&self.path)["input"].clone())
    }

    pub fn chain(&self) -> impl Iterator<Item = &Frame<'f>> {
        std::iter::successors(Some(self), |frame| frame.outer)
    }

    /// Who sees to work that is stuck here. `None` is any person.
    pub fn reviewers(&self) -> Option<Approvers> {
        self.chain().find_map(|frame| frame.graph.reviewers.clone())
    }

    /// The top level of the workflow that this scope is part of.
    pub fn top(&self) -> &Self {
        self.chain().find(|frame| frame.iteration.is_none()).unwrap_or(self)
    }

    /// The instance of a node in this scope or in one around it, in the same workflow.
    pub fn path_of(&self, id: usize) -> NodePath {
        let scope = self.graph.topology.parent(id);
        self.chain().find(|frame| frame.scope() == scope).unwrap_or(self).path.child(&self.graph.nodes[id].name)
    }

    /// Visits each member. Unless the scope is stopping, the first that fails it ends the walk.
    pub fn walk(&self, draft: &mut Draft, mode: Mode) -> Result<Progress, Failure> {
        let mut progress = Progress::Done;
        for &id in self.graph.topology.members(self.scope()) {
            let mut site = Site::new(draft, self, id, mode);
            let own = site.visit();
            progress = progress.max(own);
            let instance = site.slot.get();
            if mode.stop.is_none()
                && instance.halts_scope
                && let Some(Failure { class, message }) = &instance.status.failure
            {
                // A loop's or subworkflow's message already starts with the path of the node in it that failed.
                let path = &site.slot.path;
                let is_named = message
                    .split_once(": ")
                    .and_then(|(it, _)| it.parse::<NodePath>().ok())
                    .is_some_and(|it| it.is_within(path));
                return Err(Failure::new(
                    *class,
                    if is_named { message.clone() } else { format!("{path}: {message}") },
                ));
            }
        }
        Ok(progress)
    }

    /// Stops the scope, and tells whether all of it has ended.
    pub fn stop(&self, draft: &mut Draft, mode: Mode) -> bool {
        let mode = Mode { stop: mode.stop.or(Some(Stop::AfterCleanUp)), parked: false, ..mode };
        self.walk(draft, mode) == Ok(Progress::Done)
    }

    /// Reads expressions at the scope's end.
    pub fn reader<'r>(&'r self, draft: &'r Draft<'r>) -> Reader<'r> {
        Reader::new(draft, self, Position { scope: self.scope(), node: None })
    }

    /// The verdict and outputs of a workflow whose nodes have all ended.
    pub fn conclude(&self, draft: &Draft) -> Result<(Option<String>, Map<String, Value>), Failure> {
        let reader = self.reader(draft);
        let verdict = self.graph.verdict.as_ref().map(|expr| reader.optional_text(expr)).transpose()?.flatten();
        if verdict.as_ref().is_some_and(|verdict| verdict.len() > 63) {
            return Err(Failure::new(FailureClass::Logic, "verdict: is longer than 63 bytes"));
        }
        Ok((verdict, reader.fields("outputs", &self.graph.outputs)?))
    }
}

/// Refuses a map, called `name`, that is too large to keep.
pub fn within_limits(name: &str, fields: Map<String, Value>) -> Result<Map<String, Value>, Failure> {
    let mut whole = Value::Object(fields);
    check_limits(&whole).map_err(|cause| Failure::new(FailureClass::Logic, format!("{name} {cause}")))?;
    Ok(whole.as_object_mut().map(std::mem::take).unwrap_or_default())
}
