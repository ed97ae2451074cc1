//! What each tool does, on the one site that the user chose.

use std::{
    fs::File,
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context as _, Result, anyhow, ensure};
use futures::StreamExt as _;
use kube::ResourceExt as _;
use remit_api::Json;
use remit_client::{cluster::Cluster, picture};
use remit_engine::{Plan, Reference, check_workflow};
use remit_ui::{ApiError, Site};
use serde_json::Value;
use tokio::sync::Mutex;

use super::{
    relay::{self, Start},
    tools::{self, Call},
};
use crate::{
    commands::{dashboard::Machine, start},
    local::Home,
    manifest::{as_stored, check_name},
    site::SiteArgs,
    ui::table,
    waits,
};

const MAX_WAIT_SECONDS: u64 = 50;

pub struct Workbench {
    args: SiteArgs,
    /// With no cluster, it drives the runs that are submitted.
    machine: Option<Machine>,
    /// Manifests are read only inside these, since an error quotes its line.
    roots: Vec<PathBuf>,
    /// The output that was read last, by its run, node and name.
    last_output: Mutex<Option<([String; 3], File)>>,
}

fn refusal(error: ApiError) -> anyhow::Error {
    anyhow::Error::msg(error.message)
}

fn from(offset: Option<u64>) -> Start {
    Start::At(offset.unwrap_or_default())
}

impl Workbench {
    pub fn new(args: SiteArgs, paths: &[PathBuf]) -> Result<Self> {
        let machine = args.local.then(|| Machine::new(Home::locate()?, paths)).transpose()?;
        let roots = paths.iter().map(PathBuf::as_path).chain([Path::new(".")]).map(Path::canonicalize);
        let roots = roots.collect::<Result<_, _>>().context("cannot find the current folder")?;
        Ok(Self { args, machine, roots, last_output: Mutex::default() })
    }

    pub async fn close(&self) {
        if let Some(machine) = &self.machine {
            machine.close().await;
        }
    }

    pub async fn answer(&self, call: Call) -> Result<String> {
        match call {
            Call::Catalog(tools::Catalog { preset }) => {
                let command = if preset.is_some() { "catalog show" } else { "catalog list" };
                relay::remit((command, &[]), preset, "", Start::At(0)).await
            }
            Call::Workflows(tools::Workflows { workflow, offset }) => {
                relay::page(&mut Cursor::new(self.describe(workflow).await?), from(offset))
            }
            Call::Lint(manifests) => self.check("lint", manifests).await,
            Call::Test(manifests) => self.check("test", manifests).await,
            Call::Submit(submit) => self.submit(submit).await,
            Call::Runs(page) => self.inspect("get", [], page.offset.map_or(Start::LastPage, Start::At)).await,
            Call::Run(tools::Look { run, wait, offset }) => {
                if let Some(seconds) = wait {
                    ensure!(seconds <= MAX_WAIT_SECONDS, "wait: at most {MAX_WAIT_SECONDS}");
                    tokio::time::timeout(Duration::from_secs(seconds), self.rest(&run)).await.unwrap_or(Ok(()))?;
                }
                self.inspect("get", [Some(run)], from(offset)).await
            }
            Call::Explain(part) => self.inspect("explain", [Some(part.run), part.node], from(part.offset)).await,
            Call::Logs(tools::Part { run, node, offset }) => {
                self.inspect("logs", [Some(run), node], offset.map_or(Start::LastPage, Start::At)).await
            }
            Call::Artifacts(tools::Results { run, node, output: Some(output), offset }) => {
                self.output([run, node.context("output: it needs a node")?, output], offset).await
            }
            Call::Artifacts(tools::Results { run, node, output: None, offset }) => {
                self.inspect("artifacts", [Some(run), node], from(offset)).await
            }
        }
    }

    /// A cluster is looked for only when it is needed, so that `lint` and `test` work without one.
    async fn site(&self) -> Result<Arc<dyn Site>> {
        if let Some(machine) = &self.machine {
            return Ok(Arc::new(machine.clone()));
        }
        let cluster = self.args.cluster.connect().await?;
        Ok(Arc::new(Cluster::new(cluster.client().clone(), cluster.namespace().to_owned())))
    }

    async fn inspect<const N: usize>(&self, command: &str, words: [Option<String>; N], start: Start) -> Result<String> {
        relay::remit((command, &self.flags()), words.into_iter().flatten(), "", start).await
    }

