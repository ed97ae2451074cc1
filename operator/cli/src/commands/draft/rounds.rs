//! Running a draft's rounds, on this machine or on a cluster.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use kube::ResourceExt as _;
use remit_api::{Phase, WorkflowRun};
use remit_client::drafting::{self, Judgement, MAX_ROUNDS, PRESET};
use remit_engine::{Limits, Reference};

use super::worker::WorkerArgs;
use crate::{
    commands::{catalog::Target, control, drive::drive, run, submit},
    local::Session,
    manifest::Manifests,
    site::Site,
    ui::{self, report},
    waits,
};

pub struct Rounds<'a> {
    pub site: &'a Site,
    pub target: &'a Target,
    /// The target's, if it is on this machine.
    pub folder: Option<&'a Path>,
    pub worker: &'a WorkerArgs,
}

impl Rounds<'_> {
    /// Starts a round, and follows it as far as it goes without a person.
    pub async fn play(&self, round: WorkflowRun) -> Result<WorkflowRun> {
        let round = drafting::employ(round, &self.target.holdings, |worker| self.worker.change(worker))?;
        ui::note(format_args!("Round {} of at most {MAX_ROUNDS}", drafting::round(&round)));
        match self.site {
            Site::Local(home) => {
                // The folder may hold the Secret that the supervisor names.
                let paths: Vec<_> = self.folder.filter(|it| it.exists()).map(Path::to_owned).into_iter().collect();
                let mut library = drafting::library(&self.target.holdings)?;
                let used = library.reach(&Reference::Workflow(PRESET.to_owned()));
                library.workflows.retain(|name, _| used.contains(&Reference::Workflow(name.clone())));
                library.roles.retain(|name, _| used.contains(&Reference::Role(name.clone())));
                let mut manifests = Manifests::load(&paths)?;
                manifests.library = library;
                run::admit(home, &round.spec, &manifests, None)?;
                let directory = std::env::current_dir().context("cannot find the current folder")?;
                drive(run::launch(home, round, manifests, Vec::new(), directory).await?).await
            }
            Site::Cluster(cluster) => {
                let install = self.target.suggest(&format!("install {PRESET}"));
                let is_there = drafting::missing(&self.target.holdings)?.is_empty();
                ensure!(is_there, "the namespace has no supervisor; run `{install}`");
                submit::wait(self.site, &cluster.create(&round).await?).await
            }
        }
    }

    /// Goes on from the latest round of the draft that `name` is a round of. One that failed is tried again.
    pub async fn resume(&self, name: &str) -> Result<WorkflowRun> {
        let mut run = self.site.run(name).await?;
        while let Ok(later) = self.site.run(&drafting::successor(&run)?.name_any()).await {
            run = later;
        }
        match (waits::phase(&run), self.site) {
            (Phase::Succeeded, _) => Ok(run),
            (phase, _) if phase.is_finished() => self.play(drafting::successor(&run)?).await,
            (_, Site::Local(home)) => {
                drive(Session::resume(home, control::lock(home, &run.name_any()).await?).await?).await
            }
            (_, Site::Cluster(_)) => submit::follow(self.site, &run, |run| waits::needs_person(run, true)).await,
        }
    }

    pub async fn judge(&self, run: &WorkflowRun) -> Result<Judgement> {
        let limits = match self.site {
            Site::Local(home) => home.settings()?.limits,
            Site::Cluster(_) => Limits::default(),
        };
        drafting::judge(run, report::outputs(self.site, run).await?, &self.target.holdings, &limits)
    }
}
