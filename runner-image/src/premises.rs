//! What a paired machine adds to an attempt. In a pod, and with no cluster, that is nothing.

use std::{collections::BTreeMap, path::PathBuf};

use crate::{artifacts::Kept, policy::shim::Spares};

#[derive(Default)]
pub struct Premises {
    /// The mapped folders that the worker may read, by their variables.
    pub folders: BTreeMap<String, PathBuf>,
    /// The folders of a program that the machine serves.
    pub code: Vec<PathBuf>,
    /// What no confined program may read, even if it lies among the programs of the machine.
    pub private: Vec<PathBuf>,
    /// Where outputs with `keep` stay.
    pub kept: Option<Kept>,
    /// If set, MCP servers that are programs are confined too, and may reach these hosts.
    pub server_hosts: Option<Vec<String>>,
    /// Shims that attempts leave for each other.
    pub spares: Spares,
}

impl Premises {
    pub fn variable(folder: &str) -> String {
        format!("REMIT_FOLDER_{}", folder.to_uppercase().replace('-', "_"))
    }

    /// Tells an agent, which may have no shell, where the folders are.
    pub fn directions(&self) -> String {
        let line =
            |(variable, path): (_, &PathBuf)| format!("You may read ${variable}, which is {}\n\n", path.display());
        self.folders.iter().map(line).collect()
    }

    /// A model has no shell to expand `$REMIT_FOLDER_NAME/…` for it.
    pub fn expand(&self, path: &str) -> PathBuf {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let folder = first.strip_prefix('$').and_then(|variable| self.folders.get(variable));
        folder.map_or_else(|| path.into(), |folder| folder.join(rest))
    }
}
