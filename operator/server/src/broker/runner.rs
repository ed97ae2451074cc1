//! One RunnerBinding, as the board knows it.

use std::{collections::BTreeMap, time::Duration};

use remit_api::{
    Digest, Machine, PoolPods, Provider, RunnerBindingSpec,
    protocol::{
        Assignment, Executor, POD_PREFIX,
        machine::{Binding, MACHINE_PREFIX},
    },
    signing::PublicKey,
};
use remit_driver::Refusal;
use remit_engine::placement::Candidate;
use tokio::time::Instant;

/// Two long polls.
pub const OFFLINE_AFTER: Duration = Duration::from_secs(30);

/// What the API server holds of it.
#[derive(Clone)]
pub struct Record {
    pub binding: Binding,
    pub generation: i64,
    pub labels: BTreeMap<String, String>,
    /// Unset if it is malformed.
    pub spec: Option<RunnerBindingSpec>,
    pub key: Option<PublicKey>,
    pub paired_with: Option<Digest>,
    pub machine: Option<Machine>,
    /// Whether status shows its machine as being there.
    pub was_online: bool,
}

pub struct Runner {
    pub record: Record,
    /// The last that was well formed, so that a slip in an edit ends no work.
    pub spec: RunnerBindingSpec,
    pub machine: Option<Machine>,
    pub heard: Option<Instant>,
    /// Whether its machine's last claim asked for work.
    pub is_asking: bool,
    pub polls: BTreeMap<PollId, Poll>,
    pub pods: Option<PoolPods>,
    pub trouble: Option<String>,
    /// The attempts that wait for a pod of this pool.
    pub waiting: u32,
    pod_prefix: String,
}

pub type PollId = u64;

/// An open request for work.
pub struct Poll {
    /// Unset if it is only a sign of life.
    pub executor: Option<Executor>,
    /// For a pod: that of the pool which it was found to match.
    pub generation: Option<i64>,
}

/// What is held, or is about to be.
#[derive(Default)]
pub struct Load {
    pub attempts: u32,
    /// Workers that have been told to stop. They count against its spec; a machine and a pool count their own.
    leaving: u32,
    sessions: BTreeMap<Provider, u32>,
}

impl Load {
    pub fn add(&mut self, provider: Option<Provider>) {
        self.attempts += 1;
        if let Some(provider) = provider {
            *self.sessions.entry(provider).or_default() += 1;
        }
    }

    pub fn add_leaving(&mut self, providers: &[Provider]) {
        self.leaving += 1;
        for provider in providers {
            *self.sessions.entry(*provider).or_default() += 1;
        }
    }

    /// Such as `2 anthropic sessions`, if that limit leaves no room.
    pub fn exhausts(&self, limits: &BTreeMap<Provider, u32>, provider: Option<Provider>) -> Option<String> {
        let (provider, &limit) = limits.get_key_value(&provider?)?;
        let plural = if limit == 1 { "" } else { "s" };
        (self.sessions.get(provider).unwrap_or(&0) >= &limit).then(|| format!("{limit} {provider} session{plural}"))
    }
}

impl Runner {
    /// A machine that was there before a restart is given the time to come back.
    pub fn new(record: Record, now: Instant) -> Self {
        Self {
            spec: record.spec.clone().unwrap_or_default(),
            machine: record.machine.clone(),
            heard: record.was_online.then_some(now),
            is_asking: true,
            polls: BTreeMap::new(),
            pods: None,
            trouble: None,
            waiting: 0,
            pod_prefix: pod_prefix(&record.binding),
            record,
        }
    }

    pub fn is_pool(&self) -> bool {
        self.spec.pool.is_some()
    }

    pub fn is_online(&self, now: Instant) -> bool {
        self.is_pool() || self.heard.is_some_and(|heard| now < heard + OFFLINE_AFTER)
    }

    /// Whether the executor is its machine, or one of its pods.
    pub fn owns(&self, executor: &Executor) -> bool {
        match executor.name.strip_prefix(MACHINE_PREFIX) {
            Some(name) => name == self.record.binding.name && self.record.key.is_some(),
            None => executor.name.strip_prefix(POD_PREFIX).is_some_and(|pod| pod.starts_with(&self.pod_prefix)),
        }
    }

    pub fn candidate(&self) -> Candidate<'_> {
        let Record { binding, labels, .. } = &self.record;
        Candidate { name: &binding.name, labels, spec: &self.spec, machine: self.machine.as_ref() }
    }

    pub fn fits(&self, assignment: &Assignment) -> Result<(), String> {
        match self.record.spec {
            Some(_) => self.candidate().fits(assignment),
            None => Err("its spec is malformed".to_owned()),
        }
    }

    /// Whether it has room for one more. No count is named, so that a waiting attempt's status stays as it is.
    pub fn has_room(&self, load: &Load, provider: Option<Provider>) -> Result<(), String> {
        let capacity = match (&self.spec.pool, &self.machine) {
            (Some(pool), _) => pool.max_pods,
            (None, Some(machine)) if self.is_asking => {
                machine.capacity.min(self.spec.capacity.unwrap_or(u32::MAX).saturating_sub(load.leaving))
            }
            (None, _) => 0,
        };
        if load.attempts >= capacity {
            return Err("it is full".to_owned());
        }
        load.exhausts(&self.spec.sessions, provider)
            .map_or(Ok(()), |limit| Err(format!("it is at its limit of {limit}")))
    }
}

/// What the names of a pool's pods start with. By it, the holder of an attempt is known after a restart.
pub fn pod_prefix(pool: &Binding) -> String {
    let name = pool.name.replace('.', "-");
    format!("{name:.34}-{:.8}-", Digest::of(pool.uid.as_bytes()).hex())
}

/// The same whether or not the name is taken, since anyone may ask.
pub fn unknown(Binding { namespace, name, .. }: &Binding) -> Refusal {
    Refusal::Forbidden(format!(
        "the namespace {namespace} has no RunnerBinding {name} with this UID: it was deleted, or the machine was \
         paired with another"
    ))
}

pub fn revoked(Binding { name, .. }: &Binding) -> Refusal {
    Refusal::Forbidden(format!(
        "this key is revoked, or was never that of RunnerBinding {name}: it has been rotated, or another machine has \
         been paired"
    ))
}
