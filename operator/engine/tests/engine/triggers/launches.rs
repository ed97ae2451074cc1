use jiff::SignedDuration;
use remit_api::OutsideEvent;
use remit_engine::{
    Reference,
    triggers::{Launch, Miss, Tally, consider, stand_in, tick},
};
use serde_json::json;

use super::{at, tally};
use crate::sim::yaml;

fn event(fields: &str) -> OutsideEvent {
    stand_in(&yaml(&format!("{{{fields}}}"))).unwrap()
}

fn launch(tally: &Tally, event: &OutsideEvent) -> Result<Option<Launch>, Miss> {
    consider(&Reference::Workflow("main".into()), &tally.trigger, event)
}

#[test]
fn a_trigger_takes_only_what_is_for_it_and_from_whom_it_says() {
    let outsider = "type: push, member: false, sender: Eve";
    for (trigger, fields, expected) in [
        ("event: {types: [a, push]}", "type: push", "starts"),
        ("event: {types: [a]}", "type: push", ""),
        ("event: {types: [push], connection: hub}", "type: push, connection: lab", ""),
        ("event: {types: [push], connection: hub}", "type: push, connection: hub", "starts"),
        ("event: {types: [push], connection: hub}", "type: push", "starts"),
        ("event: {types: [push], repository: a/b}", "type: push, data: {repository: A/b}", "starts"),
        ("event: {types: [push], repository: a/b}", "type: push", ""),
        ("event: {types: [push]}", outsider, "NotAMember: this push from Eve"),
        ("event: {types: [push], users: [bob]}", outsider, "NotAMember"),
        ("event: {types: [push], users: [eve]}", outsider, "starts"),
        ("event: {types: [push], senders: Anyone}", outsider, "starts"),
        ("change: {}", "type: pull_request.opened", "starts"),
        ("change: {}", "type: pull_request.synchronize, member: false", "NotAMember"),
        ("change: {}", "type: push, data: {branch: main, defaultBranch: main}", "starts"),
        ("change: {}", "type: push, data: {branch: fix, defaultBranch: main}", ""),
        ("request: {}", "type: request, data: {trigger: t}", "starts"),
        ("request: {}", "type: request, data: {trigger: u}", ""),
        ("schedule: {cron: '@daily'}", "type: schedule, sender: ann", ""),
        ("change: {}, suspend: true", "type: push", "Suspended"),
        ("change: {}, when: event.data.fork", "type: push", ""),
        ("change: {}, when: event.data.title", "type: push", "Failed: when: did not give a boolean"),
        ("change: {}, with: {a: event.data.typo}", "type: push", "Failed: with.a: No such key: typo"),
    ] {
        let outcome = match launch(&tally(trigger), &event(fields)) {
            Ok(launch) => launch.map_or("", |_| "starts").to_owned(),
            Err(miss) => miss.to_string(),
        };
        assert!(
            outcome.starts_with(expected) && outcome.is_empty() == expected.is_empty(),
            "{trigger} {fields}: {outcome}"
        );
    }
}

#[test]
fn a_run_has_its_input_its_cause_and_a_name_of_its_occasion() {
    let commit = "a".repeat(40);
    let fields = format!(
        "type: push, id: '1', time: '2030-01-01T00:00:00Z', connection: hub, forge: GitHub, sender: ann, \
         data: {{repository: a/b, commit: {commit}, number: 7, url: 'javascript:x'}}"
    );
    let (tally, event) = (tally("change: {}, with: {next: event.data.number + 1}, commitStatus: {}"), event(&fields));
    let Launch { name, run, .. } = launch(&tally, &event).unwrap().unwrap();
    let expected = json!({
        "workflowRef": {"name": "main"},
        "input": {"next": 8},
        "commitStatus": {"connection": "hub", "forge": "GitHub", "repository": "a/b", "commit": commit},
        "cause": {"trigger": "t", "event": "push", "time": event.time, "sender": "ann", "repository": "a/b", "commit": commit},
    });
    assert_eq!((json!(run.spec), json!(run.metadata)), (expected, json!({"name": name})));

    let name_of = |subject, event: &OutsideEvent| consider(&subject, &tally.trigger, event).unwrap().unwrap().name;
    assert_eq!(
        name_of(
            Reference::Workflow("main".into()),
            &OutsideEvent { time: at("2031-01-01T00:00:00Z"), ..event.clone() }
        ),
        name
    );
    assert_ne!(name_of(Reference::Role("main".into()), &event), name);
    assert_ne!(name_of(Reference::Workflow("main".into()), &OutsideEvent { id: "2".into(), ..event.clone() }), name);
    let long = name_of(Reference::Workflow(format!("{}.b", "a".repeat(49))), &event);
    assert!(long.len() <= 63 && remit_engine::check_object_name(&long).is_ok(), "{long}");
}

