//! Reading manifests as kubectl and the API server would, and pointing at the line when one is wrong.

mod document;
mod files;
mod problem;
mod schema;
mod syntax;
mod tree;

use std::{collections::BTreeMap, path::PathBuf};

use k8s_openapi::{api::core::v1::Secret, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use remit_api::{DecisionSpec, WorkflowRun};
use remit_engine::{Diagnostic, Library, Reference, Severity};

pub use self::{
    document::{Document, check_name, name_prefix},
    problem::{Problem, Problems},
    tree::as_stored,
};

/// The values of Secrets, by name and key.
pub type SecretValues = BTreeMap<String, BTreeMap<String, String>>;

/// All that a set of files defines.
#[derive(Default)]
pub struct Manifests {
    pub library: Library,
    pub runs: Vec<(WorkflowRun, Document)>,
    /// `WorkflowTest` documents, not yet decoded.
    pub tests: Vec<Document>,
    pub secrets: SecretValues,
    /// The files that the Secrets came from.
    pub secret_files: Vec<PathBuf>,
    /// Where each kind and name is defined.
    definitions: BTreeMap<(String, String), Document>,
}

impl Manifests {
    /// Reads files, folders and `-`, and reports every document that is malformed.
    pub fn load(paths: &[PathBuf]) -> Result<Self, Problems> {
        let (mut manifests, mut problems) = (Self::default(), Problems::default());
        for file in files::find(paths)? {
            match file.documents() {
                Ok(documents) => documents.into_iter().for_each(|document| problems.absorb(manifests.add(document))),
                Err(problem) => problems.extend([problem]),
            }
        }
        problems.or(manifests)
    }

    /// Points each of the engine's findings at its line. `run` is the document that a run came from, if one did.
    pub fn locate(&self, diagnostics: Vec<Diagnostic>, run: Option<&Document>) -> Problems {
        let locate = |diagnostic: Diagnostic| {
            let document = match &diagnostic.subject {
                Reference::Workflow(name) => self.definition("Workflow", name),
                Reference::Role(name) => self.definition("AgentRole", name),
                Reference::Run => run,
            };
            let problem = match document {
                Some(document) => document.problem(&diagnostic.field, &diagnostic.message),
                None => Problem::new(diagnostic.to_string()),
            };
            if diagnostic.severity == Severity::Warning { problem.into_warning() } else { problem }
        };
        diagnostics.into_iter().map(locate).collect()
    }

    pub fn definition(&self, kind: &str, name: &str) -> Option<&Document> {
        self.definitions.get(&(kind.to_owned(), name.to_owned()))
    }

    fn add(&mut self, document: Document) -> Result<(), Problems> {
        let Some(kind) = document.known_kind()? else { return Ok(()) };
        match kind {
            "Workflow" => {
                let (metadata, spec) = document.resource()?;
                let name = self.define(kind, &metadata, &document)?;
                self.library.workflows.insert(name, spec);
            }
            "AgentRole" => {
                let (metadata, spec) = document.resource()?;
                let name = self.define(kind, &metadata, &document)?;
                self.library.roles.insert(name, spec);
            }
            "WorkflowRun" => {
                let (metadata, spec) = document.resource()?;
                if metadata.generate_name.is_none() || metadata.name.is_some() {
                    self.define(kind, &metadata, &document)?;
                }
                self.runs.push((WorkflowRun { metadata, spec, status: None }, document));
            }
            "Decision" => drop(document.resource::<DecisionSpec>()?),
            "WorkflowTest" => self.tests.push(document),
            "Secret" => self.add_secret(&document)?,
            _ => {}
        }
        Ok(())
    }

    fn add_secret(&mut self, document: &Document) -> Result<(), Problems> {
        let secret: Secret = document.decode()?;
        let name = self.define("Secret", &secret.metadata, document)?;
        // A value that is not text cannot be put into a variable or a header, and so counts as missing.
        let data = secret.data.into_iter().flatten();
        let texts = data.filter_map(|(key, bytes)| Some((key, String::from_utf8(bytes.0).ok()?)));
        self.secrets.insert(name, texts.chain(secret.string_data.into_iter().flatten()).collect());
        self.secret_files.extend(document.file().filter(|file| !self.secret_files.contains(file)));
        Ok(())
    }

    /// Claims the document's name, and gives it.
    fn define(&mut self, kind: &str, metadata: &ObjectMeta, document: &Document) -> Result<String, Problem> {
        let name = metadata.name.clone().ok_or_else(|| document.problem("metadata.name", "a name is required"))?;
        check_name(&name).map_err(|cause| document.problem("metadata.name", &cause))?;
        if let Some(first) = self.definition(kind, &name) {
            let cause = format!("it is already defined at {}", first.position("metadata.name"));
            return Err(document.problem("metadata.name", &cause));
        }
        self.definitions.insert((kind.to_owned(), name.clone()), document.clone());
        Ok(name)
    }
}
