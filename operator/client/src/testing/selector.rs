//! How a case names instances: `classify` is all of them, and `each[1].classify` is one.

use std::collections::BTreeMap;

use remit_api::{NodePath, Recovery};
use remit_engine::{Outline, Plan, Reference};

/// Where a run asks for a top-up.
const TOP_UP: &str = "run:envelope";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selector {
    /// The node's name, after those of the loops and subworkflows around it.
    names: Vec<String>,
    /// The iterations that it is narrowed to, by their loop's place in `names`.
    indices: BTreeMap<usize, u32>,
    helper: Option<String>,
}

/// What a case wants of the node that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Result,
    Object,
    Event,
    Any,
}

impl Selector {
    pub fn parse(text: &str, plan: &Plan, wanted: Use) -> Result<Self, String> {
        let path: NodePath = text.parse().map_err(|error| format!("{error}"))?;
        if text == TOP_UP && wanted == Use::Any {
            return asks_for_top_ups(plan).then(|| Self::of(&path)).ok_or("the workflow has no `topUp`".to_owned());
        }
        let (own, helper) = path.split_helper();
        let (node, names) = plan.outline_of(own.as_str())?;
        check_use(node, helper, wanted)?;

        let (mut indices, mut end) = (BTreeMap::new(), 0);
        for step in own.as_str().split('.') {
            end += step.len();
            if step.contains(['[', ']']) {
                let (outer, lineage) = plan.outline_of(&text[..end])?;
                let has_scopes = outer.spec().repeat.is_some() || outer.spec().program.is_some();
                let is_inside = has_scopes && lineage.len() < names.len();
                let index = index_in(step).filter(|_| is_inside);
                let cause = || format!("{step} is not an iteration that is followed by its node, as in each[2].review");
                indices.insert(lineage.len() - 1, index.ok_or_else(cause)?);
            }
            end += 1;
        }
        Ok(Self { names, indices, helper: helper.map(str::to_owned) })
    }

    /// The selector of one instance. These sort in the order of their iterations.
    pub fn of(path: &NodePath) -> Self {
        let (own, helper) = path.split_helper();
        let steps = own.as_str().split('.').enumerate();
        Self {
            names: own.names().map(str::to_owned).collect(),
            indices: steps.filter_map(|(place, step)| Some((place, index_in(step)?))).collect(),
            helper: helper.map(str::to_owned),
        }
    }

    pub fn covers(&self, instance: &Self) -> bool {
        (&self.names, &self.helper) == (&instance.names, &instance.helper)
            && self.indices.iter().all(|(place, index)| instance.indices.get(place) == Some(index))
    }

    /// Greater for a selector that is narrowed to more iterations or, among equals, to inner ones.
    pub fn precision(&self) -> (usize, Vec<usize>) {
        (self.indices.len(), self.indices.keys().copied().collect())
    }
}

fn index_in(step: &str) -> Option<u32> {
    step.split_once('[')?.1.strip_suffix(']')?.parse().ok()
}

fn asks_for_top_ups(plan: &Plan) -> bool {
    let Reference::Workflow(name) = plan.subject() else { return false };
    plan.library().workflows.get(name).is_some_and(|workflow| workflow.top_up.is_some())
}

fn check_use(node: Outline, helper: Option<&str>, wanted: Use) -> Result<(), String> {
    let (spec, name) = (node.spec(), &node.spec().name);
    let has_helper = |rule: &Recovery| match helper {
        Some("repair") => rule.repair.is_some(),
        Some("supervisor") => rule.supervisor.is_some(),
        _ => false,
    };
    let watches = spec.wait.as_ref().is_some_and(|wait| wait.object.is_some());
    let listens = spec.wait.as_ref().is_some_and(|wait| wait.event.is_some());
    match (helper, wanted) {
        (Some(purpose), _) if !spec.recovery.iter().any(has_helper) => {
            Err(format!("the recovery of {name} has no {purpose:?} role"))
        }
        (None, Use::Result) if !node.runs_worker() => {
            Err(format!("{name} runs no worker, so it takes no result; its kind is {}", node.kind()))
        }
        (_, Use::Object) if !watches || helper.is_some() => Err(format!("{name} does not wait for an object")),
        (_, Use::Event) if !listens || helper.is_some() => Err(format!("{name} does not wait for an event")),
        _ => Ok(()),
    }
}
