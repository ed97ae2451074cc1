//! What happens after a failure: retry, repair, a supervisor, a person, and then `onFailure`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::{
    DecisionAction, Digest, Duration, FailureClass, OnFailure, Phase, Recovery, Retry, SkipReason, WaitReason, Waiting,
};
use serde_json::json;

use super::{Progress, Setback, Site, attempt, instance::Stage, slot::waiting};
use crate::{
    compile::Bench,
    diagnostic::Field,
    envelope::Limit,
    expr::Demand,
    kinds::{Move, Staff},
};

/// The rule for a worker's Environment failures, unless one of the node's own covers them.
static DEFAULT_RULE: RecoveryRule = RecoveryRule {
    classes: Vec::new(),
    retry: Some(Retry { max: 2, backoff: None, max_backoff: None }),
    repair: None,
    supervisor: None,
    person: false,
};
/// This many equal failures, among the latest few, end retries, and repairs once one has been tried.
const REPEATS: usize = 3;
const REMEMBERED_FAILURES: usize = 16;

#[derive(Debug)]
pub struct RecoveryRule {
    classes: Vec<FailureClass>,
    retry: Option<Retry>,
    repair: Option<Helper>,
    supervisor: Option<Helper>,
    person: bool,
}

#[derive(Debug)]
struct Helper {
    staff: Staff,
    max: u32,
}

/// One step of recovery.
#[apply(stored)]
#[derive(Copy, Eq, PartialOrd, Ord)]
pub enum Rung {
    Retry,
    Repair,
    Supervisor,
    /// A person has asked for another try.
    Person,
}

/// The recovery that an instance has had since it began, or since a person last retried it.
#[apply(stored)]
#[derive(Default)]
pub struct Tries {
    /// By the rule's place in the node's list.
    spent: BTreeMap<usize, BTreeMap<Rung, u32>>,
    /// Short digests of its latest failures.
    failures: Vec<String>,
}

impl Rung {
    /// The name of its helper's instance.
    pub fn purpose(self) -> &'static str {
        if self == Self::Repair { "repair" } else { "supervisor" }
    }
}

impl RecoveryRule {
    pub fn compile(bench: &mut Bench, node: &Field, rules: &[Recovery]) -> Option<Vec<Self>> {
        let compiled = rules.iter().enumerate().map(|(index, rule)| {
            let at = node.item("recovery", index);
            let overlaps =
                |it: &Recovery| it.classes == rule.classes || it.classes.iter().any(|it| rule.classes.contains(it));
            bench.require(
                !rules[..index].iter().any(overlaps),
                &at.key("classes"),
                "an earlier rule covers one of these",
            );
            let has_step = rule.retry.is_some() || rule.repair.is_some() || rule.supervisor.is_some() || rule.person;
            bench.require(has_step, &at, "give retry, repair, supervisor or person; for none, write retry: {max: 0}");
            let repair = rule.repair.as_ref().map(|it| {
                Some(Helper {
                    staff: Staff::helping(bench, &at.key("repair.role"), &it.role)?,
                    max: it.max.unwrap_or(1),
                })
            });
            let supervisor = rule.supervisor.as_ref().map(|it| {
                let staff = Staff::helping(bench, &at.key("supervisor.role"), &it.role)?;
                Some(Helper {
                    staff: staff.with_moves(&[Move::Retry, Move::Ask, Move::Block], &[]),
                    max: it.max.unwrap_or(1),
                })
            });
            let is_whole = [&repair, &supervisor].iter().all(|helper| !matches!(helper, Some(None)));
            let (classes, retry, person) = (rule.classes.clone(), rule.retry.clone(), rule.person);
            is_whole.then(|| Self {
                classes,
                retry,
                repair: repair.flatten(),
                supervisor: supervisor.flatten(),
                person,
            })
        });
        compiled.collect::<Vec<_>>().into_iter().collect()
    }

    fn helper(&self, rung: Rung) -> Option<&Helper> {
        let helper = if rung == Rung::Repair { &self.repair } else { &self.supervisor };
        helper.as_ref().filter(|helper| helper.staff.enabled)
    }

    fn allows(&self, rung: Rung) -> u32 {
        match rung {
            Rung::Retry => self.retry.as_ref().map_or(0, |retry| retry.max),
            _ => self.helper(rung).map_or(0, |helper| helper.max),
        }
    }
}

