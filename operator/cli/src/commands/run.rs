use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use remit_api::WorkflowRun;

use super::{
    drive::drive,
    start::{self, StartArgs},
};
use crate::{
    Exit,
    local::{self, Home},
    manifest::{Document, Manifests},
    site::Site,
    ui::{self, FormatArgs, report},
};

#[derive(clap::Args)]
pub struct Run {
    /// Manifests, folders of them, or - for standard input; presets/NAME is built in, unless that path exists
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// The workflow [default: that of the only WorkflowRun, or the only one that is no other's subworkflow]
    #[arg(long, value_name = "NAME", value_parser = start::name, conflicts_with = "role")]
    workflow: Option<String>,
    /// Run one role alone
    #[arg(long, value_name = "NAME", value_parser = start::name)]
    role: Option<String>,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    output: FormatArgs,
}

impl Run {
    pub async fn execute(self) -> Result<Exit> {
        let readers = self.paths.iter().chain(&self.start.input_file).filter(|path| *path == Path::new("-"));
        ensure!(readers.count() <= 1, "standard input can be read only once");
        let home = Home::locate()?;
        let mut manifests = Manifests::load_with_presets(&self.paths)?;
        manifests.input = self.start.read_input()?;
        let (run, document) = self.choose(&manifests)?;
        let run = self.start.apply(run, manifests.input.as_ref())?;
        local::admit(&home, &run.spec, &manifests, document.filter(|_| !self.start.change_spec()))?;

        let lasting = |path: &PathBuf| path.canonicalize().ok().filter(|path| path.is_file() || path.is_dir());
        let sources = self.paths.iter().map(lasting).collect::<Option<_>>().unwrap_or_default();
        let run = drive(local::launch(&home, run, manifests, sources, local::current_folder()?).await?).await?;
        report::conclude(&Site::Local(home), &run, self.output.format).await
    }

    fn choose<'a>(&self, manifests: &'a Manifests) -> Result<(WorkflowRun, Option<&'a Document>)> {
        if self.workflow.is_some() || self.role.is_some() {
            return Ok((start::run_of(self.workflow.clone(), self.role.clone()), None));
        }
        let named =
            manifests.runs.iter().find(|(run, _)| self.start.name.is_some() && run.metadata.name == self.start.name);
        match (named, &manifests.runs[..]) {
            (Some((run, document)), _) | (None, [(run, document)]) => return Ok((run.clone(), Some(document))),
            (None, []) => {}
            (None, runs) => {
                ui::note(format_args!("None of the {} WorkflowRuns is used; --name picks one.", runs.len()));
            }
        }
        Ok((start::run_of(Some(start::default_workflow(&manifests.library)?), None), None))
    }
}
