//! How much of the store a namespace's events may take. Outsiders decide how many come.

use std::{collections::HashMap, sync::Mutex};

use remit_store::{Project, Tray};

use super::Trouble;
use crate::lock::lock;

const MAX_GIB: u64 = 1;

/// Why an event was not stored.
#[derive(Debug, thiserror::Error)]
pub enum Unstored {
    #[error("the namespace's events of the last seven days fill the {MAX_GIB} GiB that they may take")]
    Full,
    #[error(transparent)]
    Trouble(#[from] Trouble),
}

/// The bytes that each namespace's events took when the store was last asked, with those that have come since.
#[derive(Default)]
pub struct Quota(Mutex<HashMap<String, u64>>);

impl Quota {
    /// Asks the store. No sender waits for this, so until it has been done only new events count.
    pub async fn measure(&self, namespace: &str, project: &Project) -> Result<(), Trouble> {
        let bytes = project.size_of_events(Tray::Inbox).await? + project.size_of_events(Tray::Filed).await?;
        let mut known = lock(&self.0);
        known.insert(namespace.to_owned(), bytes);
        known.retain(|_, bytes| *bytes > 0);
        Ok(())
    }

    pub fn take(&self, namespace: &str, bytes: u64) -> Result<(), Unstored> {
        let mut known = lock(&self.0);
        let taken = known.entry(namespace.to_owned()).or_default();
        if *taken + bytes > MAX_GIB << 30 {
            return Err(Unstored::Full);
        }
        *taken += bytes;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use remit_store::{EventKey, Store};

    use super::*;

    #[tokio::test]
    async fn a_namespace_fills_only_its_own_and_has_room_again_for_what_is_removed() {
        let (quota, project, whole) = (Quota::default(), Store::in_memory().project("a"), MAX_GIB << 30);
        assert!(quota.take("a", whole).is_ok() && quota.take("b", 1).is_ok());
        assert!(matches!(quota.take("a", 1), Err(Unstored::Full)));

        project.put_event(Tray::Inbox, &EventKey::new("up", "1"), "123".into()).await.unwrap();
        project.put_event(Tray::Filed, &EventKey::new("down", "2"), "4567".into()).await.unwrap();
        quota.measure("a", &project).await.unwrap();
        assert!(quota.take("a", whole - 6).is_err() && quota.take("a", whole - 7).is_ok());
    }
}
