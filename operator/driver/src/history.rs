//! The attempts of one instance. State holds only the latest, so the earlier ones are read from the journal.

use jiff::Timestamp;
use remit_api::{Attempt, Json, NodeDetail, NodePath, NodeStatus, Phase, WorkflowRun};
use remit_engine::{Changes, Refusal};
use remit_store::{Shelf, Store};

use crate::{
    journal::{self, Segment, open_run},
    unavailable,
};

/// How one segment left the instance.
struct Sighting {
    time: Timestamp,
    status: NodeStatus,
    is_live: bool,
}

/// One instance of a run, with its input and its attempts. `None` if the run has no such instance.
pub async fn open_node(store: &Store, run: &WorkflowRun, path: &NodePath) -> Result<Option<NodeDetail>, Refusal> {
    let Some(state) = open_run(store, run).await? else { return Ok(None) };
    let Some(status) = state.node(path).cloned() else { return Ok(None) };
    let (project, input) = (store.project(&state.run().namespace), state.input_of(path).map(Json));
    let sightings = match (status.attempts, status.started_at.zip(status.finished_at)) {
        (0, _) => Vec::new(),
        // The usual case needs no search.
        (1, Some(times))
            if status.phase == Phase::Succeeded && status.checkpoint.as_ref().is_none_or(|it| !it.reused) =>
        {
            [times.0, times.1].map(|time| Sighting { time, status: status.clone(), is_live: time < times.1 }).into()
        }
        _ => {
            let (mut sightings, mut next, mut began) = (Vec::new(), journal::head(run), None);
            while let Some(digest) = next {
                let bytes = project.get(Shelf::Journal, &digest).await.map_err(unavailable)?;
                let Segment { previous, time, changes, .. } = journal::decode::<Segment<Changes>>(&bytes)?;
                if let Some((status, is_live)) = changes.effect_on(path) {
                    began = status.started_at.filter(|_| status.attempts <= 1 && is_live).or(began);
                    sightings.push(Sighting { time, status: status.clone(), is_live });
                }
                next = previous.filter(|_| began.is_none_or(|began| time >= began));
            }
            sightings.reverse();
            sightings
        }
    };
    Ok(Some(NodeDetail { status, input, attempts: attempts(sightings) }))
}

fn attempts(sightings: Vec<Sighting>) -> Vec<Attempt> {
    let (mut attempts, mut charged) = (Vec::<Attempt>::new(), NodeStatus::default());
    for Sighting { time, status, is_live } in sightings {
        // One step may end an attempt and start the next.
        for number in attempts.last().map_or(1, |last| last.number)..=status.attempts {
            if attempts.last().is_none_or(|last| last.number < number) {
                let routing = status.routing.clone().filter(|it| it.attempt == number);
                attempts.push(Attempt { number, started_at: time, routing, ..Attempt::default() });
            }
            let has_ended = number < status.attempts || !is_live;
            let Some(attempt) = attempts.last_mut().filter(|it| has_ended && it.finished_at.is_none()) else {
                continue;
            };
            attempt.finished_at = Some(time);
            attempt.failure = status.failure.clone().filter(|_| status.phase != Phase::Succeeded);
            attempt.verdict.clone_from(&status.verdict);
            attempt.receipt = status.receipt;
            attempt.tokens = status.tokens.map(|all| all.saturating_sub(charged.tokens.unwrap_or_default()));
            attempt.cost_usd = status.cost_usd.map(|all| all.saturating_sub(charged.cost_usd.unwrap_or_default()));
            (charged.tokens, charged.cost_usd) = (status.tokens, status.cost_usd);
        }
    }
    attempts
}
