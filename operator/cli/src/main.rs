//! The `remit` command, which also works as the kubectl plugin `kubectl-remit`.

mod cluster;
mod commands;
mod files;
mod local;
#[cfg(test)]
mod manual;
mod site;
mod ui;

use std::process::ExitCode;

use clap::Parser;
use remit_client::{manifest, waits};

use crate::{commands::Command, manifest::Problems};

const AFTER_HELP: &str = "\
Runs on this machine are kept in $REMIT_HOME [default: $XDG_STATE_HOME/remit, or ~/.local/state/remit].
Exit codes: 0 succeeded, 1 failed or cancelled, 2 invalid or refused, 3 waiting for a person.";

/// Runs teams of AI agents, on Kubernetes or with no cluster.
#[derive(Parser)]
#[command(name = "remit", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// The run failed or was cancelled.
    Failed = 1,
    /// The command could not be carried out.
    Invalid = 2,
    /// Only a person can move the run.
    Waiting = 3,
}

fn main() -> ExitCode {
    remit_runner::confine_if_asked().unwrap_or_else(run)
}

#[tokio::main]
async fn run() -> ExitCode {
    // This fails only if a provider is there already.
    #[allow(deprecated, reason = "ring is the one provider that every dependency is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let cli = Cli::parse_from(cluster::flags_last(std::env::args_os().collect()));
    let exit = Box::pin(cli.command.execute()).await.unwrap_or_else(|error| complain(&error));
    ExitCode::from(exit as u8)
}

fn complain(error: &anyhow::Error) -> Exit {
    if ui::is_closed_pipe(error) {
        return Exit::Success;
    }
    match error.downcast_ref::<Problems>() {
        Some(problems) => ui::note(problems),
        None => ui::note(format_args!("error: {}", ui::plain(&format!("{error:#}")))),
    }
    Exit::Invalid
}
