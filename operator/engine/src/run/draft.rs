//! A step in the making: changes laid over the state, which itself stays as it was.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use jiff::Timestamp;
use remit_api::{Artifact, Digest, Failure, NodePath, RunReason, clip};
use serde_json::Value;

use super::{
    Action, Changes, Collection, Need, Refusal, Report, Ruling, State, World,
    facts::Facts,
    instance::{Held, Instance},
    lineage::Made,
    state::{Ending, Header, Ledger},
};
use crate::{Plan, contract::decode};

/// About how many values one step may touch before it leaves the rest to the next, so that a cancel or a deadline gets
/// its turn in a long stretch with no workers.
const MAX_EFFORT: usize = 1_000_000;
/// What beginning a node or evaluating an expression counts for, besides its values.
const BASE_EFFORT: usize = 200;

static ABSENT: LazyLock<Instance> = LazyLock::new(Instance::default);

pub struct Draft<'w> {
    pub plan: &'w Plan,
    pub world: &'w World<'w>,
    pub header: &'w Header,
    pub(super) base: &'w State,
    pub changes: Changes,
    pub actions: Vec<Action>,
    pub facts: Facts,
    /// What the event in hand has brought for one instance.
    pub arrival: Option<(NodePath, Arrival)>,
    /// Why that instance turned it down.
    pub refusal: Option<Refusal>,
    pub pass: Pass,
    /// What the latest walk found.
    pub found: Found,
    /// Counts edits, so that a walk can tell whether it changed anything.
    pub edits: u64,
    pub effort: Cell<usize>,
    created: usize,
    pub(super) missing: RefCell<Need>,
}

/// What a walk may do besides following events and time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Settle,
    /// Give outstanding actions again.
    Reissue,
    /// Spend from the envelope. It comes last, so that nothing starts which the same step would stop.
    Dispatch,
}

#[derive(Default)]
pub struct Found {
    pub wake_at: Option<Timestamp>,
    /// The first limit that has too little left for something.
    pub shortfall: Option<String>,
}

pub enum Arrival {
    Report(Box<Report>),
    Loss(Failure),
    Ruling(Box<Ruling>),
    Object(Result<Option<Value>, Failure>),
    Recall(Result<Box<Report>, String>),
    Collection(Collection, Artifact),
}

impl<'w> Draft<'w> {
    pub fn new(plan: &'w Plan, base: &'w State, world: &'w World<'w>) -> Self {
        Self {
            plan,
            world,
            header: &base.header,
            base,
            changes: Changes::default(),
            actions: Vec::new(),
            facts: Facts::default(),
            arrival: None,
            refusal: None,
            pass: Pass::Settle,
            found: Found::default(),
            edits: 0,
            effort: Cell::new(0),
            created: 0,
            missing: RefCell::default(),
        }
    }

    pub fn ledger(&self) -> &Ledger {
        self.changes.ledger.as_ref().unwrap_or(&self.base.ledger)
    }

    pub fn ledger_mut(&mut self) -> &mut Ledger {
        self.edits += 1;
        self.changes.ledger.get_or_insert_with(|| self.base.ledger.clone())
    }

    /// The instance at `path`, which is dormant if there has never been one.
    pub fn instance(&self, path: &NodePath) -> &Instance {
        self.changes.instances.get(path).or_else(|| self.base.sum.instances.get(path)).unwrap_or(&ABSENT)
    }

    pub fn instance_mut(&mut self, path: &NodePath) -> &mut Instance {
        self.edits += 1;
        self.changes.instances.entry(path.clone()).or_insert_with(|| {
            self.base.sum.instances.get(path).cloned().unwrap_or_else(|| {
                self.created += 1;
                let mut instance = Instance::default();
                instance.status.name = path.clone();
                instance
            })
        })
    }

    pub fn instance_count(&self) -> usize {
        self.base.sum.instances.len() + self.created
    }

    /// The instances at `outer` and inside it.
    pub fn paths_within(&self, outer: &NodePath) -> BTreeSet<NodePath> {
        let within = |instances: &BTreeMap<NodePath, Instance>| -> Vec<NodePath> {
            let near =
                instances.range(outer..).map(|(path, _)| path).take_while(|it| it.as_str().starts_with(outer.as_str()));
            near.filter(|path| path.is_within(outer)).cloned().collect()
        };
        within(&self.base.sum.instances).into_iter().chain(within(&self.changes.instances)).collect()
    }

