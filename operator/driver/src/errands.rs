//! What the engine wants from the store, fetched beside the run's task and brought back as events.

use std::sync::Arc;

use remit_api::{Digest, protocol::RunRef, signing::Signed};
use remit_engine::{Checkpoint, Collection, Event, Recall, Refusal, Report, State, audit};
use remit_store::{Project, Shelf, StoreError};

use tokio::sync::OnceCell;

use crate::{Driver, Host, collect, journal, pause_after, receipts, unavailable};

/// One run's errands.
pub struct Errands<H> {
    driver: Driver<H>,
    run: RunRef,
    project: Project,
    /// The run that this one retries.
    earlier: OnceCell<State>,
}

impl<H: Host> Errands<H> {
    pub fn new(driver: Driver<H>, run: RunRef) -> Arc<Self> {
        Arc::new(Self { project: driver.0.store.project(&run.namespace), driver, run, earlier: OnceCell::new() })
    }

    pub fn recall(self: Arc<Self>, recall: Recall) {
        self.driver.clone().spawn(async move {
            let found = self.persist(|| self.find(&recall)).await.map(Box::new).map_err(|it| it.to_string());
            self.bring(Event::Recalled(recall.assignment.attempt.node, found)).await;
        });
    }

    pub fn collect(self: Arc<Self>, collection: Collection) {
        self.driver.clone().spawn(async move {
            if let Ok(log) = self.persist(|| collect::gather(&self.project, &collection, self.driver.now())).await {
                self.bring(Event::Collected(collection, log)).await;
            }
        });
    }

    /// If this fails, another run only does the work again.
    pub async fn remember(&self, key: Digest, checkpoint: &Checkpoint) {
        let stored =
            async { self.project.put_checkpoint(&key, journal::encode(checkpoint)?.into()).await.map_err(unavailable) };
        if let Err(error) = stored.await {
            tracing::warn!(run = self.run.name, %error, "cannot keep a result for reuse");
        }
    }

    async fn bring(&self, event: Event) {
        // Any other refusal means that the node has stopped waiting.
        let _ = self.persist(|| self.driver.tell(&self.run, Some(event.clone()))).await;
    }

    async fn persist<T, F: Future<Output = Result<T, Refusal>>>(&self, errand: impl Fn() -> F) -> Result<T, Refusal> {
        let mut failures = 0;
        loop {
            match errand().await {
                Err(Refusal::Unavailable(cause)) => {
                    tracing::warn!(run = self.run.name, cause, "an errand will be tried again");
                }
                outcome => return outcome,
            }
            failures += 1;
            tokio::time::sleep(pause_after(failures)).await;
        }
    }

    /// An earlier result. Any refusal but `Unavailable` says why there is none.
    async fn find(&self, recall: &Recall) -> Result<Report, Refusal> {
        let mut receipt = Err("the earlier run never started".to_owned());
        if let Some(last) = recall.journal {
            receipt =
                recall.in_earlier_run(self.earlier.get_or_try_init(|| journal::replay(&self.project, last)).await?);
        }
        if let Some(key) = recall.key.filter(|_| receipt.is_err()) {
            let stored = self.project.checkpoint(&key).await.map_err(unavailable)?;
            let checkpoint = stored.map(|bytes| journal::decode::<Checkpoint>(&bytes)).transpose();
            receipt = checkpoint
                .map_err(|it| it.to_string())
                .and_then(|it| recall.in_checkpoint(it.as_ref(), self.driver.now()));
        }
        self.verify(recall, receipt.map_err(Refusal::Gone)?).await
    }

    async fn verify(&self, recall: &Recall, digest: Digest) -> Result<Report, Refusal> {
        let signed: Option<Signed> = match self.project.get(Shelf::Receipts, &digest).await {
            Err(StoreError::NotFound(_) | StoreError::Mismatch { .. }) => None,
            stored => serde_json::from_slice(&stored.map_err(unavailable)?).ok(),
        };
        let signed = signed.ok_or_else(|| Refusal::Gone("its receipt is missing or damaged".to_owned()))?;
        let receipt = audit::open(&signed, &self.driver.0.key.public_key(), &recall.assignment)?;
        match receipts::check(&self.project, &recall.assignment, receipt).await? {
            Report { failure: Some(failure), .. } => {
                Err(Refusal::Gone(format!("its result no longer holds: {failure}")))
            }
            report => Ok(Report { receipt: Some(digest), ..report }),
        }
    }
}
