//! Effects on git repositories, and on the service that hosts the workspace's.

use macro_rules_attribute::apply;

/// Pushes the commit to a branch, never by force. Its outputs are `commit` and `branch`.
#[apply(record)]
pub struct Push {
    /// The branch.
    pub branch: Option<String>,
    /// CEL for `branch`.
    pub branch_from: Option<String>,
}

/// Pushes the commit to a branch, and opens a pull request unless that has one. Its outputs are `commit`, `branch`, `number` and `url`.
#[apply(record)]
pub struct PullRequest {
    /// The branch.
    pub branch: Option<String>,
    /// CEL for `branch`.
    pub branch_from: Option<String>,
    /// The branch to merge into. Default: the repository's default branch.
    pub base: Option<String>,
    /// CEL for `base`.
    pub base_from: Option<String>,
    /// The title.
    pub title: Option<String>,
    /// CEL for `title`.
    pub title_from: Option<String>,
    /// The description.
    pub body: Option<String>,
    /// CEL for `body`.
    pub body_from: Option<String>,
    /// Open it as a draft.
    pub draft: bool,
}

/// Comments once, on a pull request or an issue. Its output is `url`.
#[apply(record)]
pub struct Comment {
    /// CEL for the pull request's number.
    pub pull_request_from: Option<String>,
    /// CEL for the issue's number.
    pub issue_from: Option<String>,
    /// The text.
    pub body: Option<String>,
    /// CEL for `body`.
    pub body_from: Option<String>,
}

/// Merges the commit that a required human gate approved, and no other. Its outputs are `commit` and `mergeCommit`.
#[apply(record)]
pub struct Merge {
    /// The branch to merge into, with git alone.
    pub into: Option<String>,
    /// CEL for `into`.
    pub into_from: Option<String>,
    /// CEL for the number of a pull request, which the forge merges if its head is that commit.
    pub pull_request_from: Option<String>,
    /// For a pull request: squash its commits.
    pub squash: bool,
}

/// Waits for CI on the commit, which must have been pushed. A check that does not pass is a Tests failure. Its outputs are `commit` and `report`.
#[apply(record)]
pub struct Checks {
    /// The checks that must pass: GitHub's check runs and statuses, or GitLab's jobs.
    pub names: Vec<String>,
}

/// Commits a version to a YAML file of any repository, such as one for GitOps. Its output `commit` is then the branch's.
#[apply(record)]
pub struct Pin {
    /// The repository's `https`, `http` or `git` URL or, with no cluster, a path.
    pub repository: String,
    /// The branch.
    pub branch: String,
    /// The file, from the repository's root.
    pub file: String,
    /// Which lines to set: each `KEY: VALUE # MARKER`.
    pub marker: String,
    /// The version.
    pub value: Option<String>,
    /// CEL for `value`.
    pub value_from: Option<String>,
}

/// The service that hosts the repository.
#[apply(record)]
pub struct Forge {
    /// Its API.
    #[serde(rename = "type")]
    pub kind: ForgeKind,
    /// The API's base URL. Default: the usual one for the repository's host.
    pub endpoint: Option<String>,
}

/// A forge's API.
#[apply(keywords)]
pub enum ForgeKind {
    /// GitHub's REST API.
    GitHub,
    /// GitLab's REST API, version 4.
    GitLab,
}
