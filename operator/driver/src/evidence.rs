//! When each worker was last seen to use each capability. It outlives runs, and is shared by a namespace.

use std::collections::BTreeSet;

use jiff::Timestamp;
use remit_api::{CapabilityStatus, Observation, protocol::Assignment};
use remit_engine::{Refusal, capability::evidence_key};
use remit_store::Project;
use serde::{Deserialize, Serialize};

use crate::{journal, unavailable};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evidence {
    seen_at: Timestamp,
    /// The id of the attempt whose receipt lists the use.
    attempt: String,
}

/// The signals of the capabilities that the assignment requires, with the age of their evidence.
pub async fn signals(project: &Project, assignment: &Assignment) -> Result<Vec<CapabilityStatus>, Refusal> {
    let mut signals = assignment.policy.capabilities.clone();
    for signal in &mut signals {
        let Some(key) = evidence_key(assignment, signal.name) else { continue };
        let stored = project.evidence(&key).await.map_err(unavailable)?;
        let evidence = stored.map(|bytes| journal::decode::<Evidence>(&bytes)).transpose();
        let evidence = evidence.inspect_err(|error| tracing::warn!(key = key.hex(), %error, "evidence is passed over"));
        signal.evidenced_at = evidence.ok().flatten().map(|it| it.seen_at);
    }
    Ok(signals)
}

pub async fn keep(
    project: &Project,
    assignment: &Assignment,
    observations: &[Observation],
    now: Timestamp,
) -> Result<(), Refusal> {
    let used: BTreeSet<_> = observations.iter().map(|observation| observation.capability).collect();
    for key in used.into_iter().filter_map(|capability| evidence_key(assignment, capability)) {
        let evidence = Evidence { seen_at: now, attempt: assignment.attempt.id() };
        project.put_evidence(&key, journal::encode(&evidence)?.into()).await.map_err(unavailable)?;
    }
    Ok(())
}
