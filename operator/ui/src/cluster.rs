//! A cluster, reached as the CLI reaches it: through the API server, with one person's rights.

use std::{collections::BTreeSet, future::ready, sync::Arc};

use async_trait::async_trait;
use axum::http::{HeaderMap, HeaderValue, Request};
use futures::{
    StreamExt as _, TryStreamExt as _,
    stream::{self, BoxStream},
};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{
    Api, Client,
    api::{ListParams, PartialObjectMeta, PostParams},
    client::Body,
    runtime::watcher,
};
use remit_api::{
    DecisionSpec, Digest, Identity, Instances, NodeDetail, NodePath, RunnerBinding, Workflow, WorkflowRun,
    protocol::LogBatch, signing::PublicKey,
};
use remit_catalog::{Holdings, Id, Object};
use remit_client::cluster::Cluster;
use tokio::sync::OnceCell;

use crate::{
    Account, Control, Mode, Reason, Result, Site,
    definition::LAST_APPLIED,
    gist::{self, Gist},
    routes::AT_ONCE,
    site::ByteStream,
};

/// Whoever the API server takes a client for.
pub struct ClusterAccount {
    client: Client,
    mode: Mode,
    /// Namespaces to offer, if they may list runs there, besides those that they can find.
    offered: Arc<[String]>,
    identity: OnceCell<Identity>,
}

impl ClusterAccount {
    /// `namespace` is the default project.
    pub fn of_kubeconfig(client: Client, namespace: String) -> Self {
        Self { client, mode: Mode::Kubeconfig, offered: [namespace].into(), identity: OnceCell::new() }
    }

    pub(crate) fn of_person(client: Client, person: Identity, offered: Arc<[String]>) -> Self {
        Self { client, mode: Mode::Oidc, offered, identity: OnceCell::new_with(Some(person)) }
    }

    async fn if_readable(&self, namespace: String) -> Result<Option<String>> {
        let is_readable = self.mode == Mode::Kubeconfig
            || Cluster::new(self.client.clone(), namespace.clone()).may("list", "workflowruns").await?;
        Ok(is_readable.then_some(namespace))
    }
}

#[async_trait]
impl Account for ClusterAccount {
    fn mode(&self) -> Mode {
        self.mode
    }

    async fn identity(&self) -> Result<Identity> {
        self.identity.get_or_try_init(|| identity_of(&self.client)).await.cloned()
    }

    async fn projects(&self) -> Result<Vec<String>> {
        let offered = stream::iter(self.offered.to_vec()).map(|it| self.if_readable(it)).buffered(AT_ONCE);
        let mut projects: Vec<_> = offered.try_collect::<Vec<_>>().await?.into_iter().flatten().collect();
        let found = match Api::<Workflow>::all(self.client.clone()).list_metadata(&ListParams::default()).await {
            Err(kube::Error::Api(status)) if status.code == 403 => Vec::new(),
            listed => listed?.items,
        };
        let mut found: BTreeSet<_> = found.into_iter().filter_map(|it| it.metadata.namespace).collect();
        found.retain(|namespace| !projects.contains(namespace));
        projects.extend(found);
        Ok(projects)
    }

    fn site(self: Arc<Self>, project: &str) -> Result<Arc<dyn Site>> {
        Ok(Arc::new(Cluster::new(self.client.clone(), project.to_owned())))
    }
}

/// A client that acts as this person, on the connections of `own`.
pub fn impersonating(own: &Client, person: &Identity) -> Result<Client> {
    let groups = person.groups.iter().map(|group| ("impersonate-group", group));
    let mut headers = HeaderMap::new();
    for (name, value) in [("impersonate-user", &person.username)].into_iter().chain(groups) {
        headers.append(name, HeaderValue::from_bytes(value.as_bytes()).map_err(|it| Reason::Forbidden.because(it))?);
    }
    let shared = own.clone();
    let send = move |mut request: Request<Body>| {
        request.headers_mut().extend(headers.clone());
        let shared = shared.clone();
        async move { shared.send(request).await }
    };
    Ok(Client::new(tower::service_fn(send), own.default_namespace()))
}

pub async fn identity_of(client: &Client) -> Result<Identity> {
    let api = Api::<SelfSubjectReview>::all(client.clone());
    let review = api.create(&PostParams::default(), &SelfSubjectReview::default()).await?;
    let user = review.status.and_then(|status| status.user_info).unwrap_or_default();
    let (username, groups) = (user.username.unwrap_or_default(), user.groups.unwrap_or_default());
    Ok(Identity { username, groups, authenticated: true })
}

