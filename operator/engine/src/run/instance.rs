//! All that a run remembers of one instance of a node.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{
    Artifact, CheckpointStatus, Failure, NodeStatus, Phase, SkipReason,
    protocol::{Allowance, Executor},
};
use serde_json::Value;

use super::{
    checkpoint::Fingerprint,
    facts::Posting,
    question::Inquiry,
    recovery::{Rung, Tries},
};
use crate::kinds::{History, Turn};

#[apply(stored)]
#[derive(Default)]
pub struct Instance {
    pub status: NodeStatus,
    pub stage: Stage,
    /// What its kind is in the middle of.
    pub activity: Option<Activity>,
    pub outputs: BTreeMap<String, Held>,
    /// The nodes that a branch, a supervisor or a fuse chose.
    pub chosen: Vec<String>,
    /// When its `timeout` ends it.
    pub deadline: Option<Timestamp>,
    /// Since when it has asked for a Decision.
    pub opened_at: Option<Timestamp>,
    /// Its `when` has held, and its `with` has been read.
    pub admitted: bool,
    /// It has failed, and its scope must stop.
    pub halts_scope: bool,
    /// What its success can be reused for.
    pub fingerprint: Option<Box<Fingerprint>>,
    pub revision: Option<Revision>,
    pub tries: Option<Tries>,
    /// What was left of the envelope, and too little, for its latest attempt.
    pub starved_on: Option<Allowance>,
    /// The run's commits that it starts from, in Worktree workspaces.
    pub start: Vec<String>,
    /// The commits that it hands on in their place.
    pub made: Option<Vec<String>>,
    /// The commit of the run's branch that it works on.
    pub tip: Option<String>,
    /// What a person who had it tried again has to say.
    pub advice: Option<String>,
    /// For a program, how far its calls are.
    pub history: Option<Box<History>>,
    /// Set if it is a call of a program.
    pub turn: Option<Box<Turn>>,
    pub past: Past,
}

/// Counts that outlast a reset, so that no evidence or key from before it is used again.
#[apply(stored)]
#[derive(Copy, Default)]
pub struct Past {
    /// How often it has asked for a Decision.
    pub openings: u32,
    /// How often a revision has sent it back after it began.
    pub revised: u32,
    /// How often it has sent work back.
    pub revisions_asked: u32,
    /// Whether it has ever been reset after it began.
    pub reset: bool,
}

/// ```text
/// Dormant → Pending → Active → Finished
///             ▲         │ ▲        ▲
///             │         ▼ └─────┐  │
///             │     Unwinding ──┼──┤
///             │         ▼       │  │
///             └──── Recovering, Backoff, Helped, DeadLetter
/// ```
#[apply(stored)]
#[derive(Default)]
pub enum Stage {
    /// Not part of the run: never reached, or reset and not reached again.
    #[default]
    Dormant,
    /// Waits for its needs.
    Pending,
    /// In the hands of its kind.
    Active,
    /// Has failed, and stops what runs inside it.
    Unwinding(Setback),
    /// Waits for the envelope to allow a step of recovery.
    Recovering(Setback, Rung),
    Backoff(Timestamp),
    /// A repair role or a supervisor works on its failure.
    Helped(Setback, Rung),
    DeadLetter(Setback),
    Finished,
}

/// A failure on its way through recovery.
#[apply(stored)]
pub struct Setback {
    pub failure: Failure,
    /// A node in this loop said `Fail`, which a dead letter here would overrule.
    pub from_body: bool,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self { failure, from_body: false }
    }
}

#[apply(stored)]
pub enum Activity {
    Attempt(Live),
    Recalling,
    Loop(Cursor),
    Subworkflow,
    /// A program waits for its calls.
    Calls,
    Timer(Timestamp),
    Asking(Panel),
    /// People are to take its work over, by this time.
    HandedOver(Option<Timestamp>),
    Watching,
    Collecting,
}

/// An attempt that has started and not ended. Its number is the instance's count of attempts.
#[apply(stored)]
pub struct Live {
    pub allowance: Allowance,
    /// When it stops waiting for an executor or, once it has one, when that came.
    pub start_by: Timestamp,
    /// It waits for a session of its provider, which other runs may hold for long.
    pub queued: bool,
    /// Its workflow has set `start_by`, which a wait for a session therefore does not put off.
    pub is_urgent: bool,
    pub holder: Option<Executor>,
    /// Why no executor holds it yet.
    pub stall: Option<String>,
    pub may_ask: bool,
    pub inquiry: Option<Box<Inquiry>>,
    pub posting: Arc<Posting>,
}

/// How far a loop is. Iterations before `next` that are in neither set have ended.
#[apply(stored)]
#[derive(Default)]
pub struct Cursor {
    pub next: u32,
    pub total: u32,
    pub running: BTreeSet<u32>,
    /// Iterations that wait on dead letters, and have given up their place.
    pub parked: BTreeSet<u32>,
}

/// The people who are being asked.
#[apply(stored)]
#[derive(Default)]
pub struct Panel {
    /// How many escalations there have been.
    pub level: usize,
    pub deadline: Option<Timestamp>,
    pub approved: BTreeSet<String>,
}

/// An output's value, or where to fetch it.
#[apply(stored)]
pub enum Held {
    Inline(Value),
    Stored(Artifact),
}

#[apply(stored)]
#[derive(Default)]
pub struct Revision {
    pub count: u32,
    pub comment: String,
    pub by: String,
}

impl Instance {
    pub fn is_finished(&self) -> bool {
        self.stage == Stage::Finished
    }

    pub fn has_succeeded(&self) -> bool {
        self.is_finished() && self.status.phase == Phase::Succeeded
    }

    pub fn was_not_chosen(&self) -> bool {
        self.status.skip_reason == Some(SkipReason::NotChosen)
    }

    pub fn live(&self) -> Option<&Live> {
        match &self.activity {
            Some(Activity::Attempt(live)) => Some(live),
            _ => None,
        }
    }

    /// Drops the result of its latest try.
    pub fn clear_result(&mut self) {
        self.outputs.clear();
        self.chosen.clear();
        self.fingerprint = None;
        self.status.verdict = None;
        self.status.criteria.clear();
        self.status.artifacts.clear();
        self.status.receipt = None;
        self.status.kept.clear();
        (self.made, self.status.commit, self.status.changed_files) = (None, None, None);
    }

    /// Takes it out of the run, but for what it has used and who has decided on it.
    pub fn reset(&mut self) {
        let NodeStatus { name, attempts, decisions, tokens, cost_usd, cost_basis, checkpoint, .. } =
            std::mem::take(&mut self.status);
        let withdrawn = || CheckpointStatus {
            reused: false,
            message: "its earlier result was reused, and then withdrawn".to_owned(),
        };
        let checkpoint = checkpoint.map(|it| if it.reused { withdrawn() } else { it });
        let (phase, skip_reason) = (Phase::Skipped, Some(SkipReason::RunEnded));
        let status = NodeStatus {
            name,
            phase,
            skip_reason,
            attempts,
            decisions,
            tokens,
            cost_usd,
            cost_basis,
            checkpoint,
            ..NodeStatus::default()
        };
        *self = Self { status, past: Past { reset: self.past.reset || self.admitted, ..self.past }, ..Self::default() };
    }
}
