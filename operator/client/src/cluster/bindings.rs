//! The namespace's RunnerBindings.

use std::{collections::BTreeMap, pin::pin, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use kube::api::{Patch, PatchParams, PostParams};
use remit_api::{GatewayAddress, Pairing, RunnerBinding, RunnerBindingSpec};
use serde_json::{Value, json};

use super::{Cluster, changes, refusal};

const STATUS_TIMEOUT: Duration = Duration::from_mins(1);

impl Cluster {
    /// The binding for a machine. It is made if it is not there, and has `labels` besides any that it had.
    pub async fn bind_machine(&self, name: &str, labels: BTreeMap<String, String>) -> Result<RunnerBinding> {
        let Some(found) = self.api::<RunnerBinding>().get_opt(name).await.map_err(refusal)? else {
            let mut binding = RunnerBinding::new(name, RunnerBindingSpec::default());
            binding.metadata.labels = Some(labels);
            return self.api().create(&PostParams::default(), &binding).await.map_err(refusal);
        };
        ensure!(found.spec.pool.is_none(), "{name} is a pool of pods, with which no machine can pair");
        self.amend_binding(name, json!({"metadata": {"labels": labels}})).await
    }

    /// Where machines find the gateway, once the operator has written that into the binding.
    pub async fn gateway_of(&self, name: &str) -> Result<GatewayAddress> {
        let written = async {
            let mut changes = pin!(changes::<RunnerBinding>(self.api(), name));
            while let Some(binding) = changes.try_next().await? {
                if let Some(gateway) = binding.status.and_then(|status| status.gateway) {
                    return Ok(gateway);
                }
            }
            bail!("the RunnerBinding {name} cannot be watched")
        };
        tokio::time::timeout(STATUS_TIMEOUT, written)
            .await
            .with_context(|| format!("the operator has not looked at the RunnerBinding {name}: is it running?"))?
    }

    /// Puts a code in place of any earlier one.
    pub async fn offer_pairing(&self, name: &str, pairing: &Pairing) -> Result<()> {
        self.amend_binding(name, json!({"spec": {"pairing": pairing}})).await.map(drop)
    }

    async fn amend_binding(&self, name: &str, patch: Value) -> Result<RunnerBinding> {
        self.api().patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.map_err(refusal)
    }
}
