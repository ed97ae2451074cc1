//! Drafting, for the command line and the dashboard. Nothing here does I/O.
//!
//! ```text
//! Request ──▶ a run of `drafting` ──▶ its answer ── compile, test ──▶ Proposal ──▶ a person
//!                    ▲                                  │
//!                    └───────────── problems ───────────┘
//! ```
//!
//! Each round is an ordinary run, whose input holds all that led to it. So the latest run is the whole of a draft, and
//! judging it again costs nothing.

mod context;
mod proposal;
mod terms;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use kube::{ResourceExt as _, api::ObjectMeta};
use remit_api::{Json, Override, Worker, WorkflowRef, WorkflowRun, WorkflowRunSpec};
use remit_catalog::{Copied, Holdings, Id, Kind, Preset, Standing};
use remit_engine::{Library, Limits, Reference};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::proposal::Answer;
pub use self::{
    proposal::{Definition, Proposal},
    terms::Section,
};
use crate::text::plain;

/// The preset, and its Workflow.
pub const PRESET: &str = "drafting";
/// How many answers the supervisor may give.
pub const MAX_ROUNDS: u64 = 4;
const NODE: &str = "supervise";
const MAX_GOAL_CHARACTERS: usize = 8000;
const MAX_PROBLEMS: usize = 30;
const MAX_PROBLEM_BYTES: usize = 4096;

/// What a person asks for.
pub struct Request {
    /// It may be empty if there is a repository.
    pub goal: String,
    /// What to tailor the catalog's roles to.
    pub repository: Option<Sample>,
}

/// What was read of a repository.
#[derive(Default, Serialize, Deserialize)]
pub struct Sample {
    /// Some of its files' paths.
    pub paths: Vec<String>,
    /// The start of some of its files, by path.
    pub files: BTreeMap<String, String>,
}

/// What comes of a round.
pub enum Judgement {
    /// It compiles, and its tests pass.
    Sound(Box<Proposal>),
    /// The supervisor has these questions.
    Unclear(String),
    /// It has problems.
    Faulty {
        /// What the compiler and the tests say.
        problems: Vec<String>,
        /// The answer's manifests, for a person to mend.
        manifests: String,
        /// The round that is to correct them, unless this was the last.
        next: Option<Box<WorkflowRun>>,
    },
}

/// The copies to write so that the preset is installed; none if it is.
pub fn missing(holdings: &Holdings) -> Result<Vec<Definition>> {
    proposal::install(Preset::named(PRESET)?, holdings)
}

fn own_worker(holdings: &Holdings) -> Result<Worker> {
    let library = library(holdings)?;
    let nodes = library.workflows.get(PRESET).into_iter().flat_map(|workflow| &workflow.nodes);
    let agent = nodes.filter(|node| node.name == NODE).find_map(|node| node.agent.as_ref());
    let agent = agent.with_context(|| format!("the workflow {PRESET} has no agent node named {NODE}"))?;
    let role = library.roles.get(&agent.role).with_context(|| format!("there is no AgentRole {}", agent.role))?;
    let worker = agent.worker.as_ref().or(role.worker.as_ref()).context("the supervisor has no worker")?.clone();
    Ok(Worker { model: agent.model.clone().or(worker.model), ..worker })
}

/// The definitions that a round runs: the project's, or the catalog's own if it has no copy.
pub fn library(holdings: &Holdings) -> Result<Library> {
    let mut library = with(holdings, &missing(holdings)?).library();
    let used = library.reach(&Reference::Workflow(PRESET.to_owned()));
    library.workflows.retain(|name, _| used.contains(&Reference::Workflow(name.clone())));
    library.roles.retain(|name, _| used.contains(&Reference::Role(name.clone())));
    Ok(library)
}

/// Those of a round's definitions that are not as this release has them. What a copy says of itself is not believed.
pub fn departures(holdings: &Holdings) -> Result<Vec<Id>> {
    let (own, catalog) = (library(holdings)?, library(&Holdings::default())?);
    let workflows = own.workflows.iter().filter(|(name, spec)| catalog.workflows.get(*name) != Some(spec));
    let roles = own.roles.iter().filter(|(name, spec)| catalog.roles.get(*name) != Some(spec));
    let workflows = workflows.map(|(name, _)| id(Kind::Workflow, name));
    Ok(workflows.chain(roles.map(|(name, _)| id(Kind::AgentRole, name))).collect())
}

/// The first round. `id` sets its name apart from other drafts'.
pub fn first_round(request: Request, holdings: &Holdings, id: &str) -> Result<WorkflowRun> {
    let Request { goal, repository } = request;
    ensure!(!goal.trim().is_empty() || repository.is_some(), "the goal is empty");
    ensure!(goal.chars().count() <= MAX_GOAL_CHARACTERS, "the goal has more than {MAX_GOAL_CHARACTERS} characters");
    let worker = own_worker(holdings)?;
    let context = context::of(holdings, &worker, !goal.trim().is_empty(), repository.is_some())?;
    let input = json!({"goal": goal, "round": 1, "context": context, "repository": repository.unwrap_or_default()});
    let workflow_ref = Some(WorkflowRef { name: PRESET.to_owned(), revision: None });
    let spec = WorkflowRunSpec { workflow_ref, input: Some(Json(input)), ..WorkflowRunSpec::default() };
    Ok(named(format!("draft-{id:.8}-1"), spec))
}

