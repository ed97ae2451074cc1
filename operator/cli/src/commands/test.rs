//! `remit test`: runs WorkflowTests, and reports them as text and as JUnit XML.

mod junit;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use remit_client::testing::{Outcome, Results};

use crate::{Exit, local::Home, manifest::Manifests, ui};

#[derive(clap::Args)]
pub struct Test {
    /// WorkflowTests and the definitions that they name: files, folders, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Also write the results there, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub fn execute(self) -> Result<Exit> {
        let limits = Home::locate()?.settings()?.limits;
        let manifests = Manifests::load(&self.paths)?;
        ensure!(!manifests.tests.is_empty(), "these files have no WorkflowTest of remit.dev/v1alpha1");
        let results = Results::of(&manifests, &limits, usize::MAX)?;
        if let Some(path) = &self.junit {
            junit::write(path, &results)?;
        }
        let failed = results.outcomes().filter(|outcome| outcome.failure.is_some()).count();

        let mut sections: Vec<_> = results.suites.iter().map(|(name, outcomes)| describe(name, outcomes)).collect();
        sections.push(results.coverage.clone());
        sections.push(format!("{} passed, {failed} failed", results.outcomes().count() - failed));
        match ui::print(sections.join("\n\n")) {
            // A reader that leaves early must not turn failures into a success.
            Err(error) if !ui::is_closed_pipe(&error) => Err(error),
            _ => Ok(if failed == 0 { Exit::Success } else { Exit::Failed }),
        }
    }
}

fn describe(suite: &str, outcomes: &[Outcome]) -> String {
    let mut lines = vec![suite.to_owned()];
    for Outcome { case, failure, .. } in outcomes {
        let word = if failure.is_some() { console::style("FAIL").red() } else { console::style("ok  ").green() };
        lines.push(format!("  {word} {}", ui::one_line(case)));
        lines.extend(failure.iter().flat_map(|it| it.lines()).map(|line| format!("     {line}").trim_end().to_owned()));
    }
    lines.join("\n")
}
