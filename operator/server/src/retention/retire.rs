//! Deletes the runs that are past their limits, or compacts those that something would create again.

use std::{collections::HashMap, time::Duration};

use futures::TryStreamExt as _;
use jiff::Timestamp;
use kube::{
    Resource, ResourceExt as _,
    api::{DeleteParams, Preconditions},
};
use remit_api::{Decision, WorkflowRun};
use remit_driver::{
    Refusal,
    retention::{compacted, is_tracked},
};

use super::{PAGE, Retention, typed, unavailable};
use crate::cluster::Stored;

const PACE: Duration = Duration::from_secs(30);

/// The names of a namespace's Decisions, by the UID of their run.
type Decisions = HashMap<String, Vec<String>>;

impl Retention {
    pub(super) async fn retire_regularly(&self) {
        loop {
            tokio::time::sleep(PACE.min(self.policy.sweep.every.into())).await;
            let expired = self.roster().expired(self.policy.runs, Timestamp::now());
            for (namespace, runs) in expired {
                let mut decisions = None;
                for (name, uid) in runs {
                    if let Err(error) = self.retire(&namespace, &name, &uid, &mut decisions).await {
                        tracing::warn!(namespace, run = name, %error, "cannot retire a run");
                    }
                }
            }
        }
    }

    async fn retire(
        &self,
        namespace: &str,
        name: &str,
        uid: &str,
        decisions: &mut Option<Decisions>,
    ) -> Result<(), Refusal> {
        let found = self.clients.find::<WorkflowRun>(namespace, name).await.map_err(unavailable)?;
        let Some(stored) = found.filter(|run| run.metadata.uid.as_deref() == Some(uid)) else { return Ok(()) };
        let run = typed(&stored)?;
        if run.status.as_ref().is_none_or(|status| !status.phase.is_finished() || status.record.is_some()) {
            return Ok(());
        }
        // The store may have been replaced since the record was written.
        self.records.keep(&run).await?;

        let (result, is_done) = if would_return(&stored) {
            let decisions = match decisions {
                Some(listed) => listed,
                None => decisions.insert(self.decisions(namespace).await.map_err(unavailable)?),
            };
            for decision in decisions.remove(uid).unwrap_or_default() {
                let api = self.clients.api::<Stored<Decision>>(namespace);
                unless_changed(api.delete(&decision, &DeleteParams::default()).await).map_err(unavailable)?;
            }
            ("compacted", self.clients.replace_status(&stored, &compacted(&run)).await)
        } else {
            // A label that comes meanwhile may mean that it is tracked. It owns its Decisions, which go with it.
            let unchanged = Preconditions { uid: stored.uid(), resource_version: stored.resource_version() };
            let api = self.clients.api::<Stored<WorkflowRun>>(namespace);
            ("deleted", unless_changed(api.delete(name, &DeleteParams::background().preconditions(unchanged)).await))
        };
        if is_done.map_err(unavailable)? {
            self.retired.with_label_values(&[result]).inc();
        }
        Ok(())
    }

    async fn decisions(&self, namespace: &str) -> kube::Result<Decisions> {
        let (mut listed, mut decisions) = (self.clients.list::<Stored<Decision>>(namespace, PAGE), Decisions::new());
        while let Some(decision) = listed.try_next().await? {
            if let Some(uid) = decision.spec["stamp"]["runUid"].as_str().filter(|_| !would_return(&decision)) {
                decisions.entry(uid.to_owned()).or_default().push(decision.name_any());
            }
        }
        Ok(decisions)
    }
}

fn would_return(object: &impl Resource) -> bool {
    let has_controller = object.owner_references().iter().any(|owner| owner.controller == Some(true));
    is_tracked(object.labels().keys().chain(object.annotations().keys()), has_controller)
}

/// `false` means that the object had changed, or was gone.
fn unless_changed<T>(result: kube::Result<T>) -> kube::Result<bool> {
    match result {
        Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => Ok(false),
        other => other.map(|_| true),
    }
}
