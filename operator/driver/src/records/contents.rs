//! All that is stored of one run, found by following its journal.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use futures::TryStreamExt as _;
use remit_api::{Digest, receipt::Statement, signing::Signed};
use remit_engine::{Changes, Refusal};
use remit_store::{Item, Project, Section, Shelf, StoreError};
use serde::{Deserialize, Serialize};

use crate::{
    journal::{self, Segment, Tail},
    unavailable,
};

/// The digest and the size of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob(pub Digest, pub u64);

impl Blob {
    fn of(bytes: &[u8]) -> Self {
        Self(Digest::of(bytes), bytes.len() as u64)
    }
}

/// All that is stored of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    /// Its plan, if it was ever pinned.
    pub plan: Option<Blob>,
    /// Its segments, first to last.
    pub journal: Vec<Blob>,
    /// The receipts that the journal names.
    pub receipts: Vec<Blob>,
    /// The outputs that the journal and the receipts name, less those that have stayed on a machine.
    pub artifacts: Vec<Blob>,
    /// The batches of its logs, by the attempt's id and the batch's number.
    pub logs: BTreeMap<String, BTreeMap<String, Blob>>,
    /// The summaries that open its journal quickly. They are no part of a bundle.
    pub summaries: Vec<Digest>,
    /// The journal of the run that it retries.
    pub retried: Option<Digest>,
    /// What could not be read when this list was made.
    pub gaps: Vec<String>,
    /// Whether the run has read its namespace's memory. Only a survey can tell.
    #[serde(skip)]
    pub(crate) consults_memory: bool,
}

/// One file of a run.
pub struct Part {
    /// Its name in a bundle.
    pub name: String,
    /// Its place in the store.
    pub item: Item,
    /// What it should hold.
    pub blob: Blob,
}

impl Contents {
    /// Each file of the run with this UID, in the order of a bundle.
    pub(crate) fn parts<'c>(&'c self, uid: &'c str) -> impl Iterator<Item = Part> + Send + 'c {
        let lists = [
            (Shelf::Plans, self.plan.as_slice()),
            (Shelf::Journal, &self.journal[..]),
            (Shelf::Receipts, &self.receipts[..]),
            (Shelf::Artifacts, &self.artifacts[..]),
        ];
        let shelved = lists.into_iter().flat_map(|(kind, blobs)| {
            blobs.iter().map(move |&blob| Part {
                name: format!("{}/{}", kind.folder(), blob.0.hex()),
                item: Item::Shelved(kind, blob.0),
                blob,
            })
        });
        let logs = self.logs.iter().flat_map(move |(attempt, batches)| {
            batches.iter().map(move |(sequence, &blob)| Part {
                name: format!("logs/{attempt}/{sequence}"),
                item: Item::Log { run: uid.to_owned(), attempt: attempt.clone(), sequence: sequence.clone() },
                blob,
            })
        });
        shelved.chain(logs)
    }

    /// Follows the journal back from `head`, and reads the logs of the run with this UID. Damage is noted as a gap.
    pub(crate) async fn survey(project: &Project, head: Option<Digest>, uid: Option<&str>) -> Result<Self, Refusal> {
        let mut survey = Survey { project, contents: Self::default(), named: Named::default() };
        survey.journal(head).await?;
        survey.receipts().await?;
        survey.artifacts().await?;
        if let Some(uid) = uid {
            survey.logs(uid).await?;
        }
        Ok(survey.contents)
    }

    /// Fails if there is a gap.
    pub(crate) fn whole(self) -> Result<Self, Refusal> {
        match self.gaps.first() {
            Some(gap) => Err(Refusal::Invalid(format!("the run is damaged: {gap}"))),
            None => Ok(self),
        }
    }
}

/// What segments and receipts name.
#[derive(Default)]
struct Named {
    receipts: BTreeSet<Digest>,
    /// With their sizes. The store must have each one, unless it is also `uncertain`.
    artifacts: BTreeMap<Digest, u64>,
    /// Outputs that have stayed on a machine, and those that only a receipt names.
    uncertain: BTreeSet<Digest>,
}

struct Survey<'p> {
    project: &'p Project,
    contents: Contents,
    named: Named,
}

