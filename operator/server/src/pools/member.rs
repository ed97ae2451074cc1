//! What is known of one of a pool's pods.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use remit_api::{
    protocol::{AttemptRef, LEASE},
    signing::PublicKey,
};
use tokio_util::sync::CancellationToken;

use super::blueprint::{key_of, revision_of};
use crate::pods::{Health, WORKER, assess};

/// A pod reads its Secrets as it starts, so this is how long an old value can stay in use.
const LONGEST_LIFE: remit_api::Duration = remit_api::Duration::from_secs(3600);
const REMOVE_AGAIN_AFTER: Duration = Duration::from_secs(10);

pub struct Member {
    /// As the watch last showed it or, with no UID, as it is being created.
    pub pod: Pod,
    pub key: Option<PublicKey>,
    pub known_since: Instant,
    pub free_since: Instant,
    pub heard: Instant,
    pub stage: Stage,
    /// The last attempt that it was seen to hold.
    pub last_held: Option<AttemptRef>,
    /// Its open claims that may yet bring it a new attempt.
    pub claims: u32,
    /// Once cancelled, it gets no new attempt, and is removed as soon as it holds none.
    pub dismissal: CancellationToken,
    removed: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It has not asked this operator for work.
    New,
    /// It was given an attempt, and has not asked for another.
    Served,
    Asking,
}

impl Member {
    pub fn new(pod: Pod) -> Self {
        let now = Instant::now();
        Self {
            key: key_of(&pod),
            pod,
            known_since: now,
            free_since: now,
            heard: now,
            stage: Stage::New,
            last_held: None,
            claims: 0,
            dismissal: CancellationToken::new(),
            removed: None,
        }
    }

    pub fn see(&mut self, pod: Pod) {
        // The watch may be behind the pod's own request.
        self.key = key_of(&pod).or(self.key);
        self.pod = pod;
    }

    pub fn exists(&self) -> bool {
        self.pod.metadata.uid.is_some()
    }

    /// Whether it may be given another attempt by a pool that has this revision.
    pub fn is_usable(&self, revision: Option<&str>) -> bool {
        let meta = &self.pod.metadata;
        let is_old = meta.creation_timestamp.as_ref().is_some_and(|it| LONGEST_LIFE.after(it.0) < Timestamp::now());
        let is_silent = self.key.is_some() && self.heard.elapsed() > Duration::from(LEASE);
        let is_going = self.dismissal.is_cancelled() || meta.deletion_timestamp.is_some() || self.end().is_some();
        revision.is_some() && revision == revision_of(&self.pod) && !is_old && !is_silent && !is_going
    }

    /// Why it has ended, if it has.
    pub fn end(&self) -> Option<String> {
        if let Health::Ended(cause) = assess(&self.pod) { Some(cause) } else { None }
    }

    /// Why it ended of itself before it was of any use, if it did.
    pub fn failure(&self) -> Option<String> {
        let succeeded = self.pod.status.as_ref().is_some_and(|it| it.phase.as_deref() == Some("Succeeded"));
        let was_sent_away = self.dismissal.is_cancelled() || self.pod.metadata.deletion_timestamp.is_some();
        self.end().filter(|_| self.last_held.is_none() && !succeeded && !was_sent_away)
    }

    pub fn stall(&self) -> Option<String> {
        if let Health::Stalled(cause) = assess(&self.pod) {
            return Some(cause);
        }
        let runner = self.pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|it| it.name == WORKER)?;
        let started = runner.state.as_ref()?.running.as_ref()?.started_at.as_ref()?;
        let is_cut_off = self.key.is_none() && LEASE.after(started.0) < Timestamp::now();
        is_cut_off.then(|| "a pod runs, but has not reached the gateway; its log says why".to_owned())
    }

    /// A pod whose node is gone stays past its deadline, and must not keep its place for ever.
    pub fn still_runs(&self) -> bool {
        self.end().is_none() && self.pod.metadata.deletion_timestamp.as_ref().is_none_or(|it| it.0 > Timestamp::now())
    }

    /// Whether to delete it now, given that it is dismissed and holds nothing.
    pub fn take_turn_to_go(&mut self) -> bool {
        let is_under_way = self.pod.metadata.deletion_timestamp.is_some()
            || self.removed.is_some_and(|it| it.elapsed() < REMOVE_AGAIN_AFTER);
        let goes = self.exists() && self.claims == 0 && !is_under_way;
        if goes {
            self.removed = Some(Instant::now());
        }
        goes
    }
}

#[cfg(test)]
mod tests {
    use remit_api::signing::SigningKey;
    use serde_json::json;

    use super::*;

    fn running_since(time: Timestamp) -> Member {
        let metadata = json!({"creationTimestamp": time, "annotations": {"remit.dev/revision": "1"}});
        let status = json!({"containerStatuses": [{"name": "proxy"}, {"name": WORKER, "state": {"running": {"startedAt": time}}}]});
        Member::new(serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap())
    }

    #[test]
    fn a_pod_that_is_outdated_old_or_silent_gets_no_work() {
        let mut member = running_since(Timestamp::now());
        assert!(member.is_usable(Some("1")) && !member.is_usable(Some("2")));
        assert!(!running_since(Timestamp::UNIX_EPOCH).is_usable(Some("1")));
        member.key = Some(SigningKey::generate().unwrap().public_key());
        member.heard -= Duration::from(LEASE) + Duration::from_secs(1);
        assert!(!member.is_usable(Some("1")));
    }

    #[test]
    fn a_pod_that_runs_for_long_without_joining_has_stalled() {
        assert_eq!(running_since(Timestamp::now()).stall(), None);
        assert!(running_since(Timestamp::UNIX_EPOCH).stall().unwrap().contains("has not reached the gateway"));
    }
}
