//! The subcommands. A comment on an argument is its help text.
//!
//! Three modules are no command, but what several share: `start` describes a new run, `drive` attends one on this
//! machine, and `follow` watches one that something else drives.

mod artifacts;
mod catalog;
mod completion;
mod control;
mod dashboard;
mod decide;
mod doctor;
mod draft;
mod drive;
mod emit;
mod eval;
mod explain;
mod export;
mod fetch;
mod follow;
mod get;
mod graph;
mod init;
mod lint;
mod logs;
mod mcp;
mod memory;
mod retry;
mod run;
mod runner;
mod schema;
mod start;
mod submit;
mod test;
mod verify;
mod watch;

use anyhow::Result;
use remit_api::DecisionAction;

use crate::Exit;

/// Where `init` and `draft` write, unless they are given a folder.
const DEFAULT_FOLDER: &str = "workflows";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a first workflow, with its role and its tests
    Init(init::Init),
    /// Check this machine and the cluster, and say how to fix each fault
    Doctor(doctor::Doctor),
    /// Run a workflow on this machine, with no cluster
    Run(run::Run),
    /// Check manifests as admission would
    Lint(lint::Lint),
    /// Try workflows against scripted results and decisions, with no workers and no waiting
    Test(test::Test),
    /// Compare two configurations on a set of cases, with real workers and no effects
    Eval(eval::Eval),
    /// Draw a workflow
    Graph(graph::Graph),
    /// Have a supervisor draft a workflow for a goal, or fit the catalog to a repository
    Draft(draft::Draft),
    /// Start a run on the cluster
    Submit(submit::Submit),
    /// Send an event, which may start runs or end their waits
    Emit(emit::Emit),
    /// List runs, or show one
    Get(get::Get),
    /// Follow a run until it ends
    Watch(watch::Watch),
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
    /// List the episodes that roles remember, and forget them
    #[command(subcommand)]
    Memory(memory::Command),
    /// Open the dashboard
    Ui(dashboard::Ui),
    /// Serve your own agent the tools to list, lint, test, submit and inspect, over MCP
    Mcp(mcp::Mcp),
    /// Install the catalog's roles and workflows, and keep them current
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Pair a machine with the cluster, and take work on it
    #[command(subcommand)]
    Runner(runner::Command),
    /// Print the script that completes commands in a shell
    Completion(completion::Completion),
    /// Write the JSON Schemas that complete manifests in an editor
    Schema(schema::Schemas),
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Init(command) => command.execute(),
            Self::Doctor(command) => Box::pin(command.execute()).await,
            Self::Run(command) => command.execute().await,
            Self::Lint(command) => command.execute(),
            Self::Test(command) => command.execute(),
            Self::Eval(command) => Box::pin(command.execute()).await,
            Self::Graph(command) => command.execute(),
            Self::Draft(command) => Box::pin(command.execute()).await,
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
            Self::Memory(command) => Box::pin(command.execute()).await,
            Self::Ui(command) => Box::pin(command.execute()).await,
            Self::Mcp(command) => Box::pin(command.execute()).await,
            Self::Catalog(command) => Box::pin(command.execute()).await,
            Self::Runner(command) => Box::pin(command.execute()).await,
            Self::Completion(command) => command.execute(),
            Self::Schema(command) => command.execute(),
        }
    }
}
