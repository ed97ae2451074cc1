//! Runs on a cluster, reached through the API server with the user's own rights.

mod access;
mod bindings;
mod definitions;
mod events;
mod library;
mod memory;

use std::{future::ready, pin::pin, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::{
    NamespaceResourceScope,
    api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview},
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ListParams, Patch, PatchParams, PostParams},
    runtime::{WatchStreamExt, watcher},
};
use remit_api::{Decision, DecisionSpec, WorkflowRun};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::text;

const DECISION_TIMEOUT: Duration = Duration::from_mins(1);
const PAGE: u32 = 200;

/// An answer of no, from the API server or the operator.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refused {
    /// Its HTTP status.
    pub code: u16,
    message: String,
}

impl Refused {
    fn new(code: u16, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// One namespace of one cluster.
pub struct Cluster {
    client: Client,
    namespace: String,
    tickets: Box<access::Tickets>,
}

impl Cluster {
    /// Every call is made with the rights of `client`.
    pub fn new(client: Client, namespace: String) -> Self {
        Self { client, namespace, tickets: Box::default() }
    }

    /// The way to the API server.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Its name.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Every object of one kind.
    pub async fn list<K>(&self) -> Result<Vec<K>>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        self.each().try_collect().await
    }

    /// As [`Self::list`], holding one page at a time.
    pub fn each<K>(&self) -> impl Stream<Item = Result<K>> + use<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let first = (self.api::<K>(), Some(ListParams::default().limit(PAGE)));
        let pages = stream::try_unfold(first, |(api, params)| async move {
            let Some(params) = params else { return anyhow::Ok(None) };
            let page = api.list(&params).await.map_err(refusal)?;
            let next = page.metadata.continue_.filter(|it| !it.is_empty()).map(|token| params.continue_token(&token));
            Ok(Some((stream::iter(page.items).map(anyhow::Ok), (api, next))))
        });
        pages.try_flatten()
    }

    /// The run `NAME` or `NAME@UID`, from its record if its resource is gone or compacted.
    pub async fn run(&self, wanted: &str) -> Result<WorkflowRun> {
        let (name, uid) = wanted.split_once('@').unwrap_or((wanted, ""));
        crate::manifest::check_name(name).map_err(|cause| anyhow!(cause))?;
        let found: Option<WorkflowRun> = self.api().get_opt(name).await.map_err(refusal)?;
        match found.filter(|run| run.uid().is_some_and(|it| it.starts_with(uid))) {
            Some(run) if run.status.as_ref().is_none_or(|status| status.record.is_none()) => Ok(run),
            Some(compacted) => Ok(self.record(name, uid).await.unwrap_or_else(|error| {
                text::note(text::plain(&format!("warning: {name} has been compacted: {error:#}")));
                compacted
            })),
            None => {
                let absent = || format!("there is no run named {wanted} in the namespace {}", self.namespace);
                self.record(name, uid).await.with_context(absent)
            }
        }
    }

    /// Whether the user may do that to a resource of Remit's here.
    pub async fn may(&self, verb: &str, resource: &str) -> Result<bool> {
        let mut review = SelfSubjectAccessReview::default();
        review.spec.resource_attributes = Some(ResourceAttributes {
            verb: Some(verb.to_owned()),
            group: Some(WorkflowRun::group(&()).into()),
            resource: Some(resource.to_owned()),
            namespace: Some(self.namespace.clone()),
            ..ResourceAttributes::default()
        });
        let reviews = Api::<SelfSubjectAccessReview>::all(self.client.clone());
        let answer = reviews.create(&PostParams::default(), &review).await.map_err(refusal)?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }

    /// Starts a run.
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

    /// The run as it is now, and again after each change.
    pub fn watch(&self, name: &str) -> impl Stream<Item = Result<WorkflowRun>> + Send + use<> {
        changes(self.api(), name)
    }

    /// Returns once the Decision has counted.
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
                    ("Stalled", "True") => {
                        bail!(Refused::new(409, format!("the Decision {name} did not count: {}", condition.message)))
                    }
                    _ => {}
                }
            }
        }
        bail!(unknown())
    }

    /// The objects of one kind in the namespace.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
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
                text::note(text::plain(&format!("warning: {:#}; trying again", refusal(error))));
                None
            }
            Err(_) => None,
        })
    })
}

/// The API server's own words, without the wrapping of the client.
pub fn refusal(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 404 && status.message.contains("404 page not found") => {
            anyhow!("this cluster does not have Remit installed")
        }
        kube::Error::Api(status) => Refused::new(status.code, status.message.trim()).into(),
        other => anyhow!("cannot reach the cluster: {}", anyhow::Error::new(other).root_cause()),
    }
}
