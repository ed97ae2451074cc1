use anyhow::{Result, ensure};
use kube::ResourceExt;
use remit_api::WorkflowRun;
use remit_client::runs;

use super::{drive::drive, follow, start};
use crate::{
    Exit, local,
    site::{Site, SiteArgs},
    ui::{self, FormatArgs, report, table},
    waits,
};

#[derive(clap::Args)]
pub struct Retry {
    /// The run to try again
    run: String,
    /// Run this node again whatever its checkpoint says, with all that follows it
    #[arg(long, value_name = "NODE")]
    from: Option<String>,
    /// The new run's name [default: the workflow's, with a random ending]
    #[arg(long, value_parser = start::name)]
    name: Option<String>,
    /// On a cluster, also follow the run, as is always done on this machine
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    site: SiteArgs,
}

impl Retry {
    pub async fn execute(self) -> Result<Exit> {
        let (site, earlier) = self.site.find(&self.run).await?;
        let cancel = site.command(&format!("cancel {}", self.run));
        ensure!(waits::phase(&earlier).is_finished(), "the run {} has not ended; `{cancel}` ends it", self.run);
        let is_latest = site.run(&earlier.name_any()).await?.uid() == earlier.uid();
        ensure!(is_latest, "a later run has the name {}, and a retry names its run by that", earlier.name_any());
        let mut run = runs::retry(earlier, self.from);
        run.metadata.name = self.name;
        let run = match &site {
            Site::Local(home) => drive(local::retry(home, &self.run, run).await?).await?,
            Site::Cluster(cluster) if !self.wait => {
                return follow::announce(&cluster.create(&run).await?, self.output.format);
            }
            Site::Cluster(cluster) => follow::from_start(&site, &cluster.create(&run).await?).await?,
        };
        note_checkpoints(&site, &run).await;
        report::conclude(&site, &run, self.output.format).await
    }
}

async fn note_checkpoints(site: &Site, run: &WorkflowRun) {
    // Someone who may not read the journal still sees what status shows.
    let nodes = site.nodes(run).await.unwrap_or_else(|_| waits::shown_nodes(run).to_vec());
    let rows = nodes.into_iter().filter_map(|node| {
        let checkpoint = node.checkpoint?;
        Some([node.name.to_string(), if checkpoint.reused { "yes" } else { "no" }.to_owned(), checkpoint.message])
    });
    ui::note(format_args!("\n{}\n", table::render(["NODE", "REUSED", "WHY"], rows)));
}
