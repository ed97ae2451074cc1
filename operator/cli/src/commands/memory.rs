use anyhow::{Result, anyhow, ensure};
use remit_api::{Decider, Episode, MemoryAnswer, MemoryRequest, clip};
use remit_driver::Memory;
use serde_json::json;

use crate::{
    Exit,
    manifest::check_name,
    site::{Site, SiteArgs},
    ui::{self, Format, FormatArgs, table},
};

const MAX_CELL_BYTES: usize = 60;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the episodes that finished runs have left
    List(List),
    /// Forget a run's episodes for good, and what routing has learnt from it
    Forget(Forget),
}

#[derive(clap::Args)]
pub struct List {
    /// Only those of this run, as NAME or NAME@UID
    run: Option<String>,
    /// Only those of this role
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    site: SiteArgs,
}

#[derive(clap::Args)]
pub struct Forget {
    /// The run, as NAME or NAME@UID
    #[arg(required_unless_present = "all")]
    run: Option<String>,
    /// Every run
    #[arg(long, conflicts_with = "run")]
    all: bool,
    /// Only what this role remembers
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    #[command(flatten)]
    site: SiteArgs,
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::List(command) => command.execute().await?,
            Self::Forget(command) => command.execute().await?,
        }
        Ok(Exit::Success)
    }
}

impl List {
    async fn execute(self) -> Result<()> {
        let request = MemoryRequest { role: self.role, run: self.run, forget: false };
        let MemoryAnswer { episodes, omitted, .. } = ask(&self.site, request).await?;
        if omitted > 0 {
            ui::note(format_args!("{omitted} older episodes are left out: choose a role with --role."));
        }
        if self.output.format == Format::Json {
            return ui::print_json(&json!({"items": episodes}));
        }
        if episodes.is_empty() {
            ui::note("There are no episodes.");
            return Ok(());
        }
        let header = ["RUN", "ROLE", "WORKFLOW", "OUTCOME", "AGE", "ABOUT", "DETAIL"];
        ui::print(table::render(header, episodes.into_iter().map(row)))
    }
}

impl Forget {
    async fn execute(self) -> Result<()> {
        let request = MemoryRequest { role: self.role, run: self.run.clone(), forget: true };
        let forgotten = ask(&self.site, request).await?.forgotten;
        ensure!(
            self.all || forgotten > 0,
            "nothing is remembered of {}; if such a run has begun, nothing will be",
            self.run.unwrap_or_default()
        );
        ui::print(format_args!("Forgot {}.", ui::count(forgotten, "run")))
    }
}

async fn ask(site: &SiteArgs, request: MemoryRequest) -> Result<MemoryAnswer> {
    let run = request.run.as_deref().and_then(|run| run.split('@').next());
    request.role.as_deref().into_iter().chain(run).try_for_each(check_name).map_err(|cause| anyhow!(cause))?;
    match site.connect().await? {
        // Opening the store would create the folder, and not for this user alone.
        Site::Local(home) if !home.path().exists() => Ok(MemoryAnswer::default()),
        Site::Local(home) => Ok(Memory::of(home.project()?).answer(&request, jiff::Timestamp::now()).await?),
        Site::Cluster(cluster) => cluster.memory(request).await,
    }
}

fn row(episode: Episode) -> [String; 7] {
    let comment = episode.decisions.iter().rev().filter(|it| it.by == Decider::Person).find_map(|it| it.why.clone());
    let failure = || episode.failures.first().map(|it| format!("{}: {}: {}", it.node, it.class, it.message));
    let detail = comment.or_else(failure).or(episode.verdict).unwrap_or_default();
    [
        format!("{}@{:.8}", episode.run, episode.uid),
        episode.role,
        episode.workflow,
        episode.outcome.to_string(),
        table::elapsed(Some(episode.finished_at), None),
        clip(&episode.about.into_values().collect::<Vec<_>>().join("; "), MAX_CELL_BYTES),
        clip(&detail, MAX_CELL_BYTES),
    ]
}
