//! One round of giving waiting attempts to those who ask, and of saying why the rest wait.

use std::collections::{BTreeMap, BTreeSet};

use remit_api::{
    Provider,
    protocol::{Assignment, AttemptRef, Executor, POD_PREFIX},
    signing::PublicKey,
};
use remit_engine::placement::{explain, provider_of};
use tokio::time::Instant;

use super::{
    board::{Attempt, Board, Effect, Name, Note, Stage, name_of},
    ceilings::Use,
    runner::{Load, Runner},
};

/// Whether a Runner may take an attempt once it is there and has room.
pub struct Fit {
    runner: Name,
    verdict: Result<(), (Distance, String)>,
}

/// How far a Runner is from taking an attempt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Busy,
    Offline,
    Unfit,
    Unselected,
}

/// What is held so far, with what this round has promised to Runners that are about to ask.
#[derive(Default)]
struct Tally {
    limits: Use,
    runners: BTreeMap<Name, Load>,
    /// A pod holds one attempt at a time.
    busy_pods: BTreeSet<String>,
    /// So does a key, whose poll stays open until the attempt is committed.
    busy_keys: BTreeSet<PublicKey>,
}

/// What becomes of a waiting attempt in this round.
#[derive(Default)]
struct Outcome {
    note: Option<Note>,
    /// The Runner that has it, or is about to ask for it.
    runner: Option<Name>,
    /// The pools that should start a pod for it.
    pools: Vec<Name>,
}

impl Board {
    /// Takes in the news since the last round, and returns what is to be done.
    pub fn settle(&mut self, now: Instant) -> Vec<Effect> {
        if self.is_open() {
            self.play_round(now);
        }
        std::mem::take(&mut self.effects)
    }

    pub(super) fn play_round(&mut self, now: Instant) {
        self.shadows.fade(now);
        self.ledger.collect(|namespace| !self.shadows.hide_any_of(namespace));
        self.lose_orphans();
        self.answer_repeats();
        self.share_out(now);
    }

