//! One run of one case, in a home of its own, so that it learns nothing from another run and leaves nothing behind.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use remit_api::{
    DecisionSpec, Failure, FailureClass, NodePath, Phase, Usd, WorkflowRun, WorkflowRunSpec, protocol::Assignment,
};
use remit_client::testing::{format::AttemptSpec, leave_outputs, selector::Selector};
use remit_engine::{Library, is_circumstance};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{
    aftermath::Aftermath,
    checks::{Examiner, Finding},
    format::{self, EffectSpec},
    snapshot::{self, Stint},
    suite::{Case, Side, Suite},
};
use crate::{
    local::{Bases, Home, Origin, Request, Screen, Session, StandIn},
    waits,
};

/// The name of every run. Workers can read it, so it tells them neither the side nor the case.
const RUN: &str = "eval";

/// What all runs share.
pub struct Bench<'s> {
    pub suite: &'s Suite,
    /// The user's own, of which only the settings are read.
    pub home: Home,
    /// The folder against which a relative repository resolves.
    pub directory: PathBuf,
    pub keep: Option<PathBuf>,
    pub bases: Bases,
    pub stop: CancellationToken,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub case: usize,
    pub side: Side,
    pub repeat: usize,
}

/// How one run came out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    #[serde(skip)]
    pub slot: Slot,
    pub case: String,
    pub side: Side,
    /// From 1.
    pub repeat: usize,
    pub phase: Phase,
    /// Why it did not stop in the phase that its case names.
    pub incomplete: Option<String>,
    pub checks: Vec<Finding>,
    pub accepted: bool,
    /// Whether the outcome was judged, and is down to the work and not to a machine or a provider.
    pub verified: bool,
    pub milliseconds: u64,
    /// None if any part of it is unknown.
    pub cost_usd: Option<Usd>,
    /// The commit that its workspace began at.
    pub base: Option<String>,
    /// Its `REMIT_HOME`, if that is kept.
    pub home: Option<String>,
    #[serde(skip)]
    pub stints: Vec<Stint>,
}

impl Trial {
    /// The first reason for which it was not accepted.
    pub fn fault(&self) -> Option<String> {
        let failed =
            || self.checks.iter().find_map(|it| Some(format!("{}: {}", it.name, it.failure.as_ref()?.message)));
        self.incomplete.clone().or_else(failed)
    }
}

/// A run where it ended, or where it needed a Decision that its case does not give.
struct Stop {
    run: WorkflowRun,
    took: Duration,
    refusal: Option<String>,
}

