//! The cluster as the driver's [`Host`].

mod actions;
mod clients;
mod events;
mod objects;
mod stored;
mod watch;

use k8s_openapi::NamespaceResourceScope;
use kube::{Resource, ResourceExt as _, api::PostParams};
use remit_api::{AgentRole, AgentRoleSpec, Workflow, WorkflowRun, WorkflowSpec};
use remit_driver::{Action, Host, HostError, News, RunKey};
use tokio::sync::{Semaphore, mpsc};

pub use self::{
    actions::act,
    clients::{Clients, cause, is_name},
    events::Announcer,
    stored::{Malformed, Stored},
};
use crate::{metrics::Metrics, telemetry::Telemetry};

/// Reads and writes of runs that are under way at once. Each takes a connection, with its handshake and buffers.
const MAX_CALLS: usize = 32;

pub struct Cluster {
    pub clients: Clients,
    calls: Semaphore,
    actions: mpsc::UnboundedSender<Action>,
    metrics: Metrics,
    telemetry: Telemetry,
}

impl Cluster {
    /// The host, and the actions that it is given, for [`act`].
    pub fn new(clients: Clients, metrics: Metrics, telemetry: Telemetry) -> (Self, mpsc::UnboundedReceiver<Action>) {
        let (actions, received) = mpsc::unbounded_channel();
        (Self { clients, calls: Semaphore::new(MAX_CALLS), actions, metrics, telemetry }, received)
    }

    /// An object that is being deleted counts as gone.
    pub async fn read<K>(&self, namespace: &str, name: &str) -> Result<Option<Stored<K>>, HostError>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        let found = self.clients.find(namespace, name).await.map_err(|error| HostError::Unavailable(cause(&error)))?;
        Ok(found.filter(|object| object.metadata.deletion_timestamp.is_none()))
    }
}

impl Host for Cluster {
    async fn read_run(&self, key: &RunKey) -> Result<Option<WorkflowRun>, HostError> {
        let _call = self.calls.acquire().await;
        let Some(run) = self.read::<WorkflowRun>(&key.namespace, &key.name).await? else { return Ok(None) };
        Ok(Some(slim(WorkflowRun { spec: run.spec()?, status: run.status()?, metadata: run.metadata })))
    }

    async fn write_status(&self, run: &WorkflowRun) -> Result<WorkflowRun, HostError> {
        let api = self.clients.api::<WorkflowRun>(&run.namespace().unwrap_or_default());
        let _call = self.calls.acquire().await;
        let timer = self.metrics.status_write_seconds.start_timer();
        let (result, outcome) = match api.replace_status(&run.name_any(), &PostParams::default(), run).await {
            Ok(stored) => ("written", Ok(slim(stored))),
            Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => {
                ("conflict", Err(HostError::Conflict))
            }
            Err(error) => ("failed", Err(HostError::Unavailable(cause(&error)))),
        };
        timer.observe_duration();
        self.metrics.status_writes.with_label_values(&[result]).inc();
        outcome
    }

    async fn workflow(&self, namespace: &str, name: &str) -> Result<Option<WorkflowSpec>, HostError> {
        Ok(self.read::<Workflow>(namespace, name).await?.map(|workflow| workflow.spec()).transpose()?)
    }

    async fn role(&self, namespace: &str, name: &str) -> Result<Option<AgentRoleSpec>, HostError> {
        Ok(self.read::<AgentRole>(namespace, name).await?.map(|role| role.spec()).transpose()?)
    }

    fn act(&self, action: Action) {
        // Nobody listens once the operator is stopping. The next one is told again, or sweeps up.
        self.actions.send(action).ok();
    }

    fn note(&self, news: News) {
        self.telemetry.note(news);
    }
}

/// A live run stays in memory, and a status write ignores the record of its fields' owners.
fn slim(mut run: WorkflowRun) -> WorkflowRun {
    run.metadata.managed_fields = None;
    if let Some(status) = &mut run.status {
        status.nodes.shrink_to_fit();
    }
    run
}
