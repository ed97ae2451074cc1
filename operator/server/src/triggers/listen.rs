//! Brings a waiting node its events: first those that are filed, then those that come.

use futures::TryStreamExt as _;
use remit_api::{Duration, OutsideEvent};
use remit_driver::EventWatch;
use remit_store::Tray;
use serde_json::json;

use super::{Triggers, Trouble, entry::Entry};
use crate::{
    Driver,
    backoff::{Backoff, report},
};

/// How far the store's clock may be behind.
const SKEW: Duration = Duration::from_secs(300);

impl Triggers {
    /// Goes on until it is dropped. A node may be told of an event twice.
    pub async fn listen(self, driver: Driver, watch: EventWatch) {
        let mut backoff = Backoff::default();
        loop {
            // Before the listing, so that no event falls between the two.
            let mut arrivals = self.0.arrivals.subscribe();
            if let Err(error) = self.replay(&driver, &watch).await {
                tracing::warn!(%error, run = watch.run.name, node = %watch.node, "cannot read events; trying again");
                backoff.pause().await;
                continue;
            }
            while let Ok(arrival) = arrivals.recv().await {
                let (namespace, event) = &*arrival;
                if *namespace == watch.run.namespace {
                    offer(&driver, &watch, event).await;
                }
            }
        }
    }

    async fn replay(&self, driver: &Driver, watch: &EventWatch) -> Result<(), Trouble> {
        let (project, mut filed) = (self.0.store.project(&watch.run.namespace), Vec::new());
        for kind in &watch.types {
            let mut listed = Box::pin(project.events(Tray::Filed, Some(kind)));
            while let Some(found) = listed.try_next().await? {
                filed.extend((SKEW.after(found.0) >= watch.since).then_some(found));
            }
        }
        filed.sort();
        for (_, key) in filed {
            if let Some(entry) = Entry::read(&project, Tray::Filed, &key).await? {
                offer(driver, watch, &entry.event).await;
            }
        }
        Ok(())
    }
}

async fn offer(driver: &Driver, watch: &EventWatch, event: &OutsideEvent) {
    if event.time >= watch.since && watch.types.contains(&event.kind) {
        report(|| driver.observe(&watch.run, &watch.node, Ok(Some(json!(event))))).await;
    }
}
