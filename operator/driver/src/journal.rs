//! A run's journal: immutable segments, each naming the one before. Status names the last.

use jiff::Timestamp;
use remit_api::{Digest, WorkflowRun};
use remit_engine::{Changes, Plan, Refusal, State};
use remit_store::{Project, Shelf, Store};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use crate::unavailable;

/// The version of segments and checkpoints.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Segment<C> {
    previous: Option<Digest>,
    time: Timestamp,
    changes: C,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    body: T,
}

pub fn encode(body: impl Serialize) -> Result<Vec<u8>, Refusal> {
    serde_json::to_vec(&Versioned { version: VERSION, body }).map_err(unavailable)
}

/// The version is read first, so that a newer format is named as such and not as damage.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    #[derive(Deserialize)]
    struct Version {
        version: u32,
    }
    let unreadable = |error: serde_json::Error| unavailable(format_args!("stored state cannot be read: {error}"));
    match serde_json::from_slice(bytes).map_err(unreadable)? {
        Version { version: ..=VERSION } => serde_json::from_slice(bytes).map_err(unreadable),
        Version { version } => Err(unavailable(format_args!("stored state of version {version} needs a newer Remit"))),
    }
}

/// Stores a segment. It counts only once a status write has named it.
pub async fn append(
    project: &Project,
    previous: Option<Digest>,
    time: Timestamp,
    changes: &Changes,
) -> Result<Digest, Refusal> {
    project.put(Shelf::Journal, encode(Segment { previous, time, changes })?.into()).await.map_err(unavailable)
}

/// Segments are found last to first. Until their turn they stay as bytes, which take a fraction of the memory.
pub async fn replay(project: &Project, last: Digest) -> Result<State, Refusal> {
    let (mut segments, mut next) = (Vec::new(), Some(last));
    while let Some(digest) = next {
        let bytes = project.get(Shelf::Journal, &digest).await.map_err(unavailable)?;
        next = decode::<Segment<IgnoredAny>>(&bytes)?.previous;
        segments.push(bytes);
    }
    let mut steps = segments.into_iter().rev().map(|bytes| decode::<Segment<Changes>>(&bytes).map(|it| it.changes));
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
