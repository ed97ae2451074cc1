//! What all events have in common, wherever they come from.

use jiff::Timestamp;
use remit_api::{Digest, Duration, Emission, Origins, OutsideEvent, Senders, clip};
use serde::{Deserialize as _, Serialize};
use serde_json::{Value, json};

use crate::value::{check_depth, json_size, type_name};

/// How long an event is kept: a repeat within this time starts nothing.
pub const REMEMBERED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const MAX_DATA_KIB: usize = 256;

/// The types that forges' webhooks are read as.
pub const TYPES: [&str; 14] = [
    "issue.opened",
    "issue.labeled",
    "issue.ready-for-agent",
    "pull_request.opened",
    "pull_request.synchronize",
    "conflict.detected",
    "push",
    "ci.passed",
    "ci.failed",
    "zone.promoted",
    "release.candidate",
    "release.cut",
    "release.published",
    "request",
];

/// Those of an [`OutsideEvent`].
pub const FIELDS: [&str; 8] = ["type", "id", "time", "connection", "forge", "sender", "member", "data"];

/// The data of each of the [`TYPES`]. What does not apply is empty, so that an expression need not ask.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub repository: String,
    pub clone_url: String,
    pub default_branch: String,
    pub commit: String,
    pub branch: String,
    pub base_branch: String,
    pub fork: bool,
    pub number: u64,
    pub title: String,
    pub body: String,
    pub url: String,
    pub labels: Vec<String>,
    pub label: String,
    /// Of a check, a zone or a tag.
    pub name: String,
    pub trigger: String,
    pub text: String,
}

/// Refuses what cannot be an event's type.
pub fn check_type(kind: &str) -> Result<(), String> {
    let is_type = kind.len() <= 128
        && kind.starts_with(|c: char| c.is_ascii_alphabetic())
        && kind.chars().all(|c| c.is_ascii_alphanumeric() || "._-:/".contains(c));
    let rule = "a letter, then at most 127 letters, digits and . _ - : /";
    is_type.then_some(()).ok_or_else(|| format!("{:?} is not an event's type: {rule}", clip(kind, 80)))
}

/// The event that a user of the cluster has sent.
pub fn emitted(emission: Emission, user: &str, now: Timestamp) -> Result<OutsideEvent, String> {
    let Emission { kind, id, data } = emission;
    let id = id_of(&(&kind, id));
    completed(OutsideEvent { kind, id, time: now, sender: user.to_owned(), member: true, data, ..Default::default() })
}

/// The event that a test or a Signal describes. It is a member's unless it says otherwise.
pub fn stand_in(value: &Value) -> Result<OutsideEvent, String> {
    if !value.is_object() {
        return Err(format!("is {}, not an event with a `type` and `data`", type_name(value)));
    }
    let event = OutsideEvent::deserialize(value).map_err(|error| format!("is not an event: {error}"))?;
    completed(OutsideEvent { member: event.member || value.get("member").is_none(), ..event })
}

/// Checks an event whose sender chose its type and data, and adds the facts that its type promises.
pub(super) fn completed(mut event: OutsideEvent) -> Result<OutsideEvent, String> {
    check_type(&event.kind)?;
    check_depth(&event.data).map_err(|cause| format!("the data {cause}"))?;
    if json_size(&event.data) > MAX_DATA_KIB << 10 {
        return Err(format!("the data is larger than {MAX_DATA_KIB} KiB"));
    }
    if TYPES.contains(&event.kind.as_str()) {
        let given = std::mem::replace(&mut event.data, json!(Facts::default()));
        match given {
            Value::Null => {}
            Value::Object(fields) => fields.into_iter().for_each(|(name, value)| event.data[name] = value),
            other => return Err(format!("the data of {} is {}, not a map", event.kind, type_name(&other))),
        }
    }
    Ok(event)
}

pub(super) fn id_of(identity: &impl Serialize) -> String {
    format!("{:.32}", Digest::of_json(identity).hex())
}

/// Whether the event is from the connection, and about the repository, that are asked for.
pub fn comes_from(origins: &Origins, event: &OutsideEvent) -> bool {
    let repository = event.data["repository"].as_str().unwrap_or_default();
    origins.connection.as_ref().is_none_or(|wanted| event.connection.is_empty() || *wanted == event.connection)
        && origins.repository.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(repository))
}

/// Whether its sender may set work going.
pub fn is_welcome(origins: &Origins, event: &OutsideEvent) -> bool {
    event.member
        || origins.senders == Some(Senders::Anyone)
        || origins.users.iter().any(|user| user.eq_ignore_ascii_case(&event.sender))
}
