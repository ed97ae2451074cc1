//! What waits for a person, and their answer to it.

use std::sync::Arc;

use axum::{Json, response::NoContent};
use futures::{StreamExt as _, stream};
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{DecisionAction, DecisionSpec, Digest, Identity, NodePath, NodeStatus, WorkflowRun};
use remit_engine::check_author;

use super::{
    AT_ONCE,
    run::{RunView, ensure_unfinished, exact_name, instance},
};
use crate::{
    Account, Reason, Result, Site,
    extract::{Body, Caller, Node, Query, Run, check_name},
    gist::{Gist, RunSummary},
};

const MAX_ITEMS: usize = 500;

#[apply(request)]
pub struct Scope {
    /// One project. Default: all that are known.
    project: Option<String>,
}

/// The waits that this person may end.
#[apply(view)]
#[derive(Default)]
pub struct Inbox {
    /// The nearest deadline first, and then the longest wait.
    items: Vec<InboxItem>,
    /// What is left out: projects that could not be read, and waits past the first 500.
    omitted: Vec<String>,
}

/// One waiting node.
#[apply(view)]
pub struct InboxItem {
    /// The namespace of its run.
    project: String,
    /// The run's name.
    run: String,
    /// The run's Workflow, or the role that runs alone.
    workflow: String,
    /// The node, with what it waits for.
    node: NodeStatus,
}

pub async fn list(Caller(account): Caller, Query(Scope { project }): Query<Scope>) -> Result<Json<Inbox>> {
    let projects = match project.filter(|name| !name.is_empty()) {
        Some(name) => check_name("project", &name).map(|()| vec![name])?,
        None => account.projects().await?,
    };
    let (person, mut inbox) = (account.identity().await?, Inbox::default());
    let reads = projects.into_iter().map(|project| {
        let (account, person) = (account.clone(), person.clone());
        async move { (waiting_in(account, &project, &person).await, project) }
    });
    for (items, project) in stream::iter(reads.collect::<Vec<_>>()).buffered(AT_ONCE).collect::<Vec<_>>().await {
        match items {
            Ok(items) => inbox.items.extend(items),
            Err(error) => inbox.omitted.push(format!("the project {project}: {}", error.message)),
        }
    }
    inbox.items.sort_by_cached_key(|InboxItem { run, node, .. }| {
        let deadline = node.waiting.as_ref().and_then(|waiting| waiting.deadline);
        (deadline.is_none(), deadline, node.started_at, run.clone())
    });
    let later = inbox.items.len().saturating_sub(MAX_ITEMS);
    inbox.items.truncate(MAX_ITEMS);
    inbox.omitted.extend((later > 0).then(|| format!("the {later} least pressing waits")));
    Ok(Json(inbox))
}

async fn waiting_in(account: Arc<dyn Account>, project: &str, person: &Identity) -> Result<Vec<InboxItem>> {
    let (site, mut items) = (account.site(project)?, Vec::new());
    if !site.may_decide().await? {
        return Ok(items);
    }
    for gist in site.gists().await?.iter().filter(|gist| !gist.waits.is_empty()) {
        let RunSummary { name, workflow, .. } = &gist.summary;
        let item =
            |node| InboxItem { project: project.to_owned(), run: name.clone(), workflow: workflow.clone(), node };
        let nodes = all_waits(&*site, gist).await;
        items.extend(nodes.into_iter().filter(|node| why_not(person, node).is_none()).map(item));
    }
    Ok(items)
}

/// At least the run's instances that wait for a Decision.
async fn all_waits(site: &dyn Site, gist: &Gist) -> Vec<NodeStatus> {
    if gist.may_have_more_waits
        && let Ok(run) = site.run(&gist.summary.exact_name()).await
    {
        return RunView::of(site, run).await.nodes;
    }
    gist.waits.clone()
}

/// Why this person has nothing to decide at this node, if so. Admission has the last word.
pub fn why_not(person: &Identity, node: &NodeStatus) -> Option<String> {
    let Some(waiting) = node.waiting.as_ref().filter(|waiting| !waiting.actions.is_empty()) else {
        return Some(format!("{} is not waiting for a Decision; it is {}", node.name, node.phase));
    };
    // Approvals from before a revision no longer count, and the gate has started again since.
    let mut approvals = node.decisions.iter().filter(|it| it.action == DecisionAction::Approve);
    if approvals.any(|it| it.by == person.username && Some(it.time) > node.started_at) {
        return Some("you have approved already".to_owned());
    }
    check_author(person, waiting.actions[0], waiting.approvers.as_ref()).err()
}

/// What a person decides.
#[apply(request)]
pub struct NewDecision {
    /// One of the node's `waiting.actions`.
    action: DecisionAction,
    /// The node's `evidenceDigest` as it was shown to them.
    evidence: Digest,
    /// Why; at most 4 KiB.
    comment: Option<String>,
    /// As in a Decision.
    value: Option<remit_api::Json>,
}

pub async fn decide(Run { site, run }: Run, Node(node): Node, Body(decision): Body<NewDecision>) -> Result<NoContent> {
    let NewDecision { action, evidence, comment, value } = decision;
    let (name, exact) = (run.name_any(), exact_name(&run));
    check_evidence(&*site, run, &node, evidence).await?;
    let spec =
        DecisionSpec { run: name, node: node.clone(), action, comment, value, evidence: Some(evidence), stamp: None };
    let Err(refusal) = site.decide(spec).await else { return Ok(NoContent) };
    // The evidence may have changed on the way, which the refusal says only in words.
    if matches!(refusal.reason, Reason::Conflict | Reason::Invalid) {
        check_evidence(&*site, site.run(&exact).await?, &node, evidence).await?;
    }
    Err(refusal)
}

async fn check_evidence(site: &dyn Site, run: WorkflowRun, path: &NodePath, seen: Digest) -> Result<()> {
    ensure_unfinished(&run)?;
    let node = instance(site, &run, path).await?;
    let last = node.decisions.last().map(|it| format!("; the last Decision on it was {} by {}", it.action, it.by));
    let last = last.unwrap_or_default();
    match node.evidence_digest {
        Some(shown) if shown == seen => Ok(()),
        Some(_) => Err(Reason::EvidenceChanged.because(format_args!(
            "the evidence at {path} has changed since you saw it{last}. Look at it again before you decide"
        ))),
        None => Err(Reason::Conflict.because(format_args!("{path} is no longer waiting for a Decision{last}"))),
    }
}
