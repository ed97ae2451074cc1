//! Reads an assignment that a later release may have written.
//!
//! What this runner does not know may be a restriction, so it must not do the work without it.

use remit_api::{
    Digest, Failure, FailureClass,
    protocol::{Assignment, AttemptRef, Executor, Spend},
    receipt::Receipt,
};
use serde::Deserialize as _;
use serde_json::{Value, json};

/// The assignment, if every field and word of it is known. Otherwise the first that is not.
pub fn understand(sent: &Value) -> Result<Assignment, String> {
    let unknown = |what: String| {
        let release = env!("CARGO_PKG_VERSION");
        format!("this Runner (remit {release}) must be upgraded, since it does not know the assignment's {what}")
    };
    let assignment: Assignment = serde_path_to_error::deserialize(sent).map_err(|error| unknown(error.to_string()))?;
    match first_dropped(sent, &json!(assignment)) {
        Some(path) => Err(unknown(path.trim_start_matches('.').to_owned())),
        None => Ok(assignment),
    }
}

/// The receipt of an assignment that is not understood, from those of its parts that never change.
pub fn declined(sent: &Value, executor: &Executor, cause: &str) -> serde_json::Result<Receipt> {
    let heads = sent["checkout"]["heads"].as_array().into_iter().flatten();
    Receipt::deserialize(json!({
        "attempt": AttemptRef::deserialize(&sent["attempt"])?,
        "executor": executor,
        "contractDigest": Digest::of_json(&sent["contract"]),
        "inputDigest": Digest::of_json(&sent["input"]),
        "heads": heads.map(|head| &head["commit"]).collect::<Vec<_>>(),
        "failure": Failure::new(FailureClass::Environment, cause),
        "spend": Spend::NOTHING,
    }))
}

/// The path of the first value that was `sent` and is not `kept`.
fn first_dropped(sent: &Value, kept: &Value) -> Option<String> {
    match sent {
        Value::Null => None,
        _ if kept.is_null() => Some(String::new()),
        Value::Object(fields) => {
            fields.iter().find_map(|(name, value)| Some(format!(".{name}{}", first_dropped(value, &kept[name])?)))
        }
        Value::Array(items) => {
            let dropped = |(index, item): (usize, _)| Some(format!("[{index}]{}", first_dropped(item, &kept[index])?));
            items.iter().enumerate().find_map(dropped)
        }
        _ => None,
    }
}
