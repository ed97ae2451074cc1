//! The subcommands. A comment on an argument is its help text.

mod artifacts;
mod catalog;
mod ci;
mod control;
mod dashboard;
mod decide;
mod drive;
mod emit;
mod explain;
mod export;
mod fetch;
mod get;
mod graph;
mod lint;
mod logs;
mod retry;
mod run;
mod runner;
mod start;
mod submit;
mod test;
mod verify;

use anyhow::Result;
use remit_api::DecisionAction;

use crate::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a workflow on this machine, with no cluster
    Run(run::Run),
    /// Check manifests as admission would
    Lint(lint::Lint),
    /// Try workflows against scripted results and decisions, with no workers and no waiting
    Test(test::Test),
    /// Draw a workflow
    Graph(graph::Graph),
    /// Start a run on the cluster
    Submit(submit::Submit),
    /// Send an event, which may start runs or end their waits
    Emit(emit::Emit),
    /// List runs, or show one
    Get(get::Get),
    /// Follow a run until it ends
    Watch(submit::Watch),
    /// Say why a run or a node waits, was skipped or failed, and what to do next
    Explain(explain::Explain),
    /// Print what a run's workers wrote
    Logs(logs::Logs),
    /// List, print or save a run's outputs
    Artifacts(artifacts::Artifacts),
    /// Bring a run's commit into the git repository that you are in
    Fetch(fetch::Fetch),
    /// Write all of a run to one file
    Export(export::Export),
    /// Check a run or an exported file against its signatures, and name what has changed
    Verify(verify::Verify),
    /// Approve a gate
    Approve(decide::Target),
    /// Reject a gate, which fails the run
    Reject(decide::Target),
    /// Make any Decision on a waiting node
    Decide(decide::Decide),
    /// End a run and its attempts
    Cancel(control::Cancel),
    /// Let running attempts finish, and start nothing new
    Suspend(control::Suspend),
    /// Go on with a run on this machine, or else with a suspended run on the cluster
    Resume(control::Resume),
    /// Start a run again, reusing its finished work
    Retry(retry::Retry),
    /// Open the dashboard
    Ui(dashboard::Ui),
    /// Install the catalog's roles and workflows, and keep them current
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Pair a machine with the cluster, and take work on it
    #[command(subcommand)]
    Runner(runner::Command),
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.execute().await,
            Self::Lint(command) => command.execute(),
            Self::Test(command) => command.execute(),
            Self::Graph(command) => command.execute(),
            Self::Submit(command) => command.execute().await,
            Self::Emit(command) => command.execute().await,
            Self::Get(command) => command.execute().await,
            Self::Watch(command) => command.execute().await,
            Self::Explain(command) => command.execute().await,
            Self::Logs(command) => command.execute().await,
            Self::Artifacts(command) => command.execute().await,
            Self::Fetch(command) => command.execute().await,
            Self::Export(command) => Box::pin(command.execute()).await,
            Self::Verify(command) => Box::pin(command.execute()).await,
            Self::Approve(target) => target.decide(DecisionAction::Approve, None).await,
            Self::Reject(target) => target.decide(DecisionAction::Reject, None).await,
            Self::Decide(command) => command.execute().await,
            Self::Cancel(command) => command.execute().await,
            Self::Suspend(command) => command.execute().await,
            Self::Resume(command) => command.execute().await,
            Self::Retry(command) => Box::pin(command.execute()).await,
            Self::Ui(command) => Box::pin(command.execute()).await,
            Self::Catalog(command) => Box::pin(command.execute()).await,
            Self::Runner(command) => Box::pin(command.execute()).await,
        }
    }
}
