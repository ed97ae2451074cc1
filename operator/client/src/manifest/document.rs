//! One YAML document: what kind it is, what it decodes to, and where its fields are.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use remit_api::{Json, clip};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Problem, Problems, files::Source, schema, syntax, tree::Tree};

pub(super) const GROUP: &str = "remit.dev";
const API_VERSION: &str = "remit.dev/v1alpha1";
const HEADLESS: &str = "a manifest needs an apiVersion and a kind";
const KINDS: [&str; 7] =
    ["Workflow", "AgentRole", "WorkflowRun", "Decision", "RunnerBinding", "WorkflowTest", "WorkflowEval"];

/// One YAML document, which remembers where it was written.
#[derive(Clone, Debug)]
pub struct Document {
    source: Arc<Source>,
    tree: Arc<Tree>,
}

#[derive(Deserialize, JsonSchema)]
struct Resource<T> {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    metadata: ObjectMeta,
    spec: T,
    /// What `kubectl get -o yaml` saved. As on a create, it is dropped.
    #[serde(rename = "status")]
    _status: Option<Json>,
}

impl Document {
    /// The documents of a file, with each `List` replaced by its items.
    pub(super) fn parse_all(source: &Arc<Source>) -> Result<Vec<Self>, Problem> {
        let mut documents = Vec::new();
        for tree in syntax::parse(source)? {
            Self { source: source.clone(), tree: tree.into() }.unpack(&mut documents)?;
        }
        Ok(documents)
    }

    fn unpack(self, documents: &mut Vec<Self>) -> Result<(), Problem> {
        let kind = self.tree.text("kind").unwrap_or_default();
        if let Some(items) = self.tree.get("items").filter(|_| kind.ends_with("List")) {
            let item = |tree: &Tree| Self { source: self.source.clone(), tree: tree.clone().into() };
            return items.items().iter().try_for_each(|tree| item(tree).unpack(documents));
        }
        if let Some(problem) = (kind == "List").then(|| self.misspelling_of("items", "unknown field")).flatten() {
            return Err(problem);
        }
        documents.push(self);
        Ok(())
    }

    /// Points at a key that is likely meant to be `key`, if that one is not there.
    fn misspelling_of(&self, key: &str, cause: &str) -> Option<Problem> {
        let written = self.tree.keys().find(|it| schema::nearest(it, [key]).is_some()).filter(|_| !self.has(key))?;
        Some(self.problem(written, &format!("{cause}; did you mean `{key}`?")))
    }

    /// The only document of a file, if it is not empty.
    pub fn read_one(path: &Path) -> Result<Option<Self>, Problems> {
        Self::only_one(Source::read(path)?)
    }

    /// As [`Self::read_one`], for text that is in no file.
    pub fn parse_one(text: &str) -> Result<Option<Self>, Problems> {
        Self::only_one(Source::new(None, "the manifest".to_owned(), text.to_owned()))
    }

    fn only_one(source: Source) -> Result<Option<Self>, Problems> {
        let source = Arc::new(source);
        let mut trees = syntax::parse(&source)?;
        if let Some(second) = trees.get(1) {
            return Err(Problem::new("expected one document, but here is a second").at(&source, &second.span).into());
        }
        Ok(trees.pop().map(|tree| Self { source, tree: tree.into() }))
    }

    /// Whether it is a Secret, or is meant for Remit, however faulty it may be.
    pub(super) fn concerns_remit(&self) -> bool {
        let has_our_kind = self.tree.text("kind").is_some_and(|kind| KINDS.contains(&kind));
        let is_resource = ["apiVersion", "metadata", "spec"].iter().any(|key| self.has(key));
        // Under any key, since `apiVersion` may be misspelt too.
        let has_our_version = self.tree.texts().any(|text| text.starts_with(&format!("{GROUP}/v")));
        self.is_secret() || has_our_version || is_like_our_group(self.group()) || (has_our_kind && is_resource)
    }

    pub(super) fn is_secret(&self) -> bool {
        (self.tree.text("apiVersion"), self.tree.text("kind")) == (Some("v1"), Some("Secret"))
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.tree.get("metadata")?.text("name")
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.tree.get(key).is_some()
    }

    fn group(&self) -> &str {
        self.tree.text("apiVersion").and_then(|version| version.split('/').next()).unwrap_or_default()
    }

