//! Only one of these waits for the clock. The others turn a schedule's status back, as if the time had passed.

use jiff::{Timestamp, tz::TimeZone};
use remit_api::{Phase, SkipCause, TriggerStatus};
use serde_json::json;

use super::{ENDLESS, Hook, runs, trigger};
use crate::support::{Outcome, Project, assert_has, eventually, operator};

fn yearly(project: &Project, more: &str) {
    project
        .workflow("yearly", &format!("{{triggers: [{{name: t, schedule: {{cron: '@yearly'}}, {more}}}], {ENDLESS}}}"));
}

/// kubectl reads a status before it patches it, which the operator never does.
fn with_adjustable_status(project: Project) -> Project {
    project.admin.kubectl("create role status --verb get --resource workflows/status").ok();
    project.admin.kubectl(&format!("create rolebinding status --role status --user {}", operator::USER)).ok();
    project.await_right(operator::USER, "get workflows --subresource status");
    project
}

fn new_year(years_ago: i16) -> Timestamp {
    format!("{}-01-01T00:00:00Z", Timestamp::now().to_zoned(TimeZone::UTC).year() - years_ago).parse().unwrap()
}

fn set_status(project: &Project, field: &str, value: &str, options: &str) -> Outcome {
    let patch = json!([{"op": "add", "path": format!("/status/triggers/0/{field}"), "value": value}]);
    let words = format!("patch workflow yearly --subresource status --type json -p {patch} {options}");
    project.admin.person(operator::USER, &[]).kubectl(&words)
}

fn turn_back(project: &Project, years: i16) {
    set_status(project, "schedule/through", &new_year(years).to_string(), "").ok();
}

fn caught_up(project: &Project) -> TriggerStatus {
    trigger(project, "workflow/yearly", |it| it.schedule.as_ref().is_some_and(|it| it.through >= new_year(0)))
}

fn skips(status: &TriggerStatus) -> Vec<(Timestamp, SkipCause)> {
    status.skips.iter().map(|skip| (skip.time, skip.reason)).collect()
}

#[test]
#[ignore = "needs the test cluster"]
fn a_schedule_fires_on_the_minute_in_a_zone_that_the_image_has_no_file_for() {
    let project = Project::new();
    project.workflow(
        "often",
        "
        triggers: [{name: t, schedule: {cron: '* * * * *', timeZone: Asia/Kathmandu}, with: {due: event.time}}]
        nodes: [{name: pause, delay: {duration: 1ms}}]
        outputs: {due: input.due}",
    );
    let name = trigger(&project, "workflow/often", |it| it.last_run.is_some()).last_run.unwrap();
    let status = project.find(&name).reaches(Phase::Succeeded);
    let due: Timestamp = serde_json::from_value(status.outputs()["due"].take()).unwrap();
    assert!(due.as_second() % 60 == 0 && Some(due) <= status.started_at, "{due}");
}

#[test]
#[ignore = "needs the test cluster"]
fn what_a_suspended_schedule_skips_is_recorded_and_resuming_starts_nothing() {
    let project = with_adjustable_status(Project::new());
    yearly(&project, "suspend: true");
    let revisions = || project.admin.get("workflow/yearly")["status"]["revisions"].take();
    eventually("a revision", || revisions().is_array());
    assert_eq!(caught_up(&project).schedule.unwrap().next, None);
    turn_back(&project, 2);
    caught_up(&project);

    yearly(&project, "maxPerHour: 1");
    let status = trigger(&project, "workflow/yearly", |it| it.schedule.as_ref().unwrap().next == Some(new_year(-1)));
    assert_eq!(skips(&status), [(new_year(1), SkipCause::Suspended), (new_year(0), SkipCause::Suspended)]);
    assert!(runs(&project).is_empty());
    project.admin.kubectl("wait workflow/yearly --for jsonpath={.status.observedGeneration}=2 --timeout 2m").ok();
    assert_eq!(revisions().as_array().unwrap().len(), 1);

    project.workflow("yearly", &format!("{{{ENDLESS}}}"));
    eventually("the status to go", || project.admin.get("workflow/yearly")["status"]["triggers"].is_null());
}

