//! Listing the store, and taking things out of it.
//!
//! What is named by content can be wanted again at any moment, and an object store has no conditional delete. So such
//! an object is first moved to the trash, from where any read brings it back.

use futures::{Stream, StreamExt as _, TryStreamExt as _};
use jiff::Timestamp;
use object_store::{GetResult, ObjectStoreExt as _, path::Path};
use remit_api::Digest;

use crate::{ByteStream, Item, Project, ROOT, Section, Shelf, Store, StoreError, found, layout::Found};

impl Store {
    /// Each namespace that has anything here, whether or not it still exists.
    pub async fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        let listed = self.objects.list_with_delimiter(Some(&ROOT.into())).await.map_err(StoreError::of)?;
        Ok(listed.common_prefixes.iter().filter_map(|path| Some(path.filename()?.to_owned())).collect())
    }
}

impl Project {
    /// Each item, with when it was last written, in no order. A file that Remit has not made is passed over.
    pub fn items(&self, section: Section) -> impl Stream<Item = Result<(Item, Timestamp), StoreError>> + Send + use<> {
        self.list(&section.folder())
            .try_filter_map(|found| std::future::ready(Ok(found.item().map(|it| (it, found.written)))))
    }

    /// An item's size and its bytes, which are not checked.
    pub async fn open(&self, item: &Item) -> Result<(u64, ByteStream), StoreError> {
        let path = self.place(item);
        let get = || async { self.objects.get(&path).await.map_err(StoreError::of) };
        let object = match item {
            Item::Shelved(kind, digest) => self.rescuing(*kind, digest, get).await?,
            _ => get().await?,
        };
        Ok((object.meta.size, pieces(object)))
    }

    /// The size in bytes of what has this digest.
    pub async fn size(&self, kind: Shelf, digest: &Digest) -> Result<u64, StoreError> {
        let path = self.address(kind, digest);
        let head = || async { self.objects.head(&path).await.map_err(StoreError::of) };
        Ok(self.rescuing(kind, digest, head).await?.size)
    }

    /// Moves an item from its shelf to the trash, and removes any other for good.
    pub async fn discard(&self, item: &Item) -> Result<(), StoreError> {
        match *item {
            Item::Shelved(kind, digest) => self.rename(item, &Item::Trashed(kind, digest)).await,
            _ => self.remove(&self.place(item)).await,
        }
    }

    /// Moves an item from the trash to its shelf.
    pub async fn reinstate(&self, kind: Shelf, digest: Digest) -> Result<(), StoreError> {
        self.rename(&Item::Trashed(kind, digest), &Item::Shelved(kind, digest)).await
    }

    /// Reads from a shelf and, if need be, again once the object has been copied back from the trash.
    pub(crate) async fn rescuing<T, F>(
        &self,
        kind: Shelf,
        digest: &Digest,
        read: impl Fn() -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        if let Some(read) = found(read().await)? {
            return Ok(read);
        }
        // The copy in the trash stays: on S3 a move is a copy and a delete, so two opposite ones could lose both.
        let trashed = self.place(&Item::Trashed(kind, *digest));
        if let Some(object) = found(self.objects.get(&trashed).await.map_err(StoreError::of))? {
            if kind == Shelf::Artifacts {
                self.put_artifact(digest, pieces(object), u64::MAX).await?;
            } else {
                self.write(&self.address(kind, digest), object.bytes().await.map_err(StoreError::of)?).await?;
            }
        }
        read().await
    }

    pub(crate) fn list(&self, folder: &[&str]) -> impl Stream<Item = Result<Found, StoreError>> + Send + use<> {
        self.objects.list(Some(&self.path(folder))).map_err(StoreError::of).map_ok(|object| {
            let mut parts = object.location.parts().skip(2).map(|part| part.as_ref().to_owned());
            let written = Timestamp::from_millisecond(object.last_modified.timestamp_millis());
            let folder = parts.next().unwrap_or_default();
            Found { folder, parts: parts.collect(), written: written.unwrap_or(Timestamp::MAX), size: object.size }
        })
    }

    pub(crate) async fn remove(&self, path: &Path) -> Result<(), StoreError> {
        found(self.objects.delete(path).await.map_err(StoreError::of)).map(drop)
    }

    async fn rename(&self, from: &Item, to: &Item) -> Result<(), StoreError> {
        let (source, target) = (self.place(from), self.place(to));
        match (found(self.objects.rename(&source, &target).await.map_err(StoreError::of)), from) {
            // S3 copies at most 5 GB in one request.
            (Err(_), Item::Shelved(Shelf::Artifacts, digest) | Item::Trashed(Shelf::Artifacts, digest)) => {
                if let Some(object) = found(self.objects.get(&source).await.map_err(StoreError::of))? {
                    self.put_at(target, digest, pieces(object), u64::MAX).await?;
                    self.remove(&source).await?;
                }
                Ok(())
            }
            (renamed, _) => renamed.map(drop),
        }
    }
}

fn pieces(object: GetResult) -> ByteStream {
    object.into_stream().map_err(|error| std::io::Error::other(StoreError::of(error))).boxed()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[tokio::test]
    async fn an_artifact_that_the_store_will_not_copy_is_moved_in_parts() {
        static REFUSES_NEXT: AtomicBool = AtomicBool::new(false);
        let project = Store::in_memory().fenced(|| !REFUSES_NEXT.swap(false, SeqCst)).project("a");
        let digest = project.put(Shelf::Artifacts, "large".into()).await.unwrap();
        let counts = async || {
            let count = |section| project.items(section).count();
            [count(Section::Shelf(Shelf::Artifacts)).await, count(Section::Trash).await]
        };

        REFUSES_NEXT.store(true, SeqCst);
        project.discard(&Item::Shelved(Shelf::Artifacts, digest)).await.unwrap();
        assert_eq!(counts().await, [0, 1]);
        REFUSES_NEXT.store(true, SeqCst);
        project.reinstate(Shelf::Artifacts, digest).await.unwrap();
        assert_eq!(counts().await, [1, 0]);
        assert_eq!(project.get(Shelf::Artifacts, &digest).await.unwrap(), "large");
    }
}
