//! What a namespace remembers of each role: what a finished run adds to that, and what an attempt is shown of it.

mod compare;
mod excerpt;
mod forgotten;
mod show;

use std::collections::BTreeSet;

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{AgentRoleSpec, Episode, MemoryRequest};

pub use self::forgotten::Forgotten;
pub(crate) use self::{
    compare::Topic,
    excerpt::excerpt,
    show::{GUIDANCE, with_episodes},
};
use crate::{
    State,
    diagnostic::{Field, Findings, did_you_mean},
    routing::Results,
    value::json_size,
};

const MAX_SHOWN: u32 = 10;
/// In `same`, and in `about`.
const MAX_INPUTS: usize = 4;
const MAX_EPISODES: usize = 100;
const MAX_EPISODES_BYTES: usize = 256 << 10;
const MAX_COUNTED_RUNS: usize = 200;

/// All that a namespace remembers of one role. It is bounded, however many runs there have been.
#[apply(stored)]
#[derive(Default)]
pub struct Experience {
    /// Oldest first.
    episodes: Vec<Episode>,
    #[serde(default, skip_serializing_if = "Results::is_empty")]
    pub(crate) results: Results,
    /// The latest runs that have been added, oldest first. One that is forgotten stays here, so that it cannot return.
    counted: Vec<Counted>,
    /// No run that ended by this time is added, since it may have been counted.
    horizon: Option<Timestamp>,
}

#[apply(stored)]
struct Counted {
    finished_at: Timestamp,
    uid: String,
    /// Unset once it is forgotten.
    name: Option<String>,
}

impl Experience {
    /// Adds what a finished run has to tell of `role`. The same run a second time changes nothing.
    pub fn add(&mut self, role: &str, run: &State) {
        let Some(finished_at) = run.finished_at().filter(|_| self.count(run)) else { return };
        self.results.add(&run.run().uid, run.sum.samples.iter().filter(|it| it.role == role));
        let place = self.episodes.partition_point(|it| it.finished_at <= finished_at);
        self.episodes.splice(place..place, run.episodes(role));

        let mut bytes = 0;
        let fitting = self.episodes.iter().rev().take(MAX_EPISODES).take_while(|episode| {
            bytes += json_size(episode);
            bytes <= MAX_EPISODES_BYTES
        });
        let excess = self.episodes.len() - fitting.count();
        self.episodes.drain(..excess);
    }

    /// Takes a finished run for forgotten, whether or not it has been added.
    pub fn pass_over(&mut self, run: &State) {
        self.count(run);
        self.drop_runs(|uid, _| uid == run.run().uid);
    }

    /// Notes a finished run, so that it is never added afterwards. `false` means that it may have been noted before.
    fn count(&mut self, run: &State) -> bool {
        let Some(finished_at) = run.finished_at().filter(|&it| Some(it) > self.horizon) else { return false };
        let (uid, name) = (run.run().uid.clone(), Some(run.run().name.clone()));
        let found = self.counted.binary_search_by(|it| (it.finished_at, &it.uid).cmp(&(finished_at, &uid)));
        let Err(place) = found else { return false };
        self.counted.insert(place, Counted { finished_at, uid, name });
        if self.counted.len() > MAX_COUNTED_RUNS {
            self.horizon = Some(self.counted.remove(0).finished_at);
        }
        true
    }

    /// Forgets for good all that came from the runs which `goes` picks, by their UIDs and ends.
    pub fn drop_runs(&mut self, goes: impl Fn(&str, Timestamp) -> bool) {
        self.episodes.retain(|it| !goes(&it.uid, it.finished_at));
        self.results.retain(|uid, at| !goes(uid, at));
        for run in self.counted.iter_mut().filter(|it| goes(&it.uid, it.finished_at)) {
            run.name = None;
        }
    }

    /// Forgets the runs that a person's request covers, and gives their UIDs.
    pub fn forget(&mut self, request: &MemoryRequest) -> BTreeSet<String> {
        let counted = self.counted.iter().filter_map(|it| Some((it.name.as_ref()?, &it.uid)));
        let runs = counted.chain(self.episodes.iter().map(|it| (&it.run, &it.uid)));
        let uids: BTreeSet<_> =
            runs.filter(|(name, uid)| request.covers(name, uid)).map(|(_, it)| it.clone()).collect();
        self.drop_runs(|uid, _| request.run.is_none() || uids.contains(uid));
        uids
    }

    /// Whether `picks` picks each of the latest runs that have been added, and no episode is left.
    pub fn has_only(&self, picks: impl Fn(&str, Timestamp) -> bool) -> bool {
        self.episodes.is_empty() && self.counted.iter().all(|it| picks(&it.uid, it.finished_at))
    }

    /// Its episodes, oldest first.
    pub fn episodes(&self) -> &[Episode] {
        &self.episodes
    }
}

pub(crate) fn check(findings: &mut Findings, at: &Field, role: &AgentRoleSpec) {
    let Some(memory) = &role.memory else { return };
    let at = at.key("memory");
    let is_in_range = (1..=MAX_SHOWN).contains(&memory.episodes);
    findings.require(is_in_range, &at.key("episodes"), format!("must be from 1 to {MAX_SHOWN}"));
    findings.require(memory.max_age.is_none_or(|it| it.as_millis() > 0), &at.key("maxAge"), "must be more than 0s");
    let declared = || role.inputs.iter().map(|input| input.name.as_str());
    for (list, names) in [("same", &memory.same), ("about", &memory.about)] {
        findings.require(names.len() <= MAX_INPUTS, &at.key(list), format!("may have at most {MAX_INPUTS} entries"));
        for (index, name) in names.iter().enumerate().take(MAX_INPUTS) {
            if !declared().any(|it| it == name) {
                let cause = format!("{name:?} is not among the role's inputs{}", did_you_mean(name, declared()));
                findings.error(&at.item(list, index), cause);
            }
        }
    }
}
