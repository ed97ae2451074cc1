use remit_api::OutsideEvent;
use remit_engine::triggers::Delivery;
use serde_json::{Value, json};

use super::at;
use crate::sim::yaml;

fn deliver(headers: &[(&str, &str)], body: &str) -> Result<Vec<OutsideEvent>, String> {
    let (headers, time) = (headers.iter().copied().collect(), at("2030-01-01T00:00:00Z"));
    Delivery { connection: "forge", headers, body: body.as_bytes(), time }.events()
}

/// `fields` go over those of a public repository's payload, whose sender is `dev`.
fn from_forge(header: (&str, &str), fields: &str) -> Vec<OutsideEvent> {
    let mut payload: Value = yaml(
        "{sender: {login: dev, type: User}, repository: {full_name: a/b, clone_url: git, default_branch: main},
          user: {username: dev}, project: {path_with_namespace: a/b, git_http_url: git, default_branch: main, visibility_level: 20}}",
    );
    payload.as_object_mut().unwrap().extend(yaml::<serde_json::Map<String, Value>>(&format!("{{{fields}}}")));
    deliver(&[header], &payload.to_string()).unwrap()
}

fn github(event: &str, fields: &str) -> Vec<OutsideEvent> {
    from_forge(("x-github-event", event), fields)
}

fn gitlab(kind: &str, fields: &str) -> Vec<OutsideEvent> {
    from_forge(("x-gitlab-event", "Hook"), &format!("object_kind: {kind}, {fields}"))
}

