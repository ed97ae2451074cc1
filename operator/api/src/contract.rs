//! What work must hand back before it counts.

use macro_rules_attribute::apply;

use crate::{Digest, FailureClass, Json};

/// The outputs, verdicts and criteria of one job.
#[apply(record)]
#[derive(Default)]
pub struct Contract {
    /// What it hands back.
    pub outputs: Vec<Output>,
    /// The words that it may end with.
    pub verdicts: Vec<Verdict>,
    /// What success means.
    pub success_criteria: Vec<Criterion>,
}

/// One thing that a worker hands back.
#[apply(record)]
pub struct Output {
    /// Its name, and its entry in the folder `REMIT_OUTPUT`.
    pub name: String,
    /// Its form.
    pub kind: OutputKind,
    /// What it holds, for the prompt.
    pub description: Option<String>,
    /// Whether it must be there. Default true.
    pub required: Option<bool>,
    /// Its largest size. Default 1 MiB for a value, 1 GiB for a file or directory.
    pub max_bytes: Option<u64>,
    /// A JSON Schema for a `json`, `text` or `markdown` output.
    pub schema: Option<Json>,
    /// For a `file` or `directory`: it stays on the paired machine that made it, and the nodes that read it run there.
    pub keep: bool,
    /// For a `json` output: the runner writes it, as a list of the `url` and `text` of each page that `fetch` gave.
    pub fetched: bool,
}

impl Output {
    /// A required output with no schema and the default size.
    pub fn new(name: &str, kind: OutputKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            description: None,
            required: None,
            max_bytes: None,
            schema: None,
            keep: false,
            fetched: false,
        }
    }

    /// Whether it must be there.
    pub fn is_required(&self) -> bool {
        self.required.unwrap_or(true)
    }

    /// Its largest size in bytes.
    pub fn size_limit(&self) -> u64 {
        self.max_bytes.unwrap_or(if self.kind.is_value() { 1 << 20 } else { 1 << 30 })
    }
}

/// The form of an output.
#[apply(keywords)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OutputKind {
    /// A JSON value.
    Json,
    /// A UTF-8 string, byte for byte.
    Text,
    /// A UTF-8 string of Markdown, byte for byte.
    Markdown,
    /// Any bytes. It reaches the next worker as a path.
    File,
    /// A folder, stored as a tar archive. It reaches the next worker as a path.
    Directory,
}

impl OutputKind {
    /// Whether expressions see the content, and not a reference to it.
    pub fn is_value(self) -> bool {
        matches!(self, Self::Json | Self::Text | Self::Markdown)
    }
}

/// A word that a worker may end with.
#[apply(record)]
pub struct Verdict {
    /// The word.
    pub name: String,
    /// When to give it, for the prompt.
    pub description: Option<String>,
    /// Whether it fails the node. The node keeps its outputs.
    pub fails: bool,
    /// The class of that failure. Default Logic.
    pub class: Option<FailureClass>,
}

/// One part of what success means.
#[apply(record)]
pub struct Criterion {
    /// Its name in status.
    pub name: String,
    /// The criterion in words, for the prompt.
    pub statement: String,
    /// CEL over `input`, `outputs` and `verdict` that must be true.
    pub check: Option<String>,
}

/// How one checked criterion came out.
#[apply(record)]
pub struct CriterionResult {
    /// The criterion.
    pub name: String,
    /// Whether its check held.
    #[serde_with(skip_apply)]
    pub passed: bool,
}

/// A stored output.
#[apply(record)]
pub struct Artifact {
    /// The output's name.
    pub name: String,
    /// Its form.
    pub kind: OutputKind,
    /// The digest of its bytes.
    pub digest: Digest,
    /// Its size in bytes.
    pub size: u64,
}
