//! Where each item lies, and what lies at each path.

use jiff::Timestamp;
use object_store::path::Path;
use remit_api::Digest;

use crate::{Project, Shelf};

const TRASH: &str = "trash";

/// Anything in a namespace's part of the store, other than a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// What is named by its content.
    Shelved(Shelf, Digest),
    /// The same, once it has been discarded.
    Trashed(Shelf, Digest),
    /// One batch of a log.
    Log {
        /// The run's UID.
        run: String,
        /// The attempt's id.
        attempt: String,
        /// The batch's number, as it is written.
        sequence: String,
    },
    /// The latest result for a fingerprint.
    Checkpoint(Digest),
    /// The latest use of a capability.
    Evidence(Digest),
    /// What a target of a run's notifications has been told.
    Deliveries {
        /// The run's UID.
        run: String,
        /// The target's digest.
        target: Digest,
    },
}

/// A set of items that can be listed.
#[derive(Clone, Copy, Debug)]
pub enum Section<'a> {
    /// One shelf.
    Shelf(Shelf),
    /// What has been discarded from any shelf.
    Trash,
    /// The logs of the run with this UID, or of all runs.
    Logs(Option<&'a str>),
    /// All checkpoints.
    Checkpoints,
    /// All evidence.
    Evidence,
    /// All runs' deliveries.
    Deliveries,
}

/// A listed object.
pub(crate) struct Found {
    /// Its path below the folder that is directly in its namespace's.
    pub parts: Vec<String>,
    pub folder: String,
    pub written: Timestamp,
    pub size: u64,
}

impl Found {
    pub fn item(&self) -> Option<Item> {
        let kind = |folder: &str| Shelf::ALL.into_iter().find(|kind| kind.folder() == folder);
        Some(match (self.folder.as_str(), &self.parts[..]) {
            ("logs", [run, attempt, sequence]) => {
                Item::Log { run: run.clone(), attempt: attempt.clone(), sequence: sequence.clone() }
            }
            ("checkpoints", [hex]) => Item::Checkpoint(digest_named(hex)?),
            ("evidence", [hex]) => Item::Evidence(digest_named(hex)?),
            ("deliveries", [run, hex]) => Item::Deliveries { run: run.clone(), target: digest_named(hex)? },
            (TRASH, [folder, hex]) => Item::Trashed(kind(folder)?, digest_named(hex)?),
            (folder, [hex]) => Item::Shelved(kind(folder)?, digest_named(hex)?),
            _ => return None,
        })
    }
}

impl<'a> Section<'a> {
    pub(crate) fn folder(self) -> Vec<&'a str> {
        match self {
            Self::Shelf(kind) => vec![kind.folder()],
            Self::Trash => vec![TRASH],
            Self::Logs(run) => ["logs"].into_iter().chain(run).collect(),
            Self::Checkpoints => vec!["checkpoints"],
            Self::Evidence => vec!["evidence"],
            Self::Deliveries => vec!["deliveries"],
        }
    }
}

impl Project {
    pub(crate) fn place(&self, item: &Item) -> Path {
        match item {
            Item::Shelved(kind, digest) => self.address(*kind, digest),
            Item::Trashed(kind, digest) => self.path(&[TRASH, kind.folder(), &digest.hex()]),
            Item::Log { run, attempt, sequence } => self.path(&["logs", run, attempt, sequence]),
            Item::Checkpoint(key) => self.path(&["checkpoints", &key.hex()]),
            Item::Evidence(key) => self.path(&["evidence", &key.hex()]),
            Item::Deliveries { run, target } => self.path(&["deliveries", run, &target.hex()]),
        }
    }
}

pub(crate) fn digest_named(hex: &str) -> Option<Digest> {
    format!("sha256:{hex}").parse().ok()
}
