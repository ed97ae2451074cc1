//! Attempts' logs, as numbered batches.

use object_store::path::Path;
use remit_api::protocol::{AttemptRef, LogBatch, MAX_LOG_BATCHES};

use crate::{Project, StoreError, found};

/// A read stops at the first batch past this many bytes.
const PAGE_BYTES: usize = 4 << 20;

impl Project {
    /// Stores a batch, in place of any with its sequence number.
    pub async fn append_log(&self, attempt: &AttemptRef, batch: &LogBatch) -> Result<(), StoreError> {
        self.write(&self.batch(attempt, batch.sequence), serde_json::json!(batch).to_string().into()).await
    }

    /// The next batches from the sequence number `from`; none when there are no more yet.
    pub async fn read_log(&self, attempt: &AttemptRef, from: u32) -> Result<Vec<LogBatch>, StoreError> {
        let (mut batches, mut size) = (Vec::new(), 0);
        for sequence in from..MAX_LOG_BATCHES {
            let path = self.batch(attempt, sequence);
            let Some(bytes) = found(self.read(&path).await)? else { break };
            batches
                .push(serde_json::from_slice(&bytes).map_err(|error| StoreError::Unreadable(path.to_string(), error))?);
            size += bytes.len();
            if size >= PAGE_BYTES {
                break;
            }
        }
        Ok(batches)
    }

    fn batch(&self, attempt: &AttemptRef, sequence: u32) -> Path {
        self.path(&["logs", &attempt.run.uid, &attempt.id(), &format!("{sequence:06}")])
    }
}
