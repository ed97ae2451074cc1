//! The program that is PID 1 of an attempt's pod.

mod pod;

use std::{
    env, fs,
    os::unix::fs::PermissionsExt as _,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context as _, Result};
use clap::Parser;

/// Runs one attempt of a Remit node and signs its receipt.
#[derive(Parser)]
#[command(name = "remit-runner", version)]
enum Command {
    /// Claim this pod's attempt, run it and report.
    Pod(pod::Settings),
    /// Copy this program to DIR/remit-runner, for use in another image.
    Install {
        /// A folder that exists.
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    if let Some(exit) = remit_runner::confine_if_asked() {
        return exit;
    }
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).with_target(false).init();
    let outcome = match Command::parse() {
        Command::Pod(settings) => pod::run(settings),
        Command::Install { dir } => install(&dir),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("remit-runner: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn install(folder: &Path) -> Result<()> {
    let (copy, installed) = (folder.join(".remit-runner"), folder.join("remit-runner"));
    // Renamed into place, since copying a program onto itself would empty it.
    env::current_exe()
        .and_then(|program| fs::copy(program, &copy))
        .and_then(|_| fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)))
        .and_then(|()| fs::rename(&copy, &installed))
        .with_context(|| format!("cannot install {}", installed.display()))
}
