//! A project's runs.

use std::{collections::BTreeSet, time::Duration};

use axum::Json;
use macro_rules_attribute::apply;
use remit_api::Phase;
use serde_json::{Map, Value};

use crate::{
    Reason, Result,
    events::{Bursts, Events},
    extract::{Project, Query},
    gist::RunSummary,
};

const MAX_PAGE: usize = 500;
const PAUSE: Duration = Duration::from_secs(1);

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
    /// At most `limit` runs.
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

    let mut items: Vec<_> = if deleted {
        site.deleted_runs().await?.iter().map(RunSummary::of_deleted).collect()
    } else {
        site.gists().await?.iter().map(|gist| gist.summary.clone()).collect()
    };
    let workflows = items.iter().map(|run| run.workflow.clone()).collect();
    items.retain(|run| {
        (phases.is_empty() || phases.contains(&run.phase))
            && (workflow.is_empty() || run.workflow == workflow)
            && (run.name.contains(&search) || run.workflow.contains(&search))
    });
    let total = items.len();
    items.retain(|run| after.is_empty() || cursor(run) < after);
    items.sort_by_cached_key(|run| std::cmp::Reverse(cursor(run)));
    let next = (items.len() > limit).then(|| cursor(&items[limit - 1]));
    items.truncate(limit);
    Ok(Json(RunPage { items, total, next, workflows }))
}

/// It sorts as the runs do and never changes, so a page is not shifted by runs that come or go.
fn cursor(run: &RunSummary) -> String {
    format!("{:012}.{}.{}", run.created_at.unwrap_or_default().as_second(), run.name, run.uid)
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
