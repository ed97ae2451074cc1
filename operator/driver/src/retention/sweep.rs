//! One sweep of one namespace: mark all that is needed, and only then take the rest.
//!
//! Marks grow stale at once, since a run may store or reuse any old object. So a sweep only moves such an object to the
//! trash, where reads still find it. The next sweep marks anew, and brings back or removes what it finds there. Nothing
//! is lost if a run names what it has stored or read within the pause between two sweeps.

use std::{collections::BTreeMap, pin::pin};

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Digest, WorkflowRun};
use remit_engine::{Checkpoint, Refusal};
use remit_store::{Item, Project, RecordKey, Section, Shelf, StoreError};

use super::{
    Cutoff, Policy,
    marks::{Mark, Marks},
    rules::Fate,
};
use crate::{
    Memory, RunKey, journal,
    records::{self, Contents, Records},
    unavailable,
};

/// Give it every run and revision of the namespace, and then finish it.
pub struct Sweep {
    records: Records,
    namespace: String,
    project: Project,
    policy: Policy,
    now: Timestamp,
    marks: Marks,
    /// The ends of the runs' journals that are not marked yet, with each run's name and whether it has ended.
    journals: BTreeMap<Digest, (String, bool)>,
}

/// What a sweep has taken.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Swept {
    /// Records that had expired, or been replaced.
    pub records: u64,
    /// Objects that it has moved to the trash.
    pub trashed: u64,
    /// Objects that are now gone for good.
    pub removed: u64,
}

impl Sweep {
    /// `now` must be taken before the runs are listed.
    pub fn new(records: &Records, namespace: &str, policy: Policy, now: Timestamp) -> Self {
        let project = records.store.project(namespace);
        let (marks, journals) = (Marks::new(), BTreeMap::new());
        Self { records: records.clone(), namespace: namespace.to_owned(), project, policy, now, marks, journals }
    }

    /// Keeps a revision of a Workflow.
    pub fn keep_plan(&mut self, digest: Digest) {
        self.marks.insert(Mark::Object(Shelf::Plans, digest));
    }

    /// Keeps all that a run which exists needs.
    pub fn keep_run(&mut self, run: &WorkflowRun) {
        if records::is_compacted(run) {
            return;
        }
        let key = records::key_of(run);
        self.marks.insert(Mark::Resource(&key.uid));
        self.marks.insert(Mark::Logs(&key.uid));
        if let Some(revision) = run.spec.workflow_ref.as_ref().and_then(|workflow| workflow.revision) {
            self.keep_plan(revision);
        }
        if let Some(head) = journal::head(run) {
            self.journals.insert(head, (key.name, key.is_final));
        }
    }

    /// Marks what runs, records and checkpoints need, and takes the rest. It takes nothing if one cannot be read.
    pub async fn finish(mut self) -> Result<Swept, Refusal> {
        let mut cutoff = Cutoff::new(self.policy.records, self.now);
        let mut keys = pin!(self.project.records(None).map_err(unavailable));
        while let Some(key) = keys.try_next().await? {
            if key.is_final && !self.marks.contains(Mark::Resource(&key.uid)) {
                cutoff.count(key.time);
            }
        }
        self.keep_records(&cutoff).await?;
        self.keep_journals().await?;
        self.keep_checkpoints().await?;

        let mut swept = Swept::default();
        let has_expired = |uid: &str, ended| cutoff.is_past(ended) && !self.marks.contains(Mark::Resource(uid));
        Memory::of(self.project.clone()).expire(has_expired).await?;
        self.take_records(&cutoff, &mut swept).await?;
        // The trash comes first, while it holds only what earlier sweeps have put there.
        let others =
            [Section::Trash, Section::Checkpoints, Section::Evidence, Section::Deliveries, Section::Logs(None)];
        for section in others.into_iter().chain(Shelf::ALL.map(Section::Shelf)) {
            self.take(section, &mut swept).await.map_err(unavailable)?;
        }
        Ok(swept)
    }

    fn keep(&mut self, contents: &Contents) {
        for part in contents.parts("") {
            if let Item::Shelved(kind, digest) = part.item {
                self.marks.insert(Mark::Object(kind, digest));
            }
        }
        for summary in &contents.summaries {
            self.marks.insert(Mark::Object(Shelf::Journal, *summary));
        }
    }

