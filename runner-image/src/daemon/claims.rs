//! The daemon's loop: it tells the gateway how the machine stands, and claims while there is room.

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use futures::{StreamExt as _, stream::FuturesUnordered};
use remit_api::{
    Machine,
    protocol::{Assignment, AttemptRef, Executor, HEARTBEAT, machine::RunnerClaim},
};
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    task::spawn_blocking,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::task::TaskTracker;
use tracing::Instrument as _;

use super::{
    Orders, Runner, Served,
    hold::Holder,
    link::Revoked,
    outbox::Outbox,
    pairing::Pairing,
    places::Places,
    policy::Policy,
    state::{self, State},
    survey::Survey,
    trust::Mismatch,
};
use crate::{
    artifacts::Kept,
    assignment::{declined, understand},
    policy::shim::Spares,
};

/// How often the policy and the order to drain are looked at.
const GLANCE: Duration = Duration::from_millis(500);
/// How often agents are sought, old kept outputs removed, and idle shims ended.
const UPKEEP: Duration = Duration::from_mins(10);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Well below a lease, since attempts wait for this loop to learn of new certificates.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Refusals of the key in a row. Fewer may come of a rotation beside the daemon.
const MAX_DENIALS: u32 = 3;
/// A claim waits for a write, so a large machine keeps one open for every so many of its places.
const PLACES_PER_CLAIM: u32 = 4;
/// Half of what the gateway allows, since those of a dead connection linger there.
const MAX_OPEN_CLAIMS: u32 = 16;
/// Each takes about 3 MiB.
const MAX_SPARES: usize = 16;

struct Daemon {
    holder: Holder,
    served: Served,
    survey: watch::Receiver<Survey>,
    attempts: TaskTracker,
    places: Places,
    /// Told when one of them ends.
    freed: Arc<Notify>,
    /// The outboxes whose keys the next attempts get. A claim that had no answer may have bound one to any of them.
    next: Vec<Outbox>,
    denials: u32,
    policy_trouble: Trouble,
    link_trouble: Trouble,
}

/// How the machine stands, and whether it asks for work.
type Standing = (Machine, bool);

struct Answer {
    outbox: Option<Outbox>,
    assignment: Option<Value>,
    /// When to ask again, so that a gateway that answers at once is not flooded.
    next_start: Instant,
}

pub async fn serve(runner: &Runner, orders: Orders) -> Result<()> {
    let state = runner.state.clone();
    Pairing::read(&state)?;
    state.create()?;
    let _lock = state.lock_daemon().await?;
    let pairing = Pairing::read(&state)?;
    let (link, program) = (pairing.link()?, runner.program.clone());
    let (binding, spares) = (pairing.binding, Spares::up_to(MAX_SPARES));
    let holder =
        Holder { state: state.clone(), link, binding, program, orders: orders.clone(), spares: spares.clone() };
    let (surveys, survey) = watch::channel(Survey::take().await);
    let (attempts, places, freed, next, denials, policy_trouble, link_trouble) = Default::default();
    let served = runner.served.clone();
    let mut daemon =
        Daemon { holder, served, survey, attempts, places, freed, next, denials, policy_trouble, link_trouble };

    let outcome = tokio::select! {
        outcome = daemon.run() => outcome,
        never = upkeep(&state, &spares, surveys) => match never {},
    };
    orders.stop.cancel();
    daemon.attempts.close();
    daemon.attempts.wait().await;
    outcome
}

impl Daemon {
    async fn run(&mut self) -> Result<()> {
        let (leave, attempts) = (self.holder.orders.leave.clone(), self.attempts.clone());
        let Some(connected) = leave.run_until_cancelled(self.connect()).await else { return Ok(()) };
        connected?;
        self.recover()?;
        let drained = async {
            leave.cancelled().await;
            attempts.close();
            attempts.wait().await;
        };
        tokio::select! {
            biased;
            () = drained => Ok(()),
            revoked = self.claim_for_ever() => Err(revoked.into()),
        }
    }

    async fn connect(&mut self) -> Result<()> {
        loop {
            match self.holder.link.greet().await {
                Ok(hello) => {
                    let (binding, release) = (&self.holder.binding, hello.release);
                    tracing::info!("serving as {}/{}, for remit {release}", binding.namespace, binding.name);
                    return Ok(());
                }
                Err(error) if error.is::<Mismatch>() => return Err(error),
                Err(error) => sleep(self.link_trouble.note(&error)).await,
            }
        }
    }