    /// The input of the instance at `path`; at the root's path, the run's.
    pub fn input(&self, path: &NodePath) -> Arc<Value> {
        if path.as_str().is_empty() {
            return self.base.run_input.clone();
        }
        let input = self.changes.inputs.get(path).or_else(|| self.base.sum.inputs.get(path));
        input.cloned().unwrap_or_else(|| Arc::new(serde_json::json!({})))
    }

    pub fn set_input(&mut self, path: &NodePath, input: Value) {
        if *self.input(path) != input {
            self.changes.inputs.insert(path.clone(), Arc::new(input));
        }
    }

    pub fn has_file(&self, digest: &Digest) -> bool {
        self.changes.files.contains(digest) || self.base.sum.files.contains(digest)
    }

    pub fn keepers_of(&self, digest: &Digest) -> &[String] {
        self.changes.kept.get(digest).or_else(|| self.base.sum.kept.get(digest)).map_or(&[], Vec::as_slice)
    }

    /// Notes a file that a node has made, and the machine that keeps it if the store does not have it.
    pub fn add_file(&mut self, digest: Digest, keeper: Option<&String>) {
        let known = self.keepers_of(&digest);
        let keepers = match keeper {
            Some(_) if self.has_file(&digest) && known.is_empty() => None,
            Some(keeper) => (!known.contains(keeper)).then(|| known.iter().chain([keeper]).cloned().collect()),
            None => (!known.is_empty()).then(Vec::new),
        };
        self.changes.kept.extend(keepers.map(|keepers| (digest, keepers)));
        self.changes.files.insert(digest);
    }

    pub fn has_counted(&self, decision: &str) -> bool {
        self.changes.decisions.contains(decision) || self.base.sum.decisions.contains(decision)
    }

    pub fn commit(&self, key: &Digest) -> Option<&String> {
        self.changes.commits.get(key).or_else(|| self.base.sum.commits.get(key))
    }

    pub fn made(&self, commit: &str) -> Option<&Made> {
        self.changes.made.get(commit).or_else(|| self.base.sum.made.get(commit))
    }

    pub fn has_made_commits(&self) -> bool {
        !self.changes.made.is_empty() || !self.base.sum.made.is_empty()
    }

    pub fn tip(&self, workspace: &Digest) -> Option<&String> {
        self.changes.tips.get(workspace).or_else(|| self.base.sum.tips.get(workspace))
    }

    /// An output's value. If its bytes are not at hand this gives null, and the whole draft is later thrown away.
    pub fn load(&self, held: &Held) -> Value {
        match held {
            Held::Inline(value) => value.clone(),
            Held::Stored(Artifact { digest, kind, .. }) => {
                let bytes = self.world.blobs.get(digest);
                self.missing.borrow_mut().artifacts.extend(bytes.is_none().then_some(*digest));
                bytes.and_then(|bytes| decode(*kind, bytes).ok()).unwrap_or_default()
            }
        }
    }

    pub fn take_missing(&self) -> Need {
        self.missing.take()
    }

    /// Whether `deadline` has come. If not, the run is woken then.
    pub fn has_passed(&mut self, deadline: impl Into<Option<Timestamp>>) -> bool {
        let Some(deadline) = deadline.into() else { return false };
        if deadline > self.world.now {
            self.found.wake_at = Some(self.found.wake_at.map_or(deadline, |earliest| earliest.min(deadline)));
        }
        deadline <= self.world.now
    }

    pub fn exert(&self) {
        self.effort.set(self.effort.get().saturating_add(BASE_EFFORT));
    }

    /// Whether the step may begin another node. If not, the next step comes at once.
    pub fn may_begin(&mut self) -> bool {
        self.exert();
        let may = self.effort.get() < MAX_EFFORT;
        if !may {
            self.found.wake_at = Some(self.world.now);
        }
        may
    }

    /// Fails the run, unless it is stopping already. `always` nodes still run.
    pub fn fail_run(&mut self, reason: RunReason, message: &str) {
        if self.ledger().ending.is_none() {
            self.ledger_mut().ending = Some(Ending { reason, message: clip(message, 2048), cleans_up: true });
        }
    }
}
