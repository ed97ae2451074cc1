//! What compiling has to say about a definition.

use std::fmt;

use remit_api::clip;

use crate::Reference;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The definition is wrong.
    Error,
    /// It needs another definition, or a part of one, that is not there but may yet come.
    Missing,
    /// It can run, but perhaps not as meant.
    Warning,
}

/// One finding, at one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The resource that it is about.
    pub subject: Reference,
    /// Such as `spec.nodes[2].needs[0]`.
    pub field: String,
    /// The cause.
    pub message: String,
}

impl Diagnostic {
    /// Whether it keeps a run from starting.
    pub fn blocks(&self) -> bool {
        self.severity != Severity::Warning
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.subject, self.field, self.message)
    }
}

/// A place in a resource.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    subject: Reference,
    path: String,
}

impl Field {
    pub fn spec_of(subject: Reference) -> Self {
        Self { subject, path: "spec".to_owned() }
    }

    pub fn key(&self, key: &str) -> Self {
        self.suffixed(&format!(".{key}"))
    }

    pub fn item(&self, key: &str, index: usize) -> Self {
        self.suffixed(&format!(".{key}[{index}]"))
    }

    pub fn suffixed(&self, suffix: &str) -> Self {
        Self { subject: self.subject.clone(), path: format!("{}{suffix}", self.path) }
    }

    /// The path within its node, which is how a failure at run time names it.
    pub fn short(&self) -> &str {
        let in_node = self.path.strip_prefix("spec.nodes[").and_then(|rest| Some(rest.split_once("].")?.1));
        in_node.unwrap_or(self.path.trim_start_matches("spec."))
    }
}

/// The diagnostics so far.
#[derive(Debug, Default)]
pub(crate) struct Findings(pub Vec<Diagnostic>);

impl Findings {
    pub fn add(&mut self, severity: Severity, at: &Field, message: impl AsRef<str>) {
        let (subject, field) = (at.subject.clone(), clip(&at.path, 256));
        self.0.push(Diagnostic { severity, subject, field, message: clip(message.as_ref(), 1024) });
    }

    pub fn error(&mut self, at: &Field, message: impl AsRef<str>) {
        self.add(Severity::Error, at, message);
    }

    pub fn warn(&mut self, at: &Field, message: impl AsRef<str>) {
        self.add(Severity::Warning, at, message);
    }

    pub fn require(&mut self, holds: bool, at: &Field, otherwise: impl AsRef<str>) {
        if !holds {
            self.error(at, otherwise);
        }
    }

    /// Reports a mismatch with another definition. GitOps tools try each object against the others as they were, so
    /// refusing it would refuse every commit that changes both sides.
    pub fn expect_of_other(&mut self, holds: bool, at: &Field, otherwise: impl AsRef<str>) {
        if !holds {
            self.add(Severity::Missing, at, otherwise);
        }
    }

    /// Reports an error, for a step that then has nothing to give.
    pub fn refuse<T>(&mut self, at: &Field, message: impl AsRef<str>) -> Option<T> {
        self.error(at, message);
        None
    }

    pub fn accept<T>(&mut self, at: &Field, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.error(at, message)).ok()
    }
}

/// `; did you mean "x"?` for the nearest of `known`, or nothing if none is near.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let word = clip(word, 128).to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&word, &clip(candidate, 128).to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= word.len().div_ceil(3))
        .min()
        .map_or_else(String::new, |(_, nearest)| format!("; did you mean {nearest:?}?"))
}