    /// Its kind, if that is one of Remit's or Secret. Other tools' kinds are `None`.
    pub fn known_kind(&self) -> Result<Option<&'static str>, Problem> {
        let (version, kind) = (self.tree.text("apiVersion").unwrap_or_default(), self.tree.text("kind"));
        let group = self.group();
        let known = KINDS.into_iter().find(|known| Some(*known) == kind);
        let looks_ours = is_like_our_group(group);
        let fault = |key: &str, cause: &str| {
            Err(self.misspelling_of(key, HEADLESS).unwrap_or_else(|| self.problem(key, cause)))
        };
        match (kind, known) {
            _ if self.is_secret() => Ok(Some("Secret")),
            (None, _) => fault("kind", HEADLESS),
            (_, Some(kind)) if version == API_VERSION => Ok(Some(kind)),
            (_, Some(_)) if looks_ours || !group.contains('.') => {
                fault("apiVersion", &format!("expected {API_VERSION}"))
            }
            (Some(kind), None) if looks_ours => {
                Err(self.problem("kind", &schema::unknown("kind", kind, KINDS.into_iter())))
            }
            _ => Ok(None),
        }
    }

    /// The metadata and spec of a Kubernetes resource.
    pub fn resource<T: DeserializeOwned + JsonSchema>(&self) -> Result<(ObjectMeta, T), Problems> {
        if let Some((tree, cause)) = self.tree.misread(&self.source.text) {
            return Err(Problem::new(self.title() + &cause).at(&self.source, &tree.span).into());
        }
        self.decode().map(|resource: Resource<T>| (resource.metadata, resource.spec))
    }

    /// The whole document as a `T`, which must know every field in it.
    pub fn decode<T: DeserializeOwned + JsonSchema>(&self) -> Result<T, Problems> {
        self.decode_part("", self.tree.to_value())
    }

    /// As [`Self::decode`], for the `value` that was written at `field`.
    pub(crate) fn decode_part<T: DeserializeOwned + JsonSchema>(
        &self,
        field: &str,
        mut value: Value,
    ) -> Result<T, Problems> {
        let problem = |inner: &str, cause: &str| self.problem(format!("{field}.{inner}").trim_matches('.'), cause);
        let findings = schema::conform::<T>(&mut value);
        findings.iter().map(|(inner, cause)| problem(inner, cause)).collect::<Problems>().or(())?;
        serde_path_to_error::deserialize(value)
            .map_err(|error| problem(&error.path().to_string(), &error.inner().to_string()).into())
    }

    /// An error that points at `field`, a path such as `spec.nodes[2].needs[0]`.
    pub fn problem(&self, field: &str, cause: &str) -> Problem {
        let field_colon = if field.is_empty() { String::new() } else { format!("{field}: ") };
        let message = format!("{}{field_colon}{cause}", self.title());
        if self.tree.text("kind") == Some("Secret") {
            // Quoting the line would put a secret in a CI log.
            return Problem::new(format!("{}: {message}", self.position(field)));
        }
        Problem::new(message).about(field, cause).at(&self.source, &self.tree.find(field).span)
    }

    /// The string at a path such as `spec.nodes[2].name`, however faulty the rest may be.
    pub fn text_at(&self, path: &str) -> Option<&str> {
        self.tree.find(path).as_text()
    }

    /// The text of its file, and the part of that between the document markers around it.
    pub fn extent(&self) -> (&str, Range<usize>) {
        (&self.source.text, self.source.document_around(self.tree.find("kind").span.start))
    }

    /// `FILE:LINE`.
    pub fn position(&self, field: &str) -> String {
        format!("{}:{}", self.source.name, self.source.line(self.tree.find(field).span.start))
    }

    /// The absolute path of its file, if that can be read again.
    pub fn file(&self) -> Option<PathBuf> {
        self.source.path.as_ref()?.canonicalize().ok().filter(|path| path.is_file())
    }

    fn title(&self) -> String {
        match (self.tree.text("kind"), self.name()) {
            (Some(kind), Some(name)) => format!("{kind} {name}: "),
            (Some(kind), None) => format!("{kind}: "),
            (None, _) => String::new(),
        }
    }
}

fn is_like_our_group(group: &str) -> bool {
    group.split('.').next() == Some("remit") || strsim::levenshtein(&clip(group, 80), GROUP) <= 2
}

/// A `generateName` that begins like `name`.
pub fn name_prefix(name: &str) -> String {
    format!("{}-", format!("{name:.56}").trim_end_matches(['.', '-']))
}
