//! Artifacts, which may be too large to hold in memory.

use std::{io, sync::Arc};

use bytes::{Bytes, BytesMut};
use futures::{StreamExt as _, TryStreamExt as _, stream::BoxStream};
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt as _, path::Path};
use remit_api::{Digest, Hasher};

use crate::{Item, Project, Shelf, StoreError, check};

/// The least that S3 takes for any part but the last. An upload holds two: one that it sends, and one that it fills.
const PART_BYTES: usize = 5 << 20;
/// S3 takes 10,000 parts.
const MAX_BYTES: u64 = 48 << 30;

/// Bytes that arrive in pieces.
pub type ByteStream = BoxStream<'static, io::Result<Bytes>>;

impl Project {
    /// An artifact's bytes. Whoever takes them checks them against the digest.
    pub async fn open_artifact(&self, digest: &Digest) -> Result<ByteStream, StoreError> {
        self.open(&Item::Shelved(Shelf::Artifacts, *digest)).await.map(|(_, bytes)| bytes)
    }

    /// An artifact's size in bytes.
    pub async fn artifact_size(&self, digest: &Digest) -> Result<u64, StoreError> {
        self.size(Shelf::Artifacts, digest).await
    }

    /// Stores an artifact of at most `limit` bytes. Nobody sees it unless it is whole and has this digest.
    pub async fn put_artifact(&self, digest: &Digest, bytes: ByteStream, limit: u64) -> Result<(), StoreError> {
        self.put_at(self.address(Shelf::Artifacts, digest), digest, bytes, limit).await
    }

    pub(crate) async fn put_at(
        &self,
        path: Path,
        digest: &Digest,
        bytes: ByteStream,
        limit: u64,
    ) -> Result<(), StoreError> {
        let (limit, hasher) = (limit.min(MAX_BYTES), Digest::hasher());
        let parts =
            Parts { bytes: bytes.fuse().boxed(), rest: Bytes::new(), hasher, size: 0, limit, expected: *digest };
        // A task of its own, which clears up even if its caller is gone: S3 keeps abandoned parts for ever.
        let upload = tokio::spawn(upload(self.objects.clone(), path, parts));
        upload.await.map_err(io::Error::from)?
    }
}

async fn upload(objects: Arc<dyn ObjectStore>, path: Path, mut parts: Parts) -> Result<(), StoreError> {
    let first = parts.fill(BytesMut::new()).await?;
    if first.len() < PART_BYTES {
        parts.verify()?;
        return objects.put(&path, first.into()).await.map(drop).map_err(StoreError::of);
    }
    let mut upload = objects.put_multipart(&path).await.map_err(StoreError::of)?;
    let sent = send(&mut *upload, first, parts).await;
    if sent.is_err() {
        // The first error is the one to tell.
        let _ = upload.abort().await;
    }
    sent
}

async fn send(upload: &mut dyn MultipartUpload, mut part: Bytes, mut parts: Parts) -> Result<(), StoreError> {
    let mut spare = BytesMut::with_capacity(PART_BYTES);
    while !part.is_empty() {
        let sending = upload.put_part(part.clone().into());
        let ((), next) = tokio::try_join!(async { sending.await.map_err(StoreError::of) }, parts.fill(spare))?;
        spare = std::mem::replace(&mut part, next).try_into_mut().unwrap_or_default();
    }
    parts.verify()?;
    upload.complete().await.map(drop).map_err(StoreError::of)
}

/// An upload, in parts of one size however it arrives.
struct Parts {
    bytes: ByteStream,
    /// What did not fit into the last part.
    rest: Bytes,
    hasher: Hasher,
    size: u64,
    limit: u64,
    expected: Digest,
}

impl Parts {
    /// The next part, in the memory of `buffer`. It is short only at the end.
    async fn fill(&mut self, mut buffer: BytesMut) -> Result<Bytes, StoreError> {
        buffer.clear();
        while buffer.len() < PART_BYTES {
            if self.rest.is_empty() {
                let Some(piece) = self.bytes.try_next().await? else { break };
                self.size += piece.len() as u64;
                if self.size > self.limit {
                    return Err(StoreError::TooLarge { limit: self.limit });
                }
                self.hasher.update(&piece);
                self.rest = piece;
            }
            buffer.extend_from_slice(&self.rest.split_to(self.rest.len().min(PART_BYTES - buffer.len())));
        }
        Ok(buffer.freeze())
    }

    fn verify(self) -> Result<(), StoreError> {
        check(self.expected, self.hasher.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    fn pieces(bytes: &[u8]) -> ByteStream {
        futures::stream::iter(bytes.chunks(999_983).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect::<Vec<_>>())
            .boxed()
    }

    #[tokio::test]
    async fn only_a_whole_and_true_upload_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let project = Store::folder(folder.path()).unwrap().project("a");
        for size in [0, 10, PART_BYTES, 2 * PART_BYTES + 10] {
            let bytes = &b"0123456".repeat(size / 7 + 1)[..size];
            let (digest, limit) = (Digest::of(bytes), size as u64);
            let longer = [bytes, b"!"].concat();

            assert!(matches!(
                project.put_artifact(&digest, pieces(&longer), limit).await,
                Err(StoreError::TooLarge { .. })
            ));
            assert!(matches!(
                project.put_artifact(&digest, pieces(&longer), u64::MAX).await,
                Err(StoreError::Mismatch { .. })
            ));
            let cut_short = pieces(bytes).chain(futures::stream::iter([Err(io::ErrorKind::BrokenPipe.into())]));
            assert!(matches!(project.put_artifact(&digest, cut_short.boxed(), limit).await, Err(StoreError::Io(_))));
            assert!(matches!(project.artifact_size(&digest).await, Err(StoreError::NotFound(_))));

            project.put_artifact(&digest, pieces(bytes), limit).await.unwrap();
            let read: Vec<Bytes> = project.open_artifact(&digest).await.unwrap().try_collect().await.unwrap();
            assert!(read.concat() == bytes);
        }
        assert_eq!(std::fs::read_dir(folder.path().join("v1/a/artifacts")).unwrap().count(), 4);
    }
}
