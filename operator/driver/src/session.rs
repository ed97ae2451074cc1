//! What an executor may do: claim an attempt, and then act for that attempt alone.

use std::sync::Arc;

use bytes::Bytes;
use remit_api::{
    Digest, Duration,
    protocol::{Assignment, AttemptRef, Executor, LogBatch, MAX_LOG_BATCHES, Proof, Question, Reply, is_current},
    signing::Signed,
};
use remit_engine::{Event, Refusal, Report, audit};
use remit_store::{ByteStream, Project, StoreError};
use tokio::time::timeout;

use crate::{Driver, Host, evidence, receipts, task::Request, unavailable};

/// Well within the time that a runner gives a request.
const LONGEST_POLL: Duration = Duration::from_secs(10);

/// One claimed attempt's rights.
pub struct Session<H> {
    driver: Driver<H>,
    assignment: Arc<Assignment>,
    holder: Executor,
}

impl<H: Host> Driver<H> {
    /// Commits the attempt to this executor. The same executor gets the same answer again, and any other is refused.
    pub async fn claim(&self, attempt: &AttemptRef, executor: Executor) -> Result<Assignment, Refusal> {
        if self.0.leases.held(attempt).is_none_or(|(_, holder)| holder != executor) {
            self.tell(&attempt.run, Some(Event::Claimed(attempt.clone(), executor))).await?;
        }
        // The claim that won began a lease. Repeating it is no sign that the work has started.
        let session = self.held(attempt).await?;
        let mut assignment = (*session.assignment).clone();
        assignment.policy.capabilities = evidence::signals(&session.project(), &assignment).await?;
        Ok(assignment)
    }

    /// For an executor in this process. It renews the lease, so it is also the heartbeat.
    pub async fn session(&self, attempt: &AttemptRef) -> Result<Session<H>, Refusal> {
        self.held(attempt).await.inspect(Session::renew)
    }

    /// As [`Self::session`], for the bearer of a [`Proof`] that the attempt's holder has signed.
    pub async fn authenticate(&self, token: &str) -> Result<Session<H>, Refusal> {
        self.identify(token).await.inspect(Session::renew)
    }

    /// As [`Self::authenticate`], but the lease is not renewed.
    pub async fn identify(&self, token: &str) -> Result<Session<H>, Refusal> {
        let forbidden = |error| Refusal::Forbidden(format!("the token: {error}"));
        let signed = Signed::from_token(token).map_err(forbidden)?;
        let session = self.held(&signed.unverified::<Proof>().map_err(forbidden)?.attempt).await?;
        let (proof, now) = (signed.verify::<Proof>(&session.holder.key).map_err(forbidden)?, self.now());
        if !is_current(proof.expires, now) {
            return Err(Refusal::Forbidden("the token has expired, or lasts more than an hour".to_owned()));
        }
        Ok(session)
    }

    /// Whether the attempt is known to be held, so that a request for it costs no read of its run.
    pub fn has_lease(&self, attempt: &AttemptRef) -> bool {
        self.0.leases.held(attempt).is_some()
    }

    async fn held(&self, attempt: &AttemptRef) -> Result<Session<H>, Refusal> {
        if self.0.leases.held(attempt).is_none() {
            // After a restart, leases come back only as their run is opened.
            match self.tell(&attempt.run, None).await {
                // The caller is not known yet, and must not learn whether there is such a run, or how it stands.
                Ok(()) | Err(Refusal::Gone(_)) => {}
                Err(trouble) => return Err(trouble),
            }
        }
        let over = || Refusal::Gone(format!("attempt {} of {} is over", attempt.number, attempt.node));
        let (assignment, holder) = self.0.leases.held(attempt).ok_or_else(over)?;
        Ok(Session { driver: self.clone(), assignment, holder })
    }
}

impl<H: Host> Session<H> {
    /// The attempt.
    pub fn attempt(&self) -> &AttemptRef {
        &self.assignment.attempt
    }

