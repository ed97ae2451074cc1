//! Runs on a cluster, reached through the API server with the user's own rights.

mod access;
mod bindings;
mod definitions;
mod events;

use std::{future::ready, path::PathBuf, pin::pin, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use futures::{Stream, StreamExt, TryStreamExt};
use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Client, Config, Resource, ResourceExt,
    api::{ListParams, Patch, PatchParams, PostParams},
    config::{KubeConfigOptions, Kubeconfig},
    runtime::{WatchStreamExt, watcher},
};
use remit_api::{Decision, DecisionSpec, WorkflowRun};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::ui;

const DECISION_TIMEOUT: Duration = Duration::from_mins(1);
const PAGE: u32 = 200;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl ClusterArgs {
    pub fn any_given(&self) -> bool {
        self.namespace.is_some() || self.context.is_some() || self.kubeconfig.is_some()
    }

    pub async fn connect(&self) -> Result<Cluster> {
        let config =
            self.config().await.context("no cluster is configured (for this machine, there are `run` and --local)")?;
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        crate::manifest::check_name(&namespace).map_err(|cause| anyhow!("--namespace: {cause}"))?;
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let flags =
            [("-n", Some(&namespace)), ("--context", self.context.as_ref()), ("--kubeconfig", kubeconfig.as_ref())]
                .iter()
                .filter_map(|(flag, value)| Some(format!("{flag} {}", ui::shell_word((*value)?))))
                .collect::<Vec<_>>()
                .join(" ");
        let client = Client::try_from(config).map_err(refusal)?;
        Ok(Cluster { client, namespace, flags, tickets: Box::default() })
    }

    async fn config(&self) -> Result<Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        // kube's errors repeat their sources, so only their own text is kept.
        let config = match (&self.kubeconfig, &self.context) {
            (None, None) => return Config::infer().await.map_err(|error| anyhow!("{error}")),
            (None, Some(_)) => Config::from_kubeconfig(&options).await,
            (Some(path), _) => {
                async { Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await }.await
            }
        };
        config.map_err(|error| anyhow!("{error}"))
    }
}

/// One namespace of one cluster.
pub struct Cluster {
    client: Client,
    namespace: String,
    flags: String,
    tickets: Box<access::Tickets>,
}

impl Cluster {
    /// The flags that lead another command here.
    pub fn flags(&self) -> &str {
        &self.flags
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub async fn list<K>(&self) -> Result<Vec<K>>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let (mut objects, mut params) = (Vec::new(), ListParams::default().limit(PAGE));
        loop {
            let page = self.api().list(&params).await.map_err(refusal)?;
            objects.extend(page.items);
            match page.metadata.continue_.filter(|token| !token.is_empty()) {
                Some(token) => params = params.continue_token(&token),
                None => return Ok(objects),
            }
        }
    }

    /// The run `NAME` or `NAME@UID`, from its record if its resource is gone or compacted.
    pub async fn run(&self, wanted: &str) -> Result<WorkflowRun> {
        let (name, uid) = wanted.split_once('@').unwrap_or((wanted, ""));
        crate::manifest::check_name(name).map_err(|cause| anyhow!(cause))?;
        let found: Option<WorkflowRun> = self.api().get_opt(name).await.map_err(refusal)?;
        match found.filter(|run| run.uid().is_some_and(|it| it.starts_with(uid))) {
            Some(run) if run.status.as_ref().is_none_or(|status| status.record.is_none()) => Ok(run),
            Some(compacted) => Ok(self.record(name, uid).await.unwrap_or_else(|error| {
                ui::note(ui::plain(&format!("warning: {name} has been compacted: {error:#}")));
                compacted
            })),
            None => {
                let absent = || format!("there is no run named {wanted} in the namespace {}", self.namespace);
                self.record(name, uid).await.with_context(absent)
            }
        }
    }

    pub async fn create(&self, run: &WorkflowRun) -> Result<WorkflowRun> {
        self.api().create(&PostParams::default(), run).await.map_err(refusal)
    }

    /// Whether the object is known not to be there. Someone who may not read it cannot know.
    pub async fn lacks<K>(&self, name: &str) -> bool
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        matches!(self.api::<K>().get_opt(name).await, Ok(None))
    }

    /// Sets `suspend` or `cancel`.
    pub async fn set(&self, name: &str, field: &str, value: bool) -> Result<()> {
        let patch = Patch::Merge(json!({"spec": {field: value.then_some(true)}}));
        self.api::<WorkflowRun>().patch(name, &PatchParams::default(), &patch).await.map_err(refusal)?;
        Ok(())
    }

    pub fn watch(&self, name: &str) -> impl Stream<Item = Result<WorkflowRun>> + Send + use<> {
        changes(self.api(), name)
    }

    pub async fn decide(&self, spec: DecisionSpec) -> Result<()> {
        let mut decision = Decision::new("", spec);
        decision.metadata.name = None;
        decision.metadata.generate_name = Some(crate::manifest::name_prefix(&decision.spec.run));
        let name = self.api().create(&PostParams::default(), &decision).await.map_err(refusal)?.name_any();
        tokio::time::timeout(DECISION_TIMEOUT, self.until_applied(&name))
            .await
            .with_context(|| format!("the Decision {name} is stored, but the operator has not yet answered it"))?
    }

    async fn until_applied(&self, name: &str) -> Result<()> {
        let mut changes = pin!(changes::<Decision>(self.api(), name));
        let unknown = || format!("the Decision {name} was created, but its result cannot be read");
        while let Some(decision) = changes.try_next().await.with_context(unknown)? {
            for condition in decision.status.iter().flat_map(|status| &status.conditions) {
                match (condition.type_.as_str(), condition.status.as_str()) {
                    ("Ready", "True") => return Ok(()),
                    ("Stalled", "True") => bail!("the Decision {name} did not count: {}", condition.message),
                    _ => {}
                }
            }
        }
        bail!(unknown())
    }

    fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }
}

/// Each version of one object. The watch outlives outages, and ends on a refusal or when the object is gone.
fn changes<K>(api: Api<K>, name: &str) -> impl Stream<Item = Result<K>> + Send + use<K>
where
    K: Resource + Clone + DeserializeOwned + std::fmt::Debug + Send + 'static,
{
    let gone = format!("{name} has been deleted");
    watcher::watch_object(api, name).default_backoff().filter_map(move |event| {
        ready(match event {
            Ok(object) => Some(object.context(gone.clone())),
            Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error))
                if matches!(&error, kube::Error::Api(status) if matches!(status.code, 401 | 403 | 404)) =>
            {
                Some(Err(refusal(error)))
            }
            Err(watcher::Error::WatchError(status)) if matches!(status.code, 401 | 403) => {
                Some(Err(refusal(kube::Error::Api(status))))
            }
            Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) => {
                ui::note(ui::plain(&format!("warning: {:#}; trying again", refusal(error))));
                None
            }
            Err(_) => None,
        })
    })
}

/// The API server's own words, without the wrapping of the client.
fn refusal(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 404 && status.message.contains("404 page not found") => {
            anyhow!("this cluster does not have Remit installed")
        }
        kube::Error::Api(status) => anyhow!("{}", status.message.trim()),
        other => anyhow!("cannot reach the cluster: {}", anyhow::Error::new(other).root_cause()),
    }
}
