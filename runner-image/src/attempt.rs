//! One attempt, from its assignment to its signed receipt.

use std::{collections::BTreeMap, ffi::OsString, path::PathBuf, sync::Arc};

use remit_api::{SecretKeyRef, protocol::Assignment, signing::SigningKey};

/// A claimed attempt, and all that it needs to run.
pub struct Attempt {
    /// What to do.
    pub assignment: Assignment,
    /// The name under which it was claimed.
    pub executor_name: String,
    /// The key with which it was claimed.
    pub key: Arc<SigningKey>,
    /// The values of [`Assignment::secrets`]. A missing one that is not optional fails the attempt.
    pub secrets: BTreeMap<SecretKeyRef, String>,
    /// The base environment of commands and git. Nothing else is inherited.
    pub env: Vec<(OsString, OsString)>,
    /// An empty folder of its own, which the caller removes.
    pub folder: PathBuf,
}
