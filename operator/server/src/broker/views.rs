//! What the board shows to the keeper of pools, and in a binding's status.

use std::collections::BTreeMap;

use remit_api::{
    HeldAttempt, Machine, Pool, PoolPods,
    protocol::{AttemptRef, POD_PREFIX, machine::Binding},
};
use tokio::time::Instant;

use super::{board::Board, runner::Runner};

/// A pool, and what it has to do.
#[derive(Clone, Debug, PartialEq)]
pub struct PoolWork {
    pub generation: i64,
    pub pool: Pool,
    pub drain: bool,
    /// The attempts that it would be given now, if it had idle pods.
    pub waiting: u32,
    /// By the name of the pod.
    pub held: BTreeMap<String, AttemptRef>,
}

/// What a binding's status shows.
pub struct View {
    pub machine: Option<Machine>,
    pub is_online: bool,
    pub pods: Option<PoolPods>,
    pub trouble: Option<String>,
    pub claims: Vec<HeldAttempt>,
}

impl Board {
    pub fn pools(&self) -> BTreeMap<Binding, PoolWork> {
        let mut pools = BTreeMap::new();
        for Runner { record, spec, waiting, .. } in self.runners.values() {
            let Some(pool) = spec.pool.clone() else { continue };
            let (generation, held) = (record.generation, BTreeMap::new());
            let work = PoolWork { generation, pool, drain: spec.drain, waiting: *waiting, held };
            pools.insert(record.binding.clone(), work);
        }
        for (attempt, holder, runner) in self.held() {
            if let Some((work, pod)) = pools.get_mut(&runner.record.binding).zip(holder.name.strip_prefix(POD_PREFIX)) {
                work.held.insert(pod.to_owned(), attempt.clone());
            }
        }
        pools
    }

    pub fn views(&self, now: Instant) -> BTreeMap<Binding, View> {
        let view = |runner: &Runner| {
            let (machine, trouble) = (runner.machine.clone(), runner.trouble.clone());
            let view =
                View { machine, is_online: runner.is_online(now), pods: runner.pods, trouble, claims: Vec::new() };
            (runner.record.binding.clone(), view)
        };
        let mut views: BTreeMap<_, _> = self.runners.values().filter(|_| self.is_open()).map(view).collect();
        for (AttemptRef { run, node, number }, _, runner) in self.held() {
            if let Some(view) = views.get_mut(&runner.record.binding) {
                view.claims.push(HeldAttempt { run: run.name.clone(), node: node.clone(), attempt: *number });
            }
        }
        views
    }
}
