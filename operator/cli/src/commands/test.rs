//! `remit test`: the real engine, with scripts in place of workers and people, and a clock that jumps.
//!
//! ```text
//! WorkflowTest ── suite ──▶ Case ── rehearsal ──▶ Ending ── expectation ──▶ problems ──▶ text, junit
//!                                       └──▶ coverage
//! ```

mod commits;
mod coverage;
mod cues;
mod expectation;
mod format;
mod junit;
mod rehearsal;
mod script;
mod selector;
mod suite;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::{rehearsal::Stage, suite::Suite};
use crate::{
    Exit,
    local::Home,
    manifest::{Manifests, Problems},
    ui,
};

#[derive(clap::Args)]
pub struct Test {
    /// WorkflowTests and the definitions that they name: files, folders, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Also write the results there, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

/// How one case came out.
struct Outcome<'s> {
    case: &'s str,
    /// `FILE:LINE`.
    position: String,
    /// What went wrong, as it is printed.
    failure: Option<String>,
}

impl Test {
    pub fn execute(self) -> Result<Exit> {
        let limits = Home::locate()?.settings()?.limits;
        let manifests = Manifests::load(&self.paths)?;
        ensure!(!manifests.tests.is_empty(), "these files have no WorkflowTest of remit.dev/v1alpha1");
        let suites = Suite::read_all(&manifests, &limits)?;

        let mut stage = Stage::new(limits)?;
        let results: Vec<_> = suites.iter().map(|suite| (suite, suite.run(&mut stage))).collect();
        if let Some(path) = &self.junit {
            junit::write(path, &results)?;
        }
        let outcomes = results.iter().flat_map(|(_, outcomes)| outcomes);
        let failed = outcomes.clone().filter(|outcome| outcome.failure.is_some()).count();

        let mut sections: Vec<_> = results.iter().map(|(suite, outcomes)| describe(suite, outcomes)).collect();
        sections.push(stage.coverage.describe(suites.iter().map(|suite| &suite.plan), &manifests.library));
        sections.push(format!("{} passed, {failed} failed", outcomes.count() - failed));
        match ui::print(sections.join("\n\n")) {
            // A reader that leaves early must not turn failures into a success.
            Err(error) if !ui::is_closed_pipe(&error) => Err(error),
            _ => Ok(if failed == 0 { Exit::Success } else { Exit::Failed }),
        }
    }
}

fn describe(suite: &Suite, outcomes: &[Outcome]) -> String {
    let mut lines = vec![suite.name.clone()];
    for Outcome { case, failure, .. } in outcomes {
        let word = if failure.is_some() { console::style("FAIL").red() } else { console::style("ok  ").green() };
        lines.push(format!("  {word} {}", ui::one_line(case)));
        lines.extend(failure.iter().flat_map(|it| it.lines()).map(|line| format!("     {line}").trim_end().to_owned()));
    }
    lines.join("\n")
}

/// Every value, or the problems of all that failed.
fn all<T>(results: impl IntoIterator<Item = Result<T, Problems>>) -> Result<Vec<T>, Problems> {
    let (mut values, mut problems) = (Vec::new(), Problems::default());
    for result in results {
        problems.absorb(result.map(|value| values.push(value)));
    }
    problems.or(values)
}
