//! An event's way: into the inbox, which makes it safe to acknowledge, past each trigger, and into the files.

use std::{sync::Arc, time::Duration};

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{OutsideEvent, Reception};
use remit_store::{EventKey, Project, Tray};
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    Triggers, Trouble, Unstored,
    entry::{self, Entry},
    lock,
    owner::Owner,
};
use crate::backoff::Backoff;

const FORGET_EVERY: Duration = Duration::from_hours(1);

impl Triggers {
    /// Stores the events, and tells what came of each by `deadline`. After an error, some may not be stored.
    pub async fn receive(
        &self,
        namespace: String,
        events: Vec<OutsideEvent>,
        deadline: Instant,
    ) -> Result<Vec<Reception>, Unstored> {
        let triggers = self.clone();
        // A task of its own, which a sender that hangs up does not end.
        let task = tokio::spawn(async move {
            let receptions = triggers.take_in(&namespace, events, deadline).await;
            if !receptions.as_ref().is_ok_and(|all| all.iter().all(|it| !it.pending)) {
                triggers.fall_behind(namespace);
            }
            receptions
        });
        task.await.map_err(|error| Trouble(error.to_string()))?
    }

    async fn take_in(
        &self,
        namespace: &str,
        events: Vec<OutsideEvent>,
        deadline: Instant,
    ) -> Result<Vec<Reception>, Unstored> {
        let mut entries = Vec::new();
        for event in events {
            let stored = timeout_at(deadline, self.store(namespace, Entry::new(event))).await;
            entries.push(stored.map_err(|_| Trouble("the store has not answered in time".to_owned()))??);
        }
        let mut receptions = Vec::new();
        for (tray, entry) in entries {
            let settled = match tray {
                Tray::Filed => Some(entry.reception.clone()),
                Tray::Inbox => {
                    let tried = timeout_at(deadline, self.settle(namespace, &entry.key())).await;
                    tried.ok().and_then(Result::ok).flatten()
                }
            };
            receptions.push(match settled {
                Some(settled) => Reception { repeated: entry.reception.repeated, ..settled },
                None => Reception { pending: true, ..entry.reception },
            });
        }
        Ok(receptions)
    }

    /// Puts the entry into the inbox, unless it has come before. Gives it as it is stored, and where.
    async fn store(&self, namespace: &str, entry: Entry) -> Result<(Tray, Entry), Unstored> {
        let project = self.0.store.project(namespace);
        for tray in [Tray::Inbox, Tray::Filed] {
            if let Some(mut earlier) = Entry::read(&project, tray, &entry.key()).await? {
                earlier.reception.repeated = true;
                return Ok((tray, earlier));
            }
        }
        self.0.quota.take(namespace, entry.size())?;
        entry.write(&project, Tray::Inbox).await?;
        Ok((Tray::Inbox, entry))
    }

    /// Fires the triggers of an event that is in the inbox, files it, and tells the nodes that wait.
    async fn settle(&self, namespace: &str, key: &EventKey) -> Result<Option<Reception>, Trouble> {
        let project = self.0.store.project(namespace);
        let _turn = self.turn(namespace).await;
        let entry = if let Some(filed) = Entry::read(&project, Tray::Filed, key).await? {
            filed
        } else {
            let Some(mut entry) = Entry::read(&project, Tray::Inbox, key).await? else { return Ok(None) };
            self.fire_all(namespace, &project, &mut entry).await?;
            entry.met.clear();
            entry.write(&project, Tray::Filed).await?;
            entry
        };
        self.0.arrivals.send(Arc::new((namespace.to_owned(), entry.event))).ok();
        project.remove_event(Tray::Inbox, key).await?;
        Ok(Some(entry.reception))
    }

    /// A definition that fails holds up no other, and only it meets the event again.
    async fn fire_all(&self, namespace: &str, project: &Project, entry: &mut Entry) -> Result<(), Trouble> {
        let (met_before, mut outcome) = (entry.met.len(), Ok(()));
        for owner in Owner::all(&self.0.clients, namespace).await? {
            if !entry.met.contains(&owner.subject.to_string()) {
                outcome = outcome.and(self.meet(owner, entry).await);
            }
        }
        if outcome.is_err() && entry.met.len() > met_before {
            entry.write(project, Tray::Inbox).await?;
        }
        outcome
    }

    /// Fires one definition's triggers. After an error, the entry is as it was.
    async fn meet(&self, mut owner: Owner, entry: &mut Entry) -> Result<(), Trouble> {
        let (subject, mut reception) = (&owner.subject, entry.reception.clone());
        for tally in &mut owner.tallies {
            match self.fire(&owner.namespace, subject, tally, &entry.event).await? {
                Some(Ok(run)) => reception.runs.push(run),
                Some(Err(miss)) => reception.skipped.push(format!("{} of {subject}: {miss}", tally.trigger.name)),
                None => {}
            }
        }
        owner.save(&self.0.clients).await?;
        entry.reception = reception;
        entry.met.insert(subject.to_string());
        Ok(())
    }

    fn fall_behind(&self, namespace: String) {
        lock(&self.0.behind).insert(namespace);
        self.0.fell_behind.notify_one();
    }

    /// Settles what an earlier leader has left in the inboxes, and from then on what a delivery has.
    pub(super) async fn catch_up(&self) {
        let namespaces = self.namespaces().await;
        lock(&self.0.behind).extend(namespaces);
        let mut backoff = Backoff::default();
        loop {
            let behind = std::mem::take(&mut *lock(&self.0.behind));
            for namespace in behind {
                if let Err(error) = self.empty_inbox(&namespace).await {
                    tracing::warn!(namespace, %error, "cannot fire an event's triggers; trying again");
                    lock(&self.0.behind).insert(namespace);
                }
            }
            let is_done = lock(&self.0.behind).is_empty();
            if is_done {
                backoff = Backoff::default();
                self.0.fell_behind.notified().await;
            } else {
                backoff.pause().await;
            }
        }
    }

    /// In the order in which they came. One that fails holds up no other.
    async fn empty_inbox(&self, namespace: &str) -> Result<(), Trouble> {
        let project = self.0.store.project(namespace);
        let mut waiting: Vec<_> = project.events(Tray::Inbox, None).try_collect().await?;
        waiting.sort();
        let mut outcome = Ok(());
        for (_, key) in waiting {
            outcome = outcome.and(self.settle(namespace, &key).await.map(drop));
        }
        outcome
    }

    pub(super) async fn forget_regularly(&self) {
        loop {
            for namespace in self.namespaces().await {
                let project = self.0.store.project(&namespace);
                let forgotten = entry::forget(&project, Timestamp::now()).await;
                if let Err(error) = forgotten.and(self.0.quota.measure(&namespace, &project).await) {
                    tracing::warn!(namespace, %error, "cannot remove old events");
                }
            }
            sleep(FORGET_EVERY).await;
        }
    }

    /// Those that are served, and have anything in the store.
    async fn namespaces(&self) -> Vec<String> {
        let mut backoff = Backoff::default();
        loop {
            match self.0.store.namespaces().await {
                Ok(all) => return all.into_iter().filter(|namespace| self.0.clients.serves(namespace)).collect(),
                Err(error) => tracing::warn!(%error, "cannot list the store; trying again"),
            }
            backoff.pause().await;
        }
    }
}