impl<'s> Site<'s, '_> {
    /// The rule for a failure, with its place in the node's list.
    fn rule(&self, setback: &Setback) -> Option<(usize, &'s RecoveryRule)> {
        let (rules, class) = (&self.node.recovery, setback.failure.class);
        let named = rules.iter().position(|rule| rule.classes.contains(&class));
        let place = named.or_else(|| rules.iter().position(|rule| rule.classes.is_empty()));
        let by_default = class == FailureClass::Environment && self.node.kind.behaviour().runs_worker();
        place.map(|place| (place, &rules[place])).or(by_default.then_some((rules.len(), &DEFAULT_RULE)))
    }

    /// Chooses the next step for a failure, which `is_new` unless a helper has just failed to mend it.
    pub(super) fn recover(&mut self, setback: Setback, is_new: bool) {
        let Some((place, rule)) = self.rule(&setback).filter(|_| self.mode().stop.is_none()) else {
            return self.give_up(setback, false);
        };
        let tries = self.slot.edit().tries.get_or_insert_default();
        let mark = format!("{:.12}", Digest::of_json(&setback.failure).hex());
        tries.failures.extend(is_new.then(|| mark.clone()));
        tries.failures.drain(..tries.failures.len().saturating_sub(REMEMBERED_FAILURES));
        let repeats = tries.failures.iter().filter(|it| **it == mark).count() >= REPEATS;

        let allowed = |rung: Rung| match rung {
            Rung::Retry if repeats => 0,
            Rung::Repair if repeats => rule.allows(rung).min(1),
            _ => rule.allows(rung),
        };
        let spent = tries.spent.entry(place).or_default();
        let mut rungs = [Rung::Retry, Rung::Repair, Rung::Supervisor].into_iter();
        match rungs.find(|rung| spent.get(rung).copied().unwrap_or(0) < allowed(*rung)) {
            Some(rung) => {
                *spent.entry(rung).or_default() += 1;
                self.slot.enter(Stage::Recovering(setback, rung));
            }
            None => self.give_up(setback, rule.person),
        }
    }

    fn give_up(&mut self, setback: Setback, ask_person: bool) {
        let mode = self.mode();
        let is_dead_letter = ask_person || (self.node.on_failure == OnFailure::DeadLetter && !setback.from_body);
        if is_dead_letter && mode.stop.is_none() && !mode.cleaning {
            return self.slot.enter(Stage::DeadLetter(setback));
        }
        self.let_go();
        self.slot.finish(Phase::Failed);
        let instance = self.slot.edit();
        instance.status.failure = Some(setback.failure);
        instance.halts_scope = self.node.on_failure != OnFailure::Continue;
    }

    /// Stops the nodes inside it that were left running for another try.
    fn let_go(&mut self) {
        let behaviour = self.node.kind.behaviour();
        if behaviour.resumes() {
            behaviour.wind_down(self);
        }
    }

    /// Takes a step of recovery, once the envelope allows it.
    pub(super) fn climb(&mut self, setback: Setback, rung: Rung) -> Option<Progress> {
        if self.is_held() {
            return Some(Progress::Moving);
        }
        match self.has_room(&[(Limit::Recoveries, 1)]) {
            Ok(true) => self.slot.draft.ledger_mut().usage.recoveries += 1,
            Ok(false) => return Some(Progress::Moving),
            Err(_) => {
                self.give_up(setback, false);
                return None;
            }
        }
        match rung {
            Rung::Retry => self.slot.enter(Stage::Backoff(self.pause(&setback).after(self.slot.now()))),
            Rung::Repair | Rung::Supervisor => self.call_helper(setback, rung),
            Rung::Person => self.restart(),
        }
        None
    }

    /// Doubles with each retry. Up to a fifth is taken off, by a digest, so that nodes which failed together part.
    fn pause(&self, setback: &Setback) -> Duration {
        let Some((place, RecoveryRule { retry: Some(retry), .. })) = self.rule(setback) else {
            return Duration::default();
        };
        let spent =
            self.slot.get().tries.as_ref().and_then(|tries| tries.spent.get(&place)?.get(&Rung::Retry).copied());
        let first = retry.backoff.unwrap_or(Duration::from_secs(1));
        let longest = retry.max_backoff.unwrap_or(Duration::from_secs(300).max(first));
        let doubled = first.as_millis().saturating_mul(2_u64.saturating_pow(spent.unwrap_or(1).saturating_sub(1)));
        let full = doubled.min(longest.as_millis());
        let jitter = u64::from(Digest::of_json(&(self.slot.attempt(), spent)).as_bytes()[0]);
        Duration::from_millis(full - full * jitter / (5 * 256))
    }

    pub(super) fn back_off(&mut self, until: Timestamp) -> Option<Progress> {
        if !self.slot.draft.has_passed(until) {
            self.slot.wait(waiting(WaitReason::Backoff, "the pause before another try", Some(until)));
            return Some(Progress::Moving);
        }
        if self.is_held() {
            return Some(Progress::Moving);
        }
        self.restart();
        None
    }

    fn call_helper(&mut self, setback: Setback, rung: Rung) {
        let outputs = self.reader().outputs(self.slot.get(), Demand::whole());
        let input =
            json!({"node": self.slot.path, "failure": setback.failure, "input": self.input(), "outputs": outputs});
        self.slot.enter(Stage::Helped(setback, rung));
        self.start_helper(rung.purpose(), input);
    }

    pub(super) fn be_helped(&mut self, setback: Setback, rung: Rung) -> Option<Progress> {
        let Some(Helper { staff, .. }) = self.rule(&setback).and_then(|(_, rule)| rule.helper(rung)) else {
            self.give_up(setback, false);
            return None;
        };
        let mut helper = self.helper(rung.purpose());
        match attempt::poll(&mut helper, staff) {
            Ok(Progress::Done) => {
                let made = if rung == Rung::Supervisor { staff.record_move(&mut helper) } else { Move::Retry };
                helper.slot.finish(Phase::Succeeded);
                let mended = helper.slot.get().hands_on().to_vec();
                match made {
                    Move::Retry => {
                        // The calls of a program may have made commits meanwhile.
                        let made = self.slot.get().made.iter().flatten();
                        let made = self.slot.draft.newest(mended.iter().chain(made)).ok();
                        let instance = self.slot.edit();
                        (instance.start, instance.made) = (mended, made);
                        self.restart();
                    }
                    other => self.give_up(setback, other == Move::Ask),
                }
            }
            Ok(progress) => return Some(progress),
            Err(own) => {
                helper.slot.finish(Phase::Failed);
                helper.slot.edit().status.failure = Some(own.failure);
                self.recover(setback, false);
            }
        }
        None
    }

    pub(super) fn await_review(&mut self, setback: Setback) -> Option<Progress> {
        if self.mode().cleaning {
            self.give_up(setback, false);
            return None;
        }
        match self.slot.take_ruling(|ruling| Ok(ruling.action)) {
            Some(DecisionAction::Skip) => {
                self.let_go();
                self.skip(SkipReason::SkippedByDecision);
            }
            Some(_) => {
                self.slot.edit().tries = None;
                self.slot.enter(Stage::Recovering(setback, Rung::Person));
            }
            None => {
                let (actions, verbs) = if self.frame.graph.why_unskippable(self.id).is_some() {
                    (vec![DecisionAction::Retry], "retry")
                } else {
                    (vec![DecisionAction::Retry, DecisionAction::Skip], "retry or skip")
                };
                let approvers = self.frame.reviewers();
                let message = format!("a person to {verbs} it, after {}", setback.failure);
                self.slot.wait(Waiting { actions, approvers, ..waiting(WaitReason::DeadLetter, message, None) });
                return Some(Progress::Stuck);
            }
        }
        None
    }

    /// Tries again with the same input. A loop or subworkflow starts from its beginning.
    fn restart(&mut self) {
        let behaviour = self.node.kind.behaviour();
        if behaviour.resumes() && self.slot.get().admitted {
            behaviour.resume(self);
            return self.activate();
        }
        for path in self.slot.draft.paths_within(&self.slot.path) {
            if path.split_helper().0 != self.slot.path {
                self.slot.draft.instance_mut(&path).reset();
            }
        }
        self.slot.edit().clear_result();
        if self.slot.get().admitted { self.activate() } else { self.slot.enter(Stage::Pending) }
    }
}