/// Annotations may take 256 KiB in all, and a later `kubectl apply` puts a copy of the whole spec among them.
fn has_room_for_source(Object { metadata, spec }: &Object) -> bool {
    let kept = metadata.annotations.iter().flatten().filter(|(key, _)| *key != LAST_APPLIED);
    kept.map(|(key, value)| key.len() + value.len()).sum::<usize>() + spec.to_string().len() <= 240 << 10
}

fn escaped(node: &NodePath) -> String {
    url::form_urlencoded::byte_serialize(node.as_str().as_bytes()).collect()
}

#[async_trait]
impl Site for Cluster {
    fn runs(&self) -> BoxStream<'_, Result<WorkflowRun>> {
        self.each::<WorkflowRun>().err_into().boxed()
    }

    async fn gists(&self) -> Result<Vec<Arc<Gist>>> {
        gist::cache::gists(self).await
    }

    async fn deleted_runs(&self) -> Result<Vec<WorkflowRun>> {
        Ok(self.deleted(None).await?)
    }

    async fn run(&self, name: &str) -> Result<WorkflowRun> {
        Ok(Cluster::run(self, name).await?)
    }

    fn changes<'a>(&'a self, run: Option<&'a str>) -> BoxStream<'a, Result<()>> {
        let field_selector = run.map(|name| format!("metadata.name={name}"));
        let config = watcher::Config { field_selector, ..watcher::Config::default() };
        let change = |event: watcher::Result<_>| {
            ready(match event {
                Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => None,
                Ok(_) => Some(Ok(())),
                Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) => {
                    Some(Err(error.into()))
                }
                Err(error) => Some(Err(Reason::Unavailable.because(error))),
            })
        };
        watcher(self.api::<PartialObjectMeta<WorkflowRun>>(), config).filter_map(change).boxed()
    }

    async fn instances(&self, run: &WorkflowRun) -> Result<Instances> {
        Ok(self.read_json(run, "instances").await?)
    }

    async fn node(&self, run: &WorkflowRun, path: &NodePath) -> Result<Option<NodeDetail>> {
        Ok(self.read_json(run, &format!("node?node={}", escaped(path))).await?)
    }

    async fn plan(&self, run: &WorkflowRun, _: &Digest) -> Result<Vec<u8>> {
        Ok(self.read_all(run, "plan").await?)
    }

    async fn log(&self, run: &WorkflowRun, node: &NodePath, attempt: u32, from: u32) -> Result<Vec<LogBatch>> {
        Ok(self.read_json(run, &format!("log?node={}&attempt={attempt}&from={from}", escaped(node))).await?)
    }

    async fn artifact(&self, run: &WorkflowRun, digest: &Digest) -> Result<ByteStream> {
        Ok(self.read(run, &format!("artifacts/{digest}")).await?)
    }

    async fn receipt(&self, run: &WorkflowRun, digest: &Digest) -> Result<Vec<u8>> {
        Ok(self.read_all(run, &format!("receipts/{digest}")).await?)
    }

    async fn key(&self, run: &WorkflowRun) -> Result<PublicKey> {
        Ok(self.read_json(run, "key").await?)
    }

    async fn start(&self, run: WorkflowRun) -> Result<WorkflowRun> {
        Ok(self.create(&run).await?)
    }

    async fn control(&self, run: &str, control: Control) -> Result<()> {
        let field = if control == Control::Cancel { "cancel" } else { "suspend" };
        Ok(self.set(run, field, control != Control::Resume).await?)
    }

    async fn may_decide(&self) -> Result<bool> {
        Ok(self.may("create", "decisions").await?)
    }

    async fn decide(&self, decision: DecisionSpec) -> Result<()> {
        Ok(Cluster::decide(self, decision).await?)
    }

    async fn definitions(&self) -> Result<Holdings> {
        Ok(self.holdings().await?)
    }

    async fn store(&self, id: &Id, object: &Object) -> Result<Object> {
        let mut object = object.clone();
        if !has_room_for_source(&object) {
            object.metadata.annotations.get_or_insert_default().remove(crate::SOURCE);
        }
        Ok(Cluster::store(self, id, &object).await?)
    }

    async fn runners(&self) -> Result<Vec<RunnerBinding>> {
        Ok(self.list().await?)
    }
}
