//! The one loop around the engine: fetch, commit, act.
//!
//! A [`Driver`] keeps a task for each live run. The task advances the engine, stores a journal segment, writes status,
//! and only then asks its [`Host`] to act. The operator and the command line differ only in their host.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

mod acts;
pub mod bundle;
mod collect;
mod decisions;
mod errands;
mod evidence;
mod history;
mod host;
mod journal;
mod leases;
mod memory;
mod news;
mod pin;
mod pinned;
mod plans;
mod prospects;
mod receipts;
mod records;
pub mod retention;
mod session;
mod summaries;
mod task;
mod turn;

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use remit_api::{
    Failure, NodePath, WorkflowRun,
    protocol::{AttemptRef, Price, RunRef},
    signing::SigningKey,
};
use remit_engine::{Event, Limits, Prices};
pub use remit_engine::{EventWatch, Notice, ObjectWatch, Prospect, Refusal};
use remit_store::Store;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{
    history::open_node,
    host::{Action, Host, HostError, RunKey},
    journal::open_run,
    memory::Memory,
    news::News,
    prospects::Dispatcher,
    records::{Blob, Contents, Records},
    session::Session,
};
use self::{
    leases::Leases,
    plans::Plans,
    task::{Reply, Request, Task},
};

/// A flood of new runs waits its turn, so that it takes little memory and holds up none that is under way.
const STARTS_AT_ONCE: usize = 16;

/// An installation's settings.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The defaults and ceilings of envelopes.
    pub limits: Limits,
    /// Added to the built-in price table, by model name.
    pub prices: BTreeMap<String, Price>,
}

/// Drives all the runs of one host. Clones share everything.
pub struct Driver<H>(Arc<Shared<H>>);

struct Shared<H> {
    host: Arc<H>,
    store: Store,
    key: Arc<SigningKey>,
    limits: Limits,
    prices: Prices,
    leases: Leases,
    plans: Plans,
    dispatcher: OnceLock<Box<dyn Dispatcher>>,
    tasks: Mutex<HashMap<RunKey, mpsc::UnboundedSender<Request>>>,
    starts: Arc<Semaphore>,
    tracker: TaskTracker,
    stop: CancellationToken,
}

impl<H> Clone for Driver<H> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<H: Host> Driver<H> {
    /// A driver with no runs yet. `key` countersigns receipts and signs the stamps of Decisions.
    pub fn new(host: Arc<H>, store: Store, key: Arc<SigningKey>, settings: Settings) -> Self {
        let (limits, prices) = (settings.limits, Prices::with(settings.prices));
        let (leases, plans, dispatcher, tasks, tracker, stop) = Default::default();
        let starts = Arc::new(Semaphore::new(STARTS_AT_ONCE));
        Self(Arc::new(Shared {
            host,
            store,
            key,
            limits,
            prices,
            leases,
            plans,
            dispatcher,
            tasks,
            starts,
            tracker,
            stop,
        }))
    }

    /// Has the run read again: it was created, changed or deleted, or something that it waits for has come.
    pub fn wake(&self, key: RunKey) {
        self.send(key, Request::Wake);
    }

    /// As [`Self::wake`], for a run as a watch has shown it. One with no status yet is not read again.
    pub fn adopt(&self, key: RunKey, run: WorkflowRun) {
        let is_new = run.status.is_none() && run.metadata.deletion_timestamp.is_none();
        self.send(key, if is_new { Request::Adopt(Box::new(run)) } else { Request::Wake });
    }

    /// As [`Self::wake`], but returns only once the run's status is up to date.
    pub async fn refresh(&self, run: &RunRef) -> Result<(), Refusal> {
        self.wake(run.into());
        self.tell(run, None).await
    }

    /// Stops every run's task, between commits. The runs go on under the next driver.
    pub async fn shutdown(&self) {
        self.0.stop.cancel();
        self.0.tracker.close();
        self.0.tracker.wait().await;
    }

    /// The defaults and ceilings of envelopes.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Fails an attempt whose executor has ended with no result. It does no harm if the attempt is over.
    pub async fn lose(&self, attempt: &AttemptRef, cause: String) -> Result<(), Refusal> {
        self.end(attempt, Event::Lost(attempt.clone(), cause)).await
    }

    /// As [`Self::lose`], for an attempt that the host may not start at all.
    pub async fn fail(&self, attempt: &AttemptRef, failure: Failure) -> Result<(), Refusal> {
        self.end(attempt, Event::Barred(attempt.clone(), failure)).await
    }

    async fn end(&self, attempt: &AttemptRef, event: Event) -> Result<(), Refusal> {
        match self.tell(&attempt.run, Some(event)).await {
            Err(Refusal::Gone(_)) => Ok(()),
            other => other,
        }
    }

    /// Shows why an attempt's executor has not started, until it does or the start deadline passes.
    pub async fn stall(&self, attempt: &AttemptRef, cause: String) -> Result<(), Refusal> {
        self.tell(&attempt.run, Some(Event::Stalled(attempt.clone(), cause))).await
    }

    /// Shows that an attempt waits its turn, which no default deadline ends. Once it is let go, call [`Self::stall`].
    pub async fn queue(&self, attempt: &AttemptRef, cause: String) -> Result<(), Refusal> {
        self.tell(&attempt.run, Some(Event::Queued(attempt.clone(), cause))).await
    }

    /// Reports an event, a watched object, its absence, or a failure to read it, which fails the node.
    pub async fn observe(
        &self,
        run: &RunRef,
        node: &NodePath,
        object: Result<Option<serde_json::Value>, Failure>,
    ) -> Result<(), Refusal> {
        self.tell(run, Some(Event::Observed(node.clone(), object))).await
    }

    async fn tell(&self, run: &RunRef, event: Option<Event>) -> Result<(), Refusal> {
        self.ask(run.into(), |reply| Request::Tell { uid: run.uid.clone(), event, reply }).await
    }

    async fn ask<T>(&self, key: RunKey, request: impl FnOnce(Reply<T>) -> Request) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(key, request(reply));
        answer.await.unwrap_or_else(|_| Err(unavailable("Remit is stopping")))
    }

    fn send(&self, key: RunKey, request: Request) {
        let mut tasks = lock(&self.0.tasks);
        let start = |key: &RunKey| {
            let (sender, inbox) = mpsc::unbounded_channel();
            self.0.tracker.spawn(Task::new(self.clone(), key.clone()).serve(inbox));
            sender
        };
        if tasks.get(&key).is_some_and(mpsc::UnboundedSender::is_closed) {
            tasks.remove(&key);
        }
        // If the driver is stopping, dropping the request tells its sender so.
        let _ = tasks.entry(key).or_insert_with_key(start).send(request);
    }

    /// Runs `work` until it ends or the driver stops.
    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.tracker.spawn(self.0.stop.clone().run_until_cancelled_owned(work));
    }

    /// To the millisecond, which is all that durations can say.
    fn now(&self) -> Timestamp {
        let now = self.0.host.now();
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Refusal {
    Refusal::Unavailable(cause.to_string())
}

/// From 0.2 s, doubling up to 12.8 s.
fn pause_after(failures: u32) -> Duration {
    Duration::from_millis(100 << failures.min(7))
}

/// No holder of these locks leaves its data half changed, so a poisoned one is still sound.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
