//! Requests that rest on who makes them: Decisions, and requests to read a run, to send an event or to reach memory.

use jiff::Timestamp;
use k8s_openapi::api::authorization::v1::ResourceAttributes;
use kube::{Api, Resource, ResourceExt as _};
use remit_api::{AccessRequest, AccessRequestSpec, AgentRole, Decision, DecisionSpec, Identity, Workflow, WorkflowRun};
use serde_json::json;

use super::{Admission, Admitted, Denied, Request, Verdict};
use crate::{
    cluster::is_name,
    gateway::{Leave, Ticket},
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
        let leave = if let Some(event) = emit {
            self.demand::<Workflow>(&request, "create", "events", None).await?;
            Leave::Emit(event)
        } else if let Some(asked) = memory {
            let verb = if asked.forget { "delete" } else { "get" };
            self.demand::<AgentRole>(&request, verb, "memory", asked.role.as_deref()).await?;
            Leave::Memory(asked)
        } else {
            self.demand::<WorkflowRun>(&request, "get", "log", Some(&name)).await?;
            let runs = Api::<WorkflowRun>::namespaced(self.client.clone(), &request.namespace);
            let found = if is_name(&name) { runs.get_metadata_opt(&name).await? } else { None };
            // A run that is gone may have a record.
            Leave::Read { name, uid: found.and_then(|run| run.uid()).unwrap_or_default() }
        };
        let ticket = Ticket::new(request.namespace.clone(), request.username().to_owned(), leave, Timestamp::now());
        let grant = ticket.grant(&self.key, &self.namespace);
        Ok(Admitted { additions: vec![("/spec/grant", json!(grant))], ..Admitted::default() })
    }

    /// Refuses the request unless its user has `verb` on this subresource of a `K`.
    async fn demand<K: Resource<DynamicType = ()>>(
        &self,
        request: &Request<AccessRequest>,
        verb: &str,
        subresource: &str,
        name: Option<&str>,
    ) -> Result<(), Denied> {
        let (namespace, user, resource) = (&request.namespace, request.username(), K::plural(&()));
        let action = ResourceAttributes {
            verb: Some(verb.to_owned()),
            group: Some(K::group(&()).into()),
            resource: Some(resource.to_string()),
            subresource: Some(subresource.to_owned()),
            namespace: Some(namespace.clone()),
            name: name.map(str::to_owned),
            ..ResourceAttributes::default()
        };
        if self.may(&request.user, action).await? {
            return Ok(());
        }
        let of = name.filter(|name| !name.is_empty()).map(|name| format!(" of {name}")).unwrap_or_default();
        Err(Denied::forbidden(format!("{user} may not {verb} {resource}/{subresource}{of} in {namespace}")))
    }
}
