//! Decides where and when each attempt runs.
//!
//! An attempt that is placed on a Runner waits here until one that fits asks for work. Any other goes to [`Pods`],
//! once the limits across runs leave room. The [`Board`] decides; this file tells it the news, and does as it says.
//!
//! The driver asks before it writes, so the write that starts an attempt also gives it to a Runner that is waiting.
//!
//! Only daily spend is stored. After a restart the driver says again who holds what, and only then is more let go.

mod board;
mod ceilings;
mod herald;
mod matching;
mod roll;
mod runner;
mod shadows;
mod spend;
#[cfg(test)]
mod tests;
mod turns;
mod views;

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use remit_api::{
    PoolPods, Provider,
    protocol::{
        Assignment, AttemptRef, Executor, POD_PREFIX, RunRef,
        machine::{Binding, LONG_POLL, MACHINE_PREFIX, RunnerClaim},
    },
    receipt::Statement,
    signing::{PublicKey, Signed},
};
use remit_driver::{Dispatcher, Prospect, Refusal};
use tokio::{
    sync::{Notify, oneshot, watch},
    time::{Instant, timeout, timeout_at},
};

use self::{
    board::{Answer, Board, Effect},
    herald::Herald,
    runner::{Poll, PollId},
};
pub use self::{
    runner::{OFFLINE_AFTER, Record, pod_prefix, revoked, unknown},
    shadows::Workers,
    views::{PoolWork, View},
};
use crate::{Driver, backoff::report, lock::lock, pods::Pods, tenancy::Tenants};

/// How long a request waits for the broker to learn what the API server already holds.
const CATCH_UP: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Broker(Arc<Shared>);

struct Shared {
    driver: Driver,
    pods: Pods,
    state: Mutex<State>,
    /// News that comes while the board settles shares the next round.
    news: Notify,
    settled: watch::Sender<()>,
    pools: watch::Sender<BTreeMap<Binding, PoolWork>>,
}

struct State {
    board: Board,
    heralds: HashMap<AttemptRef, Herald>,
    callers: HashMap<PollId, oneshot::Sender<Answer>>,
}

/// A long poll, which is withdrawn when its request ends in whatever way.
struct Call<'a> {
    broker: &'a Broker,
    binding: &'a Binding,
    id: PollId,
}

impl Broker {
    pub fn new(driver: Driver, pods: Pods, sessions: BTreeMap<Provider, u32>, tenants: Tenants) -> Self {
        let board = Board::new(sessions, tenants);
        let state = Mutex::new(State { board, heralds: HashMap::new(), callers: HashMap::new() });
        let (news, settled, pools) = Default::default();
        let broker = Self(Arc::new(Shared { driver, pods, state, news, settled, pools }));
        broker.0.driver.consult(broker.clone());
        broker
    }

    pub async fn run(self) {
        loop {
            match self.settle() {
                Some(due) => timeout_at(due, self.0.news.notified()).await.unwrap_or_default(),
                None => self.0.news.notified().await,
            }
        }
    }

    pub fn start(&self, assignment: Assignment, holder: Option<Executor>) {
        let (assignment, is_claimed) = (Arc::new(assignment), holder.is_some());
        let is_watched = self.state().board.concerns(&assignment);
        if assignment.placement.runner.is_none() && (is_claimed || !is_watched) {
            self.0.pods.start(&assignment, is_claimed);
        }
        if is_watched {
            self.tell(|board| board.start(assignment, holder, Instant::now()));
        }
    }

    pub fn stop(&self, attempt: AttemptRef) {
        let stopped = self.tell(|board| board.stop(&attempt, Instant::now()));
        self.state().heralds.remove(&attempt);
        if stopped.is_none_or(|assignment| assignment.placement.runner.is_none()) {
            self.0.pods.stop(attempt);
        }
    }

    /// The attempt's holder has sent a result, and so has not lost its claim.
    pub fn reported(&self, attempt: &AttemptRef, receipt: &Signed) {
        let cost = || receipt.unverified::<Statement>().ok()?.into_receipt()?.spend.cost_usd;
        self.tell(|board| board.reported(attempt, cost));
    }

    /// Whether the attempt's pod, made before a restart, must wait its turn all the same.
    pub fn holds_back(&self, attempt: &AttemptRef) -> bool {
        self.state().board.holds_back(attempt)
    }

    /// Every attempt that was live before the restart has come again.
    pub fn recovered(&self) {
        let broker = self.clone();
        tokio::spawn(async move {
            let has_limits = broker.state().board.has_limits();
            let strays = if has_limits { broker.0.pods.strays().await } else { Vec::new() };
            broker.tell(|board| board.recovered(strays, Instant::now()));
        });
    }

    /// The run has not come again, so its workers count as its status shows them, until it is opened or is no more.
    pub fn presume(&self, run: RunRef, workers: Workers) {
        self.tell(|board| board.presume(run.clone(), workers));
        let broker = self.clone();
        tokio::spawn(async move {
            report(|| broker.0.driver.refresh(&run)).await;
            broker.tell(|board| board.shadows.lift(&run, Instant::now()));
        });
    }

    /// These are all the RunnerBindings.
    pub fn bind_all(&self, records: Vec<Record>) {
        self.tell(|board| board.bind_all(records, Instant::now()));
    }

    pub fn bind(&self, record: Record) {
        self.tell(|board| board.bind(record, Instant::now()));
    }

    pub fn unbind(&self, binding: &Binding) {
        self.tell(|board| board.unbind(binding));
    }

