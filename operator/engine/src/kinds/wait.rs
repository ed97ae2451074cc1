//! `wait`: for a signal, an event, or a Kubernetes object's state.

use std::collections::BTreeMap;

use remit_api::{Approvers, DecisionAction, Failure, ObjectWait, Signal, WaitReason, Waiting, clip};
use serde_json::{Map, Value};

use super::{Behaviour, approval::check_approvers, listen::ForEvent};
use crate::{
    compile::{Bench, spelling},
    diagnostic::Field,
    expr::Expr,
    run::{Action, Activity, Arrival, ObjectWatch, Progress, Setback, Site, decision::describe, waiting},
    schema::Schema,
};

#[derive(Debug)]
pub enum Wait {
    Signal(ForSignal),
    Object(Box<ForObject>),
    Event(Box<ForEvent>),
}

#[derive(Debug)]
pub struct ForSignal {
    senders: Option<Approvers>,
    schema: Option<Schema>,
}

#[derive(Debug)]
pub struct ForObject {
    spec: ObjectWait,
    name_from: Option<Expr>,
    until: Expr,
    outputs: BTreeMap<String, Expr>,
}

impl Wait {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Wait) -> Option<Self> {
        let kinds =
            [("signal", spec.signal.is_some()), ("object", spec.object.is_some()), ("event", spec.event.is_some())];
        bench.one_of(at, kinds)?;
        if let Some(event) = &spec.event {
            return Some(Self::Event(Box::new(ForEvent::compile(bench, &at.key("event"), event))));
        }
        match &spec.signal {
            Some(signal) => ForSignal::compile(bench, &at.key("signal"), signal).map(Self::Signal),
            None => ForObject::compile(bench, &at.key("object"), spec.object.as_ref()?).map(Box::new).map(Self::Object),
        }
    }
}

impl ForSignal {
    fn compile(bench: &mut Bench, at: &Field, signal: &Signal) -> Option<Self> {
        check_approvers(bench, &at.key("senders"), signal.senders.as_ref());
        let schema = spelling::schema(bench.findings(), &at.key("schema"), signal.schema.as_deref(), Schema::new)?;
        Some(Self { senders: signal.senders.clone(), schema })
    }

    fn poll(&self, site: &mut Site) -> Progress {
        let value = site.slot.take_ruling(|ruling| {
            let checked = self.schema.as_ref().map_or(Ok(()), |schema| schema.check(&ruling.value));
            checked.map(|()| ruling.value.clone()).map_err(|violation| violation.of("the signal"))
        });
        if let Some(value) = value {
            return site.conclude(None, Map::from_iter([("value".to_owned(), value)]));
        }
        let message = format!("a signal from {}", describe(self.senders.as_ref()));
        let waiting = waiting(WaitReason::Signal, message, site.slot.get().deadline);
        site.slot.wait(Waiting { actions: vec![DecisionAction::Signal], approvers: self.senders.clone(), ..waiting });
        Progress::Moving
    }
}

/// Whether `text` can be one step of an API path and the value of a field selector, and nothing more.
fn is_path_step(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && !text.starts_with('.')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
}

impl ForObject {
    fn compile(bench: &mut Bench, at: &Field, spec: &ObjectWait) -> Option<Self> {
        bench.one_of(at, [("name", spec.name.is_some()), ("nameFrom", spec.name_from.is_some())])?;
        let is_version = spec.api_version.splitn(2, '/').all(is_path_step);
        bench.require(is_version, &at.key("apiVersion"), "is not like v1 or apps/v1");
        for (key, name) in [
            ("kind", Some(&spec.kind)),
            ("name", spec.name.as_ref()),
            ("namespace", spec.namespace.as_ref()),
            ("serviceAccountName", Some(&spec.service_account_name)),
        ] {
            bench.require(name.is_none_or(|name| is_path_step(name)), &at.key(key), "is not a Kubernetes name");
        }
        let is_secret = spec.api_version == "v1" && ["secret", "secrets"].contains(&spec.kind.to_lowercase().as_str());
        bench.require(!is_secret, &at.key("kind"), "a Secret's values must not reach status");
        Some(Self {
            spec: spec.clone(),
            name_from: bench.optional(at, "nameFrom", spec.name_from.as_ref()),
            until: bench.expr_seeing(&["object"], &at.key("until"), &spec.until),
            outputs: bench.exprs(&["object"], &at.key("outputs"), &spec.outputs),
        })
    }

    fn name(&self, site: &Site) -> Result<String, Failure> {
        let Some(expr) = &self.name_from else { return Ok(self.spec.name.clone().unwrap_or_default()) };
        let name = site.reader().text(expr)?;
        if is_path_step(&name) {
            Ok(name)
        } else {
            Err(expr.failure(format_args!("{:?} is not a Kubernetes name", clip(&name, 80))))
        }
    }

    /// The object as it has just been seen or, with no cluster, signalled.
    fn take_object(site: &mut Site) -> Result<Option<Value>, Failure> {
        if !site.slot.draft.world.has_cluster {
            return Ok(site.slot.take_ruling(|ruling| Ok(ruling.value.clone())));
        }
        match site.slot.take_arrival() {
            Some(Arrival::Object(object)) => object,
            _ => Ok(None),
        }
    }

    fn poll(&self, site: &mut Site) -> Result<Progress, Failure> {
        if let Some(object) = Self::take_object(site)? {
            let reader = site.reader().seeing("object", &object);
            if reader.truth(&self.until)? {
                let outputs = reader.fields("outputs", &self.outputs)?;
                return Ok(site.conclude(None, outputs));
            }
        }
        let (spec, name, has_cluster) = (&self.spec, self.name(site)?, site.slot.draft.world.has_cluster);
        let message = format!("{} {name} to meet {}", spec.kind, spec.until.trim());
        let actions = if has_cluster { Vec::new() } else { vec![DecisionAction::Signal] };
        site.slot.wait(Waiting { actions, ..waiting(WaitReason::Object, message, site.slot.get().deadline) });
        if has_cluster && site.slot.send_for(Activity::Watching) {
            let run = site.slot.draft.header.run.clone();
            site.slot.draft.actions.push(Action::Watch(ObjectWatch {
                node: site.slot.path.clone(),
                api_version: spec.api_version.clone(),
                kind: spec.kind.clone(),
                namespace: spec.namespace.clone().unwrap_or_else(|| run.namespace.clone()),
                name,
                service_account: spec.service_account_name.clone(),
                run,
            }));
        }
        Ok(Progress::Moving)
    }
}

impl Behaviour for Wait {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        Ok(match self {
            Self::Signal(signal) => signal.poll(site),
            Self::Object(object) => object.poll(site)?,
            Self::Event(event) => event.poll(site),
        })
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        Some(match self {
            Self::Signal(_) => vec!["value"],
            Self::Event(_) => vec![ForEvent::OUTPUT],
            Self::Object(object) => object.outputs.keys().map(String::as_str).collect(),
        })
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        &["decision"]
    }
}
