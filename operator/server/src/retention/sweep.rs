//! Sweeps each namespace of the store against what the API server holds.

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Workflow, WorkflowRun, WorkflowStatus};
use remit_driver::{
    Refusal,
    retention::{Sweep, Swept},
};

use super::{PAGE, Retention, typed, unavailable};
use crate::cluster::{Stored, is_name};

impl Retention {
    /// The pause comes first, so that the trash is kept for as long after a restart or a failover too.
    pub(super) async fn sweep_regularly(&self) {
        loop {
            tokio::time::sleep(self.policy.sweep.every.into()).await;
            let namespaces = self.records.namespaces().await.unwrap_or_else(|error| {
                tracing::warn!(%error, "cannot sweep the store");
                self.sweeps.with_label_values(&["failed"]).inc();
                Vec::new()
            });
            for namespace in namespaces.iter().filter(|it| is_name(it) && self.clients.serves(it)) {
                let swept = self.sweep(namespace).await;
                self.sweeps.with_label_values(&[if swept.is_ok() { "done" } else { "failed" }]).inc();
                match swept {
                    Ok(swept) if swept == Swept::default() => {}
                    Ok(Swept { records, trashed, removed }) => {
                        tracing::info!(namespace, records, trashed, removed, "swept");
                    }
                    Err(error) => tracing::warn!(namespace, %error, "a sweep has stopped"),
                }
            }
        }
    }

    async fn sweep(&self, namespace: &str) -> Result<Swept, Refusal> {
        let mut sweep = Sweep::new(&self.records, namespace, self.policy, Timestamp::now());
        let mut runs = self.clients.list::<Stored<WorkflowRun>>(namespace, PAGE);
        while let Some(run) = runs.try_next().await.map_err(unavailable)? {
            sweep.keep_run(&typed(&run)?);
        }
        let mut workflows = self.clients.list::<Stored<Workflow>>(namespace, PAGE);
        while let Some(workflow) = workflows.try_next().await.map_err(unavailable)? {
            let status = workflow.status::<WorkflowStatus>().map_err(|error| Refusal::Invalid(error.to_string()))?;
            for revision in status.unwrap_or_default().revisions {
                sweep.keep_plan(revision);
            }
        }
        sweep.finish().await
    }
}