/// Their types, with a `?` after each that is not known to be a member's.
fn kinds(events: &[OutsideEvent]) -> String {
    events.iter().map(|it| format!("{}{}", it.kind, if it.member { "" } else { "?" })).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_githubs_issues_and_pull_requests_mean_and_whom_they_show_to_be_members() {
    let by = |login: &str, standing: &str| format!("user: {{login: {login}}}, author_association: {standing}");
    let (member, outsider, other) = (by("dev", "COLLABORATOR"), by("dev", "CONTRIBUTOR"), by("eve", "NONE"));
    let (own, fork) = ("head: {repo: {full_name: a/b}}", "head: {repo: {full_name: eve/b}}");
    let (label, push) = ("action: labeled, label: {name: bug}", "action: synchronize");
    for (event, fields, expected) in [
        ("issues", format!("action: opened, issue: {{{member}}}"), "issue.opened"),
        ("issues", format!("action: opened, issue: {{{outsider}}}"), "issue.opened?"),
        ("issues", "action: opened, repository: {private: true}".into(), "issue.opened"),
        ("issues", "action: opened, repository: {private: true, visibility: internal}".into(), "issue.opened?"),
        ("issues", format!("action: edited, issue: {{{member}}}"), ""),
        ("issues", format!("{label}, issue: {{{other}}}"), "issue.labeled"),
        ("issues", format!("{label}, issue: {{{outsider}}}"), "issue.labeled?"),
        ("issues", format!("{label}, issue: {{{other}}}, sender: {{login: bot, type: Bot}}"), "issue.labeled?"),
        (
            "issues",
            format!("action: labeled, label: {{name: ready-for-agent}}, issue: {{{member}}}"),
            "issue.ready-for-agent issue.labeled",
        ),
        ("pull_request", format!("action: opened, pull_request: {{{member}, {fork}}}"), "pull_request.opened"),
        ("pull_request", format!("action: opened, pull_request: {{{outsider}, {own}}}"), "pull_request.opened?"),
        ("pull_request", format!("{push}, pull_request: {{{other}, {own}}}"), "pull_request.synchronize?"),
        (
            "pull_request",
            format!("{push}, pull_request: {{{member}, {own}}}, sender: {{login: ann}}"),
            "pull_request.synchronize",
        ),
        ("pull_request", format!("{push}, pull_request: {{{outsider}, {fork}}}"), "pull_request.synchronize?"),
        (
            "pull_request",
            format!("{push}, pull_request: {{{outsider}, head: {{repo: null}}}}"),
            "pull_request.synchronize?",
        ),
        ("pull_request", format!("{push}, pull_request: {{{member}, {fork}}}"), "pull_request.synchronize"),
        (
            "pull_request",
            format!("{push}, pull_request: {{{member}, {fork}}}, sender: {{login: eve}}"),
            "pull_request.synchronize?",
        ),
        ("pull_request", format!("action: edited, pull_request: {{mergeable: false, {member}}}"), "conflict.detected"),
        ("pull_request", format!("action: edited, pull_request: {{mergeable: false, {own}}}"), "conflict.detected?"),
        ("pull_request", format!("action: closed, pull_request: {{mergeable: false, state: closed, {own}}}"), ""),
        (
            "pull_request",
            format!("action: dequeued, reason: MERGE_CONFLICT, pull_request: {{{fork}}}"),
            "conflict.detected?",
        ),
        (
            "issue_comment",
            format!("action: created, comment: {{body: /remit go, {member}}}, issue: {{{other}}}"),
            "request",
        ),
        (
            "issue_comment",
            format!("action: created, comment: {{body: /remit go, {other}}}, issue: {{{member}}}"),
            "request?",
        ),
        ("issue_comment", format!("action: created, comment: {{body: '> /remit go', {member}}}"), ""),
        ("issue_comment", format!("action: created, comment: {{body: /remitted go, {member}}}"), ""),
    ] {
        assert_eq!(kinds(&github(event, &fields)), expected, "{event} {fields}");
    }
}

#[test]
fn what_githubs_checks_pushes_and_releases_mean() {
    let run = |conclusion: &str, event: &str, head: &str| {
        format!(
            "action: completed, workflow_run: {{conclusion: {conclusion}, event: {event}, head_repository: {{full_name: {head}}}}}"
        )
    };
    for (event, fields, expected) in [
        ("workflow_run", run("failure", "push", "a/b"), "ci.failed"),
        ("workflow_run", run("success", "pull_request", "eve/b"), "ci.passed?"),
        ("workflow_run", run("timed_out", "issue_comment", "a/b"), "ci.failed?"),
        ("workflow_run", run("cancelled", "push", "a/b"), ""),
        ("check_suite", "action: completed, check_suite: {conclusion: failure, head_branch: main}".into(), "ci.failed"),
        (
            "check_suite",
            "action: completed, check_suite: {conclusion: failure, head_branch: null}".into(),
            "ci.failed?",
        ),
        (
            "check_suite",
            "action: completed, check_suite: {conclusion: failure, app: {slug: github-actions}}".into(),
            "",
        ),
        ("status", "state: error, context: jenkins, branches: [{name: main}]".into(), "ci.failed"),
        ("status", "state: failure, context: jenkins, branches: []".into(), "ci.failed?"),
        ("status", "state: failure, context: remit/review, branches: [{name: main}]".into(), ""),
        ("push", "ref: refs/heads/main, before: a, after: b".into(), "push"),
        ("push", "ref: refs/heads/main, before: a, after: '0000'".into(), ""),
        ("push", "ref: refs/tags/v1, before: '0000', after: b".into(), "release.cut"),
        ("push", "ref: refs/tags/v1, before: a, after: b".into(), ""),
        ("deployment_status", "deployment_status: {state: success}".into(), "zone.promoted"),
        (
            "deployment_status",
            "deployment_status: {state: success}, workflow_run: {event: push}".into(),
            "zone.promoted",
        ),
        (
            "deployment_status",
            "deployment_status: {state: success}, workflow_run: {event: pull_request}".into(),
            "zone.promoted?",
        ),
        ("deployment_status", "deployment_status: {state: pending}".into(), ""),
        ("release", "action: published, release: {prerelease: true}".into(), "release.candidate"),
        ("release", "action: published, release: {prerelease: false}".into(), ""),
        ("release", "action: released, release: {prerelease: false}".into(), "release.published"),
        ("ping", "zen: Hello.".into(), ""),
    ] {
        assert_eq!(kinds(&github(event, &fields)), expected, "{event} {fields}");
    }
}

#[test]
fn what_gitlabs_payloads_mean_and_whom_they_show_to_be_members() {
    let (own, fork) =
        [1, 2].map(|id| format!("source_branch: fix, source_project_id: {id}, target_project_id: 1")).into();
    let (private, comment) = ("project: {visibility_level: 0}", "issue: {}, object_attributes: {note: /remit go");
    for (kind, fields, expected) in [
        ("issue", "object_attributes: {action: open}".to_owned(), "issue.opened?"),
        ("issue", format!("object_attributes: {{action: open}}, {private}"), "issue.opened"),
        (
            "issue",
            format!(
                "object_attributes: {{action: open, labels: [{{title: a}}]}}, {private}, user: {{username: support-bot}}"
            ),
            "issue.opened? issue.labeled?",
        ),
        (
            "issue",
            "changes: {labels: {previous: [{title: a}], current: [{title: a}, {title: b}, {title: ready-for-agent}]}}"
                .into(),
            "issue.ready-for-agent issue.labeled issue.labeled",
        ),
        ("issue", "object_attributes: {action: update, labels: [{title: ready-for-agent}]}".into(), ""),
        ("merge_request", format!("object_attributes: {{action: open, {own}}}"), "pull_request.opened"),
        ("merge_request", format!("object_attributes: {{action: open, {fork}}}"), "pull_request.opened?"),
        ("merge_request", format!("object_attributes: {{action: update, {own}}}"), ""),
        (
            "merge_request",
            format!(
                "object_attributes: {{action: update, oldrev: a, state: opened, detailed_merge_status: conflict, {own}}}"
            ),
            "pull_request.synchronize conflict.detected",
        ),
        ("note", format!("{comment}}}"), "request?"),
        ("note", format!("{comment}}}, {private}"), "request"),
        ("note", format!("{comment}, action: update}}, {private}"), ""),
        ("pipeline", "object_attributes: {status: failed}, merge_request: null".into(), "ci.failed"),
        ("pipeline", format!("object_attributes: {{status: success}}, merge_request: {{{fork}}}"), "ci.passed?"),
        ("pipeline", "object_attributes: {status: running}".into(), ""),
        ("pipeline", "object_attributes: {status: failed, source: external}".into(), ""),
        ("push", "ref: refs/heads/main, before: a, after: b".into(), "push"),
        ("tag_push", "ref: refs/tags/v1, before: '0000', after: b".into(), "release.cut"),
        ("deployment", "status: success".into(), "zone.promoted"),
        ("deployment", "status: running".into(), ""),
        ("release", "action: create, tag: my-app-v1.2.0-rc.1".into(), "release.candidate"),
        ("release", "action: create, tag: my-app-v1.2.0+build-7".into(), "release.published"),
        ("release", "action: update, tag: v1".into(), ""),
    ] {
        assert_eq!(kinds(&gitlab(kind, &fields)), expected, "{kind} {fields}");
    }
}

#[test]
fn both_forges_give_the_same_data() {
    let hub = github(
        "pull_request",
        "action: opened, pull_request: {number: 7, title: T, body: B, html_url: U, labels: [{name: L}],
           head: {sha: abc, ref: fix, repo: {full_name: eve/b}}, base: {ref: main}}",
    );
    let lab = gitlab(
        "merge_request",
        "object_attributes: {action: open, iid: 7, title: T, description: B, url: U, labels: [{title: L}],
           last_commit: {id: abc}, source_branch: fix, target_branch: main, source_project_id: 2, target_project_id: 1}",
    );
    let expected: Value = yaml(
        "{repository: a/b, cloneUrl: git, defaultBranch: main, commit: abc, branch: fix, baseBranch: main, fork: true,
          number: 7, title: T, body: B, url: U, labels: [L], label: '', name: '', trigger: '', text: ''}",
    );
    for event in [&hub[0], &lab[0]] {
        assert_eq!((&event.data, &*event.sender), (&expected, "dev"));
    }
    let request =
        &github("issue_comment", r#"action: created, comment: {body: " /remit  audit\r\nthe logs\n"}"#)[0].data;
    assert_eq!([&request["trigger"], &request["text"]], ["audit", "the logs"]);
    assert_eq!(github("push", "ref: refs/tags/v1, after: tag, head_commit: {id: abc}")[0].data["commit"], "abc");
    assert_eq!(
        gitlab("deployment", "status: success, commit_url: 'https://a/b/-/commit/abc'")[0].data["commit"],
        "abc"
    );
}