    /// Who holds it.
    pub fn holder(&self) -> &Executor {
        &self.holder
    }

    /// Notes that its worker has been started, which a machine must say by the start deadline.
    pub fn note_start(&self) {
        self.driver.0.leases.note_start(self.attempt());
    }

    /// Stores the next part of its log.
    pub async fn log(&self, batch: &LogBatch) -> Result<(), Refusal> {
        if batch.sequence >= MAX_LOG_BATCHES {
            return Err(Refusal::Invalid(format!("a log may have at most {MAX_LOG_BATCHES} batches")));
        }
        self.project().append_log(self.attempt(), batch).await.map_err(unavailable)
    }

    /// Puts a question, and waits a while for its answer.
    pub async fn ask(&self, question: &Question) -> Result<Reply, Refusal> {
        let attempt = self.attempt();
        self.driver.tell(&attempt.run, Some(Event::Asked(attempt.clone(), question.clone()))).await?;
        let answer = timeout(LONGEST_POLL.into(), self.driver.0.leases.answer_to(attempt, question.number)).await;
        Ok(Reply { answer: answer.ok().flatten() })
    }

    /// Opens one of the files that its input names, or a bundle of its checkout.
    pub async fn download(&self, digest: &Digest) -> Result<ByteStream, Refusal> {
        let files = self.assignment.files.iter().map(|file| file.artifact.digest);
        let bundles = self.assignment.checkout.iter().flat_map(|checkout| &checkout.heads).map(|head| head.bundle);
        if !files.chain(bundles).any(|given| given == *digest) {
            return Err(Refusal::Forbidden(format!("{digest} is not among this attempt's inputs")));
        }
        self.project().open_artifact(digest).await.map_err(refusal)
    }

    /// Stores one of its outputs.
    pub async fn upload(&self, digest: &Digest, bytes: ByteStream) -> Result<(), Refusal> {
        if !self.driver.0.leases.admit_upload(self.attempt(), *digest) {
            return Err(Refusal::Forbidden("the attempt has uploaded as many outputs as it declares".to_owned()));
        }
        let limit = audit::upload_limits(&self.assignment).max().unwrap_or(0);
        self.project().put_artifact(digest, bytes, limit).await.map_err(refusal)
    }

    /// Verifies the receipt, checks the contract again and countersigns. It returns once the result is committed.
    pub async fn complete(&self, signed: Signed) -> Result<(), Refusal> {
        let receipt = audit::open(&signed, &self.holder.key, &self.assignment)?;
        if receipt.attempt != *self.attempt() || receipt.executor != self.holder {
            return Err(Refusal::Forbidden("the receipt is for another attempt or executor".to_owned()));
        }
        let claims_success = receipt.failure.is_none();
        evidence::keep(&self.project(), &self.assignment, &receipt.observations, self.driver.now()).await?;
        let report = receipts::check(&self.project(), &self.assignment, receipt).await?;
        // A claim that the check has refuted is kept as evidence, but not vouched for.
        let is_refuted = claims_success && report.failure.is_some();
        let signed = if is_refuted { signed } else { signed.countersign(&self.driver.0.key) };
        let (attempt, receipt) = (self.attempt().clone(), Bytes::from(serde_json::json!(signed).to_string()));
        let report = Box::new(Report { receipt: Some(Digest::of(&receipt)), ..report });
        self.driver.ask((&attempt.run).into(), |reply| Request::Report { attempt, report, receipt, reply }).await
    }

    fn renew(&self) {
        self.driver.0.leases.grant(self.attempt(), self.holder.clone());
    }

    fn project(&self) -> Project {
        self.driver.0.store.project(&self.attempt().run.namespace)
    }
}

fn refusal(error: StoreError) -> Refusal {
    match error {
        StoreError::NotFound(_) | StoreError::Mismatch { .. } | StoreError::TooLarge { .. } => {
            Refusal::Invalid(error.to_string())
        }
        other => unavailable(other),
    }
}