impl Survey<'_> {
    async fn journal(&mut self, head: Option<Digest>) -> Result<(), Refusal> {
        let (mut next, mut is_summarised) = (head, false);
        while let Some(digest) = next
            && let Some(bytes) = self.get(Shelf::Journal, digest).await?
        {
            self.contents.journal.push(Blob(digest, bytes.len() as u64));
            let Segment { previous, summary, superseded, changes, .. } =
                match journal::decode::<Segment<Changes>>(&bytes) {
                    Ok(segment) => segment,
                    Err(error) => {
                        self.contents.gaps.push(format!("journal/{}: {error}", digest.hex()));
                        break;
                    }
                };
            (next, is_summarised) = (previous, is_summarised || summary.is_some());
            self.note(&changes);
            self.contents.consults_memory |= changes.consults_memory();
            self.named.receipts.extend(superseded);
            if let Some((_, plan)) = changes.pinned() {
                self.contents.plan = self.get(Shelf::Plans, plan).await?.as_deref().map(Blob::of);
                self.contents.retried = changes.retried_journal();
            }
        }
        self.contents.journal.reverse();
        if let Some(head) = head.filter(|_| is_summarised && self.contents.gaps.is_empty()) {
            self.contents.summaries =
                Tail::read(self.project, head).await?.summaries.iter().map(|link| link.digest).collect();
        }
        Ok(())
    }

    fn note(&mut self, changes: &Changes) {
        let Named { receipts, artifacts, uncertain } = &mut self.named;
        artifacts.extend(changes.artifacts().map(|artifact| (artifact.digest, artifact.size)));
        for node in changes.nodes() {
            receipts.extend(node.receipt);
            uncertain.extend(node.artifacts.iter().filter(|it| node.kept.contains(&it.name)).map(|it| it.digest));
        }
    }

    async fn receipts(&mut self) -> Result<(), Refusal> {
        for digest in std::mem::take(&mut self.named.receipts) {
            let Some(bytes) = self.get(Shelf::Receipts, digest).await? else { continue };
            self.contents.receipts.push(Blob(digest, bytes.len() as u64));
            let outputs = outputs_of(&bytes).into_iter();
            self.named.uncertain.extend(outputs.filter(|it| !self.named.artifacts.contains_key(it)));
        }
        Ok(())
    }

    async fn artifacts(&mut self) -> Result<(), Refusal> {
        let Named { artifacts, uncertain, .. } = &mut self.named;
        for digest in &*uncertain {
            match self.project.artifact_size(digest).await {
                Err(StoreError::NotFound(_)) => artifacts.remove(digest),
                size => artifacts.insert(*digest, size.map_err(unavailable)?),
            };
        }
        self.contents.artifacts = artifacts.iter().map(|(&digest, &size)| Blob(digest, size)).collect();
        Ok(())
    }

    async fn logs(&mut self, uid: &str) -> Result<(), Refusal> {
        let mut listed = std::pin::pin!(self.project.items(Section::Logs(Some(uid))));
        while let Some((item, _)) = listed.try_next().await.map_err(unavailable)? {
            let (_, pieces) = self.project.open(&item).await.map_err(unavailable)?;
            let bytes = pieces.map_ok(Vec::from).try_concat().await.map_err(unavailable)?;
            if let Item::Log { attempt, sequence, .. } = item {
                self.contents.logs.entry(attempt).or_default().insert(sequence, Blob::of(&bytes));
            }
        }
        Ok(())
    }

    /// `None` is a gap.
    async fn get(&mut self, kind: Shelf, digest: Digest) -> Result<Option<Bytes>, Refusal> {
        let cause = match self.project.get(kind, &digest).await {
            Err(StoreError::NotFound(_)) => "it is not in the store",
            Err(StoreError::Mismatch { .. }) => "its bytes have changed",
            read => return read.map(Some).map_err(unavailable),
        };
        self.contents.gaps.push(format!("{}/{}: {cause}", kind.folder(), digest.hex()));
        Ok(None)
    }
}

/// The artifacts that a stored receipt names, without which its result cannot be reused.
pub(crate) fn outputs_of(receipt: &[u8]) -> Vec<Digest> {
    let read = || serde_json::from_slice::<Signed>(receipt).ok()?.unverified::<Statement>().ok()?.into_receipt();
    let Some(receipt) = read() else { return Vec::new() };
    let (change, diff) = (receipt.change.as_ref(), receipt.change.as_ref().and_then(|change| change.diff.as_ref()));
    receipt.artifacts.iter().chain(diff).map(|it| it.digest).chain(change.map(|change| change.head.bundle)).collect()
}
