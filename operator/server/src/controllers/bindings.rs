//! Tells the broker of each RunnerBinding, and writes into status what the broker knows of it.
//!
//! A status is written only when it has changed, so a machine that is idle costs the API server nothing.

use std::{collections::BTreeMap, pin::pin, sync::Arc, time::Duration};

use futures::{StreamExt as _, stream};
use jiff::Timestamp;
use kube::{
    ResourceExt as _,
    runtime::{WatchStreamExt as _, reflector, reflector::Store, watcher, watcher::Event},
};
use remit_api::{
    GatewayAddress, Machine, PoolPods, RunnerBinding, RunnerBindingSpec, RunnerBindingStatus, clip,
    protocol::machine::Binding,
};
use tokio::time::{Instant, sleep, timeout_at};

use super::{CONCURRENCY, Context, conditions::Standing};
use crate::{
    broker::{OFFLINE_AFTER, Record, View},
    cluster::{Stored, cause},
};

/// The least time between two writes of one status, unless its spec or its readiness has changed.
const WRITE_EVERY: Duration = Duration::from_secs(3);
/// News that comes in this time shares the next look at the statuses.
const GATHER_FOR: Duration = Duration::from_millis(100);
const MAX_CLAIMS_SHOWN: usize = 200;

type Object = Stored<RunnerBinding>;

pub async fn control(context: Arc<Context>) {
    let (store, writer) = reflector::store();
    let events = context.clients.watch(watcher::Config::default()).reflect(writer);
    let follow = async {
        let (mut events, broker) = (pin!(events), &context.broker);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init | Event::InitApply(_)) => {}
                Ok(Event::InitDone) => broker.bind_all(store.state().iter().filter_map(|it| record(it)).collect()),
                Ok(Event::Apply(object)) => match record(&object) {
                    Some(record) => broker.bind(record),
                    None => broker.unbind(&binding_of(&object)),
                },
                Ok(Event::Delete(object)) => broker.unbind(&binding_of(&object)),
                Err(error) => tracing::warn!(%error, "cannot watch RunnerBindings"),
            }
        }
    };
    tokio::select! {
        () = follow => {}
        () = publish(&context, &store) => {}
    }
}

pub fn binding_of(object: &Object) -> Binding {
    let (namespace, uid) = (object.namespace().unwrap_or_default(), object.uid().unwrap_or_default());
    Binding { namespace, name: object.name_any(), uid }
}

/// One that is being deleted counts as gone, so that a finalizer cannot put off its revocation.
fn record(object: &Object) -> Option<Record> {
    let status = status_of(object);
    object.metadata.deletion_timestamp.is_none().then(|| Record {
        binding: binding_of(object),
        generation: object.metadata.generation.unwrap_or_default(),
        labels: object.labels().clone(),
        spec: object.spec().ok(),
        was_online: is_ready(&status),
        key: status.key,
        paired_with: status.paired_with,
        machine: status.machine,
    })
}

fn status_of(object: &Object) -> RunnerBindingStatus {
    object.status().ok().flatten().unwrap_or_default()
}

fn is_ready(status: &RunnerBindingStatus) -> bool {
    status.conditions.iter().any(|it| it.type_ == "Ready" && it.status == "True")
}

async fn publish(context: &Context, store: &Store<Object>) {
    let mut changes = context.broker.changes();
    let mut quiet_until = BTreeMap::<Binding, Instant>::new();
    loop {
        changes.mark_unchanged();
        let (now, time, mut views) = (Instant::now(), Timestamp::now(), context.broker.views());
        quiet_until.retain(|_, until| now < *until);
        let (mut writes, mut expiries) = (Vec::new(), Vec::new());
        for object in store.state() {
            let binding = binding_of(&object);
            let Some(view) = views.remove(&binding) else { continue };
            let (before, after) = (status_of(&object), describe(&object, view, &context.gateway, time));
            let is_urgent =
                before.observed_generation != after.observed_generation || is_ready(&before) != is_ready(&after);
            expiries.extend(until_code_expires(&object, time).and_then(|left| now.checked_add(left)));
            if before != after && (is_urgent || !quiet_until.contains_key(&binding)) {
                quiet_until.insert(binding, now + WRITE_EVERY);
                writes.push(write(context, object, after));
            }
        }
        stream::iter(writes).for_each_concurrent(usize::from(CONCURRENCY), |write| write).await;
        // The end of a quiet time also brings a failed write again.
        match quiet_until.values().chain(&expiries).min() {
            Some(due) => drop(timeout_at(*due, changes.changed()).await),
            None => drop(changes.changed().await),
        }
        sleep(GATHER_FOR).await;
    }
}

/// If the object has changed meanwhile, the watch brings it again.
async fn write(context: &Context, object: Arc<Object>, status: RunnerBindingStatus) {
    if let Err(error) = context.clients.replace_status(&object, &status).await {
        tracing::warn!(?object, cause = cause(&error), "cannot write a status; trying again");
    }
}

fn until_code_expires(object: &Object, now: Timestamp) -> Option<Duration> {
    object.spec::<RunnerBindingSpec>().ok()?.pairing?.expires.duration_since(now).try_into().ok()
}

