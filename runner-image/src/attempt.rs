//! One attempt, from its assignment to its signed receipt.

use std::{collections::BTreeMap, ffi::OsString, future::pending, path::PathBuf, sync::Arc};

use remit_api::{
    Digest, Failure, FailureClass, SecretKeyRef,
    protocol::{Assignment, Executor, HEARTBEAT, Spend, Work},
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    Gateway, GatewayError,
    artifacts::Delivery,
    job::{Job, stopped},
    workers, workspace,
};

/// A claimed attempt, and all that it needs to run.
pub struct Attempt {
    /// What to do.
    pub assignment: Assignment,
    /// The name under which it was claimed.
    pub executor_name: String,
    /// The key with which it was claimed.
    pub key: Arc<SigningKey>,
    /// The values of [`Assignment::secrets`]. A missing one that is not optional fails the attempt.
    pub secrets: BTreeMap<SecretKeyRef, String>,
    /// The base environment of commands and git. Nothing else is inherited.
    pub env: Vec<(OsString, OsString)>,
    /// An empty folder of its own, by its absolute path, which the caller removes.
    pub folder: PathBuf,
}

impl Attempt {
    /// Does the work, and hands in its receipt. `Ok` means that the receipt was accepted, be it of a success or a
    /// failure. Cancelling `stop` ends the work, and reports an Environment failure.
    pub async fn run(self, gateway: &impl Gateway, stop: CancellationToken) -> Result<(), GatewayError> {
        let mut receipt = self.blank_receipt();
        let job = Job::new(self.assignment, self.secrets, self.env, self.folder, stop.child_token());
        let work = async {
            let outcome = within_timeout(&job, Box::pin(perform(&job, gateway, &mut receipt))).await;
            // A worker that is told to stop may well exit 0, with half of its work done.
            let failure = if stop.is_cancelled() { Some(stopped()) } else { outcome.err() };
            receipt.failure = failure.map(|failure| Failure::new(failure.class, job.scrub(&failure.message)));
            if receipt.failure.is_some() {
                receipt.verdict = None;
            }
            job.log.close();
        };
        holding_the_lease(&job, gateway, async { tokio::join!(work, job.log.ship(gateway)) }).await?;
        gateway.complete(&Signed::new(&Statement::from(receipt), &self.key)).await
    }

    fn blank_receipt(&self) -> Receipt {
        Receipt {
            attempt: self.assignment.attempt.clone(),
            executor: Executor { name: self.executor_name.clone(), key: self.key.public_key() },
            contract_digest: Digest::of_json(&self.assignment.contract),
            input_digest: Digest::of_json(&self.assignment.input),
            commit: None,
            verdict: None,
            artifacts: Vec::new(),
            failure: None,
            spend: Spend::NOTHING,
        }
    }
}

/// Fills in the receipt as it goes, so that it is true wherever the work is cut short.
async fn perform(job: &Job, gateway: &impl Gateway, receipt: &mut Receipt) -> Result<(), Failure> {
    job.prepare().await?;
    let worked = match &job.assignment.work {
        Work::Command(work) => {
            if let Some(checkout) = &job.assignment.checkout {
                receipt.commit = workspace::check_out(job, checkout).await?;
            }
            workers::command::run(job, work, gateway, &mut receipt.spend).await
        }
        Work::Model(work) => job.until_halted(workers::model::run(job, work, gateway, &mut receipt.spend)).await,
        Work::Http(work) => job.until_halted(workers::http::run(job, work)).await,
    };
    // What a failed worker left is kept too: a report of failed tests is what a repair needs.
    let delivered = job.until_halted(deliver(job, gateway, receipt)).await;
    worked.and(delivered)
}

async fn deliver(job: &Job, gateway: &impl Gateway, receipt: &mut Receipt) -> Result<(), Failure> {
    let delivery = Delivery::gather(job).await?;
    for (artifact, file) in delivery.outputs {
        gateway.upload(&artifact.digest, &file).await.map_err(|error| {
            Failure::new(FailureClass::Environment, format!("cannot store output {}: {error}", artifact.name))
        })?;
        receipt.artifacts.push(artifact);
    }
    receipt.verdict = delivery.verdict;
    delivery.breach.map_or(Ok(()), Err)
}

async fn within_timeout(job: &Job, work: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    let expiry = async {
        let Some(timeout) = job.assignment.timeout else { return pending().await };
        sleep(timeout.into()).await;
        Failure::new(FailureClass::Timeout, format!("the attempt did not end within {timeout}"))
    };
    interruptible(job, work, expiry).await?
}

async fn holding_the_lease<T>(
    job: &Job,
    gateway: &impl Gateway,
    work: impl Future<Output = T>,
) -> Result<T, GatewayError> {
    let loss = async {
        loop {
            sleep(HEARTBEAT.into()).await;
            if let Err(error) = gateway.heartbeat().await {
                return error;
            }
        }
    };
    interruptible(job, work, loss).await
}

/// If `interruption` comes first, halts the job and lets `work` wind down, so that its processes end in good order.
async fn interruptible<T, E>(
    job: &Job,
    work: impl Future<Output = T>,
    interruption: impl Future<Output = E>,
) -> Result<T, E> {
    let mut work = Box::pin(work);
    tokio::select! {
        biased;
        done = &mut work => Ok(done),
        cause = interruption => {
            job.halt.cancel();
            work.await;
            Err(cause)
        }
    }
}
