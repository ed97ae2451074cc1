//! The runner's own tools.

use std::sync::Arc;

use remit_api::{Failure, FailureClass, Tool};
use rmcp::model::JsonObject;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Spec, fetch,
    files::{self, Files},
};
use crate::job::Job;

#[derive(Clone, Copy)]
pub enum Builtin {
    ReadFile,
    ListFiles,
    GrepFiles,
    WriteFile,
    ReplaceText,
    Fetch,
    Ask,
}

#[derive(Deserialize)]
struct Ask {
    question: String,
}

impl Builtin {
    pub const ALL: [Self; 7] =
        [Self::ReadFile, Self::ListFiles, Self::GrepFiles, Self::WriteFile, Self::ReplaceText, Self::Fetch, Self::Ask];

    pub fn permission(self) -> Tool {
        match self {
            Self::ReadFile | Self::ListFiles | Self::GrepFiles => Tool::Read,
            Self::WriteFile | Self::ReplaceText => Tool::Edit,
            Self::Fetch => Tool::Fetch,
            Self::Ask => Tool::Ask,
        }
    }

    pub async fn call(self, job: &Arc<Job>, files: &Files, arguments: JsonObject) -> Result<String, String> {
        match self {
            Self::ReadFile => files.run(files::read, parse(arguments)?).await,
            Self::ListFiles => files.run(files::list, parse(arguments)?).await,
            Self::GrepFiles => files.run(files::grep, parse(arguments)?).await,
            Self::WriteFile => files.run(files::write, parse(arguments)?).await,
            Self::ReplaceText => files.run(files::replace, parse(arguments)?).await,
            Self::Fetch => fetch::fetch(job, parse(arguments)?).await,
            Self::Ask => job.questions.ask(parse::<Ask>(arguments)?.question).await,
        }
    }

    pub fn spec(self) -> Result<Spec, Failure> {
        let text = |description: &str| json!({"type": "string", "description": description});
        let count =
            |minimum: u8, description: &str| json!({"type": "integer", "minimum": minimum, "description": description});
        let path = text("Absolute, or from the workspace.");
        let folder = text("Absolute, or from the workspace. Default: the workspace.");
        let glob = text("Only files whose path matches, such as `**/*.rs`. It starts at `path`.");
        let offset = count(0, "Where to go on, in bytes, after a result that was too long.");
        let (name, description, required, properties): (_, _, &[&str], _) = match self {
            Self::ReadFile => (
                "read_file",
                "Read a text file, or some of its lines.",
                &["path"],
                json!({
                    "path": path,
                    "line": count(1, "The first line. Default: 1."),
                    "lines": count(1, "How many lines. Default: all."),
                    "offset": offset,
                }),
            ),
            Self::ListFiles => (
                "list_files",
                "List what is in a folder or, with `glob`, the matching files at any depth below it.",
                &[],
                json!({"path": folder, "glob": glob}),
            ),
            Self::GrepFiles => (
                "grep_files",
                "Find the lines that match a regular expression, in a file or in all the text files below a folder.",
                &["pattern"],
                json!({"pattern": text("Start it with `(?i)` to ignore case."), "path": folder, "glob": glob}),
            ),
            Self::WriteFile => (
                "write_file",
                "Make or overwrite a file. Missing folders are made too.",
                &["path", "text"],
                json!({"path": path, "text": text("All that the file is to hold.")}),
            ),
            Self::ReplaceText => (
                "replace_text",
                "Replace a piece of a file.",
                &["path", "old", "new"],
                json!({
                    "path": path,
                    "old": {"type": "string", "minLength": 1, "description": "The exact text. It must occur once."},
                    "new": text("What takes its place."),
                    "all": {"type": "boolean", "description": "Replace it wherever it occurs."},
                }),
            ),
            Self::Fetch => (
                "fetch",
                "Get the text at a URL. Only the hosts that this role may reach will answer.",
                &["url"],
                json!({
                    "url": text("An http or https URL."),
                    "raw": {"type": "boolean", "description": "Get HTML as it is, and not as its words and links."},
                    "offset": offset,
                }),
            ),
            Self::Ask => (
                "ask",
                "Ask a person, and wait for the answer, which may take hours. Ask only what you cannot find out.",
                &["question"],
                json!({"question": text("The question, with all that is needed to answer it.")}),
            ),
        };
        let schema =
            [("properties", properties), ("required", json!(required)), ("additionalProperties", false.into())];
        Spec::new(name.into(), description.into(), schema.into_iter().map(|(key, it)| (key.into(), it)).collect())
            .map_err(|cause| Failure::new(FailureClass::Logic, format!("the tool {name} cannot be used: {cause}")))
    }
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, String> {
    serde_json::from_value(Value::Object(arguments)).map_err(|error| format!("the tool was not called: {error}"))
}
