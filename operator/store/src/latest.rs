//! Objects of which only the latest is kept: checkpoints, evidence, and what a run's targets have been told.

use bytes::Bytes;
use remit_api::Digest;

use crate::{Item, Project, StoreError, found};

impl Project {
    /// The latest result under `key`, if any.
    pub async fn checkpoint(&self, key: &Digest) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.place(&Item::Checkpoint(*key))).await)
    }

    /// Leaves a result under `key`, in place of what was there.
    pub async fn put_checkpoint(&self, key: &Digest, bytes: Bytes) -> Result<(), StoreError> {
        self.write(&self.place(&Item::Checkpoint(*key)), bytes).await
    }

    /// The latest evidence under `key`, if any.
    pub async fn evidence(&self, key: &Digest) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.place(&Item::Evidence(*key))).await)
    }

    /// Leaves evidence under `key`, in place of what was there.
    pub async fn put_evidence(&self, key: &Digest, bytes: Bytes) -> Result<(), StoreError> {
        self.write(&self.place(&Item::Evidence(*key)), bytes).await
    }

    /// What was last left for one target of the run with this UID, if anything.
    pub async fn deliveries(&self, run: &str, target: &Digest) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.place(&Item::Deliveries { run: run.to_owned(), target: *target })).await)
    }

    /// Leaves `bytes` for one target of a run, in place of what was there.
    pub async fn put_deliveries(&self, run: &str, target: &Digest, bytes: Bytes) -> Result<(), StoreError> {
        self.write(&self.place(&Item::Deliveries { run: run.to_owned(), target: *target }), bytes).await
    }
}
