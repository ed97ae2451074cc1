//! Reading the one YAML document of a file that a person writes.

use anyhow::{Result, anyhow, ensure};
use remit_engine::did_you_mean;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::{Error, MessageFormatter as _, UserMessageFormatter};

/// An error names the line, the field and the cause.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options = || serde_saphyr::options! { with_snippet: false, reject_unsupported_tags: true };
    let documents = serde_saphyr::from_str_multiple_with_options::<IgnoredAny, Vec<_>>(text, options());
    ensure!(documents.map_err(|error| explain(&error, ""))?.len() <= 1, "it has more than one document");

    let mut field = String::new();
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(&without_markers(text), options(), |yaml| {
        serde_path_to_error::deserialize(yaml).map_err(|error| {
            field = error.path().iter().next().map(|_| format!("{}: ", error.path())).unwrap_or_default();
            error.into_inner()
        })
    });
    parsed.map_err(|error| explain(&error, &field))
}

/// The reader that can name a field takes no empty documents around its one. Lines keep their numbers.
fn without_markers(text: &str) -> String {
    let is_marker = |line: &str| {
        let rest = line.strip_prefix("---").or(line.strip_prefix("...")).map(str::trim_start);
        line.starts_with("%YAML") || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    };
    text.split_inclusive('\n').map(|line| if is_marker(line) { "\n" } else { line }).collect()
}

fn explain(error: &Error, field: &str) -> anyhow::Error {
    let line = error.location().map(|at| format!("line {}: ", at.line())).unwrap_or_default();
    let nearest = |what: &str, word: &str, known: &[&str]| {
        let advice = did_you_mean(word, known.iter().copied());
        (!advice.is_empty()).then(|| format!("unknown {what} `{word}`{advice}"))
    };
    let cause = match error {
        Error::SerdeUnknownField { field, expected, .. } => nearest("field", field, expected),
        Error::SerdeUnknownVariant { variant, expected, .. } => nearest("value", variant, expected),
        _ => None,
    };
    anyhow!("{line}{field}{}", cause.unwrap_or_else(|| UserMessageFormatter.format_message(error).into_owned()))
}
