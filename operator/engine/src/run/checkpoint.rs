//! Reuse of finished work: by a retry of its run or, where a node opts in, by any run of the namespace.

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{
    CheckpointStatus, Digest, Duration, NodePath, Phase, WaitReason,
    protocol::{AgentWork, Allowance, Assignment, ModelWork, Policy, Work},
};

use super::{
    Action, Activity, Arrival, Instance, Progress, Setback, Site, State,
    attempt::{self, Assignee, Job},
    recovery::Rung,
    slot::waiting,
};
use crate::kinds::Likeness;

/// All that a result depends on.
#[apply(stored)]
pub struct Fingerprint {
    role: Digest,
    contract: Digest,
    input: Digest,
    worker: Digest,
    workspace: Digest,
    /// The run's own commits that it starts from.
    heads: Vec<String>,
    /// Unset for a command with no limits.
    permissions: Option<Digest>,
    /// The Runners that it is placed on. The same folder or command may be something else on another machine.
    runner: Option<Digest>,
}

impl Fingerprint {
    fn of(site: &Site, job: &Job) -> Self {
        let worker = match &job.work {
            Work::Model(work) => Digest::of_json(&ModelWork { price: None, ..work.clone() }),
            Work::Agent(work) => {
                Digest::of_json(&AgentWork { model: ModelWork { price: None, ..work.model.clone() }, ..work.clone() })
            }
            work => Digest::of_json(work),
        };
        let checkout = job.checkout.as_ref();
        let (writable, trusted) = checkout.map(|it| (it.writable.as_ref(), &it.trusted_config[..])).unwrap_or_default();
        let unlimited = Policy::default();
        let policy = if job.pool.is_some() { &unlimited } else { &job.policy };
        let is_plain = *policy == unlimited && writable.is_none() && trusted.is_empty();
        Self {
            role: Digest::of_json(&job.prompt),
            contract: Digest::of_json(&job.contract),
            input: Digest::of_json(&site.input_with_episodes()),
            worker: job.pool.unwrap_or(worker),
            workspace: Digest::of_json(&checkout.map(|it| (&it.repository, &it.commit))),
            heads: checkout.iter().flat_map(|it| &it.heads).map(|head| head.commit.clone()).collect(),
            permissions: (!is_plain).then(|| Digest::of_json(&(policy, writable, trusted))),
            runner: site.placement().runner.as_ref().map(Digest::of_json),
        }
    }

    fn difference(&self, earlier: &Self) -> Option<String> {
        let parts = [
            ("contract", self.contract == earlier.contract),
            ("role", self.role == earlier.role),
            ("input", self.input == earlier.input),
            ("worker", self.worker == earlier.worker),
            ("workspace's commit", (self.workspace, &self.heads) == (earlier.workspace, &earlier.heads)),
            ("set of permissions", self.permissions == earlier.permissions),
            ("placement", self.runner == earlier.runner),
        ];
        parts.iter().find(|(_, same)| !same).map(|(part, _)| format!("its {part} has changed"))
    }
}

/// A success that another run may reuse.
#[apply(stored)]
pub struct Checkpoint {
    fingerprint: Fingerprint,
    receipt: Digest,
    run_uid: String,
    made_at: Timestamp,
}

impl Checkpoint {
    /// The digest of its receipt.
    pub fn receipt(&self) -> Digest {
        self.receipt
    }
}

/// A request for an earlier result. The engine judges which may count; the driver fetches and verifies them.
#[derive(Clone, Debug, PartialEq)]
pub struct Recall {
    /// What would be started if there is none.
    pub assignment: Assignment,
    /// The journal of the run that this one retries, to look in first.
    pub journal: Option<Digest>,
    /// The key under which other runs leave their results, if the node opts in.
    pub key: Option<Digest>,
    fingerprint: Fingerprint,
    max_age: Duration,
    /// For a call of a program, that program and what the call is known by.
    call: Option<(NodePath, Likeness)>,
}

impl Recall {
    /// The receipt of the same instance in the run that this one retries, or why it does not count.
    pub fn in_earlier_run(&self, earlier: &State) -> Result<Digest, String> {
        let node = &self.assignment.attempt.node;
        let instance = self.counterpart(earlier);
        let result =
            instance.and_then(|it| it.fingerprint.as_ref().zip(it.status.receipt).filter(|_| it.has_succeeded()));
        let (fingerprint, receipt) =
            result.ok_or_else(|| match instance.map_or(Phase::Skipped, |it| it.status.phase) {
                Phase::Skipped => format!("it did not run in {}", earlier.run().name),
                Phase::Succeeded => format!("a person gave its result in {}", earlier.run().name),
                phase => format!("it ended {phase} in {}", earlier.run().name),
            })?;
        // What a repair has done elsewhere may have to be done again.
        if node.split_helper().1.is_some() && instance.is_some_and(|it| it.status.commit.is_none()) {
            return Err(format!("it made no commit in {}", earlier.run().name));
        }
        self.fingerprint.difference(fingerprint).map_or(Ok(receipt), Err)
    }

