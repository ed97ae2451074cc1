//! Text for people to read.

use std::{
    fmt::Display,
    io::{self, Write as _},
};

use anyhow::Result;
use remit_catalog::{Kind, Spec};
use serde_json::Value;

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Whether a character could move the cursor, restyle the terminal or reorder what it shows.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Someone else's text, made safe for a terminal.
pub fn plain(text: &str) -> String {
    console::strip_ansi_codes(text).replace(is_unsafe, "")
}

/// As [`plain`], and unable to pass for a line of ours.
pub fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A value in the style of the manuals.
pub fn yaml(value: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { compact_list_indent: false, folded_wrap_chars: 100 };
    Ok(serde_saphyr::to_string_with_options(value, options)?)
}

/// A spec with its fields in the order declared. The API server sorts the keys of a schema, and that is no difference.
pub fn in_order(kind: Kind, spec: &Value) -> Value {
    let mut sorted = spec.clone();
    sorted.sort_all_objects();
    Spec::read(kind, &sorted).map_or(sorted, |spec| spec.to_value())
}
