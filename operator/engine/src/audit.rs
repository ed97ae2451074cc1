//! Checks a receipt against what was assigned, and its outputs against their contract, taking nobody's word.
//!
//! [`open`] checks the receipt itself. The driver then looks in the store for what is [`owed`], and [`judge`] says what
//! it all comes to.

use std::collections::BTreeMap;

use remit_api::{
    Artifact, CapabilityStatus, Digest, Failure, FailureClass, Output,
    protocol::{
        Assignment, Change, Checkout, MAX_BUNDLE_BYTES, MAX_DIFF_BYTES, MAX_MODEL_CALLS, machine::MACHINE_PREFIX,
    },
    receipt::{Receipt, Statement},
    signing::{PublicKey, Signed},
};

use crate::{Paths, Refusal, Report, contract::Checker, value::is_commit_id};

/// What the store has been found to hold for one receipt.
#[derive(Default)]
pub struct Stored {
    /// The bytes of each output that is to be read, by its name.
    pub contents: BTreeMap<String, Vec<u8>>,
    /// The size of its commit's bundle.
    pub bundle_bytes: u64,
    /// The signals of the capabilities that were required, with the age of their evidence.
    pub signals: Vec<CapabilityStatus>,
}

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
    let heads = assignment.checkout.iter().flat_map(|checkout| &checkout.heads).map(|head| &head.commit);
    let change = receipt.change.as_ref();
    let checks = [
        (receipt.contract_digest == Digest::of_json(&assignment.contract), "is for another contract"),
        (receipt.input_digest == Digest::of_json(&assignment.input), "is for another input"),
        (receipt.artifacts.len() <= assignment.contract.outputs.len(), "lists more outputs than the contract"),
        (receipt.calls.len() <= MAX_MODEL_CALLS, "lists more model calls than a receipt may"),
        (receipt.commit.as_deref().is_none_or(is_commit_id), "names no commit id"),
        (heads.eq(&receipt.heads), "starts from other commits"),
        (change.is_none_or(|change| is_commit_id(&change.head.commit)), "names no commit id for its change"),
        (change.and_then(|it| it.diff.as_ref()).is_none_or(|diff| diff.size <= MAX_DIFF_BYTES), "has too long a diff"),
        (change.is_none() || may_commit(assignment), "has a commit, which the attempt may not make"),
    ];
    checks.iter().find(|(holds, _)| !holds).map_or(Ok(receipt), |(_, cause)| Err(invalid(cause)))
}

/// What the store must have, each with whether its bytes are to be read.
pub fn owed<'r>(assignment: &Assignment, receipt: &'r Receipt) -> impl Iterator<Item = (&'r Artifact, bool)> {
    let outputs = receipt.artifacts.iter().filter(|artifact| !stays(assignment, receipt, &artifact.name));
    let outputs = outputs.map(|artifact| {
        let declared = assignment.contract.outputs.iter().find(|output| output.name == artifact.name);
        (artifact, declared.is_some_and(|output| output.kind.is_value() && artifact.size <= output.size_limit()))
    });
    outputs.chain(receipt.change.iter().flat_map(|change| &change.diff).map(|diff| (diff, false)))
}

/// What the receipt comes to, once its stored outputs have been checked again.
pub fn judge(assignment: &Assignment, receipt: Receipt, stored: Stored) -> Result<Report, Refusal> {
    let Stored { contents, bundle_bytes, mut signals } = stored;
    let checker = Checker::new(&assignment.contract).map_err(|failure| Refusal::Invalid(failure.message))?;
    let found = checker.check(&assignment.input, receipt.verdict.as_deref(), &receipt.artifacts, &contents);
    let sound = receipt.artifacts.iter().filter(|artifact| found.values.contains_key(&artifact.name));
    let artifacts: Vec<Artifact> = sound.cloned().collect();
    let kept = artifacts.iter().map(|it| it.name.clone()).filter(|name| stays(assignment, &receipt, name)).collect();
    let runner = machine(&receipt).map(str::to_owned);

    let failure = receipt.failure.map(|it| Failure::new(it.class, it.message)).or(found.breach);
    let failure = failure.or_else(|| out_of_scope(assignment.checkout.as_ref()?, receipt.change.as_ref()?));
    // Only the executor can tell what is available. The other two signals are not its to give.
    for signal in &mut signals {
        signal.available = receipt.capabilities.iter().find(|it| it.name == signal.name).and_then(|it| it.available);
    }
    Ok(Report {
        verdict: receipt.verdict.filter(|_| failure.is_none()),
        failure,
        values: found.values,
        criteria: found.criteria,
        runner,
        kept,
        artifacts,
        receipt: None,
        commit: receipt.commit,
        change: receipt.change.map(|change| (change, bundle_bytes)),
        agent_config: receipt.agent_config,
        capabilities: signals,
        spend: receipt.spend,
        calls: receipt.calls,
    })
}

fn machine(receipt: &Receipt) -> Option<&str> {
    receipt.executor.name.strip_prefix(MACHINE_PREFIX)
}

/// For an output that stays on its machine there is only that machine's word.
fn stays(assignment: &Assignment, receipt: &Receipt, output: &str) -> bool {
    machine(receipt).is_some() && assignment.contract.outputs.iter().any(|it| it.name == output && it.keep)
}

fn out_of_scope(checkout: &Checkout, change: &Change) -> Option<Failure> {
    let paths = checkout.writable.as_ref().and_then(|rules| Paths::new(rules).ok());
    let file = change.files.iter().find(|file| !paths.as_ref().is_some_and(|paths| paths.allows(file)))?;
    Some(Failure::new(FailureClass::Scope, format!("it changed {file:?}, which is outside its paths")))
}
