//! WorkflowTests: the real engine, with scripts in place of workers and people, and a clock that jumps.
//!
//! ```text
//! WorkflowTest ── suite ──▶ Case ── rehearsal ──▶ Ending ── expectation ──▶ Outcome
//!                                       └──▶ coverage
//! ```

mod commits;
mod coverage;
mod cues;
mod expectation;
#[doc(hidden)]
pub mod format;
mod rehearsal;
mod script;
#[doc(hidden)]
pub mod selector;
mod suite;

use anyhow::Result;
use remit_engine::Limits;

pub use self::script::leave_outputs;
use self::{rehearsal::Stage, suite::Suite};
use crate::manifest::{Manifests, Problems};

/// How the tests of a set of manifests came out.
pub struct Results {
    /// Each WorkflowTest's name and cases.
    pub suites: Vec<(String, Vec<Outcome>)>,
    /// What no case has reached, as it is printed.
    pub coverage: String,
}

/// How one case came out.
pub struct Outcome {
    /// Its name.
    pub case: String,
    /// `FILE:LINE`.
    pub position: String,
    /// What went wrong, as it is printed.
    pub failure: Option<String>,
}

impl Results {
    /// Runs every test. A case fails once it has taken `max_turns` results, decisions and jumps of the clock.
    pub fn of(manifests: &Manifests, limits: &Limits, max_turns: usize) -> Result<Self> {
        let suites = Suite::read_all(manifests, limits)?;
        let mut stage = Stage::new(limits.clone(), max_turns)?;
        let outcomes = suites.iter().map(|suite| (suite.name.clone(), suite.run(&mut stage))).collect();
        let coverage = stage.coverage.describe(suites.iter().map(|suite| &suite.plan), &manifests.library);
        Ok(Self { suites: outcomes, coverage })
    }

    /// Every case.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.suites.iter().flat_map(|(_, outcomes)| outcomes)
    }
}

/// Every value, or the problems of all that failed.
pub fn all<T>(results: impl IntoIterator<Item = Result<T, Problems>>) -> Result<Vec<T>, Problems> {
    let (mut values, mut problems) = (Vec::new(), Problems::default());
    for result in results {
        problems.absorb(result.map(|value| values.push(value)));
    }
    problems.or(values)
}