#[test]
fn a_delivery_is_known_by_its_body_and_a_conflict_by_its_commit() {
    let id =
        |more: (&str, &str), body: &str| deliver(&[("x-github-event", "issues"), more], body).unwrap().remove(0).id;
    let body = r#"{"action":"opened"}"#;
    assert_eq!(id(("x-github-delivery", "1"), body), id(("x-github-delivery", "2"), body));
    let form = ("content-type", "application/x-www-form-urlencoded");
    assert_ne!(id(form, "payload=%7B%22action%22%3A+%22opened%22%7D"), id(form, body));

    let conflict = |action: &str, commit: &str| {
        github(
            "pull_request",
            &format!("action: {action}, pull_request: {{mergeable: false, head: {{sha: {commit}}}}}"),
        )
        .remove(0)
        .id
    };
    assert_eq!(conflict("edited", "a"), conflict("assigned", "a"));
    assert_ne!(conflict("edited", "a"), conflict("edited", "b"));
}

#[test]
fn a_pipeline_that_ends_again_for_a_runs_own_status_is_no_news() {
    let id = |pipeline: u8, duration: u8, jobs: &str| {
        let fields =
            format!("object_attributes: {{id: {pipeline}, status: failed, duration: {duration}}}, builds: {jobs}");
        gitlab("pipeline", &fields).remove(0).id
    };
    let first = id(1, 10, "[{id: 1}, {id: 2}]");
    assert_eq!(first, id(1, 99, "[{id: 2}, {id: 1}]"));
    for (pipeline, jobs) in
        [(2, "[{id: 1}, {id: 2}]"), (1, "[{id: 1}, {id: 3}]"), (1, "[{id: 1}, {id: 2, finished_at: now}]")]
    {
        assert_ne!(first, id(pipeline, 10, jobs), "{pipeline} {jobs}");
    }
}

