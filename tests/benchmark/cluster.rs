//! The test cluster, and the processes that a step passes through.

use std::{path::Path, time::Duration};

use anyhow::{Context as _, Result};
use k8s_openapi::api::core::v1::{Pod, ServiceAccount};
use kube::{
    Api, Client, Config, Resource, ResourceExt as _,
    api::{ApiResource, DynamicObject, ListParams, PostParams},
    config::{AuthInfo, KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    metrics::{Counts, Page},
    process::Process,
};

pub const OPERATOR_NAMESPACE: &str = "remit-system";

/// The cluster is quiet once the operator, the API server and etcd together use less than this share of a core.
const QUIET: f64 = 0.15;
const GLANCE: Duration = Duration::from_millis(500);
const MOST_GLANCES: usize = 240;

pub struct Cluster {
    pub client: Client,
    config: Config,
    operator_pod: DynamicObject,
    pub operator: Process,
    pub api_server: Process,
    pub etcd: Process,
}

/// Objects of one of Kubernetes' own kinds, as JSON.
pub fn builtin<K: Resource<DynamicType = ()>>(client: &Client, namespace: &str) -> Api<DynamicObject> {
    Api::namespaced_with(client.clone(), namespace, &ApiResource::erase::<K>(&()))
}

impl Cluster {
    /// Reads only the harness's own kubeconfig.
    pub async fn connect(state: &Path) -> Result<Self> {
        let file = Kubeconfig::read_from(state.join("kubeconfig"))?;
        let config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?;
        let client = Client::try_from(config.clone())?;
        let pods = builtin::<Pod>(&client, OPERATOR_NAMESPACE).list(&ListParams::default()).await?;
        let is_operator = |pod: &DynamicObject| pod.data["spec"]["containers"][0]["name"] == "operator";
        let operator_pod = pods.into_iter().find(is_operator).context("the operator has no pod")?;
        Ok(Self {
            operator: Process::of(&operator_pod)?,
            api_server: Process::serving("kube-apiserver", state)?,
            etcd: Process::serving("etcd", state)?,
            client,
            config,
            operator_pod,
        })
    }

    /// A client with the operator's service account, the only one that admission lets write a status.
    pub async fn client_like_the_operators(&self) -> Result<Client> {
        let account = self.operator_pod.data["spec"]["serviceAccountName"].as_str().unwrap_or_default();
        let accounts = builtin::<ServiceAccount>(&self.client, OPERATOR_NAMESPACE);
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let answer: Value = accounts.create_subresource("token", account, &PostParams::default(), &request).await?;
        let mut config = self.config.clone();
        config.auth_info = AuthInfo::default();
        config.auth_info.token = answer["status"]["token"].as_str().map(Into::into);
        Ok(config.try_into()?)
    }

    pub async fn writes(&self) -> Result<Counts> {
        Ok(Page::get(&self.client, "/metrics").await?.writes())
    }

    pub async fn operator_metrics(&self) -> Result<Page> {
        let pod = self.operator_pod.name_any();
        Page::get(&self.client, &format!("/api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{pod}:8080/proxy/metrics")).await
    }

    /// A cluster that never comes to rest is measured as it is.
    pub async fn await_quiet(&self) -> Result<()> {
        let used = || [&self.operator, &self.api_server, &self.etcd].map(Process::cpu_seconds).into_iter().sum();
        for _ in 0..MOST_GLANCES {
            let before: Result<f64> = used();
            sleep(GLANCE).await;
            if used()? - before? < QUIET * GLANCE.as_secs_f64() {
                return Ok(());
            }
        }
        eprintln!("    the cluster is still busy");
        Ok(())
    }
}
