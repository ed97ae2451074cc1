//! A project as a whole: its Runners, and what its runs come to.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use axum::Json;
use futures::{StreamExt as _, stream};
use jiff::{SignedDuration, Timestamp, tz::Offset};
use macro_rules_attribute::apply;
use remit_api::RunnerBinding;

use super::AT_ONCE;
use crate::{
    Reason, Result, Site,
    extract::{Project, Query},
    gist::{CapabilityEvidence, Gist},
    statistics::{Tally, WorkflowStatistics, day_of},
};

const MAX_DAYS: u16 = 366;
/// Each takes a ticket and a read of the store.
const MAX_RECORDS: usize = 100;
/// As many as the gateway lists.
const MAX_DELETED: usize = 200;

pub async fn runners(Project(site): Project) -> Result<Json<Vec<RunnerBinding>>> {
    let mut runners = site.runners().await?;
    for runner in &mut runners {
        runner.metadata.managed_fields = None;
    }
    Ok(Json(runners))
}

pub async fn capabilities(Project(site): Project) -> Result<Json<Vec<CapabilityEvidence>>> {
    Ok(Json(CapabilityEvidence::latest(site.gists().await?.iter().flat_map(|gist| &gist.uses).cloned())))
}

#[apply(request)]
pub struct Period {
    /// How many days, with today, in UTC. From 1 to 366; default 30.
    days: Option<u16>,
}

/// The runs that were created in one period.
#[apply(view)]
pub struct Statistics {
    /// The start of its first day.
    from: Timestamp,
    /// Now.
    to: Timestamp,
    /// Each that has had a run in it, by name.
    workflows: Vec<WorkflowStatistics>,
    /// What these figures lack.
    omitted: Vec<String>,
}

pub async fn statistics(Project(site): Project, Query(Period { days }): Query<Period>) -> Result<Json<Statistics>> {
    let days = Some(days.unwrap_or(30)).filter(|days| (1..=MAX_DAYS).contains(days));
    let days = days.ok_or_else(|| Reason::Invalid.because(format_args!("days: must be from 1 to {MAX_DAYS}")))?;
    let to = Timestamp::now();
    let first = day_of(to - SignedDuration::from_hours(24 * i64::from(days - 1)));
    let from = Offset::UTC.to_timestamp(first.into()).unwrap_or(to);

    let (deleted, mut omitted) = match site.deleted_runs().await {
        Ok(runs) if runs.len() < MAX_DELETED => (runs, Vec::new()),
        Ok(runs) => (runs, vec![format!("any deleted runs before the latest {MAX_DELETED}")]),
        Err(error) => (Vec::new(), vec![format!("deleted runs: {}", error.message)]),
    };
    let mut gists = site.gists().await?;
    gists.extend(deleted.iter().map(|run| Arc::new(Gist::of(run))));
    gists.retain(|gist| gist.summary.created_at.is_some_and(|time| (from..=to).contains(&time)));
    let gists = with_records(&*site, gists).await;
    let bare = gists.iter().filter(|gist| gist.is_compacted).count();
    omitted.extend((bare > 0).then(|| format!("the failures, criteria and Decisions of {bare} older runs")));

    let mut tallies = BTreeMap::<String, Tally>::new();
    for gist in gists {
        tallies.entry(gist.summary.workflow.clone()).or_default().add(&gist.sample);
    }
    let workflows = tallies.into_iter().map(|(name, tally)| tally.finish(name, first, day_of(to))).collect();
    Ok(Json(Statistics { from, to, workflows, omitted }))
}

/// The same runs, newest first, with the latest of those that are compacted as their records have them.
async fn with_records(site: &dyn Site, mut gists: Vec<Arc<Gist>>) -> Vec<Arc<Gist>> {
    gists.sort_by_key(|gist| Reverse(gist.summary.created_at));
    let compacted = gists.iter_mut().filter(|gist| gist.is_compacted).take(MAX_RECORDS);
    let reads = compacted.map(|gist| async move {
        if let Ok(run) = site.run(&gist.summary.exact_name()).await {
            *gist = Arc::new(Gist::of(&run));
        }
    });
    stream::iter(reads.collect::<Vec<_>>()).buffer_unordered(AT_ONCE).collect::<()>().await;
    gists
}