    /// Those whose Runner went while the operator was down.
    fn lose_orphans(&mut self) {
        let owned: BTreeSet<_> = self.held().map(|(id, ..)| id).collect();
        let orphans = self.attempts.iter().filter(|(id, it)| matches!(it.stage, Stage::Held(_)) && !owned.contains(id));
        for id in orphans.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.tell(&id, Note::Lost("its RunnerBinding was deleted".to_owned()));
        }
    }

    /// A key that holds an attempt gets it again. A pod whose pool has changed is sent to be checked again.
    fn answer_repeats(&mut self) {
        let mut answers = BTreeMap::new();
        for runner in self.runners.values() {
            let is_stale = |generation: i64| (1..runner.record.generation).contains(&generation);
            let stale = runner.polls.iter().filter(|(_, poll)| poll.generation.is_some_and(is_stale));
            answers.extend(stale.map(|(id, _)| (*id, None)));
        }
        for (attempt, holder, runner) in self.held().filter(|(id, ..)| !self.is_foreseen(id)) {
            let repeats = runner.polls.iter().filter(|(_, poll)| poll.executor.as_ref() == Some(holder));
            answers.extend(repeats.map(|(id, _)| (*id, Some((attempt.clone(), holder.clone())))));
        }
        for runner in self.runners.values_mut() {
            runner.polls.retain(|id, _| !answers.contains_key(id));
        }
        self.effects.extend(answers.into_iter().map(|(id, claim)| Effect::Answer(id, Ok(claim))));
    }

    fn share_out(&mut self, now: Instant) {
        let mut tally = self.tally();
        for runner in self.runners.values_mut() {
            runner.waiting = 0;
        }
        self.turns(&tally.limits).take(|id| {
            let namespace = &id.run.namespace;
            let before = tally.limits.contested(namespace);
            let turn = self.serve(id, &mut tally, now);
            let after = Some(tally.limits.contested(namespace)).filter(|after| *after > before)?;
            self.namespaces_served.extend(turn.map(|turn| (namespace.clone(), turn)));
            Some((after, self.next_serial()))
        });
    }

    /// Decides on one waiting attempt. If it is let go, that is a turn, whose serial this gives.
    fn serve(&mut self, id: &AttemptRef, tally: &mut Tally, now: Instant) -> Option<u64> {
        self.assess(id);
        let attempt = self.attempts.get(id)?;
        let provider = provider_of(&attempt.assignment);
        let Outcome { note, runner, pools } = self.place(attempt, tally, now);
        if runner.is_some() || note == Some(Note::Launched) {
            self.count(attempt, &mut tally.limits);
        }
        for name in runner.iter().chain(&pools).collect::<BTreeSet<_>>() {
            tally.runners.entry(name.clone()).or_default().add(provider);
        }
        for name in pools {
            self.runners.entry(name).and_modify(|pool| pool.waiting += 1);
        }
        if let (Some(Note::Claimed(holder)), Some(name)) = (&note, runner) {
            tally.hold(holder);
            self.give(id, &name, holder);
        }
        let turn = matches!(note, Some(Note::Claimed(_) | Note::Launched)).then(|| self.next_serial());
        self.served.extend(turn.map(|turn| (id.run.clone(), turn)));
        self.tell(id, note?);
        turn
    }

    /// To each open poll of this key, since all but one may be dead.
    fn give(&mut self, attempt: &AttemptRef, runner: &Name, holder: &Executor) {
        let is_committed = !self.is_foreseen(attempt);
        let Some(runner) = self.runners.get_mut(runner).filter(|_| is_committed) else { return };
        let polls = runner.polls.extract_if(.., |_, poll| poll.executor.as_ref() == Some(holder));
        self.effects.extend(polls.map(|(id, _)| Effect::Answer(id, Ok(Some((attempt.clone(), holder.clone()))))));
    }

    fn is_foreseen(&self, id: &AttemptRef) -> bool {
        self.attempts.get(id).is_some_and(|attempt| attempt.is_foreseen)
    }

    fn tally(&self) -> Tally {
        let mut tally = Tally { limits: self.in_use(), ..Tally::default() };
        for (_, shadow) in self.shadows.iter() {
            if let Some(runner) = &shadow.runner {
                tally.runners.entry(runner.clone()).or_default().add_leaving(&shadow.providers);
            }
        }
        for (id, holder, runner) in self.held() {
            tally.hold(holder);
            // A pool's room is in pods, and one is not free until it has cleaned up.
            if let Some(attempt) = self.attempts.get(id).filter(|it| !it.has_reported || runner.is_pool()) {
                tally.runners.entry(name_of(&runner.record.binding)).or_default().add(provider_of(&attempt.assignment));
            }
        }
        tally
    }

    fn assess(&mut self, id: &AttemptRef) {
        let Some(Attempt { assignment, fits: None, .. }) = self.attempts.get(id) else { return };
        let runners = self.runners_in(&id.run.namespace).filter(|_| assignment.placement.runner.is_some());
        let fits = runners.map(|(name, runner)| Fit { runner: name.clone(), verdict: verdict(runner, assignment) });
        let fits = fits.collect();
        self.attempts.entry(id.clone()).and_modify(|attempt| attempt.fits = Some(fits));
    }

    fn place(&self, attempt: &Attempt, tally: &mut Tally, now: Instant) -> Outcome {
        let (provider, queued) = (provider_of(&attempt.assignment), self.hindrance(attempt, &mut tally.limits));
        if attempt.assignment.placement.runner.is_none() || matches!(queued, Some(Note::Barred(_))) {
            return Outcome { note: queued.or(Some(Note::Launched)), ..Outcome::default() };
        }

        let (mut able, mut obstacles) = self.sift(attempt, provider, tally, now);
        // If no Runner could take it anyway, that is what its user must hear, and its deadline must run.
        if queued.is_some() && (!able.is_empty() || obstacles.iter().any(|(distance, ..)| *distance == Distance::Busy))
        {
            return Outcome { note: queued, ..Outcome::default() };
        }
        able.sort_by_key(|(name, runner)| (tally.runners.get(*name).map_or(0, |load| load.attempts), runner.is_pool()));
        if let Some((name, holder)) = able.iter().find_map(|(name, it)| Some((*name, tally.asker(it)?))) {
            let (note, runner) = (Some(Note::Claimed(holder.clone())), Some(name.clone()));
            return Outcome { note, runner, ..Outcome::default() };
        }
        // A machine between two polls is about to ask, and that is not worth a write.
        if let Some((name, _)) = able.iter().find(|(_, runner)| !runner.is_pool()) {
            return Outcome { runner: Some((*name).clone()), ..Outcome::default() };
        }
        // A pool whose pods do not start keeps trying, but holds up no other pool and no session.
        let mut outcome = Outcome::default();
        for (name, pool) in able {
            outcome.pools.push(name.clone());
            let cause = pool.trouble.as_deref().unwrap_or("a pod is starting");
            obstacles.push((Distance::Busy, &name.1, cause.to_owned()));
            if pool.trouble.is_none() {
                outcome.runner = Some(name.clone());
                break;
            }
        }
        obstacles.sort();
        let cause = explain(obstacles.into_iter().map(|(_, name, cause)| (name, cause)));
        Outcome { note: Some(Note::Stalled(cause)), ..outcome }
    }

    /// The Runners that could take the attempt now, and what keeps each of the others from it.
    fn sift<'a>(&'a self, attempt: &'a Attempt, provider: Option<Provider>, tally: &Tally, now: Instant) -> Sifted<'a> {
        let fits = || attempt.fits.iter().flatten().filter_map(|fit| Some((fit, self.runners.get(&fit.runner)?)));
        let has_other = |than: &String| {
            fits().any(|(fit, runner)| fit.runner.1 != *than && fit.verdict.is_ok() && runner.is_online(now))
        };
        let avoided = attempt.avoids.as_ref().filter(|(name, until)| now < *until && has_other(name));
        let (mut able, mut obstacles, idle) = (Vec::new(), Vec::new(), Load::default());
        for (Fit { runner: name, verdict }, runner) in fits() {
            let verdict = verdict.clone().and_then(|()| {
                if !runner.is_online(now) {
                    return Err((Distance::Offline, "it is offline".to_owned()));
                }
                if avoided.is_some_and(|(avoided, _)| *avoided == name.1) {
                    return Err((Distance::Busy, "it lost the last attempt, so another is preferred".to_owned()));
                }
                runner.has_room(tally.runners.get(name).unwrap_or(&idle), provider).map_err(|it| (Distance::Busy, it))
            });
            match verdict {
                Ok(()) => able.push((name, runner)),
                Err((distance, cause)) => obstacles.push((distance, name.1.as_str(), cause)),
            }
        }
        (able, obstacles)
    }
}

type Sifted<'a> = (Vec<(&'a Name, &'a Runner)>, Vec<(Distance, &'a str, String)>);

impl Tally {
    fn hold(&mut self, holder: &Executor) {
        self.busy_pods.extend(holder.name.starts_with(POD_PREFIX).then(|| holder.name.clone()));
        self.busy_keys.insert(holder.key);
    }

    /// Of its open polls the newest, whose connection is the likeliest to be alive.
    fn asker<'a>(&self, runner: &'a Runner) -> Option<&'a Executor> {
        let current = runner.polls.values().filter(|it| it.generation.is_none_or(|it| it == runner.record.generation));
        let mut asking = current.filter_map(|poll| poll.executor.as_ref());
        asking.rfind(|it| runner.owns(it) && !self.busy_pods.contains(&it.name) && !self.busy_keys.contains(&it.key))
    }
}

fn verdict(runner: &Runner, assignment: &Assignment) -> Result<(), (Distance, String)> {
    let mut selectors = assignment.placement.runner.iter();
    selectors.try_for_each(|it| runner.candidate().is_selected(it)).map_err(|cause| (Distance::Unselected, cause))?;
    runner.fits(assignment).map_err(|cause| (Distance::Unfit, cause))
}
