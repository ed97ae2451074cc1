//! What runs leave for a role's memory, and requests to list or forget it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use macro_rules_attribute::apply;

use crate::{Digest, FailureClass, NodePath, Phase, RunReason};

/// What one finished run has left of one role's work.
#[apply(record)]
pub struct Episode {
    /// The run's name.
    pub run: String,
    /// The run's UID.
    pub uid: String,
    /// The Workflow, or the AgentRole if that ran alone.
    pub workflow: String,
    /// The AgentRole.
    pub role: String,
    /// When the run ended.
    pub finished_at: Timestamp,
    /// Succeeded only if both the role's work and the run did; otherwise Failed or Cancelled.
    pub outcome: Phase,
    /// Why the run did not succeed.
    pub reason: Option<RunReason>,
    /// The workflow's verdict.
    pub verdict: Option<String>,
    /// The digest of the inputs in the role's `memory.same`.
    pub same: Option<Digest>,
    /// The inputs in the role's `memory.about`, cut short.
    pub about: BTreeMap<String, String>,
    /// What was decided.
    pub decisions: Vec<EpisodeDecision>,
    /// What went wrong.
    pub failures: Vec<EpisodeFailure>,
}

/// One thing that was decided in a run.
#[apply(record)]
pub struct EpisodeDecision {
    /// Where.
    pub node: NodePath,
    /// Who decided.
    pub by: Decider,
    /// The action, move or verdict.
    pub choice: String,
    /// The comment or reason, cut short.
    pub why: Option<String>,
}

/// Who has made a decision. An episode names no person.
#[apply(keywords)]
pub enum Decider {
    /// A person, by a Decision.
    Person,
    /// A supervisor, by a move.
    Supervisor,
    /// The role that the episode is of, by its verdict.
    ThisRole,
    /// Another node, by its verdict.
    OtherNode,
}

/// One failure in a run.
#[apply(record)]
pub struct EpisodeFailure {
    /// Where.
    pub node: NodePath,
    /// Its kind.
    pub class: FailureClass,
    /// Its cause, cut short.
    pub message: String,
    /// Whether a later attempt of the node succeeded.
    pub recovered: bool,
}

/// A request to list episodes, or to forget them.
#[apply(record)]
#[derive(Default)]
pub struct MemoryRequest {
    /// Only those of this AgentRole.
    pub role: Option<String>,
    /// Only those of this run, as `NAME` or as `NAME@UID` with the start of its UID.
    pub run: Option<String>,
    /// Forget them, which takes the verb `delete` on `agentroles/memory`. To list them takes `get`.
    pub forget: bool,
}

impl MemoryRequest {
    /// Whether it is about the run with this name and UID.
    pub fn covers(&self, name: &str, uid: &str) -> bool {
        let wanted = self.run.as_deref().map(|run| run.split_once('@').unwrap_or((run, "")));
        wanted.is_none_or(|(wanted, start)| wanted == name && uid.starts_with(start))
    }
}

/// The answer to a [`MemoryRequest`].
#[apply(record)]
#[derive(Default)]
pub struct MemoryAnswer {
    /// Those that were to be listed, oldest first.
    pub episodes: Vec<Episode>,
    /// How many older ones are left out of the list.
    pub omitted: usize,
    /// How many runs have been forgotten.
    pub forgotten: usize,
}
