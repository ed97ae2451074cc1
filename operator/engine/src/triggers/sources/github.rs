//! GitHub's webhooks.
//!
//! A payload gives the standing of an issue's or a comment's author, and never that of its sender. The rest follows
//! from what only a member can do.

use serde_json::Value;

use super::{Facts, Happening, is_same, labels, prose, word};

/// What starts a workflow of GitHub Actions at a member's doing, unless the commit is a fork's.
const MEMBERS_OCCASIONS: [&str; 6] =
    ["push", "pull_request", "merge_group", "release", "schedule", "workflow_dispatch"];

/// The sender, and what has happened.
pub(super) fn read(event: &str, payload: &Value) -> (String, Vec<Happening>) {
    let repository = &payload["repository"];
    let facts = Facts {
        repository: word(&repository["full_name"]),
        clone_url: word(&repository["clone_url"]),
        default_branch: word(&repository["default_branch"]),
        ..Facts::default()
    };
    let mut happenings = match (event, payload["action"].as_str().unwrap_or_default()) {
        ("issues", action) => issue(action, payload, facts),
        ("pull_request", action) => pull_request(action, payload, facts),
        ("issue_comment", "created") => Vec::from_iter(comment(payload, facts)),
        ("push", _) => Vec::from_iter(Happening::of_push(payload, pushed_commit(payload), facts)),
        ("workflow_run", "completed") => Vec::from_iter(workflow_run(&payload["workflow_run"], repository, facts)),
        ("check_suite", "completed") => Vec::from_iter(check_suite(&payload["check_suite"], facts)),
        ("status", _) => Vec::from_iter(status(payload, facts)),
        ("deployment_status", _) => Vec::from_iter(deployment(payload, facts)),
        // A full release sends both, and a pre-release that becomes one only the second.
        ("release", "published") if payload["release"]["prerelease"] == true => vec![release(true, payload, facts)],
        ("release", "released") => vec![release(false, payload, facts)],
        _ => Vec::new(),
    };
    // An internal repository is `private` too, but open to a whole enterprise.
    let is_closed = repository["private"] == true && repository["visibility"] != "internal";
    for happening in &mut happenings {
        happening.member |= is_closed;
    }
    (word(&payload["sender"]["login"]), happenings)
}

fn is_by_member(subject: &Value) -> bool {
    matches!(subject["author_association"].as_str(), Some("OWNER" | "MEMBER" | "COLLABORATOR"))
}

fn about(subject: &Value, repository: Facts) -> Facts {
    Facts {
        number: subject["number"].as_u64().unwrap_or_default(),
        title: word(&subject["title"]),
        body: prose(&subject["body"]),
        url: word(&subject["html_url"]),
        labels: labels(&subject["labels"], "name"),
        ..repository
    }
}

fn issue(action: &str, payload: &Value, repository: Facts) -> Vec<Happening> {
    let (issue, sender) = (&payload["issue"], &payload["sender"]);
    let facts = about(issue, repository);
    match action {
        "opened" => vec![Happening::new("issue.opened", is_by_member(issue), facts)],
        "labeled" => {
            // It takes a member to label, but a template labels in its author's name, and a bot at anyone's prompting.
            let is_vetted = sender["type"] == "User" && sender["login"] != issue["user"]["login"];
            Happening::of_label(&word(&payload["label"]["name"]), is_vetted || is_by_member(issue), &facts)
        }
        _ => Vec::new(),
    }
}

fn pull_request(action: &str, payload: &Value, repository: Facts) -> Vec<Happening> {
    let request = &payload["pull_request"];
    let fork = !is_same(&request["head"]["repo"]["full_name"], &payload["repository"]["full_name"]);
    let facts = Facts {
        commit: word(&request["head"]["sha"]),
        branch: word(&request["head"]["ref"]),
        base_branch: word(&request["base"]["ref"]),
        fork,
        ..about(request, repository)
    };
    // That it is no fork's shows nothing: anyone can open one between two of a public repository's own branches.
    let (by_member, mut happenings) = (is_by_member(request), Vec::new());
    match action {
        "opened" => happenings.push(Happening::new("pull_request.opened", by_member, facts.clone())),
        "synchronize" => {
            let is_by_author = is_same(&payload["sender"]["login"], &request["user"]["login"]);
            let member = by_member && (is_by_author || !fork);
            happenings.push(Happening::new("pull_request.synchronize", member, facts.clone()));
        }
        _ => {}
    }
    if request["state"] != "closed" && (request["mergeable"] == false || payload["reason"] == "MERGE_CONFLICT") {
        happenings.push(Happening::new("conflict.detected", by_member, facts));
    }
    happenings
}

fn comment(payload: &Value, repository: Facts) -> Option<Happening> {
    let comment = &payload["comment"];
    Happening::of_comment(&comment["body"], is_by_member(comment), about(&payload["issue"], repository))
}

/// For an annotated tag, `after` is the tag's own id.
fn pushed_commit(payload: &Value) -> String {
    word(payload["head_commit"].get("id").unwrap_or(&payload["after"]))
}

fn checked(run: &Value, repository: Facts) -> Facts {
    Facts {
        commit: word(&run["head_sha"]),
        branch: word(&run["head_branch"]),
        number: run["pull_requests"][0]["number"].as_u64().unwrap_or_default(),
        ..repository
    }
}

fn workflow_run(run: &Value, repository: &Value, facts: Facts) -> Option<Happening> {
    let fork = !is_same(&run["head_repository"]["full_name"], &repository["full_name"]);
    let member = !fork && MEMBERS_OCCASIONS.iter().any(|occasion| run["event"] == *occasion);
    let facts = Facts { fork, name: word(&run["name"]), url: word(&run["html_url"]), ..checked(run, facts) };
    Happening::of_check(&run["conclusion"], member, facts)
}

fn check_suite(suite: &Value, facts: Facts) -> Option<Happening> {
    // Its `workflow_run` tells the same, and more.
    if suite["app"]["slug"] == "github-actions" {
        return None;
    }
    let fork = suite["head_branch"].is_null();
    let facts = Facts { fork, name: word(&suite["app"]["name"]), ..checked(suite, facts) };
    Happening::of_check(&suite["conclusion"], !fork, facts)
}

fn status(payload: &Value, facts: Facts) -> Option<Happening> {
    // A run's own status must not start the next.
    let name = Some(word(&payload["context"])).filter(|name| !name.starts_with("remit/"))?;
    let branch = word(&payload["branches"][0]["name"]);
    let (fork, commit, url) = (branch.is_empty(), word(&payload["sha"]), word(&payload["target_url"]));
    Happening::of_check(&payload["state"], !fork, Facts { commit, branch, fork, url, name, ..facts })
}

fn deployment(payload: &Value, facts: Facts) -> Option<Happening> {
    let (deployment, status) = (&payload["deployment"], &payload["deployment_status"]);
    let facts = Facts {
        commit: word(&deployment["sha"]),
        name: word(&deployment["environment"]),
        url: word(&status["environment_url"]),
        ..facts
    };
    // A job with an environment deploys for a fork's pull request too, and the payload does not say whose it is.
    let occasion = payload["workflow_run"]["event"].as_str();
    let member = occasion.is_none_or(|it| it != "pull_request" && MEMBERS_OCCASIONS.contains(&it));
    (status["state"] == "success").then(|| Happening::new("zone.promoted", member, facts))
}

fn release(is_candidate: bool, payload: &Value, facts: Facts) -> Happening {
    let release = &payload["release"];
    let facts = Facts { name: word(&release["tag_name"]), title: word(&release["name"]), ..about(release, facts) };
    Happening::of_release(is_candidate, facts)
}
