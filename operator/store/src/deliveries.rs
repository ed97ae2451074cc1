//! What the targets of each run's notifications have been told.

use bytes::Bytes;
use remit_api::Digest;

use crate::{Project, StoreError, found};

impl Project {
    /// What was last left for one target of the run with this UID, if anything.
    pub async fn deliveries(&self, run: &str, target: &Digest) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.path(&["deliveries", run, &target.hex()])).await)
    }

    /// Leaves `bytes` for one target of a run, in place of what was there.
    pub async fn put_deliveries(&self, run: &str, target: &Digest, bytes: Bytes) -> Result<(), StoreError> {
        self.write(&self.path(&["deliveries", run, &target.hex()]), bytes).await
    }
}
