//! Looks in the store for what a receipt names, so that the engine can judge it.

use remit_api::{Artifact, protocol::Assignment, receipt::Receipt};
use remit_engine::{
    Refusal, Report,
    audit::{self, Stored},
};
use remit_store::{Project, Shelf, StoreError};

use crate::{evidence, unavailable};

/// What the receipt comes to once its stored outputs have been checked again.
pub async fn check(project: &Project, assignment: &Assignment, receipt: Receipt) -> Result<Report, Refusal> {
    let mut stored = Stored::default();
    for (artifact, is_read) in audit::owed(assignment, &receipt).collect::<Vec<_>>() {
        stored.contents.extend(fetch(project, artifact, is_read).await?.map(|bytes| (artifact.name.clone(), bytes)));
    }
    if let Some(change) = &receipt.change {
        stored.bundle_bytes = project.artifact_size(&change.head.bundle).await.map_err(|error| match error {
            StoreError::NotFound(_) => Refusal::Invalid("the bundle of its commit is not in the store".to_owned()),
            other => unavailable(other),
        })?;
    }
    stored.signals = evidence::signals(project, assignment).await?;
    audit::judge(assignment, receipt, stored)
}

/// Makes sure that the artifact is stored, and gives its bytes if they are to be read.
async fn fetch(project: &Project, artifact: &Artifact, is_read: bool) -> Result<Option<Vec<u8>>, Refusal> {
    let refuse = |error: StoreError| match error {
        StoreError::NotFound(_) => Refusal::Invalid(format!("the output {} is not in the store", artifact.name)),
        StoreError::Mismatch { .. } => Refusal::Invalid(format!("the output {} is damaged: {error}", artifact.name)),
        other => unavailable(other),
    };
    if project.artifact_size(&artifact.digest).await.map_err(refuse)? != artifact.size {
        return Err(Refusal::Invalid(format!("the output {} is not of the size that is stated", artifact.name)));
    }
    if !is_read {
        return Ok(None);
    }
    project.get(Shelf::Artifacts, &artifact.digest).await.map(|bytes| Some(bytes.into())).map_err(refuse)
}