#[test]
fn an_input_that_would_not_fit_in_a_run_is_refused() {
    let event = stand_in(&json!({"type": "big", "data": "x".repeat(200_000)})).unwrap();
    let tally = tally("event: {types: [big]}, with: {a: event.data, b: event.data + event.data}");
    assert_eq!(launch(&tally, &event).unwrap_err().message, "with: is larger than 512 KiB");
}

#[test]
fn overlap_and_the_hourly_limit_hold_runs_back() {
    // Each step is a key and a minute. No run ends.
    for (policy, steps, expected) in [
        ("overlap: Allow", &[(1, 0), (1, 0)][..], "starts starts"),
        ("overlap: Skip", &[(1, 0), (2, 0)], "starts Overlap"),
        ("overlap: Skip, key: event.data", &[(1, 0), (2, 0), (1, 0)], "starts starts Overlap"),
        ("overlap: Replace, key: event.data", &[(1, 0), (2, 0), (1, 0)], "starts starts replaces"),
        ("maxPerHour: 2", &[(1, 0), (1, 30), (1, 59), (1, 60)], "starts starts RateLimited starts"),
        ("overlap: Replace, maxPerHour: 1", &[(1, 0), (1, 1), (1, 61)], "starts RateLimited replaces"),
    ] {
        let mut tally = tally(&format!("event: {{types: [e]}}, {policy}"));
        let outcomes = steps.iter().enumerate().map(|(id, (key, minute))| {
            let now = at("2030-01-01T00:00:00Z") + SignedDuration::from_mins(*minute);
            let launch =
                launch(&tally, &event(&format!("type: e, id: '{id}', data: {key}, time: '{now}'"))).unwrap().unwrap();
            if let Err(miss) = tally.clear(&launch) {
                return miss.reason.to_string();
            }
            let (replaced, noted) = (tally.started(&launch), tally.status.clone());
            assert_eq!((tally.started(&launch), &tally.status), (None, &noted));
            replaced.map_or("starts", |_| "replaces").to_owned()
        });
        assert_eq!(outcomes.collect::<Vec<_>>().join(" "), expected, "{policy}");
    }
}

#[test]
fn an_event_that_was_overtaken_does_not_replace_the_later_ones_run() {
    let mut tally = tally("event: {types: [e]}, overlap: Replace");
    let [earlier, later] = [1, 2].map(|it| {
        launch(&tally, &event(&format!("type: e, id: '{it}', time: '2030-01-01T00:00:0{it}Z'"))).unwrap().unwrap()
    });
    assert_eq!(tally.started(&later), None);
    let noted = tally.status.clone();
    assert_eq!(tally.clear(&earlier).unwrap_err().message, format!("{} is for a later event", later.name));
    // If its first try had got as far as a run, that is the one to cancel.
    assert_eq!((tally.started(&earlier), tally.status), (Some(earlier.name), noted));
}

#[test]
fn a_schedules_runs_do_not_overlap_unless_it_says_so() {
    let mut tally = tally("schedule: {cron: '@hourly'}");
    let outcomes = ["00", "01", "02"].map(|hour| {
        let now = at(&format!("2030-01-01T{hour}:00:00Z"));
        let due = tick(&mut tally, now)?;
        let launch = launch(&tally, &due).unwrap().unwrap();
        Some(tally.clear(&launch).map(|()| tally.started(&launch)).is_ok())
    });
    assert_eq!(outcomes, [None, Some(true), Some(false)]);
}

#[test]
fn a_schedule_for_every_minute_keeps_within_the_default_rate_however_late_each_look_is() {
    let mut tally = tally("schedule: {cron: '* * * * *'}, overlap: Allow");
    tick(&mut tally, at("2030-01-01T00:00:00Z"));
    for minute in 1..=130 {
        let now = at("2030-01-01T00:00:00Z") + SignedDuration::from_millis(minute * 60_000 + 1000 - minute);
        let due = tick(&mut tally, now).unwrap();
        let launch = launch(&tally, &due).unwrap().unwrap();
        assert_eq!((tally.clear(&launch), tally.started(&launch)), (Ok(()), None), "{minute}");
    }
}
