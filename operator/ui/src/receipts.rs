//! Whether a receipt vouches for what status says of its node.

use macro_rules_attribute::apply;
use remit_api::{
    Artifact, Digest, NodePath, NodeStatus,
    protocol::{BUNDLE, DIFF},
    receipt::{Receipt, Statement},
    signing::{PublicKey, Signed},
};

/// How the receipt of one instance stands up.
#[apply(view)]
pub struct ReceiptCheck {
    /// The instance's path.
    pub node: NodePath,
    /// The receipt's digest.
    pub digest: Digest,
    /// Its executor and the installation have signed it, and it names the outputs that are shown.
    pub verified: bool,
    /// Why it does not verify.
    pub problem: Option<String>,
    /// Who ran the attempt.
    pub executor: Option<String>,
}

/// `stored` is what the store gave for the node's receipt, which has this digest.
pub fn check(node: &NodeStatus, digest: Digest, stored: Result<Vec<u8>, String>, key: &PublicKey) -> ReceiptCheck {
    let (executor, problem) = match stored.and_then(|bytes| verify(node, digest, &bytes, key).map_err(str::to_owned)) {
        Ok(receipt) => (Some(receipt.executor.name), None),
        Err(problem) => (None, Some(problem)),
    };
    ReceiptCheck { node: node.name.clone(), digest, verified: problem.is_none(), problem, executor }
}

/// The receipt, if it is signed twice and names the outputs that status shows.
pub fn verify(node: &NodeStatus, digest: Digest, bytes: &[u8], key: &PublicKey) -> Result<Receipt, &'static str> {
    if Digest::of(bytes) != digest {
        return Err("its bytes have changed");
    }
    let signed: Signed = serde_json::from_slice(bytes).map_err(|_| "it is not a signed receipt")?;
    let statement: Statement = signed.verify(key).map_err(|_| "this installation has not countersigned it")?;
    let receipt = statement.into_receipt().ok_or("it has other subjects than its outputs")?;
    signed.verify::<Statement>(&receipt.executor.key).map_err(|_| "its executor has not signed it")?;
    let mut outputs = node.artifacts.iter().filter(|it| ![BUNDLE, DIFF].contains(&it.name.as_str()));
    if outputs.all(|output| receipt.artifacts.contains(output)) { Ok(receipt) } else { Err("it names other outputs") }
}

/// Whether the attempt made this commit, and gave this as its diff.
pub fn names_diff(receipt: &Receipt, commit: &str, diff: &Artifact) -> bool {
    let change = receipt.change.as_ref().filter(|change| change.head.commit == commit);
    change.and_then(|change| change.diff.as_ref()).is_some_and(|named| named.digest == diff.digest)
}
