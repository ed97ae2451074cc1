//! Requests that rest on who makes them: Decisions, and requests to read a run, to send an event or to reach memory.

use jiff::Timestamp;
use k8s_openapi::api::authorization::v1::ResourceAttributes;
use kube::{Api, Resource as _, ResourceExt as _};
use remit_api::{
    AccessRequest, AccessRequestSpec, AgentRole, Decision, DecisionSpec, Digest, Grant, Identity, MemoryRequest,
    Workflow, WorkflowRun, protocol::RunRef,
};
use serde_json::json;

use super::{Admission, Admitted, Denied, Request, Verdict};
use crate::{
    cluster::is_name,
    gateway::{Pass, Ticket, Warrant, proxy_path},
    pods::owner,
};

impl Admission {
    pub(super) async fn decision(&self, mut request: Request<Decision>) -> Verdict {
        if let Some(spec) = request.object.spec.as_object_mut() {
            spec.remove("stamp");
        }
        let decision: DecisionSpec = request.object.spec()?;
        let username = request.username().to_owned();
        let author = Identity { username, groups: request.user.groups.unwrap_or_default(), authenticated: true };
        let stamp = self.driver.stamp(&request.namespace, &decision, author, !request.dry_run).await?;

        let mut additions = vec![("/spec/stamp", json!(stamp))];
        if request.object.owner_references().is_empty() {
            additions.push(("/metadata/ownerReferences", json!([owner(&decision.run, &stamp.run_uid, false)])));
        }
        Ok(Admitted { additions, ..Admitted::default() })
    }

    pub(super) async fn access(&self, request: Request<AccessRequest>) -> Verdict {
        let AccessRequestSpec { run: name, emit, memory, .. } = request.object.spec()?;
        if let Some(event) = emit {
            return self.emission(request, event).await;
        }
        if let Some(asked) = memory {
            return self.memory(request, asked).await;
        }
        let namespace = request.namespace.clone();
        let action = ResourceAttributes {
            verb: Some("get".to_owned()),
            group: Some(WorkflowRun::group(&()).into()),
            resource: Some(WorkflowRun::plural(&()).into()),
            subresource: Some("log".to_owned()),
            namespace: Some(namespace.clone()),
            name: Some(name.clone()),
            ..ResourceAttributes::default()
        };
        if !self.may(&request.user, action).await? {
            let user = request.username();
            return Err(Denied::forbidden(format!("{user} may not get workflowruns/log of {name} in {namespace}")));
        }
        let runs = Api::<WorkflowRun>::namespaced(self.client.clone(), &namespace);
        let found = if is_name(&name) { runs.get_metadata_opt(&name).await? } else { None };
        // A run that is gone may have a record.
        let uid = found.and_then(|run| run.uid()).unwrap_or_default();

        let ticket = Ticket::issue(RunRef { namespace, name, uid }, &self.key, Timestamp::now());
        let grant = Grant { ticket, path: proxy_path(&self.namespace) };
        Ok(Admitted { additions: vec![("/spec/grant", json!(grant))], ..Admitted::default() })
    }

    async fn memory(&self, request: Request<AccessRequest>, asked: MemoryRequest) -> Verdict {
        let (namespace, user) = (request.namespace.clone(), request.username().to_owned());
        let verb = if asked.forget { "delete" } else { "get" };
        let action = ResourceAttributes {
            verb: Some(verb.to_owned()),
            group: Some(AgentRole::group(&()).into()),
            resource: Some(AgentRole::plural(&()).into()),
            subresource: Some("memory".to_owned()),
            namespace: Some(namespace.clone()),
            name: asked.role.clone(),
            ..ResourceAttributes::default()
        };
        if !self.may(&request.user, action).await? {
            return Err(Denied::forbidden(format!("{user} may not {verb} agentroles/memory in {namespace}")));
        }
        let grant = Warrant::new(namespace, user, asked).grant(&self.key, &self.namespace);
        Ok(Admitted { additions: vec![("/spec/grant", json!(grant))], ..Admitted::default() })
    }

    async fn emission(&self, request: Request<AccessRequest>, event: Digest) -> Verdict {
        let (namespace, user) = (request.namespace.clone(), request.username().to_owned());
        let action = ResourceAttributes {
            verb: Some("create".to_owned()),
            group: Some(Workflow::group(&()).into()),
            resource: Some(Workflow::plural(&()).into()),
            subresource: Some("events".to_owned()),
            namespace: Some(namespace.clone()),
            ..ResourceAttributes::default()
        };
        if !self.may(&request.user, action).await? {
            return Err(Denied::forbidden(format!("{user} may not create workflows/events in {namespace}")));
        }
        let grant = Grant { ticket: Pass::issue(namespace, user, event, &self.key), path: Pass::path(&self.namespace) };
        Ok(Admitted { additions: vec![("/spec/grant", json!(grant))], ..Admitted::default() })
    }
}
