//! What a namespace remembers of each role. It alone is read, changed and written back, so its writers take turns.

use std::{fs::File, path::PathBuf, sync::Arc};

use bytes::Bytes;
use futures::{Stream, TryStreamExt as _};
use object_store::path::Path;
use remit_api::Digest;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Project, StoreError, found};

const FOLDER: &str = "memory";

/// Of the processes that share a bucket only one may write. Any that share a folder may, so they also lock a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    in_process: Arc<Mutex<()>>,
    file: Option<Arc<PathBuf>>,
}

impl Turns {
    pub fn in_folder(folder: &std::path::Path) -> Self {
        Self { file: Some(folder.join("memory.lock").into()), ..Self::default() }
    }
}

/// The sole right to change a namespace's memory, until it is dropped.
pub struct MemoryWriter<'p> {
    project: &'p Project,
    _file: Option<File>,
    _turn: OwnedMutexGuard<()>,
}

impl Project {
    /// The key of each role that is remembered, in no order.
    pub fn memories(&self) -> impl Stream<Item = Result<Digest, StoreError>> + Send + use<> {
        let key = |parts: &[String]| format!("sha256:{}", parts.join("/")).parse().ok();
        self.list(&[FOLDER]).try_filter_map(move |found| std::future::ready(Ok(key(&found.parts))))
    }

    /// What is remembered under `key`, if anything.
    pub async fn memory(&self, key: &Digest) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.memory_path(key)).await)
    }

    /// Waits for a turn to write. What is read before that may be out of date.
    pub async fn memory_writer(&self) -> Result<MemoryWriter<'_>, StoreError> {
        let (turn, path) = (self.turns.in_process.clone().lock_owned().await, self.turns.file.clone());
        let file = match path {
            Some(path) => {
                let lock = move || File::create(&*path).and_then(|file| file.lock().map(|()| file));
                Some(tokio::task::spawn_blocking(lock).await.map_err(std::io::Error::other)??)
            }
            None => None,
        };
        Ok(MemoryWriter { project: self, _file: file, _turn: turn })
    }

    fn memory_path(&self, key: &Digest) -> Path {
        self.path(&[FOLDER, &key.hex()])
    }
}

impl MemoryWriter<'_> {
    /// Leaves `bytes` under `key`, in place of what was there.
    pub async fn put(&self, key: &Digest, bytes: Bytes) -> Result<(), StoreError> {
        self.project.write(&self.project.memory_path(key), bytes).await
    }

    /// Removes what is under `key` for good.
    pub async fn remove(&self, key: &Digest) -> Result<(), StoreError> {
        self.project.remove(&self.project.memory_path(key)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[tokio::test]
    async fn writers_that_share_only_a_folder_lose_no_change() {
        let (folder, key) = (tempfile::tempdir().unwrap(), Digest::of(b"role"));
        let project = || Store::folder(folder.path()).unwrap().project("a");
        let append = async |project: Project| {
            let writer = project.memory_writer().await.unwrap();
            let before = project.memory(&key).await.unwrap().unwrap_or_default();
            writer.put(&key, [&before[..], b"x"].concat().into()).await.unwrap();
        };
        futures::future::join_all((0..8).map(|_| append(project()))).await;
        assert_eq!(project().memory(&key).await.unwrap().unwrap(), "xxxxxxxx");
        assert_eq!(project().memories().try_collect::<Vec<_>>().await.unwrap(), [key]);
    }
}
