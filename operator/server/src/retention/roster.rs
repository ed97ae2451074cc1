//! What the watch has shown of runs: which need a record, and which have ended.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use kube::ResourceExt as _;
use remit_api::WorkflowRun;
use remit_driver::{
    RunKey,
    retention::{Cutoff, Keep},
};
use serde::Deserialize as _;
use tokio::time::Instant;

use crate::cluster::Stored;

/// How long a live run's record may be behind. A run that is over sooner gets no interim record at all.
const INTERIM_DELAY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Roster {
    /// The runs that have ended and are not compacted, by namespace and name.
    ended: HashMap<String, HashMap<String, Ended>>,
    /// When to bring each run's record up to date.
    due: HashMap<RunKey, Instant>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ended {
    pub uid: String,
    pub at: Timestamp,
    is_recorded: bool,
}

impl Roster {
    pub fn note(&mut self, run: &Stored<WorkflowRun>, now: Instant) {
        let (key, uid) = (run.key(), run.uid().unwrap_or_default());
        if run.status.get("record").is_some() || run.metadata.deletion_timestamp.is_some() {
            self.forget(&key);
        } else if !run.phase().is_finished() {
            self.remove_ended(&key);
            self.due.entry(key).or_insert(now + INTERIM_DELAY);
        } else if self.ended(&key).is_none_or(|known| known.uid != uid) {
            let at = Timestamp::deserialize(&run.status["finishedAt"]).unwrap_or(Timestamp::MAX);
            let ended = Ended { uid, at, is_recorded: false };
            self.ended.entry(key.namespace.clone()).or_default().insert(key.name.clone(), ended);
            self.due.insert(key, now);
        }
    }

    /// Whether this very run has its final record.
    pub fn is_recorded(&self, run: &Stored<WorkflowRun>) -> bool {
        self.ended(&run.key()).is_some_and(|known| known.is_recorded && Some(&known.uid) == run.metadata.uid.as_ref())
    }

    pub fn note_recorded(&mut self, key: &RunKey, uid: &str) {
        let known = self.ended.get_mut(&key.namespace).and_then(|runs| runs.get_mut(&key.name));
        if let Some(known) = known.filter(|known| known.uid == uid) {
            known.is_recorded = true;
        }
    }

    pub fn forget(&mut self, key: &RunKey) {
        self.remove_ended(key);
        self.due.remove(key);
    }

    pub fn ended(&self, key: &RunKey) -> Option<&Ended> {
        self.ended.get(&key.namespace)?.get(&key.name)
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<RunKey> {
        let due = self.due.extract_if(|_, at| *at <= now).map(|(key, _)| key).collect();
        self.due.shrink_to(2 * self.due.len());
        due
    }

    pub fn put_off(&mut self, key: RunKey, until: Instant) {
        self.due.entry(key).or_insert(until);
    }

    /// For each namespace, the names and UIDs of the runs that are past their limits and safely recorded.
    pub fn expired(&self, keep: Keep, now: Timestamp) -> Vec<(String, Vec<(String, String)>)> {
        let of_namespace = |(namespace, runs): (&String, &HashMap<String, Ended>)| {
            let mut cutoff = Cutoff::new(keep, now);
            for run in runs.values() {
                cutoff.count(run.at);
            }
            let past = runs.iter().filter(|(_, run)| run.is_recorded && cutoff.is_past(run.at));
            let past: Vec<_> = past.map(|(name, run)| (name.clone(), run.uid.clone())).collect();
            (!past.is_empty()).then(|| (namespace.clone(), past))
        };
        self.ended.iter().filter_map(of_namespace).collect()
    }

    fn remove_ended(&mut self, key: &RunKey) {
        if let Some(runs) = self.ended.get_mut(&key.namespace)
            && runs.remove(&key.name).is_some()
            && runs.is_empty()
        {
            self.ended.remove(&key.namespace);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn run(namespace: &str, name: &str, status: &Value) -> Stored<WorkflowRun> {
        let metadata = json!({"namespace": namespace, "name": name, "uid": name});
        serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap()
    }

    fn ended(day: u8) -> Value {
        json!({"phase": "Succeeded", "finishedAt": format!("2026-01-0{day}T00:00:00Z")})
    }

    #[test]
    fn a_run_expires_only_once_it_is_recorded_and_only_among_its_namespace() {
        let (mut roster, now) = (Roster::default(), Instant::now());
        let compacted = json!({"phase": "Succeeded", "finishedAt": "2026-01-09T00:00:00Z", "record": "1"});
        for (namespace, name, status) in [
            ("a", "old", ended(1)),
            ("a", "new", ended(2)),
            ("a", "live", json!({"phase": "Running"})),
            ("a", "compacted", compacted),
            ("b", "other", ended(3)),
        ] {
            roster.note(&run(namespace, name, &status), now);
        }
        let expired = |roster: &Roster| roster.expired(Keep { max_age: None, max_count: Some(1) }, Timestamp::MAX);
        assert_eq!(expired(&roster), []);

        for key in roster.take_due(now) {
            roster.note_recorded(&key, &key.name);
        }
        assert_eq!(expired(&roster), [("a".to_owned(), vec![("old".to_owned(), "old".to_owned())])]);
        assert_eq!(roster.take_due(now + INTERIM_DELAY).iter().map(|key| &key.name).collect::<Vec<_>>(), ["live"]);

        roster.note(&run("a", "new", &ended(2)), now);
        assert_eq!(roster.take_due(now + INTERIM_DELAY), [], "a new label is no reason to write");
        assert!(roster.is_recorded(&run("a", "new", &ended(2))));
        assert!(!roster.is_recorded(&run("a", "live", &json!({"phase": "Running"}))));
        roster.forget(&run("a", "new", &ended(2)).key());
        assert_eq!(expired(&roster), []);
    }
}
