//! A project as a whole: its Runners, and what its runs come to.

use std::collections::BTreeMap;

use axum::Json;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use jiff::{SignedDuration, Timestamp, tz::Offset};
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{Capability, NodePath, RunnerBinding, WorkflowRun};
use remit_client::{runs::subject, waits};

use super::{AT_ONCE, run::exact_name};
use crate::{
    Reason, Result,
    extract::{Project, Query},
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

/// When a capability was last seen in use, by the word of a node that required it.
#[apply(view)]
pub struct CapabilityEvidence {
    /// The paired machine that ran that node. Unset for pods.
    runner: Option<String>,
    capability: Capability,
    evidenced_at: Timestamp,
    run: String,
    node: NodePath,
}

pub async fn capabilities(Project(site): Project) -> Result<Json<Vec<CapabilityEvidence>>> {
    let (mut runs, mut latest) = (site.runs(), BTreeMap::<_, CapabilityEvidence>::new());
    while let Some(run) = runs.try_next().await? {
        for node in waits::shown_nodes(&run) {
            for (capability, evidenced_at) in
                node.capabilities.iter().filter_map(|it| Some((it.name, it.evidenced_at?)))
            {
                let key = (node.runner.clone(), capability);
                if latest.get(&key).is_none_or(|known| known.evidenced_at < evidenced_at) {
                    let (runner, run, node) = (node.runner.clone(), run.name_any(), node.name.clone());
                    latest.insert(key, CapabilityEvidence { runner, capability, evidenced_at, run, node });
                }
            }
        }
    }
    Ok(Json(latest.into_values().collect()))
}

#[apply(request)]
pub struct Period {
    /// How many days, with today, in UTC. From 1 to 366; default 30.
    days: Option<u16>,
    /// One workflow. Default: each that has had a run.
    workflow: Option<String>,
}

/// The runs that were created in one period.
#[apply(view)]
pub struct Statistics {
    from: Timestamp,
    to: Timestamp,
    workflows: Vec<WorkflowStatistics>,
    /// What these figures lack.
    omitted: Vec<String>,
}

pub async fn statistics(
    Project(site): Project,
    Query(Period { days, workflow }): Query<Period>,
) -> Result<Json<Statistics>> {
    let days = Some(days.unwrap_or(30)).filter(|days| (1..=MAX_DAYS).contains(days));
    let days = days.ok_or_else(|| Reason::Invalid.because(format_args!("days: must be from 1 to {MAX_DAYS}")))?;
    let (to, workflow) = (Timestamp::now(), workflow.unwrap_or_default());
    let first = day_of(to - SignedDuration::from_hours(24 * i64::from(days - 1)));
    let from = Offset::UTC.to_timestamp(first.into()).unwrap_or(to);

    let (deleted, mut omitted) = match site.deleted_runs().await {
        Ok(runs) if runs.len() < MAX_DELETED => (runs, Vec::new()),
        Ok(runs) => (runs, vec![format!("any deleted runs before the latest {MAX_DELETED}")]),
        Err(error) => (Vec::new(), vec![format!("deleted runs: {}", error.message)]),
    };
    let (mut tallies, mut compacted) = (BTreeMap::<String, Tally>::new(), Vec::new());
    let mut count = |run: &WorkflowRun| tallies.entry(subject(&run.spec).to_owned()).or_default().add(run);
    let mut runs = site.runs().chain(stream::iter(deleted).map(Ok));
    while let Some(run) = runs.try_next().await? {
        let is_within = run.creation_timestamp().is_some_and(|time| (from..=to).contains(&time.0));
        if !is_within || !(workflow.is_empty() || subject(&run.spec) == workflow) {
            continue;
        }
        if is_compacted(&run) { compacted.push(run) } else { count(&run) }
    }

    compacted.sort_by_key(|run| std::cmp::Reverse(run.creation_timestamp()));
    let (site, mut bare) = (&*site, 0);
    let reads = compacted.into_iter().enumerate().map(|(place, run)| async move {
        if place < MAX_RECORDS { site.run(&exact_name(&run)).await.unwrap_or(run) } else { run }
    });
    let mut records = stream::iter(reads.collect::<Vec<_>>()).buffered(AT_ONCE);
    while let Some(run) = records.next().await {
        bare += usize::from(is_compacted(&run));
        count(&run);
    }
    omitted.extend((bare > 0).then(|| format!("the failures, criteria and Decisions of {bare} older runs")));
    let workflows = tallies.into_iter().map(|(name, tally)| tally.finish(name, first, day_of(to))).collect();
    Ok(Json(Statistics { from, to, workflows, omitted }))
}

fn is_compacted(run: &WorkflowRun) -> bool {
    run.status.as_ref().is_some_and(|status| status.record.is_some())
}
