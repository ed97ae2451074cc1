//! A pinned run in memory: advances it, and stores each step.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use futures::{TryFutureExt as _, future::try_join_all};
use remit_api::{Digest, WorkflowRun};
use remit_engine::{Event, Experience, Need, Plan, Refusal, State, Step, World, advance};
use remit_store::{Project, Shelf};

use crate::{Driver, Host, Memory, errands::Errands, summaries::Summariser, unavailable};

/// Fetched outputs are kept between steps, up to this many bytes.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct Pinned<H> {
    driver: Driver<H>,
    project: Project,
    pub errands: Arc<Errands<H>>,
    pub plan: Arc<Plan>,
    pub state: State,
    /// The segment that `state` ends at.
    pub head: Digest,
    blobs: BTreeMap<Digest, Vec<u8>>,
    summariser: Summariser,
}

impl<H: Host> Pinned<H> {
    pub fn new(driver: &Driver<H>, (plan, state, head): (Arc<Plan>, State, Digest)) -> Self {
        let (project, errands) =
            (driver.0.store.project(&state.run().namespace), Errands::new(driver.clone(), state.run().clone()));
        Self {
            driver: driver.clone(),
            project,
            errands,
            plan,
            state,
            head,
            blobs: BTreeMap::new(),
            summariser: Summariser::default(),
        }
    }

    /// The step that these events would make. Nothing is changed by asking.
    ///
    /// `experience` is kept for one turn: all its tries see the same, and no later one sees what has been forgotten.
    pub async fn advance(
        &mut self,
        run: &WorkflowRun,
        events: &[Event],
        experience: &mut BTreeMap<String, Experience>,
    ) -> Result<Step, Refusal> {
        loop {
            let (suspend, cancel, prices) = (run.spec.suspend, run.spec.cancel, &self.driver.0.prices);
            let world = World {
                now: self.driver.now(),
                suspend,
                cancel,
                has_cluster: H::HAS_CLUSTER,
                prices,
                blobs: &self.blobs,
                experience: Some(experience),
            };
            match advance(&self.plan, &self.state, events, &world) {
                Ok(step) => {
                    if self.blobs.values().map(Vec::len).sum::<usize>() > MAX_KEPT_BYTES {
                        self.blobs.clear();
                    }
                    return Ok(step);
                }
                Err(Need { artifacts, roles }) => {
                    for role in roles {
                        let fetched = Memory::of(self.project.clone()).experience(&role).await?;
                        experience.insert(role, fetched);
                    }
                    for digest in artifacts {
                        let bytes = self.project.get(Shelf::Artifacts, &digest).await.map_err(unavailable)?;
                        self.blobs.insert(digest, bytes.into());
                    }
                }
            }
        }
    }

    /// Stores the step's changes, and applies them. They count only once status names the new `head`.
    ///
    /// So the receipts that they name can be stored at the same time.
    pub async fn record(&mut self, step: &mut Step, events: &[Event], receipts: &[Bytes]) -> Result<(), Refusal> {
        let project = self.project.clone();
        let receipts = try_join_all(receipts.iter().map(|receipt| project.put(Shelf::Receipts, receipt.clone())));
        tokio::try_join!(receipts.map_err(unavailable), self.append(step, events)).map(drop)
    }

    async fn append(&mut self, step: &mut Step, events: &[Event]) -> Result<(), Refusal> {
        if let Some(bytes) = step.artifact.take() {
            self.project.put(Shelf::Artifacts, bytes.into()).await.map_err(unavailable)?;
        }
        if !step.changes.is_empty() {
            let (now, superseded) = (self.driver.now(), superseded_receipts(step, events));
            self.head = self.summariser.append(&self.project, Some(self.head), now, &step.changes, superseded).await?;
            self.state.apply(std::mem::take(&mut step.changes));
        }
        Ok(())
    }
}

/// A record lists only what the journal names, and a sweep takes the rest.
fn superseded_receipts(step: &Step, events: &[Event]) -> Vec<Digest> {
    let accepted = events.iter().zip(&step.answers).filter_map(|answered| match answered {
        (Event::Reported(_, report), Ok(())) => report.receipt,
        _ => None,
    });
    accepted.filter(|receipt| step.changes.nodes().all(|node| node.receipt != Some(*receipt))).collect()
}
