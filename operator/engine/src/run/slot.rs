//! Edits to one instance.

use jiff::Timestamp;
use remit_api::{Digest, Json, NodePath, Phase, WaitReason, Waiting, clip};
use serde_json::Value;

use super::{
    Action, Notice,
    draft::{Arrival, Draft, Pass},
    instance::{Activity, Instance, Stage},
};
use crate::value::json_size;

/// The most of a gate's `with` that status shows.
const MAX_SUBJECT_BYTES: usize = 4 << 10;

/// One instance in a draft.
pub struct Slot<'s, 'w> {
    pub draft: &'s mut Draft<'w>,
    pub path: NodePath,
}

/// A wait that no Decision can end.
pub fn waiting(reason: WaitReason, message: impl AsRef<str>, deadline: Option<Timestamp>) -> Waiting {
    let message = clip(message.as_ref(), 512);
    Waiting { reason, message, deadline, actions: Vec::new(), approvers: None, subject: None }
}

/// What a gate shows. The largest values give way to a note, so that one long text cannot hide the rest unnoticed.
fn subject(with: &Value) -> Option<Json> {
    let (mut shown, mut total) = (with.as_object().filter(|it| !it.is_empty())?.clone(), json_size(with));
    let mut by_size: Vec<_> = shown.values_mut().map(|value| (json_size(&*value), value)).collect();
    by_size.sort_by_key(|(size, _)| *size);
    while total > MAX_SUBJECT_BYTES {
        let (size, value) = by_size.pop()?;
        *value = format!("[too large to show: {size} bytes]").into();
        total = total - size + json_size(&*value);
    }
    Some(Json(shown.into()))
}

impl Slot<'_, '_> {
    pub fn get(&self) -> &Instance {
        self.draft.instance(&self.path)
    }

    pub fn edit(&mut self) -> &mut Instance {
        self.draft.instance_mut(&self.path)
    }

    pub fn now(&self) -> Timestamp {
        self.draft.world.now
    }

    /// Sets the activity, and tells whether it is new.
    pub fn keep(&mut self, activity: Activity) -> bool {
        let is_new = self.get().activity.as_ref() != Some(&activity);
        if is_new {
            self.edit().activity = Some(activity);
        }
        is_new
    }

    /// Begins an activity that a driver must act on, and tells whether to give the action now.
    pub fn send_for(&mut self, activity: Activity) -> bool {
        self.keep(activity) || self.draft.pass == Pass::Reissue
    }

    /// Takes what the event in hand has brought for this instance.
    pub fn take_arrival(&mut self) -> Option<Arrival> {
        self.draft.arrival.take_if(|(path, _)| *path == self.path).map(|(_, arrival)| arrival)
    }

    /// Moves to `stage`, where it waits for nothing yet.
    pub fn enter(&mut self, stage: Stage) {
        self.note_wait_end();
        let instance = self.edit();
        instance.status.phase = if stage == Stage::Pending { Phase::Queued } else { Phase::Running };
        instance.status.skip_reason = None;
        instance.status.waiting = None;
        instance.status.evidence_digest = None;
        instance.stage = stage;
    }

    /// Marks it as at work.
    pub fn work(&mut self) {
        if self.get().status.waiting.is_some() {
            self.enter(self.get().stage.clone());
        }
    }

    /// Says what it waits for. A wait that a Decision can end publishes its evidence as it opens.
    pub fn wait(&mut self, mut waiting: Waiting) {
        let before = self.get().status.waiting.as_ref();
        waiting.subject = waiting.subject.or_else(|| before.and_then(|it| it.subject.clone()));
        if before == Some(&waiting) {
            return;
        }
        let phase = match waiting.reason {
            WaitReason::Approval | WaitReason::TopUp | WaitReason::Question | WaitReason::Escalation => {
                Phase::AwaitingApproval
            }
            WaitReason::DeadLetter => Phase::DeadLettered,
            WaitReason::Capacity | WaitReason::Branch | WaitReason::Suspended => Phase::Queued,
            _ => Phase::Running,
        };
        let opens = !waiting.actions.is_empty() && self.get().status.evidence_digest.is_none();
        let changes_hands =
            before.is_some_and(|it| (&it.approvers, it.deadline) != (&waiting.approvers, waiting.deadline));
        if matches!(phase, Phase::AwaitingApproval | Phase::DeadLettered) && (opens || changes_hands) {
            let (warning, message) = (phase == Phase::DeadLettered, format!("{}: {}", self.path, waiting.message));
            self.draft.actions.push(Action::Announce(Notice { warning, reason: phase.to_string(), message }));
        }
        if opens {
            self.open(&mut waiting);
        }
        let status = &mut self.edit().status;
        (status.phase, status.waiting) = (phase, Some(waiting));
    }

    fn open(&mut self, waiting: &mut Waiting) {
        let (input, openings) = (self.draft.input(&self.path), self.get().past.openings + 1);
        let shown = (&input, &self.get().status.commit, self.draft.ledger().trail);
        let evidence = Digest::of_json(&(&self.draft.header.run.uid, &self.path, openings, shown));
        if waiting.reason == WaitReason::Approval {
            waiting.subject = subject(&input);
        }
        let (now, instance) = (self.now(), self.edit());
        instance.opened_at = Some(now);
        (instance.past.openings, instance.status.evidence_digest) = (openings, Some(evidence));
    }

    /// Ends the instance, and adds its result to the run's trail.
    pub fn finish(&mut self, phase: Phase) {
        self.release();
        self.enter(Stage::Finished);
        let (now, trail) = (self.now(), self.draft.ledger().trail);
        let Instance { status, outputs, deadline, tries, .. } = self.edit();
        (status.phase, status.finished_at, *deadline, *tries) = (phase, Some(now), None, None);
        if phase == Phase::Succeeded {
            status.failure = None;
        }
        let trail = Digest::of_json(&(trail, &status.name, phase, &status.verdict, status.receipt, outputs));
        self.draft.ledger_mut().trail = trail;
        self.note_node_end();
    }

    /// Ends its activity, and whatever the driver keeps up for it.
    pub fn release(&mut self) {
        match self.get().activity {
            None => return,
            Some(Activity::Attempt(_)) => self.end_attempt(None),
            Some(Activity::Watching) => self.draft.actions.push(Action::Unwatch(self.path.clone())),
            Some(_) => {}
        }
        self.edit().activity = None;
    }
}
