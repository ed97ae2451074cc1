//! What pods are to the operator: a task in this process for each attempt.

use std::{
    collections::HashMap,
    env,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result};
use remit_api::{
    SecretKeyRef,
    protocol::{Assignment, AttemptRef, Executor, HEARTBEAT},
    signing::SigningKey,
};
use remit_driver::{Action, Driver};
use remit_engine::Repository;
use remit_runner::{Attempt, GatewayError};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Screen,
    gateway::{LocalGateway, persist},
    host::LocalHost,
};
use crate::manifest::SecretValues;

const EXECUTOR: &str = "local";

pub struct Workers {
    pub driver: Driver<LocalHost>,
    pub secrets: SecretValues,
    pub directory: PathBuf,
    pub screen: Option<Arc<Screen>>,
}

impl Workers {
    /// Starts and stops attempts until `shutdown`, and returns once all of their processes have ended.
    pub async fn serve(self, mut actions: UnboundedReceiver<Action>, shutdown: CancellationToken) {
        let (workers, tasks) = (Arc::new(self), TaskTracker::new());
        let mut live: HashMap<AttemptRef, CancellationToken> = HashMap::new();
        while let Some(Some(action)) = shutdown.run_until_cancelled(actions.recv()).await {
            match action {
                Action::Start { assignment, holder } if !live.contains_key(&assignment.attempt) => {
                    let stop = shutdown.child_token();
                    live.insert(assignment.attempt.clone(), stop.clone());
                    tasks.spawn(workers.clone().oversee(assignment.attempt, holder, stop));
                }
                Action::Stop(attempt) => live.remove(&attempt).iter().for_each(CancellationToken::cancel),
                // A Signal stands in for a watched object, and progress is shown from status.
                Action::Start { .. }
                | Action::Watch(_)
                | Action::Listen(_)
                | Action::Unwatch { .. }
                | Action::Announce { .. } => {}
            }
        }
        tasks.close();
        tasks.wait().await;
    }

    async fn oversee(self: Arc<Self>, attempt: AttemptRef, holder: Option<Executor>, stop: CancellationToken) {
        let cause = match holder {
            Some(_) => "the remit process that ran it has ended".to_owned(),
            // In a task of its own, so that even a panic is reported: no lease would end the attempt.
            None => match tokio::spawn(self.clone().run(attempt.clone(), stop.clone())).await {
                Ok(Err(error)) if error.downcast_ref() != Some(&GatewayError::Gone) => format!("{error:#}"),
                Ok(_) => return,
                Err(panic) => panic.to_string(),
            },
        };
        let report = async {
            while let Err(GatewayError::Failed(_)) = persist(|| self.driver.lose(&attempt, cause.clone())).await {
                tokio::time::sleep(HEARTBEAT.into()).await;
            }
        };
        stop.run_until_cancelled(report).await;
    }

    async fn run(self: Arc<Self>, attempt: AttemptRef, stop: CancellationToken) -> Result<()> {
        let key = Arc::new(SigningKey::generate()?);
        let executor = Executor { name: EXECUTOR.to_owned(), key: key.public_key() };
        let mut assignment = persist(|| self.driver.claim(&attempt, executor.clone())).await?;
        self.resolve_repository(&mut assignment);
        // Not under REMIT_HOME, since a worker may write its secrets here.
        let folder = tempfile::Builder::new().prefix("remit-").tempdir().context("cannot make a folder to work in")?;
        let work = Attempt {
            secrets: assignment.secrets().into_iter().filter_map(|it| Some((it.clone(), self.secret(it)?))).collect(),
            env: Attempt::inherited_env(),
            assignment,
            executor_name: executor.name,
            key,
            folder: folder.path().to_owned(),
            program: super::own_program()?,
            cluster: None,
        };
        let gateway = LocalGateway { driver: self.driver.clone(), attempt, receipt: OnceLock::new() };
        match &self.screen {
            Some(screen) => Box::pin(screen.run(work, &gateway, stop)).await,
            None => Ok(Box::pin(work.run(&gateway, stop)).await?),
        }
    }

    fn secret(&self, reference: &SecretKeyRef) -> Option<String> {
        match self.secrets.get(&reference.name) {
            Some(secret) => secret.get(&reference.key).cloned(),
            None => env::var(&reference.key).ok().filter(|value| !value.is_empty()),
        }
    }

    fn resolve_repository(&self, assignment: &mut Assignment) {
        if let Some(checkout) = &mut assignment.checkout
            && Repository::parse(&checkout.repository) == Ok(Repository::Path)
        {
            checkout.repository = self.directory.join(&checkout.repository).to_string_lossy().into_owned();
        }
    }
}
