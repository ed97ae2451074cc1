//! `remit doctor`

use std::{fmt::Display, time::Duration};

use anyhow::{Context as _, Result, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{Resource, ResourceExt as _};
use remit_api::{AgentRole, RunnerBinding, Workflow};
use remit_client::cluster::{Cluster, refusal};
use remit_runner::daemon::{Finding, Health, examine_machine};
use tokio::time::timeout;

use crate::{Exit, cluster::ClusterArgs, local::Home, ui};

/// The chart's `kubeVersion`.
const OLDEST_MINOR: u32 = 30;
const PATIENCE: Duration = Duration::from_secs(30);
const NO_CLUSTER: &str = "if one should be, `remit get` says why it was not found";
const RIGHTS: [(&str, &str, &str); 4] = [
    ("read runs", "list", "workflowruns"),
    ("start runs", "create", "workflowruns"),
    ("edit workflows", "update", "workflows"),
    ("decide", "create", "decisions"),
];

#[derive(clap::Args)]
pub struct Doctor {
    /// Check only this machine
    #[arg(long, conflicts_with_all = ["namespace", "context", "kubeconfig"])]
    local: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

struct Report(Vec<Finding>);

impl Doctor {
    pub async fn execute(self) -> Result<Exit> {
        let mut report = Report(examine_machine().await);
        report.check("state", None, async { state() }).await;
        if !self.local {
            match self.cluster.connect().await {
                Ok(cluster) => report.cluster(&cluster).await.unwrap_or_default(),
                Err(error) if self.cluster.any_given() => report.add("cluster", Health::Bad, error, None),
                // Its causes are long, and only of use to someone who expects a cluster.
                Err(error) => report.add("cluster", Health::Doubtful, error.to_string(), Some(NO_CLUSTER)),
            }
        }
        ui::findings::print(&report.0)
    }
}

impl Report {
    /// It stops at the first fault, which the later checks would only repeat.
    async fn cluster(&mut self, cluster: &Cluster) -> Option<()> {
        self.check("cluster", Some("check the context, or use --local"), version(cluster)).await?;
        let remedy =
            "ask for a RoleBinding to remit-viewer, remit-editor or remit-approver, or name a namespace with -n";
        self.check("rights", Some(remedy), rights(cluster)).await?;
        let remedy =
            "see `kubectl get pods --all-namespaces -l app.kubernetes.io/name=remit`, and the chart's `namespaces`";
        self.check("operator", Some(remedy), operator(cluster)).await?;
        match timeout(PATIENCE, unready(cluster)).await.context("no answer came").flatten() {
            Ok(unready) => unready.iter().for_each(|it| self.add("not ready", Health::Doubtful, it, None)),
            Err(error) => self.add("definitions", Health::Doubtful, error, None),
        }
        Some(())
    }

    async fn check(
        &mut self,
        subject: &'static str,
        remedy: Option<&str>,
        check: impl Future<Output = Result<String>>,
    ) -> Option<()> {
        let outcome = timeout(PATIENCE, check).await.context("no answer came").flatten();
        match &outcome {
            Ok(detail) => self.add(subject, Health::Good, detail, None),
            Err(error) => self.add(subject, Health::Bad, error, remedy),
        }
        outcome.ok().map(drop)
    }

    fn add(&mut self, subject: &'static str, health: Health, detail: impl Display, remedy: Option<&str>) {
        self.0.push(Finding { subject, health, detail: format!("{detail:#}"), remedy: remedy.map(str::to_owned) });
    }
}

fn state() -> Result<String> {
    let home = Home::locate()?;
    home.settings()?;
    Ok(home.path().display().to_string())
}

async fn version(cluster: &Cluster) -> Result<String> {
    let server = cluster.client().apiserver_version().await.map_err(refusal)?;
    let version = server.git_version;
    // Managed clusters put a plus after it.
    let minor: u32 =
        server.minor.trim_end_matches('+').parse().with_context(|| format!("unknown version {version}"))?;
    ensure!(minor >= OLDEST_MINOR, "Kubernetes is {version}, and Remit needs 1.{OLDEST_MINOR} or later");
    Ok(format!("Kubernetes {version}"))
}

async fn rights(cluster: &Cluster) -> Result<String> {
    let mut held = Vec::new();
    for (right, verb, resource) in RIGHTS {
        held.extend(cluster.may(verb, resource).await?.then_some(right));
    }
    ensure!(!held.is_empty(), "you have none in the namespace {}", cluster.namespace());
    Ok(format!("in the namespace {} you may {}", cluster.namespace(), held.join(", ")))
}

/// This one read goes through the CRDs, a webhook, the gateway and the store.
async fn operator(cluster: &Cluster) -> Result<String> {
    cluster.deleted(None).await?;
    Ok("admission, the gateway and the store answer".to_owned())
}

async fn unready(cluster: &Cluster) -> Result<Vec<String>> {
    let (workflows, roles, runners) =
        tokio::try_join!(cluster.list::<Workflow>(), cluster.list::<AgentRole>(), cluster.list::<RunnerBinding>())?;
    let workflows = workflows.iter().filter_map(|it| complaint(it, &it.status.as_ref()?.conditions));
    let roles = roles.iter().filter_map(|it| complaint(it, &it.status.as_ref()?.conditions));
    let runners = runners.iter().filter_map(|it| complaint(it, &it.status.as_ref()?.conditions));
    Ok(workflows.chain(roles).chain(runners).collect())
}

fn complaint<K: Resource<DynamicType = ()>>(object: &K, conditions: &[Condition]) -> Option<String> {
    let ready = conditions.iter().find(|it| it.type_ == "Ready" && it.status != "True")?;
    Some(format!("{} {}: {}", K::kind(&()), object.name_any(), ready.message))
}
