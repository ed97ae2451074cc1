//! What the driver needs of the place where it runs.

use jiff::Timestamp;
use remit_api::{
    AgentRoleSpec, NodePath, WorkflowRun, WorkflowSpec,
    protocol::{Assignment, AttemptRef, Executor, RunRef},
};
use remit_engine::{EventWatch, Notice, ObjectWatch};

use crate::News;

/// Where runs live and attempts execute: a cluster, or one machine.
pub trait Host: Send + Sync + 'static {
    /// Whether it acts on [`Action::Watch`] and [`Action::Listen`]. If not, a Signal stands in for either.
    const HAS_CLUSTER: bool = true;
    /// Whether an executor that stays silent is lost. One in the driver's own process is silent only while both are
    /// paused, so its host says `false`, and reports every loss through [`crate::Driver::lose`].
    const LEASES_EXPIRE: bool = true;

    /// Reads a run from the source, not from a cache.
    fn read_run(&self, key: &RunKey) -> impl Future<Output = Result<Option<WorkflowRun>, HostError>> + Send;

    /// Replaces the status if the run's `resourceVersion` still holds, and returns the run as it is now stored.
    fn write_status(&self, run: &WorkflowRun) -> impl Future<Output = Result<WorkflowRun, HostError>> + Send;

    /// Reads a Workflow.
    fn workflow(
        &self,
        namespace: &str,
        name: &str,
    ) -> impl Future<Output = Result<Option<WorkflowSpec>, HostError>> + Send;

    /// Reads an AgentRole.
    fn role(
        &self,
        namespace: &str,
        name: &str,
    ) -> impl Future<Output = Result<Option<AgentRoleSpec>, HostError>> + Send;

    /// Called after the write, in order. It must not block, and the same action may come again after a restart.
    fn act(&self, action: Action);

    /// For metrics and traces. It must not block.
    fn note(&self, _: News) {}

    /// The time.
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

/// A run by its name, which a later run may take over.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl From<&RunRef> for RunKey {
    fn from(run: &RunRef) -> Self {
        Self { namespace: run.namespace.clone(), name: run.name.clone() }
    }
}

/// Why a host did not do as asked.
#[derive(Debug, thiserror::Error)]
pub enum HostError {
    /// The `resourceVersion` was stale, or the run is gone.
    #[error("the run has changed")]
    Conflict,
    /// An object does not deserialise. Reading it again will not help.
    #[error("{0}")]
    Malformed(String),
    /// Worth trying again. A write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
}

/// What a host is asked to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Get an executor to claim this attempt. After a restart it comes again for each live attempt.
    Start {
        /// The attempt.
        assignment: Box<Assignment>,
        /// Who has claimed it already. Then start no other: if that one is gone, call [`crate::Driver::lose`].
        holder: Option<Executor>,
    },
    /// The attempt has ended, in whatever way: stop and remove its executor.
    Stop(AttemptRef),
    /// Report this object through [`crate::Driver::observe`], now and on each change.
    Watch(ObjectWatch),
    /// Report each such event through [`crate::Driver::observe`], as an [`remit_api::OutsideEvent`].
    Listen(EventWatch),
    /// Stop reporting a node's object or events.
    Unwatch {
        /// The run.
        run: RunRef,
        /// The node.
        node: NodePath,
    },
    /// Tell people, as a Kubernetes Event does.
    Announce {
        /// The run.
        run: RunRef,
        /// What has happened.
        notice: Notice,
    },
}
