//! A Workflow or an AgentRole, as far as its triggers go.

use std::future::ready;

use futures::TryStreamExt as _;
use k8s_openapi::NamespaceResourceScope;
use kube::{
    Resource, ResourceExt as _,
    api::{Patch, PatchParams},
};
use remit_api::{AgentRole, Trigger, TriggerStatus, Workflow};
use remit_engine::{Reference, triggers::Tally};
use serde::Deserialize as _;
use serde_json::{Value, json};

use crate::cluster::{Clients, Stored};

const PAGE: u32 = 50;

trait Definition: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + 'static {
    fn reference(name: String) -> Reference;
}

impl Definition for Workflow {
    fn reference(name: String) -> Reference {
        Reference::Workflow(name)
    }
}

impl Definition for AgentRole {
    fn reference(name: String) -> Reference {
        Reference::Role(name)
    }
}

pub struct Owner {
    pub namespace: String,
    pub subject: Reference,
    pub tallies: Vec<Tally>,
    uid: Option<String>,
    stored: Vec<TriggerStatus>,
}

impl Owner {
    pub async fn find(clients: &Clients, namespace: &str, subject: &Reference) -> kube::Result<Option<Self>> {
        Ok(match subject {
            Reference::Workflow(name) => clients.find::<Workflow>(namespace, name).await?.as_ref().and_then(Self::of),
            Reference::Role(name) => clients.find::<AgentRole>(namespace, name).await?.as_ref().and_then(Self::of),
            Reference::Run => None,
        })
    }

    /// From the API server and not from a cache, so that an event meets a trigger that was applied just before it.
    pub async fn all(clients: &Clients, namespace: &str) -> kube::Result<Vec<Self>> {
        let mut owners = Self::list::<Workflow>(clients, namespace).await?;
        owners.extend(Self::list::<AgentRole>(clients, namespace).await?);
        Ok(owners)
    }

    async fn list<K: Definition>(clients: &Clients, namespace: &str) -> kube::Result<Vec<Self>> {
        let with_triggers = |object| ready(Ok(Self::of(&object).filter(|owner| !owner.tallies.is_empty())));
        clients.list::<Stored<K>>(namespace, PAGE).try_filter_map(with_triggers).try_collect().await
    }

    fn of<K: Definition>(object: &Stored<K>) -> Option<Self> {
        let mut triggers = Vec::<Trigger>::deserialize(&object.spec["triggers"]).unwrap_or_default();
        for trigger in &mut triggers {
            trigger.suspend |= object.spec["enabled"] == false;
        }
        let stored = statuses(object);
        object.metadata.deletion_timestamp.is_none().then(|| Self {
            namespace: object.namespace().unwrap_or_default(),
            subject: K::reference(object.name_any()),
            tallies: Tally::all(triggers, &stored),
            uid: object.uid(),
            stored,
        })
    }

    /// Writes `status.triggers`, which nothing else does, if it has changed.
    pub async fn save(&self, clients: &Clients) -> kube::Result<()> {
        let statuses: Vec<&TriggerStatus> = self.tallies.iter().map(|tally| &tally.status).collect();
        if statuses.iter().copied().eq(&self.stored) {
            return Ok(());
        }
        let statuses = Some(statuses).filter(|statuses| !statuses.is_empty());
        let patch = json!({"metadata": {"uid": self.uid}, "status": {"triggers": statuses}});
        match &self.subject {
            Reference::Workflow(name) => self.patch::<Workflow>(clients, name, patch).await,
            Reference::Role(name) => self.patch::<AgentRole>(clients, name, patch).await,
            Reference::Run => Ok(()),
        }
    }

    async fn patch<K: Definition>(&self, clients: &Clients, name: &str, patch: Value) -> kube::Result<()> {
        let api = clients.api::<Stored<K>>(&self.namespace);
        match api.patch_status(name, &PatchParams::default(), &Patch::Merge(patch)).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
            written => written.map(drop),
        }
    }
}

/// A definition's `status.triggers`.
pub fn statuses<K>(object: &Stored<K>) -> Vec<TriggerStatus> {
    Vec::deserialize(&object.status["triggers"]).unwrap_or_default()
}
