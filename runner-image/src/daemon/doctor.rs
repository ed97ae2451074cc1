//! Says what keeps the machine from doing work, and how to put it right.

use std::{fmt::Display, os::unix::fs::PermissionsExt as _};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use remit_api::WorkerKind;

use super::{
    Runner,
    link::{Link, Revoked},
    pairing::Pairing,
    policy::Policy,
    state::State,
    survey::{Survey, version_of},
};
use crate::workers::agent::programs;

const TOLERABLE_SKEW: SignedDuration = SignedDuration::from_mins(1);

/// The outcome of one check.
#[derive(Debug)]
pub struct Finding {
    /// What was checked, in a word.
    pub subject: &'static str,
    /// How it stands.
    pub health: Health,
    /// What was found.
    pub detail: String,
    /// What to do, unless `detail` says so or nothing is wrong.
    pub remedy: Option<String>,
}

/// How something stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// Nothing is wrong.
    Good,
    /// Work can be done, but perhaps not all, or not now.
    Doubtful,
    /// It cannot.
    Bad,
}

#[derive(Default)]
struct Report(Vec<Finding>);

pub async fn examine(runner: &Runner) -> Vec<Finding> {
    let (state, mut report, mut policy) = (&runner.state, Report::default(), Policy::default());
    match Pairing::read(state).and_then(|pairing| Ok((pairing.link()?, pairing))) {
        Ok((link, Pairing { url, binding, .. })) => {
            report.good("pairing", format!("{}/{} at {url}", binding.namespace, binding.name));
            report.gateway(state, &link).await;
            report.daemon(runner).await;
            policy = report.policy(state);
        }
        Err(error) => report.add("pairing", Health::Bad, error, None),
    }
    report.machine(&policy).await;
    report.0
}

/// Whether this machine has what workers need, paired or not.
pub async fn examine_machine() -> Vec<Finding> {
    let (survey, mut report) = (Survey::take().await, Report::default());
    match &survey.isolation {
        Some(isolation) => report.good("isolation", isolation),
        None => report.doubt(
            "isolation",
            "none, so an agent runs only if its role sets permissions.unconfined",
            "use Linux 6.7 or later with Landlock on",
        ),
    }
    if survey.agents.is_empty() && survey.broken.is_empty() {
        let sought = programs().map(|(_, program)| program).collect::<Vec<_>>().join(", ");
        report.doubt("agents", format!("none of {sought} is on PATH"), "install one, if a role has it as its worker");
    }
    report.programs(&survey).await;
    report.0
}

impl Report {
    async fn gateway(&mut self, state: &State, link: &Link) {
        let hello = match link.greet().await {
            Ok(hello) => hello,
            Err(error) => {
                let remedy = "check that the gateway is exposed at that URL, and HTTPS_PROXY and NO_PROXY here";
                let is_unreachable = error.to_string().starts_with("cannot reach");
                return self.add("gateway", Health::Bad, error, is_unreachable.then_some(remedy));
            }
        };
        self.good("gateway", format!("remit {}, with the right fingerprint", hello.release));
        let skew = hello.time.duration_since(Timestamp::now()).abs();
        if skew > TOLERABLE_SKEW {
            let detail = format!("it is {} minutes off the gateway's, and so are the times in logs", skew.as_mins());
            self.doubt("clock", detail, "set this machine's clock");
        }
        match try_key(state, link).await {
            Ok(()) => self.good("key", "the gateway accepts it"),
            Err(error) => self.add("key", Health::Bad, Revoked::by(&error).map_or(error, Into::into), None),
        }
    }

