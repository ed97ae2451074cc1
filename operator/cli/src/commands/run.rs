use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use remit_api::{WorkflowRun, WorkflowRunSpec};
use remit_engine::{Library, Plan, Reference, check_run};
use uuid::Uuid;

use super::{
    drive::drive,
    start::{self, StartArgs},
};
use crate::{
    Exit,
    local::{Home, Origin, Session},
    manifest::{Document, Manifests},
    site::Site,
    ui::{self, FormatArgs, report},
};

#[derive(clap::Args)]
pub struct Run {
    /// Manifests, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// The workflow [default: that of the only WorkflowRun, or the only one that is no other's subworkflow]
    #[arg(long, value_name = "NAME", value_parser = start::name, conflicts_with = "role")]
    workflow: Option<String>,
    /// Run one role alone
    #[arg(long, value_name = "NAME", value_parser = start::name)]
    role: Option<String>,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    output: FormatArgs,
}

impl Run {
    pub async fn execute(self) -> Result<Exit> {
        let readers = self.paths.iter().chain(&self.start.input_file).filter(|path| *path == Path::new("-"));
        ensure!(readers.count() <= 1, "standard input can be read only once");
        let home = Home::locate()?;
        let mut manifests = Manifests::load(&self.paths)?;
        manifests.input = self.start.read_input()?;
        let (run, document) = self.choose(&manifests)?;
        let run = self.start.apply(run, manifests.input.as_ref())?;
        admit(&home, &run.spec, &manifests, document.filter(|_| !self.start.change_spec()))?;

        let lasting = |path: &PathBuf| path.canonicalize().ok().filter(|path| path.is_file() || path.is_dir());
        let sources = self.paths.iter().map(lasting).collect::<Option<_>>().unwrap_or_default();
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        let run = drive(launch(&home, run, manifests, sources, directory).await?).await?;
        report::conclude(&Site::Local(home), &run, self.output.format).await
    }

    fn choose<'a>(&self, manifests: &'a Manifests) -> Result<(WorkflowRun, Option<&'a Document>)> {
        if self.workflow.is_some() || self.role.is_some() {
            return Ok((start::run_of(self.workflow.clone(), self.role.clone()), None));
        }
        let named =
            manifests.runs.iter().find(|(run, _)| self.start.name.is_some() && run.metadata.name == self.start.name);
        match (named, &manifests.runs[..]) {
            (Some((run, document)), _) | (None, [(run, document)]) => return Ok((run.clone(), Some(document))),
            (None, []) => {}
            (None, runs) => {
                ui::note(format_args!("None of the {} WorkflowRuns is used; --name picks one.", runs.len()));
            }
        }
        Ok((start::run_of(Some(default_workflow(&manifests.library)?), None), None))
    }
}

/// The one workflow that no other uses.
pub fn default_workflow(library: &Library) -> Result<String> {
    let nodes = library.workflows.values().flat_map(|workflow| &workflow.nodes);
    let used: BTreeSet<_> = nodes.filter_map(|node| Some(node.subworkflow.as_ref()?.workflow.as_str())).collect();
    let all = library.workflows.keys().map(String::as_str);
    let roots: Vec<_> = all.clone().filter(|name| !used.contains(name)).collect();
    // With no root there is a cycle, and checking any workflow says more than that.
    match (&roots[..], all.min()) {
        (&[name], _) | ([], Some(name)) => Ok(name.to_owned()),
        ([], None) if library.roles.is_empty() => bail!("these files have no Workflow of remit.dev/v1alpha1"),
        ([], None) => bail!("these files have no Workflow; to run a role alone, name it with --role"),
        _ => bail!("these files have several workflows; choose one with --workflow: {}", roots.join(", ")),
    }
}

/// Refuses what admission would, and what a run on a cluster could only wait for.
pub fn admit(home: &Home, spec: &WorkflowRunSpec, manifests: &Manifests, document: Option<&Document>) -> Result<()> {
    let library = &manifests.library;
    manifests.locate(check_run(spec, library, &home.settings()?.limits), document).or(())?;
    manifests.secrets.problems_of_run(spec, library).or(())?;
    if let Some(earlier) = &spec.retry_of {
        home.folder(&earlier.run).and_then(|folder| folder.read()).context("spec.retryOf.run")?;
    }
    if let Some((name, wanted)) = spec.workflow_ref.as_ref().and_then(|it| Some((&it.name, it.revision?))) {
        let plan = Plan::compile(&Reference::Workflow(name.clone()), library);
        let matches = plan.is_ok_and(|plan| plan.digest() == wanted);
        ensure!(matches, "spec.workflowRef.revision: these files do not hold revision {wanted} of {name}");
    }
    Ok(())
}

/// Stores an admitted run, and sets it going.
pub async fn launch(
    home: &Home,
    run: WorkflowRun,
    manifests: Manifests,
    sources: Vec<PathBuf>,
    directory: PathBuf,
) -> Result<Session> {
    let Manifests { library: Library { workflows, roles }, secrets, .. } = manifests;
    let name = run.metadata.name.clone().unwrap_or_else(|| {
        let prefix = run.metadata.generate_name.as_deref().unwrap_or_default();
        format!("{prefix}{:.6}", Uuid::new_v4().simple().to_string())
    });
    let folder = home.folder(&name)?;
    home.prepare()?;
    let lock = folder.create(run, &Origin { workflows, roles, directory, sources, secret_files: secrets.files() })?;
    ui::note(format_args!("Run {name} started"));
    Session::start(home, lock, secrets.values()).await
}
