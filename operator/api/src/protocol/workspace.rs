use macro_rules_attribute::apply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Artifact, Digest, Forge, Rules, SecretKeyRef};

/// The name under which status lists the bundle of a node's commit among its artifacts. No output can have it.
pub const BUNDLE: &str = "commit.bundle";
/// The most bytes in the bundle of a [`Head`].
pub const MAX_BUNDLE_BYTES: u64 = 1 << 30;
/// As [`BUNDLE`], for the diff from the run's base to that commit.
pub const DIFF: &str = "commit.diff";
/// The most bytes in that diff. A longer one is cut, and says so.
pub const MAX_DIFF_BYTES: u64 = 2 << 20;
/// The most paths that a [`Change`] lists.
pub const MAX_LISTED_FILES: usize = 1000;

/// A repository to check out.
#[apply(record)]
pub struct Checkout {
    /// Its URL or path.
    pub repository: String,
    /// The branch, tag or commit.
    #[serde(rename = "ref")]
    pub reference: String,
    /// The commit that earlier attempts of the run saw at `ref`, which this one must see too.
    pub commit: Option<String>,
    /// The user name for HTTP.
    pub username: Option<SecretKeyRef>,
    /// The password or token for HTTP.
    pub password: Option<SecretKeyRef>,
    /// Earlier work on top of `commit` to start from. Several are merged, in this order.
    pub heads: Vec<Head>,
    /// The files that it may change. Unset if its changes are not kept.
    pub writable: Option<Rules>,
    /// Whether a conflict between `heads` is left for the worker to resolve, where it would otherwise fail.
    pub resolves: bool,
    /// The digests of the repository's agent configuration that may run.
    pub trusted_config: Vec<Digest>,
}

/// A commit that the run made, and has not pushed.
#[apply(record)]
pub struct Head {
    /// Its id.
    pub commit: String,
    /// An artifact: a git bundle with all that leads from the checkout's `commit` to it.
    pub bundle: Digest,
}

/// The commit that an attempt made: of its worker's changes, or only of the merge of its heads.
#[apply(record)]
pub struct Change {
    /// The commit, which descends from each of the checkout's `heads`.
    pub head: Head,
    /// The first [`MAX_LISTED_FILES`] paths that the worker changed.
    pub files: Vec<String>,
    /// How many it changed.
    pub file_count: u64,
    /// The unified diff from the checkout's `commit` to it, for reviewers who have no clone.
    pub diff: Option<Artifact>,
}

/// An effect on the checkout's repository. It publishes the one head, or else the checkout's `commit`.
#[apply(record)]
pub struct PublishWork {
    /// What to do.
    pub action: Publication,
    /// For what needs one: the forge, with `endpoint` set, and on a host that the engine has found allowed.
    pub forge: Option<Forge>,
}

/// What is published. The checkout's `password` is also the forge's token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the fields are those of the effects")]
pub enum Publication {
    /// See [`crate::Push`].
    Push { branch: String },
    /// See [`crate::PullRequest`].
    PullRequest { branch: String, base: Option<String>, title: String, body: String, draft: bool },
    /// See [`crate::Comment`].
    CommentOnPullRequest { number: u64, body: String },
    /// See [`crate::Comment`].
    CommentOnIssue { number: u64, body: String },
    /// See [`crate::Checks`].
    Checks { names: Vec<String> },
    /// See [`crate::Merge`].
    Merge { into: String },
    /// See [`crate::Merge`].
    MergePullRequest { number: u64, squash: bool },
    /// See [`crate::Pin`]. The checkout is of its repository.
    Pin { branch: String, file: String, marker: String, value: String },
}