    /// Changes whenever [`Self::views`] may have.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.settled.subscribe()
    }

    /// How each Runner stands; nothing until that is known after a restart.
    pub fn views(&self) -> BTreeMap<Binding, View> {
        self.state().board.views(Instant::now())
    }

    /// The key of the machine that is paired.
    pub async fn key_of(&self, binding: &Binding) -> Result<PublicKey, Refusal> {
        self.catch_up(Board::is_open).await?;
        self.state().board.key_of(binding)
    }

    /// Waits until a key that was just written is accepted, so that its machine is not then told that it is revoked.
    pub async fn await_key(&self, binding: &Binding, key: PublicKey) -> Result<(), Refusal> {
        self.catch_up(|board| board.key_of(binding) == Ok(key)).await
    }

    /// The long poll of the machine that has proven `key`.
    pub async fn claim_for_machine(
        &self,
        binding: &Binding,
        key: PublicKey,
        claim: RunnerClaim,
    ) -> Result<Option<Assignment>, Refusal> {
        let executor = claim.key.map(|key| Executor { name: format!("{MACHINE_PREFIX}{}", binding.name), key });
        let poll = Poll { executor, generation: None };
        self.poll(binding, poll, |board| board.hear(binding, key, claim, Instant::now())).await
    }

    /// The long poll of a pool's pod, which was found to match the pool as of `generation`. With 0, it gets only the
    /// attempt that it holds already. Once this future is dropped, [`PoolWork::held`] tells whether it got one.
    pub async fn claim_for_pod(
        &self,
        pool: &Binding,
        generation: i64,
        pod: &str,
        key: PublicKey,
    ) -> Result<Option<Assignment>, Refusal> {
        self.catch_up(Board::is_open).await?;
        let executor = Some(Executor { name: format!("{POD_PREFIX}{pod}"), key });
        self.poll(pool, Poll { executor, generation: Some(generation) }, |_| Ok(())).await
    }

    /// Each pool's work. It returns once that is known, so a pool that is absent has been deleted.
    pub async fn pools(&self) -> watch::Receiver<BTreeMap<Binding, PoolWork>> {
        while self.catch_up(Board::is_open).await.is_err() {}
        // The round that follows the last news may not have come yet.
        self.settle();
        self.0.pools.subscribe()
    }

    /// `trouble` says why its pods do not start.
    pub fn report_pool(&self, pool: &Binding, pods: PoolPods, trouble: Option<String>) {
        self.tell(|board| board.report_pool(pool, pods, trouble));
    }

    async fn poll(
        &self,
        binding: &Binding,
        poll: Poll,
        admit: impl FnOnce(&mut Board) -> Result<(), Refusal>,
    ) -> Result<Option<Assignment>, Refusal> {
        let (caller, answer) = oneshot::channel();
        let call = {
            let mut state = self.state();
            admit(&mut state.board)?;
            let id = state.board.poll(binding, poll)?;
            state.callers.insert(id, caller);
            Call { broker: self, binding, id }
        };
        self.0.news.notify_one();
        let answer = timeout(LONG_POLL.into(), answer).await;
        drop(call);
        // An attempt that came just too late is this key's, and is given when it asks again.
        let Some((attempt, executor)) = answer.ok().and_then(Result::ok).transpose()?.flatten() else {
            return Ok(None);
        };
        self.hand_over(&attempt).await?;
        match self.0.driver.claim(&attempt, executor).await {
            Err(Refusal::Gone(_)) => Ok(None),
            claimed => claimed.map(Some),
        }
    }

    async fn catch_up(&self, holds: impl Fn(&Board) -> bool) -> Result<(), Refusal> {
        let mut changes = self.changes();
        let caught_up = async { while !holds(&self.state().board) && changes.changed().await.is_ok() {} };
        let late = |_| Refusal::Unavailable("the operator has not yet caught up with the API server".to_owned());
        timeout(CATCH_UP, caught_up).await.map_err(late)
    }

    /// Does what the board says, and tells when time alone may change its mind.
    fn settle(&self) -> Option<Instant> {
        let (State { board, heralds, callers }, now) = (&mut *self.state(), Instant::now());
        board.ledger.turn_to(Timestamp::now());
        let effects = board.settle(now);
        let pools = board.pools();
        self.0.pools.send_if_modified(|known| std::mem::replace(known, pools) != *known);
        for effect in effects {
            match effect {
                Effect::Answer(id, answer) => {
                    if let Some(caller) = callers.remove(&id) {
                        caller.send(answer).ok();
                    }
                }
                Effect::Tell(attempt, note) => {
                    heralds.entry(attempt).or_insert_with_key(|it| Herald::start(self.clone(), it.clone())).tell(note);
                }
            }
        }
        self.0.settled.send_replace(());
        board.next_change(now)
    }

    /// Under the lock, so that a pod is never started after its attempt's stop.
    fn launch(&self, attempt: &AttemptRef) {
        if let Some(assignment) = self.state().board.assignment(attempt) {
            self.0.pods.start(assignment, false);
        }
    }

    fn tell<T>(&self, news: impl FnOnce(&mut Board) -> T) -> T {
        let outcome = news(&mut self.state().board);
        self.0.news.notify_one();
        outcome
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }
}

impl Dispatcher for Broker {
    fn foresee(&self, assignment: &Assignment) -> Option<Prospect> {
        assignment.placement.runner.as_ref()?;
        self.tell(|board| board.foresee(assignment, Instant::now()))
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut state = self.broker.state();
        state.callers.remove(&self.id);
        state.board.withdraw(self.binding, self.id);
    }
}
