//! `remit ui`: the dashboard, on loopback, as the user who starts it.

mod driving;
mod files;
mod machine;

use std::{
    io::{self, IsTerminal as _},
    net::Ipv4Addr,
    path::PathBuf,
    process::Stdio,
    sync::Arc,
};

use anyhow::{Context, Result};
use remit_ui::{Account, ClusterAccount, Link};
use tokio::{net::TcpListener, process::Command};

pub use self::machine::Machine;
use crate::{
    Exit,
    site::{Site, SiteArgs},
    ui::{self, signals::Signals},
};

#[derive(clap::Args)]
pub struct Ui {
    /// With --local: manifests, or folders of them, to run and edit [default: the folder definitions in REMIT_HOME]
    #[arg(value_name = "FILE|DIR", requires = "local")]
    paths: Vec<PathBuf>,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    site: SiteArgs,
}

impl Ui {
    pub async fn execute(self) -> Result<Exit> {
        let (account, machine): (Arc<dyn Account>, _) = match self.site.connect().await? {
            Site::Local(home) => {
                let machine = Machine::new(home, &self.paths)?;
                (Arc::new(machine.clone()), Some(machine))
            }
            Site::Cluster(it) => {
                (Arc::new(ClusterAccount::of_kubeconfig(it.client().clone(), it.namespace().to_owned())), None)
            }
        };
        let port = self.port.unwrap_or_default();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port} of 127.0.0.1"))?;
        let (link, mut signals) = (Link::new(account, listener.local_addr()?.port()), Signals::listen()?);
        ui::note("Whoever has this link can act as you until you press Ctrl-C:");
        ui::print(link.url())?;
        if !self.no_open && io::stdout().is_terminal() {
            open_browser(&link.single_use_url());
        }
        tokio::select! {
            ended = axum::serve(listener, remit_ui::router(Arc::new(link))).into_future() => ended?,
            _ = signals.next() => {}
        }
        if let Some(machine) = machine {
            machine.close().await;
        }
        Ok(Exit::Success)
    }
}

/// If there is no browser, the link has been printed.
fn open_browser(url: &str) {
    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    // In a group of its own, the browser outlives Ctrl-C.
    opener.arg(url).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
}
