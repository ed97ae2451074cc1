//! A project's runs.

use std::{collections::BTreeSet, time::Duration};

use axum::Json;
use jiff::Timestamp;
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{Phase, RunReason, Usd, WorkflowRun};
use remit_client::runs::subject;
use serde_json::{Map, Value};

use crate::{
    Reason, Result,
    events::{Bursts, Events},
    extract::{Project, Query},
};

const MAX_PAGE: usize = 500;
const PAUSE: Duration = Duration::from_secs(1);

/// One line of the list of runs.
#[apply(view)]
pub struct RunSummary {
    name: String,
    uid: String,
    /// Its Workflow, or the role that runs alone.
    workflow: String,
    phase: Phase,
    reason: Option<RunReason>,
    message: Option<String>,
    progress: Option<String>,
    waiting_for: Option<String>,
    verdict: Option<String>,
    cost_usd: Option<Usd>,
    tokens: Option<u64>,
    created_at: Option<Timestamp>,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    suspended: bool,
    /// Only its record is left, which is reached as NAME@UID.
    deleted: bool,
}

impl RunSummary {
    pub fn of(run: WorkflowRun) -> Self {
        let (name, uid, created) = (run.name_any(), run.uid().unwrap_or_default(), run.creation_timestamp());
        let status = run.status.unwrap_or_default();
        Self {
            name,
            uid,
            workflow: subject(&run.spec).to_owned(),
            phase: status.phase,
            reason: status.reason,
            message: status.message,
            progress: status.progress,
            waiting_for: status.waiting_for,
            verdict: status.verdict,
            cost_usd: status.usage.as_ref().map(|usage| usage.cost_usd),
            tokens: status.usage.map(|usage| usage.tokens),
            created_at: created.map(|time| time.0),
            started_at: status.started_at,
            finished_at: status.finished_at,
            suspended: run.spec.suspend,
            deleted: false,
        }
    }

    /// It sorts as the runs do and never changes, so a page is not shifted by runs that come or go.
    fn cursor(&self) -> String {
        format!("{:012}.{}.{}", self.created_at.unwrap_or_default().as_second(), self.name, self.uid)
    }
}

#[apply(request)]
pub struct Filter {
    /// Phases, with commas between them.
    phase: Option<String>,
    /// The name of a Workflow, or of a role that runs alone.
    workflow: Option<String>,
    /// Part of a run's or its workflow's name.
    search: Option<String>,
    /// List, in place of those that exist, the latest 200 runs that have been deleted and still have a record.
    #[serde(default)]
    deleted: bool,
    /// From 1 to 500. Default 50.
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
}

/// Some runs, newest first.
#[apply(view)]
pub struct RunPage {
    items: Vec<RunSummary>,
    /// How many pass the filters.
    total: usize,
    /// The `after` of the next page, if there is one.
    next: Option<String>,
    /// The workflows of all runs, whatever the filters.
    workflows: BTreeSet<String>,
}

pub async fn runs(Project(site): Project, Query(filter): Query<Filter>) -> Result<Json<RunPage>> {
    let limit = Some(filter.limit.unwrap_or(50)).filter(|limit| (1..=MAX_PAGE).contains(limit));
    let limit = limit.ok_or_else(|| Reason::Invalid.because(format_args!("limit: must be from 1 to {MAX_PAGE}")))?;
    let words = filter.phase.iter().flat_map(|list| list.split(',')).filter(|word| !word.is_empty());
    let phases = words.map(|word| serde_json::from_value(word.into())).collect::<Result<Vec<Phase>, _>>();
    let phases = phases.map_err(|error| Reason::Invalid.because(format_args!("phase: {error}")))?;
    let (workflow, after) = (filter.workflow.unwrap_or_default(), filter.after.unwrap_or_default());
    let (search, deleted) = (filter.search.unwrap_or_default().trim().to_lowercase(), filter.deleted);

    let mut items = if deleted {
        site.deleted_runs().await?.into_iter().map(|run| RunSummary { deleted, ..RunSummary::of(run) }).collect()
    } else {
        site.summaries().await?
    };
    let workflows = items.iter().map(|run| run.workflow.clone()).collect();
    items.retain(|run| {
        (phases.is_empty() || phases.contains(&run.phase))
            && (workflow.is_empty() || run.workflow == workflow)
            && (run.name.contains(&search) || run.workflow.contains(&search))
    });
    let total = items.len();
    items.retain(|run| after.is_empty() || run.cursor() < after);
    items.sort_by_cached_key(|run| std::cmp::Reverse(run.cursor()));
    let next = (items.len() > limit).then(|| items[limit - 1].cursor());
    items.truncate(limit);
    Ok(Json(RunPage { items, total, next, workflows }))
}

pub async fn events(Project(site): Project) -> Result<Events<Map<String, Value>>> {
    Ok(Events::new(|mut outlet| async move {
        let mut changes = Bursts::of(site.changes(None));
        loop {
            changes.next(PAUSE).await?;
            outlet.send("changed", None, Map::new()).await?;
        }
    }))
}
