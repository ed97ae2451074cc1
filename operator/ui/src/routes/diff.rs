//! The diff that a review shows, and who vouches for it.

use macro_rules_attribute::apply;
use remit_api::{Artifact, NodePath, NodeStatus, WorkflowRun, protocol::DIFF, signing::PublicKey};

use crate::{
    Result, Site,
    content::{Content, Exhibit},
    receipts,
};

/// Of the nodes that show one commit, the first to finish has made it. A few more are tried, since times can tie.
const MAX_RECEIPTS: usize = 8;

/// The difference from the run's base to one commit.
#[apply(view)]
pub struct CommitDiff {
    /// The commit's id.
    commit: String,
    /// The unified diff. Its stored bytes have been checked against its digest.
    exhibit: Exhibit,
    /// The instance whose receipt verifies, and names both this commit and this diff. Unset if there is none.
    signed_by: Option<NodePath>,
}

/// The commit that a node shows, and its diff.
pub fn shown_by(node: &NodeStatus) -> Option<(&str, &Artifact)> {
    node.commit.as_deref().zip(node.artifacts.iter().find(|it| it.name == DIFF))
}

/// The diff that `node` shows, if any. `all` are the run's instances.
pub async fn of(
    site: &dyn Site,
    run: &WorkflowRun,
    key: &PublicKey,
    node: &NodeStatus,
    all: &[NodeStatus],
) -> Result<Option<CommitDiff>> {
    let Some((commit, artifact)) = shown_by(node) else { return Ok(None) };
    let content = Content { site, run, artifact };
    content.read(0..artifact.size).await?;

    let makers = all.iter().filter(|it| it.commit == node.commit).filter_map(|it| Some((it, it.receipt?)));
    let (mut makers, mut signed_by): (Vec<_>, _) = (makers.collect(), None);
    makers.sort_by_key(|(maker, _)| maker.finished_at);
    for (maker, digest) in makers.into_iter().take(MAX_RECEIPTS) {
        let Ok(bytes) = site.receipt(run, &digest).await else { continue };
        if receipts::verify(maker, digest, &bytes, key).is_ok_and(|it| receipts::names_diff(&it, commit, artifact)) {
            signed_by = Some(maker.name.clone());
            break;
        }
    }
    Ok(Some(CommitDiff {
        commit: commit.to_owned(),
        exhibit: content.exhibit(node, &content.whole().await?),
        signed_by,
    }))
}
