//! What a delivery means. Its sender has been verified by now.

mod cloud;
mod github;
mod gitlab;

use std::collections::BTreeMap;

use jiff::Timestamp;
use remit_api::{Digest, ForgeKind, OutsideEvent, clip};
use serde_json::{Value, json};

use super::event::{Facts, id_of};

const READY_LABEL: &str = "ready-for-agent";
const COMMAND: &str = "/remit";
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = 1024;
const MAX_LABELS: usize = 100;
/// One delivery of GitLab's may add many labels.
const MAX_EVENTS: usize = 20;

/// A request to a connection's address.
pub struct Delivery<'d> {
    /// The connection.
    pub connection: &'d str,
    /// By their names in lower case.
    pub headers: BTreeMap<&'d str, &'d str>,
    /// As it came.
    pub body: &'d [u8],
    /// When it came.
    pub time: Timestamp,
}

/// Whose rules a delivery follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A forge's.
    Forge(ForgeKind),
    /// Those of CloudEvents' HTTP binding.
    CloudEvents,
}

/// One thing that a forge's payload tells of.
struct Happening {
    kind: &'static str,
    member: bool,
    facts: Facts,
}

impl<'d> Delivery<'d> {
    /// A header's value; empty if there is none.
    pub fn header(&self, name: &str) -> &'d str {
        self.headers.get(name).copied().unwrap_or_default()
    }

    /// Who it claims to be from.
    pub fn source(&self) -> Source {
        if self.headers.contains_key("x-github-event") {
            Source::Forge(ForgeKind::GitHub)
        } else if self.headers.contains_key("x-gitlab-event") {
            Source::Forge(ForgeKind::GitLab)
        } else {
            Source::CloudEvents
        }
    }

    /// The events that it tells of. Much that a forge sends is none.
    pub fn events(&self) -> Result<Vec<OutsideEvent>, String> {
        let Source::Forge(forge) = self.source() else { return cloud::event(self).map(|event| vec![event]) };
        let payload = self.payload()?;
        let (sender, happenings) = match forge {
            ForgeKind::GitHub => github::read(self.header("x-github-event"), &payload),
            ForgeKind::GitLab => gitlab::read(&payload),
        };
        let body = Digest::of(self.body);
        let event = |Happening { kind, member, facts }| {
            // The body names a delivery, and not its header, which GitHub leaves unsigned. Many tell of one conflict.
            let id = match kind {
                "conflict.detected" => id_of(&(self.connection, kind, &facts.repository, facts.number, &facts.commit)),
                "ci.passed" | "ci.failed" if forge == ForgeKind::GitLab => {
                    id_of(&(self.connection, kind, &facts.repository, gitlab::round_of(&payload)))
                }
                _ => id_of(&(self.connection, kind, body, &facts.label)),
            };
            let (kind, connection, sender) = (kind.to_owned(), self.connection.to_owned(), sender.clone());
            OutsideEvent {
                kind,
                id,
                time: self.time,
                connection,
                forge: Some(forge),
                sender,
                member,
                data: json!(facts),
            }
        };
        Ok(happenings.into_iter().take(MAX_EVENTS).map(event).collect())
    }

    /// GitHub can send its JSON as a field of a form.
    fn payload(&self) -> Result<Value, String> {
        let is_form = self.media_type() == "application/x-www-form-urlencoded";
        let field = is_form.then(|| url::form_urlencoded::parse(self.body).find(|(name, _)| name == "payload"));
        let parsed = match field.flatten() {
            Some((_, json)) => serde_json::from_str(&json),
            None => serde_json::from_slice(self.body),
        };
        parsed.map_err(|error| format!("the body is not JSON: {error}"))
    }

    fn media_type(&self) -> String {
        self.header("content-type").split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }
}

impl Happening {
    fn new(kind: &'static str, member: bool, facts: Facts) -> Self {
        Self { kind, member, facts }
    }

    fn of_label(label: &str, member: bool, issue: &Facts) -> Vec<Self> {
        let facts = Facts { label: label.to_owned(), ..issue.clone() };
        let ready = label.eq_ignore_ascii_case(READY_LABEL).then_some("issue.ready-for-agent");
        ready.into_iter().chain(["issue.labeled"]).map(|kind| Self::new(kind, member, facts.clone())).collect()
    }

    /// Only a comment's start counts, so that quoting one asks for nothing.
    fn of_comment(comment: &Value, member: bool, subject: Facts) -> Option<Self> {
        let comment = prose(comment);
        let words = comment.trim().strip_prefix(COMMAND)?.strip_prefix([' ', '\t'])?.trim_start();
        let (trigger, text) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let (trigger, text) = (clip(trigger, MAX_NAME_BYTES), text.trim().to_owned());
        Some(Self::new("request", member, Facts { trigger, text, ..subject }))
    }

    /// Both forges give a ref that is made or deleted a commit of zeros, on that side.
    fn of_push(payload: &Value, commit: String, repository: Facts) -> Option<Self> {
        let is_nothing = |side: &str| word(&payload[side]).bytes().all(|digit| digit == b'0');
        let (reference, facts) = (word(&payload["ref"]), Facts { commit, ..repository });
        if is_nothing("after") {
            return None;
        }
        if let Some(branch) = reference.strip_prefix("refs/heads/") {
            return Some(Self::new("push", true, Facts { branch: branch.to_owned(), ..facts }));
        }
        let tag = reference.strip_prefix("refs/tags/").filter(|_| is_nothing("before"))?;
        Some(Self::new("release.cut", true, Facts { name: tag.to_owned(), ..facts }))
    }

    fn of_release(is_candidate: bool, facts: Facts) -> Self {
        Self::new(if is_candidate { "release.candidate" } else { "release.published" }, true, facts)
    }

    /// A check that was cancelled or skipped has no result.
    fn of_check(conclusion: &Value, member: bool, facts: Facts) -> Option<Self> {
        let kind = match conclusion.as_str()? {
            "success" => "ci.passed",
            "failure" | "failed" | "error" | "timed_out" | "startup_failure" => "ci.failed",
            _ => return None,
        };
        Some(Self::new(kind, member, facts))
    }
}

/// A short string of a payload. A field that is missing or of another type is empty.
fn word(value: &Value) -> String {
    clip(value.as_str().unwrap_or_default(), MAX_NAME_BYTES)
}

fn prose(value: &Value) -> String {
    clip(value.as_str().unwrap_or_default(), MAX_TEXT_BYTES)
}

fn labels(list: &Value, field: &str) -> Vec<String> {
    list.as_array().into_iter().flatten().take(MAX_LABELS).map(|label| word(&label[field])).collect()
}

/// Whether both are there, and equal.
fn is_same(one: &Value, other: &Value) -> bool {
    !one.is_null() && one == other
}
