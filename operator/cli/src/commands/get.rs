use anyhow::Result;
use kube::ResourceExt;
use remit_api::{NodeStatus, Phase, WorkflowRun};
use remit_client::runs;
use serde_json::json;

use crate::{
    Exit,
    site::{Site, SiteArgs},
    ui::{self, Format, FormatArgs, advice, explanation, report, table},
};

const MAX_WAITS_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Get {
    /// The run [default: list them all]
    run: Option<String>,
    /// Show every node inside loops and subworkflows, not only those that status shows
    #[arg(long, requires = "run")]
    all_nodes: bool,
    /// List the latest 200 runs, of this name or of any, that have been deleted and still have a record
    #[arg(long, conflicts_with_all = ["all_nodes", "local"])]
    deleted: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    site: SiteArgs,
}

impl Get {
    pub async fn execute(self) -> Result<Exit> {
        match &self.run {
            Some(name) if !self.deleted => self.show(name).await?,
            _ => self.list().await?,
        }
        Ok(Exit::Success)
    }

    async fn list(&self) -> Result<()> {
        let mut runs = if self.deleted {
            self.site.cluster.connect().await?.deleted(self.run.as_deref()).await?
        } else {
            self.site.connect().await?.runs().await?
        };
        runs.sort_by_key(|run| (run.creation_timestamp(), run.status.as_ref().and_then(|status| status.started_at)));
        if self.output.format == Format::Json {
            return ui::print_json(&json!({"apiVersion": "v1", "kind": "List", "items": runs}));
        }
        if runs.is_empty() {
            ui::note("There are no runs.");
            return Ok(());
        }
        let header = ["NAME", "WORKFLOW", "PHASE", "PROGRESS", "COST", "AGE", "WAITING FOR"];
        ui::print(table::render(header, runs.into_iter().map(|run| run_row(run, self.deleted))))
    }

    async fn show(&self, name: &str) -> Result<()> {
        let (site, mut run) = self.site.find(name).await?;
        if self.all_nodes {
            let nodes = site.nodes(&run).await?;
            run.status.get_or_insert_default().nodes = nodes;
        }
        match self.output.format {
            Format::Json => ui::print_json(&run),
            Format::Text => describe(&site, &run).await,
        }
    }
}

async fn describe(site: &Site, run: &WorkflowRun) -> Result<()> {
    ui::print(report::summary(run))?;
    let rows = crate::waits::shown_nodes(run).iter().map(node_row);
    ui::print(format_args!("\n{}", table::render(["NODE", "PHASE", "TIME", "COST", "DETAIL"], rows)))?;
    // The table has room for only one Runner's reason.
    let waits = crate::waits::shown_nodes(run).iter().filter_map(|node| Some((&node.name, node.waiting.as_ref()?)));
    for (name, waiting) in waits.filter(|(_, waiting)| report::clauses(waiting).len() > 1).take(MAX_WAITS_SHOWN) {
        ui::print(format_args!("\n{name}: {}", explanation::wait(waiting)))?;
    }
    if run.status.as_ref().is_some_and(|status| status.phase == Phase::Succeeded) {
        ui::print("")?;
        report::print_outputs(site, run).await?;
    }
    advice::print(site, run);
    Ok(())
}

fn run_row(run: WorkflowRun, with_uid: bool) -> [String; 7] {
    let uid = run.uid().filter(|_| with_uid).map(|uid| format!("@{uid:.8}")).unwrap_or_default();
    let (name, age) = (run.name_any() + &uid, table::elapsed(run.creation_timestamp().map(|time| time.0), None));
    let status = run.status.unwrap_or_default();
    [
        name,
        runs::subject(&run.spec).to_owned(),
        status.phase.to_string(),
        status.progress.unwrap_or_default(),
        status.usage.map(|usage| usage.cost_usd.to_string()).unwrap_or_default(),
        age,
        status.waiting_for.unwrap_or_default(),
    ]
}

fn node_row(node: &NodeStatus) -> [String; 5] {
    [
        node.name.to_string(),
        node.phase.to_string(),
        table::elapsed(node.started_at, node.finished_at),
        node.cost_usd.map(|cost| cost.to_string()).unwrap_or_default(),
        report::detail(node),
    ]
}
