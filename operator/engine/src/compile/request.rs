//! Checks what a WorkflowRun asks of its workflow.

use remit_api::{Override, WorkerKind, WorkflowRunSpec};
use serde_json::{Value, json};

use super::{Compiler, check_ceilings, check_charter, check_worker, cost, spelling};
use crate::{
    Diagnostic, Library, Limits, Plan, Reference, Severity,
    diagnostic::{Field, Findings, did_you_mean},
    envelope::Limit,
    kinds::HOLDS_CLUSTER_RIGHTS,
    notices::check_commit_status,
    plan::Graph,
    selector::{Located, Selector},
    value::{check_limits, type_name},
};

/// Checks a run, with all the definitions that it reaches.
pub fn check_run(run: &WorkflowRunSpec, library: &Library, limits: &Limits) -> Vec<Diagnostic> {
    let root = Reference::root_of(run).unwrap_or(Reference::Run);
    let mut compiler = Compiler::new(library);
    if let Some(graph) = compiler.root(&root) {
        check_spelling(&mut compiler.findings, run, library, &graph);
        check_ceilings(&mut compiler.findings, &Field::spec_of(root).key("envelope"), &graph, limits);
        check_request(&mut compiler.findings, run, &graph, limits);
    }
    compiler.findings.0
}

/// As [`check_run`], for definitions that have been compiled already.
pub(crate) fn check_against(plan: &Plan, run: &WorkflowRunSpec, limits: &Limits) -> Vec<Diagnostic> {
    let mut findings = Findings::default();
    check_ceilings(&mut findings, &Field::spec_of(plan.subject().clone()).key("envelope"), &plan.root, limits);
    check_request(&mut findings, run, &plan.root, limits);
    findings.0
}

/// The run's input with its defaults, or the place and cause of its refusal.
pub(crate) fn admit_input(run: &WorkflowRunSpec, graph: &Graph) -> Result<Value, (String, String)> {
    let mut input = run.input.as_ref().map_or_else(|| json!({}), |input| input.0.clone());
    if !input.is_object() {
        return Err((String::new(), format!("is {}, not a map", type_name(&input))));
    }
    check_limits(&input).map_err(|cause| (String::new(), cause))?;
    graph.admit(&mut input).map_err(|violation| (violation.place, violation.cause))?;
    // The API server sorts keys and a file does not, yet both must give the same bytes to a worker.
    input.sort_all_objects();
    Ok(input)
}

/// A schema may let other fields through, so a near miss is an error only in an input that is refused anyway.
fn check_spelling(findings: &mut Findings, run: &WorkflowRunSpec, library: &Library, graph: &Graph) {
    let workflow = run.workflow_ref.as_ref().and_then(|it| library.workflows.get(&it.name));
    let input = run.input.as_deref().filter(|input| check_limits(input).is_ok());
    if let Some((schema, input)) = workflow.and_then(|it| it.input_schema.as_deref()).zip(input) {
        let severity = if admit_input(run, graph).is_ok() { Severity::Warning } else { Severity::Error };
        spelling::check_properties(findings, severity, &Field::spec_of(Reference::Run).key("input"), schema, input);
    }
}

fn check_request(findings: &mut Findings, run: &WorkflowRunSpec, graph: &Graph, limits: &Limits) {
    let at = Field::spec_of(Reference::Run);
    if let Err((place, cause)) = admit_input(run, graph) {
        findings.error(&at.key("input").suffixed(&place), cause);
    }
    for (index, change) in run.overrides.iter().enumerate() {
        check_override(findings, &at.item("overrides", index), change, graph);
    }
    if let Some(from) = run.retry_of.as_ref().and_then(|retry| retry.from.as_ref()) {
        findings.accept(&at.key("retryOf.from"), Selector::locate(graph, from));
    }
    if let Some(Err((field, cause))) = run.commit_status.as_ref().map(check_commit_status) {
        findings.error(&at.key("commitStatus").key(field), cause);
    }
    let skips = run.skip.iter().enumerate();
    let skipped: Vec<Vec<String>> =
        skips.filter_map(|(index, name)| findings.accept(&at.item("skip", index), check_skip(graph, name))).collect();

    let at = at.key("envelope");
    let allowed = limits.for_workflow(graph.envelope.as_ref());
    for (limit, wanted, allowed) in run.envelope.iter().flat_map(|it| Limit::loosened(it, &allowed)) {
        findings.error(
            &at.key(limit.name()),
            format!("{wanted} loosens the limit of {allowed}; a run may only tighten it"),
        );
    }
    // A retry may reuse any part of its work.
    let cost = match run.retry_of {
        Some(_) => cost::Cost::default(),
        None => cost::cheapest(graph, &skipped.iter().map(Vec::as_slice).collect::<Vec<_>>()),
    };
    cost::check_fit(findings, &at, graph, cost, &limits.for_run(graph.envelope.as_ref(), run.envelope.as_ref()));
}

fn check_skip(graph: &Graph, name: &str) -> Result<Vec<String>, String> {
    let Located { graph, id, selector } = Selector::locate(graph, name)?;
    if selector.is_iteration() {
        return Err(format!("{name:?} is an iteration; name the nodes in it"));
    }
    graph.why_unskippable(id).map_or(Ok(selector.names()), |why| Err(format!("{name:?} {why}, and cannot be skipped")))
}

fn check_override(findings: &mut Findings, at: &Field, change: &Override, graph: &Graph) {
    let tunes = change.model.is_some() || change.effort.is_some();
    let replaces = [change.worker.is_some(), change.candidate.is_some()];
    findings.require(tunes || replaces.contains(&true), at, "give a worker, a model or an effort, or a candidate");
    findings.require(replaces.contains(&false), at, "has worker and candidate; give only one");
    findings.require(change.model.as_deref() != Some(""), &at.key("model"), "is empty");
    let Some(name) = &change.node else {
        if let Some(name) = change.candidate.as_ref().filter(|it| !graph.candidates.contains(*it)) {
            let hint = did_you_mean(name, graph.candidates.iter().map(String::as_str));
            findings.error(&at.key("candidate"), format!("no pool has the candidate {name:?}{hint}"));
        }
        return findings.require(change.worker.is_none(), &at.key("worker"), "needs `node`");
    };
    let Some(Located { graph, id, .. }) = findings.accept(&at.key("node"), Selector::locate(graph, name)) else {
        return;
    };
    let node = &graph.nodes[id];
    let Some(staff) = node.kind.behaviour().staff().filter(|staff| staff.is_agent()) else {
        return findings.error(&at.key("node"), format!("{name:?} runs no role or prompt"));
    };
    if let Some(worker) = &change.worker {
        findings.require(!node.required, &at.key("worker"), format!("{name:?} is required, so its worker is fixed"));
        check_worker(findings, &at.key("worker"), worker);
        findings.require(!staff.charter.uses_cluster(), &at.key("worker"), HOLDS_CLUSTER_RIGHTS);
        findings.accept(&at.key("worker"), check_charter(&staff.charter, worker.kind, &staff.contract.outputs));
    }
    let candidate = change.candidate.as_ref().and_then(|candidate| {
        let seat = staff.seat.as_ref().filter(|seat| seat.is_open);
        let seat = seat.ok_or_else(|| format!("{name:?} takes no worker from a pool"));
        findings.accept(&at.key("candidate"), seat.and_then(|seat| seat.pool.named(candidate)))
    });
    let has_model =
        change.worker.as_ref().or(candidate.map(|it| &it.worker)).unwrap_or(&staff.worker).kind != WorkerKind::Command;
    findings.require(has_model || !tunes, at, format!("the worker of {name:?} has no model or effort"));
}