    /// Whether a record has expired, or a later one of its run has taken its place.
    async fn is_spent(&self, key: &RecordKey, cutoff: &Cutoff) -> Result<bool, Refusal> {
        if cutoff.is_past(key.time) && !self.marks.contains(Mark::Resource(&key.uid)) {
            return Ok(true);
        }
        if key.is_final {
            return Ok(false);
        }
        let run = RunKey { namespace: self.namespace.clone(), name: key.name.clone() };
        Ok(self.records.of_name(&run).await?.iter().any(|latest| latest.uid == key.uid && latest.is_final))
    }

    async fn keep_records(&mut self, cutoff: &Cutoff) -> Result<(), Refusal> {
        let mut keys = pin!(self.project.records(None).map_err(unavailable));
        while let Some(key) = keys.try_next().await? {
            if cutoff.is_past(key.time) && !self.marks.contains(Mark::Resource(&key.uid)) {
                continue;
            }
            self.marks.insert(Mark::Logs(&key.uid));
            let record = records::read(&self.project, &key).await?;
            let head = journal::head(&record.run);
            match record.contents {
                Some(contents) => {
                    self.keep(&contents);
                    if let Some(head) = head.filter(|_| contents.gaps.is_empty()) {
                        self.journals.remove(&head);
                    }
                }
                None if head.is_some_and(|head| self.journals.contains_key(&head)) => {}
                None => self.keep(&Contents::survey(&self.project, head, None).await?),
            }
        }
        Ok(())
    }

    async fn keep_journals(&mut self) -> Result<(), Refusal> {
        while let Some((head, (name, has_ended))) = self.journals.pop_first() {
            let contents = Contents::survey(&self.project, Some(head), None).await?.whole();
            let contents = contents.map_err(|cause| Refusal::Invalid(format!("{name}: {cause}")))?;
            self.keep(&contents);
            if !has_ended {
                self.keep(&Contents::survey(&self.project, contents.retried, None).await?);
            }
        }
        Ok(())
    }

    async fn keep_checkpoints(&mut self) -> Result<(), Refusal> {
        let mut listed = pin!(self.project.items(Section::Checkpoints).map_err(unavailable));
        while let Some((item, written)) = listed.try_next().await? {
            if self.policy.fate(&item, written, &self.marks, self.now) == Fate::Stays
                && let Item::Checkpoint(key) = item
                && let Some(bytes) = self.project.checkpoint(&key).await.map_err(unavailable)?
            {
                let unreadable = |cause| Refusal::Invalid(format!("checkpoints/{}: {cause}", key.hex()));
                let receipt = journal::decode::<Checkpoint>(&bytes).map_err(unreadable)?.receipt();
                self.marks.insert(Mark::Object(Shelf::Receipts, receipt));
                let outputs = match self.project.get(Shelf::Receipts, &receipt).await {
                    // Then the work is done again, whatever is kept.
                    Err(StoreError::NotFound(_) | StoreError::Mismatch { .. }) => Vec::new(),
                    read => records::outputs_of(&read.map_err(unavailable)?),
                };
                for digest in outputs {
                    self.marks.insert(Mark::Object(Shelf::Artifacts, digest));
                }
            }
        }
        Ok(())
    }

    async fn take_records(&self, cutoff: &Cutoff, swept: &mut Swept) -> Result<(), Refusal> {
        let mut keys = pin!(self.project.records(None).map_err(unavailable));
        while let Some(key) = keys.try_next().await? {
            if self.is_spent(&key, cutoff).await? {
                self.project.remove_record(&key).await.map_err(unavailable)?;
                swept.records += 1;
            }
        }
        Ok(())
    }

    async fn take(&self, section: Section<'static>, swept: &mut Swept) -> Result<(), StoreError> {
        let mut listed = pin!(self.project.items(section));
        while let Some((item, written)) = listed.try_next().await? {
            match (self.policy.fate(&item, written, &self.marks, self.now), &item) {
                (Fate::Returns, &Item::Trashed(kind, digest)) => self.project.reinstate(kind, digest).await?,
                (Fate::Goes, _) => {
                    self.project.discard(&item).await?;
                    *if matches!(item, Item::Shelved(..)) { &mut swept.trashed } else { &mut swept.removed } += 1;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
