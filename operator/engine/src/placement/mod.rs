//! Which Runner may take an attempt, and which attempt comes first.

mod grants;

use std::collections::{BTreeMap, BTreeSet};

use remit_api::{
    Machine, Pool, Provider, RunnerBindingSpec, RunnerSelector, SecretKeyRef, WorkerKind, clip,
    protocol::{Assignment, ModelWork, Work},
};

pub use self::grants::{check_grants, narrow, serves};

/// How many Runners the reason for a wait names.
const MAX_EXPLAINED: usize = 8;

/// A RunnerBinding of the attempt's namespace.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its labels.
    pub labels: &'a BTreeMap<String, String>,
    /// Its spec.
    pub spec: &'a RunnerBindingSpec,
    /// What its machine last said of itself, if it has one that ever has.
    pub machine: Option<&'a Machine>,
}

/// The type of its worker. An effect has none.
pub(crate) fn worker_of(work: &Work) -> Option<WorkerKind> {
    match work {
        Work::Command(_) => Some(WorkerKind::Command),
        Work::Model(_) => Some(WorkerKind::Model),
        Work::Agent(work) => Some(work.kind),
        Work::Http(_) | Work::Publish(_) => None,
    }
}

pub(crate) fn model_of(work: &Work) -> Option<&ModelWork> {
    match work {
        Work::Model(work) => Some(work),
        Work::Agent(work) => Some(&work.model),
        Work::Command(_) | Work::Http(_) | Work::Publish(_) => None,
    }
}

/// The provider of which the attempt takes a session.
pub fn provider_of(assignment: &Assignment) -> Option<Provider> {
    model_of(&assignment.work).map(|work| work.provider)
}

impl Candidate<'_> {
    /// Whether it may take the attempt once it is there and has room; if not, the first condition that it fails.
    pub fn fits(&self, assignment: &Assignment) -> Result<(), String> {
        let selector = assignment.placement.runner.as_ref().ok_or("the node is not placed on a Runner")?;
        self.is_selected(selector)?;
        let RunnerBindingSpec { workflows, workers, drain, pool, .. } = self.spec;
        let (workflow, worker) = (&assignment.workflow, worker_of(&assignment.work));
        require(workflows.is_empty() || workflows.contains(workflow), || {
            format!("it does not serve Workflow {workflow}")
        })?;
        require(workers.is_empty() || worker.is_some_and(|it| workers.contains(&it)), || {
            format!("its spec.workers has no {}", worker.map_or("effects".to_owned(), |it| it.to_string()))
        })?;
        require(assignment.policy.cluster.is_empty(), || "cluster permissions need a pod of their own".into())?;
        match (pool, self.machine) {
            (Some(pool), _) => pool_fits(pool, assignment, selector),
            (None, Some(machine)) => machine_fits(machine, assignment),
            (None, None) => Err("no machine has connected as it".to_owned()),
        }?;
        require(!drain && !self.machine.is_some_and(|it| it.draining), || "it is draining".into())
    }

    /// Whether the selector means it at all.
    pub fn is_selected(&self, selector: &RunnerSelector) -> Result<(), String> {
        if let Some(name) = selector.name.as_ref().filter(|name| *name != self.name) {
            return Err(format!("it is not {name}"));
        }
        let lacking = selector.match_labels.iter().find(|(key, value)| self.labels.get(*key) != Some(value));
        lacking.map_or(Ok(()), |(key, value)| Err(format!("it lacks the label {key}={value}")))
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn pool_fits(pool: &Pool, assignment: &Assignment, selector: &RunnerSelector) -> Result<(), String> {
    let template = pool.template.clone().unwrap_or_default();
    let keeps = assignment.contract.outputs.iter().any(|output| output.keep);
    require(!keeps && selector.folders.is_empty(), || {
        "it is a pool, and folders and kept outputs need a machine".into()
    })?;
    let lacks_command = matches!(&assignment.work, Work::Command(work) if work.command.is_empty());
    require(!lacks_command, || "it is a pool, and only a machine can serve a program".into())?;
    let image = match &assignment.work {
        Work::Command(work) => work.image.as_ref(),
        Work::Model(work) => work.image.as_ref(),
        Work::Agent(work) => work.image.as_ref(),
        Work::Http(_) | Work::Publish(_) => None,
    };
    let by_default = |kind: Option<WorkerKind>| kind.filter(|kind| image.is_none() && kind.is_native());
    let has_image =
        image == template.image.as_ref() && by_default(worker_of(&assignment.work)) == by_default(template.worker);
    require(has_image, || "its pods have another image than the attempt's".into())?;

    let name = |secret: &SecretKeyRef| format!("{}/{}", secret.name, secret.key);
    let needed: BTreeSet<_> = assignment.secrets().into_iter().map(name).collect();
    let held: BTreeSet<_> = template.secrets.iter().map(name).collect();
    match (needed.difference(&held).next(), held.difference(&needed).next()) {
        (Some(secret), _) => Err(format!("its pods lack the secret {secret}")),
        (_, Some(secret)) => Err(format!("its pods hold the secret {secret}, which is not the attempt's")),
        (None, None) => Ok(()),
    }
}

fn machine_fits(machine: &Machine, assignment: &Assignment) -> Result<(), String> {
    check_grants(machine, assignment).map_err(|cause| format!("its owner's policy {cause}"))?;
    if let Work::Agent(work) = &assignment.work {
        let is_there = !work.command.is_empty() || machine.agents.iter().any(|agent| agent.kind == work.kind);
        require(is_there, || format!("it has no {}", work.kind))?;
    }
    // What a role's own MCP servers provide is not the machine's to have.
    let provided = assignment.policy.mcp_servers.iter().flat_map(|grant| &grant.server.provides);
    let has: BTreeSet<_> = provided.map(|it| it.capability).chain(machine.capabilities.iter().copied()).collect();
    let lacking = assignment.policy.capabilities.iter().find(|it| it.permitted && !has.contains(&it.name));
    lacking.map_or(Ok(()), |it| Err(format!("it lacks the capability {}", it.name)))
}

/// Why an attempt waits, from what keeps each RunnerBinding of its namespace from taking it. Put the nearest first.
pub fn explain<'a>(obstacles: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let all: Vec<_> = obstacles.into_iter().map(|(name, cause)| format!("{name}: {}", clip(&cause, 160))).collect();
    match all.len().checked_sub(MAX_EXPLAINED) {
        _ if all.is_empty() => "the namespace has no RunnerBinding".to_owned(),
        Some(more @ 1..) => format!("{}; and {more} more", all[..MAX_EXPLAINED].join("; ")),
        _ => all.join("; "),
    }
}

/// Sorts waiting attempts so that none of a run's comes before one of a run that holds, or is ahead by, fewer.
///
/// `waiting` must be oldest first. `run_of` gives an attempt's run, and `held` how many that run holds already.
pub fn in_fair_order<T, R: Ord>(waiting: Vec<T>, run_of: impl Fn(&T) -> R, held: impl Fn(&R) -> usize) -> Vec<T> {
    let mut ahead = BTreeMap::new();
    let ranked = waiting.into_iter().map(|attempt| {
        let count = ahead.entry(run_of(&attempt)).or_insert_with_key(&held);
        *count += 1;
        (*count, attempt)
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, attempt)| attempt).collect()
}
