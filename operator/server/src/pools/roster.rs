//! One pool's pods, and what to do about them. Nothing here does I/O.

use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt as _;
use remit_api::{PoolPods, protocol::AttemptRef};

use super::{
    blueprint::Blueprint,
    member::{Member, Stage},
    size::{Census, Resize},
};
use crate::broker::PoolWork;

const REFILL_DELAY: Duration = Duration::from_secs(2);
const IDLE_TIMEOUT: Duration = Duration::from_mins(1);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// The most pods of one pool that the API server is asked for at a time.
const MAX_CREATING: u32 = 16;

#[derive(Default)]
pub struct Roster {
    pub members: BTreeMap<String, Member>,
    /// It ends when a new pod asks for work, or the pool's revision changes.
    pub setback: Option<Setback>,
    /// What the broker was last told.
    pub reported: Option<Report>,
    revision: Option<String>,
    /// When pods were taken, within the refill delay.
    taken: Vec<Instant>,
    /// Attempts that are still held, and have been reported as lost.
    lost: HashSet<AttemptRef>,
}

/// Pods fail to start, so only one is tried at a time, after a pause.
pub struct Setback {
    cause: String,
    since: Instant,
    pause: Duration,
}

pub enum Errand {
    Create(Box<Pod>),
    Delete { name: String, uid: Option<String> },
    Lose(AttemptRef, String),
}

#[derive(Clone, PartialEq)]
pub struct Report {
    pub pods: PoolPods,
    pub trouble: Option<String>,
}

impl Roster {
    pub fn review(&mut self, work: &PoolWork, blueprint: &Blueprint, errands: &mut Vec<Errand>) -> Report {
        let revision = blueprint.revision();
        if revision.as_ref().ok() != self.revision.as_ref() {
            (self.revision, self.setback) = (revision.clone().ok(), None);
        }
        self.follow_attempts(work, errands);
        self.dismiss_unusable(work);

        let idle_timeout = work.pool.idle_timeout.map_or(IDLE_TIMEOUT, Into::into);
        let is_unneeded = |member: &Member| member.free_since.elapsed() >= idle_timeout;
        let unheld = self.members.iter().filter(|(name, _)| !work.held.contains_key(*name)).map(|(_, it)| it);
        let (leaving, mut free): (Vec<_>, Vec<_>) = unheld.partition(|it| it.dismissal.is_cancelled());
        let census = Census {
            min_idle: work.pool.min_idle.unwrap_or(0),
            max_pods: if work.drain { 0 } else { work.pool.max_pods },
            waiting: work.waiting,
            just_taken: count(&self.taken),
            free: count(&free),
            unneeded: count(free.iter().filter(|it| is_unneeded(it))),
            busy: count(&work.held),
            leaving: count(leaving.iter().filter(|it| it.still_runs())),
        };
        let idle = count(free.iter().filter(|it| it.stage == Stage::Asking));
        let pods = PoolPods { starting: census.free - idle, idle, busy: census.busy };
        let stall = free.iter().find_map(|it| it.stall());

        match census.resize() {
            Resize::Start(lacking) => self.start(lacking, pods.starting, blueprint, errands),
            Resize::Remove(surplus) => {
                free.sort_by_key(|it| (!is_unneeded(it), it.stage, it.free_since));
                free.iter().take(surplus as usize).for_each(|it| it.dismissal.cancel());
            }
            Resize::Keep if pods.starting == 0 && census.leaving == 0 => self.setback = None,
            Resize::Keep => {}
        }
        self.remove_dismissed(|name| work.held.contains_key(name), errands);
        Report { pods, trouble: revision.err().or(stall).or_else(|| Some(self.setback.as_ref()?.cause.clone())) }
    }

    /// For a pool that is no more.
    pub fn disband(&mut self, errands: &mut Vec<Errand>) {
        self.reported = None;
        self.members.values().for_each(|member| member.dismissal.cancel());
        self.remove_dismissed(|_| false, errands);
    }

    /// Pods that were started together fail together, and count once.
    pub fn set_back(&mut self, cause: String) {
        let pause = match &self.setback {
            None => FIRST_PAUSE,
            Some(last) if last.is_pausing() => return,
            Some(last) => LONGEST_PAUSE.min(last.pause * 2),
        };
        self.setback = Some(Setback { cause, since: Instant::now(), pause });
    }

    fn follow_attempts(&mut self, work: &PoolWork, errands: &mut Vec<Errand>) {
        let now = Instant::now();
        let mut lost = HashSet::new();
        for (name, attempt) in &work.held {
            let end = self.members.get_mut(name).map_or_else(
                || Some(format!("the pod {name} was deleted before it gave a result")),
                |member| {
                    // While it is busy, the attempt's lease stands for its signs of life.
                    (member.free_since, member.heard) = (now, now);
                    if member.last_held.replace(attempt.clone()).as_ref() != Some(attempt) {
                        self.taken.push(now);
                    }
                    member.end()
                },
            );
            if let Some(cause) = end {
                errands.extend((!self.lost.contains(attempt)).then(|| Errand::Lose(attempt.clone(), cause)));
                lost.insert(attempt.clone());
            }
        }
        self.lost = lost;
        let refill_delay = work.pool.refill_delay.map_or(REFILL_DELAY, Into::into);
        self.taken.retain(|taken| taken.elapsed() < refill_delay);
    }

    fn dismiss_unusable(&mut self, work: &PoolWork) {
        if let Some(cause) = self.members.values().find_map(Member::failure) {
            self.set_back(cause);
        }
        for member in self.members.values() {
            if !member.is_usable(self.revision.as_deref()) || (member.stage == Stage::Served && !work.pool.reuse) {
                member.dismissal.cancel();
            }
        }
    }

    fn start(&mut self, lacking: u32, starting: u32, blueprint: &Blueprint, errands: &mut Vec<Errand>) {
        let Some(revision) = &self.revision else { return };
        let allowed = match &self.setback {
            Some(setback) => u32::from(starting == 0 && !setback.is_pausing()),
            None => MAX_CREATING.saturating_sub(count(self.members.values().filter(|it| !it.exists()))),
        };
        for pod in (0..lacking.min(allowed)).flat_map(|_| blueprint.new_pod(revision)) {
            self.members.insert(pod.name_any(), Member::new(pod.clone()));
            errands.push(Errand::Create(Box::new(pod)));
        }
    }

    fn remove_dismissed(&mut self, is_busy: impl Fn(&str) -> bool, errands: &mut Vec<Errand>) {
        for (name, member) in &mut self.members {
            if member.dismissal.is_cancelled() && !is_busy(name) && member.take_turn_to_go() {
                errands.push(Errand::Delete { name: name.clone(), uid: member.pod.uid() });
            }
        }
    }
}

impl Setback {
    fn is_pausing(&self) -> bool {
        self.since.elapsed() < self.pause
    }
}

fn count(items: impl IntoIterator) -> u32 {
    u32::try_from(items.into_iter().count()).unwrap_or(u32::MAX)
}
