//! A run's record: the resource as it last was, and a list of all that is stored of the run, signed by the installation.
//!
//! An interim record is only the resource, and is replaced while the run goes on. A final one is written once.

mod contents;
mod restore;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    pin::pin,
    sync::Arc,
};

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{
    Phase, WorkflowRun,
    signing::{Signable, Signed, SigningKey},
};
use remit_engine::{Refusal, State, format::Unreadable};
use remit_store::{Project, RecordKey, Store};
use serde::{Deserialize, Serialize};

pub use self::contents::{Blob, Contents};
pub(crate) use self::contents::{Part, outputs_of};
use crate::{
    Driver, Host, Memory, RunKey, journal, open_run,
    retention::{compacted, cut_short},
    unavailable,
};

const DELETED: &str = "the run was deleted before it had ended";
const DELETED_UNSEEN: &str =
    "the run was deleted while Remit was not watching; this is the last that was recorded of it";

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The resource.
    pub run: WorkflowRun,
    /// What is stored of it. An interim record does not say.
    pub contents: Option<Contents>,
}

impl Signable for Record {
    const TYPE: &'static str = "application/vnd.remit.record.v1+json";
}

/// Writes and reads the records of one installation.
#[derive(Clone)]
pub struct Records {
    pub(crate) store: Store,
    key: Arc<SigningKey>,
}

impl<H: Host> Driver<H> {
    /// The records in this driver's store.
    pub fn records(&self) -> Records {
        Records::new(self.0.store.clone(), self.0.key.clone())
    }
}

impl Records {
    /// `key` signs what is written.
    pub fn new(store: Store, key: Arc<SigningKey>) -> Self {
        Self { store, key }
    }

    /// Brings the record of a run that exists up to date. An ended run that is damaged gets none, and fails.
    pub async fn keep(&self, run: &WorkflowRun) -> Result<(), Refusal> {
        let key = key_of(run);
        if is_compacted(run) || (key.is_final && self.has(run, &key).await?) {
            return Ok(());
        }
        let contents = if key.is_final { Some(self.survey(run).await?.whole()?) } else { None };
        self.put(&key, run, contents).await
    }

    /// Makes the last record of a run that has been deleted, from whatever can be read of it.
    pub async fn keep_deleted(&self, run: WorkflowRun, now: Timestamp) -> Result<(), Refusal> {
        let run = cut_short(run, Phase::Cancelled, DELETED, now);
        let key = key_of(&run);
        if is_compacted(&run) || self.has(&run, &key).await? {
            return Ok(());
        }
        self.put(&key, &run, Some(self.survey(&run).await?)).await
    }

    /// The latest record of each run that has had this name, oldest first.
    pub(crate) async fn of_name(&self, run: &RunKey) -> Result<Vec<RecordKey>, Refusal> {
        let listed = self.store.project(&run.namespace).records(Some(&run.name));
        listed.try_collect().await.map(last_of_each).map_err(unavailable)
    }

    /// The last run of this name whose UID starts with `uid`, for when its resource is gone.
    pub async fn find(&self, run: &RunKey, uid: &str) -> Result<Option<WorkflowRun>, Refusal> {
        let Some(key) = self.of_name(run).await?.into_iter().rfind(|key| key.uid.starts_with(uid)) else {
            return Ok(None);
        };
        self.read_gone(&run.namespace, &key).await.map(Some)
    }

    /// The latest runs, of this name or of any, whose UIDs are not among those that exist. Their nodes are left out.
    pub async fn deleted(
        &self,
        namespace: &str,
        name: Option<&str>,
        existing: &HashSet<String>,
        most: usize,
    ) -> Result<Vec<WorkflowRun>, Refusal> {
        let (mut listed, mut latest) = (pin!(self.store.project(namespace).records(name)), BTreeSet::new());
        while let Some(key) = listed.try_next().await.map_err(unavailable)? {
            if !existing.contains(&key.uid) && latest.insert(key) && latest.len() > most {
                latest.pop_first();
            }
        }
        let mut runs = Vec::new();
        for key in last_of_each(latest.into_iter().collect()) {
            match self.read_gone(namespace, &key).await {
                Ok(run) => runs.push(WorkflowRun { status: Some(compacted(&run)), ..run }),
                Err(Refusal::Invalid(cause)) => tracing::warn!(namespace, cause, "a record is left out of a list"),
                Err(error) => return Err(error),
            }
        }
        Ok(runs)
    }

    /// Each namespace that has anything in the store.
    pub async fn namespaces(&self) -> Result<Vec<String>, Refusal> {
        self.store.namespaces().await.map_err(unavailable)
    }

    async fn read_gone(&self, namespace: &str, key: &RecordKey) -> Result<WorkflowRun, Refusal> {
        let Record { run, .. } = read(&self.store.project(namespace), key).await?;
        Ok(cut_short(run, Phase::Cancelled, DELETED_UNSEEN, key.time))
    }

    /// The whole of a run: the run itself or, if it has been compacted, what its record holds.
    pub async fn whole(&self, run: WorkflowRun) -> Result<WorkflowRun, Refusal> {
        let Some(uid) = run.status.as_ref().and_then(|status| status.record.as_ref()) else { return Ok(run) };
        let found = self.of_name(&name_of(&run)).await?.into_iter().find(|key| key.uid == *uid);
        let Some(key) = found else { return Ok(run) };
        let Record { run: recorded, .. } = read(&self.project(&run), &key).await?;
        Ok(cut_short(recorded, Phase::Failed, restore::INTERRUPTED, key.time))
    }