/// Refuses each status of the project's Workflows that names a run, until the policy is deleted.
fn lose_notes_of_runs(project: &Project) {
    let (name, uid) = (&project.namespace, project.admin.get(&format!("namespace/{}", project.namespace)));
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": name, "uid": uid["metadata"]["uid"]});
    let rule = json!({"apiGroups": ["remit.dev"], "apiVersions": ["*"], "resources": ["workflows/status"], "operations": ["UPDATE"]});
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}},
        "validations": [{"expression": "object.status.?triggers.orValue([]).all(it, !has(it.lastRun))"}],
    });
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        let (version, metadata) =
            ("admissionregistration.k8s.io/v1", json!({"name": name, "ownerReferences": [owner]}));
        project.admin.create(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})).ok();
    }
    eventually("the policy to hold", || set_status(project, "lastRun", "any", "--dry-run=server").code != Some(0));
}

#[test]
#[ignore = "needs the test cluster"]
fn an_operator_that_dies_between_a_run_and_its_note_leaves_one_run_and_loses_no_event() {
    let project = with_adjustable_status(Project::alone());
    yearly(&project, "overlap: Allow");
    project.workflow("pushed", &format!("{{triggers: [{{name: t, event: {{types: [push]}}}}], {ENDLESS}}}"));
    let waiter = project.run("waiter", "{nodes: [{name: w, wait: {event: {types: [push]}}}]}");
    waiter.waits_for("an event push");
    caught_up(&project);
    lose_notes_of_runs(&project);

    turn_back(&project, 3);
    let push = json!({"ref": "refs/heads/main", "after": "abc"}).to_string();
    assert_has(&Hook::connect(&project).signed("push", &push, Hook::SECRET).ok(), &[r#""pending":true"#]);
    eventually("both runs", || runs(&project).len() == 3);
    let before = runs(&project);
    operator::crash(&project);
    project.admin.kubectl(&format!("delete validatingadmissionpolicybinding {}", project.namespace)).ok();

    let (yearly, pushed) = (caught_up(&project), trigger(&project, "workflow/pushed", |it| it.last_run.is_some()));
    assert_eq!(skips(&yearly), [(new_year(2), SkipCause::Missed), (new_year(1), SkipCause::Missed)]);
    assert_eq!(before, [pushed.last_run.unwrap(), waiter.name.clone(), yearly.last_run.unwrap()]);
    waiter.reaches(Phase::Succeeded);
    assert_eq!(runs(&project), before);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_definition_in_trouble_holds_up_no_other_and_only_it_meets_the_event_again() {
    let project = with_adjustable_status(Project::new());
    let (hook, triggers) = (Hook::connect(&project), "triggers: [{name: t, event: {types: [push]}}]");
    yearly(&project, "overlap: Allow");
    project.workflow("pushed", &format!("{{{triggers}, {ENDLESS}}}"));
    project.role("greeter", &format!("{{{triggers}, worker: {{type: command, command: [SHELL, 'true']}}}}"));
    caught_up(&project);
    lose_notes_of_runs(&project);

    let push = json!({"ref": "refs/heads/main", "after": "abc"});
    let deliver = || hook.signed("push", &push.to_string(), Hook::SECRET).ok();
    eventually("the role's run", || deliver().contains("greeter-"));
    let greeting = trigger(&project, "agentrole/greeter", |it| it.last_run.is_some()).last_run.unwrap();
    project.admin.kubectl(&format!("delete wfr {greeting}")).ok();
    project.admin.kubectl(&format!("delete validatingadmissionpolicybinding {}", project.namespace)).ok();

    let (_, answer) = hook.github("push", &push);
    let [pushed] = runs(&project).try_into().unwrap();
    assert_eq!(answer["events"][0]["runs"], json!([greeting, pushed]));
}
