//! A run as a commit's status: one while it goes on, and one at its end.

use remit_api::{CommitStatus, ForgeKind, Phase, WorkflowRun, clip};
use serde_json::json;

use super::{Letter, check_commit_status, command};
use crate::Reference;

/// GitHub's limit. GitLab's is higher.
const MAX_DESCRIPTION: usize = 140;
/// GitLab's limit for a name and a link.
const MAX_FIELD: usize = 255;

pub fn letter(target: &CommitStatus, run: &WorkflowRun, link: Option<&str>) -> Option<Letter> {
    // A run that was stored without admission has a status, and may have any target.
    check_commit_status(target).ok()?;
    let CommitStatus { forge, repository, commit, fail_on, .. } = target;
    // An author cannot choose the name, and so cannot answer for another tool's check.
    let context = match Reference::root_of(&run.spec)? {
        Reference::Workflow(name) => format!("remit/{name}"),
        Reference::Role(name) => format!("remit/role/{name}"),
        Reference::Run => return None,
    };
    let phase = run.status.as_ref().map(|status| status.phase).unwrap_or_default();
    let verdict = run.status.as_ref().and_then(|status| status.verdict.as_ref());
    // A repository may be public, so a status has no text that an agent could have written.
    let (on_github, on_gitlab, words) = match (phase, verdict.filter(|it| fail_on.contains(it))) {
        (Phase::Succeeded, None) => ("success", "success", "Succeeded".to_owned()),
        // GitHub refuses a character of four bytes.
        (Phase::Succeeded, Some(verdict)) => ("failure", "failed", verdict.replace(|c: char| c.len_utf8() > 3, "")),
        (Phase::Failed, _) => ("failure", "failed", "Failed".to_owned()),
        (Phase::Cancelled, _) => ("error", "canceled", "Cancelled".to_owned()),
        _ => ("pending", "running", "Started".to_owned()),
    };
    let (state, path) = match forge {
        ForgeKind::GitHub => (on_github, ["repos"].into_iter().chain(repository.split('/')).collect()),
        ForgeKind::GitLab => (on_gitlab, vec!["projects", repository.as_str()]),
    };
    let description = clip(&format!("{words}: {}", command("get", run, None)), MAX_DESCRIPTION);
    let mut body = json!({"state": state, "context": clip(&context, MAX_FIELD), "description": description});
    if let Some(link) = link.filter(|link| link.len() <= MAX_FIELD) {
        body["target_url"] = json!(link);
    }
    Some(Letter {
        id: state.to_owned(),
        topic: format!("the status {state} of {commit:.12}"),
        path: path.into_iter().chain(["statuses", commit.as_str()]).map(str::to_owned).collect(),
        body,
    })
}
