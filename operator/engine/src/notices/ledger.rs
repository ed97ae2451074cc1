//! What one target has been told, and when each letter that it has not is tried again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::Duration;

use super::{Letter, Outcome};
use crate::format;

const VERSION: u32 = 1;
/// Seconds after each try that fails, nearly 16 hours in all.
const PAUSES: [u64; 11] = [2, 10, 30, 120, 300, 600, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600];

/// It is stored after each try, so only a try that a crash has cut short is repeated.
#[apply(stored)]
pub struct Ledger {
    version: u32,
    letters: BTreeMap<String, Entry>,
}

#[apply(stored)]
struct Entry {
    tries: usize,
    /// None once it is delivered or given up.
    again_at: Option<Timestamp>,
}

/// What has become of a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The service has it.
    Delivered,
    /// It will be tried again.
    Delayed {
        /// Whether this was its first try.
        is_first: bool,
    },
    /// It will not.
    Abandoned,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { version: VERSION, letters: BTreeMap::new() }
    }
}

impl Ledger {
    /// Reads its JSON.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        format::read(VERSION, bytes).map_err(|error| error.to_string())
    }

    /// The letter to try next, and when. One that is new is for any time.
    pub fn next<'l>(&self, due: &'l [Letter]) -> Option<(&'l Letter, Timestamp)> {
        let time = |letter: &Letter| self.letters.get(&letter.id).map_or(Some(Timestamp::MIN), |entry| entry.again_at);
        due.iter().filter_map(|letter| Some((letter, time(letter)?))).min_by_key(|(_, time)| *time)
    }

    /// Counts a try, and forgets all that is no longer `due`, so that a long run's ledger does not grow.
    pub fn note(&mut self, due: &[Letter], tried: &Letter, outcome: Outcome, now: Timestamp) -> Fate {
        self.letters.retain(|id, _| due.iter().any(|letter| letter.id == *id));
        let entry = self.letters.entry(tried.id.clone()).or_insert(Entry { tries: 0, again_at: None });
        let after_pause = PAUSES.get(entry.tries).map(|&seconds| Duration::from_secs(seconds).after(now));
        entry.tries += 1;
        entry.again_at = match outcome {
            Outcome::Delivered | Outcome::Refused => None,
            Outcome::Failed => after_pause,
            Outcome::Throttled(until) => after_pause.map(|time| time.max(until)),
        };
        match (outcome, entry.again_at) {
            (Outcome::Delivered, _) => Fate::Delivered,
            (_, Some(_)) => Fate::Delayed { is_first: entry.tries == 1 },
            (_, None) => Fate::Abandoned,
        }
    }
}