impl Bench<'_> {
    /// None if the evaluation was stopped.
    pub async fn run(&self, slot: Slot) -> Result<Option<Trial>> {
        if self.stop.is_cancelled() {
            return Ok(None);
        }
        let Slot { case, side, repeat } = slot;
        let scratch =
            tempfile::Builder::new().prefix("remit-eval-").tempdir().context("cannot make a scratch folder")?;
        let kept = self.keep.as_ref().map(|folder| folder.join(format!("{}-{}-{}", case + 1, side.name(), repeat + 1)));
        let home = self.home.scratch(kept.clone().unwrap_or_else(|| scratch.path().join("home")))?;
        let case = &self.suite.cases[case];

        let screen = self.screen(case, side);
        let session = self.start(&home, case, side, screen.clone()).await?;
        let stop = self.stop.run_until_cancelled(self.attend(&session, case, side)).await;
        let cancelled = self.stop.run_until_cancelled(cancel(&session)).await;
        session.close().await;
        let (Some(stop), Some(())) = (stop.transpose()?, cancelled.transpose()?) else { return Ok(None) };

        let aftermath = Aftermath::read(&home, &stop.run, screen.take_seen()).await?;
        let phase = waits::phase(&stop.run);
        let incomplete = (phase != case.phase).then(|| stop.describe());
        let mut checks = Vec::new();
        if incomplete.is_none() {
            let (variables, stop) = (aftermath.variables(case), &self.stop);
            let examiner =
                Examiner { home: &home, folder: &self.suite.folder, aftermath: &aftermath, side, variables, stop };
            for check in self.suite.common.checks.iter().chain(&case.script.checks) {
                checks.push(examiner.examine(check).await?);
            }
        }
        let failures: Vec<_> = match incomplete {
            Some(_) => aftermath.failures().collect(),
            None => checks.iter().filter_map(|it| it.failure.as_ref()).collect(),
        };
        let accepted = incomplete.is_none() && failures.is_empty();
        let lacks_decision = incomplete.is_some() && !phase.is_finished() && phase != Phase::DeadLettered;
        let verified = !lacks_decision && !failures.into_iter().any(is_circumstance);
        Ok((!self.stop.is_cancelled()).then(|| Trial {
            slot,
            case: case.name.clone(),
            side,
            repeat: repeat + 1,
            phase,
            incomplete,
            checks,
            accepted,
            verified,
            milliseconds: stop.took.as_millis().try_into().unwrap_or(u64::MAX),
            cost_usd: aftermath.cost(),
            base: aftermath.base().map(str::to_owned),
            home: kept.map(|folder| folder.display().to_string()),
            stints: snapshot::stints(&aftermath, phase == case.phase),
        }))
    }

    fn screen(&self, case: &Case, side: Side) -> Arc<Screen> {
        let layers = [&self.suite.common, &case.script].map(|script| {
            let cues = script.effects.iter().filter_map(|cue| Some((cue.selector(side)?.clone(), cue.content.clone())));
            cues.collect::<Vec<_>>()
        });
        Screen::new(self.bases.clone(), move |assignment| {
            let instance = Selector::of(&assignment.attempt.node);
            let written = layers.iter().rev().find_map(|cues| {
                cues.iter().filter(|(it, _)| it.covers(&instance)).max_by_key(|(it, _)| it.precision())
            });
            stand_in(written.map(|(_, spec)| spec.clone()).unwrap_or_default(), assignment)
        })
    }

    async fn start(&self, home: &Home, case: &Case, side: Side, screen: Arc<Screen>) -> Result<Session> {
        let configuration = &self.suite.configurations[side as usize];
        let run = WorkflowRun::new(RUN, WorkflowRunSpec { input: case.input.clone(), ..configuration.run.clone() });
        let (Library { workflows, roles }, directory) = (configuration.library.clone(), self.directory.clone());
        let origin = Origin { workflows, roles, directory, sources: Vec::new(), secret_files: Vec::new() };
        let lock = home.folder(RUN)?.create(run, &origin)?;
        Session::start_behind(Some(screen), home, lock, configuration.secrets.clone()).await
    }

    /// Makes the case's Decisions until the run ends or needs another.
    async fn attend(&self, session: &Session, case: &Case, side: Side) -> Result<Stop> {
        let (start, mut changes) = (Instant::now(), session.changes());
        let (mut made, mut refusal) = (HashSet::<(NodePath, usize)>::new(), None);
        loop {
            let run = changes.borrow_and_update().clone();
            let next = waits::open(&run).find_map(|(node, waiting)| {
                let mut cues = self.decisions_on(&node.name, case, side).into_iter().enumerate();
                let is_unused = |place| !made.contains(&(node.name.clone(), place));
                let (place, cue) =
                    cues.find(|(place, cue)| waiting.actions.contains(&cue.action) && is_unused(*place))?;
                Some((node, place, cue.clone()))
            });
            if let Some((node, place, format::DecisionSpec { action, comment, value, .. })) = next {
                made.insert((node.name.clone(), place));
                let (run, evidence, node) = (RUN.to_owned(), node.evidence_digest, node.name.clone());
                let decision = Box::new(DecisionSpec { run, node, action, comment, value, evidence, stamp: None });
                // Each has its own author, so that several approvals make a quorum.
                let request = Request::Decide { decision, author: format!("eval-{}", place + 1) };
                refusal = session.apply(&request).await.err().map(|error| error.to_string()).or(refusal);
            } else if is_at_rest(&run) {
                return Ok(Stop { run, took: start.elapsed(), refusal });
            } else {
                changes.changed().await?;
            }
        }
    }

    fn decisions_on<'a>(&'a self, node: &NodePath, case: &'a Case, side: Side) -> Vec<&'a format::DecisionSpec> {
        let instance = Selector::of(node);
        let mut layers = [&case.script, &self.suite.common].into_iter().map(|script| {
            let cues = script.decisions.iter().filter(|cue| cue.selector(side).is_some_and(|it| it.covers(&instance)));
            cues.map(|cue| &cue.content).collect::<Vec<_>>()
        });
        layers.find(|cues| !cues.is_empty()).unwrap_or_default()
    }
}

fn is_at_rest(run: &WorkflowRun) -> bool {
    let asks = waits::open(run).any(|(node, _)| waits::is_question(node));
    asks || waits::phase(run).is_finished() || waits::needs_person(run, false)
}

/// Lets a run that stopped short clean up, as its `always` nodes say.
async fn cancel(session: &Session) -> Result<()> {
    let mut changes = session.changes();
    if !waits::phase(&changes.borrow()).is_finished() {
        session.apply(&Request::Cancel).await?;
        let is_over =
            |run: &WorkflowRun| waits::phase(run).is_finished() || (waits::is_observed(run) && is_at_rest(run));
        changes.wait_for(is_over).await?;
    }
    Ok(())
}

/// As `remit test` would script it, with the same defaults.
fn stand_in(EffectSpec { outputs, failure }: EffectSpec, assignment: &Assignment) -> StandIn {
    let spec = AttemptSpec { outputs, failure, ..AttemptSpec::default() };
    match leave_outputs(&spec, assignment) {
        Ok((artifacts, mut contents)) => StandIn {
            outputs: artifacts
                .into_iter()
                .filter_map(|it| contents.remove(&it.name).map(|bytes| (it, bytes)))
                .collect(),
            failure: spec.failure.map(|it| Failure::new(it.class, it.message.as_deref().unwrap_or("as the case says"))),
        },
        Err((field, cause)) => {
            let cause = format!("effects.{}.{field}: {cause}", assignment.attempt.node);
            StandIn { outputs: Vec::new(), failure: Some(Failure::new(FailureClass::Logic, cause)) }
        }
    }
}

impl Stop {
    fn describe(&self) -> String {
        let waiting = waits::open(&self.run).next().map(|(node, waiting)| match (&node.failure, &self.refusal) {
            (_, Some(refusal)) => format!("a Decision was refused: {refusal}"),
            (Some(failure), None) => format!("{} failed: {failure}", node.name),
            (None, None) => format!("{} waits for {}, and the case does not say", node.name, waiting.message),
        });
        let cause = waiting.or_else(|| self.run.status.as_ref()?.message.clone());
        format!("{}{}", waits::phase(&self.run), cause.map(|cause| format!(": {cause}")).unwrap_or_default())
    }
}