    /// Takes up what an earlier daemon has left.
    fn recover(&mut self) -> Result<()> {
        for outbox in Outbox::all(&self.holder.state)? {
            match outbox.receipt() {
                Ok((_, receipt)) if outbox.has_key() => {
                    self.spawn(&receipt.attempt, outbox.clone(), self.holder.clone().hand_in(outbox));
                }
                _ if outbox.has_key() && !outbox.is_claimed() && outbox.key().is_ok() => self.next.push(outbox),
                _ => outbox.discard(),
            }
        }
        Ok(())
    }

    async fn claim_for_ever(&mut self) -> Revoked {
        loop {
            let Err(error) = self.turn().await else { continue };
            match Revoked::by(&error) {
                Some(revoked) if self.denials + 1 == MAX_DENIALS => return revoked,
                Some(_) => self.denials += 1,
                None => self.denials = 0,
            }
            // The certificates may have rotated, or the clock been set. If this fails too, it has the better cause.
            let cause = self.holder.link.greet().await.err().unwrap_or(error);
            sleep(self.link_trouble.note(&cause)).await;
        }
    }

    /// Keeps claims open. They are given up as soon as what they say is no longer true, or the key is due.
    async fn turn(&mut self) -> Result<()> {
        let holder = self.holder.clone();
        if Pairing::read(&holder.state)?.is_due() {
            let key = Pairing::rotate(&holder.state, &holder.link, Pairing::is_due).await?;
            tracing::info!("the machine's key is now {key}");
        }
        let mut policy = self.policy();
        let standing = self.standing(&policy);
        let (machine, has_room) = &standing;
        let wanted = (machine.capacity / PLACES_PER_CLAIM).clamp(1, MAX_OPEN_CLAIMS) as usize;
        self.next.resize_with(wanted.max(self.next.len()), || Outbox::new(&holder.state));
        let ask = |outbox, start| claim(holder.clone(), outbox, machine.clone(), start);
        let outboxes = if *has_room { self.next.iter().cloned().map(Some).collect() } else { vec![None] };
        let mut open: FuturesUnordered<_> = outboxes.into_iter().map(|outbox| ask(outbox, None)).collect();
        loop {
            let Answer { outbox, assignment, next_start } = tokio::select! {
                biased;
                Some(answer) = open.next() => answer?,
                () = self.change_from(&standing, &mut policy) => return Ok(()),
            };
            self.denials = 0;
            self.link_trouble.clear("the gateway answers again");
            policy = self.policy();
            match (outbox, assignment) {
                (Some(outbox), Some(assignment)) => {
                    match understand(&assignment) {
                        Ok(assignment) => self.start(outbox, assignment, policy.clone())?,
                        Err(cause) => self.decline(outbox, &assignment, &cause)?,
                    }
                    if self.next.len() < wanted {
                        let outbox = Outbox::new(&holder.state);
                        self.next.push(outbox.clone());
                        open.push(ask(Some(outbox), None));
                    }
                }
                (outbox, _) => open.push(ask(outbox, Some(next_start))),
            }
            if self.standing(&policy) != standing || Pairing::read(&holder.state)?.is_due() {
                return Ok(());
            }
        }
    }

    fn start(&mut self, outbox: Outbox, assignment: Assignment, policy: Arc<Policy>) -> Result<()> {
        self.holder.accept(&outbox, &assignment)?;
        self.next.retain(|unused| *unused != outbox);
        let attempt = assignment.attempt.clone();
        let machine = self.survey.borrow().machine(&policy, false);
        let holding = self.holder.clone().run(outbox.clone(), assignment, policy, machine, self.places.join_queue());
        self.spawn(&attempt, outbox, holding);
        Ok(())
    }

    fn decline(&mut self, outbox: Outbox, sent: &Value, cause: &str) -> Result<()> {
        tracing::warn!("refused: {cause}");
        let executor = Executor { name: self.holder.executor_name(), key: outbox.key()?.public_key() };
        let receipt = declined(sent, &executor, cause).context(cause.to_owned())?;
        let attempt = receipt.attempt.clone();
        outbox.put_claim(receipt)?;
        self.next.retain(|unused| *unused != outbox);
        self.spawn(&attempt, outbox.clone(), self.holder.clone().hand_in(outbox));
        Ok(())
    }

