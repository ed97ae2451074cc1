//! Describing a new run.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use remit_api::{Json, RoleRef, WorkflowRef, WorkflowRun, WorkflowRunSpec};
use remit_client::runs::{roots, unnamed};
use remit_engine::Library;

use crate::manifest::{Document, as_stored, check_name};

#[derive(clap::Args)]
pub struct StartArgs {
    /// The run's input
    #[arg(long, value_name = "JSON", conflicts_with = "input_file")]
    input: Option<String>,
    /// A JSON or YAML file with the run's input, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub input_file: Option<PathBuf>,
    /// The run's name [default: the workflow's, with a random ending]
    #[arg(long, value_parser = name)]
    pub name: Option<String>,
    /// Skip a node that is not required; may be repeated
    #[arg(long, value_name = "NODE")]
    skip: Vec<String>,
}

impl StartArgs {
    /// Whether these flags change a run's spec.
    pub fn change_spec(&self) -> bool {
        self.input.is_some() || self.input_file.is_some() || !self.skip.is_empty()
    }

    /// The file that `--input-file` names.
    pub fn read_input(&self) -> Result<Option<Document>> {
        let read = |path: &PathBuf| Document::read_one(path)?.with_context(|| format!("{} is empty", path.display()));
        self.input_file.as_ref().map(read).transpose()
    }

    /// `input` is what [`Self::read_input`] gave.
    pub fn apply(&self, mut run: WorkflowRun, input: Option<&Document>) -> Result<WorkflowRun> {
        if let Some(text) = &self.input {
            run.spec.input = Some(Json(as_stored(serde_json::from_str(text).context("--input is not JSON")?)));
        }
        if let Some(document) = input {
            run.spec.input = Some(document.decode()?);
        }
        run.spec.skip.extend(self.skip.iter().cloned());
        run.metadata.name = self.name.clone().or(run.metadata.name);
        Ok(run)
    }
}

pub fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

/// A run of a workflow or a role, whose name is yet to be generated.
pub fn run_of(workflow: Option<String>, role: Option<String>) -> WorkflowRun {
    unnamed(WorkflowRunSpec {
        workflow_ref: workflow.map(|name| WorkflowRef { name, revision: None }),
        role_ref: role.map(|name| RoleRef { name }),
        ..WorkflowRunSpec::default()
    })
}

/// The one workflow that no other uses.
pub fn default_workflow(library: &Library) -> Result<String> {
    let roots = roots(library);
    // With no root there is a cycle, and checking any workflow says more than that.
    match (&roots[..], library.workflows.keys().next().map(String::as_str)) {
        (&[name], _) | ([], Some(name)) => Ok(name.to_owned()),
        ([], None) if library.roles.is_empty() => bail!("these files have no Workflow of remit.dev/v1alpha1"),
        ([], None) => bail!("these files have no Workflow; to run a role alone, name it with --role"),
        _ => bail!("these files have several workflows; choose one with --workflow: {}", roots.join(", ")),
    }
}
