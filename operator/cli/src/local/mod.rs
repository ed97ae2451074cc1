//! Runs with no cluster: the operator's own driver, over files, with the runner in this process.
//!
//! ```text
//! REMIT_HOME/
//!   version  config.yaml  signing.key  signing.pub
//!   store/               plans, journals, receipts, artifacts, logs and records
//!   runs/NAME/
//!     run.json           the WorkflowRun
//!     origin.json        its definitions, and where it was started
//!     lock               held by the one process that may write run.json
//!     inbox/             what other processes ask of that one
//! ```

mod folder;
mod gateway;
mod home;
mod host;
mod inbox;
mod launch;
mod screen;
mod session;
mod workers;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

pub use self::{
    folder::{Lock, Origin},
    home::Home,
    inbox::{Request, send},
    launch::{admit, launch, resume, retry},
    screen::{Bases, Screen, Seen, StandIn},
    session::Session,
};

/// The namespace of every local run.
pub const NAMESPACE: &str = "local";

/// The folder against which a new run's relative repository resolves.
pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot find the current folder")
}

/// This program, which a command or an agent is started through.
pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find the remit program")
}

/// The name under which this machine's user decides.
pub fn user_name() -> String {
    let named = ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    named.unwrap_or_else(|| "local".to_owned())
}
