//! Events from outside, and the gateway's answer to them.

use jiff::Timestamp;
use macro_rules_attribute::apply;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ForgeKind;

/// Something that has happened, as CEL's `event` shows it. Every field is always there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutsideEvent {
    /// Such as `issue.opened`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The same each time that it is delivered.
    pub id: String,
    /// When Remit received it.
    pub time: Timestamp,
    /// The connection that delivered it. Empty for `remit emit`.
    pub connection: String,
    /// The forge that sent it, if one did.
    pub forge: Option<ForgeKind>,
    /// A forge's user, a CloudEvent's source, or a Kubernetes user.
    pub sender: String,
    /// Whether the sender is known to belong.
    pub member: bool,
    /// What it is about.
    pub data: Value,
}

/// What `remit emit` sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emission {
    /// The event's type.
    #[serde(rename = "type")]
    pub kind: String,
    /// A second emission of this type and id starts nothing.
    pub id: String,
    /// The event's data.
    pub data: Value,
}

/// The answer to a delivery, which is stored by then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acknowledgement {
    /// The events that it meant. There may be none.
    pub events: Vec<Reception>,
}

/// What came of one event.
#[apply(record)]
#[derive(Default)]
pub struct Reception {
    /// Its type.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its id.
    pub id: String,
    /// It had come before, and the rest tells of that time.
    pub repeated: bool,
    /// Its triggers have yet to fire.
    pub pending: bool,
    /// The runs that it started.
    pub runs: Vec<String>,
    /// Each trigger that it was for and that started nothing, with the reason.
    pub skipped: Vec<String>,
}
