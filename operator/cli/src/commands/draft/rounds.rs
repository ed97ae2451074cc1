//! Running a draft's rounds, on this machine or on a cluster.

use std::path::Path;

use anyhow::{Result, ensure};
use kube::ResourceExt as _;
use remit_api::{Phase, WorkflowRun};
use remit_client::drafting::{self, Judgement, MAX_ROUNDS, PRESET};
use remit_engine::Limits;

use super::worker::WorkerArgs;
use crate::{
    commands::{DEFAULT_FOLDER, catalog::Target, drive::drive, follow},
    local,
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
    /// Whether the user has named the target, and so vouches for it.
    pub is_named: bool,
    pub worker: &'a WorkerArgs,
}

impl Rounds<'_> {
    /// Starts a round, and follows it as far as it goes without a person.
    pub async fn play(&self, round: WorkflowRun) -> Result<WorkflowRun> {
        self.disclose_departures()?;
        let round = drafting::employ(round, &self.target.holdings, |worker| self.worker.change(worker))?;
        ui::note(format_args!("Round {} of at most {MAX_ROUNDS}", drafting::round(&round)));
        match self.site {
            Site::Local(home) => {
                // The folder may hold the Secret that the supervisor names.
                let paths: Vec<_> = self.folder.filter(|it| it.exists()).map(Path::to_owned).into_iter().collect();
                let mut manifests = Manifests::load(&paths)?;
                manifests.library = drafting::library(&self.target.holdings)?;
                local::admit(home, &round.spec, &manifests, None)?;
                drive(local::launch(home, round, manifests, Vec::new(), local::current_folder()?).await?).await
            }
            Site::Cluster(cluster) => {
                let install = self.target.suggest(&format!("install {PRESET}"));
                let is_there = drafting::missing(&self.target.holdings)?.is_empty();
                ensure!(is_there, "the namespace has no supervisor; run `{install}`");
                follow::from_start(self.site, &cluster.create(&round).await?).await
            }
        }
    }

    /// A copy of the preset can run any command, and the default folder may have come with someone else's repository.
    fn disclose_departures(&self) -> Result<()> {
        let departures: Vec<_> = drafting::departures(&self.target.holdings)?.iter().map(ToString::to_string).collect();
        if departures.is_empty() {
            return Ok(());
        }
        let (names, flags) = (departures.join(", "), self.target.flags());
        ensure!(
            self.is_named,
            "the folder {DEFAULT_FOLDER} has its own version of {names}, which would run on this machine; \
             if you trust it, add {flags}"
        );
        ui::note(format_args!("Using your version of {names}, and not the catalog's."));
        Ok(())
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
            (_, Site::Local(home)) => drive(local::resume(home, &run.name_any()).await?).await,
            (_, Site::Cluster(_)) => follow::to_rest(self.site, &run).await,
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
