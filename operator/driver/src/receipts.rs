//! Checks a receipt against what was assigned, and its outputs against their contract, taking nobody's word.

use std::collections::BTreeMap;

use remit_api::{
    Artifact, Digest, Failure, FailureClass, Output,
    protocol::{
        Assignment, Change, Checkout, MAX_BUNDLE_BYTES, MAX_DIFF_BYTES, MAX_MODEL_CALLS, machine::MACHINE_PREFIX,
    },
    receipt::{Receipt, Statement},
    signing::{PublicKey, Signed},
};
use remit_engine::{Paths, Refusal, Report, contract::Checker};
use remit_store::{Project, Shelf, StoreError};

use crate::{evidence, unavailable};

/// The largest size of each thing that the attempt may upload.
pub fn upload_limits(assignment: &Assignment) -> impl Iterator<Item = u64> {
    let of_commit = may_commit(assignment).then_some([MAX_BUNDLE_BYTES, MAX_DIFF_BYTES]);
    assignment.contract.outputs.iter().map(Output::size_limit).chain(of_commit.into_iter().flatten())
}

/// Even a reader makes a commit, if it has heads to merge.
fn may_commit(assignment: &Assignment) -> bool {
    assignment.checkout.as_ref().is_some_and(|checkout| checkout.writable.is_some() || checkout.heads.len() > 1)
}

/// The receipt, if `key` signed it for this contract and input.
pub fn open(signed: &Signed, key: &PublicKey, assignment: &Assignment) -> Result<Receipt, Refusal> {
    let statement: Statement =
        signed.verify(key).map_err(|error| Refusal::Forbidden(format!("the receipt: {error}")))?;
    let invalid = |cause: &str| Refusal::Invalid(format!("the receipt {cause}"));
    let receipt = statement.into_receipt().ok_or_else(|| invalid("has other subjects than its outputs"))?;
    let is_commit = |id: &String| matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let heads = assignment.checkout.iter().flat_map(|checkout| &checkout.heads).map(|head| &head.commit);
    let change = receipt.change.as_ref();
    let checks = [
        (receipt.contract_digest == Digest::of_json(&assignment.contract), "is for another contract"),
        (receipt.input_digest == Digest::of_json(&assignment.input), "is for another input"),
        (receipt.artifacts.len() <= assignment.contract.outputs.len(), "lists more outputs than the contract"),
        (receipt.calls.len() <= MAX_MODEL_CALLS, "lists more model calls than a receipt may"),
        (receipt.commit.as_ref().is_none_or(is_commit), "names no commit id"),
        (heads.eq(&receipt.heads), "starts from other commits"),
        (change.is_none_or(|change| is_commit(&change.head.commit)), "names no commit id for its change"),
        (change.and_then(|it| it.diff.as_ref()).is_none_or(|diff| diff.size <= MAX_DIFF_BYTES), "has too long a diff"),
        (change.is_none() || may_commit(assignment), "has a commit, which the attempt may not make"),
    ];
    checks.iter().find(|(holds, _)| !holds).map_or(Ok(receipt), |(_, cause)| Err(invalid(cause)))
}

/// What the receipt comes to once its stored outputs have been checked again.
pub async fn check(project: &Project, assignment: &Assignment, receipt: Receipt) -> Result<Report, Refusal> {
    let Receipt {
        executor,
        verdict,
        mut artifacts,
        failure,
        commit,
        change,
        agent_config,
        capabilities,
        spend,
        calls,
        ..
    } = receipt;
    let machine = executor.name.strip_prefix(MACHINE_PREFIX);
    let stays =
        |name: &String| machine.is_some() && assignment.contract.outputs.iter().any(|it| it.name == *name && it.keep);
    let mut contents = BTreeMap::new();
    // For what stays on its machine there is only that machine's word.
    for artifact in artifacts.iter().filter(|artifact| !stays(&artifact.name)) {
        let declared = assignment.contract.outputs.iter().find(|output| output.name == artifact.name);
        let is_read = declared.is_some_and(|output| output.kind.is_value() && artifact.size <= output.size_limit());
        contents.extend(fetch(project, artifact, is_read).await?.map(|bytes| (artifact.name.clone(), bytes)));
    }
    let checker = Checker::new(&assignment.contract).map_err(|failure| Refusal::Invalid(failure.message))?;
    let found = checker.check(&assignment.input, verdict.as_deref(), &artifacts, &contents);
    artifacts.retain(|artifact| found.values.contains_key(&artifact.name));
    let failure = failure.map(|it| Failure::new(it.class, it.message)).or(found.breach);
    let failure = failure.or_else(|| out_of_scope(assignment.checkout.as_ref()?, change.as_ref()?));
    let change = match change {
        Some(change) => Some(with_size(project, change).await?),
        None => None,
    };
    // Only the executor can tell what is available. The other two signals are not its to give.
    let mut signals = evidence::signals(project, assignment).await?;
    for signal in &mut signals {
        signal.available = capabilities.iter().find(|it| it.name == signal.name).and_then(|it| it.available);
    }
    let verdict = verdict.filter(|_| failure.is_none());
    Ok(Report {
        verdict,
        failure,
        values: found.values,
        criteria: found.criteria,
        runner: machine.map(str::to_owned),
        kept: artifacts.iter().map(|artifact| artifact.name.clone()).filter(stays).collect(),
        artifacts,
        receipt: None,
        commit,
        change,
        agent_config,
        capabilities: signals,
        spend,
        calls,
    })
}

async fn with_size(project: &Project, change: Change) -> Result<(Change, u64), Refusal> {
    if let Some(diff) = &change.diff {
        fetch(project, diff, false).await?;
    }
    match project.artifact_size(&change.head.bundle).await {
        Err(StoreError::NotFound(_)) => {
            Err(Refusal::Invalid("the bundle of its commit is not in the store".to_owned()))
        }
        size => Ok((change, size.map_err(unavailable)?)),
    }
}

fn out_of_scope(checkout: &Checkout, change: &Change) -> Option<Failure> {
    let paths = checkout.writable.as_ref().and_then(|rules| Paths::new(rules).ok());
    let file = change.files.iter().find(|file| !paths.as_ref().is_some_and(|paths| paths.allows(file)))?;
    Some(Failure::new(FailureClass::Scope, format!("it changed {file:?}, which is outside its paths")))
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
