//! This process's turn at driving one run.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use remit_api::{DecisionSpec, Identity, Stamp, WorkflowRun, protocol::RunRef};
use remit_driver::{Action, Driver, Refusal, RunKey, open_run};
use remit_engine::Library;
use tokio::sync::{mpsc, watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use super::{
    Home, Lock, NAMESPACE, Origin, Request, Screen, folder::RunFolder, host::LocalHost, inbox, workers::Workers,
};
use crate::{
    manifest::{SecretValues, Secrets},
    ui, waits,
};

pub struct Session {
    host: Arc<LocalHost>,
    driver: Driver<LocalHost>,
    folder: RunFolder,
    workers: TaskTracker,
    shutdown: CancellationToken,
    screen: Option<Arc<Screen>>,
}

impl Session {
    /// Sets a new run going.
    pub async fn start(home: &Home, lock: Lock, secrets: SecretValues) -> Result<Self> {
        Self::start_behind(None, home, lock, secrets).await
    }

    /// As [`Self::start`]. Behind a screen, no effect is performed.
    pub async fn start_behind(
        screen: Option<Arc<Screen>>,
        home: &Home,
        lock: Lock,
        secrets: SecretValues,
    ) -> Result<Self> {
        let (session, actions) = Self::open(home, lock, screen).await?;
        session.employ(actions, secrets);
        session.wake();
        Ok(session)
    }

    /// Goes on with a run that nobody drives.
    pub async fn resume(home: &Home, lock: Lock) -> Result<Self> {
        let (session, actions) = Self::open(home, lock, None).await?;
        session.host.amend(|spec| spec.suspend = false).await?;
        session.employ(actions, session.read_secrets());
        // Deadlines may have passed meanwhile, so the stored status is not yet worth a look.
        let (name, uid) = {
            let run = session.host.run.borrow();
            (run.name_any(), run.uid().unwrap_or_default())
        };
        match session.driver.refresh(&RunRef { namespace: NAMESPACE.to_owned(), name, uid }).await {
            Ok(()) | Err(Refusal::Gone(_)) => {}
            Err(refusal) => return Err(refusal.into()),
        }
        Ok(session)
    }

    /// Carries out one request on a run that nobody drives.
    pub(super) async fn visit(home: &Home, lock: Lock, request: &Request) -> Result<()> {
        let (session, actions) = Self::open(home, lock, None).await?;
        let result = match request {
            Request::Decide { decision, author } => session.decide_suspended(decision, author).await,
            Request::Suspend => session.suspend_and_wait().await,
            Request::Resume => session.host.amend(|spec| spec.suspend = false).await,
            Request::Cancel => session.cancel_and_wait(actions).await,
        };
        session.close().await;
        result
    }

    async fn open(
        home: &Home,
        lock: Lock,
        screen: Option<Arc<Screen>>,
    ) -> Result<(Self, mpsc::UnboundedReceiver<Action>)> {
        ensure!(screen.is_some() || !home.is_scratch(), "the runs of an evaluation can only be read");
        let folder = lock.folder.clone();
        let (run, store) = (folder.read()?, home.store()?);
        // The driver would wait for the store to mend, which a folder does not do by itself.
        open_run(&store, &run).await.with_context(|| format!("cannot read the journal of {}", run.name_any()))?;
        let (sender, actions) = mpsc::unbounded_channel();
        let host = Arc::new(LocalHost {
            home: home.clone(),
            origin: folder.origin()?,
            run: watch::Sender::new(run),
            lock: lock.into(),
            actions: sender,
        });
        let driver = Driver::new(host.clone(), store, home.key()?.into(), home.settings()?);
        let (workers, shutdown) = (TaskTracker::new(), CancellationToken::new());
        Ok((Self { host, driver, folder, workers, shutdown, screen }, actions))
    }

    fn employ(&self, actions: mpsc::UnboundedReceiver<Action>, secrets: SecretValues) {
        let (directory, screen) = (self.host.origin.directory.clone(), self.screen.clone());
        let workers = Workers { driver: self.driver.clone(), secrets, directory, screen };
        self.workers.spawn(workers.serve(actions, self.shutdown.clone()));
    }

    fn read_secrets(&self) -> SecretValues {
        let Origin { workflows, roles, secret_files, .. } = &self.host.origin;
        let library = Library { workflows: workflows.clone(), roles: roles.clone() };
        for file in secret_files.iter().filter(|file| !file.exists()) {
            ui::note(format_args!("{} is gone; its Secrets are read from the environment.", file.display()));
        }
        let secrets = Secrets::reread(secret_files);
        let problems = secrets.problems_of_run(&self.host.run.borrow().spec, &library);
        if let Err(problems) = problems.or(()) {
            ui::note(format_args!("{problems}\nTo the run's workers, these Secrets are missing."));
        }
        secrets.values()
    }

    /// The run, and each change to it.
    pub fn changes(&self) -> watch::Receiver<WorkflowRun> {
        self.host.run.subscribe()
    }

    pub async fn apply(&self, request: &Request) -> Result<()> {
        match request {
            Request::Suspend | Request::Resume => {
                let suspend = matches!(request, Request::Suspend);
                self.host.amend(move |spec| spec.suspend = suspend).await?;
                self.wake();
            }
            Request::Cancel => {
                self.host.amend(|spec| spec.cancel = true).await?;
                self.wake();
            }
            Request::Decide { decision, author } => self.decide(decision, author).await?,
        }
        Ok(())
    }

    async fn stamp(&self, decision: &DecisionSpec, author: &str) -> Result<Stamp> {
        let author = Identity { username: author.to_owned(), groups: Vec::new(), authenticated: false };
        Ok(self.driver.stamp(NAMESPACE, decision, author, true).await?)
    }

    async fn decide(&self, decision: &DecisionSpec, author: &str) -> Result<()> {
        let decision = DecisionSpec { stamp: Some(self.stamp(decision, author).await?), ..decision.clone() };
        Ok(self.driver.decide(NAMESPACE, &Uuid::new_v4().to_string(), &decision).await?)
    }

    /// Answers what other processes have asked.
    pub async fn serve_inbox(&self) -> Result<()> {
        inbox::serve(&self.folder, self).await
    }

    /// Stops the workers and the driver, and gives the run as they left it.
    pub async fn close(self) -> WorkflowRun {
        self.shutdown.cancel();
        self.workers.close();
        self.workers.wait().await;
        self.driver.shutdown().await;
        let run = self.host.run.borrow().clone();
        // Only a record can show later that the logs are as they were.
        if waits::phase(&run).is_finished()
            && let Err(error) = self.driver.records().keep(&run).await
        {
            ui::note(ui::plain(&format!("warning: cannot record the run: {error}")));
        }
        run
    }

    /// With no workers at hand, nothing may be dispatched: its time to start would run out before `resume`.
    async fn decide_suspended(&self, decision: &DecisionSpec, author: &str) -> Result<()> {
        // A run at rest can be asked first, so that a refusal leaves it as it was.
        let is_at_rest = waits::needs_person(&self.host.run.borrow(), false);
        if is_at_rest {
            self.stamp(decision, author).await?;
        }
        self.suspend_and_wait().await?;
        self.decide(decision, author).await
    }

    async fn suspend_and_wait(&self) -> Result<()> {
        self.apply(&Request::Suspend).await?;
        self.changes().wait_for(|run| waits::phase(run).is_finished() || waits::is_observed(run)).await?;
        Ok(())
    }

    async fn cancel_and_wait(&self, actions: mpsc::UnboundedReceiver<Action>) -> Result<()> {
        self.host.amend(|spec| (spec.cancel, spec.suspend) = (true, false)).await?;
        self.employ(actions, self.read_secrets());
        self.wake();
        self.changes().wait_for(|run| waits::phase(run).is_finished()).await?;
        Ok(())
    }

    fn wake(&self) {
        self.driver.wake(RunKey { namespace: NAMESPACE.to_owned(), name: self.host.run.borrow().name_any() });
    }
}
