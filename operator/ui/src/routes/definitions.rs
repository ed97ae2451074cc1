//! Listing, opening and saving Workflows and AgentRoles.

use axum::Json;
use macro_rules_attribute::apply;
use remit_api::{Digest, WorkerKind};
use remit_catalog::{Copied, Holdings, Id, Kind, Object, Spec};
use remit_engine::{Library, Limits, check_role, check_workflow};

use super::check::{Diagnostic, Severity, examine};
use crate::{
    Reason, Result, SOURCE,
    definition::{Definition, Owner, owner, version},
    extract::{Body, Name, Project},
};

/// One line of a list of definitions.
#[apply(view)]
#[derive(Default)]
pub struct DefinitionSummary {
    /// Its `metadata.name`.
    name: String,
    /// A role's job in one line.
    summary: Option<String>,
    /// Whether it can run.
    ready: bool,
    /// Why it cannot.
    message: Option<String>,
    /// What a run of a Workflow takes.
    input_schema: Option<remit_api::Json>,
    /// How many nodes a Workflow has.
    nodes: Option<usize>,
    /// The type of a role's worker.
    worker: Option<WorkerKind>,
    /// The names of what a role is given.
    inputs: Vec<String>,
    /// The names of what it hands back.
    outputs: Vec<String>,
    /// The words that a role may end with.
    verdicts: Vec<String>,
    /// The tool that manages it.
    owner: Option<Owner>,
    /// For a copy of the catalog's, its preset.
    preset: Option<String>,
    /// Whether that copy has been changed.
    edited: bool,
}

pub async fn list(kind: Kind, Project(site): Project) -> Result<Json<Vec<DefinitionSummary>>> {
    let (holdings, limits) = (site.definitions().await?, site.limits()?);
    let work = tokio::task::spawn_blocking(move || {
        let (library, of_kind) = (holdings.library(), holdings.0.iter().filter(|(id, _)| id.kind == kind));
        of_kind.map(|(id, object)| summarise(id, object, &library, &limits)).collect()
    });
    work.await.map(Json).map_err(|error| Reason::Unavailable.because(error))
}

fn summarise(id: &Id, object: &Object, library: &Library, limits: &Limits) -> DefinitionSummary {
    let copy = Copied::read(id.kind, &object.metadata, &object.spec).ok().flatten();
    let common = DefinitionSummary {
        name: id.name.clone(),
        owner: owner(&object.metadata),
        edited: copy.as_ref().is_some_and(Copied::is_edited),
        preset: copy.map(|copy| copy.original.preset),
        ..DefinitionSummary::default()
    };
    let (found, summary) = match Spec::read(id.kind, &object.spec) {
        Err(error) => return DefinitionSummary { message: Some(error.to_string()), ..common },
        Ok(Spec::Workflow(spec)) => {
            let (nodes, outputs) = (Some(spec.nodes.len()), spec.outputs.into_keys().collect());
            let summary = DefinitionSummary { input_schema: spec.input_schema, nodes, outputs, ..common };
            (check_workflow(&id.name, library, limits), summary)
        }
        Ok(Spec::Role(spec)) => (
            check_role(&id.name, &spec),
            DefinitionSummary {
                message: (spec.enabled == Some(false)).then(|| "It is disabled, so its steps are skipped.".to_owned()),
                summary: spec.summary,
                worker: spec.worker.map(|worker| worker.kind),
                inputs: spec.inputs.into_iter().map(|it| it.name).collect(),
                outputs: spec.outputs.into_iter().map(|it| it.name).collect(),
                verdicts: spec.verdicts.into_iter().map(|it| it.name).collect(),
                ..common
            },
        ),
    };
    let message = found.iter().find(|it| it.blocks()).map(ToString::to_string).or(summary.message);
    DefinitionSummary { ready: message.is_none(), message, ..summary }
}

pub async fn show(kind: Kind, Project(site): Project, Name(name): Name) -> Result<Json<Definition>> {
    let id = Id { kind, name };
    let object = site.definitions().await?.0.remove(&id);
    Definition::of(&id, &object.ok_or_else(|| Reason::NotFound.because(format_args!("there is no {id}")))?).map(Json)
}

/// The object, if it is still as its editor saw it.
fn unchanged<'h>(holdings: &'h Holdings, id: &Id, seen: Option<Digest>) -> Result<Option<&'h Object>> {
    let current = holdings.0.get(id);
    let cause = match (current.map(version), seen) {
        (now, seen) if now == seen => return Ok(current),
        (None, _) => "has been deleted since you opened it",
        (_, None) => "exists already",
        _ => "has been changed since you opened it",
    };
    Err(Reason::Conflict.because(format_args!("{id} {cause}")))
}

/// A definition to store.
#[apply(request)]
pub struct Save {
    /// The whole manifest.
    yaml: String,
    /// The `version` that was edited. Without it, the definition is created.
    version: Option<Digest>,
}

pub async fn save(
    kind: Kind,
    Project(site): Project,
    Name(name): Name,
    Body(save): Body<Save>,
) -> Result<Json<Definition>> {
    let (id, holdings) = (Id { kind, name }, site.definitions().await?);
    let current = unchanged(&holdings, &id, save.version)?;
    let (checked, draft) = examine(save.yaml.clone(), holdings.library(), site.limits()?).await?;
    let errors: Vec<_> = checked.diagnostics.iter().filter(|it| it.severity == Severity::Error).map(in_words).collect();
    let draft = draft.filter(|_| errors.is_empty()).ok_or_else(|| Reason::Invalid.because(errors.join("\n")))?;
    if draft.id != id {
        return Err(Reason::Invalid.because(format_args!("the text defines {}, not {id}", draft.id)));
    }
    Definition::of(&id, &site.store(&id, &draft.over(current, &save.yaml)).await?).map(Json)
}

fn in_words(Diagnostic { line, field, message, .. }: &Diagnostic) -> String {
    let parts = [line.map(|line| format!("line {line}")), field.clone(), Some(message.clone())];
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

/// What to take back.
#[apply(request)]
pub struct Reset {
    /// The `version` that was seen.
    version: Digest,
}

pub async fn reset(Project(site): Project, Name(name): Name, Body(reset): Body<Reset>) -> Result<Json<Definition>> {
    let (id, holdings) = (Id { kind: Kind::AgentRole, name }, site.definitions().await?);
    let mut metadata =
        unchanged(&holdings, &id, Some(reset.version))?.map(|it| it.metadata.clone()).unwrap_or_default();
    let copy = holdings.copy(&id)?.ok_or_else(|| Reason::Invalid.because(format_args!("{id} is not the catalog's")))?;
    let copy = copy.original.copy()?;
    if let Some(fault) = holdings.broken_by(std::slice::from_ref(&copy)).first() {
        return Err(Reason::Invalid.because(format_args!("that would break {fault}")));
    }
    metadata.annotations.get_or_insert_default().remove(SOURCE);
    Definition::of(&id, &site.store(&id, &copy.object(metadata)).await?).map(Json)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_disabled_role_is_not_ready() {
        let id = Id { kind: Kind::AgentRole, name: "judge".to_owned() };
        for enabled in [true, false] {
            let worker = json!({"type": "command", "command": ["true"]});
            let spec = json!({"mission": "Judge.", "worker": worker, "enabled": enabled});
            let role = Object { metadata: kube::api::ObjectMeta::default(), spec };
            let line = summarise(&id, &role, &Library::default(), &Limits::default());
            assert_eq!(line.ready, enabled, "{:?}", line.message);
            assert_eq!(line.message.is_some_and(|it| it.contains("disabled")), !enabled);
        }
    }
}
