//! A namespace's memory. It alone is read, changed and written back, so the writers of each page take turns.

use std::{
    collections::HashMap,
    fmt,
    fs::{self, File},
    io,
    path::PathBuf,
    sync::{Arc, PoisonError, Weak},
};

use bytes::Bytes;
use futures::{Stream, TryStreamExt as _};
use object_store::path::Path;
use remit_api::Digest;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Project, StoreError, found, layout::digest_named};

const FOLDER: &str = "memory";

/// One object of a namespace's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    /// What is remembered of the role whose name has this digest.
    Role(Digest),
    /// What people have asked to forget.
    Forgotten,
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role(digest) => f.write_str(&digest.hex()),
            Self::Forgotten => f.write_str("forgotten"),
        }
    }
}

/// Of the processes that share a bucket only one may write. Any that share a folder may, so they also lock a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    in_process: Arc<std::sync::Mutex<HashMap<Path, Weak<Mutex<()>>>>>,
    locks: Option<Arc<PathBuf>>,
}

impl Turns {
    pub fn in_folder(folder: &std::path::Path) -> Self {
        Self { locks: Some(folder.join("locks").into()), ..Self::default() }
    }

    fn queue(&self, path: &Path) -> Arc<Mutex<()>> {
        let mut queues = self.in_process.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(path).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(path.clone(), Arc::downgrade(&queue));
        queue
    }

    async fn lock_file(&self, path: &Path) -> io::Result<Option<File>> {
        let Some(folder) = self.locks.clone() else { return Ok(None) };
        let name = Digest::of(path.as_ref().as_bytes()).hex();
        let lock = move || {
            fs::create_dir_all(&*folder)?;
            let file = File::create(folder.join(name))?;
            file.lock().map(|()| Some(file))
        };
        tokio::task::spawn_blocking(lock).await?
    }
}

/// The sole right to change one page, until it is dropped.
pub struct PageWriter<'p> {
    project: &'p Project,
    path: Path,
    _file: Option<File>,
    _turn: OwnedMutexGuard<()>,
}

impl Project {
    /// The page of each role that is remembered, in no order.
    pub fn memories(&self) -> impl Stream<Item = Result<Page, StoreError>> + Send + use<> {
        let page = |parts: &[String]| digest_named(&parts.join("/")).map(Page::Role);
        self.list(&[FOLDER]).try_filter_map(move |found| std::future::ready(Ok(page(&found.parts))))
    }

    /// What is on the page, if there is one.
    pub async fn memory(&self, page: Page) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.page_path(page)).await)
    }

    /// Waits for a turn to write the page. What is read of it before that may be out of date.
    pub async fn memory_writer(&self, page: Page) -> Result<PageWriter<'_>, StoreError> {
        let path = self.page_path(page);
        let turn = self.turns.queue(&path).lock_owned().await;
        let file = self.turns.lock_file(&path).await?;
        Ok(PageWriter { project: self, path, _file: file, _turn: turn })
    }

    fn page_path(&self, page: Page) -> Path {
        self.path(&[FOLDER, &page.to_string()])
    }
}

impl PageWriter<'_> {
    /// Leaves `bytes` on the page, in place of what was there.
    pub async fn put(&self, bytes: Bytes) -> Result<(), StoreError> {
        self.project.write(&self.path, bytes).await
    }

    /// Removes the page for good.
    pub async fn remove(&self) -> Result<(), StoreError> {
        self.project.remove(&self.path).await
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt as _;

    use super::*;
    use crate::Store;

    #[tokio::test]
    async fn writers_that_share_only_a_folder_lose_no_change() {
        let (folder, page) = (tempfile::tempdir().unwrap(), Page::Role(Digest::of(b"role")));
        let project = || Store::folder(folder.path()).unwrap().project("a");
        let append = async |project: Project| {
            let writer = project.memory_writer(page).await.unwrap();
            let before = project.memory(page).await.unwrap().unwrap_or_default();
            writer.put([&before[..], b"x"].concat().into()).await.unwrap();
        };
        futures::future::join_all((0..8).map(|_| append(project()))).await;
        assert_eq!(project().memory(page).await.unwrap().unwrap(), "xxxxxxxx");
        assert_eq!(project().memories().try_collect::<Vec<_>>().await.unwrap(), [page]);
    }

    #[tokio::test]
    async fn a_writer_holds_up_only_those_of_its_own_page() {
        let store = Store::in_memory();
        let [one, other] = ["one", "other"].map(|role| Page::Role(Digest::of(role.as_bytes())));
        let is_free = |namespace, page| store.project(namespace).memory_writer(page).now_or_never().is_some();
        let project = store.project("a");
        let writer = project.memory_writer(one).await.unwrap();
        assert_eq!([is_free("a", one), is_free("a", other), is_free("b", one)], [false, true, true]);
        drop(writer);
        assert!(is_free("a", one));
    }
}
