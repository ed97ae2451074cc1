mod ci;

use std::path::PathBuf;

use anyhow::Result;
use kube::ResourceExt;
use remit_api::{AgentRole, Workflow, WorkflowRun, WorkflowRunSpec};
use remit_client::runs;
use remit_engine::{Limits, Reference, check_run};

use self::ci::CommitArgs;
use super::{
    follow,
    start::{self, StartArgs},
};
use crate::{
    Exit,
    cluster::{Cluster, ClusterArgs},
    manifest::{Document, Manifests, Problems},
    site::Site,
    ui::{self, FormatArgs, report, summary::Summary},
    waits,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("judged").args(["wait", "commit_status"]).multiple(true))]
pub struct Submit {
    /// A Workflow in the namespace
    #[arg(value_parser = start::name, required_unless_present = "role", conflicts_with = "role")]
    workflow: Option<String>,
    /// Run one role alone
    #[arg(long, value_name = "NAME", value_parser = start::name)]
    role: Option<String>,
    #[command(flatten)]
    start: StartArgs,
    /// Follow the run until it ends or waits for a person, and exit as `run` does
    #[arg(long)]
    wait: bool,
    /// Go on waiting while a person decides
    #[arg(long, requires = "wait")]
    through_gates: bool,
    /// Any text. If a run of this workflow was submitted with it before, take that one and start none
    #[arg(long, value_name = "TEXT", conflicts_with = "name", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Count a run that succeeds with this verdict as a failure; may be repeated
    #[arg(long, value_name = "VERDICT", requires = "judged")]
    fail_on: Vec<String>,
    /// Add an account of the run to this file, in Markdown
    #[arg(long, value_name = "FILE", requires = "wait")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    commit: CommitArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Submit {
    pub async fn execute(self) -> Result<Exit> {
        let input = self.start.read_input()?;
        let mut run = self.start.apply(start::run_of(self.workflow, self.role), input.as_ref())?;
        run.spec.commit_status = self.commit.status(&self.fail_on)?;
        let summary = self.summary.map(Summary::open).transpose()?;
        let cluster = self.cluster.connect().await?;
        let (run, is_new) = Box::pin(create(&cluster, run, self.key.as_deref(), input)).await?;
        if !is_new {
            ui::note(format_args!("Run {} has this key already", run.name_any()));
        } else if self.wait {
            ui::note(format_args!("Run {} started", run.name_any()));
        }
        if run.status.is_none() && cluster.is_unserved().await {
            let namespace = cluster.namespace();
            ui::note(format_args!("warning: no operator serves the namespace {namespace}; the run waits for one"));
        }
        if !self.wait {
            warn_if_missing(&cluster, &run.spec).await;
            return follow::announce(&run, self.output.format);
        }
        let site = Site::Cluster(cluster);
        let run = follow::until(&site, &run, |run| !self.through_gates && waits::needs_person(run, true)).await?;
        let verdict = run.status.as_ref().and_then(|status| status.verdict.as_ref());
        let is_failing = verdict.is_some_and(|verdict| self.fail_on.contains(verdict));
        if let Some(summary) = summary {
            summary.add(&site, &run, is_failing)?;
        }
        let exit = report::conclude(&site, &run, self.output.format).await?;
        if is_failing {
            ui::note("error: --fail-on names this verdict");
            return Ok(Exit::Failed);
        }
        Ok(exit)
    }
}

/// The run, and whether it is new. Admission alone decides, but it knows no lines, and kube drops its warnings.
async fn create(
    cluster: &Cluster,
    run: WorkflowRun,
    key: Option<&str>,
    input: Option<Document>,
) -> Result<(WorkflowRun, bool)> {
    let has_lines = input.is_some();
    let mistakes = input_problems(cluster, &run.spec, input).await.and_then(|found| found.or(()).err());
    let created = match key {
        Some(key) => ci::find_or_create(cluster, run, key).await,
        None => cluster.create(&run).await.map(|run| (run, true)),
    };
    if let Some(mistakes) = mistakes.filter(|_| has_lines && created.is_err()) {
        ui::note(mistakes);
    }
    created
}

/// `None` if there is no input, or the user cannot read the definitions.
async fn input_problems(cluster: &Cluster, run: &WorkflowRunSpec, file: Option<Document>) -> Option<Problems> {
    let root = run.input.as_ref().and(Reference::root_of(run))?;
    let mut found = check_run(run, &cluster.library(&root).await.ok()?, &Limits::default());
    found.retain(|it| it.subject == Reference::Run && it.field.starts_with("spec.input"));
    let mut manifests = Manifests::default();
    manifests.input = file;
    Some(manifests.locate(found, None))
}

/// Admission lets a run come before its definition, but by hand that is more likely a typing mistake.
async fn warn_if_missing(cluster: &Cluster, spec: &WorkflowRunSpec) {
    let name = runs::subject(spec);
    let (kind, is_missing) = match spec.role_ref {
        Some(_) => ("AgentRole", cluster.lacks::<AgentRole>(name).await),
        None => ("Workflow", cluster.lacks::<Workflow>(name).await),
    };
    if is_missing {
        ui::note(format_args!("warning: there is no {kind} {name} in the namespace; the run waits for it"));
    }
}
