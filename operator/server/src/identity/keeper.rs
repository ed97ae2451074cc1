//! Keeps the certificate fresh, and the API server able to call the webhooks.
//!
//! Every replica may do so at once. The Secret decides between them, and each then writes the same.

use std::{fmt::Debug, time::Duration};

use anyhow::{Context as _, Result};
use axum_server::tls_rustls::RustlsConfig;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use futures::{StreamExt as _, stream, stream::BoxStream};
use jiff::Timestamp;
use k8s_openapi::api::{
    admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration},
    core::v1::{ConfigMap, Secret},
};
use kube::{
    Api, Resource, ResourceExt as _,
    api::{Patch, PatchParams, PostParams},
    runtime::{WatchStreamExt as _, watcher},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{certificate::Certificates, entry, is_second, secret};
use crate::{admission::Paths, cluster::Clients, config::Config, metrics::Metrics};

const SECRET: &str = "remit-tls";
const ENTRY: &str = "certificates.v1.json";
/// Where a proxy in front of the gateway finds what to trust. The chart makes it, empty.
const AUTHORITIES: &str = "remit-authorities";
const FIELD_MANAGER: &str = "remit-operator";
const CHECK_EVERY: Duration = Duration::from_hours(1);
const RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct Keeper {
    clients: Clients,
    namespace: String,
    host: String,
    /// The name of both webhook configurations.
    webhooks: String,
    paths: Paths,
    metrics: Metrics,
    certificates: Certificates,
    tls: RustlsConfig,
    authorities: watch::Sender<String>,
    trusted: watch::Sender<bool>,
}

impl Keeper {
    pub async fn start(clients: &Clients, config: &Config, paths: Paths, metrics: &Metrics) -> Result<Self> {
        let (namespace, host) = (config.namespace.clone(), config.host());
        let certificates = renew(&clients.api(&namespace), &host, None).await?;
        let serving = certificates.serving.clone();
        Ok(Self {
            tls: RustlsConfig::from_pem(serving.leaf.into(), serving.key.into()).await?,
            authorities: watch::Sender::new(certificates.authorities()),
            trusted: watch::Sender::new(false),
            webhooks: config.webhooks(),
            clients: clients.clone(),
            metrics: metrics.clone(),
            namespace,
            host,
            paths,
            certificates,
        })
    }

    pub fn tls(&self) -> RustlsConfig {
        self.tls.clone()
    }

    /// What a new pod must trust, in PEM.
    pub fn authorities(&self) -> watch::Receiver<String> {
        self.authorities.subscribe()
    }

    /// Turns true once the API server has been told how to call the webhooks.
    pub fn trusted(&self) -> watch::Receiver<bool> {
        self.trusted.subscribe()
    }

    pub async fn run(mut self) {
        let mut changes = stream::select_all([
            changes(Api::<Secret>::namespaced(self.clients.watches.clone(), &self.namespace), SECRET),
            changes(Api::<ConfigMap>::namespaced(self.clients.watches.clone(), &self.namespace), AUTHORITIES),
            changes(Api::<MutatingWebhookConfiguration>::all(self.clients.watches.clone()), &self.webhooks),
            changes(Api::<ValidatingWebhookConfiguration>::all(self.clients.watches.clone()), &self.webhooks),
        ]);
        loop {
            let pause = match self.refresh().await {
                Ok(()) => CHECK_EVERY,
                Err(error) => {
                    tracing::warn!("{error:#}");
                    RETRY_AFTER
                }
            };
            tokio::time::timeout(pause, changes.next()).await.ok();
        }
    }

    async fn refresh(&mut self) -> Result<()> {
        let renewed = renew(&self.clients.api(&self.namespace), &self.host, Some(&self.certificates)).await?;
        if renewed != self.certificates {
            let serving = renewed.serving.clone();
            self.tls.reload_from_pem(serving.leaf.into(), serving.key.into()).await?;
            self.authorities.send_replace(renewed.authorities());
            self.certificates = renewed;
            tracing::info!("rotated the certificate");
        }
        self.metrics.certificate_expiry.set(self.certificates.serving.expires().as_second());
        self.introduce::<MutatingWebhookConfiguration>().await?;
        self.introduce::<ValidatingWebhookConfiguration>().await?;
        self.trusted.send_replace(true);
        self.publish_authorities().await
    }

    async fn publish_authorities(&self) -> Result<()> {
        let patch = Patch::Merge(json!({"data": {"ca.crt": self.certificates.authorities()}}));
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        match self.clients.api::<ConfigMap>(&self.namespace).patch(AUTHORITIES, &params, &patch).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
            patched => patched.map(drop).with_context(|| format!("cannot update the ConfigMap {AUTHORITIES}")),
        }
    }

    /// Gives each webhook its `caBundle` and its path, both of which the chart leaves out.
    async fn introduce<K>(&self) -> Result<()>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned,
    {
        let (api, name) = (Api::<K>::all(self.clients.calls.clone()), &self.webhooks);
        let failed = || format!("cannot update the {} {name}", K::kind(&()));
        let configuration = json!(api.get(name).await.with_context(failed)?);
        let bundle = BASE64_STANDARD.encode(self.certificates.authorities());
        let stale = |webhook: &Value| {
            let (name, client) = (webhook["name"].as_str()?, &webhook["clientConfig"]);
            let path = self.paths.of_webhook(name, client["service"]["path"].as_str())?;
            (client["caBundle"] != bundle || client["service"]["path"] != path)
                .then(|| json!({"name": name, "clientConfig": {"caBundle": bundle, "service": {"path": path}}}))
        };
        let webhooks: Vec<_> = configuration["webhooks"].as_array().into_iter().flatten().filter_map(stale).collect();
        if !webhooks.is_empty() {
            let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
            api.patch(name, &params, &Patch::Strategic(json!({"webhooks": webhooks}))).await.with_context(failed)?;
        }
        Ok(())
    }
}

