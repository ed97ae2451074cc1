//! The objects that `wait` nodes watch.
//!
//! The operator has no rights to them. It impersonates the node's service account, which opts in by granting it that.

use std::{collections::HashMap, pin::pin};

use futures::StreamExt as _;
use kube::{
    Api,
    api::{DynamicObject, GroupVersionKind},
    core::GroupVersion,
    discovery::{self, Scope},
    runtime::{WatchStreamExt as _, watcher},
};
use remit_api::{Failure, FailureClass, NodePath, protocol::RunRef};
use remit_driver::{EventWatch, ObjectWatch};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{Clients, cause, is_name};
use crate::{
    Driver,
    backoff::{Backoff, report},
    triggers::Triggers,
};

pub struct Observers {
    clients: Clients,
    driver: Driver,
    tasks: HashMap<(RunRef, NodePath), AbortOnDropHandle<()>>,
}

impl Observers {
    pub fn new(clients: Clients, driver: Driver) -> Self {
        Self { clients, driver, tasks: HashMap::new() }
    }

    pub fn watch(&mut self, watch: ObjectWatch) {
        let key = (watch.run.clone(), watch.node.clone());
        let (clients, driver) = (self.clients.clone(), self.driver.clone());
        let task = tokio::spawn(async move {
            if let Err(failure) = follow(&clients, &driver, &watch).await {
                report(|| driver.observe(&watch.run, &watch.node, Err(failure.clone()))).await;
            }
        });
        self.tasks.insert(key, AbortOnDropHandle::new(task));
    }

    pub fn listen(&mut self, triggers: Triggers, watch: EventWatch) {
        let key = (watch.run.clone(), watch.node.clone());
        self.tasks.insert(key, AbortOnDropHandle::new(tokio::spawn(triggers.listen(self.driver.clone(), watch))));
    }

    pub fn unwatch(&mut self, run: RunRef, node: NodePath) {
        self.tasks.remove(&(run, node));
    }
}

/// Reports each version of the object, through outages, until it may not be read.
async fn follow(clients: &Clients, driver: &Driver, watch: &ObjectWatch) -> Result<(), Failure> {
    let api = locate(clients, watch).await?;
    let mut versions = pin!(watcher::watch_object(api, &escape(&watch.name)).default_backoff());
    while let Some(version) = versions.next().await {
        match version {
            Ok(object) => {
                let object = object.map(|object| as_json(object, watch));
                report(|| driver.observe(&watch.run, &watch.node, Ok(object.clone()))).await;
            }
            Err(
                watcher::Error::InitialListFailed(kube::Error::Api(status))
                | watcher::Error::WatchStartFailed(kube::Error::Api(status))
                | watcher::Error::WatchError(status),
            ) if matches!(status.code, 400 | 403 | 405) => return Err(refused(watch, &status)),
            Err(error) => tracing::warn!(%error, run = watch.run.name, node = %watch.node, "cannot watch an object"),
        }
    }
    Ok(())
}

async fn locate(clients: &Clients, watch: &ObjectWatch) -> Result<Api<DynamicObject>, Failure> {
    let kind = check(watch)?;
    let unreadable = |cause: String| {
        Failure::new(FailureClass::Environment, format!("cannot read {} {}: {cause}", watch.api_version, watch.kind))
    };
    let mut backoff = Backoff::default();
    let (resource, capabilities) = loop {
        match discovery::pinned_kind(&clients.calls, &kind).await {
            Ok(found) => break found,
            Err(kube::Error::Discovery(_)) => return Err(unreadable("the cluster has no such kind".to_owned())),
            Err(kube::Error::Api(status)) if status.code == 404 => {
                return Err(unreadable("the cluster has no such API version".to_owned()));
            }
            Err(error) => tracing::warn!(cause = cause(&error), "cannot look up a kind; trying again"),
        }
        backoff.pause().await;
    };
    let user = format!("system:serviceaccount:{}:{}", watch.run.namespace, watch.service_account);
    let client = clients.impersonating(user).map_err(|error| unreadable(cause(&error)))?;
    Ok(match capabilities.scope {
        Scope::Cluster => Api::all_with(client, &resource),
        Scope::Namespaced => Api::namespaced_with(client, &watch.namespace, &resource),
    })
}

/// Refuses Secrets, and text that would lead a URL elsewhere.
fn check(watch: &ObjectWatch) -> Result<GroupVersionKind, Failure> {
    let parts = watch.api_version.splitn(2, '/').map(|part| ("apiVersion", part));
    let names = [("namespace", watch.namespace.as_str()), ("serviceAccountName", &watch.service_account)];
    if let Some((field, text)) = parts.chain(names).find(|(_, text)| !is_name(text)) {
        return Err(Failure::new(FailureClass::Logic, format!("wait.object.{field}: {text:?} is not a valid name")));
    }
    let version: GroupVersion =
        watch.api_version.parse().map_err(|error| Failure::new(FailureClass::Logic, format!("{error}")))?;
    if version.group.is_empty() && watch.kind == "Secret" {
        return Err(Failure::new(FailureClass::Permission, "a wait cannot read a Secret"));
    }
    Ok(version.with_kind(&watch.kind))
}

fn refused(watch: &ObjectWatch, status: &kube::core::Status) -> Failure {
    let class = if status.code == 403 { FailureClass::Permission } else { FailureClass::Environment };
    if status.message.contains("cannot impersonate") {
        let account = &watch.service_account;
        return Failure::new(class, format!("the service account {account} has not opted in: {}", status.message));
    }
    Failure::new(class, &status.message)
}

/// A name, as the value in a field selector.
fn escape(name: &str) -> String {
    name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=")
}

/// The same whether it came from a list, whose items may lack their type, or from a watch.
fn as_json(mut object: DynamicObject, watch: &ObjectWatch) -> serde_json::Value {
    object.metadata.managed_fields = None;
    object.types = Some(kube::api::TypeMeta { api_version: watch.api_version.clone(), kind: watch.kind.clone() });
    json!(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watch(api_version: &str, kind: &str, namespace: &str) -> ObjectWatch {
        ObjectWatch {
            run: RunRef { namespace: "team".into(), name: "run".into(), uid: "1".into() },
            node: NodePath::default().child("ready"),
            api_version: api_version.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: "web".into(),
            service_account: "reader".into(),
        }
    }

    #[test]
    fn reads_no_secret_however_it_is_spelled() {
        assert_eq!(check(&watch("apps/v1", "Deployment", "team")).unwrap().group, "apps");
        for (api_version, kind, namespace) in [
            ("v1", "Secret", "team"),
            ("/v1", "Secret", "team"),
            ("v1", "ConfigMap", "team/secrets?"),
            ("apps/v1/../../../api/v1", "Secret", "team"),
        ] {
            assert!(check(&watch(api_version, kind, namespace)).is_err(), "{api_version} {kind} {namespace}");
        }
    }

    #[test]
    fn a_name_adds_no_selector() {
        assert_eq!(escape(r"a,status.phase=x\"), r"a\,status.phase\=x\\");
    }
}
