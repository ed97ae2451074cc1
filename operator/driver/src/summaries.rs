//! Summaries, with which a journal opens in about the time that its state takes to read.
//!
//! A summary is the sum of a stretch of segments, and names the summaries of the stretches before. It is made beside the
//! run, and a later segment names it, so the chain of digests covers it too. It takes in each earlier summary that is
//! no longer than itself, which leaves about log2(n) of them. They are only a shortcut: if one is missing, the segments
//! are read.

use futures::FutureExt as _;
use jiff::Timestamp;
use remit_api::Digest;
use remit_engine::{Changes, Refusal};
use remit_store::{Project, Shelf, StoreError};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    journal::{self, Segment, Tail},
    unavailable,
};

/// One segment in so many sets off a summary, if at least as many have come since the last.
const STRIDE: u8 = 32;

#[derive(Serialize, Deserialize)]
struct Summary<C> {
    /// Its last segment.
    through: Digest,
    segments: usize,
    /// The summaries of all that came before, first to last.
    earlier: Vec<Link>,
    changes: C,
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub digest: Digest,
    segments: usize,
}

/// Appends to one run's journal, and has it summarised.
#[derive(Default)]
pub struct Summariser(Option<AbortOnDropHandle<Option<Digest>>>);

impl Summariser {
    /// As [`journal::append`]. It never waits for a summary.
    pub async fn append(
        &mut self,
        project: &Project,
        previous: Option<Digest>,
        time: Timestamp,
        changes: &Changes,
        superseded: Vec<Digest>,
    ) -> Result<Digest, Refusal> {
        let summary = self.0.take_if(|work| work.is_finished()).and_then(|work| work.now_or_never()?.ok()?);
        let head = journal::put(project, Segment { previous, time, summary, superseded, changes }).await?;
        // A count would start again whenever the run is opened.
        if self.0.is_none() && head.as_bytes()[0].is_multiple_of(STRIDE) {
            let project = project.clone();
            self.0 = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                let made = summarise(&project, head).await;
                made.inspect_err(|error| tracing::warn!(%error, "cannot summarise a journal")).ok()?
            })));
        }
        Ok(head)
    }
}

/// The last segment that this summary covers, and the summaries up to it. `None` if one of them has been lost.
pub async fn find(project: &Project, digest: Digest) -> Result<Option<(Digest, Vec<Link>)>, Refusal> {
    let bytes = match project.get(Shelf::Journal, &digest).await {
        Err(StoreError::NotFound(_) | StoreError::Mismatch { .. }) => return Ok(None),
        read => read.map_err(unavailable)?,
    };
    let Summary { through, segments, mut earlier, .. } = journal::decode::<Summary<IgnoredAny>>(&bytes)?;
    for link in &earlier {
        match project.size(Shelf::Journal, &link.digest).await {
            Err(StoreError::NotFound(_)) => return Ok(None),
            size => size.map_err(unavailable)?,
        };
    }
    earlier.push(Link { digest, segments });
    Ok(Some((through, earlier)))
}

async fn summarise(project: &Project, through: Digest) -> Result<Option<Digest>, Refusal> {
    let Tail { segments, summaries: mut earlier } = Tail::read(project, through).await?;
    let (mut length, mut changes) = (segments.len(), Changes::default());
    if length < usize::from(STRIDE) {
        return Ok(None);
    }
    for bytes in segments.into_iter().rev() {
        changes.absorb(journal::changes(&bytes)?);
        tokio::task::coop::consume_budget().await;
    }
    while let Some(Link { digest, segments }) = earlier.pop_if(|link| link.segments <= length) {
        let bytes = project.get(Shelf::Journal, &digest).await.map_err(unavailable)?;
        let later = std::mem::replace(&mut changes, journal::changes(&bytes)?);
        changes.absorb(later);
        length += segments;
    }
    let bytes = journal::encode(Summary { through, segments: length, earlier, changes })?;
    project.put(Shelf::Journal, bytes.into()).await.map(Some).map_err(unavailable)
}
