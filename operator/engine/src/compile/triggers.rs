//! Checks triggers, and the filter that a wait for an event shares with them.

use std::collections::BTreeSet;

use jiff::Timestamp;
use remit_api::{EventFilter, Origins, Overlap, Schedule, Senders, Trigger};
use serde_json::json;

use super::{has_given_up, names::known_fields};
use crate::{
    diagnostic::{Field, Findings, did_you_mean},
    expr::{Demand, Expr},
    triggers::{FIELDS, Facts, TYPES, Timetable, check_type},
    value::{check_object_name, is_name},
};

const MAX_TRIGGERS: usize = 16;
const MAX_NAME_BYTES: usize = 30;
const MAX_TYPES: usize = 20;
/// Users, verdicts or entries of `with`.
const MAX_ENTRIES: usize = 100;
const MAX_PER_HOUR: u32 = 3600;

/// `required` is what a run's input must have.
pub fn check(findings: &mut Findings, at: &Field, triggers: &[Trigger], required: &[&String]) {
    findings.require(triggers.len() <= MAX_TRIGGERS, &at.key("triggers"), format!("may have at most {MAX_TRIGGERS}"));
    let mut names = BTreeSet::new();
    for (index, trigger) in triggers.iter().enumerate().take(MAX_TRIGGERS) {
        let (at, name) = (at.item("triggers", index), &trigger.name);
        let is_word =
            is_name(name) && name.len() <= MAX_NAME_BYTES && !name.contains(|c: char| c.is_uppercase() || c == '_');
        let rule = format!("{name:?} is not a name: at most {MAX_NAME_BYTES} of a-z, 0-9 and -, from a letter");
        findings.require(is_word, &at.key("name"), rule);
        findings.require(names.insert(name), &at.key("name"), format!("{name:?} is there twice"));
        check_occasion(findings, &at, trigger);
        check_policies(findings, &at, trigger);
        check_expressions(findings, &at, trigger);
        for input in required.iter().filter(|input| !trigger.with.contains_key(**input)) {
            findings.error(&at.key("with"), format!("must give {input:?}, which a run's input requires"));
        }
    }
}

fn check_occasion(findings: &mut Findings, at: &Field, trigger: &Trigger) {
    match (&trigger.schedule, &trigger.event, &trigger.change, &trigger.request) {
        (Some(schedule), None, None, None) => check_schedule(findings, &at.key("schedule"), schedule),
        (None, Some(filter), None, None) => check_filter(findings, &at.key("event"), filter),
        (None, None, Some(origins), None) => check_origins(findings, &at.key("change"), origins),
        (None, None, None, Some(origins)) => check_origins(findings, &at.key("request"), origins),
        _ => findings.error(at, "give exactly one of schedule, event, change, request"),
    }
}

fn check_schedule(findings: &mut Findings, at: &Field, schedule: &Schedule) {
    match Timetable::new(schedule) {
        Ok(times) => findings.require(times.after(Timestamp::UNIX_EPOCH).is_some(), &at.key("cron"), "is never due"),
        Err((field, cause)) => findings.error(&at.key(field), cause),
    }
}

pub fn check_filter(findings: &mut Findings, at: &Field, filter: &EventFilter) {
    let has_some = (1..=MAX_TYPES).contains(&filter.types.len());
    findings.require(has_some, &at.key("types"), format!("must list from 1 to {MAX_TYPES} types"));
    for (index, kind) in filter.types.iter().enumerate().take(MAX_TYPES) {
        let (at, hint) = (at.item("types", index), did_you_mean(kind, TYPES));
        findings.accept(&at, check_type(kind));
        if !TYPES.contains(&kind.as_str()) && !hint.is_empty() {
            findings.warn(&at, format!("no forge sends {kind:?}{hint}"));
        }
    }
    check_origins(findings, at, &filter.origins);
}

fn check_origins(findings: &mut Findings, at: &Field, origins: &Origins) {
    let Origins { connection, repository, senders, users } = origins;
    findings.accept(&at.key("connection"), connection.as_deref().map_or(Ok(()), check_object_name));
    let is_path = |path: &String| path.contains('/') && !path.contains([':', ' ']);
    findings.require(repository.as_ref().is_none_or(is_path), &at.key("repository"), "is not like owner/name");
    let are_names = users.len() <= MAX_ENTRIES && users.iter().all(|user| !user.is_empty());
    findings.require(are_names, &at.key("users"), format!("may have at most {MAX_ENTRIES} names, none of them empty"));
    let is_open = *senders == Some(Senders::Anyone);
    findings.require(!is_open || users.is_empty(), &at.key("users"), "has no effect while senders is Anyone");
}

fn check_policies(findings: &mut Findings, at: &Field, trigger: &Trigger) {
    let is_rate = trigger.max_per_hour.is_none_or(|most| (1..=MAX_PER_HOUR).contains(&most));
    findings.require(is_rate, &at.key("maxPerHour"), format!("must be from 1 to {MAX_PER_HOUR}"));
    let may_overlap = trigger.overlap.map_or(trigger.schedule.is_none(), |overlap| overlap == Overlap::Allow);
    findings.require(trigger.key.is_none() || !may_overlap, &at.key("key"), "needs an overlap of Skip or Replace");
    if let Some(reporting) = &trigger.commit_status {
        let at = at.key("commitStatus");
        findings.require(trigger.schedule.is_none(), &at, "a schedule is about no commit");
        let are_verdicts = reporting.fail_on.len() <= MAX_ENTRIES && reporting.fail_on.iter().all(|it| is_name(it));
        findings.require(are_verdicts, &at.key("failOn"), format!("may list at most {MAX_ENTRIES} verdicts' names"));
    }
}

fn check_expressions(findings: &mut Findings, at: &Field, trigger: &Trigger) {
    findings.require(
        trigger.with.len() <= MAX_ENTRIES,
        &at.key("with"),
        format!("may have at most {MAX_ENTRIES} entries"),
    );
    let own = [("when", &trigger.when), ("key", &trigger.key)];
    let own = own.into_iter().filter_map(|(field, source)| Some((at.key(field), source.as_ref()?)));
    let with = trigger.with.iter().take(MAX_ENTRIES).map(|(name, source)| (at.key("with").key(name), source));
    let types = trigger.event.as_ref().map_or(&[][..], |filter| &filter.types);
    for (at, source) in own.chain(with) {
        if has_given_up(findings) {
            return;
        }
        let Some(expr) = findings.accept(&at, Expr::parse(at.short(), source)) else { continue };
        let demand = expr.demand();
        findings.accept(&at, known_fields("a trigger", &demand, &["event"]));
        match demand.of("event").filter(|_| trigger.schedule.is_some()) {
            Some(event) => {
                let data = event.of("data").map_or(Ok(()), |it| known_fields("a schedule's event.data", it, &["date"]));
                findings.accept(&at, known_fields("event", event, &FIELDS).and(data));
            }
            None => check_reading(findings, &at, &demand, types),
        }
    }
}

/// Checks what an expression reads of an `event` of one of `types`. A sender may add to the data, so that only warns.
pub fn check_reading(findings: &mut Findings, at: &Field, demand: &Demand, types: &[String]) {
    let Some(event) = demand.of("event") else { return };
    findings.accept(at, known_fields("event", event, &FIELDS));
    let Some(data) = event.of("data").filter(|_| types.iter().all(|kind| TYPES.contains(&kind.as_str()))) else {
        return;
    };
    let facts = json!(Facts::default());
    let known: Vec<&str> = facts.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    if let Err(cause) = known_fields("a forge's event.data", data, &known) {
        findings.warn(at, cause);
    }
}
