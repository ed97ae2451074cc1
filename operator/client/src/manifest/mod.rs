//! Reading manifests as kubectl and the API server would, and pointing at the line when one is wrong.

mod binding;
mod document;
mod files;
mod problem;
mod schema;
mod secrets;
mod syntax;
mod tree;

use std::{collections::BTreeMap, path::PathBuf};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use remit_api::{DecisionSpec, Json, RunnerBindingSpec, WorkflowRun};
use remit_catalog::{Id, Kind, Object, Preset};
pub use remit_engine::check_object_name as check_name;
use remit_engine::{Diagnostic, Library, Reference, Severity};
use serde_json::json;

use self::files::{Contents, Source};
pub use self::{
    document::{Document, name_prefix},
    problem::{Problem, Problems},
    schema::unknown,
    secrets::{SecretValues, Secrets},
    tree::as_stored,
};

/// All that a set of files defines.
#[derive(Default)]
pub struct Manifests {
    /// The Workflows and AgentRoles.
    pub library: Library,
    /// The WorkflowRuns.
    pub runs: Vec<(WorkflowRun, Document)>,
    /// Only a cluster has a use for these.
    pub bindings: Vec<(RunnerBindingSpec, Document)>,
    /// `WorkflowTest` documents, not yet decoded.
    pub tests: Vec<Document>,
    /// The Secrets.
    pub secrets: Secrets,
    /// The file that the run's input came from, if it is apart from the run.
    pub input: Option<Document>,
    /// Where each kind and name is defined.
    definitions: BTreeMap<(String, String), Document>,
}

impl Manifests {
    /// Reads files, folders and `-`, and reports every document that is malformed.
    pub fn load(paths: &[PathBuf]) -> Result<Self, Problems> {
        let (mut manifests, mut problems) = (Self::default(), Problems::default());
        for file in files::find(paths)? {
            match file.contents() {
                Contents::Documents(documents) => {
                    for document in documents {
                        problems.absorb(manifests.add(document, file.named));
                    }
                }
                Contents::Broken(problem) => problems.extend([problem]),
                Contents::Foreign(problem) => manifests.secrets.add_unreadable(&file, &problem),
            }
        }
        problems.or(manifests)
    }

    /// As [`Self::load`], with `presets/NAME` for a built-in preset unless that path exists.
    pub fn load_with_presets(paths: &[PathBuf]) -> Result<Self, Problems> {
        let (mut files, mut presets) = (Vec::new(), Vec::new());
        for path in paths {
            match path.strip_prefix("presets") {
                Ok(name) if !path.exists() => presets.push(name.to_string_lossy()),
                _ => files.push(path.clone()),
            }
        }
        let mut manifests = Self::load(&files)?;
        for name in presets {
            manifests.add_preset(Preset::named(&name).map_err(|error| Problem::new(error.to_string()))?)?;
        }
        Ok(manifests)
    }

    fn add_preset(&mut self, preset: &Preset) -> Result<(), Problems> {
        for text in preset.files {
            let source = Source::new(None, format!("the preset {}", preset.name), (*text).to_owned());
            for document in Document::parse_all(&source.into())? {
                self.add(document, true)?;
            }
        }
        Ok(())
    }

    /// Reads text that is in no file and goes by `name`. A document of any kind but these is an error.
    pub(crate) fn parse(name: &str, text: &str, kinds: &[&str]) -> Result<Self, Problems> {
        let (mut manifests, mut problems) = (Self::default(), Problems::default());
        for document in Document::parse_all(&Source::new(None, name.to_owned(), text.to_owned()).into())? {
            problems.absorb(match document.known_kind() {
                Ok(Some(kind)) if kinds.contains(&kind) => manifests.add(document, true),
                Ok(_) => Err(document.problem("kind", &format!("expected one of {}", kinds.join(", "))).into()),
                Err(problem) => Err(problem.into()),
            });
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
            let in_input = diagnostic.field.strip_prefix("spec.input").filter(|_| diagnostic.subject == Reference::Run);
            let place = self.input.as_ref().zip(in_input).or(document.zip(Some(diagnostic.field.as_str())));
            let problem = match place {
                Some((document, field)) => document.problem(field.trim_start_matches('.'), &diagnostic.message),
                None => Problem::new(diagnostic.to_string()),
            };
            if diagnostic.severity == Severity::Warning { problem.into_warning() } else { problem }
        };
        diagnostics.into_iter().map(locate).collect()
    }

    /// What `run` would refuse in the Secrets that workers name. On a cluster, another tool may still make them good.
    pub fn secret_warnings(&self) -> impl Iterator<Item = Problem> {
        let names = secrets::named_by(
            self.library.workflows.values(),
            self.library.roles.values(),
            self.runs.iter().map(|(run, _)| &run.spec),
        );
        self.secrets.problems(names).into_iter().map(Problem::into_warning)
    }

    /// What the API server would refuse in the RunnerBindings.
    pub fn binding_problems(&self) -> impl Iterator<Item = Problem> {
        self.bindings.iter().flat_map(|(spec, document)| binding::check(spec, document))
    }

    /// The document that defines this kind and name.
    pub fn definition(&self, kind: &str, name: &str) -> Option<&Document> {
        self.definitions.get(&(kind.to_owned(), name.to_owned()))
    }

    /// As [`Self::definition`], for a Workflow or an AgentRole.
    pub fn document_of(&self, id: &Id) -> Option<&Document> {
        self.definition(if id.kind == Kind::Workflow { "Workflow" } else { "AgentRole" }, &id.name)
    }

    /// Each Workflow and AgentRole as a cluster would hold it, with its document.
    pub fn objects(&self) -> impl Iterator<Item = (Id, Object, &Document)> {
        let workflows = self.library.workflows.iter().map(|(name, spec)| (Kind::Workflow, name, json!(spec)));
        let roles = self.library.roles.iter().map(|(name, spec)| (Kind::AgentRole, name, json!(spec)));
        workflows.chain(roles).filter_map(|(kind, name, spec)| {
            let id = Id { kind, name: name.clone() };
            let document = self.document_of(&id)?;
            let (metadata, _) = document.resource::<Json>().ok()?;
            Some((id, Object { metadata, spec }, document))
        })
    }

    fn add(&mut self, document: Document, named: bool) -> Result<(), Problems> {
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
            "RunnerBinding" => {
                let (metadata, spec) = document.resource()?;
                self.define(kind, &metadata, &document)?;
                self.bindings.push((spec, document));
            }
            "Decision" => drop(document.resource::<DecisionSpec>()?),
            "WorkflowTest" => self.tests.push(document),
            "Secret" => self.secrets.add(&document, named)?,
            _ => {}
        }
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
