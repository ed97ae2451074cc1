//! One run: watching it, and steering it.

use std::{collections::HashMap, time::Duration};

use axum::{Json, response::NoContent};
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{Instances, NodeDetail, NodePath, NodeStatus, Supervision, WorkflowRun, WorkflowRunSpec};
use remit_client::{runs, waits};
use remit_engine::Plan;

use crate::{
    Control, Reason, Result, Site,
    events::{Bursts, Events},
    extract::{Body, Node, Project, Run, check_name},
    gist::RunSummary,
    graph::Graph,
};

const PAUSE: Duration = Duration::from_millis(400);

/// A run, with no window on its instances.
#[apply(view)]
pub struct RunView {
    /// The resource, without `status.nodes` and `status.supervision`.
    pub run: WorkflowRun,
    /// Every instance; in a `change`, those that have changed.
    pub nodes: Vec<NodeStatus>,
    /// Each move of a supervisor's, first to last.
    supervision: Vec<Supervision>,
    /// With no cluster: it has not ended, and no process drives it.
    idle: bool,
    /// Why only the instances in the resource's status are here.
    pub partial: Option<String>,
}

impl RunView {
    pub async fn of(site: &dyn Site, mut run: WorkflowRun) -> Self {
        let is_pinned = run.status.as_ref().is_some_and(|status| status.journal.is_some());
        let stored = if is_pinned { Some(site.instances(&run).await) } else { None };
        let idle = !waits::phase(&run).is_finished() && site.is_idle(&run);
        let window = run.status.as_mut().map(|status| Instances {
            nodes: std::mem::take(&mut status.nodes),
            supervision: std::mem::take(&mut status.supervision),
        });
        let (Instances { nodes, supervision }, partial) = match stored {
            Some(Ok(all)) => (all, None),
            Some(Err(error)) => (window.unwrap_or_default(), Some(error.message)),
            None => (window.unwrap_or_default(), None),
        };
        run.metadata.managed_fields = None;
        Self { run, nodes, supervision, idle, partial }
    }
}

pub fn exact_name(run: &WorkflowRun) -> String {
    RunSummary::of(run).exact_name()
}

pub fn no_node(path: &NodePath) -> crate::ApiError {
    Reason::NotFound.because(format_args!("the run has no node {path}"))
}

/// One instance, from status if that shows it.
pub async fn instance(site: &dyn Site, run: &WorkflowRun, path: &NodePath) -> Result<NodeStatus> {
    match waits::shown_nodes(run).iter().find(|node| node.name == *path) {
        Some(node) => Ok(node.clone()),
        None => site.instances(run).await?.nodes.into_iter().find(|it| it.name == *path).ok_or_else(|| no_node(path)),
    }
}

pub async fn show(Run { site, run }: Run) -> Result<Json<RunView>> {
    Ok(Json(RunView::of(&*site, run).await))
}

/// Each event is a state and not a step, so nothing is lost between connections.
pub async fn events(Run { site, mut run }: Run) -> Result<Events<RunView>> {
    Ok(Events::new(|mut outlet| async move {
        let (name, exact) = (run.name_any(), exact_name(&run));
        let (mut changes, mut event) = (Bursts::of(site.changes(Some(&name))), "snapshot");
        let (mut sent, mut last) = (HashMap::new(), None);
        loop {
            let (id, is_finished) = (run.resource_version(), waits::phase(&run).is_finished());
            let state = Some((id.clone(), is_finished, site.is_idle(&run)));
            if state != last {
                let mut view = RunView::of(&*site, run).await;
                view.nodes.retain(|node| sent.insert(node.name.clone(), node.clone()).as_ref() != Some(node));
                outlet.send(std::mem::replace(&mut event, "change"), id, view).await?;
                last = state;
            }
            if is_finished {
                return Ok(());
            }
            changes.next(PAUSE).await?;
            run = site.run(&exact).await?;
        }
    }))
}

pub async fn graph(Run { site, run }: Run) -> Result<Json<Graph>> {
    let digest = run.status.as_ref().and_then(|status| status.plan);
    let digest = digest.ok_or_else(|| Reason::NotFound.because("the run is not pinned to a plan"))?;
    let plan = Plan::from_bytes(&site.plan(&run, &digest).await?).map_err(|error| Reason::Invalid.because(error))?;
    Ok(Json(Graph::of(&plan)?))
}

pub async fn node(Run { site, run }: Run, Node(path): Node) -> Result<Json<NodeDetail>> {
    site.node(&run, &path).await?.map(Json).ok_or_else(|| no_node(&path))
}

/// A run to start.
#[apply(request)]
pub struct NewRun {
    /// Default: the workflow's, with a random ending.
    name: Option<String>,
    /// As in a WorkflowRun.
    spec: WorkflowRunSpec,
}

pub async fn start(Project(site): Project, Body(NewRun { name, spec }): Body<NewRun>) -> Result<Json<WorkflowRun>> {
    name.as_deref().map(|name| check_name("name", name)).transpose()?;
    let mut run = runs::unnamed(spec);
    run.metadata.name = name;
    Ok(Json(site.start(run).await?))
}

pub async fn control(Run { site, run }: Run, control: Control) -> Result<NoContent> {
    ensure_unfinished(&run)?;
    site.control(&run.name_any(), control).await?;
    Ok(NoContent)
}

pub fn ensure_unfinished(run: &WorkflowRun) -> Result<()> {
    match waits::phase(run) {
        phase if phase.is_finished() => {
            Err(Reason::Conflict.because(format_args!("the run has already ended: {phase}")))
        }
        _ => Ok(()),
    }
}

/// How to try a run again.
#[apply(request)]
pub struct NewRetry {
    /// A node to run again whatever its checkpoint says, with all that follows it.
    from: Option<String>,
}

pub async fn retry(Run { site, run }: Run, Body(NewRetry { from }): Body<NewRetry>) -> Result<Json<WorkflowRun>> {
    if !waits::phase(&run).is_finished() {
        return Err(Reason::Conflict.because("the run has not ended; cancel it first"));
    }
    if site.run(&run.name_any()).await?.uid() != run.uid() {
        return Err(Reason::Conflict.because("a later run has its name, and a retry names its run by that"));
    }
    Ok(Json(site.start(runs::retry(run, from)).await?))
}
