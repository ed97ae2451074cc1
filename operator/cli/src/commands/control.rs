//! Stopping a run and setting it going again.

use anyhow::{Result, bail, ensure};
use kube::ResourceExt;
use remit_api::WorkflowRun;

use super::{drive::drive, submit};
use crate::{
    Exit,
    local::{Home, Lock, Session},
    site::{POLL, Site, SiteArgs},
    ui::{self, Format, FormatArgs, report},
    waits,
};

/// How many times to try for a lock that another command may hold for a moment.
const LOCK_TRIES: u32 = 5;

#[derive(clap::Args)]
pub struct Cancel {
    /// The run
    run: String,
    #[command(flatten)]
    site: SiteArgs,
}

impl Cancel {
    pub async fn execute(self) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        if waits::phase(&run).is_finished() {
            ui::print(format_args!("Run {} has already ended: {}", self.run, waits::phase(&run)))?;
        } else {
            site.cancel(&self.run).await?;
            ui::print(format_args!("Run {} cancelled", self.run))?;
        }
        Ok(Exit::Success)
    }
}

#[derive(clap::Args)]
pub struct Suspend {
    /// The run
    run: String,
    #[command(flatten)]
    site: SiteArgs,
}

impl Suspend {
    pub async fn execute(self) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        ensure_unfinished(&run)?;
        site.suspend(&self.run).await?;
        ui::print(format_args!("Run {} suspended", self.run))?;
        Ok(Exit::Success)
    }
}

#[derive(clap::Args)]
pub struct Resume {
    /// The run
    run: String,
    /// On a cluster, also follow the run, as is always done on this machine
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    site: SiteArgs,
}

impl Resume {
    pub async fn execute(mut self) -> Result<Exit> {
        self.site.local |= !self.site.cluster.any_given() && Home::holds(&self.run);
        let (site, mut run) = self.site.find(&self.run).await?;
        match &site {
            _ if waits::phase(&run).is_finished() => {}
            Site::Local(home) => run = drive(Session::resume(home, lock(home, &self.run).await?).await?).await?,
            Site::Cluster(cluster) => {
                cluster.set(&self.run, "suspend", false).await?;
                if !self.wait {
                    match self.output.format {
                        Format::Json => ui::print_json(&site.run(&self.run).await?)?,
                        Format::Text => ui::print(format_args!("Run {} resumed", self.run))?,
                    }
                    return Ok(Exit::Success);
                }
                run = submit::follow(&site, &run, |run| waits::needs_person(run, true)).await?;
            }
        }
        report::conclude(&site, &run, self.output.format).await
    }
}

pub async fn lock(home: &Home, name: &str) -> Result<Lock> {
    for _ in 0..LOCK_TRIES {
        if let Some(lock) = home.folder(name)?.try_lock()? {
            return Ok(lock);
        }
        tokio::time::sleep(POLL).await;
    }
    bail!("another process is driving {name}; follow it with `{} watch {name} --local`", ui::program())
}

pub fn ensure_unfinished(run: &WorkflowRun) -> Result<()> {
    let phase = waits::phase(run);
    ensure!(!phase.is_finished(), "the run {} has already ended: {phase}", run.name_any());
    Ok(())
}
