//! Workflows, roles and runs: what is wrong is refused, and what is only missing draws a warning.

use std::collections::BTreeMap;

use k8s_openapi::api::authorization::v1::ResourceAttributes;
use kube::ResourceExt as _;
use remit_api::{AgentRole, AgentRoleSpec, Workflow, WorkflowRun, WorkflowSpec};
use remit_engine::{Diagnostic, Library, Reference, Severity, check_role, check_workflow};
use tokio::task::block_in_place;

use super::{Admission, Admitted, Denied, Request, Verdict, grants::inline_permissions};

const MAX_SHOWN: usize = 20;
/// Either lets an author name a service account. Whoever may impersonate one has its rights already.
const VERBS_OF_USE: [&str; 2] = ["use", "impersonate"];

impl Admission {
    pub(super) async fn workflow(&self, request: Request<Workflow>) -> Verdict {
        let (name, spec): (_, WorkflowSpec) = (request.object.name_any(), request.object.spec()?);
        let known = Library { workflows: [(name.clone(), spec)].into(), ..Library::default() };
        let library = self.driver.library(&request.namespace, &Reference::Workflow(name.clone()), known).await?;
        let admitted = weigh(block_in_place(|| check_workflow(&name, &library, self.driver.limits())))?;
        let spec = &library.workflows[&name];
        for (account, index) in service_accounts(spec) {
            if !self.may_use(&request, account).await? {
                return Err(Denied::forbidden(format!(
                    "Workflow {name}: spec.nodes[{index}].wait.object.serviceAccountName: {} may not use the service \
                     account {account}; that takes the verb \"use\" on it",
                    request.username()
                )));
            }
        }
        self.may_trigger(&request.user, &request.namespace, &format!("Workflow {name}"), &spec.triggers).await?;
        let permissions = inline_permissions(spec);
        self.may_grant(&request.user, &request.namespace, &format!("Workflow {name}"), &permissions).await?;
        Ok(admitted)
    }

    pub(super) async fn role(&self, request: Request<AgentRole>) -> Verdict {
        let (name, spec): (_, AgentRoleSpec) = (request.object.name_any(), request.object.spec()?);
        let admitted = weigh(block_in_place(|| check_role(&name, &spec)))?;
        self.may_trigger(&request.user, &request.namespace, &format!("AgentRole {name}"), &spec.triggers).await?;
        let permissions = spec.permissions.as_ref().map(|it| ("spec.permissions".to_owned(), it));
        self.may_grant(&request.user, &request.namespace, &format!("AgentRole {name}"), permissions.as_slice()).await?;
        Ok(admitted)
    }

    pub(super) async fn run(&self, request: Request<WorkflowRun>) -> Verdict {
        weigh(self.driver.check_run(&request.namespace, &request.object.spec()?).await?)
    }

    async fn may_use(&self, request: &Request<Workflow>, account: &str) -> Result<bool, Denied> {
        for verb in VERBS_OF_USE {
            let action = ResourceAttributes {
                verb: Some(verb.to_owned()),
                resource: Some("serviceaccounts".to_owned()),
                namespace: Some(request.namespace.clone()),
                name: Some(account.to_owned()),
                ..ResourceAttributes::default()
            };
            if self.may(&request.user, action).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Each service account that the workflow names, with a node that names it.
fn service_accounts(workflow: &WorkflowSpec) -> BTreeMap<&str, usize> {
    let nodes = workflow.nodes.iter().enumerate();
    nodes
        .filter_map(|(index, node)| Some((&*node.wait.as_ref()?.object.as_ref()?.service_account_name, index)))
        .collect()
}

fn weigh(diagnostics: Vec<Diagnostic>) -> Verdict {
    let (errors, others): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(|it| it.severity == Severity::Error);
    match lines(&errors).as_slice() {
        // The API server drops a warning that holds a control character.
        [] => Ok(Admitted {
            warnings: lines(&others).iter().map(|it| it.replace(char::is_control, " ")).collect(),
            ..Admitted::default()
        }),
        [only] => Err(Denied::invalid(only)),
        several => Err(Denied::invalid(format!("\n{}", several.join("\n")))),
    }
}

fn lines(diagnostics: &[Diagnostic]) -> Vec<String> {
    let more = (diagnostics.len() > MAX_SHOWN).then(|| format!("and {} more", diagnostics.len() - MAX_SHOWN));
    diagnostics.iter().take(MAX_SHOWN).map(ToString::to_string).chain(more).collect()
}
