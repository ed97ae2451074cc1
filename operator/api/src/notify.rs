//! Whom a run tells of itself. Each target is a connection: keys of the namespace's Secret `remit-connections`.

use macro_rules_attribute::apply;

use crate::ForgeKind;

/// Messages to one connection.
#[apply(record)]
pub struct Notify {
    /// The connection, whose `url` they are posted to.
    pub connection: String,
    /// Their form. Default Webhook.
    pub format: Option<NotifyFormat>,
    /// What to tell of. Default: everything.
    pub about: Vec<Occasion>,
}

/// The form of a message.
#[apply(keywords)]
#[derive(Default)]
pub enum NotifyFormat {
    /// JSON, signed as Standard Webhooks describes if the connection has a `secret`.
    #[default]
    Webhook,
    /// For one of Slack's incoming webhooks.
    Slack,
}

/// What a message tells of.
#[apply(keywords)]
pub enum Occasion {
    /// A person is asked to approve, answer, take over or raise the envelope.
    Gate,
    /// A person must retry or skip a failure.
    DeadLetter,
    /// The run has succeeded.
    Succeeded,
    /// The run has failed.
    Failed,
    /// The run has been cancelled.
    Cancelled,
}

/// A commit that shows how the run stands, under the name `remit/WORKFLOW`.
#[apply(record)]
pub struct CommitStatus {
    /// The connection, with the API's base `url` and a `token`.
    pub connection: String,
    /// The API.
    pub forge: ForgeKind,
    /// The repository's path, such as `acme/shop`.
    pub repository: String,
    /// The commit's full id.
    pub commit: String,
    /// Verdicts with which a run that succeeds still shows as a failure.
    pub fail_on: Vec<String>,
}
