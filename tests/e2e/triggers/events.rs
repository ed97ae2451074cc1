use remit_api::{Phase, SkipCause};
use serde_json::{Value, json};

use super::{ENDLESS, Hook, runs, settled, trigger};
use crate::{
    notifications::{COMMIT, Inbox},
    support::{Project, assert_has, eventually, operator},
};

fn opened(number: u32, association: &str) -> Value {
    json!({
        "action": "opened",
        "issue": {"number": number, "title": "$(It) \"breaks\"", "author_association": association},
        "sender": {"login": "dev"},
        "repository": {"full_name": "acme/shop"},
    })
}

#[track_caller]
fn only_run(answer: &Value) -> &str {
    assert_eq!(answer["events"][0]["runs"].as_array().map(Vec::len), Some(1), "{answer}");
    answer["events"][0]["runs"][0].as_str().unwrap()
}

#[test]
#[ignore = "needs the test cluster"]
fn a_members_signed_issue_starts_one_run_that_no_gitops_tool_tracks() {
    let project = Project::new();
    let (hook, admin) = (Hook::connect(&project), &project.admin);
    project.witness.hold("work");
    project.workflow(
        "triage",
        "
        triggers: [{name: issues, event: {types: [issue.opened], repository: acme/shop}, with: {title: event.data.title}}]
        nodes: [{name: work, task: {command: [SHELL, visit work]}}]
        outputs: {title: input.title}",
    );
    admin.kubectl("label workflow triage app.kubernetes.io/instance=shop kustomize.toolkit.fluxcd.io/name=shop").ok();
    admin.kubectl("annotate workflow triage argocd.argoproj.io/tracking-id=shop").ok();

    let issue = opened(1, "MEMBER");
    hook.signed("issues", &issue.to_string(), "a guess").refused(401, "signature");
    hook.signed("issues", "{", Hook::SECRET).refused(400, "not JSON");
    assert_eq!(hook.github("ping", &json!({"zen": "Hello."})).1, json!({"events": []}));
    assert_has(&hook.github("issues", &opened(2, "NONE")).1.to_string(), &["issues of Workflow triage: NotAMember"]);
    assert!(runs(&project).is_empty());

    let run = project.find(only_run(&hook.github("issues", &issue).1));
    let stored = admin.get(&format!("wfr/{}", run.name));
    for part in ["labels", "annotations", "ownerReferences"] {
        assert_eq!(stored["metadata"][part], Value::Null, "{part}");
    }
    let cause = &stored["spec"]["cause"];
    assert_eq!([&cause["trigger"], &cause["sender"], &cause["repository"]], ["issues", "dev", "acme/shop"]);
    let pod = run.pod(1)["metadata"].take();
    let marks = json!([pod["labels"], pod["annotations"]]).to_string();
    assert!(!marks.contains("shop"), "{marks}");
    project.witness.release("work");
    assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"title": "$(It) \"breaks\""}));

    admin.kubectl(&format!("delete wfr {}", run.name)).ok();
    let (_, again) = hook.github("issues", &issue);
    assert_eq!((only_run(&again), &again["events"][0]["repeated"]), (&*run.name, &json!(true)));
    assert!(runs(&project).is_empty());
    let status = trigger(&project, "workflow/triage", |_| true);
    assert_eq!((status.last_run, status.skips[0].reason), (Some(run.name), SkipCause::NotAMember));
}

