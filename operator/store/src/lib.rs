//! SKELETON: signatures are final, bodies come from the lead.
#![allow(unused, missing_docs, clippy::all, clippy::pedantic)]
use bytes::Bytes;
use remit_api::{Digest, protocol::{AttemptRef, LogBatch}};
pub type ByteStream = futures::stream::BoxStream<'static, std::io::Result<Bytes>>;
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("{0} is not in the store")] NotFound(String),
    #[error("mismatch")] Mismatch { expected: Digest, actual: Digest },
    #[error("too large")] TooLarge { limit: u64 },
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf { Plans, Journal, Receipts, Artifacts }
#[derive(Clone, Debug)]
pub struct Store;
impl Store {
    /// Creates the folder if need be.
    pub fn folder(path: &std::path::Path) -> Result<Self, StoreError> { todo!() }
    pub fn in_memory() -> Self { todo!() }
    pub fn project(&self, namespace: &str) -> Project { todo!() }
}
#[derive(Clone, Debug)]
pub struct Project;
impl Project {
    pub async fn get(&self, shelf: Shelf, digest: &Digest) -> Result<Bytes, StoreError> { todo!() }
    pub async fn put(&self, shelf: Shelf, bytes: Bytes) -> Result<Digest, StoreError> { todo!() }
    pub async fn open_artifact(&self, digest: &Digest) -> Result<ByteStream, StoreError> { todo!() }
    /// The next batches from sequence `from`, a few MiB at most; empty when there are no more yet.
    pub async fn read_log(&self, attempt: &AttemptRef, from: u32) -> Result<Vec<LogBatch>, StoreError> { todo!() }
}
