//! Starts runs by schedules and events, and brings events to the nodes that wait for them. The engine decides.
//!
//! Any step may be cut short and taken again, here or by the next leader. That starts nothing twice, since a run's
//! name derives from its trigger and its occasion, and a run is created before anything says that it has been.

mod entry;
mod fire;
mod inbox;
mod listen;
mod owner;
mod quota;
mod schedules;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex, Weak},
};

use anyhow::Result;
use jiff::Timestamp;
use prometheus::IntCounterVec;
use remit_api::OutsideEvent;
use remit_engine::Reference;
use remit_store::{Store, StoreError};
use tokio::sync::{Notify, OwnedMutexGuard, broadcast};

use self::quota::Quota;
pub use self::{owner::statuses, quota::Unstored};
use crate::{
    cluster::{Clients, cause},
    lock::lock,
    metrics::Metrics,
};

/// A wait that falls further behind than this many events reads them from the store.
const BACKLOG: usize = 64;

/// Clones share everything.
#[derive(Clone)]
pub struct Triggers(Arc<Shared>);

struct Shared {
    clients: Clients,
    store: Store,
    /// By namespace. Overlap and rates are judged from a status, so one thing at a time may start runs.
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    /// When next to look at each definition's schedules, by its namespace.
    alarms: Mutex<BTreeMap<(String, Reference), Timestamp>>,
    alarm_set: Notify,
    /// The namespaces with events left in their inbox.
    behind: Mutex<BTreeSet<String>>,
    fell_behind: Notify,
    /// Each event as it is filed, with its namespace.
    arrivals: broadcast::Sender<Arc<(String, OutsideEvent)>>,
    quota: Quota,
    fired: IntCounterVec,
}

/// A failure that another try may not meet.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Trouble(String);

impl From<kube::Error> for Trouble {
    fn from(error: kube::Error) -> Self {
        Self(cause(&error))
    }
}

impl From<StoreError> for Trouble {
    fn from(error: StoreError) -> Self {
        Self(error.to_string())
    }
}

impl Triggers {
    pub fn new(clients: Clients, store: Store, metrics: &Metrics) -> Result<Self> {
        let help = "Times that a trigger was due.";
        let fired = metrics.registry.results("triggers_total", help, &["started", "skipped", "failed"])?;
        let (turns, alarms, alarm_set, behind, fell_behind, quota) = Default::default();
        let arrivals = broadcast::Sender::new(BACKLOG);
        Ok(Self(Arc::new(Shared {
            clients,
            store,
            turns,
            alarms,
            alarm_set,
            behind,
            fell_behind,
            arrivals,
            quota,
            fired,
        })))
    }

    pub async fn run(self) {
        tokio::join!(self.keep_schedules(), self.catch_up(), self.forget_regularly());
    }

    async fn turn(&self, namespace: &str) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = lock(&self.0.turns);
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(namespace).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(namespace.to_owned(), Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }
}