#[test]
#[ignore = "needs the test cluster"]
fn a_new_push_replaces_its_merge_requests_run_within_the_limits() {
    let project = Project::new();
    let hook = Hook::connect(&project);
    let review = "{name: review, change: {}, overlap: Replace, key: event.data.number, maxPerHour: 3}";
    project.workflow("review", &format!("{{triggers: [{review}], {ENDLESS}}}"));
    let token = format!("X-Gitlab-Token: {}", Hook::SECRET);
    let gitlab = |payload: &Value| hook.post(&["X-Gitlab-Event: Hook", &token], "", &payload.to_string());
    let push = |number: u32, commit: &str| {
        let request = json!({
            "action": "update", "oldrev": "0", "iid": number, "last_commit": {"id": commit},
            "source_branch": "fix", "source_project_id": 1, "target_project_id": 1,
        });
        settled(|| gitlab(&json!({"object_kind": "merge_request", "object_attributes": request})))
    };

    let [first, other, second] = [(1, "a"), (2, "b"), (1, "c")].map(|(number, commit)| push(number, commit));
    project.find(only_run(&first)).reaches(Phase::Cancelled);
    assert_has(&push(1, "d").to_string(), &["RateLimited: it has started 3 since"]);
    for (answer, commit) in [(other, "b"), (second, "c")] {
        let spec = project.admin.get(&format!("wfr/{}", only_run(&answer)))["spec"].take();
        assert_eq!((&spec["cancel"], &spec["cause"]["commit"]), (&Value::Null, &json!(commit)));
    }

    gitlab(&json!("x".repeat(4 << 20))).refused(413, "larger than 4 MiB");
    let labels: Vec<_> = (0..20).map(|number| json!({"title": number.to_string()})).collect();
    let labelled = json!({"object_kind": "issue", "changes": {"labels": {"current": labels}}});
    eventually("the rate to be passed", || (0..5).any(|_| gitlab(&labelled).status == 429));
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pull_requests_run_shows_on_its_commit() {
    let project = Project::new();
    let (inbox, hook) = (Inbox::connect(&project, &[("forge", &[])]), Hook::at(&project, "service/remit"));
    project.workflow("review", &format!("{{triggers: [{{name: t, change: {{}}, commitStatus: {{}}}}], {ENDLESS}}}"));
    let opened = json!({
        "action": "opened",
        "pull_request": {"author_association": "MEMBER", "head": {"sha": COMMIT}},
        "repository": {"full_name": "acme/shop"},
    });
    let answer = settled(|| hook.signed("pull_request", &opened.to_string(), "forge-secret"));
    inbox.exactly::<1>("forge");
    project.find(only_run(&answer)).cancel();
    let posts = inbox.exactly::<2>("forge");
    assert_eq!(posts.each_ref().map(|post| post.json["state"].clone()), ["pending", "error"]);
    assert_eq!(posts[1].path, format!("/forge/repos/acme/shop/statuses/{COMMIT}"));
}

#[test]
#[ignore = "needs the test cluster"]
fn events_end_waits_whether_they_come_early_or_late_and_only_from_those_who_may() {
    let project = Project::new();
    let hook = Hook::connect(&project);
    let (ann, val) = (project.member("ann", "editor", &[]), project.member("val", "viewer", &[]));
    let checked = |commit: &str, url: &str| json!({"commit": commit, "url": url});
    hook.cloud_event("ci.passed", &checked("abc", "before the run"));
    let run = project.run(
        "release",
        "
        nodes:
          - {name: build, wait: {event: {types: [com.example.built]}}}
          - name: ci
            wait: {event: {types: [ci.passed, ci.failed], when: event.data.commit == nodes.build.outputs.event.data.commit}}
        outputs: {by: nodes.build.outputs.event.sender, type: nodes.ci.outputs.event.type, url: nodes.ci.outputs.event.data.url}",
    );
    run.waits_for("an event com.example.built");
    hook.cloud_event("ci.passed", &checked("other", "another commit"));
    let early =
        json!({"specversion": "1.0", "id": "1", "source": "/ci", "type": "ci.failed", "data": checked("abc", "early")});
    let structured = |bearer| hook.post(&["Content-Type: application/cloudevents+json"], bearer, &early.to_string());
    structured("a guess").refused(401, "token");
    settled(|| structured(Hook::SECRET));

    let built = ["emit", "com.example.built", "--data", r#"{"commit": "abc"}"#];
    val.remit(&built).exits(2).refused(&["val may not create workflows/events"]);
    ann.remit(&built).ok();
    assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"by": "ann", "type": "ci.failed", "url": "early"}));
}

#[test]
#[ignore = "needs the test cluster"]
fn a_request_runs_a_role_once_for_each_id() {
    let project = Project::new();
    project.role(
        "auditor",
        "
        inputs: [{name: topic}]
        worker: {type: command, command: [SHELL, visit audit]}
        triggers: [{name: audit, request: {}, with: {topic: event.data.text}}]",
    );
    let request = ["emit", "request", "--id", "7", "--data", r#"{"trigger": "audit", "text": "logs"}"#];
    let mut name = String::new();
    eventually("the run's name", || {
        name = project.admin.remit(&request).ok().trim().to_owned();
        !name.is_empty()
    });
    project.find(&name).reaches(Phase::Succeeded);
    assert_eq!(project.admin.get(&format!("wfr/{name}"))["spec"]["input"], json!({"topic": "logs"}));
    assert_has(&project.admin.remit(&request).exits(0).stderr, &["had come before"]);
    assert_eq!(runs(&project), [name]);
    assert_eq!(project.witness.visits(), ["audit"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_trigger_does_only_what_its_author_may_and_the_operator_only_what_a_trigger_does() {
    let project = Project::new();
    let (admin, ann) = (&project.admin, project.admin.person("ann", &[]));
    let allow = |resource: &str, verbs: &str| {
        admin.kubectl(&format!("create role {resource} --verb {verbs} --resource {resource}")).ok();
        admin.kubectl(&format!("create rolebinding {resource} --role {resource} --user ann")).ok();
        project.await_right("ann", &format!("create {resource}"));
    };
    let with = |trigger: &str| project.manifest("Workflow", "w", &format!("{{triggers: [{trigger}], {ENDLESS}}}"));
    allow("workflows", "get,create,patch");
    ann.apply(&with("")).ok();
    ann.apply(&with("{name: t, change: {}}")).refused(&["spec.triggers: ann may not create workflowruns"]);
    allow("workflowruns", "create");
    ann.apply(&with("{name: t, change: {}}")).ok();
    ann.apply(&with("{name: t, change: {}, overlap: Replace}")).refused(&["ann may not patch workflowruns"]);
    admin
        .apply(&with("{name: t, schedule: {cron: '0 0 30 2 *'}}"))
        .refused(&["spec.triggers[0].schedule.cron: is never due"]);

    let operator = admin.person(operator::USER, &[]);
    operator
        .apply(&project.manifest("WorkflowRun", "own", "{workflowRef: {name: w}}"))
        .refused(&["only a trigger's run"]);
    project.start("theirs", "w", &json!({}));
    operator
        .kubectl(r#"patch wfr theirs --type merge -p {"spec":{"cancel":true}}"#)
        .refused(&["that a trigger started"]);
    project.secret("other", "key", "value");
    operator.kubectl("get secret other").refused(&["cannot get"]);
}
