//! The hidden subcommand `confine`, which stands between the runner and a worker's program.
//!
//! It starts the program within its [`Limits`], and leaves none of its descendants behind. It keeps one program at a
//! time, and has no environment of its own, so no variable that is meant for a program acts on the shim.

#[cfg(target_os = "linux")]
mod calls;
mod command;
mod handle;
mod line;
#[cfg_attr(not(target_os = "linux"), path = "unrestricted.rs")]
mod restrict;
mod serve;
mod tree;

use std::{ffi::OsString, ops::RangeInclusive, path::PathBuf};

use remit_api::{Failure, FailureClass};
use serde::{Deserialize, Serialize};
use serde_with::{FromInto, serde_as};

pub use self::{
    command::Command,
    handle::{Shim, Spares},
    serve::confine_if_asked,
};

/// Stands for all of [`FREE_PORTS`], as it does for a server that binds it.
pub const ANY_FREE_PORT: u16 = 0;
/// Those from which Linux picks by default.
pub const FREE_PORTS: RangeInclusive<u16> = 32768..=60999;

const SUBCOMMAND: &str = "confine";

/// What the kernel holds a program to. Its paths are sent as bytes, since they need not be text.
#[serde_as]
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Limits {
    /// If there are any, it can write nowhere else, and read only these and `read`.
    #[serde_as(as = "Vec<FromInto<OsString>>")]
    pub write: Vec<PathBuf>,
    #[serde_as(as = "Vec<FromInto<OsString>>")]
    pub read: Vec<PathBuf>,
    /// If there are any, its only way onto the network is TCP to these.
    pub port: Vec<u16>,
}

impl Limits {
    pub fn on_files(&self) -> bool {
        !self.write.is_empty()
    }

    fn on_network(&self) -> bool {
        !self.port.is_empty()
    }

    /// The failure on a machine that has only what `found` says.
    fn unenforceable(&self, found: &str) -> Failure {
        let (aim, needs) = if self.on_network() {
            ("limit the worker's egress", "ABI 4 (Linux 6.7)")
        } else {
            ("confine the worker", "ABI 3 (Linux 6.2)")
        };
        let remedy = "Use another machine, or do without: allow egress to \"*\", and set permissions.unconfined for \
            an agent, or a workspace.mode other than Artifacts for a command";
        let message = format!("cannot {aim}: that needs Landlock {needs}, and this machine has {found}. {remedy}");
        Failure::new(FailureClass::Permission, message)
    }
}

/// Whether this machine can hold a program to limits on both files and network. It tries, on a thread of its own.
pub fn try_limits() -> Result<(), Failure> {
    let limits = Limits { write: vec!["/dev/null".into()], read: Vec::new(), port: vec![1] };
    restrict::within(&limits, || Ok(()))
}
