//! What expressions see.

use std::{cell::Cell, collections::BTreeMap};

use remit_api::{DecisionRecord, Failure, NodePath, Phase};
use serde_json::{Map, Value, json};

use super::{
    Frame, Held,
    draft::Draft,
    instance::{Instance, Revision},
    scope::within_limits,
};
use crate::{
    compile::Position,
    expr::{Demand, Expr},
};

pub const NODE: &[&str] = &["phase", "verdict", "outputs", "failure"];
pub const RUN: &[&str] = &["name", "namespace", "uid", "workflow", "startedAt"];
pub const ITERATION: &[&str] = &["index", "item", "previous"];
pub const REVISION: &[&str] = &["count", "comment", "by"];

/// The most stored output that one reader may fetch.
const MAX_LOADED_BYTES: u64 = 128 << 20;

/// Evaluates expressions at one position of a run.
pub struct Reader<'r> {
    draft: &'r Draft<'r>,
    frame: &'r Frame<'r>,
    position: Position,
    extra: Option<(&'r str, &'r Value)>,
    loaded: Cell<u64>,
}

impl<'r> Reader<'r> {
    pub fn new(draft: &'r Draft<'r>, frame: &'r Frame<'r>, position: Position) -> Self {
        Self { draft, frame, position, extra: None, loaded: Cell::new(0) }
    }

    /// Adds one variable.
    pub fn seeing(self, name: &'r str, value: &'r Value) -> Self {
        Self { extra: Some((name, value)), ..self }
    }

    pub fn value(&self, expr: &Expr) -> Result<Value, Failure> {
        self.draft.exert();
        let value = expr.eval(&self.draft.effort, |name, demand| self.variable(name, demand));
        if self.loaded.get() > MAX_LOADED_BYTES {
            return Err(expr.failure("reads more than 128 MiB of outputs; pass large ones as files"));
        }
        value
    }

    pub fn truth(&self, expr: &Expr) -> Result<bool, Failure> {
        let value = self.value(expr)?;
        value.as_bool().ok_or_else(|| expr.mismatch(&value, "a boolean"))
    }

    pub fn text(&self, expr: &Expr) -> Result<String, Failure> {
        match self.value(expr)? {
            Value::String(text) => Ok(text),
            other => Err(expr.mismatch(&other, "a string")),
        }
    }

