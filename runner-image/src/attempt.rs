//! One attempt, from its assignment to its signed receipt.

use std::{collections::BTreeMap, env, ffi::OsString, future::pending, path::PathBuf, sync::Arc};

use remit_api::{
    Digest, Failure, FailureClass, SecretKeyRef,
    protocol::{Assignment, Executor, HEARTBEAT, Spend, Work},
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use remit_engine::contract::verdict_failure;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{
    ClusterAccess, Gateway, GatewayError,
    artifacts::Delivery,
    capabilities,
    job::{Job, OrEnvironment as _, blocking, stopped},
    premises::Premises,
    questions,
    tools::Toolbox,
    workers,
    workspace::Workspace,
};

/// The only variables that commands inherit on someone's own machine.
const INHERITED: [&str; 19] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "RUSTUP_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
];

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
    /// A program with the subcommand `confine`, as `remit-runner` and `remit` have. Workers are started through it.
    pub program: PathBuf,
    /// The way to the API server, if the executor can give one. Without it, cluster permissions fail the attempt.
    pub cluster: Option<ClusterAccess>,
}

impl Attempt {
    /// The part of this process's environment that is fit for [`Self::env`] outside a pod.
    pub fn inherited_env() -> Vec<(OsString, OsString)> {
        INHERITED.into_iter().filter_map(|name| Some((name.into(), env::var_os(name)?))).collect()
    }

    /// Does the work, and hands in its receipt. `Ok` means that the receipt was accepted, be it of a success or a
    /// failure. Cancelling `stop` ends the work, and reports an Environment failure.
    pub async fn run(self, gateway: &impl Gateway, stop: CancellationToken) -> Result<(), GatewayError> {
        self.run_on(Premises::default(), gateway, stop).await
    }

    pub(crate) async fn run_on(
        self,
        premises: Premises,
        gateway: &impl Gateway,
        stop: CancellationToken,
    ) -> Result<(), GatewayError> {
        let executor = Executor { name: self.executor_name.clone(), key: self.key.public_key() };
        let mut receipt = blank_receipt(&self.assignment, executor);
        let (key, job) = (self.key.clone(), Job::new(self, premises, stop.child_token()));
        let work = async {
            let outcome = tokio::select! {
                outcome = within_timeout(&job, Box::pin(perform(&job, gateway, &mut receipt))) => outcome,
                never = questions::relay(&job, gateway) => match never {},
            };
            (receipt.observations, receipt.calls) = (job.witness.observations(), job.calls.all());
            // A worker that is told to stop may well exit 0, with half of its work done.
            let failure = if stop.is_cancelled() { Some(stopped()) } else { outcome.err() };
            receipt.failure = failure.map(|failure| Failure::new(failure.class, job.scrub(&failure.message)));
            if receipt.failure.is_some() {
                (receipt.verdict, receipt.change) = (None, None);
            }
            job.log.close();
        };
        holding_the_lease(&job, gateway, async { tokio::join!(work, job.log.ship(gateway)) }).await?;
        gateway.complete(&Signed::new(&Statement::from(receipt), &key)).await
    }
}

/// The receipt of an attempt that has made nothing and spent nothing.
pub fn blank_receipt(assignment: &Assignment, executor: Executor) -> Receipt {
    let heads = assignment.checkout.iter().flat_map(|checkout| &checkout.heads);
    Receipt {
        attempt: assignment.attempt.clone(),
        executor,
        contract_digest: Digest::of_json(&assignment.contract),
        input_digest: Digest::of_json(&assignment.input),
        commit: None,
        heads: heads.map(|head| head.commit.clone()).collect(),
        change: None,
        agent_config: None,
        capabilities: Vec::new(),
        observations: Vec::new(),
        verdict: None,
        artifacts: Vec::new(),
        failure: None,
        spend: Spend::NOTHING,
        calls: Vec::new(),
    }
}

/// Fills in the receipt as it goes, so that it is true wherever the work is cut short.
async fn perform(job: &Arc<Job>, gateway: &impl Gateway, receipt: &mut Receipt) -> Result<(), Failure> {
    job.prepare().await?;
    // An effect fetches what it publishes by itself.
    let checkout = job.assignment.checkout.as_ref().filter(|_| !matches!(job.assignment.work, Work::Publish(_)));
    let workspace = match checkout {
        Some(checkout) => Some(Workspace::open(job, checkout, gateway, receipt).await?),
        None => None,
    };
    let toolbox = job.until_halted(Toolbox::open(job)).await?;
    gateway.note_start();
    let worked = work(job, &toolbox, gateway, receipt).await;
    toolbox.close().await;
    // What a failed worker left is kept too: a report of failed tests is what a repair needs.
    let delivered = job.until_halted(deliver(job, gateway, receipt)).await;
    worked.and(delivered)?;
    if let Some(workspace) = workspace
        && verdict_failure(&job.assignment.contract, receipt.verdict.as_deref()).is_none()
    {
        receipt.change = workspace.commit(gateway).await?;
    }
    Ok(())
}

async fn work(
    job: &Arc<Job>,
    toolbox: &Arc<Toolbox>,
    gateway: &impl Gateway,
    receipt: &mut Receipt,
) -> Result<(), Failure> {
    let clearance = capabilities::check(job, toolbox, &mut receipt.capabilities)?;
    let (spend, trusted) = (&mut receipt.spend, receipt.agent_config.is_some_and(|config| config.trusted));
    match &job.assignment.work {
        Work::Command(work) => workers::command::run(job, work, gateway, spend).await,
        Work::Model(work) => job.until_halted(workers::model::run(job, work, toolbox, gateway, spend)).await,
        Work::Agent(work) => Box::pin(workers::agent::run(job, work, toolbox, trusted, gateway, spend)).await,
        Work::Http(work) => job.until_halted(workers::http::run(job, work)).await,
        Work::Publish(work) => Box::pin(workers::publish::run(job, work, gateway)).await,
    }?;
    clearance.settle(&job.witness.observations())
}

async fn deliver(job: &Job, gateway: &impl Gateway, receipt: &mut Receipt) -> Result<(), Failure> {
    let delivery = Delivery::gather(job).await?;
    for (artifact, file) in delivery.outputs {
        let stays = job.assignment.contract.outputs.iter().any(|output| output.keep && output.name == artifact.name);
        if let Some(kept) = job.premises.kept.clone().filter(|_| stays) {
            blocking(move || kept.put(&artifact.digest, &file).or_environment("keep an output")).await?;
        } else {
            gateway.upload(&artifact.digest, &file).await.map_err(|error| {
                Failure::new(FailureClass::Environment, format!("cannot store output {}: {error}", artifact.name))
            })?;
        }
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
