//! What a run takes from its namespace's memory, and keeps in its journal.

use std::{collections::BTreeMap, sync::LazyLock};

use macro_rules_attribute::apply;
use remit_api::{Digest, Episode, Failure, Memory, NodePath};
use serde_json::Value;

use super::{Changes, Site, State, attempt::Assignee};
use crate::{Experience, memory::with_episodes};

static NO_EXPERIENCE: LazyLock<Experience> = LazyLock::new(Experience::default);

/// It holds the episodes themselves, so that the run replays the same once they are forgotten.
#[apply(stored)]
#[derive(Default)]
pub struct Remembered {
    /// The roles whose experience the run has read, and to which it adds when it ends.
    pub roles: BTreeMap<String, Use>,
    /// What each instance was last shown.
    pub shown: BTreeMap<NodePath, Shown>,
    /// For a retry, what the earlier run's successes were shown. It serves only to find their results.
    pub inherited: BTreeMap<NodePath, Vec<Digest>>,
    /// Each episode once, however many instances see it.
    pub episodes: BTreeMap<Digest, Episode>,
}

#[apply(stored)]
pub struct Use {
    pub workflow: String,
    pub memory: Option<Memory>,
}

#[apply(stored)]
pub struct Shown {
    pub role: String,
    pub episodes: Vec<Digest>,
    /// The failure before this attempt, which the instance's status drops if it succeeds.
    pub after: Option<Failure>,
}

impl Remembered {
    pub fn is_empty(&self) -> bool {
        self.roles.is_empty() && self.shown.is_empty() && self.inherited.is_empty() && self.episodes.is_empty()
    }

    pub fn absorb(&mut self, later: Self) {
        self.roles.extend(later.roles);
        self.shown.extend(later.shown);
        self.inherited.extend(later.inherited);
        self.episodes.extend(later.episodes);
    }

    /// `input`, with what the instance at `path` was last shown.
    pub fn complete(&self, path: &NodePath, input: Value) -> Value {
        let Some(shown) = self.shown.get(path) else { return input };
        with_episodes(input, shown.episodes.iter().filter_map(|digest| self.episodes.get(digest)))
    }
}

impl Changes {
    /// Whether these changes give the run something to add to its namespace's memory when it ends.
    pub fn consults_memory(&self) -> bool {
        !self.memory.roles.is_empty()
    }
}

impl State {
    /// The roles whose [`Experience`] this run has read.
    pub fn consulted(&self) -> impl Iterator<Item = &str> {
        self.sum.memory.roles.keys().map(String::as_str)
    }

    /// The earlier run has left an episode of its own, which would otherwise change the input of all that it did well.
    pub(super) fn memory_for_retry(&self) -> Remembered {
        let successes = self
            .sum
            .memory
            .shown
            .iter()
            .filter(|(path, _)| self.sum.instances.get(path).is_some_and(|it| it.fingerprint.is_some()));
        let inherited: BTreeMap<_, _> = successes.map(|(path, shown)| (path.clone(), shown.episodes.clone())).collect();
        let episodes =
            inherited.values().flatten().filter_map(|it| Some((*it, self.sum.memory.episodes.get(it)?.clone())));
        Remembered { episodes: episodes.collect(), inherited, ..Remembered::default() }
    }
}

impl<'w> Site<'_, 'w> {
    /// The namespace's experience of `role`, to which this run then adds. It is not journalled, so note what comes of it.
    ///
    /// If it is not at hand this gives an empty one, and the whole draft is later thrown away.
    pub fn consult(&mut self, role: &str) -> &'w Experience {
        let draft = &mut *self.slot.draft;
        let Some(fetched) = draft.world.experience else { return &NO_EXPERIENCE };
        if !draft.base.sum.memory.roles.contains_key(role) {
            let new = || Use { workflow: draft.plan.root.name.clone(), memory: None };
            draft.changes.memory.roles.entry(role.to_owned()).or_insert_with(new);
        }
        fetched.get(role).unwrap_or_else(|| {
            draft.missing.get_mut().roles.insert(role.to_owned());
            &NO_EXPERIENCE
        })
    }

    /// Chooses the episodes for the next attempt. Each chooses afresh, so none sees one that has been forgotten.
    pub(super) fn recollect(&mut self, assignee: &dyn Assignee) {
        let Some((role, memory)) = assignee.memory() else { return };
        let (experience, workflow) = (self.consult(role), &self.slot.draft.plan.root.name);
        let mut digests = Vec::new();
        for episode in experience.comparable(memory, workflow, &self.input(), self.slot.now()) {
            let digest = Digest::of_json(episode);
            if !self.slot.draft.base.sum.memory.episodes.contains_key(&digest) {
                self.slot.draft.changes.memory.episodes.insert(digest, episode.clone());
            }
            digests.push(digest);
        }
        self.note_shown(role, memory, digests);
    }

    /// Chooses the episodes that an earlier result must have seen, if it is to be reused.
    pub(super) fn recollect_for_reuse(&mut self, assignee: &dyn Assignee) {
        let inherited = self.slot.draft.base.sum.memory.inherited.get(&self.slot.path);
        match assignee.memory().zip(inherited) {
            Some(((role, memory), episodes)) => self.note_shown(role, memory, episodes.clone()),
            None => self.recollect(assignee),
        }
    }

    fn note_shown(&mut self, role: &str, memory: &Memory, episodes: Vec<Digest>) {
        let shown = Shown { role: role.to_owned(), episodes, after: self.slot.get().status.failure.clone() };
        let draft = &mut *self.slot.draft;
        let used = Use { workflow: draft.plan.root.name.clone(), memory: Some(memory.clone()) };
        if draft.world.experience.is_some() && draft.base.sum.memory.roles.get(role) != Some(&used) {
            draft.changes.memory.roles.insert(role.to_owned(), used);
        }
        draft.changes.memory.shown.insert(self.slot.path.clone(), shown);
    }

    /// Looks in this step's changes, and then in what the run had before.
    fn remembered<T>(&self, pick: impl Fn(&Remembered) -> Option<&T>) -> Option<&T> {
        pick(&self.slot.draft.changes.memory).or_else(|| pick(&self.slot.draft.base.sum.memory))
    }

    /// `None` unless its role has a memory.
    fn shown(&self) -> Option<&Shown> {
        self.remembered(|it| it.shown.get(&self.slot.path))
    }

    pub(super) fn shown_episodes(&self) -> impl Iterator<Item = &Episode> {
        let digests = self.shown().into_iter().flat_map(|it| &it.episodes);
        digests.filter_map(move |digest| self.remembered(|it| it.episodes.get(digest)))
    }

    /// Its input as its worker gets it.
    pub(super) fn input_with_episodes(&self) -> Value {
        let input = (*self.input()).clone();
        if self.shown().is_some() { with_episodes(input, self.shown_episodes()) } else { input }
    }
}