    fn spawn(&self, attempt: &AttemptRef, outbox: Outbox, holding: impl Future<Output = Result<()>> + Send + 'static) {
        let span =
            tracing::info_span!("attempt", run = attempt.run.name, node = %attempt.node, number = attempt.number);
        let holder = self.holder.clone();
        let hold = async move {
            tracing::info!("held");
            // In a task of its own, so that even after a panic the receipt that is on disk goes out.
            let held = tokio::spawn(holding.in_current_span()).await;
            let Err(error) = held.unwrap_or_else(|panic| Err(panic.into())) else { return };
            tracing::error!("{error:#}");
            if holder.hand_in(outbox.clone()).await.is_err() {
                outbox.discard();
            }
        };
        let (token, freed) = (self.attempts.token(), self.freed.clone());
        tokio::spawn(async move {
            hold.instrument(span).await;
            drop(token);
            freed.notify_one();
        });
    }

    async fn change_from(&mut self, standing: &Standing, policy: &mut Arc<Policy>) {
        loop {
            if timeout(GLANCE, self.freed.notified()).await.is_err() {
                *policy = self.policy();
            }
            if self.standing(policy) != *standing {
                return;
            }
        }
    }

    fn standing(&self, policy: &Policy) -> Standing {
        let draining = self.holder.orders.leave.is_cancelled() || self.holder.state.draining().exists();
        let capacity = policy.capacity();
        let is_behind = self.places.unfinished() > capacity || self.attempts.len() > 2 * capacity as usize;
        let has_room = !draining && capacity > 0 && !is_behind;
        (self.survey.borrow().machine(policy, draining), has_room)
    }

    fn policy(&mut self) -> Arc<Policy> {
        let mut policy = Policy::read(&self.holder.state).context("the policy grants nothing");
        match &mut policy {
            Ok(policy) => {
                self.policy_trouble.clear("the policy counts again");
                policy.served.clone_from(&self.served);
            }
            Err(error) => drop(self.policy_trouble.note(error)),
        }
        Arc::new(policy.unwrap_or_default())
    }
}

/// One claim, sent no sooner than `start`. With no outbox it asks for nothing.
async fn claim(holder: Holder, outbox: Option<Outbox>, machine: Machine, start: Option<Instant>) -> Result<Answer> {
    if let Some(start) = start {
        sleep_until(start).await;
    }
    let key = match outbox.clone() {
        Some(outbox) => Some(spawn_blocking(move || outbox.key()).await??.public_key()),
        None => None,
    };
    let next_start = Instant::now() + if key.is_some() { FIRST_PAUSE } else { HEARTBEAT.into() };
    let own_key = Pairing::read(&holder.state)?.key()?;
    let assignment = holder.link.claim(&holder.binding, &own_key, &RunnerClaim { key, machine }).await?;
    Ok(Answer { outbox, assignment, next_start })
}

async fn upkeep(state: &State, spares: &Spares, surveys: watch::Sender<Survey>) -> Infallible {
    loop {
        // A policy that cannot be read may have asked for longer than the default.
        let sweep = |policy: Policy| {
            let stores = state::entries(&state.kept())?;
            stores.into_iter().try_for_each(|store| anyhow::Ok(Kept(store).sweep(policy.retention().into())?))
        };
        if let Ok(Err(error)) = Policy::read(state).map(sweep) {
            tracing::warn!("cannot remove old kept outputs: {error:#}");
        }
        sleep(UPKEEP).await;
        spares.clear();
        surveys.send_replace(Survey::take().await);
    }
}

/// Something that is wrong for a while. It is logged when it starts, changes and ends.
#[derive(Default)]
struct Trouble {
    cause: Option<String>,
    pause: Duration,
}

impl Trouble {
    /// Gives how long to wait before the next try.
    fn note(&mut self, error: &anyhow::Error) -> Duration {
        let cause = format!("{error:#}");
        if self.cause.as_ref() != Some(&cause) {
            tracing::warn!("{cause}");
        }
        (self.cause, self.pause) = (Some(cause), (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE));
        self.pause
    }

    fn clear(&mut self, news: &str) {
        if std::mem::take(self).cause.is_some() {
            tracing::info!("{news}");
        }
    }
}
