//! The gists of a cluster's runs, without reading every run again for each page and each change.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use futures::{StreamExt as _, TryStreamExt as _, stream};
use kube::{ResourceExt, api::PartialObjectMeta};
use remit_api::WorkflowRun;
use remit_client::cluster::Cluster;

use super::Gist;
use crate::{Result, Site as _, routes::AT_ONCE};

/// Past this many changed runs, and a tenth of all, one list costs less than a request for each.
const MAX_FETCHES: usize = 24;

/// A run's UID and `resourceVersion`.
type Version = (Option<String>, Option<String>);
type Gists = HashMap<Version, Arc<Gist>>;

/// Each namespace's last list. Everybody shares it, and gets a gist only once their own list has named its version.
static LAST: Mutex<BTreeMap<String, Arc<Gists>>> = Mutex::new(BTreeMap::new());

pub async fn gists(cluster: &Cluster) -> Result<Vec<Arc<Gist>>> {
    let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let known = last().get(cluster.namespace()).cloned();
    let gists = match known {
        Some(known) => refresh(cluster, &known).await?,
        None => read_all(cluster).await?,
    };
    let all = gists.values().cloned().collect();
    if gists.is_empty() {
        last().remove(cluster.namespace());
    } else {
        last().insert(cluster.namespace().to_owned(), Arc::new(gists));
    }
    Ok(all)
}

async fn read_all(cluster: &Cluster) -> Result<Gists> {
    cluster.runs().map_ok(|run| entry(&run)).try_collect().await
}

async fn refresh(cluster: &Cluster, known: &Gists) -> Result<Gists> {
    let (mut gists, mut changed) = (Gists::new(), Vec::new());
    let mut listed = cluster.each::<PartialObjectMeta<WorkflowRun>>().boxed();
    while let Some(run) = listed.try_next().await? {
        match known.get(&version(&run)) {
            Some(gist) => drop(gists.insert(version(&run), gist.clone())),
            None => changed.push(run.name_any()),
        }
    }
    if changed.len() > MAX_FETCHES.max((gists.len() + changed.len()) / 10) {
        return read_all(cluster).await;
    }
    let fetch = |name: String| async move { cluster.api::<WorkflowRun>().get_opt(&name).await };
    let mut fetched = stream::iter(changed).map(fetch).buffered(AT_ONCE);
    while let Some(run) = fetched.try_next().await? {
        gists.extend(run.as_ref().map(entry));
    }
    Ok(gists)
}

fn version(run: &impl ResourceExt) -> Version {
    (run.uid(), run.resource_version())
}

fn entry(run: &WorkflowRun) -> (Version, Arc<Gist>) {
    (version(run), Arc::new(Gist::of(run)))
}
