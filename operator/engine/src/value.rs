//! The JSON values that pass between nodes.

use remit_api::{Artifact, Digest, clip, protocol::InputFile};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

/// The most JSON in a run's input, a node's `with`, a loop's list or a workflow's outputs.
pub const MAX_BYTES: usize = 4 << 20;
/// A journal wraps values in a few more levels, and JSON is read to a depth of 128.
const MAX_DEPTH: usize = 64;

/// Refuses a value that is too large or too deep to keep.
pub fn check_limits(value: &Value) -> Result<(), String> {
    check_depth(value)?;
    match json_size(value) {
        size if size > MAX_BYTES => Err(format!("is {size} bytes, past the limit of 4 MiB; pass it as a file output")),
        _ => Ok(()),
    }
}

pub fn check_depth(value: &Value) -> Result<(), String> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(fields) => levels > 0 && fields.values().all(|field| fits(field, levels - 1)),
            _ => true,
        }
    }
    fits(value, MAX_DEPTH).then_some(()).ok_or_else(too_deep)
}

pub fn too_deep() -> String {
    format!("is nested more than {MAX_DEPTH} levels deep")
}

pub fn json_size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}

/// The references to files in `input`. One that `is_known` denies is only data that looks like a reference.
pub fn file_references(input: &Value, is_known: &impl Fn(&Digest) -> bool) -> Vec<InputFile> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), input)];
    while let Some((pointer, value)) = pending.pop() {
        if let Some(artifact) = as_reference(value).filter(|artifact| is_known(&artifact.digest)) {
            found.push(InputFile { pointer, artifact, kept_on: None });
        } else if let Value::Array(items) = value {
            let nested = items.iter().enumerate().filter(|(_, item)| is_nested(item));
            pending.extend(nested.map(|(index, item)| (format!("{pointer}/{index}"), item)));
        } else if let Value::Object(fields) = value {
            let escape = |key: &str| key.replace('~', "~0").replace('/', "~1");
            let nested = fields.iter().filter(|(_, field)| is_nested(field));
            pending.extend(nested.map(|(key, field)| (format!("{pointer}/{}", escape(key)), field)));
        }
    }
    found.sort_by(|a, b| a.pointer.cmp(&b.pointer));
    found
}

fn is_nested(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

fn as_reference(value: &Value) -> Option<Artifact> {
    value.as_object().filter(|fields| fields.len() == 4)?;
    Artifact::deserialize(value).ok().filter(|artifact| !artifact.kind.is_value() && is_name(&artifact.name))
}

/// What [`is_name`] accepts, in words.
pub const NAME_RULE: &str = "a letter, then at most 62 letters, digits, - and _";

/// Whether `text` may name a node, an output or a verdict, and so a file or a step of a path.
pub fn is_name(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

/// Whether `text` is a commit's full id, in SHA-1 or SHA-256.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Refuses what the API server would refuse as an object's name.
pub fn check_object_name(name: &str) -> Result<(), String> {
    let is_label = |label: &str| {
        let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && label.bytes().all(allowed) && !label.starts_with('-') && !label.ends_with('-')
    };
    if name.len() <= 253 && name.split('.').all(is_label) {
        return Ok(());
    }
    Err(format!(
        "{:?} is not a name: use at most 253 of a-z, 0-9, `-` and `.`, with a letter or digit at each end",
        clip(name, 80)
    ))
}

/// An HTTP URL that is safe to show, having no password in it.
pub fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| format!("is not a URL: {error}"))?;
    if !url.username().is_empty() || url.password().is_some() {
        Err("has a user name or password in it; keep credentials in a Secret".to_owned())
    } else if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err(format!("{:?} does not start with https:// or http://", clip(text, 80)))
    }
}
