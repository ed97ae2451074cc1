//! Who may decide what. These checks hold for every kind of wait; each kind then judges the Decision's value.

use remit_api::{Approvers, DecisionAction, DecisionRecord, DecisionSpec, Identity, NodeStatus, Stamp, clip};
use serde_json::Value;

use super::{Arrival, Refusal, draft::Draft, slot::Slot};
use crate::value::check_limits;

const MAX_COMMENT_BYTES: usize = 4 << 10;
/// How many of an instance's Decisions it keeps, and so the most approvals that a gate may ask for.
pub const MAX_DECISIONS: usize = 20;

/// A Decision by someone who may make it.
#[derive(Clone)]
pub struct Ruling {
    id: String,
    pub action: DecisionAction,
    pub author: Identity,
    pub comment: String,
    pub value: Value,
}

impl Ruling {
    /// `rejected by ann: too risky`.
    pub fn rejection(&self) -> String {
        let colon = if self.comment.is_empty() { "" } else { ": " };
        format!("rejected by {}{colon}{}", self.author.username, self.comment)
    }
}

pub(super) fn vet(draft: &Draft, id: String, decision: DecisionSpec) -> Result<Ruling, Refusal> {
    let DecisionSpec { node, action, comment, value, evidence, stamp, .. } = decision;
    let Stamp { author, run_uid, evidence: stamped, .. } =
        stamp.ok_or_else(|| Refusal::Forbidden("spec.stamp: the Decision has no author".to_owned()))?;
    if run_uid != draft.header.run.uid {
        return Err(Refusal::Gone("spec.run: the Decision was made for an earlier run of this name".to_owned()));
    }
    let NodeStatus { name, phase, waiting, evidence_digest, .. } = &draft.instance(&node).status;
    let Some((waiting, published)) = waiting.as_ref().zip(*evidence_digest) else {
        let why = if *name == node { format!("it is {phase}") } else { "the run has no such node".to_owned() };
        return Err(Refusal::Gone(format!("spec.node: {node} is not waiting for a Decision; {why}")));
    };
    if !waiting.actions.contains(&action) {
        let actions: Vec<String> = waiting.actions.iter().map(ToString::to_string).collect();
        return Err(Refusal::Invalid(format!("spec.action: {node} takes {}, not {action}", actions.join(" or "))));
    }
    check_author(&author, action, waiting.approvers.as_ref()).map_err(Refusal::Forbidden)?;
    if evidence.is_none() && matches!(action, DecisionAction::Approve | DecisionAction::Choose | DecisionAction::Answer)
    {
        return Err(Refusal::Invalid(format!("spec.evidence: {action} must name the evidenceDigest of {node}")));
    }
    if stamped != published || evidence.is_some_and(|seen| seen != published) {
        return Err(Refusal::Gone(format!("spec.evidence: is not what {node} shows now; look at it again")));
    }
    let (comment, value) = (comment.unwrap_or_default(), value.unwrap_or_default().0);
    if comment.len() > MAX_COMMENT_BYTES {
        return Err(Refusal::Invalid("spec.comment: may be at most 4 KiB".to_owned()));
    }
    if !value.is_null() && !action.takes_value() {
        return Err(Refusal::Invalid(format!("spec.value: {action} takes none")));
    }
    check_limits(&value).map_err(|cause| Refusal::Invalid(format!("spec.value: {cause}")))?;
    Ok(Ruling { id, action, author, comment, value })
}

/// Why `author` may not take this action, if so. With no cluster there is nobody to vouch for a name or a group, so
/// none is asked for.
pub fn check_author(author: &Identity, action: DecisionAction, approvers: Option<&Approvers>) -> Result<(), String> {
    if !author.authenticated {
        return Ok(());
    }
    let name = &author.username;
    let is_machine = name.starts_with("system:")
        || author.groups.iter().any(|group| ["system:serviceaccounts", "system:nodes"].contains(&group.as_str()));
    // Some distributions give this name to the person who holds their first kubeconfig.
    if action != DecisionAction::Signal && is_machine && name != "system:admin" {
        return Err(format!("{name} is not a person, and only a person may {action}"));
    }
    match approvers {
        Some(Approvers { users, groups })
            if !users.contains(name) && !groups.iter().any(|it| author.groups.contains(it)) =>
        {
            Err(format!("{name} may not decide here; {} may", describe(approvers)))
        }
        _ => Ok(()),
    }
}

/// `ann or members of leads`.
pub fn describe(approvers: Option<&Approvers>) -> String {
    let Some(Approvers { users, groups }) = approvers else { return "anyone".to_owned() };
    let members = (!groups.is_empty()).then(|| format!("members of {}", groups.join(" or ")));
    let all: Vec<String> = users.iter().cloned().chain(members).collect();
    if all.is_empty() { "nobody".to_owned() } else { clip(&all.join(" or "), 256) }
}

impl Slot<'_, '_> {
    /// Takes the Decision that has come for this instance, and records it if `judge` finds nothing wrong with its value.
    pub fn take_ruling<T>(&mut self, judge: impl FnOnce(&Ruling) -> Result<T, String>) -> Option<T> {
        let is_for_it = |(path, arrival): &mut (_, _)| *path == self.path && matches!(arrival, Arrival::Ruling(_));
        let Some((_, Arrival::Ruling(ruling))) = self.draft.arrival.take_if(is_for_it) else { return None };
        let has_value = ruling.action.takes_value();
        let refuse = |cause: String| Refusal::Invalid(if has_value { format!("spec.value: {cause}") } else { cause });
        let judged = judge(&ruling).map_err(|cause| self.draft.refusal = Some(refuse(cause))).ok()?;

        let Ruling { id, action, author, comment, .. } = *ruling;
        let comment = Some(comment).filter(|comment| !comment.is_empty());
        let (by, time) = (clip(&author.username, 256), self.now());
        self.draft.changes.decisions.insert(id);
        let decisions = &mut self.edit().status.decisions;
        decisions.push(DecisionRecord { action, by, authenticated: author.authenticated, comment, time });
        decisions.drain(..decisions.len().saturating_sub(MAX_DECISIONS));
        Some(judged)
    }
}
