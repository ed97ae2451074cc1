//! The list of a cluster's runs, without reading every run again for each page and each change.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use futures::{StreamExt as _, TryStreamExt as _, stream};
use kube::{ResourceExt, api::PartialObjectMeta};
use remit_api::WorkflowRun;
use remit_client::cluster::Cluster;

use crate::{
    Result,
    routes::{AT_ONCE, RunSummary},
};

/// Past this many, one list costs less than a request for each.
const MAX_FETCHES: usize = 24;

/// A run's UID and `resourceVersion`.
type Version = (Option<String>, Option<String>);
type Lines = HashMap<Version, RunSummary>;

/// Each namespace's last list. Everybody shares it, and gets a line only once their own list has named its version.
static LAST: Mutex<BTreeMap<String, Arc<Lines>>> = Mutex::new(BTreeMap::new());

pub async fn of(cluster: &Cluster) -> Result<Vec<RunSummary>> {
    let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let known = last().get(cluster.namespace()).cloned().unwrap_or_default();

    let (mut lines, mut changed) = (Lines::new(), Vec::new());
    let mut listed = cluster.each::<PartialObjectMeta<WorkflowRun>>().boxed();
    while changed.len() <= MAX_FETCHES
        && let Some(run) = listed.try_next().await?
    {
        match known.get(&version(&run)) {
            Some(line) => drop(lines.insert(version(&run), line.clone())),
            None => changed.push(run.name_any()),
        }
    }
    if changed.len() > MAX_FETCHES {
        lines = cluster.each::<WorkflowRun>().map_ok(line).try_collect().await?;
    } else {
        let fetch = |name: String| async move { cluster.api::<WorkflowRun>().get_opt(&name).await };
        let fetched: Vec<_> = stream::iter(changed).map(fetch).buffered(AT_ONCE).try_collect().await?;
        lines.extend(fetched.into_iter().flatten().map(line));
    }

    let summaries = lines.values().cloned().collect();
    if lines.is_empty() {
        last().remove(cluster.namespace());
    } else {
        last().insert(cluster.namespace().to_owned(), Arc::new(lines));
    }
    Ok(summaries)
}

fn version(run: &impl ResourceExt) -> Version {
    (run.uid(), run.resource_version())
}

fn line(run: WorkflowRun) -> (Version, RunSummary) {
    (version(&run), RunSummary::of(run))
}
