//! Small values with a fixed written form.

mod digest;
mod duration;
mod json;
mod path;
mod usd;

pub use self::{
    digest::{Digest, Hasher},
    duration::Duration,
    json::Json,
    path::NodePath,
    usd::Usd,
};

/// Text that is not in the form its field needs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self { text: clip(text, 80), expected }
    }
}

/// Shortens `text` to at most `max_bytes`, and marks the cut.
#[doc(hidden)]
pub fn clip(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end])
}

/// Parses plain digits, without the sign that `str::parse` would take.
fn digits(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}
