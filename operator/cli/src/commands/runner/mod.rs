//! `remit runner`: two commands for the cluster, and the rest for a machine, which needs no kubeconfig.

mod list;
mod machine;
mod pair;
mod service;
mod unit;

use anyhow::Result;
use remit_runner::daemon::Runner;

use crate::{Exit, local::Home, ui};

#[derive(clap::Subcommand)]
pub enum Command {
    /// On the cluster: print the command that pairs a machine
    Pair(pair::Pair),
    /// On the cluster: list machines and pools
    List(list::List),
    /// Pair this machine, with the command that `pair` printed
    Join(machine::Join),
    /// Take work on this machine, as far as its policy allows
    Run(machine::Run),
    /// Let this machine finish what it holds, and take nothing new
    Drain(machine::Drain),
    /// Replace this machine's key
    Rotate,
    /// Say what keeps this machine from working, and how to fix it
    Doctor,
    /// Write a systemd or launchd unit that keeps `run` going
    Service(service::Service),
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::Pair(command) => command.execute().await,
            Self::List(command) => command.execute().await,
            Self::Join(command) => command.execute(&this_machine()?).await,
            Self::Run(command) => command.execute(this_machine()?).await,
            Self::Drain(command) => command.execute(&this_machine()?).await,
            Self::Rotate => machine::rotate(&this_machine()?).await,
            Self::Doctor => ui::findings::print(&this_machine()?.examine().await),
            Self::Service(command) => command.execute(),
        }
    }
}

fn this_machine() -> Result<Runner> {
    Runner::new(Home::locate()?.path())
}

/// The gateway's address, which has nothing but a host and a port.
fn gateway_url(text: &str) -> Result<url::Url, String> {
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "https");
    let is_bare = |url: &url::Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    url.filter(is_bare).ok_or_else(|| "expected https://HOST or https://HOST:PORT".to_owned())
}

fn object_name(text: &str) -> Result<String, String> {
    crate::manifest::check_name(text).map(|()| text.to_owned())
}
