use std::path::PathBuf;

use anyhow::{Result, ensure};
use remit_engine::{check_role, check_run, check_workflow};

use crate::{Exit, local::Home, manifest::Manifests, ui};

#[derive(clap::Args)]
pub struct Lint {
    /// Manifests, folders of them, or - for standard input; presets/NAME is built in, unless that path exists
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
}

impl Lint {
    pub fn execute(self) -> Result<Exit> {
        let limits = Home::locate()?.settings()?.limits;
        let manifests = Manifests::load_with_presets(&self.paths)?;
        let library = &manifests.library;
        let counts = [
            (library.workflows.len(), "workflow"),
            (library.roles.len(), "role"),
            (manifests.runs.len(), "run"),
            (manifests.bindings.len(), "runner binding"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(n, noun)| ui::count(n, noun)).collect();
        ensure!(
            !counts.is_empty(),
            "these files have no Workflow, AgentRole, WorkflowRun or RunnerBinding of remit.dev/v1alpha1"
        );

        let roles = library.roles.iter().flat_map(|(name, role)| check_role(name, role));
        let workflows = library.workflows.keys().flat_map(|name| check_workflow(name, library, &limits));
        let mut problems = manifests.locate(roles.chain(workflows).collect(), None);
        for (run, document) in &manifests.runs {
            problems.extend(manifests.locate(check_run(&run.spec, library, &limits), Some(document)));
        }
        problems.extend(manifests.binding_problems().chain(manifests.secret_warnings()));
        problems.or(())?;
        ui::print(format_args!("Valid: {}", counts.join(", ")))?;
        Ok(Exit::Success)
    }
}
