//! All that the routes need of the place where runs live.

use std::{io, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{TryStreamExt as _, stream::BoxStream};
use remit_api::{
    DecisionSpec, Digest, Identity, Instances, NodeDetail, NodePath, RunnerBinding, WorkflowRun, protocol::LogBatch,
    signing::PublicKey,
};
use remit_catalog::{Holdings, Id, Object};
use remit_engine::Limits;

use crate::{Result, gist::Gist};

pub type ByteStream = BoxStream<'static, io::Result<Bytes>>;

/// Whose rights are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Those of this machine's user, with no cluster.
    Local,
    /// Those of a kubeconfig.
    Kubeconfig,
    /// Those of whoever has signed in.
    Oidc,
}

/// What can be asked of a run that has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// End it.
    Cancel,
    /// Start nothing new.
    Suspend,
    /// Go on.
    Resume,
}

/// One person's way in.
#[async_trait]
pub trait Account: Send + Sync {
    /// Whose rights it has.
    fn mode(&self) -> Mode;

    /// The name under which they decide.
    async fn identity(&self) -> Result<Identity>;

    /// The projects that they are known to have, with the default first. They may have others.
    async fn projects(&self) -> Result<Vec<String>>;

    /// One project, with their rights.
    fn site(self: Arc<Self>, project: &str) -> Result<Arc<dyn Site>>;
}

/// One project, with one person's rights.
#[async_trait]
pub trait Site: Send + Sync {
    /// Every run that exists.
    fn runs(&self) -> BoxStream<'_, Result<WorkflowRun>>;

    /// The gist of every run that exists.
    async fn gists(&self) -> Result<Vec<Arc<Gist>>> {
        self.runs().map_ok(|run| Arc::new(Gist::of(&run))).try_collect().await
    }

    /// The latest runs that only a record tells of, without their nodes.
    async fn deleted_runs(&self) -> Result<Vec<WorkflowRun>>;

    /// The run `NAME` or `NAME@UID`.
    async fn run(&self, name: &str) -> Result<WorkflowRun>;

    /// One item once it is watching, and another whenever this run, or with none any run, has changed.
    fn changes<'a>(&'a self, run: Option<&'a str>) -> BoxStream<'a, Result<()>>;

    /// Whether the run will stay as it is because no process drives it.
    fn is_idle(&self, _run: &WorkflowRun) -> bool {
        false
    }

    /// Every instance of a pinned run.
    async fn instances(&self, run: &WorkflowRun) -> Result<Instances>;

    /// One instance in full.
    async fn node(&self, run: &WorkflowRun, path: &NodePath) -> Result<Option<NodeDetail>>;

    /// The stored plan that a run is pinned to, which has this digest.
    async fn plan(&self, run: &WorkflowRun, digest: &Digest) -> Result<Vec<u8>>;

    /// The next batches of an attempt's log; none if there are no more yet.
    async fn log(&self, run: &WorkflowRun, node: &NodePath, attempt: u32, from: u32) -> Result<Vec<LogBatch>>;

    /// An artifact of the run's. The caller checks its digest.
    async fn artifact(&self, run: &WorkflowRun, digest: &Digest) -> Result<ByteStream>;

    /// A receipt of the run's. The caller checks its digest.
    async fn receipt(&self, run: &WorkflowRun, digest: &Digest) -> Result<Vec<u8>>;

    /// The key that countersigns the run's receipts.
    async fn key(&self, run: &WorkflowRun) -> Result<PublicKey>;

    /// Starts a run, and gives it as it was stored.
    async fn start(&self, run: WorkflowRun) -> Result<WorkflowRun>;

    /// Stops a run, or sets it going.
    async fn control(&self, run: &str, control: Control) -> Result<()>;

    /// Whether they may make Decisions here at all. Each wait then has its own approvers.
    async fn may_decide(&self) -> Result<bool>;

    /// Returns once the Decision has counted.
    async fn decide(&self, decision: DecisionSpec) -> Result<()>;

    /// Every Workflow and AgentRole.
    async fn definitions(&self) -> Result<Holdings>;

    /// Replaces a definition that has a `resourceVersion` if that is still its latest, and creates any other.
    /// It gives what this write has stored, and never a later one's.
    async fn store(&self, id: &Id, object: &Object) -> Result<Object>;

    /// The ceilings of envelopes, as far as they are known.
    fn limits(&self) -> Result<Limits> {
        Ok(Limits::default())
    }

    /// Every paired machine and pool.
    async fn runners(&self) -> Result<Vec<RunnerBinding>>;
}
