//! What every node has, whatever its kind.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{
    Agent, Approval, Branch, Collect, Delay, Effect, Fuse, Join, Loop, Program, Prompt, Subworkflow, Supervisor, Task,
    Wait,
};
use crate::{Duration, OnFailure, Placement, Recovery};

/// One step. It has exactly one kind, from `task` to `program`.
#[apply(record)]
#[derive(Default)]
pub struct Node {
    /// Its name, unique in the workflow: a letter, then letters, digits, `-` and `_`.
    pub name: String,
    /// The nodes of its scope that must end first. Default: the node before it, or the branch that targets it.
    pub needs: Option<Vec<String>>,
    /// It needs nothing.
    pub independent: bool,
    /// The loop whose body it belongs to, or the program that may call it.
    pub inside: Option<String>,
    /// CEL. If false, the node is Skipped and what follows still runs.
    pub when: Option<String>,
    /// Name to CEL: the only data that the node receives, at most 4 MiB.
    pub with: BTreeMap<String, String>,
    /// What happens when it has failed. Default DeadLetter; a loop's body inherits the loop's.
    pub on_failure: Option<OnFailure>,
    /// How to recover, by failure class. By default Environment is retried twice.
    pub recovery: Vec<Recovery>,
    /// It cannot be skipped, has no `when`, and a run cannot replace its worker.
    pub required: bool,
    /// Clean-up: it runs even when the run fails.
    pub always: bool,
    /// The longest that one attempt, loop, subworkflow or wait may take.
    pub timeout: Option<Duration>,
    /// Where its attempts run. Default: as for the loop or the workflow that it is in.
    pub placement: Option<Placement>,
    /// Reuse the result of an earlier run in this namespace with the same role, contract, input and worker.
    pub reuse: Option<Reuse>,

    /// Runs a command under an output contract.
    pub task: Option<Task>,
    /// One bounded agent call, with an inline prompt and contract.
    pub prompt: Option<Prompt>,
    /// Runs an AgentRole.
    pub agent: Option<Agent>,
    /// Chooses which nodes run next.
    pub branch: Option<Branch>,
    /// Repeats the nodes that are `inside` it.
    #[serde(rename = "loop")]
    pub repeat: Option<Loop>,
    /// Waits for all, any or a quorum of its needs.
    pub join: Option<Join>,
    /// Makes one result from those of its needs.
    pub fuse: Option<Fuse>,
    /// People decide.
    pub approval: Option<Approval>,
    /// A role decides, among the moves granted here.
    pub supervisor: Option<Supervisor>,
    /// Runs another Workflow as part of this run, with `with` as its input.
    pub subworkflow: Option<Subworkflow>,
    /// A durable timer.
    pub delay: Option<Delay>,
    /// Waits for a signal, an event, or a Kubernetes object's state.
    pub wait: Option<Wait>,
    /// Gathers logs and events into a file.
    pub collect: Option<Collect>,
    /// An outward action, done at least once.
    pub effect: Option<Effect>,
    /// Your own code, which calls the nodes that are `inside` it.
    pub program: Option<Program>,
}

/// Reuse of a result across runs.
#[apply(record)]
pub struct Reuse {
    /// The age past which a result is made again.
    pub max_age: Duration,
}