/// The round with a change to the worker that it would have: that of the round before, or else the supervisor's own.
pub fn employ(mut run: WorkflowRun, holdings: &Holdings, change: impl FnOnce(Worker) -> Worker) -> Result<WorkflowRun> {
    let earlier = run.spec.overrides.iter().find_map(|it| it.worker.clone());
    let before = earlier.map_or_else(|| own_worker(holdings), Ok)?;
    let worker = change(before.clone());
    if worker == before {
        return Ok(run);
    }
    if let Some(context) = run.spec.input.as_mut().and_then(|input| input.0.pointer_mut("/context/worker")) {
        *context = context::shown(&worker);
    }
    run.spec.overrides = vec![Override { node: Some(NODE.to_owned()), worker: Some(worker), ..Override::default() }];
    Ok(run)
}

/// The run that follows `run`, as yet with the same input. Its name is fixed, so that no round is paid for twice.
pub fn successor(run: &WorkflowRun) -> Result<WorkflowRun> {
    let name = run.name_any();
    let is_round = run.spec.workflow_ref.as_ref().is_some_and(|workflow| workflow.name == PRESET);
    let parts = name.rsplit_once('-').and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?)));
    let (stem, number) = parts.filter(|_| is_round).with_context(|| format!("the run {name} is not a draft"))?;
    let WorkflowRunSpec { workflow_ref, input, overrides, .. } = run.spec.clone();
    let spec = WorkflowRunSpec { workflow_ref, input, overrides, ..WorkflowRunSpec::default() };
    Ok(named(format!("{stem}-{}", u64::from(number) + 1), spec))
}

/// Which round a run is, from 1.
pub fn round(run: &WorkflowRun) -> u64 {
    run.spec.input.as_ref().and_then(|input| input.0["round"].as_u64()).unwrap_or(1)
}

/// Compiles and tests the `outputs` of a round that has succeeded, among the project's definitions as they are now.
pub fn judge(run: &WorkflowRun, outputs: Value, holdings: &Holdings, limits: &Limits) -> Result<Judgement> {
    let mut next = successor(run)?;
    let answer = Answer::deserialize(&outputs).context("the supervisor's outputs are not those of the preset")?;
    let input = &mut next.spec.input.get_or_insert_default().0;
    ensure!(input.is_object(), "the run {} is not a draft", run.name_any());
    let sample = Sample::deserialize(&input["repository"]).unwrap_or_default();
    let verdict = run.status.as_ref().and_then(|status| status.verdict.as_deref()).unwrap_or_default();
    if verdict == "UNCLEAR" {
        return Ok(Judgement::Unclear(plain(&answer.scope)));
    }
    let problems = match Proposal::of(&answer, verdict, &sample, holdings, limits) {
        Ok(proposal) => return Ok(Judgement::Sound(proposal.into())),
        Err(problems) => problems.0,
    };
    let tidy = |problem: &String| remit_api::clip(&plain(problem), MAX_PROBLEM_BYTES);
    let problems: Vec<_> = problems.iter().take(MAX_PROBLEMS).map(tidy).collect();
    input["round"] = round(run).saturating_add(1).into();
    input["previous"] = outputs;
    input["problems"] = json!(problems);
    let next = (round(run) < MAX_ROUNDS).then(|| next.into());
    Ok(Judgement::Faulty { problems, manifests: plain(&answer.manifests), next })
}

fn named(name: String, spec: WorkflowRunSpec) -> WorkflowRun {
    WorkflowRun { metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() }, spec, status: None }
}

/// The holdings as they would be after these writes.
fn with(holdings: &Holdings, definitions: &[Definition]) -> Holdings {
    let mut all = holdings.0.clone();
    all.extend(definitions.iter().map(|it| (it.id.clone(), it.object.clone())));
    Holdings(all)
}

/// The catalog's roles that heed opinions, as the project has them or would get them.
fn tailorable(holdings: &Holdings) -> Result<Vec<Copied>> {
    let mut roles = Vec::new();
    for entry in holdings.survey()?.into_iter().filter(|it| it.id.kind == Kind::AgentRole && it.preset != PRESET) {
        match entry.standing {
            Standing::Copied(copy, _) => roles.push(*copy),
            Standing::Absent(original) => roles.push(original.copy()?),
            _ => {}
        }
    }
    roles.retain(|role| !role.opinions().is_empty());
    Ok(roles)
}

fn id(kind: Kind, name: &str) -> Id {
    Id { kind, name: name.to_owned() }
}
