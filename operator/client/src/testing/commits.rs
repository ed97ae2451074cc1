//! Commits with no repository: each is only a word, which the engine hands on as it would a real id.

use remit_api::{
    Digest,
    protocol::{Assignment, Change, Head, Publication, PublishWork, Work},
};
use serde_json::{Value, json};

/// What a workspace is at, where its `ref` does not say.
const BASE: &str = "base";

/// The commit that the attempt finds at `ref`. An effect checks nothing out.
pub fn checked_out(assignment: &Assignment) -> Option<String> {
    let checkout = assignment.checkout.as_ref().filter(|_| !matches!(assignment.work, Work::Publish(_)))?;
    Some(checkout.commit.as_deref().unwrap_or(BASE).to_owned())
}

/// The commit that the case names or else, where lines of work meet, their merge.
pub fn made(assignment: &Assignment, named: Option<&str>) -> Result<Option<Change>, String> {
    let checkout = assignment.checkout.as_ref();
    if named.is_some() && checkout.is_none_or(|it| it.writable.is_none()) {
        return Err("this worker's changes are not kept: it only reads, or its workspace does".to_owned());
    }
    let heads: Vec<_> = checkout.iter().flat_map(|it| &it.heads).map(|head| head.commit.as_str()).collect();
    let commit = named.map(String::from).or_else(|| (heads.len() > 1).then(|| heads.join("+")));
    Ok(commit.map(|commit| Change {
        head: Head { bundle: Digest::of(commit.as_bytes()), commit },
        files: Vec::new(),
        file_count: named.is_some().into(),
        diff: None,
    }))
}

/// An output of an effect on a repository, where the case gives none.
pub fn published(assignment: &Assignment, work: &PublishWork, output: &str) -> Value {
    let checkout = assignment.checkout.as_ref();
    let commit = checkout.and_then(|it| it.heads.first().map(|head| &head.commit).or(it.commit.as_ref()));
    match (output, &work.action) {
        ("commit", Publication::Pin { value, .. }) => json!(format!("pin-{value}")),
        ("commit" | "mergeCommit", _) => json!(commit.map_or(BASE, String::as_str)),
        ("branch", Publication::Push { branch } | Publication::PullRequest { branch, .. }) => json!(branch),
        ("number", _) => json!(1),
        _ => json!(""),
    }
}
