//! What stands between the engine and the world in an evaluation. Every attempt passes it, and no effect gets through.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use remit_api::{
    Artifact, Failure, SecretKeyRef,
    protocol::{Assignment, Checkout, Executor, Work},
    receipt::{Receipt, Statement},
    signing::Signed,
};
use remit_runner::{Attempt, Gateway, blank_receipt};
use tokio_util::sync::CancellationToken;

use super::gateway::LocalGateway;

/// Shown every attempt of one run.
pub struct Screen {
    stand_in: Box<dyn Fn(&Assignment) -> StandIn + Send + Sync>,
    bases: Bases,
    seen: Mutex<Vec<Seen>>,
}

/// The result that an effect is given, in place of being performed.
pub struct StandIn {
    pub outputs: Vec<(Artifact, Vec<u8>)>,
    pub failure: Option<Failure>,
}

/// An attempt that has ended.
pub struct Seen {
    pub assignment: Assignment,
    /// None if the attempt was lost or stopped.
    pub receipt: Option<Receipt>,
    /// The secrets of its checkout.
    pub login: BTreeMap<SecretKeyRef, String>,
    pub took: Duration,
    start: Instant,
}

/// The commit that was first seen at each repository and ref. Runs that share these work on the same code.
#[derive(Clone, Default)]
pub struct Bases(Arc<Mutex<BTreeMap<(String, String), String>>>);

impl Bases {
    fn pin(&self, checkout: &mut Checkout) {
        if checkout.commit.is_none() {
            checkout.commit = lock(&self.0).get(&Self::key(checkout)).cloned();
        }
    }

    fn note(&self, checkout: &Checkout, commit: &str) {
        lock(&self.0).entry(Self::key(checkout)).or_insert_with(|| commit.to_owned());
    }

    fn key(checkout: &Checkout) -> (String, String) {
        (checkout.repository.clone(), checkout.reference.clone())
    }
}

impl Screen {
    pub fn new(bases: Bases, stand_in: impl Fn(&Assignment) -> StandIn + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { stand_in: Box::new(stand_in), bases, seen: Mutex::default() })
    }

    /// The attempts so far, in the order in which they started.
    pub fn take_seen(&self) -> Vec<Seen> {
        let mut seen = std::mem::take(&mut *lock(&self.seen));
        seen.sort_by_key(|seen| seen.start);
        seen
    }

    pub(super) async fn run(
        &self,
        mut attempt: Attempt,
        gateway: &LocalGateway,
        stop: CancellationToken,
    ) -> Result<()> {
        attempt.assignment.checkout.iter_mut().for_each(|checkout| self.bases.pin(checkout));
        let (assignment, start) = (attempt.assignment.clone(), Instant::now());
        let names = assignment.checkout.iter().flat_map(|checkout| checkout.username.iter().chain(&checkout.password));
        let login = names.filter_map(|name| Some((name.clone(), attempt.secrets.get(name)?.clone()))).collect();

        // No wildcard: a new kind of work must be put on one side or the other.
        let result = match assignment.work {
            Work::Http(_) | Work::Publish(_) => self.stand_in_for(&attempt, gateway).await,
            Work::Command(_) | Work::Model(_) | Work::Agent(_) => {
                Box::pin(attempt.run(gateway, stop)).await.map_err(Into::into)
            }
        };
        let receipt = gateway.receipt.get().and_then(|signed| signed.unverified::<Statement>().ok()?.into_receipt());
        if let Some((checkout, commit)) =
            assignment.checkout.as_ref().zip(receipt.as_ref().and_then(|it| it.commit.as_ref()))
        {
            self.bases.note(checkout, commit);
        }
        lock(&self.seen).push(Seen { assignment, receipt, login, took: start.elapsed(), start });
        result
    }

    async fn stand_in_for(&self, attempt: &Attempt, gateway: &LocalGateway) -> Result<()> {
        let StandIn { outputs, failure } = (self.stand_in)(&attempt.assignment);
        let executor = Executor { name: attempt.executor_name.clone(), key: attempt.key.public_key() };
        let mut receipt = Receipt { failure, ..blank_receipt(&attempt.assignment, executor) };
        let file = attempt.folder.join("output");
        for (artifact, bytes) in outputs {
            tokio::fs::write(&file, bytes).await?;
            gateway.upload(&artifact.digest, &file).await?;
            receipt.artifacts.push(artifact);
        }
        Ok(gateway.complete(&Signed::new(&Statement::from(receipt), &attempt.key)).await?)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
