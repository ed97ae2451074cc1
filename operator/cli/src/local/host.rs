//! What the API server is to the operator, for one run in a folder.

use anyhow::Result;
use remit_api::{AgentRoleSpec, WorkflowRun, WorkflowRunSpec, WorkflowSpec};
use remit_driver::{Action, Host, HostError, RunKey};
use tokio::{
    sync::{Mutex, mpsc, watch},
    task::block_in_place,
};

use super::{Home, Lock, Origin};
use crate::ui;

pub struct LocalHost {
    pub home: Home,
    pub origin: Origin,
    /// The run as last written.
    pub run: watch::Sender<WorkflowRun>,
    /// Held from reading a version to writing the next.
    pub lock: Mutex<Lock>,
    pub actions: mpsc::UnboundedSender<Action>,
}

impl LocalHost {
    pub async fn amend(&self, change: impl FnOnce(&mut WorkflowRunSpec)) -> Result<()> {
        let lock = self.lock.lock().await;
        let mut run = self.run.borrow().clone();
        change(&mut run.spec);
        if run.spec != self.run.borrow().spec {
            run.metadata.generation = run.metadata.generation.map(|generation| generation + 1);
            self.commit(&lock, run)?;
        }
        Ok(())
    }

    fn commit(&self, lock: &Lock, mut run: WorkflowRun) -> Result<WorkflowRun> {
        let version: u64 = run.metadata.resource_version.as_deref().unwrap_or_default().parse()?;
        run.metadata.resource_version = Some((version + 1).to_string());
        block_in_place(|| lock.write(&run))?;
        self.run.send_replace(run.clone());
        Ok(run)
    }
}

impl Host for LocalHost {
    const HAS_CLUSTER: bool = false;
    const LEASES_EXPIRE: bool = false;

    async fn read_run(&self, key: &RunKey) -> Result<Option<WorkflowRun>, HostError> {
        let folder = self.home.folder(&key.name).ok().filter(super::folder::RunFolder::exists);
        folder.map(|folder| folder.read()).transpose().map_err(|error| HostError::Malformed(format!("{error:#}")))
    }

    async fn write_status(&self, update: &WorkflowRun) -> Result<WorkflowRun, HostError> {
        let lock = self.lock.lock().await;
        let run = self.run.borrow().clone();
        if (&run.metadata.uid, &run.metadata.resource_version)
            != (&update.metadata.uid, &update.metadata.resource_version)
        {
            return Err(HostError::Conflict);
        }
        self.commit(&lock, WorkflowRun { status: update.status.clone(), ..run }).map_err(|error| {
            ui::note(format_args!("warning: {error:#}; trying again"));
            HostError::Unavailable(format!("{error:#}"))
        })
    }

    async fn workflow(&self, _namespace: &str, name: &str) -> Result<Option<WorkflowSpec>, HostError> {
        Ok(self.origin.workflows.get(name).cloned())
    }

    async fn role(&self, _namespace: &str, name: &str) -> Result<Option<AgentRoleSpec>, HostError> {
        Ok(self.origin.roles.get(name).cloned())
    }

    fn act(&self, action: Action) {
        // Nobody listens when the session starts no workers. The action comes again on resume.
        let _ = self.actions.send(action);
    }
}
