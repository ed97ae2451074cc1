//! Events as they are stored.

use std::collections::BTreeSet;

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{OutsideEvent, Reception};
use remit_engine::triggers::REMEMBERED_FOR;
use remit_store::{EventKey, Project, Tray};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Trouble;

const VERSION: u32 = 1;

/// An event, and what has come of it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    pub event: OutsideEvent,
    pub reception: Reception,
    /// While it is in the inbox, the definitions that are done with it.
    #[serde(default)]
    pub met: BTreeSet<String>,
}

impl Entry {
    pub fn new(event: OutsideEvent) -> Self {
        let reception = Reception { kind: event.kind.clone(), id: event.id.clone(), ..Reception::default() };
        Self { version: VERSION, event, reception, met: BTreeSet::new() }
    }

    pub fn key(&self) -> EventKey {
        EventKey::new(&self.event.kind, &self.event.id)
    }

    pub fn size(&self) -> u64 {
        json!(self).to_string().len() as u64
    }

    /// One that is damaged counts as gone, since no further try would read it.
    pub async fn read(project: &Project, tray: Tray, key: &EventKey) -> Result<Option<Self>, Trouble> {
        let Some(bytes) = project.event(tray, key).await? else { return Ok(None) };
        let stored: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(version) = stored["version"].as_u64().filter(|version| *version > VERSION.into()) {
            return Err(Trouble(format!("a stored event's version, {version}, needs a newer Remit")));
        }
        Ok(Self::deserialize(stored).inspect_err(|_| tracing::warn!(?key, "a stored event is damaged")).ok())
    }

    pub async fn write(&self, project: &Project, tray: Tray) -> Result<(), Trouble> {
        Ok(project.put_event(tray, &self.key(), json!(self).to_string().into()).await?)
    }
}

/// Removes the events that are past their time.
pub async fn forget(project: &Project, now: Timestamp) -> Result<(), Trouble> {
    for tray in [Tray::Inbox, Tray::Filed] {
        let mut listed = Box::pin(project.events(tray, None));
        while let Some((written, key)) = listed.try_next().await? {
            if REMEMBERED_FOR.after(written) < now {
                project.remove_event(tray, &key).await?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use remit_store::Store;

    use super::*;

    fn entry() -> Entry {
        Entry::new(OutsideEvent { kind: "com.example/up".into(), id: "1".into(), ..OutsideEvent::default() })
    }

    #[tokio::test]
    async fn an_event_is_remembered_for_seven_days() {
        let (project, entry) = (Store::in_memory().project("team"), entry());
        entry.write(&project, Tray::Filed).await.unwrap();
        for (hours, is_kept) in [(167, true), (169, false)] {
            forget(&project, Timestamp::now() + SignedDuration::from_hours(hours)).await.unwrap();
            let found = Entry::read(&project, Tray::Filed, &entry.key()).await.unwrap();
            assert_eq!(found.as_ref(), is_kept.then_some(&entry));
        }
    }

    #[tokio::test]
    async fn the_first_releases_event_is_found_where_it_was_filed() {
        let store = Store::folder(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/v1/store").as_ref()).unwrap();
        let (project, key) =
            (store.project("thrifty-team"), EventKey::new("com.example.built", "712e534443e51ddc3d575914986d7ba1"));
        let Entry { event, reception, .. } = Entry::read(&project, Tray::Filed, &key).await.unwrap().unwrap();
        assert_eq!(json!(event)["data"], json!({"version": "1.2.3"}));
        assert_eq!(reception.runs, ["release-f69ebd20c6a4"]);
    }

    #[tokio::test]
    async fn a_newer_format_is_refused_and_damage_is_passed_over() {
        let (project, key) = (Store::in_memory().project("team"), entry().key());
        project.put_event(Tray::Inbox, &key, r#"{"version": 2}"#.into()).await.unwrap();
        assert!(Entry::read(&project, Tray::Inbox, &key).await.unwrap_err().to_string().contains("a newer Remit"));
        project.put_event(Tray::Inbox, &key, "{".into()).await.unwrap();
        assert_eq!(Entry::read(&project, Tray::Inbox, &key).await.unwrap(), None);
    }
}
