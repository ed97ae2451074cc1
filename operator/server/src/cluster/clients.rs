//! The ways to the API server, kept to the namespaces that the installation serves.

use std::{sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use futures::{
    StreamExt as _, TryStreamExt as _,
    stream::{self, BoxStream},
};
use k8s_openapi::{NamespaceResourceScope, api::core::v1::Namespace};
use kube::{
    Api, Client, Config, Resource, ResourceExt as _,
    api::{ListParams, Patch, PatchParams},
    core::PartialObjectMeta,
    runtime::watcher,
};
use serde::Serialize;
use serde_json::json;

use super::{
    Stored,
    watch::{self, Events, Watched},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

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

    /// Watches the Namespaces that are served and have this label. The listings of several may interleave.
    pub fn watch_namespaces(&self, label: &str) -> Events<PartialObjectMeta<Namespace>> {
        let watch = |config: watcher::Config| watch::one(Api::all(self.watches.clone()), config.labels(label));
        if self.namespaces.is_empty() {
            return watch(watcher::Config::default());
        }
        // A right that is limited to names allows only a watch that asks for one of them.
        let each = self
            .namespaces
            .iter()
            .map(|name| watch(watcher::Config::default().fields(&format!("metadata.name={name}"))));
        stream::select_all(each).boxed()
    }

    /// Every object, as of one moment and from the API server itself, or else an error. It holds one page at a time.
    pub fn list<'a, K>(&'a self, namespace: &'a str, page_size: u32) -> BoxStream<'a, kube::Result<K>>
    where
        K: Watched<Scope = NamespaceResourceScope>,
    {
        let pages = stream::try_unfold(Some(ListParams::default().limit(page_size)), move |params| async move {
            let Some(params) = params else { return Ok::<_, kube::Error>(None) };
            let page = match self.api::<K>(namespace).list(&params).await {
                Err(error) if self.is_gone_with(namespace, &error).await => return Ok(None),
                page => page?,
            };
            let token = page.metadata.continue_.filter(|token| !token.is_empty());
            let next = token.map(|token| params.continue_token(&token));
            Ok(Some((stream::iter(page.items.into_iter().map(kube::Result::Ok)), next)))
        });
        pages.try_flatten().boxed()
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
            Err(error) if self.is_gone_with(namespace, &error).await => Ok(None),
            found => found,
        }
    }

    /// A namespace that is deleted takes the operator's Role with it, and so refuses where it would find nothing.
    async fn is_gone_with(&self, namespace: &str, error: &kube::Error) -> bool {
        if !matches!(error, kube::Error::Api(status) if status.is_forbidden()) {
            return false;
        }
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

    pub(super) fn impersonating(&self, user: String) -> kube::Result<Client> {
        let mut config = self.config.clone();
        config.auth_info.impersonate = Some(user);
        config.try_into()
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
