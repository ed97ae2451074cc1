//! The operator's settings, and the names that it shares with the chart.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context as _, Result};
use k8s_openapi::{
    api::core::v1::{Affinity, EnvVar, LocalObjectReference, ResourceRequirements, Toleration, Volume, VolumeMount},
    apimachinery::pkg::api::resource::Quantity,
};
use remit_api::{ClusterRule, Envelope, Provider, WorkerKind, protocol::Price};
use remit_driver::{Settings, retention::Policy};
use remit_engine::Limits;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{storage::Storage, tenancy::Tenants};

/// The name of the Service.
pub const NAME: &str = "remit";
pub const GATEWAY_PORT: u16 = 8443;
pub const ADMISSION_PORT: u16 = 9443;
pub const ADMIN_PORT: u16 = 8080;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// The operator's own.
    pub namespace: String,
    /// Those that it serves. None means all.
    #[serde(default)]
    pub namespaces: Vec<String>,
    pub store: Storage,
    /// Whether other replicas may run beside it.
    #[serde(default)]
    pub elected: bool,
    pub runner: RunnerImage,
    #[serde(default)]
    pub agent_images: BTreeMap<WorkerKind, String>,
    #[serde(default)]
    pub attempts: Placement,
    /// The most that an attempt's token may do.
    #[serde(default)]
    pub cluster_rules: Vec<ClusterRule>,
    #[serde(default)]
    pub gateway: Exposure,
    /// The most attempts at once that use each provider's models.
    #[serde(default)]
    pub sessions: BTreeMap<Provider, u32>,
    #[serde(default)]
    pub tenants: Tenants,
    #[serde(default)]
    pub retention: Policy,
    #[serde(default)]
    pub telemetry: crate::telemetry::Settings,
    #[serde(default)]
    pub notifications: crate::notify::Settings,
    #[serde(default)]
    envelope: Envelopes,
    #[serde(default)]
    prices: BTreeMap<String, Price>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunnerImage {
    pub image: String,
    pub pull_policy: Option<String>,
}

/// How machines outside the cluster reach the gateway.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exposure {
    pub url: Option<String>,
    /// Whether a proxy in front of it ends TLS.
    pub terminated: bool,
}

/// Where and how the pods of attempts run.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Placement {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub resources: Option<ResourceRequirements>,
    pub node_selector: Option<BTreeMap<String, String>>,
    pub tolerations: Option<Vec<Toleration>>,
    pub affinity: Option<Affinity>,
    pub runtime_class_name: Option<String>,
    pub priority_class_name: Option<String>,
    pub image_pull_secrets: Option<Vec<LocalObjectReference>>,
    pub service_account_name: Option<String>,
    /// For proxies and private certificate authorities, with `volumes` and `volume_mounts`.
    pub env: Vec<EnvVar>,
    pub volumes: Vec<Volume>,
    pub volume_mounts: Vec<VolumeMount>,
    /// The most disk that an attempt's files may take.
    pub work_size: Option<Quantity>,
    /// Unset where the platform assigns one.
    pub run_as_user: Option<i64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Envelopes {
    defaults: Envelope,
    ceilings: Envelope,
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read =
        || anyhow::Ok(serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&fs::read(path)?))?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

impl Config {
    pub fn driver_settings(&self) -> Settings {
        let limits = Limits { defaults: self.envelope.defaults.clone(), ceilings: self.envelope.ceilings.clone() };
        Settings { limits, prices: self.prices.clone() }
    }

    /// The name of both webhook configurations, as the chart's `remit.clusterName` gives it.
    pub fn webhooks(&self) -> String {
        if self.namespaces.is_empty() { NAME.to_owned() } else { format!("{NAME}.{}", self.namespace) }
    }

    /// The name by which pods and the API server reach the Service, whatever the cluster's domain.
    pub fn host(&self) -> String {
        format!("{NAME}.{}.svc", self.namespace)
    }
}
