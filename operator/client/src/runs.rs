//! Describing a new run.

use std::collections::BTreeSet;

use kube::ResourceExt as _;
use remit_api::{RetryOf, WorkflowRun, WorkflowRunSpec};
use remit_engine::Library;

use crate::manifest::name_prefix;

/// The workflows that are no other's subworkflow.
pub fn roots(library: &Library) -> Vec<&str> {
    let nodes = library.workflows.values().flat_map(|workflow| &workflow.nodes);
    let used: BTreeSet<_> = nodes.filter_map(|node| Some(&node.subworkflow.as_ref()?.workflow)).collect();
    library.workflows.keys().filter(|name| !used.contains(name)).map(String::as_str).collect()
}

/// A run whose name is yet to be generated.
pub fn unnamed(spec: WorkflowRunSpec) -> WorkflowRun {
    let metadata = kube::api::ObjectMeta { generate_name: Some(name_prefix(subject(&spec))), ..Default::default() };
    WorkflowRun { metadata, spec, status: None }
}

/// The name of the workflow or role that a run runs.
pub fn subject(spec: &WorkflowRunSpec) -> &str {
    let workflow = spec.workflow_ref.as_ref().map(|workflow| &workflow.name);
    workflow.or(spec.role_ref.as_ref().map(|role| &role.name)).map_or("run", String::as_str)
}

/// A run that tries `earlier` again.
pub fn retry(earlier: WorkflowRun, from: Option<String>) -> WorkflowRun {
    let retry_of = Some(RetryOf { run: earlier.name_any(), from });
    unnamed(WorkflowRunSpec { retry_of, cause: None, suspend: false, cancel: false, ..earlier.spec })
}
