//! One attempt's pod, from its creation until it ends or the attempt does.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt as _, api::PostParams};
use remit_api::protocol::AttemptRef;
use tokio::sync::watch;

use super::{
    health::{Health, assess},
    template::attempt_of,
};
use crate::{
    Driver,
    backoff::{Backoff, report},
    cluster::cause,
};

/// The pod as the watch last saw it. `None` means that it may be gone.
pub type Sighting = Option<Arc<Pod>>;

pub struct Tender {
    pub api: Api<Pod>,
    pub driver: Driver,
    pub attempt: AttemptRef,
    pub wanted: Pod,
    pub sightings: watch::Receiver<Sighting>,
    /// The last reason given for not starting.
    pub stall: Option<String>,
}

/// Why the attempt will get no result from its pod.
struct Lost(String);

impl Tender {
    /// An attempt that is `claimed` has had its pod, and never gets another.
    pub async fn run(mut self, claimed: bool) {
        if let Err(Lost(cause)) = self.follow(claimed).await {
            report(|| self.driver.lose(&self.attempt, cause.clone())).await;
        }
    }

    async fn follow(&mut self, claimed: bool) -> Result<(), Lost> {
        let mut pod = Arc::new(if claimed { self.read(None).await? } else { self.create().await? });
        loop {
            match assess(&pod) {
                Health::Fine => {}
                Health::Stalled(cause) => self.stall(cause).await,
                Health::Ended(cause) => return Err(Lost(cause)),
            }
            if self.sightings.changed().await.is_err() {
                return Ok(());
            }
            let sighting = self.sightings.borrow_and_update().clone();
            pod = match sighting {
                Some(seen) if seen.metadata.uid == pod.metadata.uid => seen,
                _ => Arc::new(self.read(pod.metadata.uid.as_deref()).await?),
            };
        }
    }

    async fn create(&mut self) -> Result<Pod, Lost> {
        let name = self.wanted.name_any();
        let mut backoff = Backoff::default();
        loop {
            let error = match self.api.create(&PostParams::default(), &self.wanted).await {
                Ok(pod) => return Ok(pod),
                Err(error) => error,
            };
            // A full quota answers before a name clash does, so any failure may hide an earlier success.
            if let Ok(Some(pod)) = self.api.get_opt(&name).await {
                return match attempt_of(&pod) {
                    Some(attempt) if attempt == self.attempt => Ok(pod),
                    _ => Err(Lost(format!("a pod that is not this run's has the name {name}"))),
                };
            }
            let message = format!("the pod cannot be created: {}", cause(&error));
            match error {
                kube::Error::Api(status) if status.is_invalid() => return Err(Lost(message)),
                // Pods that are created side by side race to update their quota.
                kube::Error::Api(status) if status.code == 409 => {}
                _ => self.stall(message).await,
            }
            backoff.pause().await;
        }
    }

    /// The attempt's pod as it is now, which must have `uid` if that is known.
    async fn read(&self, uid: Option<&str>) -> Result<Pod, Lost> {
        let name = self.wanted.name_any();
        let mut backoff = Backoff::default();
        let found = loop {
            match self.api.get_opt(&name).await {
                Ok(found) => break found,
                Err(error) => tracing::warn!(pod = name, cause = cause(&error), "cannot read a pod; trying again"),
            }
            backoff.pause().await;
        };
        found
            .filter(|pod| attempt_of(pod).as_ref() == Some(&self.attempt))
            .filter(|pod| uid.is_none() || pod.metadata.uid.as_deref() == uid)
            .ok_or_else(|| Lost(format!("the pod {name} was deleted before it gave a result")))
    }

    async fn stall(&mut self, cause: String) {
        if self.stall.as_ref() != Some(&cause) {
            report(|| self.driver.stall(&self.attempt, cause.clone())).await;
            self.stall = Some(cause);
        }
    }
}