    /// Later pages come from the same download, so they cost nothing and fit together though the node runs again.
    async fn output(&self, place: [String; 3], offset: Option<u64>) -> Result<String> {
        let goes_on = offset.is_some_and(|offset| offset > 0);
        let kept = self.last_output.lock().await.take().filter(|(last, _)| goes_on && *last == place);
        let mut file = match kept {
            Some((_, file)) => file,
            None => relay::capture(("artifacts", &self.flags()), &place, "", Start::At(0)).await?,
        };
        let page = relay::page(&mut file, from(offset));
        *self.last_output.lock().await = Some((place, file));
        page
    }

    fn flags(&self) -> Vec<String> {
        if self.args.local { vec!["--local".to_owned()] } else { self.args.cluster.words() }
    }

    async fn check(
        &self,
        command: &str,
        tools::Manifests { mut paths, yaml, offset }: tools::Manifests,
    ) -> Result<String> {
        for path in &paths {
            let is_inside = path.canonicalize().is_ok_and(|real| self.roots.iter().any(|root| real.starts_with(root)));
            ensure!(is_inside, "paths: there is no {} inside the working directory", path.display());
        }
        paths.extend(yaml.as_ref().map(|_| "-".into()));
        ensure!(!paths.is_empty(), "give paths, yaml or both");
        relay::remit((command, &[]), paths, &yaml.unwrap_or_default(), from(offset)).await
    }

    async fn describe(&self, workflow: Option<String>) -> Result<String> {
        let site = self.site().await?;
        let (library, limits) = (site.definitions().await.map_err(refusal)?.library(), site.limits().map_err(refusal)?);
        let fault = |name: &str| {
            check_workflow(name, &library, &limits)
                .into_iter()
                .find(remit_engine::Diagnostic::blocks)
                .map(|it| it.to_string())
        };
        let Some(name) = workflow else {
            let row = |name: &String| [name.clone(), fault(name).unwrap_or_else(|| "ready".to_owned())];
            return Ok(table::render(["WORKFLOW", "STATE"], library.workflows.keys().map(row)));
        };
        let spec = library.workflows.get(&name).with_context(|| format!("there is no workflow {name}"))?;
        let plan = Plan::compile(&Reference::Workflow(name.clone()), &library);
        let plan = plan.map_err(|_| anyhow!("it cannot run: {}", fault(&name).unwrap_or_default()))?;
        let schema = spec.input_schema.as_ref().map_or_else(|| "none".to_owned(), |schema| schema.0.to_string());
        Ok(format!("Input schema: {schema}\n\n{}", picture::tree::render(&name, &picture::of(&plan)?).join("\n")))
    }

    /// The run is of a whole workflow as its author wrote it: no role alone, no node skipped and no worker replaced.
    async fn submit(&self, tools::Submit { workflow, input, name }: tools::Submit) -> Result<String> {
        name.as_deref().map(check_name).transpose().map_err(|cause| anyhow!("name: {cause}"))?;
        let site = self.site().await?;
        let is_there = site.definitions().await.map_err(refusal)?.library().workflows.contains_key(&workflow);
        ensure!(is_there, "there is no workflow {workflow}; see list_workflows");
        let mut run = start::run_of(Some(workflow), None);
        run.metadata.name = name;
        run.spec.input = input.map(|input| Json(as_stored(Value::Object(input))));
        // A call that is cancelled must not leave a run half made.
        let run = tokio::spawn(async move { site.start(run).await }).await?.map_err(refusal)?;
        Ok(format!("Run {} started", run.name_any()))
    }

    /// Returns once the run has ended, or cannot move by itself.
    async fn rest(&self, name: &str) -> Result<()> {
        check_name(name).map_err(|cause| anyhow!("run: {cause}"))?;
        let site = self.site().await?;
        let mut changes = site.changes(Some(name));
        while changes.next().await.transpose().map_err(refusal)?.is_some() {
            let run = site.run(name).await.map_err(refusal)?;
            let is_asked =
                waits::needs_person(&run, !self.args.local) || waits::shown_nodes(&run).iter().any(waits::is_question);
            if waits::phase(&run).is_finished() || is_asked || site.is_idle(&run) {
                break;
            }
        }
        Ok(())
    }
}
