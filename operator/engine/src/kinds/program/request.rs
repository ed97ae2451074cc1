//! What an activation is given.

use std::collections::BTreeMap;

use remit_api::{DecisionAction, DecisionRecord, Failure, FailureClass, Phase, SkipReason, protocol::InputFile};
use serde_json::{Value, json};

use super::{Program, calls, logic};
use crate::{
    expr::Demand,
    run::{Held, Instance, Site},
    value::{MAX_BYTES, file_references, json_size},
};

const PROTOCOL: u32 = 1;

/// The request, and the places in it that become paths. References elsewhere in it stay as they are, to be handed on.
pub fn make(site: &Site, program: &Program, is_on_runner: bool) -> Result<(Value, Vec<InputFile>), Failure> {
    let (draft, history) = (&*site.slot.draft, calls::history(site));
    let (mut made, mut results, mut bytes) = (Vec::new(), BTreeMap::new(), json_size(&*site.input()));
    for number in 0..history.made {
        let (call, instance) = (draft.input(&site.slot.path.iteration(number)), calls::instance_of(site, number));
        let place = instance.place().filter(|&place| place < history.shown);
        // Counted before any output is fetched.
        bytes = bytes.saturating_add(json_size(&*call) + place.map_or(0, |_| output_bytes(instance)));
        if bytes > MAX_BYTES {
            let cause =
                format!("with call {number}, its input, calls and results pass 4 MiB; pass large values as files");
            return Err(logic(cause));
        }
        results.extend(place.map(|place| (place, result(site, number, instance))));
        made.push(call);
    }
    let results: Vec<Value> = results.into_values().collect();
    let mut request = json!({
        "protocol": PROTOCOL, "program": program.name, "version": program.version, "input": site.input(),
        "startedAt": site.slot.get().status.started_at, "calls": made, "results": results,
    });

    let find = |value: &Value| file_references(value, &|digest| draft.has_file(digest));
    let files = ["input", "results"].into_iter().flat_map(|part| find(&request[part])).map(|file| file.artifact);
    // A program in a pod may hand on a file that a machine keeps, without being drawn there.
    let files = files.filter(|file| is_on_runner || draft.keepers_of(&file.digest).is_empty());
    let files: BTreeMap<_, _> = files.map(|file| (file.digest.to_string(), file)).collect();
    let readable = json!({"files": files, "memo": history.memo});
    for part in ["files", "memo"] {
        request[part] = readable[part].clone();
    }
    Ok((request, find(&readable)))
}

fn output_bytes(instance: &Instance) -> usize {
    let size = |held: &Held| match held {
        Held::Inline(value) => json_size(value),
        Held::Stored(artifact) => usize::try_from(artifact.size).unwrap_or(MAX_BYTES),
    };
    instance.outputs.values().map(size).sum()
}

fn result(site: &Site, number: u32, instance: &Instance) -> Value {
    let status = &instance.status;
    let outputs = site.reader().outputs(instance, Demand::whole());
    let mut result = json!({"call": number, "at": status.finished_at, "outputs": outputs});
    let decision = ruling_of(instance);
    let decision = decision
        .map(|it| json!({"action": it.action, "by": it.by, "comment": it.comment.as_deref().unwrap_or_default()}));
    let (verdict, failure) = (status.verdict.as_ref().map(|it| json!(it)), failure_of(instance).map(|it| json!(it)));
    for (key, value) in [("verdict", verdict), ("failure", failure), ("decision", decision)] {
        if let Some(value) = value {
            result[key] = value;
        }
    }
    result
}

/// Why a call that has ended has no result.
pub fn failure_of(instance: &Instance) -> Option<Failure> {
    let status = &instance.status;
    match (status.phase, status.skip_reason) {
        (Phase::Succeeded, _) => None,
        (_, Some(SkipReason::GateNotApproved)) => Some(Failure::new(
            FailureClass::Permission,
            "it needs an approval, not used before, that showed each field of its input with the same value",
        )),
        (_, Some(reason)) => Some(logic(format!("it was skipped: {reason}"))),
        (phase, None) => Some(status.failure.clone().unwrap_or_else(|| logic(format!("it ended {phase}")))),
    }
}

/// The Decision that ended a gate. One that timed out has none, though some may have approved.
pub fn ruling_of(instance: &Instance) -> Option<&DecisionRecord> {
    let decisive = match &instance.status.failure {
        None => DecisionAction::Approve,
        Some(failure) if failure.class == FailureClass::Permission => DecisionAction::Reject,
        Some(_) => return None,
    };
    instance.status.decisions.last().filter(|last| last.action == decisive)
}