    /// A signed record with contents: the final one if there is one, and otherwise one that is made now.
    pub(crate) async fn sealed(&self, run: &WorkflowRun) -> Result<(Vec<u8>, Contents), Refusal> {
        if is_compacted(run) {
            return Err(Refusal::Gone("the run has been compacted, and its record has expired".to_owned()));
        }
        let (project, uid) = (self.project(run), run.metadata.uid.as_deref().unwrap_or_default());
        if let Some(key) = self.of_name(&name_of(run)).await?.into_iter().find(|key| key.uid == uid) {
            let bytes = project.record(&key).await.map_err(unavailable)?;
            let (signed, record) = open(&bytes, &key)?;
            match record.contents.filter(|_| journal::head(&record.run) == journal::head(run)) {
                Some(contents) => return Ok((bytes.into(), contents)),
                // The run may have come from this record, and a forged one must not be signed anew.
                None => drop(signed.verify::<Record>(&self.key.public_key()).map_err(|it| unreadable(&key, it))?),
            }
        }
        let contents = self.survey(run).await?;
        Ok((self.sign(run, Some(contents.clone()))?, contents))
    }

    /// Whether the run has a final record of this end.
    pub async fn has_final(&self, run: &RunKey, uid: &str, ended: Timestamp) -> Result<bool, Refusal> {
        let is_it =
            |key: &RecordKey| key.is_final && key.uid == uid && key.time.as_millisecond() == ended.as_millisecond();
        Ok(self.of_name(run).await?.iter().any(is_it))
    }

    async fn has(&self, run: &WorkflowRun, key: &RecordKey) -> Result<bool, Refusal> {
        self.has_final(&name_of(run), &key.uid, key.time).await
    }

    pub(crate) async fn survey(&self, run: &WorkflowRun) -> Result<Contents, Refusal> {
        Contents::survey(&self.project(run), journal::head(run), run.metadata.uid.as_deref()).await
    }

    /// The run's episodes come first, since nothing is tried again once it has its final record.
    async fn put(&self, key: &RecordKey, run: &WorkflowRun, contents: Option<Contents>) -> Result<(), Refusal> {
        if contents.as_ref().is_some_and(|it| it.consults_memory && it.gaps.is_empty())
            && let Some(state) = open_run(&self.store, run).await?.filter(State::is_finished)
        {
            Memory::of(self.project(run)).add(&state).await?;
        }
        self.project(run).put_record(key, self.sign(run, contents)?.into()).await.map_err(unavailable)
    }

    fn sign(&self, run: &WorkflowRun, contents: Option<Contents>) -> Result<Vec<u8>, Refusal> {
        let mut run = run.clone();
        run.metadata.managed_fields = None;
        serde_json::to_vec(&Signed::new(&Record { run, contents }, &self.key)).map_err(unavailable)
    }

    pub(crate) fn project(&self, run: &WorkflowRun) -> Project {
        self.store.project(run.metadata.namespace.as_deref().unwrap_or_default())
    }
}

/// One key for each run, oldest first.
fn last_of_each(mut keys: Vec<RecordKey>) -> Vec<RecordKey> {
    keys.sort_by_key(|key| (key.is_final, key.time));
    let by_uid: BTreeMap<_, _> = keys.into_iter().map(|key| (key.uid.clone(), key)).collect();
    by_uid.into_values().collect::<BTreeSet<_>>().into_iter().collect()
}

/// A record, whoever has signed it: it stays readable under a new key.
pub(crate) async fn read(project: &Project, key: &RecordKey) -> Result<Record, Refusal> {
    open(&project.record(key).await.map_err(unavailable)?, key).map(|(_, record)| record)
}

fn open(bytes: &[u8], key: &RecordKey) -> Result<(Signed, Record), Refusal> {
    let signed: Signed = serde_json::from_slice(bytes).map_err(|error| unreadable(key, error))?;
    let record: Record = signed.unverified().map_err(|error| match newer_version(bytes) {
        Some(version) => unreadable(key, Unreadable::Newer(version)),
        None => unreadable(key, error),
    })?;
    let RecordKey { name, uid, .. } = key_of(&record.run);
    if (&name, &uid) != (&key.name, &key.uid) {
        return Err(unreadable(key, "it is that of another run"));
    }
    Ok((signed, record))
}

fn unreadable(RecordKey { name, uid, .. }: &RecordKey, cause: impl std::fmt::Display) -> Refusal {
    Refusal::Invalid(format!("the record of {name}@{uid} cannot be read: {cause}"))
}

/// The version of a signed record, if it is a later one than this release writes.
fn newer_version(bytes: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope {
        payload_type: String,
    }
    let Envelope { payload_type } = serde_json::from_slice(bytes).ok()?;
    let version = payload_type.strip_prefix("application/vnd.remit.record.v")?.strip_suffix("+json")?;
    version.parse().ok().filter(|_| payload_type != Record::TYPE)
}

pub(crate) fn key_of(run: &WorkflowRun) -> RecordKey {
    let created = run.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default();
    let ended = run.status.as_ref().filter(|status| status.phase.is_finished());
    RecordKey {
        time: ended.and_then(|status| status.finished_at).unwrap_or(created),
        is_final: ended.is_some(),
        name: run.metadata.name.clone().unwrap_or_default(),
        uid: run.metadata.uid.clone().unwrap_or_default(),
    }
}

pub(crate) fn name_of(run: &WorkflowRun) -> RunKey {
    let metadata = &run.metadata;
    RunKey {
        namespace: metadata.namespace.clone().unwrap_or_default(),
        name: metadata.name.clone().unwrap_or_default(),
    }
}

pub(crate) fn is_compacted(run: &WorkflowRun) -> bool {
    run.status.as_ref().is_some_and(|status| status.record.is_some())
}
