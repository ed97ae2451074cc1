//! The engine's own word on a text that is being edited.

use axum::Json;
use macro_rules_attribute::apply;
use remit_catalog::Spec;
use remit_client::manifest::{Document, Problem};
use remit_engine::{Library, Limits, Reference, check_role, check_workflow};

use crate::{
    Reason, Result,
    definition::Draft,
    extract::{Body, Project},
};

const MAX_DIAGNOSTICS: usize = 200;

/// A text to check.
#[apply(request)]
pub struct Check {
    /// One Workflow or AgentRole.
    yaml: String,
}

/// What is wrong with a text, among the project's other definitions.
#[apply(view)]
pub struct Checked {
    /// The first 200, gravest first.
    pub diagnostics: Vec<Diagnostic>,
}

/// One finding.
#[apply(view)]
pub struct Diagnostic {
    /// What it stands in the way of.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Such as `spec.nodes[2].needs[0]`.
    pub field: Option<String>,
    /// The name of the node that the field is in.
    node: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// From 1, in characters.
    column: Option<usize>,
    /// The first offset in the text, in UTF-16 code units.
    from: Option<usize>,
    /// The offset after the last.
    to: Option<usize>,
}

/// Only an error keeps a definition from being saved. What is missing keeps it from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Missing,
    Warning,
}

pub async fn check(Project(site): Project, Body(Check { yaml }): Body<Check>) -> Result<Json<Checked>> {
    Ok(Json(examine(yaml, site.definitions().await?.library(), site.limits()?).await?.0))
}

/// The findings and, if the text is well formed, what it defines.
pub async fn examine(text: String, library: Library, limits: Limits) -> Result<(Checked, Option<Draft>)> {
    let work = tokio::task::spawn_blocking(move || {
        let document = Draft::parse(&text);
        match document.clone().and_then(|document| Ok((Draft::decode(&document)?, document))) {
            Ok((draft, document)) => (compile(&text, &document, &draft, library, &limits), Some(draft)),
            Err(problems) => {
                let place = |problem| locate(&text, document.as_ref().ok(), Severity::Error, &problem);
                let diagnostics = problems.into_iter().take(MAX_DIAGNOSTICS).map(place).collect();
                (Checked { diagnostics }, None)
            }
        }
    });
    work.await.map_err(|error| Reason::Unavailable.because(error))
}

fn compile(text: &str, document: &Document, draft: &Draft, mut library: Library, limits: &Limits) -> Checked {
    let name = &draft.id.name;
    let (own, mut found) = match &draft.spec {
        Spec::Role(role) => (Reference::Role(name.clone()), check_role(name, role)),
        Spec::Workflow(workflow) => {
            library.workflows.insert(name.clone(), (**workflow).clone());
            (Reference::Workflow(name.clone()), check_workflow(name, &library, limits))
        }
    };
    found.sort_by_key(|it| it.severity);
    let diagnostics = found.iter().take(MAX_DIAGNOSTICS).map(|it| {
        let severity = match it.severity {
            remit_engine::Severity::Warning => Severity::Warning,
            remit_engine::Severity::Error if it.subject == own => Severity::Error,
            _ => Severity::Missing,
        };
        let problem =
            if it.subject == own { document.problem(&it.field, &it.message) } else { Problem::new(it.to_string()) };
        locate(text, Some(document), severity, &problem)
    });
    Checked { diagnostics: diagnostics.collect() }
}

fn locate(text: &str, document: Option<&Document>, severity: Severity, problem: &Problem) -> Diagnostic {
    let up_to = |offset: usize| &text[..text.floor_char_boundary(offset)];
    let (before, through) = problem.span().map(|span| (up_to(span.start), up_to(span.end))).unzip();
    let index = problem.field().and_then(|field| field.strip_prefix("spec.nodes[")?.split_once(']'));
    let node = index.and_then(|(index, _)| document?.text_at(&format!("spec.nodes[{index}].name")));
    Diagnostic {
        severity,
        message: problem.cause().to_owned(),
        field: problem.field().map(str::to_owned),
        node: node.map(str::to_owned),
        line: before.map(|it| it.split('\n').count()),
        column: before.map(|it| it.chars().rev().take_while(|c| *c != '\n').count() + 1),
        from: before.map(|it| it.encode_utf16().count()),
        to: through.map(|it| it.encode_utf16().count()),
    }
}
