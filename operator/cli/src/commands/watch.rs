use anyhow::Result;

use super::follow;
use crate::{
    Exit,
    site::SiteArgs,
    ui::{FormatArgs, report},
    waits,
};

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
        let run = follow::until(&site, &run, |run| !site.has_cluster() && waits::needs_person(run, false)).await?;
        report::conclude(&site, &run, self.output.format).await
    }
}
