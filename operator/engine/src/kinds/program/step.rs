//! What an activation hands back. It is the program's word alone, so all of it is checked.

use remit_api::{Failure, FailureClass, RunReason, clip};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    MEMO, Program, STEP,
    calls::{self, Call},
    logic,
    request::{failure_of, ruling_of},
};
use crate::{
    run::{Progress, Setback, Site},
    value::{NAME_RULE, is_name},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Step {
    Calls(Vec<Call>),
    Result {
        #[serde(default)]
        outputs: Map<String, Value>,
        verdict: Option<String>,
    },
    Failure {
        message: String,
        class: Option<FailureClass>,
        call: Option<u32>,
    },
    Diverged {
        call: u32,
        made: Option<Call>,
    },
    Unknown {
        #[serde(default)]
        has: Vec<String>,
    },
}

fn broken(cause: impl AsRef<str>) -> Failure {
    Failure::new(FailureClass::Contract, cause)
}

impl Step {
    /// The step of the activation that has just ended. Its outputs are not the node's.
    pub fn take(site: &mut Site) -> Result<Self, Failure> {
        let outputs = std::mem::take(&mut site.slot.edit().outputs);
        let [step, memo] = [STEP, MEMO].map(|name| outputs.get(name).map(|held| site.slot.draft.load(held)));
        let step = Self::deserialize(step.unwrap_or_default())
            .map_err(|error| broken(format!("its step does not follow the program protocol: {error}")))?;
        if let Self::Calls(new) = &step {
            calls::update(site, |history| {
                let has_news = memo.is_some() && memo != history.memo;
                if has_news || !new.is_empty() {
                    history.built_on = history.shown;
                }
                history.memo = memo.or(history.memo.take());
            });
        }
        Ok(step)
    }

    pub fn follow(self, site: &mut Site, program: &Program) -> Result<Progress, Setback> {
        match self {
            Self::Calls(new) => go_on(site, new),
            Self::Result { outputs, verdict } => Ok(conclude(site, program, outputs, verdict)?),
            Self::Failure { message, class, call } => Err(call
                .and_then(|number| blame(site, number))
                .unwrap_or_else(|| Failure::new(class.unwrap_or(FailureClass::Logic), message).into())),
            Self::Diverged { call, made } => Err(divergence(site, call, made.as_ref()).into()),
            Self::Unknown { has } => {
                let has = if has.is_empty() { "nothing".to_owned() } else { has.join(", ") };
                let cause = format!("the run began with {}, and its command now has {has}", program.release());
                Err(Failure::new(FailureClass::Environment, cause).into())
            }
        }
    }
}

fn go_on(site: &mut Site, new: Vec<Call>) -> Result<Progress, Setback> {
    let history = calls::history(site);
    if new.is_empty() && history.open.is_empty() && history.shown == history.ended {
        return Err(logic("the program waits, but none of its calls is open").into());
    }
    let is_redoing = history.is_redoing && new.is_empty();
    calls::start(site, new)?;
    calls::update(site, |history| (history.replayed, history.is_redoing) = (Some(history.shown), is_redoing));
    if !is_redoing {
        // It is past whatever it failed at, so a long program does not run out of recovery by failures far apart.
        let instance = site.slot.edit();
        (instance.tries, instance.status.failure) = (None, None);
    }
    Ok(Progress::Moving)
}

fn conclude(
    site: &mut Site,
    program: &Program,
    outputs: Map<String, Value>,
    verdict: Option<String>,
) -> Result<Progress, Failure> {
    if verdict.as_deref().is_some_and(|verdict| !is_name(verdict)) {
        return Err(broken(format!("its verdict is not a name: {NAME_RULE}")));
    }
    if let Some(schema) = &program.output_schema {
        schema.check(&outputs.clone().into()).map_err(|violation| broken(violation.of("outputs")))?;
    }
    let graph = site.frame.graph;
    for &id in graph.topology.members(Some(site.id)).iter().filter(|&&id| graph.nodes[id].required) {
        if !calls::of_node(site, id).any(|number| calls::instance_of(site, number).has_succeeded()) {
            return Err(broken(format!("{} is required, and no call of it has succeeded", graph.nodes[id].name)));
        }
    }
    calls::cancel(site);
    Ok(site.conclude(verdict, outputs))
}

/// The failure of a call that the program did not catch. That of a gate fails the run, as in a graph.
fn blame(site: &mut Site, number: u32) -> Option<Setback> {
    let instance = Some(calls::instance_of(site, number)).filter(|instance| instance.is_finished())?;
    let (Failure { class, message }, path) = (failure_of(instance)?, calls::path_of(site, number));
    let reason = match ruling_of(instance) {
        Some(_) => Some(RunReason::Rejected),
        None => (calls::is_gate(site, number) && class == FailureClass::Timeout).then_some(RunReason::ApprovalTimedOut),
    };
    let message = format!("{path}: {message}");
    match reason {
        Some(reason) => site.slot.draft.fail_run(reason, &message),
        None => calls::update(site, |history| history.blames_call = true),
    }
    Some(Failure::new(class, message).into())
}

fn divergence(site: &Site, number: u32, now: Option<&Call>) -> Failure {
    let before = Call::deserialize(&*site.slot.draft.input(&site.slot.path.iteration(number))).ok();
    let Some(before) = before.filter(|_| number < calls::history(site).made) else {
        return broken(format!("its step says that call {number} has changed, but there is no such call"));
    };
    let change = match now {
        None => "it no longer makes that call".to_owned(),
        Some(now) if (now.kind, &now.node) != (before.kind, &before.node) => {
            let node = now.node.as_ref().map(|name| format!(" {}", clip(name, 63))).unwrap_or_default();
            format!("it now calls {}{node} there", now.kind)
        }
        Some(now) => {
            let mut fields = before.input.keys().chain(now.input.keys());
            let field = fields.find(|&field| before.input.get(field) != now.input.get(field));
            format!("its input now differs{}", field.map(|it| format!(" in {:?}", clip(it, 63))).unwrap_or_default())
        }
    };
    let path = calls::path_of(site, number);
    logic(format!("the replay took another path at call {number}, {path}: {change}; changed code needs a new version"))
}
