//! One instance of a run in full, read from its journal.

use remit_api::{Digest, Json, NodeDetail, NodePath, WorkflowRun};
use remit_engine::{Changes, Refusal, Sighting, attempts_in};
use remit_store::{Project, Shelf, Store};

use crate::{
    journal::{self, Segment, open_run},
    unavailable,
};

/// One instance of a run, with its input and its attempts. `None` if the run has no such instance.
pub async fn open_node(store: &Store, run: &WorkflowRun, path: &NodePath) -> Result<Option<NodeDetail>, Refusal> {
    let Some(state) = open_run(store, run).await? else { return Ok(None) };
    let Some(status) = state.node(path).cloned() else { return Ok(None) };
    let sightings = match Sighting::in_status(&status) {
        Some(sightings) => sightings,
        None => search(&store.project(&state.run().namespace), journal::head(run), path).await?,
    };
    Ok(Some(NodeDetail { status, input: state.input_of(path).map(Json), attempts: attempts_in(sightings) }))
}

/// Reads back from the segment `next` to where the instance began.
async fn search(project: &Project, mut next: Option<Digest>, path: &NodePath) -> Result<Vec<Sighting>, Refusal> {
    let (mut sightings, mut began) = (Vec::new(), None);
    while let Some(digest) = next {
        let bytes = project.get(Shelf::Journal, &digest).await.map_err(unavailable)?;
        let Segment { previous, time, changes, .. } = journal::decode::<Segment<Changes>>(&bytes)?;
        if let Some(sighting) = Sighting::in_step(&changes, time, path) {
            began = sighting.beginning().or(began);
            sightings.push(sighting);
        }
        next = previous.filter(|_| began.is_none_or(|began| time >= began));
    }
    sightings.reverse();
    Ok(sightings)
}
