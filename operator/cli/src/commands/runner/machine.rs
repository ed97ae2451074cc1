//! What a machine's owner does with it.

use std::{io, path::PathBuf};

use anyhow::Result;
use remit_api::{Digest, Program};
use remit_runner::daemon::{Invitation, Revoked, Runner, Served};
use url::Url;

use super::{gateway_url, object_name};
use crate::{Exit, site::POLL, ui};

#[derive(clap::Args)]
pub struct Join {
    /// The gateway
    #[arg(value_parser = gateway_url)]
    url: Url,
    /// The RunnerBinding
    #[arg(value_name = "NAMESPACE/NAME", value_parser = binding)]
    binding: (String, String),
    /// The code, which works once
    #[arg(long, env = "REMIT_PAIRING_CODE", hide_env_values = true)]
    code: String,
    /// The digest of the installation's key. The code goes only to a gateway that has that key
    #[arg(long)]
    fingerprint: Digest,
}

impl Join {
    pub async fn execute(self, runner: &Runner) -> Result<Exit> {
        let Self { url, binding: (namespace, name), code, fingerprint } = self;
        let binding = runner.join(&Invitation { url, namespace, name, code, fingerprint }).await?;
        let program = ui::program();
        ui::print(ui::one_line(&format!("Paired as {}/{}.", binding.namespace, binding.name)))?;
        ui::note(format_args!(
            "\nThis machine runs only what this file allows:\n  {}\n\nThen:\n  {program} runner doctor\n  \
             {program} runner run        # or, to keep it running: {program} runner service",
            runner.policy_file().display()
        ));
        Ok(Exit::Success)
    }
}

fn binding(text: &str) -> Result<(String, String), String> {
    let (namespace, name) = text.split_once('/').ok_or("expected NAMESPACE/NAME")?;
    Ok((object_name(namespace)?, object_name(name)?))
}

#[derive(clap::Args)]
pub struct Run {
    /// Exit with 0 if the pairing is revoked, so that a service manager does not start it again
    #[arg(long)]
    as_service: bool,
    /// Serve this version of a `program` node with COMMAND; may be repeated
    #[arg(long, value_name = "NAME@VERSION", value_parser = release, requires = "command")]
    serve: Vec<String>,
    /// A folder that COMMAND may read; may be repeated
    #[arg(long, value_name = "FOLDER", value_parser = folder, requires = "serve")]
    read: Vec<PathBuf>,
    /// What runs the served programs, in an empty folder
    #[arg(last = true, requires = "serve")]
    command: Vec<String>,
}

fn release(text: &str) -> Result<String, &'static str> {
    let is_sound =
        text.split_once('@').is_some_and(|parts| <[&str; 2]>::from(parts).into_iter().all(Program::is_label));
    is_sound.then(|| text.to_owned()).ok_or("expected NAME@VERSION, each of 1 to 63 letters, digits, `.`, `-` and `_`")
}

fn folder(text: &str) -> io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

impl Run {
    pub async fn execute(self, mut runner: Runner) -> Result<Exit> {
        runner.served = Served { programs: self.serve, command: self.command, readable: self.read };
        let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false);
        log.with_ansi(console::colors_enabled_stderr()).init();
        match Box::pin(runner.run()).await {
            Err(error) if error.is::<Revoked>() => {
                ui::note(ui::plain(&format!("error: {error:#}")));
                Ok(if self.as_service { Exit::Success } else { Exit::Failed })
            }
            ended => ended.map(|()| Exit::Success),
        }
    }
}

#[derive(clap::Args)]
pub struct Drain {
    /// Return only when it holds nothing
    #[arg(long)]
    wait: bool,
    /// Take work again
    #[arg(long, conflicts_with = "wait")]
    undo: bool,
}

impl Drain {
    pub async fn execute(self, runner: &Runner) -> Result<Exit> {
        runner.set_draining(!self.undo)?;
        if self.undo {
            ui::note("This machine takes work again.");
            return Ok(Exit::Success);
        }
        ui::note(format_args!(
            "This machine takes nothing new until `{} runner drain --undo`. It holds {}.",
            ui::program(),
            ui::count(runner.held()?, "attempt")
        ));
        while self.wait && runner.held()? > 0 {
            tokio::time::sleep(POLL).await;
        }
        Ok(Exit::Success)
    }
}

pub async fn rotate(runner: &Runner) -> Result<Exit> {
    ui::print(format_args!("This machine's key is now {}.", runner.rotate().await?))?;
    Ok(Exit::Success)
}
