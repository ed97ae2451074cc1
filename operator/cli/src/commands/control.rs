//! Stopping a run and setting it going again.

use anyhow::{Result, bail, ensure};
use kube::ResourceExt;
use remit_api::WorkflowRun;

use super::{drive::drive, follow};
use crate::{
    Exit,
    local::{self, Home},
    site::{Site, SiteArgs},
    ui::{self, Format, FormatArgs, report},
    waits,
};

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
        let is_unsaid = !self.site.local && !self.site.cluster.any_given();
        self.site.local |= is_unsaid && Home::holds(&self.run);
        let (site, mut run) = match self.site.find(&self.run).await {
            Err(error) if is_unsaid && !self.site.local => {
                bail!("there is no run named {} on this machine, and {error:#}", self.run)
            }
            found => found?,
        };
        match &site {
            _ if waits::phase(&run).is_finished() => {}
            Site::Local(home) => run = drive(local::resume(home, &self.run).await?).await?,
            Site::Cluster(cluster) => {
                cluster.set(&self.run, "suspend", false).await?;
                if !self.wait {
                    match self.output.format {
                        Format::Json => ui::print_json(&site.run(&self.run).await?)?,
                        Format::Text => ui::print(format_args!("Run {} resumed", self.run))?,
                    }
                    return Ok(Exit::Success);
                }
                run = follow::to_rest(&site, &run).await?;
            }
        }
        report::conclude(&site, &run, self.output.format).await
    }
}

pub fn ensure_unfinished(run: &WorkflowRun) -> Result<()> {
    let phase = waits::phase(run);
    ensure!(!phase.is_finished(), "the run {} has already ended: {phase}", run.name_any());
    Ok(())
}
