//! Events from outside. Each lies in the inbox until its triggers have fired, and is then filed.

use bytes::Bytes;
use futures::{Stream, TryStreamExt as _};
use jiff::Timestamp;
use object_store::path::Path;
use remit_api::Digest;

use crate::{Project, StoreError, found};

/// Where an event lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tray {
    /// Its triggers have yet to fire.
    Inbox,
    /// They have.
    Filed,
}

impl Tray {
    fn folder(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::Filed => "events",
        }
    }
}

/// Names an event. Those of one type lie together, so that a wait lists no others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventKey {
    topic: String,
    id: String,
}

impl EventKey {
    /// The key of the event with this type and id.
    pub fn new(kind: &str, id: &str) -> Self {
        Self { topic: topic(kind), id: id.to_owned() }
    }
}

fn topic(kind: &str) -> String {
    Digest::of(kind.as_bytes()).hex()
}

impl Project {
    /// The events of this type or, with none, of all, each with when it was written. They come in no order.
    pub fn events(
        &self,
        tray: Tray,
        kind: Option<&str>,
    ) -> impl Stream<Item = Result<(Timestamp, EventKey), StoreError>> + Send + use<> {
        let topic = kind.map(topic);
        let folder: Vec<&str> = [tray.folder()].into_iter().chain(topic.as_deref()).collect();
        self.list(&folder).try_filter_map(|object| {
            let key = <[String; 2]>::try_from(object.parts).ok().map(|[topic, id]| EventKey { topic, id });
            std::future::ready(Ok(key.map(|key| (object.written, key))))
        })
    }

    /// How many bytes the events in this tray take.
    pub async fn size_of_events(&self, tray: Tray) -> Result<u64, StoreError> {
        self.list(&[tray.folder()]).try_fold(0, |sum, object| std::future::ready(Ok(sum + object.size))).await
    }

    /// An event's bytes, if it is there.
    pub async fn event(&self, tray: Tray, key: &EventKey) -> Result<Option<Bytes>, StoreError> {
        found(self.read(&self.event_path(tray, key)).await)
    }

    /// Stores an event, in place of any with its key.
    pub async fn put_event(&self, tray: Tray, key: &EventKey, bytes: Bytes) -> Result<(), StoreError> {
        self.write(&self.event_path(tray, key), bytes).await
    }

    /// Removes an event for good.
    pub async fn remove_event(&self, tray: Tray, key: &EventKey) -> Result<(), StoreError> {
        self.remove(&self.event_path(tray, key)).await
    }

    fn event_path(&self, tray: Tray, key: &EventKey) -> Path {
        self.path(&[tray.folder(), &key.topic, &key.id])
    }
}