    /// Null and the empty string give `None`.
    pub fn optional_text(&self, expr: &Expr) -> Result<Option<String>, Failure> {
        match self.value(expr)? {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text).filter(|text| !text.is_empty())),
            other => Err(expr.mismatch(&other, "a string")),
        }
    }

    /// A map, called `name`, of expressions' values.
    pub fn fields(&self, name: &str, exprs: &BTreeMap<String, Expr>) -> Result<Map<String, Value>, Failure> {
        let fields = exprs.iter().map(|(key, expr)| Ok((key.clone(), self.value(expr)?)));
        within_limits(name, fields.collect::<Result<_, Failure>>()?)
    }

    fn variable(&self, name: &str, demand: &Demand) -> Value {
        let graph = self.frame.graph;
        match (name, self.extra) {
            (_, Some((extra, value))) if extra == name => demand.pick(value),
            ("input", _) => demand.pick(&self.draft.input(&self.frame.top().path)),
            ("run", _) => {
                let header = self.draft.header;
                let (run, workflow) = (&header.run, &self.draft.plan.root.name);
                json!({
                    "name": run.name, "namespace": run.namespace, "uid": run.uid,
                    "workflow": workflow, "startedAt": header.started_at,
                })
            }
            ("revision", _) => json!(self.revision().cloned().unwrap_or_default()),
            ("nodes", _) => self.nodes(graph.topology.visible(self.position), demand, |id| self.frame.path_of(id)),
            ("call", _) => demand.pick(&self.frame.call_input(self.draft).unwrap_or_default()),
            ("iteration", _) => self.iteration(self.frame, demand),
            ("loops", _) => {
                let loops = self.frame.chain().map_while(|frame| Some((&graph.nodes[frame.scope()?].name, frame)));
                loops.filter_map(|(name, frame)| Some((name, self.iteration(frame, demand.of(name)?)))).collect()
            }
            _ => Value::Null,
        }
    }

    /// The revision that sent back this node, or else the nearest loop or subworkflow around it.
    fn revision(&self) -> Option<&Revision> {
        let own = self.position.node.map(|id| self.frame.path_of(id));
        let around = self.frame.chain().map(|frame| frame.scope().map_or(frame.path.clone(), |id| frame.path_of(id)));
        own.into_iter().chain(around).find_map(|path| self.draft.instance(&path).revision.as_ref())
    }

    fn iteration(&self, frame: &Frame, demand: &Demand) -> Value {
        let Some((id, index)) = frame.iteration else { return Value::Null };
        let path = frame.path_of(id);
        demand.object(ITERATION.iter().copied(), |field, demand| match field {
            "index" => Some(index.into()),
            "item" => self.draft.input(&path).get(index as usize).map(|item| demand.pick(item)),
            _ if self.frame.graph.nodes[id].kind.is_parallel() => None,
            _ => Some(index.checked_sub(1).map_or(Value::Null, |before| self.body(id, &path, before, demand))),
        })
    }

    /// The nodes of one iteration of the loop `id`.
    fn body(&self, id: usize, path: &NodePath, index: u32, demand: &Demand) -> Value {
        let (graph, scope) = (self.frame.graph, path.iteration(index));
        self.nodes(graph.topology.members(Some(id)).iter().copied(), demand, |id| scope.child(&graph.nodes[id].name))
    }

    fn nodes(&self, ids: impl Iterator<Item = usize>, demand: &Demand, path_of: impl Fn(usize) -> NodePath) -> Value {
        let wanted = ids.filter_map(|id| {
            let name = &self.frame.graph.nodes[id].name;
            demand.of(name).map(|demand| (name, self.node(id, &path_of(id), demand)))
        });
        wanted.collect()
    }

    fn node(&self, id: usize, path: &NodePath, demand: &Demand) -> Value {
        let instance = self.draft.instance(path);
        let status = &instance.status;
        let has_run = status.phase != Phase::Skipped;
        let iterations = status.iterations.as_ref().filter(|_| has_run).map_or(0, |it| it.started);
        let fields = NODE.iter().chain(self.frame.graph.nodes[id].kind.behaviour().extra_fields());
        demand.object(fields.copied(), |field, demand| {
            Some(match field {
                "phase" => json!(status.phase),
                "verdict" => json!(status.verdict),
                "outputs" => self.outputs(instance, demand),
                "failure" => json!(status.failure.as_ref().filter(|_| has_run)),
                "commit" => json!(status.commit),
                "chosen" => json!(instance.chosen),
                "decision" => status.decisions.last().filter(|_| has_run).map_or(Value::Null, decision),
                "results" => self.results(id, path, iterations, demand),
                "last" => iterations.checked_sub(1).map_or(Value::Null, |index| self.body(id, path, index, demand)),
                _ => return None,
            })
        })
    }

    /// Every iteration of a loop or, for a lookup, a map with those that it names by number.
    fn results(&self, id: usize, path: &NodePath, iterations: u32, demand: &Demand) -> Value {
        if let Some(each) = demand.of(Demand::EACH) {
            return (0..iterations).map(|index| self.body(id, path, index, each)).collect();
        }
        demand.object(demand.fields().map(|(step, _)| step), |step, demand| match step.parse() {
            Ok(index) => (index < iterations).then(|| self.body(id, path, index, demand)),
            Err(_) => (step == Demand::COUNT).then(|| iterations.into()),
        })
    }

    pub fn outputs(&self, instance: &Instance, demand: &Demand) -> Value {
        demand.object(instance.outputs.keys().map(String::as_str), |name, demand| {
            let held = instance.outputs.get(name)?;
            if let Held::Stored(artifact) = held {
                self.loaded.set(self.loaded.get().saturating_add(artifact.size));
            }
            (self.loaded.get() <= MAX_LOADED_BYTES).then(|| demand.pick(&self.draft.load(held)))
        })
    }
}

fn decision(DecisionRecord { action, by, authenticated, comment, time }: &DecisionRecord) -> Value {
    let comment = comment.as_deref().unwrap_or_default();
    json!({"action": action, "by": by, "comment": comment, "authenticated": authenticated, "time": time})
}