    fn counterpart<'e>(&self, earlier: &'e State) -> Option<&'e Instance> {
        let Some((program, likeness)) = &self.call else {
            return earlier.sum.instances.get(&self.assignment.attempt.node);
        };
        let near =
            earlier.sum.instances.range(program..).take_while(|(path, _)| path.as_str().starts_with(program.as_str()));
        near.map(|(_, it)| it).filter(|it| it.likeness() == Some(*likeness)).max_by_key(|it| it.has_succeeded())
    }

    /// The receipt of what another run has left under [`Self::key`], or why it does not count.
    pub fn in_checkpoint(&self, checkpoint: Option<&Checkpoint>, now: Timestamp) -> Result<Digest, String> {
        if self.assignment.checkout.as_ref().is_some_and(|checkout| checkout.commit.is_none()) {
            return Err(
                "no node of this run has seen its workspace's commit yet, and `ref` is not a commit id".to_owned()
            );
        }
        // Equal iterations of one loop are meant as separate tries.
        let checkpoint = checkpoint.filter(|it| it.run_uid != self.assignment.attempt.run.uid);
        let checkpoint = checkpoint.ok_or("no other run has a result for the same role, contract, input and worker")?;
        if self.max_age.after(checkpoint.made_at) < now {
            return Err(format!("the latest result is older than {}", self.max_age));
        }
        self.fingerprint.difference(&checkpoint.fingerprint).map_or(Ok(checkpoint.receipt), Err)
    }
}

impl Site<'_, '_> {
    /// Looks for an earlier result before the first attempt. `None` means that the work must be done.
    pub(super) fn recall(&mut self, assignee: &dyn Assignee) -> Result<Option<Progress>, Setback> {
        let (header, instance) = (self.slot.draft.header, self.slot.get());
        let (node, purpose) = self.slot.path.split_helper();
        let retry = header.retry.as_ref().filter(|_| purpose.is_none_or(|it| it == Rung::Repair.purpose()));
        let is_first = instance.status.checkpoint.is_none() && instance.status.attempts == 0 && !instance.past.reset;
        // A program is always replayed, and it is its calls that are reused.
        if !is_first || instance.history.is_some() || (retry.is_none() && self.reuse_within().is_none()) {
            return Ok(None);
        }
        match self.slot.take_arrival() {
            Some(Arrival::Recall(Ok(report))) => {
                self.note_reuse(true, "its receipt verifies, and its role, contract, input and worker are unchanged");
                let accepted = attempt::accept(self, assignee, *report);
                // Nobody has been given an attempt after all.
                self.slot.edit().status.routing = None;
                return accepted.map(Some);
            }
            Some(Arrival::Recall(Err(reason))) => self.note_reuse(false, &reason),
            _ if retry.is_some_and(|retry| retry.from.reaches(&self.slot.draft.plan.root, &node)) => {
                self.note_reuse(false, "the retry starts at or before it");
            }
            _ if self.is_clean_up() => self.note_reuse(false, "clean-up always runs"),
            _ => {
                if self.slot.get().activity.is_none() {
                    self.recollect_for_reuse(assignee);
                }
                if self.slot.send_for(Activity::Recalling) {
                    let recall = self.request(assignee.job(self)?);
                    self.slot.draft.actions.push(Action::Recall(Box::new(recall)));
                }
                self.slot.wait(waiting(WaitReason::Store, "a look for an earlier result", None));
                return Ok(Some(Progress::Moving));
            }
        }
        Ok(None)
    }

    fn request(&self, job: Job) -> Recall {
        let fingerprint = Fingerprint::of(self, &job);
        Recall {
            assignment: attempt::assign(self, job, Allowance::default(), None),
            journal: self.slot.draft.header.retry.as_ref().and_then(|retry| retry.journal),
            key: self.reuse_within().map(|_| Digest::of_json(&fingerprint)),
            fingerprint,
            max_age: self.node.reuse_within.unwrap_or_default(),
            call: self.frame.scope().map(|program| self.frame.path_of(program)).zip(self.slot.get().likeness()),
        }
    }

    fn reuse_within(&self) -> Option<Duration> {
        self.node.reuse_within.filter(|_| !self.is_helper())
    }

    fn note_reuse(&mut self, reused: bool, reason: &str) {
        self.slot.release();
        self.slot.work();
        self.slot.edit().status.checkpoint = Some(CheckpointStatus { reused, message: reason.to_owned() });
    }

    pub(super) fn leave_checkpoint(&mut self, job: &Job) {
        let fingerprint = Fingerprint::of(self, job);
        let status = &self.slot.get().status;
        if let Some(receipt) = status.receipt
            && self.reuse_within().is_some()
            && status.attempts > 0
        {
            let (run_uid, made_at) = (self.slot.draft.header.run.uid.clone(), self.slot.now());
            let checkpoint = Checkpoint { fingerprint: fingerprint.clone(), receipt, run_uid, made_at };
            self.slot.draft.actions.push(Action::Remember(Digest::of_json(&fingerprint), Box::new(checkpoint)));
        }
        self.slot.edit().fingerprint = Some(Box::new(fingerprint));
    }

    /// The UID that its idempotency key derives from. A retry keeps the keys, so that an effect whose answer was lost
    /// is not done twice, but one that asks for the work anew must have new ones.
    pub(super) fn key_owner(&self) -> &str {
        let (header, root) = (self.slot.draft.header, &self.slot.draft.plan.root);
        header
            .fresh_starts()
            .filter(|(from, _)| from.reaches(root, &self.slot.path))
            .last()
            .map_or(header.origin(), |(_, uid)| uid)
    }

    pub(super) fn is_clean_up(&self) -> bool {
        self.slot.draft.plan.root.along(&self.slot.path).any(|(graph, id)| graph.nodes[id].always)
    }
}