fn describe(object: &Object, mut view: View, gateway: &GatewayAddress, now: Timestamp) -> RunnerBindingStatus {
    let known = status_of(object);
    let standing = match object.spec::<RunnerBindingSpec>() {
        Ok(spec) if spec.pool.is_some() => pool_standing(&spec, &view),
        Ok(spec) if known.key.is_none() => unpaired_standing(&object.name_any(), &spec, now),
        Ok(spec) => machine_standing(&spec, &view),
        Err(error) => Standing::Stalled("Invalid", error.to_string()),
    };
    view.claims.truncate(MAX_CLAIMS_SHOWN);
    RunnerBindingStatus {
        observed_generation: object.metadata.generation,
        gateway: object.spec.get("pool").is_none().then(|| gateway.clone()),
        conditions: standing.conditions(object, now),
        machine: view.machine,
        pods: view.pods,
        claims: view.claims,
        ..known
    }
}

fn pool_standing(spec: &RunnerBindingSpec, view: &View) -> Standing {
    let PoolPods { starting, idle, busy } = view.pods.unwrap_or_default();
    match &view.trouble {
        Some(trouble) => Standing::Reconciling("PodsFailing", trouble.clone()),
        None if spec.drain => Standing::Ready("Draining", format!("Draining: {busy} busy")),
        None => Standing::Ready("PoolReady", format!("{idle} idle, {busy} busy, {starting} starting")),
    }
}

fn unpaired_standing(name: &str, spec: &RunnerBindingSpec, now: Timestamp) -> Standing {
    match &spec.pairing {
        Some(pairing) if pairing.expires <= now => {
            Standing::Stalled("CodeExpired", format!("Its code has expired: run `remit runner pair {name}` again"))
        }
        Some(_) => Standing::Reconciling("Unpaired", "Waiting for a machine to use its code".to_owned()),
        None => Standing::Reconciling("Unpaired", format!("No machine is paired: run `remit runner pair {name}`")),
    }
}

fn machine_standing(spec: &RunnerBindingSpec, view: &View) -> Standing {
    let held = view.claims.len();
    match &view.machine {
        None => Standing::Reconciling("Offline", "Paired, but its Runner has not been started".to_owned()),
        Some(_) if !view.is_online => {
            let silence = OFFLINE_AFTER.as_secs();
            let message = format!("Not heard from for over {silence}s: run `remit runner doctor` on the machine");
            Standing::Reconciling("Offline", message)
        }
        Some(machine) if spec.drain || machine.draining => {
            Standing::Ready("Draining", format!("Draining: {held} busy"))
        }
        Some(Machine { capacity, platform, .. }) => {
            let capacity = spec.capacity.unwrap_or(u32::MAX).min(*capacity);
            Standing::Ready("Connected", format!("{held} of {capacity} busy, on {}", clip(platform, 64)))
        }
    }
}

#[cfg(test)]
mod tests {
    use remit_api::Digest;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn says_how_it_stands_and_the_same_again_when_nothing_has_changed() {
        let code = |expires| json!({"pairing": {"codeDigest": Digest::of(b""), "expires": expires}});
        let paired = json!({"key": format!("ed25519:{}", "0".repeat(64))});
        let cases = [
            (json!({}), Value::Null, false, "Unpaired", "remit runner pair laptop"),
            (code("2100-01-01T00:00:00Z"), Value::Null, false, "Unpaired", "to use its code"),
            (code("2000-01-01T00:00:00Z"), Value::Null, false, "CodeExpired", "again"),
            (code("2000-01-01T00:00:00Z"), paired.clone(), true, "Connected", "0 of 4 busy"),
            (json!({"capacity": 2}), paired.clone(), true, "Connected", "0 of 2 busy"),
            (json!({"drain": true}), paired.clone(), true, "Draining", "0 busy"),
            (json!({}), paired, false, "Offline", "remit runner doctor"),
            (json!({"pool": {"maxPods": 1}}), Value::Null, true, "PoolReady", "0 idle"),
            (
                json!({"pool": {"maxPods": 1, "idleTimeout": "99999d"}}),
                Value::Null,
                true,
                "Invalid",
                "pool.idleTimeout",
            ),
        ];
        let gateway = GatewayAddress { url: None, fingerprint: Digest::of(b"") };
        for (spec, status, is_online, reason, message) in cases {
            let machine = Machine { capacity: 4, ..Machine::default() };
            let view = || View { machine: Some(machine.clone()), is_online, pods: None, trouble: None, claims: vec![] };
            let object = json!({"metadata": {"name": "laptop"}, "spec": spec, "status": status});
            let mut object: Object = serde_json::from_value(object).unwrap();

            let status = describe(&object, view(), &gateway, "2050-01-01T00:00:00.5Z".parse().unwrap());
            let ready = &status.conditions[0];
            assert!(ready.reason == reason && ready.message.contains(message), "{spec}: {ready:?}");
            object.status = json!(status);
            assert_eq!(
                describe(&object, view(), &gateway, "2051-01-01T00:00:00Z".parse().unwrap()),
                status_of(&object)
            );
        }
    }
}
