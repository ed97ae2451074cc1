//! Runs a native agent: a program with a tool loop of its own.
//!
//! The runner sets a [`Stage`] around it: a sandbox, a metering proxy that holds the key, and a server of tools. An
//! [`Adapter`] knows only how to start one such program there, and how to read what it says. [`Agent::of`] lists them.

mod acp;
mod antigravity;
mod claude;
mod codex;
mod conversation;
mod event;
mod foreign;
mod guidance;
mod login;
mod stage;
mod stream;

use std::{collections::BTreeSet, ffi::OsString, path::Path, sync::Arc};

use futures::future::BoxFuture;
use remit_api::{
    Failure, FailureClass, Tool, WorkerKind,
    protocol::{AgentWork, Spend, Work},
};

use self::{login::Login, stage::Stage};
use crate::{Gateway, artifacts::inputs, job::Job, tools::Toolbox};

/// Every agent has these built in, or the runner can serve them to it.
const TOOLS: [Tool; 6] = [Tool::Read, Tool::Edit, Tool::Shell, Tool::Search, Tool::Fetch, Tool::Ask];

/// One kind of agent.
trait Adapter: Sized + Send + 'static {
    /// Its program, unless the worker names another. `None` if the worker must.
    const PROGRAM: Option<&str>;
    /// The folders of a repository from which it loads what can run. They are in quarantine until they are trusted.
    const CONFIG_FOLDERS: &[&str];

    /// The tools that the runner must serve in place of the agent's own. Fails if it cannot be held to `permitted`.
    fn stand_ins(permitted: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure>;

    /// The subscription login of the user whose home this is.
    fn login(_home: &Path) -> Result<Login, Failure> {
        Err(Failure::new(FailureClass::Permission, "this agent cannot use the machine's login"))
    }

    /// Writes its configuration. This is the last moment at which the agent cannot have left links in its home.
    fn open(stage: &Stage<'_>) -> impl Future<Output = Result<Self, Failure>> + Send;

    /// Its last words on `prompt`, which continues the conversation so far. It must end when [`Stage::ended`] does.
    fn answer(&mut self, stage: &Stage<'_>, prompt: &str) -> impl Future<Output = Result<String, Failure>> + Send;

    /// Ends what still runs, and gives what the agent says that it used.
    fn close(self, stage: &Stage<'_>) -> impl Future<Output = Spend> + Send;
}

/// An [`Adapter`], as a value.
struct Agent {
    program: Option<&'static str>,
    config_folders: &'static [&'static str],
    stand_ins: fn(&BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure>,
    login: fn(&Path) -> Result<Login, Failure>,
    converse: Conversation,
}

type Conversation = for<'a> fn(&'a Stage<'a>, String, &'a mut Spend) -> BoxFuture<'a, Result<(), Failure>>;

impl Agent {
    fn of(kind: WorkerKind) -> Option<Self> {
        Some(match kind {
            WorkerKind::ClaudeCode => Self::adapted_by::<claude::Claude>(),
            WorkerKind::Codex => Self::adapted_by::<codex::Codex>(),
            WorkerKind::Antigravity => Self::adapted_by::<antigravity::Antigravity>(),
            WorkerKind::Acp => Self::adapted_by::<acp::Acp>(),
            WorkerKind::Command | WorkerKind::Model => return None,
        })
    }

    fn adapted_by<A: Adapter>() -> Self {
        Self {
            program: A::PROGRAM,
            config_folders: A::CONFIG_FOLDERS,
            stand_ins: A::stand_ins,
            login: A::login,
            converse: |stage, prompt, spend| Box::pin(conversation::hold::<A>(stage, prompt, spend)),
        }
    }
}

/// The agents that have a program of their own.
pub fn programs() -> impl Iterator<Item = (WorkerKind, &'static str)> {
    WorkerKind::natives().filter_map(|kind| Some((kind, Agent::of(kind)?.program?)))
}

/// The [`Adapter::CONFIG_FOLDERS`] of all agents, since a command of one can start another.
pub fn config_folders() -> BTreeSet<&'static str> {
    WorkerKind::natives().filter_map(Agent::of).flat_map(|agent| agent.config_folders).copied().collect()
}

/// The built-in tools that this agent has here, permitted or not. `None` if that cannot be checked.
pub fn offers(job: &Job, work: &AgentWork) -> Option<BTreeSet<Tool>> {
    let found = stage::locate(job, work, Agent::of(work.kind)?.program);
    Some(found.map(|_| TOOLS.into()).unwrap_or_default())
}

/// The access token that the work borrows from the machine's login, if it does. It is a secret like any other.
pub fn login_token(work: &Work, env: &[(OsString, OsString)]) -> Option<String> {
    let Work::Agent(AgentWork { kind, login: true, .. }) = work else { return None };
    Some((Agent::of(*kind)?.login)(login::home(env)).ok()?.token)
}

/// `trusted` says whether the repository's own agent configuration may be loaded.
pub async fn run(
    job: &Arc<Job>,
    work: &AgentWork,
    toolbox: &Arc<Toolbox>,
    trusted: bool,
    gateway: &impl Gateway,
    spend: &mut Spend,
) -> Result<(), Failure> {
    let unknown = || Failure::new(FailureClass::Logic, format!("this runner has no adapter for {}", work.kind));
    let agent = Agent::of(work.kind).ok_or_else(unknown)?;
    let stage = job.until_halted(Stage::set(&agent, job, work, toolbox, trusted)).await?;
    let input = job.until_halted(inputs::with_paths(job, gateway)).await?;
    let prompt = conversation::opening(&stage, &input).await?;
    (agent.converse)(&stage, prompt, spend).await
}
