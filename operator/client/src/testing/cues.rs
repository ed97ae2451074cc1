//! Decisions, objects and events, each of which comes some time after its node has begun to wait.

use std::collections::BTreeMap;

use jiff::Timestamp;
use remit_api::{Duration, NodePath};

use super::{script::Finding, selector::Selector};

pub struct Cue<T> {
    pub field: String,
    pub selector: Selector,
    pub after: Duration,
    pub content: T,
}

/// The cues that are still to come, and the instances that could take one.
pub struct Cues<'c, T> {
    pending: Vec<&'c Cue<T>>,
    /// Each with the time at which it began to wait.
    waiting: BTreeMap<Selector, (NodePath, Timestamp)>,
}

impl<'c, T> Cues<'c, T> {
    pub fn new(cues: &'c [Cue<T>]) -> Self {
        Self { pending: cues.iter().collect(), waiting: BTreeMap::new() }
    }

    pub fn open(&mut self, path: &NodePath, now: Timestamp) {
        self.waiting.insert(Selector::of(path), (path.clone(), now));
    }

    pub fn close(&mut self, path: &NodePath) {
        self.waiting.remove(&Selector::of(path));
    }

    pub fn next_time(&self) -> Option<Timestamp> {
        self.next().map(|(time, ..)| time)
    }

    /// Takes the next cue if its time has come, with the instance that it is for.
    pub fn take_due(&mut self, now: Timestamp) -> Option<(&'c Cue<T>, NodePath)> {
        let (_, place, path) = self.next().filter(|(time, ..)| *time <= now)?;
        let path = path.clone();
        Some((self.pending.remove(place), path))
    }

    pub fn unused(&self) -> impl Iterator<Item = Finding> {
        self.pending.iter().map(|cue| (cue.field.clone(), "was never used: its node was not waiting then".to_owned()))
    }

    /// Each instance takes its cues in the order written.
    fn next(&self) -> Option<(Timestamp, usize, &NodePath)> {
        let firsts = self.waiting.iter().filter_map(|(instance, (path, since))| {
            let place = self.pending.iter().position(|cue| cue.selector.covers(instance))?;
            Some((self.pending[place].after.after(*since), place, path))
        });
        firsts.min_by_key(|&(time, place, _)| (time, place))
    }
}
