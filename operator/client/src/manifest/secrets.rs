//! The Secrets among the files. Most in a folder are other tools', so a fault counts only where a worker names one.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use k8s_openapi::api::core::v1::Secret;
use remit_api::{AgentRoleSpec, Credential, EnvVar, Node, Worker, WorkflowRunSpec, WorkflowSpec};
use remit_engine::{Library, Reference};

use super::{
    Document, Problem, Problems, check_name,
    files::{Contents, Found, may_hold_secret},
};

type Values = BTreeMap<String, String>;
/// The values of Secrets, by name and key.
pub type SecretValues = BTreeMap<String, Values>;

/// Secrets by name, each with its values or its faults.
#[derive(Default)]
pub struct Secrets(BTreeMap<String, Entry>);

struct Entry {
    values: Result<Values, Problems>,
    position: String,
    file: Option<PathBuf>,
    /// One in a file that the user named wins over any that only lies in a folder.
    named: bool,
}

impl Secrets {
    /// Reads what [`Self::files`] gave, as it is now. A file that is gone is passed over.
    pub fn reread(files: &[PathBuf]) -> Self {
        let mut secrets = Self::default();
        for path in files {
            let file = Found { path: path.clone(), named: false };
            let mut later = Self::default();
            match file.contents() {
                Contents::Documents(documents) => {
                    documents.iter().filter(|it| it.is_secret()).for_each(|it| later.keep(it, values_of(it), false));
                }
                Contents::Broken(problem) | Contents::Foreign(problem) => later.add_unreadable(&file, &problem),
            }
            // The file that won before comes first.
            later.0.append(&mut secrets.0);
            secrets = later;
        }
        secrets
    }

    /// The files of the Secrets that can be used, with those that the user named first.
    pub fn files(&self) -> Vec<PathBuf> {
        let sound = self.0.values().filter(|entry| entry.values.is_ok());
        let files: BTreeSet<_> = sound.filter_map(|entry| Some((!entry.named, entry.file.clone()?))).collect();
        files.into_iter().map(|(_, file)| file).collect()
    }

    /// A faulty Secret has no keys, so that the environment never stands in for it.
    pub fn values(self) -> SecretValues {
        self.0.into_iter().map(|(name, entry)| (name, entry.values.unwrap_or_default())).collect()
    }

    /// The faults of the Secrets that this run's workers name.
    pub fn problems_of_run(&self, run: &WorkflowRunSpec, library: &Library) -> Problems {
        let reached = Reference::root_of(run).map(|root| library.reach(&root)).unwrap_or_default();
        let workflows =
            library.workflows.iter().filter(|(name, _)| reached.contains(&Reference::Workflow((*name).clone())));
        let roles = library.roles.iter().filter(|(name, _)| reached.contains(&Reference::Role((*name).clone())));
        self.problems(named_by(workflows.map(|(_, spec)| spec), roles.map(|(_, spec)| spec), [run]))
    }

    pub(super) fn problems(&self, names: BTreeSet<&String>) -> Problems {
        names.into_iter().filter_map(|name| self.0.get(name)?.values.clone().err()).flatten().collect()
    }

    pub(super) fn add(&mut self, document: &Document, named: bool) -> Result<(), Problems> {
        let values = if named { Ok(values_of(document)?) } else { values_of(document) };
        self.keep(document, values, named);
        Ok(())
    }

    /// Takes each name in a file that seems to hold a Secret for that of a faulty one.
    pub(super) fn add_unreadable(&mut self, file: &Found, problem: &Problem) {
        let text = file.lossy_text();
        if !may_hold_secret(&text) {
            return;
        }
        let after_keys = text.split("name").skip(1).filter_map(|rest| rest.trim_start_matches('"').strip_prefix(':'));
        let ends_word = |c: char| c.is_whitespace() || "\"',}".contains(c);
        for name in after_keys.filter_map(|rest| rest.split(ends_word).find(|word| !word.is_empty())) {
            let entry =
                Entry { values: Err(problem.clone().into()), position: String::new(), file: None, named: false };
            if self.0.get(name).is_none_or(|first| !first.named) {
                self.0.insert(name.to_owned(), entry);
            }
        }
    }

