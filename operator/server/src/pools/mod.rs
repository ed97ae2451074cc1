//! Warm pools: pods that start before their work comes.
//!
//! The broker says what each pool is asked for and what it holds, and one watch shows the pods. After any change, each
//! pool's [`Roster`] is reviewed. What must outlive the operator is on the pods themselves, so the next one adopts them.

mod blueprint;
mod claims;
mod member;
mod roster;
mod size;

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, OnceLock},
    time::{Duration, Instant},
};

use futures::StreamExt as _;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt as _,
    api::{DeleteParams, PostParams, Preconditions},
    runtime::{watcher, watcher::Event},
};
use remit_api::protocol::machine::Binding;
use tokio::sync::{Notify, watch};

use self::{
    blueprint::{Blueprint, POOL, pool_of},
    member::Member,
    roster::{Errand, Roster},
};
use crate::{
    Driver,
    backoff::report,
    broker::{Broker, PoolWork},
    cluster::{Clients, cause},
    lock::lock,
    pods::{Template, why_refused},
};

/// How late a delay or a timeout may be noticed.
const TICK: Duration = Duration::from_millis(500);

type Work = watch::Receiver<BTreeMap<Binding, PoolWork>>;

#[derive(Clone)]
pub struct Pools(Arc<Shared>);

struct Shared {
    clients: Clients,
    driver: Driver,
    broker: Broker,
    template: Template,
    /// Set once both the pools and their pods are known.
    work: OnceLock<Work>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    rosters: BTreeMap<Binding, Roster>,
    /// While the watch lists: when it began, and the UIDs that it has shown.
    listing: Option<(Instant, HashSet<Option<String>>)>,
    is_listed: bool,
}

impl Pools {
    pub fn new(clients: Clients, driver: Driver, broker: Broker, template: Template) -> Self {
        let (work, state, changed) = Default::default();
        Self(Arc::new(Shared { clients, driver, broker, template, work, state, changed }))
    }

    pub async fn run(self) {
        tokio::join!(self.watch(), self.tend());
    }

    async fn watch(&self) {
        let labelled = watcher::Config::default().labels(POOL);
        let mut events = self.0.clients.watch::<Pod>(labelled);
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.state().note(event),
                Err(error) => tracing::warn!(%error, "cannot watch the pods of pools"),
            }
            self.0.changed.notify_one();
        }
    }

    async fn tend(&self) {
        let mut work = self.0.broker.pools().await;
        while !self.state().is_listed {
            self.0.changed.notified().await;
        }
        self.0.work.get_or_init(|| work.clone());
        loop {
            self.review(&mut work);
            tokio::select! {
                Ok(()) = work.changed() => {}
                () = self.0.changed.notified() => {}
                () = tokio::time::sleep(TICK) => {}
            }
        }
    }

    fn review(&self, work: &mut Work) {
        let mut state = self.state();
        // Read under the lock, so that whatever an ended claim has brought its pod shows here as held.
        let work = work.borrow_and_update().clone();
        for binding in work.keys() {
            state.rosters.entry(binding.clone()).or_default();
        }
        state.rosters.retain(|binding, roster| work.contains_key(binding) || !roster.members.is_empty());
        for (binding, roster) in &mut state.rosters {
            let mut errands = Vec::new();
            if let Some(work) = work.get(binding) {
                let report = roster.review(work, &self.blueprint(binding, work), &mut errands);
                if roster.reported.replace(report.clone()).as_ref() != Some(&report) {
                    self.0.broker.report_pool(binding, report.pods, report.trouble);
                }
            } else {
                roster.disband(&mut errands);
            }
            for errand in errands {
                tokio::spawn(self.clone().carry_out(binding.clone(), errand));
            }
        }
    }

    async fn carry_out(self, pool: Binding, errand: Errand) {
        let pods = self.0.clients.api::<Pod>(&pool.namespace);
        match errand {
            Errand::Create(pod) => {
                if let Err(error) = pods.create(&PostParams::default(), &pod).await {
                    self.state().note_refusal(&pool, &pod.name_any(), &error);
                }
            }
            Errand::Delete { name, uid } => {
                let this_one = DeleteParams::default().preconditions(Preconditions { uid, resource_version: None });
                if let Err(error) = pods.delete_opt(&name, &this_one).await {
                    tracing::warn!(pod = name, cause = cause(&error), "cannot remove a pod");
                }
            }
            Errand::Lose(attempt, cause) => report(|| self.0.driver.lose(&attempt, cause.clone())).await,
        }
    }

    fn blueprint<'a>(&'a self, binding: &'a Binding, work: &'a PoolWork) -> Blueprint<'a> {
        Blueprint { template: &self.0.template, binding, pool: &work.pool }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }
}

impl State {
    fn note(&mut self, event: Event<Pod>) {
        match event {
            Event::Init => self.listing = Some((Instant::now(), HashSet::new())),
            Event::Apply(pod) | Event::InitApply(pod) => {
                let Some(pool) = pool_of(&pod) else { return };
                if let Some((_, listed)) = &mut self.listing {
                    listed.insert(pod.uid());
                }
                let members = &mut self.rosters.entry(pool).or_default().members;
                match members.get_mut(&pod.name_any()) {
                    Some(member) => member.see(pod),
                    None => drop(members.insert(pod.name_any(), Member::new(pod))),
                }
            }
            // By now it may have no owner to be found by.
            Event::Delete(pod) => {
                let name = pod.name_any();
                let near =
                    self.rosters.iter_mut().filter(|it| Some(&it.0.namespace) == pod.metadata.namespace.as_ref());
                near.for_each(|(_, roster)| drop(roster.members.remove(&name)));
            }
            // Pods may have gone while the watch was down.
            Event::InitDone => {
                let Some((began, listed)) = self.listing.take() else { return };
                for roster in self.rosters.values_mut() {
                    roster.members.retain(|_, it| it.known_since > began || listed.contains(&it.pod.uid()));
                }
                self.is_listed = true;
            }
        }
    }

    /// If the pod was made after all, the watch brings it back.
    fn note_refusal(&mut self, pool: &Binding, name: &str, error: &kube::Error) {
        let Some(roster) = self.rosters.get_mut(pool) else { return };
        roster.members.retain(|it, member| it != name || member.exists());
        // Pods that are created side by side race to update their quota.
        if !matches!(error, kube::Error::Api(status) if status.code == 409) {
            roster.set_back(format!("a pod cannot be created: {}", why_refused(error)));
        }
    }

    fn member(&mut self, pool: &Binding, name: &str) -> Option<&mut Member> {
        self.rosters.get_mut(pool)?.members.get_mut(name)
    }
}
