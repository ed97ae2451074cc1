//! The programs that a machine serves with a command of its owner's.

use std::path::PathBuf;

/// What the owner has named on starting the daemon. It adds to the policy.
#[derive(Clone, Default)]
pub struct Served {
    /// Each as `NAME@VERSION`.
    pub programs: Vec<String>,
    /// What runs for each of their activations.
    pub command: Vec<String>,
    /// The folders that the command may read, less the Runner's own and the files of secrets.
    pub readable: Vec<PathBuf>,
}