    fn keep(&mut self, document: &Document, values: Result<Values, Problems>, named: bool) {
        let Some(name) = document.name() else { return };
        let Some(first) = self.0.get_mut(name) else {
            let entry = Entry { values, position: document.position("metadata.name"), file: document.file(), named };
            self.0.insert(name.to_owned(), entry);
            return;
        };
        match (&first.values, values) {
            _ if first.named && !named => {}
            (Ok(_), Err(problems)) => first.values = Err(problems),
            (Ok(earlier), Ok(values)) if *earlier != values => {
                let cause =
                    format!("it is also defined at {}, with other values; name the one file to use", first.position);
                first.values = Err(document.problem("metadata.name", &cause).into());
            }
            _ => {}
        }
    }
}

fn values_of(document: &Document) -> Result<Values, Problems> {
    if document.has("sops") {
        return Err(document.problem("sops", "it is encrypted with SOPS; name a decrypted copy").into());
    }
    let secret: Secret = document.decode()?;
    let name = document.name().ok_or("a name is required".to_owned());
    name.and_then(check_name).map_err(|cause| document.problem("metadata.name", &cause))?;
    let plain = secret.string_data.unwrap_or_default();
    if let Some((key, _)) = plain.iter().find(|(_, text)| text.starts_with("{{") && text.ends_with("}}")) {
        return Err(document.problem(&format!("stringData.{key}"), "it is a template; name a rendered copy").into());
    }
    // A value that is not text cannot be put into a variable or a header, and so counts as missing.
    let data = secret.data.into_iter().flatten();
    Ok(data.filter_map(|(key, bytes)| Some((key, String::from_utf8(bytes.0).ok()?))).chain(plain).collect())
}

/// The Secrets that these definitions name.
pub(super) fn named_by<'a>(
    workflows: impl IntoIterator<Item = &'a WorkflowSpec>,
    roles: impl IntoIterator<Item = &'a AgentRoleSpec>,
    runs: impl IntoIterator<Item = &'a WorkflowRunSpec>,
) -> BTreeSet<&'a String> {
    let of_workflows = workflows.into_iter().flat_map(|workflow| {
        let login = workflow.workspace.iter().flat_map(|workspace| &workspace.credentials_ref);
        let pool = workflow.routing.iter().flat_map(|routing| &routing.pool).flat_map(|it| of_worker(&it.worker));
        login.map(|secret| &secret.name).chain(workflow.nodes.iter().flat_map(of_node)).chain(pool)
    });
    let overrides = runs.into_iter().flat_map(|run| &run.overrides).flat_map(|change| &change.worker);
    of_workflows.chain(roles.into_iter().flat_map(of_role)).chain(overrides.flat_map(of_worker)).collect()
}

fn of_role(role: &AgentRoleSpec) -> impl Iterator<Item = &String> {
    let of_servers = role.mcp_servers.iter().flat_map(|it| of_variables(&it.env).chain(of_headers(&it.credentials)));
    role.worker.iter().flat_map(of_worker).chain(of_servers)
}

fn of_node(node: &Node) -> impl Iterator<Item = &String> {
    let workers = node.prompt.iter().map(|prompt| &prompt.worker).chain(node.agent.iter().flat_map(|it| &it.worker));
    let of_request = node.effect.iter().flat_map(|effect| &effect.http).flat_map(|http| of_headers(&http.credentials));
    let login = node.effect.iter().flat_map(|effect| &effect.credentials_ref).map(|secret| &secret.name);
    let of_task = node.task.iter().flat_map(|task| of_variables(&task.env));
    let of_program = node.program.iter().flat_map(|program| of_variables(&program.env));
    workers.flat_map(of_worker).chain(of_task).chain(of_program).chain(of_request).chain(login)
}

fn of_headers(credentials: &[Credential]) -> impl Iterator<Item = &String> {
    credentials.iter().map(|credential| &credential.secret_key_ref.name)
}

fn of_worker(worker: &Worker) -> impl Iterator<Item = &String> {
    of_variables(&worker.env).chain(worker.api_key_ref.iter().map(|secret| &secret.name))
}

fn of_variables(variables: &[EnvVar]) -> impl Iterator<Item = &String> {
    variables.iter().flat_map(|variable| &variable.value_from).map(|source| &source.secret_key_ref.name)
}
