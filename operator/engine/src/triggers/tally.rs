//! A trigger's status: what holds its next run back, and what it has done.

use jiff::Timestamp;
use remit_api::{Duration, Hour, LiveRun, Overlap, Skip, SkipCause, Trigger, TriggerStatus};

use super::{Launch, Miss};

const HOUR: Duration = Duration::from_secs(3600);
const DEFAULT_PER_HOUR: u32 = 60;
/// These keep a status small.
const MAX_KEYS: usize = 100;
const SKIPS_SHOWN: usize = 5;

/// A trigger, with its status.
#[derive(Debug)]
pub struct Tally {
    /// The trigger.
    pub trigger: Trigger,
    /// Its status. Take the runs that have ended out of `live` before asking [`Self::clear`].
    pub status: TriggerStatus,
}

impl Tally {
    /// Gives each trigger the status of its name. The status of one that is gone is dropped.
    pub fn all(triggers: Vec<Trigger>, statuses: &[TriggerStatus]) -> Vec<Self> {
        let with_status = |trigger: Trigger| {
            let known = statuses.iter().find(|status| status.name == trigger.name).cloned();
            let fresh = || TriggerStatus { name: trigger.name.clone(), ..TriggerStatus::default() };
            Self { status: known.unwrap_or_else(fresh), trigger }
        };
        triggers.into_iter().map(with_status).collect()
    }

    /// Lets the run start.
    pub fn clear(&self, launch: &Launch) -> Result<(), Miss> {
        let (live, most) = (&self.status.live, self.trigger.max_per_hour.unwrap_or(DEFAULT_PER_HOUR));
        let rival = live.get(&launch.key).filter(|_| launch.overlap != Overlap::Allow);
        if let Some(rival) = rival.filter(|_| launch.overlap == Overlap::Skip) {
            return Err(Miss::new(SkipCause::Overlap, format!("{} has not ended", rival.name)));
        }
        if let Some(successor) = self.successor(launch) {
            return Err(Miss::new(SkipCause::Overlap, format!("{} is for a later event", successor.name)));
        }
        if let Some(Hour { since, runs }) = self.hour(launch.time).filter(|hour| hour.runs >= most) {
            return Err(Miss::new(SkipCause::RateLimited, format!("it has started {runs} since {since:.0}")));
        }
        if launch.overlap != Overlap::Allow && rival.is_none() && live.len() >= MAX_KEYS {
            return Err(Miss::new(SkipCause::RateLimited, format!("the runs of {MAX_KEYS} keys have not ended")));
        }
        Ok(())
    }

    /// Counts a run that is there, and names the one to cancel for it. Telling it twice in a row does no harm.
    pub fn started(&mut self, launch: &Launch) -> Option<String> {
        if self.status.last_run.as_ref() == Some(&launch.name) {
            return None;
        }
        if self.successor(launch).is_some() {
            return Some(launch.name.clone());
        }
        let hour = self.hour(launch.time).unwrap_or(Hour { since: launch.time, runs: 0 });
        self.status.hour = Some(Hour { runs: hour.runs.saturating_add(1), ..hour });
        self.status.last_run = Some(launch.name.clone());
        if launch.overlap == Overlap::Allow {
            return None;
        }
        let live = LiveRun { name: launch.name.clone(), time: launch.time };
        let rival = self.status.live.insert(launch.key.clone(), live).map(|rival| rival.name);
        rival.filter(|rival| launch.overlap == Overlap::Replace && *rival != launch.name)
    }

    /// Records that it was due at `time`, and started nothing.
    pub fn skipped(&mut self, time: Timestamp, Miss { reason, message }: Miss) {
        let TriggerStatus { skipped, skips, .. } = &mut self.status;
        *skipped += 1;
        skips.push(Skip { time, reason, message });
        skips.drain(..skips.len().saturating_sub(SKIPS_SHOWN));
    }

    /// The run that has replaced this one in advance. An event that is tried again can be overtaken.
    fn successor(&self, launch: &Launch) -> Option<&LiveRun> {
        self.status.live.get(&launch.key).filter(|rival| launch.overlap == Overlap::Replace && rival.time > launch.time)
    }

    fn hour(&self, now: Timestamp) -> Option<Hour> {
        self.status.hour.filter(|hour| now < HOUR.after(hour.since))
    }
}
