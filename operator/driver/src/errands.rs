//! What the engine wants from the store, fetched beside the run's task and brought back as events.

use std::sync::Arc;

use remit_api::{Artifact, Digest, OutputKind, protocol::RunRef, signing::Signed};
use remit_engine::{Checkpoint, Collection, Event, Recall, Refusal, Report, State};
use remit_store::{Project, Shelf, StoreError};
use serde_json::json;
use tokio::sync::OnceCell;

use crate::{Driver, Host, journal, pause_after, receipts, unavailable};

/// Where a `collect` node's log is cut.
const MAX_COLLECTED_BYTES: usize = 64 << 20;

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
            if let Ok(log) = self.persist(|| self.gather(&collection)).await {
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
            let checkpoint = stored.and_then(|bytes| journal::decode::<Checkpoint>(&bytes).ok());
            receipt = recall.in_checkpoint(checkpoint.as_ref(), self.driver.now());
        }
        self.verify(recall, receipt.map_err(Refusal::Gone)?).await
    }

    async fn verify(&self, recall: &Recall, digest: Digest) -> Result<Report, Refusal> {
        let signed: Option<Signed> = match self.project.get(Shelf::Receipts, &digest).await {
            Err(StoreError::NotFound(_) | StoreError::Mismatch { .. }) => None,
            stored => serde_json::from_slice(&stored.map_err(unavailable)?).ok(),
        };
        let signed = signed.ok_or_else(|| Refusal::Gone("its receipt is missing or damaged".to_owned()))?;
        let receipt = receipts::open(&signed, &self.driver.0.key.public_key(), &recall.assignment)?;
        match receipts::check(&self.project, &recall.assignment, receipt).await? {
            Report { failure: Some(failure), .. } => {
                Err(Refusal::Gone(format!("its result no longer holds: {failure}")))
            }
            report => Ok(Report { receipt: Some(digest), ..report }),
        }
    }

    async fn gather(&self, collection: &Collection) -> Result<Artifact, Refusal> {
        let mut lines = String::new();
        'attempts: for attempt in &collection.attempts {
            let mut next = 0;
            while let batches = self.project.read_log(attempt, next).await.map_err(unavailable)?
                && let Some(last) = batches.last()
            {
                next = last.sequence + 1;
                let entries = batches.iter().flat_map(|batch| &batch.entries);
                for it in entries.filter(|it| collection.kinds.is_empty() || collection.kinds.contains(&it.kind)) {
                    let is_full = lines.len() >= MAX_COLLECTED_BYTES;
                    let (kind, text) = if is_full {
                        (json!("runner"), "the rest is cut, at 64 MiB")
                    } else {
                        (json!(it.kind), &*it.text)
                    };
                    let (node, number) = (&attempt.node, attempt.number);
                    let line = json!({"node": node, "attempt": number, "time": it.time, "kind": kind, "text": text});
                    lines.extend([line.to_string().as_str(), "\n"]);
                    if is_full {
                        break 'attempts;
                    }
                }
            }
        }
        let size = lines.len() as u64;
        let digest = self.project.put(Shelf::Artifacts, lines.into()).await.map_err(unavailable)?;
        Ok(Artifact { name: Collection::OUTPUT.to_owned(), kind: OutputKind::File, digest, size })
    }
}
