//! Keeps plans, journals, receipts, artifacts and logs on an object store.
//!
//! ```text
//! v1/NAMESPACE/plans|journal|receipts|artifacts/SHA256    immutable, named by content
//! v1/NAMESPACE/logs/RUN_UID/ATTEMPT_ID/SEQUENCE           one batch of entries each
//! v1/NAMESPACE/checkpoints/SHA256                         the latest result for a fingerprint
//! v1/NAMESPACE/evidence/SHA256                            the latest use of a capability by a worker
//! v1/NAMESPACE/deliveries/RUN_UID/SHA256                  what one of a run's targets has been told
//! v1/NAMESPACE/inbox|events/TYPE_SHA256/ID                an event, before and after its triggers have fired
//! v1/NAMESPACE/records/RUN/RUN_UID.TIME.final|interim     what is kept of a run
//! v1/NAMESPACE/memory/SHA256                              what is remembered of a role
//! v1/NAMESPACE/memory/forgotten                           the latest requests to forget
//! v1/NAMESPACE/trash/SHELF/SHA256                         what a sweep has found no use for
//! ```
//!
//! A namespace shares nothing with another, so a digest is of no use outside its own.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

mod artifacts;

mod events;
mod failure;
mod fence;
mod latest;
mod layout;
mod logs;
mod memory;
mod records;
#[cfg(feature = "s3")]
mod s3;
mod upkeep;

use std::sync::Arc;

use bytes::Bytes;
use object_store::{ObjectStore, ObjectStoreExt as _, local::LocalFileSystem, memory::InMemory, path::Path};
use remit_api::Digest;

use self::memory::Turns;
#[cfg(feature = "s3")]
pub use self::s3::{Bucket, Credentials, Unusable};
pub use self::{
    artifacts::ByteStream,
    events::{EventKey, Tray},
    failure::faults,
    layout::{Item, Section},
    memory::{Page, PageWriter},
    records::RecordKey,
};

/// The version of the layout.
const ROOT: &str = "v1";
/// A later layout leaves something here, since what is under [`ROOT`] is then out of date.
const NEXT_ROOT: &str = "v2";

/// Why the store did not do as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Nothing has this name.
    #[error("{0} is not in the store")]
    NotFound(String),
    /// Bytes are not those that their digest names.
    #[error("expected the bytes of {expected}, but found those of {actual}")]
    Mismatch {
        /// The digest that was given.
        expected: Digest,
        /// The digest of the bytes.
        actual: Digest,
    },
    /// An upload went past its limit.
    #[error("the upload is larger than {limit} bytes")]
    TooLarge {
        /// The limit.
        limit: u64,
    },
    /// Stored bytes are not in their format.
    #[error("{0} cannot be read: {1}")]
    Unreadable(String, serde_json::Error),
    /// A later release has moved the store to its own layout.
    #[error("the store's layout, {NEXT_ROOT}/, needs a newer Remit")]
    Newer,
    /// A folder or a stream failed.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The store itself failed.
    #[error("{0}")]
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

/// A kind of thing that is stored by its digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shelf {
    /// The definitions that runs are pinned to.
    Plans,
    /// Segments of runs' journals, and their summaries.
    Journal,
    /// Countersigned receipts.
    Receipts,
    /// Outputs.
    Artifacts,
}

impl Shelf {
    /// Each of them.
    pub const ALL: [Self; 4] = [Self::Plans, Self::Journal, Self::Receipts, Self::Artifacts];

    /// The name of its folder.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Plans => "plans",
            Self::Journal => "journal",
            Self::Receipts => "receipts",
            Self::Artifacts => "artifacts",
        }
    }
}

/// All namespaces' objects.
#[derive(Clone, Debug)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    turns: Turns,
}

impl Store {
    /// A store in a folder, which is made if need be. A write is on disk before it returns.
    pub fn folder(path: &std::path::Path) -> Result<Self, StoreError> {
        std::fs::create_dir_all(path)?;
        if path.join(NEXT_ROOT).exists() {
            return Err(StoreError::Newer);
        }
        let folder = LocalFileSystem::new_with_prefix(path).map_err(StoreError::of)?;
        Ok(Self {
            objects: Arc::new(folder.with_fsync(true).with_automatic_cleanup(true)),
            turns: Turns::in_folder(path),
        })
    }

    /// A store that lasts as long as its clones do.
    pub fn in_memory() -> Self {
        Self { objects: Arc::new(InMemory::new()), turns: Turns::default() }
    }

    /// One namespace's part.
    pub fn project(&self, namespace: &str) -> Project {
        Project { objects: self.objects.clone(), namespace: namespace.into(), turns: self.turns.clone() }
    }
}

/// One namespace's objects.
#[derive(Clone, Debug)]
pub struct Project {
    objects: Arc<dyn ObjectStore>,
    namespace: Arc<str>,
    turns: Turns,
}

impl Project {
    /// The bytes with this digest, checked against it.
    pub async fn get(&self, kind: Shelf, digest: &Digest) -> Result<Bytes, StoreError> {
        let path = self.address(kind, digest);
        let bytes = self.rescuing(kind, digest, || self.read(&path)).await?;
        check(*digest, Digest::of(&bytes)).map(|()| bytes)
    }

    /// Stores `bytes` under their digest.
    pub async fn put(&self, kind: Shelf, bytes: Bytes) -> Result<Digest, StoreError> {
        let digest = Digest::of(&bytes);
        self.write(&self.address(kind, &digest), bytes).await.map(|()| digest)
    }

    /// Each part is escaped, so none can reach into another folder.
    fn path(&self, parts: &[&str]) -> Path {
        [ROOT, &self.namespace].iter().chain(parts).copied().collect()
    }

    fn address(&self, kind: Shelf, digest: &Digest) -> Path {
        self.path(&[kind.folder(), &digest.hex()])
    }

    async fn read(&self, path: &Path) -> Result<Bytes, StoreError> {
        self.objects.get(path).await.map_err(StoreError::of)?.bytes().await.map_err(StoreError::of)
    }

    async fn write(&self, path: &Path, bytes: Bytes) -> Result<(), StoreError> {
        self.objects.put(path, bytes.into()).await.map(drop).map_err(StoreError::of)
    }
}

fn check(expected: Digest, actual: Digest) -> Result<(), StoreError> {
    if expected == actual { Ok(()) } else { Err(StoreError::Mismatch { expected, actual }) }
}

fn found<T>(result: Result<T, StoreError>) -> Result<Option<T>, StoreError> {
    match result {
        Err(StoreError::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn refuses_a_folder_with_a_later_layout() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("v2")).unwrap();
        assert_eq!(
            Store::folder(folder.path()).unwrap_err().to_string(),
            "the store's layout, v2/, needs a newer Remit"
        );
    }

    #[tokio::test]
    async fn keeps_namespaces_apart_and_notices_damage() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::folder(folder.path()).unwrap();
        let digest = store.project("a").put(Shelf::Plans, "plan".into()).await.unwrap();
        assert_eq!(store.project("a").get(Shelf::Plans, &digest).await.unwrap(), "plan");
        for other in ["b", "b/../a"] {
            assert!(matches!(store.project(other).get(Shelf::Plans, &digest).await, Err(StoreError::NotFound(_))));
        }

        std::fs::write(folder.path().join("v1/a/plans").join(digest.hex()), "other").unwrap();
        assert!(matches!(store.project("a").get(Shelf::Plans, &digest).await, Err(StoreError::Mismatch { .. })));
    }
}
