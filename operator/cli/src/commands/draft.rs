//! `remit draft`. What a round asks and what its answer is worth is decided in `remit_client::drafting`; this runs the
//! rounds, shows the proposal, asks and writes.

mod repository;
mod review;
mod rounds;
mod worker;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use kube::ResourceExt as _;
use remit_api::{Phase, WorkflowRun};
use remit_client::drafting::{self, Judgement, MAX_ROUNDS, Proposal, Request};
use uuid::Uuid;

use self::{rounds::Rounds, worker::WorkerArgs};
use super::{DEFAULT_FOLDER, catalog::Target, start};
use crate::{
    Exit,
    cluster::ClusterArgs,
    local::Home,
    site::Site,
    ui::{self, advice, prompt, report},
    waits,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").args(["goal", "repository", "resume"]).multiple(true).required(true))]
pub struct Draft {
    /// What the workflow is to achieve
    goal: Option<String>,
    /// Also read this git repository, and propose opinions that fit the catalog's roles to it
    #[arg(long, value_name = "DIR")]
    repository: Option<PathBuf>,
    /// Go on with an earlier draft, or show it again
    #[arg(long, value_name = "RUN", value_parser = start::name, conflicts_with_all = ["goal", "repository"])]
    resume: Option<String>,
    /// Save the draft that you have seen, without asking
    #[arg(short, long, conflicts_with_all = ["goal", "repository", "worker", "model", "endpoint", "login"])]
    yes: bool,
    /// Write the manifests to standard output, and save nothing
    #[arg(long, conflicts_with = "yes")]
    print: bool,
    /// The folder of your manifests [default: workflows]. With a cluster's flag, draft and save there instead
    #[arg(long, value_name = "DIR", conflicts_with_all = ["namespace", "context", "kubeconfig"])]
    dir: Option<PathBuf>,
    #[command(flatten)]
    worker: WorkerArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Draft {
    pub async fn execute(self) -> Result<Exit> {
        let folder = (!self.cluster.any_given()).then(|| self.dir.clone().unwrap_or_else(|| DEFAULT_FOLDER.into()));
        let (site, target) = match &folder {
            Some(folder) => (Site::Local(Home::locate()?), Target::folder(folder)?),
            None => (Site::Cluster(self.cluster.connect().await?), Target::namespace(&self.cluster).await?),
        };
        let is_named = self.dir.is_some() || folder.is_none();
        let rounds = Rounds { site: &site, target: &target, folder: folder.as_deref(), is_named, worker: &self.worker };
        let mut run = match &self.resume {
            Some(name) if self.yes => return self.save_seen(&rounds, name).await,
            Some(name) => Box::pin(rounds.resume(name)).await?,
            None => {
                let repository = self.repository.as_deref().map(repository::sample).transpose()?;
                let request = Request { goal: self.goal.clone().unwrap_or_default(), repository };
                let id = Uuid::new_v4().simple().to_string();
                Box::pin(rounds.play(drafting::first_round(request, &target.holdings, &id)?)).await?
            }
        };
        loop {
            let again = format!("{} draft --resume {} {}", ui::program(), run.name_any(), target.flags());
            if waits::phase(&run) != Phase::Succeeded {
                return Ok(stopped(&site, &run, &again));
            }
            ui::note(report::summary(&run));
            match rounds.judge(&run).await? {
                Judgement::Sound(proposal) => return self.offer(&proposal, &rounds, &again).await,
                Judgement::Unclear(questions) => {
                    ui::note(format_args!(
                        "The supervisor asks:\n{}\nDraft again, and say more.",
                        review::quoted(&questions)
                    ));
                    return Ok(Exit::Failed);
                }
                Judgement::Faulty { problems, manifests, next } => {
                    let found = ui::count(problems.len(), "problem");
                    ui::note(format_args!("The draft has {found}:\n{}", review::quoted(&problems.join("\n"))));
                    let Some(next) = next else { return self.give_up(&manifests, &again) };
                    run = Box::pin(rounds.play(*next)).await?;
                }
            }
        }
    }

    /// It starts no round, since nobody has seen what that would bring.
    async fn save_seen(&self, rounds: &Rounds<'_>, name: &str) -> Result<Exit> {
        let run = rounds.site.run(name).await?;
        ensure!(waits::phase(&run) == Phase::Succeeded, "{name} has no draft to save; go on without --yes");
        let Judgement::Sound(proposal) = rounds.judge(&run).await? else {
            bail!("the draft of {name} cannot be saved as it is; go on without --yes");
        };
        review::save(&proposal, rounds.target, rounds.folder).await
    }

    async fn offer(&self, proposal: &Proposal, rounds: &Rounds<'_>, again: &str) -> Result<Exit> {
        let account = review::describe(proposal, rounds.target, rounds.folder);
        if self.print {
            ui::note(account);
            return ui::print(review::manifests(proposal)?.trim_end()).map(|()| Exit::Success);
        }
        // Whoever is asked must see what about, wherever standard output goes.
        if prompt::is_possible() {
            ui::note(account);
        } else {
            ui::print(account)?;
        }
        if proposal.definitions.is_empty() {
            ui::note("\nThere is nothing to save.");
            return Ok(Exit::Success);
        }
        if prompt::is_possible() && review::is_agreed(proposal)? {
            return review::save(proposal, rounds.target, rounds.folder).await;
        }
        ui::note(format_args!("\nNothing is saved. The draft is kept:\n  {again} --print\n  {again} --yes"));
        Ok(Exit::Waiting)
    }

    fn give_up(&self, manifests: &str, again: &str) -> Result<Exit> {
        if self.print {
            ui::print(manifests.trim_end())?;
        }
        ui::note(format_args!("error: it has them after {MAX_ROUNDS} rounds. To mend it yourself:\n  {again} --print"));
        Ok(Exit::Failed)
    }
}

fn stopped(site: &Site, run: &WorkflowRun, again: &str) -> Exit {
    ui::note(report::summary(run));
    let has_ended = waits::phase(run).is_finished();
    if !has_ended {
        advice::print(site, run);
    }
    ui::note(format_args!("\nTo go on, if need be with another --model or --worker:\n  {again}"));
    if has_ended { Exit::Failed } else { Exit::Waiting }
}
