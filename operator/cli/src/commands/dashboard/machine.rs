//! The runs on this machine, as the dashboard's one project.

use std::{io, path::PathBuf, sync::Arc};

use anyhow::Context as _;
use async_trait::async_trait;
use bytes::Bytes;
use futures::{
    StreamExt as _,
    stream::{self, BoxStream},
};
use kube::ResourceExt as _;
use remit_api::{
    DecisionSpec, Digest, Identity, Instances, NodeDetail, NodePath, RunnerBinding, WorkflowRun, protocol::LogBatch,
    signing::PublicKey,
};
use remit_catalog::{Holdings, Id, Object};
use remit_driver::{open_node, open_run};
use remit_engine::Limits;
use remit_store::Shelf;
use remit_ui::{Account, Control, Mode, Reason, Result, Site};

use super::{
    driving::Driving,
    files::{Files, refusal},
};
use crate::{
    local::{self, Home, NAMESPACE, Request, Session},
    site::{self, POLL},
};

#[derive(Clone)]
pub struct Machine {
    home: Home,
    files: Arc<Files>,
    driving: Driving,
}

impl Machine {
    pub fn new(home: Home, paths: &[PathBuf]) -> anyhow::Result<Self> {
        home.prepare()?;
        Ok(Self { files: Files::new(&home, paths)?.into(), home, driving: Driving::default() })
    }

    pub async fn close(&self) {
        self.driving.close().await;
    }

    fn as_site(&self) -> site::Site {
        site::Site::Local(self.home.clone())
    }

    /// What changes whenever one run, or any, does.
    fn fingerprint(&self, name: Option<&str>) -> anyhow::Result<Digest> {
        let Some(name) = name else {
            let mut all: Vec<_> = self.home.runs()?.iter().map(|run| (run.uid(), run.resource_version())).collect();
            all.sort();
            return Ok(Digest::of_json(&all));
        };
        let run = self.home.folder(name)?.read()?;
        Ok(Digest::of_json(&(run.resource_version(), self.is_idle(&run))))
    }

    async fn launch(&self, run: WorkflowRun) -> anyhow::Result<Session> {
        if let Some(earlier) = run.spec.retry_of.clone() {
            return local::retry(&self.home, &earlier.run, run).await;
        }
        let manifests = crate::manifest::Manifests::load(&self.files.paths)?;
        local::admit(&self.home, &run.spec, &manifests, None)?;
        local::launch(&self.home, run, manifests, self.files.paths.clone(), local::current_folder()?).await
    }

    async fn ask(&self, run: String, request: Request) -> Result<()> {
        self.driving.ask(self.home.clone(), run, request).await.map_err(|error| refusal(&error))
    }
}

#[async_trait]
impl Account for Machine {
    fn mode(&self) -> Mode {
        Mode::Local
    }

    async fn identity(&self) -> Result<Identity> {
        Ok(Identity { username: local::user_name(), groups: Vec::new(), authenticated: false })
    }

    async fn projects(&self) -> Result<Vec<String>> {
        Ok(vec![NAMESPACE.to_owned()])
    }

    fn site(self: Arc<Self>, project: &str) -> Result<Arc<dyn Site>> {
        if project == NAMESPACE {
            return Ok(self);
        }
        Err(Reason::NotFound.because(format_args!("with no cluster, the only project is {NAMESPACE}")))
    }
}

#[async_trait]
impl Site for Machine {
    fn runs(&self) -> BoxStream<'_, Result<WorkflowRun>> {
        match self.home.runs() {
            Ok(runs) => stream::iter(runs).map(Ok).boxed(),
            Err(error) => stream::iter([Err(error.into())]).boxed(),
        }
    }

    async fn deleted_runs(&self) -> Result<Vec<WorkflowRun>> {
        Ok(Vec::new())
    }

    async fn run(&self, wanted: &str) -> Result<WorkflowRun> {
        let (name, uid) = wanted.split_once('@').unwrap_or((wanted, ""));
        let folder = self.home.folder(name)?;
        let run = folder.exists().then(|| folder.read()).transpose()?;
        let run = run.filter(|run| run.uid().is_some_and(|it| it.starts_with(uid)));
        run.ok_or_else(|| Reason::NotFound.because(format_args!("there is no run named {name} on this machine")))
    }

    fn changes<'a>(&'a self, run: Option<&'a str>) -> BoxStream<'a, Result<()>> {
        let next = move |last: Option<Digest>| async move {
            loop {
                let now = self.fingerprint(run)?;
                if last != Some(now) {
                    return Ok(Some(((), Some(now))));
                }
                tokio::time::sleep(if run.is_some() { POLL } else { POLL * 5 }).await;
            }
        };
        stream::try_unfold(None, next).boxed()
    }

    fn is_idle(&self, run: &WorkflowRun) -> bool {
        self.as_site().is_abandoned(run).unwrap_or_default()
    }

    async fn instances(&self, run: &WorkflowRun) -> Result<Instances> {
        Ok(open_run(&self.home.store()?, run).await?.map(|state| state.without_window()).unwrap_or_default())
    }

    async fn node(&self, run: &WorkflowRun, path: &NodePath) -> Result<Option<NodeDetail>> {
        Ok(open_node(&self.home.store()?, run, path).await?)
    }

    async fn plan(&self, _: &WorkflowRun, digest: &Digest) -> Result<Vec<u8>> {
        Ok(self.home.project()?.get(Shelf::Plans, digest).await.context("cannot read the plan")?.into())
    }

    async fn log(&self, run: &WorkflowRun, node: &NodePath, attempt: u32, from: u32) -> Result<Vec<LogBatch>> {
        Ok(self.as_site().log(run, node, attempt, from).await?)
    }

    async fn artifact(&self, _: &WorkflowRun, digest: &Digest) -> Result<BoxStream<'static, io::Result<Bytes>>> {
        Ok(self.home.project()?.open_artifact(digest).await.context("cannot read the output")?)
    }

    async fn receipt(&self, run: &WorkflowRun, digest: &Digest) -> Result<Vec<u8>> {
        Ok(self.as_site().receipt(run, digest).await?)
    }

    async fn key(&self, _: &WorkflowRun) -> Result<PublicKey> {
        Ok(self.home.key()?.public_key())
    }

    async fn start(&self, run: WorkflowRun) -> Result<WorkflowRun> {
        if let Some(name) = run.metadata.name.as_deref().filter(|name| Home::holds(name)) {
            return Err(Reason::Conflict.because(format_args!("there is already a run named {name}")));
        }
        Ok(self.driving.adopt(self.launch(run).await.map_err(|error| refusal(&error))?))
    }

    async fn control(&self, run: &str, control: Control) -> Result<()> {
        let request = match control {
            Control::Cancel => Request::Cancel,
            Control::Suspend => Request::Suspend,
            Control::Resume => Request::Resume,
        };
        self.ask(run.to_owned(), request).await
    }

    async fn may_decide(&self) -> Result<bool> {
        Ok(true)
    }

    async fn decide(&self, decision: DecisionSpec) -> Result<()> {
        self.ask(decision.run.clone(), Request::Decide { decision: Box::new(decision), author: local::user_name() })
            .await
    }

    async fn definitions(&self) -> Result<Holdings> {
        self.files.holdings()
    }

    async fn store(&self, id: &Id, object: &Object) -> Result<Object> {
        self.files.store(id, object)
    }

    fn limits(&self) -> Result<Limits> {
        Ok(self.home.settings().map_err(|error| refusal(&error))?.limits)
    }

    async fn runners(&self) -> Result<Vec<RunnerBinding>> {
        Ok(Vec::new())
    }
}
