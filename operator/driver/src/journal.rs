//! A run's journal: immutable segments, each naming the one before. Status names the last.

use bytes::Bytes;
use jiff::Timestamp;
use remit_api::{Digest, WorkflowRun};
use remit_engine::{
    Changes, Plan, Refusal, State,
    format::{self, Unreadable},
};
use remit_store::{Project, Shelf, Store};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::{
    summaries::{self, Link},
    unavailable,
};

/// The version of segments, summaries, checkpoints and evidence.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Segment<C> {
    pub previous: Option<Digest>,
    pub time: Timestamp,
    /// A summary of the journal up to some earlier segment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<Digest>,
    /// Receipts that the step has accepted and that its changes do not show, as when the next attempt starts at once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<Digest>,
    pub changes: C,
}

pub fn encode(body: impl Serialize) -> Result<Vec<u8>, Refusal> {
    format::write(VERSION, body).map_err(unavailable)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    format::read(VERSION, bytes).map_err(|error| match error {
        Unreadable::Newer(version) => {
            unavailable(format_args!("stored state of version {version} needs a newer Remit"))
        }
        Unreadable::Damaged(error) => unavailable(format_args!("stored state cannot be read: {error}")),
    })
}

/// Stores a segment. It counts only once a status write has named it.
pub async fn append(
    project: &Project,
    previous: Option<Digest>,
    time: Timestamp,
    changes: &Changes,
) -> Result<Digest, Refusal> {
    put(project, Segment { previous, time, summary: None, superseded: Vec::new(), changes }).await
}

pub async fn put(project: &Project, segment: Segment<&Changes>) -> Result<Digest, Refusal> {
    project.put(Shelf::Journal, encode(segment)?.into()).await.map_err(unavailable)
}

/// The least that must be read to open a journal.
#[derive(Default)]
pub struct Tail {
    /// Those that no summary covers, last to first. As bytes, they take a fraction of the memory.
    pub segments: Vec<Bytes>,
    /// First to last.
    pub summaries: Vec<Link>,
}

impl Tail {
    pub async fn read(project: &Project, last: Digest) -> Result<Self, Refusal> {
        let (mut tail, mut next, mut covered) = (Self::default(), Some(last), None);
        while let Some(digest) = next.filter(|_| next != covered) {
            let bytes = project.get(Shelf::Journal, &digest).await.map_err(unavailable)?;
            let Segment { previous, summary, .. } = decode::<Segment<IgnoredAny>>(&bytes)?;
            if let Some(summary) = summary.filter(|_| covered.is_none())
                && let Some((through, links)) = summaries::find(project, summary).await?
            {
                (covered, tail.summaries) = (Some(through), links);
            }
            tail.segments.push(bytes);
            next = previous;
        }
        Ok(tail)
    }
}

/// The changes in a segment or a summary.
pub fn changes(bytes: &[u8]) -> Result<Changes, Refusal> {
    #[derive(Deserialize)]
    struct Either {
        changes: Changes,
    }
    decode::<Either>(bytes).map(|it| it.changes)
}

pub async fn replay(project: &Project, last: Digest) -> Result<State, Refusal> {
    let Tail { mut segments, summaries } = Tail::read(project, last).await?;
    for link in summaries.iter().rev() {
        segments.push(project.get(Shelf::Journal, &link.digest).await.map_err(unavailable)?);
    }
    let mut steps = segments.into_iter().rev().map(|bytes| changes(&bytes));
    let first = steps.next().transpose()?;
    let mut state = first.and_then(State::new).ok_or_else(|| unavailable("the journal has no beginning"))?;
    for changes in steps {
        state.apply(changes?);
        // A long journal must not hold up other runs.
        tokio::task::coop::consume_budget().await;
    }
    Ok(state)
}

pub async fn plan(project: &Project, digest: &Digest) -> Result<Plan, Refusal> {
    Plan::from_bytes(&project.get(Shelf::Plans, digest).await.map_err(unavailable)?).map_err(unavailable)
}

/// The last segment of a run, if it has been pinned.
pub fn head(run: &WorkflowRun) -> Option<Digest> {
    run.status.as_ref()?.journal
}

/// A run's whole state, read from its journal. `None` if it has not been pinned.
pub async fn open_run(store: &Store, run: &WorkflowRun) -> Result<Option<State>, Refusal> {
    let Some(last) = head(run) else { return Ok(None) };
    let state = replay(&store.project(run.metadata.namespace.as_deref().unwrap_or_default()), last).await?;
    if run.metadata.uid.as_ref() != Some(&state.run().uid) {
        return Err(Refusal::Invalid("its status names the journal of another run".to_owned()));
    }
    Ok(Some(state))
}