/// Brings the Secret up to date, and returns what it holds. Deleting it asks for a rotation.
async fn renew(api: &Api<Secret>, host: &str, in_use: Option<&Certificates>) -> Result<Certificates> {
    loop {
        match try_renew(api, host, in_use).await {
            Err(error) if error.downcast_ref().is_some_and(is_second) => {}
            renewed => return renewed.with_context(|| format!("cannot keep the certificate in the Secret {SECRET}")),
        }
    }
}

async fn try_renew(api: &Api<Secret>, host: &str, in_use: Option<&Certificates>) -> Result<Certificates> {
    let now = Timestamp::now();
    let found = api.get_opt(SECRET).await?;
    let kept = found.as_ref().and_then(certificates_in);
    let renewed = match (&kept, in_use) {
        (None, Some(in_use)) => in_use.clone().rotated(now)?,
        _ => Certificates::renewed(kept.clone(), host, now)?,
    };
    if kept.as_ref() != Some(&renewed) {
        let mut secret = secret(SECRET, [(ENTRY, serde_json::to_vec(&renewed)?)]);
        secret.metadata.resource_version = found.as_ref().and_then(Secret::resource_version);
        match found {
            Some(_) => api.replace(SECRET, &PostParams::default(), &secret).await?,
            None => api.create(&PostParams::default(), &secret).await?,
        };
    }
    Ok(renewed)
}

fn certificates_in(secret: &Secret) -> Option<Certificates> {
    serde_json::from_slice(entry(secret, ENTRY)?).ok()
}

fn changes<K>(api: Api<K>, name: &str) -> BoxStream<'static, ()>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    watcher::watch_object(api, name).default_backoff().map(drop).boxed()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[tokio::test]
    async fn the_first_releases_certificates_are_kept_and_can_be_served() {
        crate::choose_cryptography();
        let kept = certificates_in(&fixture::read("remit-tls.json")).unwrap();
        let next_day = kept.serving.expires() - Duration::from_hours(364 * 24);
        assert!(Certificates::renewed(Some(kept.clone()), "remit.remit-system.svc", next_day).unwrap() == kept);
        RustlsConfig::from_pem(kept.serving.leaf.into(), kept.serving.key.into()).await.unwrap();
    }
}
