//! GitLab's webhooks.
//!
//! No payload gives anyone's role, so all follows from what only a member can do.

use serde_json::{Value, json};

use super::{Facts, Happening, is_same, labels, prose, word};

const PRIVATE: u64 = 0;

/// The sender, and what has happened.
pub(super) fn read(payload: &Value) -> (String, Vec<Happening>) {
    let (project, subject) = (&payload["project"], &payload["object_attributes"]);
    let facts = Facts {
        repository: word(&project["path_with_namespace"]),
        clone_url: word(&project["git_http_url"]),
        default_branch: word(&project["default_branch"]),
        ..Facts::default()
    };
    let mut happenings = match payload["object_kind"].as_str().unwrap_or_default() {
        "issue" => issue(subject, &payload["changes"]["labels"], facts),
        "merge_request" => merge_request(subject, facts),
        "note" => Vec::from_iter(note(payload, facts)),
        "push" | "tag_push" => Vec::from_iter(Happening::of_push(payload, word(&payload["checkout_sha"]), facts)),
        "pipeline" => Vec::from_iter(pipeline(subject, &payload["merge_request"], facts)),
        "deployment" if payload["status"] == "success" => vec![deployment(payload, facts)],
        "release" if payload["action"] == "create" => vec![release(payload, facts)],
        _ => Vec::new(),
    };
    let sender = word(payload.get("user_username").unwrap_or(&payload["user"]["username"]));
    // Service Desk files anyone's mail under this name, in a private project too.
    let is_mail = sender.replace('_', "-").starts_with("support-bot");
    for happening in &mut happenings {
        happening.member = !is_mail && (happening.member || project["visibility_level"] == PRIVATE);
    }
    (sender, happenings)
}

fn about(subject: &Value, project: Facts) -> Facts {
    Facts {
        number: subject["iid"].as_u64().unwrap_or_default(),
        title: word(&subject["title"]),
        body: prose(&subject["description"]),
        url: word(&subject["url"]),
        labels: labels(&subject["labels"], "title"),
        commit: word(&subject["last_commit"]["id"]),
        branch: word(&subject["source_branch"]),
        base_branch: word(&subject["target_branch"]),
        fork: subject.get("source_branch").is_some()
            && !is_same(&subject["source_project_id"], &subject["target_project_id"]),
        ..project
    }
}

fn issue(issue: &Value, change: &Value, project: Facts) -> Vec<Happening> {
    let (facts, is_new) = (about(issue, project), issue["action"] == "open");
    let (now, before) = (labels(&change["current"], "title"), labels(&change["previous"], "title"));
    let added = if is_new { &facts.labels } else { &now }.iter().filter(|label| !before.contains(label));
    // An outsider's labels are dropped, even from a template.
    let labeled = added.flat_map(|label| Happening::of_label(label, true, &facts));
    let opened = is_new.then(|| Happening::new("issue.opened", false, facts.clone()));
    let mut happenings: Vec<_> = opened.into_iter().chain(labeled).collect();
    // If there are too many, plain labels are what is left out.
    happenings.sort_by_key(|happening| happening.kind == "issue.labeled");
    happenings
}

fn merge_request(request: &Value, project: Facts) -> Vec<Happening> {
    let facts = about(request, project);
    let change = match request["action"].as_str() {
        Some("open") => Some("pull_request.opened"),
        Some("update") if request["oldrev"].is_string() => Some("pull_request.synchronize"),
        _ => None,
    };
    let conflicts = request["state"] == "opened" && request["detailed_merge_status"] == "conflict";
    let kinds = change.into_iter().chain(conflicts.then_some("conflict.detected"));
    kinds.map(|kind| Happening::new(kind, !facts.fork, facts.clone())).collect()
}

fn note(payload: &Value, project: Facts) -> Option<Happening> {
    let note =
        Some(&payload["object_attributes"]).filter(|note| note["action"] != "update" && note["system"] != true)?;
    let subject = payload.get("merge_request").or(payload.get("issue"))?;
    Happening::of_comment(&note["note"], false, about(subject, project))
}

fn pipeline(pipeline: &Value, request: &Value, project: Facts) -> Option<Happening> {
    // The first is made of commit statuses, a run's own among them. The second is part of another pipeline.
    if matches!(pipeline["source"].as_str(), Some("external" | "parent_pipeline")) {
        return None;
    }
    let facts = Facts {
        commit: word(&pipeline["sha"]),
        branch: word(&pipeline["ref"]),
        name: word(&pipeline["name"]),
        url: word(&pipeline["url"]),
        ..about(request, project)
    };
    Happening::of_check(&pipeline["status"], !facts.fork, facts)
}

/// A pipeline and its jobs. A run's commit status joins the commit's latest pipeline, which then ends a second time with
/// the same jobs, and that must not start the next run. A job that is retried has a new id, and one that is played an end.
pub(super) fn round_of(payload: &Value) -> Value {
    let jobs = payload["builds"].as_array().into_iter().flatten();
    let mut jobs: Vec<_> = jobs.map(|job| (job["id"].as_u64(), job["finished_at"].as_str())).collect();
    jobs.sort_unstable();
    json!([payload["object_attributes"]["id"], jobs])
}

fn deployment(payload: &Value, project: Facts) -> Happening {
    // The payload has the full id only as the end of this.
    let commit = word(&payload["commit_url"]).rsplit('/').next().unwrap_or_default().to_owned();
    let (name, url) = (word(&payload["environment"]), word(&payload["environment_external_url"]));
    Happening::new("zone.promoted", true, Facts { commit, url, name, ..project })
}

/// GitLab has no pre-releases, so the tag tells, as Semantic Versioning has it: `v1.2.0-rc.1`.
fn release(payload: &Value, project: Facts) -> Happening {
    let name = word(&payload["tag"]);
    let version = name.split('+').next().unwrap_or_default();
    let is_candidate = version.match_indices('-').any(|(dash, _)| {
        let last = version[..dash].rsplit_once('.').map(|(_, last)| last);
        last.is_some_and(|last| last.parse::<u64>().is_ok())
    });
    let (title, commit) = (word(&payload["name"]), word(&payload["commit"]["id"]));
    Happening::of_release(is_candidate, Facts { commit, title, name, ..about(payload, project) })
}
