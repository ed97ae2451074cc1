//! What a run has to tell the world, in each service's words, and when to try again.
//!
//! What is due is a function of the run as it stands, not of its steps. So nothing is lost to a restart, and a gate
//! that has been decided meanwhile is not announced.

mod answer;
mod check;
mod commit;
mod ledger;
mod message;
mod slack;

use jiff::Timestamp;
use remit_api::{CommitStatus, Digest, Duration, ForgeKind, Notify, NotifyFormat, WorkflowRun};
use serde::Serialize;
use serde_json::Value;

pub(crate) use self::check::check_notify;
use self::message::Message;
pub use self::{
    answer::{Answer, Outcome},
    check::check_commit_status,
    ledger::{Fate, Ledger},
};

/// After this long, the end of a run is no longer news. All of a letter's tries fit in it.
const NEWS_FOR: Duration = Duration::from_secs(24 * 3600);

/// One of those whom a run tells.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// A webhook or a channel.
    Messages(Notify),
    /// A commit.
    Commit(CommitStatus),
}

/// What a connection leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Anyone's server.
    Webhook,
    /// One of Slack's incoming webhooks.
    Slack,
    /// A forge's API.
    Forge(ForgeKind),
}

/// One request to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Letter {
    /// The same at each try, in any process.
    pub id: String,
    /// What it tells of, as in `the wait at review`.
    pub topic: String,
    /// The segments to add to the connection's URL, not yet escaped.
    pub path: Vec<String>,
    /// What to post.
    pub body: Value,
}

impl Service {
    /// The least time from one request to the next. Slack and GitHub each ask for a second.
    pub fn gap(self) -> Duration {
        Duration::from_secs(matches!(self, Self::Slack | Self::Forge(ForgeKind::GitHub)).into())
    }
}

impl Target {
    /// Tells it from the run's other targets.
    pub fn digest(&self) -> Digest {
        Digest::of_json(self)
    }

    /// The name of its connection.
    pub fn connection(&self) -> &str {
        match self {
            Self::Messages(Notify { connection, .. }) | Self::Commit(CommitStatus { connection, .. }) => connection,
        }
    }

    /// Whose words it takes.
    pub fn service(&self) -> Service {
        match self {
            Self::Messages(notify) => match notify.format.unwrap_or_default() {
                NotifyFormat::Webhook => Service::Webhook,
                NotifyFormat::Slack => Service::Slack,
            },
            Self::Commit(status) => Service::Forge(status.forge),
        }
    }

    /// All that it should have heard of the run as it stands. `link` leads to the run.
    pub fn due(&self, run: &WorkflowRun, link: Option<&str>, now: Timestamp) -> Vec<Letter> {
        let finished_at = run.status.as_ref().and_then(|status| status.finished_at);
        if finished_at.is_some_and(|end| NEWS_FOR.after(end) < now) {
            return Vec::new();
        }
        let mut letters = match self {
            Self::Commit(status) => commit::letter(status, run, link).into_iter().collect(),
            Self::Messages(Notify { about, format, .. }) => {
                let write = |message: &Message| match format.unwrap_or_default() {
                    NotifyFormat::Webhook => message.to_json(),
                    NotifyFormat::Slack => slack::body(message),
                };
                let wanted = Message::all(run, link).filter(|it| about.is_empty() || about.contains(&it.occasion));
                wanted.map(|message| message.letter(write(&message))).collect::<Vec<_>>()
            }
        };
        for letter in &mut letters {
            letter.id = format!("msg_{:.32}", Digest::of_json(&(&run.metadata.uid, self, &letter.id)).hex());
        }
        letters
    }
}

/// The command line that shows a run, or one of its nodes.
fn command(verb: &str, run: &WorkflowRun, node: Option<&str>) -> String {
    let node = node.map(|path| if path.contains('[') { format!(" '{path}'") } else { format!(" {path}") });
    format!("remit {verb} {}{} -n {}", name(run), node.unwrap_or_default(), namespace(run))
}

fn name(run: &WorkflowRun) -> &str {
    run.metadata.name.as_deref().unwrap_or_default()
}

fn namespace(run: &WorkflowRun) -> &str {
    run.metadata.namespace.as_deref().unwrap_or_default()
}
