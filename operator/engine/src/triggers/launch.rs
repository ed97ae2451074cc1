//! What one trigger makes of one event.

use std::cell::Cell;

use jiff::Timestamp;
use remit_api::{
    Cause, CommitStatus, Json, Origins, OutsideEvent, Overlap, RoleRef, SkipCause, Trigger, WorkflowRef, WorkflowRun,
    WorkflowRunSpec, clip,
};
use serde_json::{Map, Value, json};

use super::event::{comes_from, id_of, is_welcome};
use crate::{Reference, expr::Expr, notices::check_commit_status, value::json_size};

/// With this, the run fits in etcd, and leaves room for its status.
const MAX_INPUT_KIB: usize = 512;
const MAX_KEY_BYTES: usize = 128;

/// A run that a trigger wants.
#[derive(Debug)]
pub struct Launch {
    /// The run's name, which is the same each time that the trigger meets the event.
    pub name: String,
    /// The run. It has no owner, and none of its Workflow's labels: a GitOps tool would take it for its own.
    pub run: WorkflowRun,
    pub(super) overlap: Overlap,
    pub(super) key: String,
    /// The hour is counted by this and not by the clock, or a schedule for every minute would now and then pass 60.
    pub(super) time: Timestamp,
}

/// Why a trigger that is due starts nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}: {message}")]
pub struct Miss {
    /// In one word.
    pub reason: SkipCause,
    /// In more.
    pub message: String,
}

impl Miss {
    /// With its message cut to fit a status.
    pub fn new(reason: SkipCause, message: impl AsRef<str>) -> Self {
        Self { reason, message: clip(message.as_ref(), 400) }
    }

    fn failed(message: impl AsRef<str>) -> Self {
        Self::new(SkipCause::Failed, message)
    }
}

/// The run of `subject` that `trigger` wants for `event`. `None` if the event is not for it.
pub fn consider(subject: &Reference, trigger: &Trigger, event: &OutsideEvent) -> Result<Option<Launch>, Miss> {
    let origins = listens_to(trigger, event);
    // Only what `tick` makes has no sender.
    let is_due = trigger.schedule.is_some() && event.kind == "schedule" && event.sender.is_empty();
    if !is_due && origins.is_none_or(|origins| !comes_from(origins, event)) {
        return Ok(None);
    }
    let seen = json!(event);
    match trigger.when.as_ref().map(|source| evaluate("when", source, &seen)).transpose()? {
        None | Some(Value::Bool(true)) => {}
        Some(Value::Bool(false)) => return Ok(None),
        Some(_) => return Err(Miss::failed("when: did not give a boolean")),
    }
    if trigger.suspend {
        return Err(Miss::new(SkipCause::Suspended, "the trigger is suspended"));
    }
    if origins.is_some_and(|origins| !is_welcome(origins, event)) {
        let cause = format!("this {} from {} does not show that a member is behind it", event.kind, event.sender);
        return Err(Miss::new(SkipCause::NotAMember, cause));
    }

    let (Reference::Workflow(owner) | Reference::Role(owner)) = subject else { return Ok(None) };
    let is_role = matches!(subject, Reference::Role(_));
    let spec = WorkflowRunSpec {
        workflow_ref: (!is_role).then(|| WorkflowRef { name: owner.clone(), revision: None }),
        role_ref: is_role.then(|| RoleRef { name: owner.clone() }),
        input: Some(input(trigger, &seen)?),
        commit_status: commit_status(trigger, event),
        cause: Some(cause(trigger, event)),
        ..WorkflowRunSpec::default()
    };
    let id = id_of(&(subject, &trigger.name, &event.id));
    let name = format!("{}-{id:.12}", format!("{owner:.50}").trim_end_matches(['.', '-']));
    let overlap = trigger.overlap.unwrap_or(if trigger.schedule.is_some() { Overlap::Skip } else { Overlap::Allow });
    Ok(Some(Launch { run: WorkflowRun::new(&name, spec), name, overlap, key: key(trigger, &seen)?, time: event.time }))
}

/// Where the trigger takes such events from, if it takes them.
fn listens_to<'t>(trigger: &'t Trigger, OutsideEvent { kind, data, .. }: &OutsideEvent) -> Option<&'t Origins> {
    let is_change = matches!(kind.as_str(), "pull_request.opened" | "pull_request.synchronize")
        || (kind == "push" && data["branch"] == data["defaultBranch"]);
    let is_request = kind == "request" && data["trigger"] == trigger.name.as_str();
    let by_type = trigger.event.as_ref().filter(|filter| filter.types.contains(kind)).map(|filter| &filter.origins);
    by_type.or(trigger.change.as_ref().filter(|_| is_change)).or(trigger.request.as_ref().filter(|_| is_request))
}

fn evaluate(field: &str, source: &str, event: &Value) -> Result<Value, Miss> {
    let expr = Expr::parse(field, source).map_err(|cause| Miss::failed(format!("{field}: {cause}")))?;
    expr.eval(&Cell::new(0), |_, demand| demand.pick(event)).map_err(|failure| Miss::failed(failure.message))
}

fn input(trigger: &Trigger, event: &Value) -> Result<Json, Miss> {
    let (mut fields, mut bytes) = (Map::new(), 0);
    for (name, source) in &trigger.with {
        let value = evaluate(&format!("with.{name}"), source, event)?;
        bytes += json_size(&value);
        if bytes > MAX_INPUT_KIB << 10 {
            return Err(Miss::failed(format!("with: is larger than {MAX_INPUT_KIB} KiB")));
        }
        fields.insert(name.clone(), value);
    }
    Ok(Json(fields.into()))
}

fn key(trigger: &Trigger, event: &Value) -> Result<String, Miss> {
    let key = match trigger.key.as_ref().map(|source| evaluate("key", source, event)).transpose()? {
        None => "all".to_owned(),
        Some(Value::String(text)) => text,
        Some(other) => other.to_string(),
    };
    Ok(if key.len() <= MAX_KEY_BYTES { key } else { id_of(&key) })
}

fn cause(trigger: &Trigger, event: &OutsideEvent) -> Cause {
    let shown = |text: &str| (!text.is_empty()).then(|| clip(text, 512));
    let fact = |name: &str| event.data[name].as_str().and_then(shown);
    Cause {
        trigger: trigger.name.clone(),
        event: event.kind.clone(),
        time: event.time,
        sender: shown(&event.sender),
        url: fact("url").filter(|url| url.starts_with("https://") || url.starts_with("http://")),
        repository: fact("repository"),
        commit: fact("commit"),
    }
}

/// An event that names no commit, such as an issue's, still starts its run.
fn commit_status(trigger: &Trigger, event: &OutsideEvent) -> Option<CommitStatus> {
    let status = CommitStatus {
        connection: event.connection.clone(),
        forge: event.forge?,
        repository: event.data["repository"].as_str()?.to_owned(),
        commit: event.data["commit"].as_str()?.to_owned(),
        fail_on: trigger.commit_status.as_ref()?.fail_on.clone(),
    };
    check_commit_status(&status).is_ok().then_some(status)
}
