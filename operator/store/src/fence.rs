//! A store that several processes share, and that only one of them may change.

use std::{fmt, sync::Arc};

use futures::{StreamExt as _, stream::BoxStream};
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, RenameOptions, Result, path::Path,
};

use crate::Store;

impl Store {
    /// The same store, which asks `may_write` before each write and each removal, and fails if it may not.
    pub fn fenced(self, may_write: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { objects: Arc::new(Fenced { objects: self.objects, may_write: Arc::new(may_write) }), ..self }
    }
}

#[derive(Clone)]
struct Fenced {
    objects: Arc<dyn ObjectStore>,
    may_write: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Fenced {
    fn writable(&self) -> Result<&dyn ObjectStore> {
        let refusal = || Error::Generic { store: "store", source: "this replica does not lead".into() };
        (self.may_write)().then_some(&*self.objects).ok_or_else(refusal)
    }
}

#[async_trait::async_trait]
impl ObjectStore for Fenced {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.writable()?.put_opts(path, payload, options).await
    }

    async fn put_multipart_opts(&self, path: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        self.writable()?.put_multipart_opts(path, options).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.writable()?.copy_opts(from, to, options).await
    }

    async fn rename_opts(&self, from: &Path, to: &Path, options: RenameOptions) -> Result<()> {
        self.writable()?.rename_opts(from, to, options).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let fence = self.clone();
        self.objects.delete_stream(paths.map(move |path| fence.writable().and(path)).boxed())
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.objects.get_opts(path, options).await
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.objects.list(prefix)
    }

    fn list_with_offset(&self, prefix: Option<&Path>, offset: &Path) -> BoxStream<'static, Result<ObjectMeta>> {
        self.objects.list_with_offset(prefix, offset)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.objects.list_with_delimiter(prefix).await
    }
}

impl fmt::Debug for Fenced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.objects, f)
    }
}

impl fmt::Display for Fenced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.objects, f)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use object_store::ObjectStoreExt as _;

    use super::*;

    #[tokio::test]
    async fn once_shut_it_is_read_and_never_changed() {
        static IS_OPEN: AtomicBool = AtomicBool::new(true);
        let Store { objects, .. } = Store::in_memory().fenced(|| IS_OPEN.load(SeqCst));
        let (here, there) = (Path::from("here"), Path::from("there"));
        objects.put(&here, "kept".into()).await.unwrap();

        IS_OPEN.store(false, SeqCst);
        objects.put(&here, "changed".into()).await.unwrap_err();
        objects.put_multipart(&here).await.unwrap_err();
        objects.copy(&here, &there).await.unwrap_err();
        objects.rename(&here, &there).await.unwrap_err();
        objects.delete(&here).await.unwrap_err();
        assert_eq!(objects.get(&here).await.unwrap().bytes().await.unwrap(), "kept");
        assert_eq!(objects.list(None).count().await, 1);
    }
}
