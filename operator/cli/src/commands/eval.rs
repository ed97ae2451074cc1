//! `remit eval`: real workers on two configurations, with the case's word in place of effects and people.
//!
//! ```text
//! WorkflowEval ── suite ──▶ Case ── trial ──▶ Aftermath ── checks ──▶ Trial ── measures, stats ──▶ Report ──▶ text, page
//!                                                                       └──▶ snapshot
//! ```

mod aftermath;
mod checks;
pub(super) mod format;
mod measures;
mod page;
mod plots;
mod report;
mod snapshot;
mod stats;
mod suite;
mod text;
mod trial;

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs,
    future::ready,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use self::{
    measures::Verdict,
    report::{Lost, Report},
    suite::{Side, Suite},
    trial::{Bench, Slot, Trial},
};
use crate::{
    Exit,
    local::{self, Bases, Home},
    ui::{self, Format, FormatArgs, signals::Signals},
};

#[derive(clap::Args)]
pub struct Eval {
    /// A file with one WorkflowEval
    file: PathBuf,
    /// How many runs go on at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// Also exit with 1 if there are too few cases to tell
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: FormatArgs,
    /// Also write the report there, as a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write each worker's verified results there, as a snapshot for routing
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Keep each run's state and logs in this new folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

impl Eval {
    pub async fn execute(self) -> Result<Exit> {
        let home = Home::locate()?;
        let suite = Suite::read(&self.file, &home.settings()?.limits)?;
        // Found out now, and not once the runs are paid for.
        self.html.iter().chain(&self.snapshot).try_for_each(|path| check_writable(path))?;
        if let Some(folder) = &self.keep {
            fs::create_dir(folder).with_context(|| format!("--keep: cannot create {}", folder.display()))?;
        }
        let started_at = Timestamp::now();
        let (trials, lost) = self.run_all(&suite, home).await?;
        let report = Report::new(&suite, started_at, trials, lost);

        let printed = match self.output.format {
            Format::Text => ui::print(text::render(&report)),
            Format::Json => ui::print_json(&report),
        };
        if let Some(path) = &self.html {
            write(path, &page::render(&report))?;
        }
        // That nothing worked says more of the setup than of any worker.
        if let Some(path) = self.snapshot.as_ref().filter(|_| report.verdict != Verdict::NothingAccepted) {
            write(path, &format!("{:#}\n", serde_json::json!(snapshot::take(&report))))?;
        }
        match (printed, report.verdict) {
            // A reader that leaves early must not turn a regression into a success.
            (Err(error), _) if !ui::is_closed_pipe(&error) => Err(error),
            (_, Verdict::NothingAccepted) => Ok(Exit::Invalid),
            (_, Verdict::Regression) => Ok(Exit::Failed),
            _ if !report.lost.is_empty() => Ok(Exit::Invalid),
            (_, Verdict::TooFewCases) if self.strict => Ok(Exit::Failed),
            (_, Verdict::TooFewCases | Verdict::NoRegression) => Ok(Exit::Success),
        }
    }

    /// An error of Remit's own loses its case on both sides, so that it counts against neither.
    async fn run_all(&self, suite: &Suite, home: Home) -> Result<(Vec<Trial>, Vec<Lost>)> {
        let (stop, mut signals, directory) = (CancellationToken::new(), Signals::listen()?, local::current_folder()?);
        let keep = self.keep.as_ref().map(|folder| directory.join(folder));
        let bench = &Bench { suite, home, directory, keep, bases: Bases::default(), stop: stop.clone() };
        let (slots, lost) = (schedule(suite), RefCell::new(BTreeMap::new()));
        let total = slots.len();
        let wanted = stream::iter(slots).filter(|slot| ready(!lost.borrow().contains_key(&slot.case)));
        let outcomes = wanted.map(|slot| async move { (slot, Box::pin(bench.run(slot)).await) });
        let trials = outcomes.buffer_unordered(self.jobs.into()).enumerate().filter_map(|(done, (slot, outcome))| {
            match &outcome {
                Ok(trial) => trial.iter().for_each(|trial| ui::note(text::progress(done + 1, total, trial))),
                Err(error) => {
                    let case = Lost { case: suite.cases[slot.case].name.clone(), error: format!("{error:#}") };
                    ui::note(format_args!("error: {}", text::loss(&case)));
                    lost.borrow_mut().entry(slot.case).or_insert(case);
                }
            }
            ready(outcome.ok().flatten())
        });
        // All are awaited, also after an interrupt, so that each stops its processes and removes its folder.
        let interrupt = async {
            signals.next().await;
            stop.cancel();
            std::future::pending::<std::convert::Infallible>().await
        };
        let mut trials: Vec<_> = tokio::select! {
            trials = trials.collect() => trials,
            never = interrupt => match never {},
        };
        ensure!(!stop.is_cancelled(), "the evaluation was interrupted, and has no result");
        let lost = lost.take();
        trials.retain(|trial| !lost.contains_key(&trial.slot.case));
        ensure!(!trials.is_empty(), "every case is lost, so the evaluation has no result");
        Ok((trials, lost.into_values().collect()))
    }
}

/// The two sides run each case back to back and take turns to go first, so that drift and warm caches favour neither.
fn schedule(suite: &Suite) -> Vec<Slot> {
    let pair = |repeat: usize, case: usize| {
        let mut sides = Side::BOTH;
        sides.rotate_left((repeat + case) % 2);
        sides.map(|side| Slot { case, side, repeat })
    };
    (0..suite.repeats).flat_map(|repeat| (0..suite.cases.len()).flat_map(move |case| pair(repeat, case))).collect()
}

fn check_writable(path: &Path) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    ensure!(!path.is_dir(), "{}: it is a folder", failed());
    let absolute = std::path::absolute(path).with_context(failed)?;
    tempfile::tempfile_in(absolute.parent().unwrap_or(&absolute)).map(drop).with_context(failed)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