#[test]
fn a_payload_of_any_shape_is_read_without_a_panic() {
    for body in ["null", "[]", "7", r#"{"action": "opened", "issue": [1], "sender": 7, "repository": "x"}"#] {
        for event in ["issues", "pull_request", "push", "status"] {
            assert!(deliver(&[("x-github-event", event)], body).unwrap().iter().all(|event| !event.member));
        }
        assert_eq!(deliver(&[("x-gitlab-event", "Hook")], body), Ok(Vec::new()));
    }
    assert!(deliver(&[("x-gitlab-event", "Hook")], &"[".repeat(100_000)).unwrap_err().contains("not JSON"));
}

#[test]
fn a_cloud_event_is_the_same_in_either_mode() {
    let binary = |media: &str, body: &str| {
        let (kind, source) = (("ce-type", "com.example.up"), ("ce-source", r#""/c\af%C3%A9""#));
        deliver(&[("content-type", media), ("ce-specversion", "1.0"), ("ce-id", "1"), kind, source], body)
    };
    let structured = |more: Value| {
        let mut envelope = json!({"specversion": "1.0", "id": "1", "type": "com.example.up", "source": "/café"});
        envelope.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        deliver(&[("content-type", "Application/CloudEvents+JSON; charset=utf-8")], &envelope.to_string())
    };
    let event = binary("application/json", r#"{"a":1}"#).unwrap();
    assert_eq!((&event[0].data, &*event[0].sender, event[0].member), (&json!({"a": 1}), "/café", true));
    assert_eq!(structured(json!({"data": {"a": 1}})).unwrap(), event);
    assert_eq!(structured(json!({"data_base64": "eyJhIjoxfQ==", "datacontenttype": "text/json"})).unwrap(), event);
    assert_eq!(binary("text/plain", "up").unwrap()[0].data, "up");
    assert_ne!(structured(json!({"source": "/other"})).unwrap()[0].id, event[0].id);
    assert_eq!(structured(json!({"type": "ci.failed"})).unwrap()[0].data["labels"], json!([]));

    for (refused, cause) in [
        (structured(json!({"id": ""})), "has no readable id"),
        (structured(json!({"specversion": "0.3"})), "specversion is not 1.0"),
        (structured(json!({"type": "a b"})), "is not an event's type"),
        (structured(json!({"type": "push", "data": 1})), "the data of push is a number, not a map"),
        (structured(json!({"data": "x".repeat(256 << 10)})), "larger than 256 KiB"),
        (binary("application/json", &format!("{}{}", "[".repeat(65), "]".repeat(65))), "more than 64 levels"),
        (binary("application/json", "{"), "the data is not JSON"),
        (binary("application/cloudevents-batch+json", "[]"), "send one event"),
        (deliver(&[], "{}"), "has no readable specversion"),
    ] {
        assert!(refused.as_ref().is_err_and(|error| error.contains(cause)), "{cause}: {refused:?}");
    }
}
