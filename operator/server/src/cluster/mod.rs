//! The cluster as the driver's [`Host`].

mod events;
mod namespaces;
mod objects;
mod stored;
mod watch;

use std::{sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use k8s_openapi::{NamespaceResourceScope, api::core::v1::Namespace};
use kube::{
    Api, Client, Config, Resource, ResourceExt as _,
    api::{Patch, PatchParams, PostParams},
    runtime::watcher,
};
use remit_api::{AgentRole, AgentRoleSpec, Workflow, WorkflowRun, WorkflowSpec};
use remit_driver::{Action, Host, HostError, News, RunKey};
use serde::Serialize;
use serde_json::json;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

pub use self::{
    events::Announcer,
    stored::{Malformed, Stored},
};
use self::{
    objects::Observers,
    watch::{Events, Watched},
};
use crate::{Driver, broker::Broker, metrics::Metrics, telemetry::Telemetry, triggers::Triggers};

const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// Reads and writes of runs that are under way at once. Each takes a connection, with its handshake and buffers.
const MAX_CALLS: usize = 32;

/// The ways to the API server.
#[derive(Clone)]
pub struct Clients {
    /// Gives up on an answer that does not come.
    pub calls: Client,
    /// Waits through silence.
    pub watches: Client,
    config: Config,
    /// Those that the installation serves. None means all.
    namespaces: Arc<[String]>,
}

impl Clients {
    pub async fn connect() -> Result<Self> {
        let config = Config::infer().await.context("no cluster is configured")?;
        let mut impatient = config.clone();
        impatient.read_timeout = Some(CALL_TIMEOUT);
        impatient.reset_reader_on_write = true;
        let (calls, watches) = (impatient.try_into()?, config.clone().try_into()?);
        Ok(Self { calls, watches, config, namespaces: Arc::default() })
    }

    pub fn serving(self, namespaces: &[String]) -> Self {
        Self { namespaces: namespaces.into(), ..self }
    }

    pub fn serves(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|it| it == namespace)
    }

    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.calls.clone(), namespace)
    }

    /// Watches every namespace that is served. One in which the operator has no rights looks empty.
    pub fn watch<K: Watched<Scope = NamespaceResourceScope>>(&self, config: watcher::Config) -> Events<K> {
        if self.namespaces.is_empty() {
            return watch::one(Api::all(self.watches.clone()), config);
        }
        watch::several(self.namespaces.iter().map(|it| Api::namespaced(self.watches.clone(), it)).collect(), config)
    }

    /// Finds nothing in a namespace that is not served.
    pub async fn find<K>(&self, namespace: &str, name: &str) -> kube::Result<Option<Stored<K>>>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        if !is_name(name) || !is_name(namespace) || !self.serves(namespace) {
            return Ok(None);
        }
        match self.api::<Stored<K>>(namespace).get_opt(name).await {
            // A namespace that is deleted takes the operator's Role with it.
            Err(kube::Error::Api(status)) if status.is_forbidden() && self.is_deleted(namespace).await => Ok(None),
            found => found,
        }
    }

    async fn is_deleted(&self, namespace: &str) -> bool {
        let found = Api::<Namespace>::all(self.calls.clone()).get_opt(namespace).await;
        found.is_ok_and(|found| found.is_none_or(|it| it.metadata.deletion_timestamp.is_some()))
    }

    /// Replaces the whole status. `false` means that the object has changed since it was read, or is gone.
    pub async fn replace_status<K>(&self, object: &Stored<K>, status: &impl Serialize) -> kube::Result<bool>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": object.resource_version()},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(patch).map_err(kube::Error::SerdeError)?);
        let api = self.api::<Stored<K>>(&object.namespace().unwrap_or_default());
        match api.patch_status(&object.name_any(), &PatchParams::default(), &patch).await {
            Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => Ok(false),
            written => written.map(|_| true),
        }
    }

    fn impersonating(&self, user: String) -> kube::Result<Client> {
        let mut config = self.config.clone();
        config.auth_info.impersonate = Some(user);
        config.try_into()
    }
}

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

/// Carries out the driver's actions, in order. None of them waits.
///
/// `reopened` tells that each run from before the restart has given its outstanding actions again.
pub async fn act(
    mut actions: mpsc::UnboundedReceiver<Action>,
    reopened: CancellationToken,
    clients: Clients,
    driver: Driver,
    broker: Broker,
    triggers: Triggers,
) {
    let announcer = Announcer::start(clients.clone());
    let mut observers = Observers::new(clients, driver);
    let mut is_recovering = true;
    loop {
        let action = tokio::select! {
            Some(action) = actions.recv() => action,
            () = reopened.cancelled(), if is_recovering => {
                if actions.is_empty() {
                    is_recovering = false;
                    broker.recovered();
                }
                continue;
            }
            else => return,
        };
        match action {
            Action::Start { assignment, holder } => broker.start(*assignment, holder),
            Action::Stop(attempt) => broker.stop(attempt),
            Action::Watch(watch) => observers.watch(watch),
            Action::Listen(watch) => observers.listen(triggers.clone(), watch),
            Action::Unwatch { run, node } => observers.unwatch(run, node),
            Action::Announce { run, notice } => announcer.announce(&run, &notice),
        }
    }
}

/// Whether an object could have this name. kube puts names into URLs as they stand.
pub fn is_name(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
    text.len() <= 253 && text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(allowed)
}

/// The API server's own words, or why it could not be asked.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => format!("cannot reach the API server: {other}"),
    }
}
