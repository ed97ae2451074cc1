//! `remit graph`: one picture of a workflow, written out in any of three notations.

mod dot;
mod mermaid;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use remit_client::picture;
use remit_engine::{Plan, Reference};

use super::start;
use crate::{Exit, manifest::Manifests, ui};

#[derive(clap::Args)]
pub struct Graph {
    /// Manifests, folders of them, or - for standard input; presets/NAME is built in, unless that path exists
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// The workflow [default: the only one that is no other's subworkflow]
    #[arg(long, value_name = "NAME", value_parser = start::name)]
    workflow: Option<String>,
    /// The notation: text for a terminal, mermaid for Markdown, or dot for Graphviz
    #[arg(short = 'o', long = "output", hide_possible_values = true, value_enum, default_value = "text")]
    format: Notation,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Notation {
    Text,
    Mermaid,
    Dot,
}

impl Graph {
    pub fn execute(self) -> Result<Exit> {
        let manifests = Manifests::load_with_presets(&self.paths)?;
        let library = &manifests.library;
        ensure!(!library.workflows.is_empty(), "these files have no Workflow of remit.dev/v1alpha1");
        let name = self.workflow.map_or_else(|| start::default_workflow(library), Ok)?;
        let known: Vec<&str> = library.workflows.keys().map(String::as_str).collect();
        ensure!(known.contains(&name.as_str()), "these files have no Workflow {name}; they have {}", known.join(", "));

        let plan = Plan::compile(&Reference::Workflow(name.clone()), library);
        let shapes = picture::of(&plan.map_err(|diagnostics| manifests.locate(diagnostics, None))?)?;
        let lines = match self.format {
            Notation::Text => picture::tree::render(&name, &shapes),
            Notation::Mermaid => mermaid::render(&shapes),
            Notation::Dot => dot::render(&name, &shapes),
        };
        ui::print(lines.join("\n"))?;
        Ok(Exit::Success)
    }
}
