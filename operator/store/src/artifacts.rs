//! Artifacts, which may be too large to hold in memory.

use bytes::Bytes;
use futures::{StreamExt as _, TryStreamExt as _, stream::BoxStream};
use object_store::{ObjectStoreExt as _, buffered::BufWriter};
use remit_api::Digest;
use tokio::io::AsyncWriteExt as _;

use crate::{Project, Shelf, StoreError, check};

/// Bytes that arrive in pieces.
pub type ByteStream = BoxStream<'static, std::io::Result<Bytes>>;

impl Project {
    /// An artifact's bytes. Whoever takes them checks them against the digest.
    pub async fn open_artifact(&self, digest: &Digest) -> Result<ByteStream, StoreError> {
        let object = self.objects.get(&self.address(Shelf::Artifacts, digest)).await.map_err(StoreError::of)?;
        Ok(object.into_stream().map_err(std::io::Error::from).boxed())
    }

    /// An artifact's size in bytes.
    pub async fn artifact_size(&self, digest: &Digest) -> Result<u64, StoreError> {
        Ok(self.objects.head(&self.address(Shelf::Artifacts, digest)).await.map_err(StoreError::of)?.size)
    }

    /// Stores an artifact of at most `limit` bytes. Nobody sees it unless it is whole and has this digest.
    pub async fn put_artifact(&self, digest: &Digest, bytes: ByteStream, limit: u64) -> Result<(), StoreError> {
        let mut writer =
            BufWriter::new(self.objects.clone(), self.address(Shelf::Artifacts, digest)).with_max_concurrency(2);
        if let Err(error) = copy(bytes, &mut writer, limit).await.and_then(|actual| check(*digest, actual)) {
            // The first error is the one to tell.
            let _ = writer.abort().await;
            return Err(error);
        }
        Ok(writer.shutdown().await?)
    }
}

async fn copy(mut bytes: ByteStream, writer: &mut BufWriter, limit: u64) -> Result<Digest, StoreError> {
    let (mut hasher, mut size) = (Digest::hasher(), 0);
    while let Some(piece) = bytes.try_next().await? {
        size += piece.len() as u64;
        if size > limit {
            return Err(StoreError::TooLarge { limit });
        }
        hasher.update(&piece);
        writer.put(piece).await.map_err(StoreError::of)?;
    }
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    fn pieces(bytes: &[u8]) -> ByteStream {
        futures::stream::iter(bytes.chunks(1 << 20).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect::<Vec<_>>())
            .boxed()
    }

    #[tokio::test]
    async fn only_a_whole_and_true_upload_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let project = Store::folder(folder.path()).unwrap().project("a");
        // The last is large enough to be written in parts.
        for size in [0, 10, 11 << 20] {
            let bytes = vec![7; size];
            let (digest, limit) = (Digest::of(&bytes), size as u64);
            let longer = [&bytes[..], b"!"].concat();

            assert!(matches!(
                project.put_artifact(&digest, pieces(&longer), limit).await,
                Err(StoreError::TooLarge { .. })
            ));
            assert!(matches!(
                project.put_artifact(&digest, pieces(&longer), u64::MAX).await,
                Err(StoreError::Mismatch { .. })
            ));
            assert!(matches!(project.artifact_size(&digest).await, Err(StoreError::NotFound(_))));

            project.put_artifact(&digest, pieces(&bytes), limit).await.unwrap();
            let read: Vec<Bytes> = project.open_artifact(&digest).await.unwrap().try_collect().await.unwrap();
            assert!(read.concat() == bytes);
        }
    }
}