    async fn daemon(&mut self, runner: &Runner) {
        let (state, held) = (&runner.state, runner.held().unwrap_or_default());
        match state.has_daemon().await {
            Ok(true) => self.good("daemon", format!("running; attempts held: {held}")),
            Ok(false) => {
                let remedy = "start it with `remit runner run`, or see `remit runner service`";
                self.doubt("daemon", format!("not running; results waiting: {held}"), remedy);
            }
            Err(error) => self.add("daemon", Health::Bad, error, None),
        }
        if state.draining().exists() {
            self.doubt("daemon", "it is draining, and takes nothing new", "see `remit runner drain --help`");
        }
        if state.folder().metadata().is_ok_and(|it| it.permissions().mode() & 0o077 != 0) {
            let folder = state.folder().display();
            self.doubt("state", format!("other users can enter {folder}"), &format!("run `chmod 700 {folder}`"));
        }
    }

    fn policy(&mut self, state: &State) -> Policy {
        let edit = format!("edit {}", state.policy().display());
        let policy = match Policy::read(state) {
            Ok(policy) => policy,
            Err(error) => {
                self.add("policy", Health::Bad, error, Some("until that is put right, it grants nothing"));
                return Policy::default();
            }
        };
        let grants = policy.grants();
        if policy.capacity() == 0 || grants.workflows.is_empty() || grants.workers.is_empty() && !grants.effects {
            self.doubt("policy", "it allows no work: see `capacity`, `workflows` and `workers`", &edit);
        } else {
            self.good("policy", state.policy().display());
        }
        for (name, path) in policy.folders.iter().filter(|(_, path)| !path.is_dir()) {
            self.doubt("folders", format!("{name}: {} is not a folder", path.display()), &edit);
        }
        for (name, error) in policy.origins().filter_map(|(name, origin)| Some((name, origin.value().err()?))) {
            self.doubt("secrets", format!("{name}: {error:#}"), "the daemon needs it where it runs");
        }
        policy
    }

    async fn machine(&mut self, policy: &Policy) {
        let (survey, grants) = (Survey::take().await, policy.grants());
        match &survey.isolation {
            Some(isolation) => self.good("isolation", isolation),
            None => self.doubt(
                "isolation",
                "none, so any program that a workflow starts could read the machine's key",
                "use Linux 6.7 or later with Landlock on, or accept that with `unconfined: true` in the policy",
            ),
        }
        let is_there = |kind: WorkerKind| {
            survey.agents.iter().any(|it| it.kind == kind) || survey.broken.iter().any(|it| it.0 == kind)
        };
        for (kind, program) in programs().filter(|it| grants.workers.contains(&it.0) && !is_there(it.0)) {
            self.doubt("agents", format!("the policy allows {kind}, and `{program}` is not on PATH"), "install it");
        }
        self.programs(&survey).await;
    }

    async fn programs(&mut self, survey: &Survey) {
        for agent in &survey.agents {
            self.good("agents", format!("{} {}", agent.kind, agent.version));
        }
        for (kind, error) in &survey.broken {
            self.doubt("agents", format!("{kind}: {error:#}"), "install it again");
        }
        match version_of("git").await {
            Ok(Some(version)) => self.good("git", version),
            _ => self.doubt("git", "it does not run, and checkouts need it", "install git"),
        }
    }

    fn good(&mut self, subject: &'static str, detail: impl Display) {
        self.add(subject, Health::Good, detail, None);
    }

    fn doubt(&mut self, subject: &'static str, detail: impl Display, remedy: &str) {
        self.add(subject, Health::Doubtful, detail, Some(remedy));
    }

    fn add(&mut self, subject: &'static str, health: Health, detail: impl Display, remedy: Option<&str>) {
        self.0.push(Finding { subject, health, detail: format!("{detail:#}"), remedy: remedy.map(str::to_owned) });
    }
}

/// Replacing the key with itself changes nothing, where a claim would pass for a sign of life.
async fn try_key(state: &State, link: &Link) -> Result<()> {
    Pairing::rotate(state, link, Pairing::is_rotating).await?;
    let _lock = state.lock_pairing().await?;
    let pairing = Pairing::read(state)?;
    let key = pairing.key()?;
    link.replace_key(&pairing.binding, &key, &key).await
}
