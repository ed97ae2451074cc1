//! The attempts of one instance. State holds only the latest, so the earlier ones are worked out from the journal.

use jiff::Timestamp;
use remit_api::{Attempt, NodePath, NodeStatus, Phase};

use super::Changes;

/// How one step left an instance.
pub struct Sighting {
    time: Timestamp,
    status: NodeStatus,
    is_live: bool,
}

impl Sighting {
    /// How the step at `time` left the instance, if it touched it.
    pub fn in_step(changes: &Changes, time: Timestamp, path: &NodePath) -> Option<Self> {
        let instance = changes.instances.get(path)?;
        Some(Self { time, status: instance.status.clone(), is_live: instance.live().is_some() })
    }

    /// All that there are, if the instance's status alone tells: it has had no attempt, or one that succeeded.
    pub fn in_status(status: &NodeStatus) -> Option<Vec<Self>> {
        let is_own_success = status.phase == Phase::Succeeded && status.checkpoint.as_ref().is_none_or(|it| !it.reused);
        match (status.attempts, status.started_at.zip(status.finished_at)) {
            (0, _) => Some(Vec::new()),
            (1, Some((start, end))) if is_own_success => {
                Some([start, end].map(|time| Self { time, status: status.clone(), is_live: time < end }).into())
            }
            _ => None,
        }
    }

    /// If this is of the first attempt while it ran, when the instance began. No step before that need be read.
    pub fn beginning(&self) -> Option<Timestamp> {
        self.status.started_at.filter(|_| self.status.attempts <= 1 && self.is_live)
    }
}

/// The attempts that these sightings show, both first to last.
pub fn attempts_in(sightings: Vec<Sighting>) -> Vec<Attempt> {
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
