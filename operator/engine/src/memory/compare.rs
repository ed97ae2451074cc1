//! Which episodes are comparable to the work in hand.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use jiff::Timestamp;
use remit_api::{Digest, Episode, Memory};
use serde_json::Value;

use super::{Experience, excerpt};

/// What an episode keeps of an input.
pub struct Topic {
    pub same: Option<Digest>,
    pub about: BTreeMap<String, String>,
}

impl Topic {
    pub fn of(memory: &Memory, input: &Value) -> Self {
        let same: BTreeMap<_, _> = memory.same.iter().map(|name| (name, input.get(name))).collect();
        let about = memory.about.iter().filter_map(|name| match input.get(name)? {
            Value::Null => None,
            Value::String(text) => Some((name.clone(), excerpt(text))),
            other => Some((name.clone(), excerpt(&other.to_string()))),
        });
        Self { same: (!same.is_empty()).then(|| Digest::of_json(&same)), about: about.collect() }
    }
}

impl Experience {
    /// The closest in words first; then those of this workflow; then the latest. The outcome plays no part.
    pub(crate) fn comparable(&self, memory: &Memory, workflow: &str, input: &Value, now: Timestamp) -> Vec<&Episode> {
        let topic = Topic::of(memory, input);
        let wanted = words(&topic.about);
        let is_recent = |episode: &Episode| memory.max_age.is_none_or(|age| now <= age.after(episode.finished_at));
        let candidates = self.episodes.iter().rev().filter(|it| it.same == topic.same && is_recent(it));
        let mut ranked: Vec<_> = candidates
            .map(|episode| (likeness(&wanted, &words(&episode.about)), episode))
            .filter(|(likeness, _)| *likeness > 0 || wanted.is_empty())
            .collect();
        ranked.sort_by_key(|(likeness, episode)| Reverse((*likeness, episode.workflow == workflow)));
        ranked.into_iter().map(|(_, episode)| episode).take(memory.episodes as usize).collect()
    }
}

/// A script with no spaces has no words to split at, so each of its letters counts as one.
fn words(about: &BTreeMap<String, String>) -> BTreeSet<String> {
    const FIRST_IDEOGRAPHIC: char = '\u{2e80}';
    let runs = about.values().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() || c >= FIRST_IDEOGRAPHIC));
    let letters = about.values().flat_map(|text| text.chars()).filter(|&c| c.is_alphabetic() && c >= FIRST_IDEOGRAPHIC);
    runs.filter(|word| word.len() > 2).map(str::to_lowercase).chain(letters.map(String::from)).collect()
}

/// The share of all their words that both have, in thousandths.
fn likeness(one: &BTreeSet<String>, other: &BTreeSet<String>) -> usize {
    let shared = one.intersection(other).count();
    (1000 * shared).checked_div(one.len() + other.len() - shared).unwrap_or(0)
}
