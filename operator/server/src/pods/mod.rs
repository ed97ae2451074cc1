//! Attempts as pods.
//!
//! Each live attempt has a task that tends its pod. One watch, of labelled pods only, tells those tasks what changes.
//! A pod is removed when its attempt ends, as is its account; a sweep finds those whose end was missed.

mod account;
mod health;
mod strays;
mod template;
mod tend;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures::StreamExt as _;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt as _,
    api::{DeleteParams, Preconditions},
    runtime::{watcher, watcher::Event},
};
use prometheus::IntGauge;
use remit_api::protocol::{Assignment, AttemptRef};
use remit_driver::Refusal;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use self::{
    account::Account,
    template::{ATTEMPT, attempt_of, name_of},
    tend::{Sighting, Tender},
};
pub use self::{
    health::{Health, assess, why_refused},
    template::{Template, WORKER, as_label, owner},
};
use crate::{
    Driver,
    cluster::{Clients, cause},
    lock::lock,
    metrics::Metrics,
};

const SWEEP_EVERY: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Pods(Arc<Shared>);

struct Shared {
    clients: Clients,
    driver: Driver,
    template: Template,
    gauge: IntGauge,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    live: HashMap<AttemptRef, Tended>,
    /// Each pod that the watch shows.
    seen: HashMap<AttemptRef, Seen>,
}

#[derive(Clone)]
struct Seen {
    uid: String,
    has_account: bool,
}

struct Tended {
    sightings: watch::Sender<Sighting>,
    has_account: bool,
    _task: AbortOnDropHandle<()>,
}

impl Pods {
    pub fn new(clients: Clients, driver: Driver, template: Template, metrics: &Metrics) -> Self {
        Self(Arc::new(Shared {
            clients,
            driver,
            template,
            gauge: metrics.attempt_pods.clone(),
            state: Mutex::default(),
        }))
    }

    pub fn start(&self, assignment: &Assignment, claimed: bool) {
        let attempt = &assignment.attempt;
        self.state().live.entry(attempt.clone()).or_insert_with(|| {
            let sightings = watch::Sender::new(None);
            let tender = Tender {
                clients: self.0.clients.clone(),
                driver: self.0.driver.clone(),
                attempt: attempt.clone(),
                sightings: sightings.subscribe(),
                stall: None,
            };
            self.0.gauge.inc();
            let task = tokio::spawn(tender.run(self.0.template.wanted(assignment), claimed));
            Tended {
                sightings,
                has_account: !assignment.policy.cluster.is_empty(),
                _task: AbortOnDropHandle::new(task),
            }
        });
    }

    pub fn stop(&self, attempt: AttemptRef) {
        let tended = self.state().live.remove(&attempt).inspect(|_| self.0.gauge.dec());
        let has_account = tended.is_some_and(|tended| tended.has_account);
        let pods = self.clone();
        tokio::spawn(async move { pods.remove(&attempt, has_account).await });
    }

    /// The attempt that this very pod was made for.
    pub async fn attempt_in(&self, namespace: &str, name: &str, uid: &str) -> kube::Result<Option<AttemptRef>> {
        let pod = self.0.clients.api::<Pod>(namespace).get_opt(name).await?;
        Ok(pod.filter(|pod| pod.metadata.uid.as_deref() == Some(uid)).as_ref().and_then(attempt_of))
    }

    pub async fn run(self) {
        tokio::join!(self.watch(), self.sweep());
    }

    async fn watch(&self) {
        let labelled = watcher::Config::default().labels(ATTEMPT);
        let mut events = self.0.clients.watch::<Pod>(labelled);
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.state().note(event),
                Err(error) => tracing::warn!(%error, "cannot watch pods"),
            }
        }
    }

    /// After a restart, a pod is seen before its run is loaded. So a pod is an orphan only when its run has answered
    /// for it, and a whole round later it still has no live attempt.
    async fn sweep(&self) {
        let mut suspects = HashSet::new();
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            let earlier = std::mem::take(&mut suspects);
            let untended = self.state().untended();
            for attempt in untended {
                if earlier.contains(&attempt) {
                    self.remove(&attempt, false).await;
                } else if !matches!(self.0.driver.session(&attempt).await, Ok(_) | Err(Refusal::Unavailable(_))) {
                    suspects.insert(attempt);
                }
            }
        }
    }

    /// What this fails to remove, the sweep finds by its pod, which therefore goes last.
    async fn remove(&self, attempt: &AttemptRef, has_account: bool) {
        let (api, name) = (self.0.clients.api::<Pod>(&attempt.run.namespace), name_of(attempt));
        let remove = async {
            let mut seen = self.state().seen.get(attempt).cloned();
            if seen.is_none() {
                let pod = api.get_opt(&name).await?;
                seen = pod.filter(|pod| attempt_of(pod).as_ref() == Some(attempt)).as_ref().and_then(Seen::of);
            }
            if has_account || seen.as_ref().is_some_and(|seen| seen.has_account) {
                Account::close(&self.0.clients, attempt).await?;
            }
            if let uid @ Some(_) = seen.map(|seen| seen.uid) {
                let this_one = DeleteParams::default().preconditions(Preconditions { uid, resource_version: None });
                api.delete_opt(&name, &this_one).await?;
            }
            Ok(())
        };
        if let Err(error) = remove.await {
            tracing::warn!(pod = name, cause = cause(&error), "cannot remove a pod");
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }
}

impl Seen {
    fn of(pod: &Pod) -> Option<Self> {
        let has_account = pod.spec.as_ref()?.service_account_name == pod.metadata.name;
        Some(Self { uid: pod.uid()?, has_account })
    }
}

impl State {
    fn note(&mut self, event: Event<Pod>) {
        match event {
            Event::Init => self.seen.clear(),
            Event::Apply(pod) | Event::InitApply(pod) => {
                let Some((attempt, seen)) = attempt_of(&pod).zip(Seen::of(&pod)) else { return };
                self.tell(&attempt, Some(Arc::new(pod)));
                self.seen.insert(attempt, seen);
            }
            Event::Delete(pod) => {
                let Some(attempt) = attempt_of(&pod) else { return };
                self.tell(&attempt, None);
                self.seen.remove(&attempt);
            }
            // Pods may have gone while the watch was down.
            Event::InitDone => {
                for attempt in self.live.keys().filter(|attempt| !self.seen.contains_key(attempt)) {
                    self.tell(attempt, None);
                }
            }
        }
    }

    fn tell(&self, attempt: &AttemptRef, sighting: Sighting) {
        if let Some(tended) = self.live.get(attempt) {
            tended.sightings.send_replace(sighting);
        }
    }

    fn untended(&self) -> Vec<AttemptRef> {
        self.seen.keys().filter(|attempt| !self.live.contains_key(attempt)).cloned().collect()
    }
}
