use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use futures::TryStreamExt;
use kube::ResourceExt;
use remit_api::{AgentRole, Workflow, WorkflowRun, WorkflowRunSpec};

use super::{
    ci::{self, CommitArgs},
    start::{self, StartArgs},
};
use crate::{
    Exit,
    cluster::{Cluster, ClusterArgs},
    site::{Site, SiteArgs},
    ui::{self, Format, FormatArgs, progress::Progress, report, summary::Summary},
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
    #[arg(long, conflicts_with = "name", value_parser = clap::builder::NonEmptyStringValueParser::new())]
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
        let mut run = self.start.apply(start::run_of(self.workflow, self.role), self.start.read_input()?.as_ref())?;
        run.spec.commit_status = self.commit.status(&self.fail_on)?;
        let summary = self.summary.map(Summary::open).transpose()?;
        let cluster = self.cluster.connect().await?;
        let (run, is_new) = match &self.key {
            Some(key) => Box::pin(ci::find_or_create(&cluster, run, key)).await?,
            None => (cluster.create(&run).await?, true),
        };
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
            return announce(&run, self.output.format);
        }
        let site = Site::Cluster(cluster);
        let run = follow(&site, &run, |run| !self.through_gates && waits::needs_person(run, true)).await?;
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

/// Admission lets a run come before its definition, but by hand that is more likely a typing mistake.
async fn warn_if_missing(cluster: &Cluster, spec: &WorkflowRunSpec) {
    let name = start::subject(spec);
    let (kind, is_missing) = match spec.role_ref {
        Some(_) => ("AgentRole", cluster.lacks::<AgentRole>(name).await),
        None => ("Workflow", cluster.lacks::<Workflow>(name).await),
    };
    if is_missing {
        ui::note(format_args!("warning: there is no {kind} {name} in the namespace; the run waits for it"));
    }
}

#[derive(clap::Args)]
pub struct Watch {
    /// The run
    run: String,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    site: SiteArgs,
}

impl Watch {
    pub async fn execute(self) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        // On a cluster, the run goes on once someone else has decided.
        let run = follow(&site, &run, |run| !site.has_cluster() && waits::needs_person(run, false)).await?;
        report::conclude(&site, &run, self.output.format).await
    }
}

/// Prints the name of a run that is not followed, for a script to take.
pub fn announce(run: &WorkflowRun, format: Format) -> Result<Exit> {
    match format {
        Format::Json => ui::print_json(run)?,
        Format::Text => ui::print(run.name_any())?,
    }
    Ok(Exit::Success)
}

/// Follows a new run until it ends or only a person can move it.
pub async fn wait(site: &Site, run: &WorkflowRun) -> Result<WorkflowRun> {
    ui::note(format_args!("Run {} started", run.name_any()));
    follow(site, run, |run| waits::needs_person(run, site.has_cluster())).await
}

/// Shows progress until the run ends or `enough` holds.
pub async fn follow(site: &Site, first: &WorkflowRun, enough: impl Fn(&WorkflowRun) -> bool) -> Result<WorkflowRun> {
    // Its resource may be gone.
    if waits::phase(first).is_finished() {
        Progress::default().show(first);
        return Ok(first.clone());
    }
    let name = first.name_any();
    let (mut changes, mut progress) = (site.watch(&name), Progress::default());
    while let Some(run) = changes.try_next().await? {
        ensure!(run.uid() == first.uid(), "{name} has been deleted, and another run has its name");
        progress.show(&run);
        if waits::phase(&run).is_finished() || enough(&run) {
            return Ok(run);
        }
        ensure!(!site.is_abandoned(&run)?, "no process drives {name}; go on with `{}`", site.resume_command(&name));
    }
    bail!("the watch on {name} has ended")
}
