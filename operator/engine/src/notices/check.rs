//! What may stand as a target.

use remit_api::{CommitStatus, ForgeKind, Notify, clip};

use crate::{
    check_object_name,
    diagnostic::{Field, Findings},
    value::is_commit_id,
};

const MAX_TARGETS: usize = 8;
const MAX_OCCASIONS: usize = 5;
const MAX_REPOSITORY_BYTES: usize = 512;

pub(crate) fn check_notify(findings: &mut Findings, spec: &Field, targets: &[Notify]) {
    findings.require(targets.len() <= MAX_TARGETS, &spec.key("notify"), format!("may list at most {MAX_TARGETS}"));
    for (index, target) in targets.iter().enumerate().take(MAX_TARGETS) {
        let at = spec.item("notify", index);
        findings.accept(&at.key("connection"), check_object_name(&target.connection));
        findings.require(target.about.len() <= MAX_OCCASIONS, &at.key("about"), "lists an occasion more than once");
    }
}

/// Gives the field and the cause of a refusal. The repository and the commit become parts of a URL.
pub fn check_commit_status(status: &CommitStatus) -> Result<(), (&'static str, String)> {
    let CommitStatus { connection, forge, repository, commit, .. } = status;
    check_object_name(connection).map_err(|cause| ("connection", cause))?;
    let is_segment = |text: &str| {
        text.bytes().any(|byte| byte != b'.')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    // GitLab's groups nest.
    let depths = if *forge == ForgeKind::GitHub { 2..=2 } else { 2..=usize::MAX };
    let is_path = depths.contains(&repository.split('/').count()) && repository.split('/').all(is_segment);
    if !is_path || repository.len() > MAX_REPOSITORY_BYTES {
        return Err(("repository", format!("{:?} is not a path such as acme/shop", clip(repository, 80))));
    }
    if !is_commit_id(commit) {
        return Err(("commit", format!("{:?} is not a commit's full id", clip(commit, 80))));
    }
    Ok(())
}
