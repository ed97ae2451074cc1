//! Says whether each Workflow and AgentRole can be used, and stores each revision of a Workflow's plan.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use kube::{
    ResourceExt,
    core::PartialObjectMeta,
    runtime::{
        Controller,
        controller::Action,
        reflector::{ObjectRef, Store},
        watcher,
    },
};
use remit_api::{AgentRole, AgentRoleStatus, Digest, Workflow, WorkflowStatus};
use remit_driver::HostError;
use remit_engine::{Diagnostic, Library, Plan, Reference, Severity, check_role, check_workflow};
use tokio::task::block_in_place;

use super::{Context, Retry, conditions::Standing, log_failures, retry, settings};
use crate::cluster::Stored;

const REVISIONS: usize = 10;

type Key = ObjectRef<Stored<Workflow>>;

/// What each Workflow reached when it was last checked. One with no entry may depend on anything in its namespace.
#[derive(Default)]
pub struct Dependents(Mutex<HashMap<Key, BTreeSet<Reference>>>);

impl Dependents {
    fn lock(&self) -> MutexGuard<'_, HashMap<Key, BTreeSet<Reference>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The other Workflows to check again, now that `changed` has changed.
    fn of(&self, changed: &Reference, namespace: Option<&str>, workflows: &Store<Stored<Workflow>>) -> Vec<Key> {
        let mut reached = self.lock();
        reached.retain(|key, _| workflows.get(key).is_some());
        let neighbours = workflows.state().into_iter().filter(|it| it.metadata.namespace.as_deref() == namespace);
        neighbours
            .map(|workflow| Key::from_obj(&workflow))
            .filter(|key| !matches!(changed, Reference::Workflow(name) if *name == key.name))
            .filter(|key| reached.get(key).is_none_or(|reached| reached.contains(changed)))
            .collect()
    }
}

pub async fn workflows(context: Arc<Context>) {
    fn dependents<K: ResourceExt>(
        kind: fn(String) -> Reference,
        context: Arc<Context>,
        workflows: Store<Stored<Workflow>>,
    ) -> impl Fn(K) -> Vec<Key> {
        move |it| context.dependents.of(&kind(it.name_any()), it.namespace().as_deref(), &workflows)
    }
    let (clients, all) = (&context.clients, watcher::Config::default);
    let controller = Controller::new(clients.everywhere(), all()).with_config(settings());
    let of_role = dependents::<PartialObjectMeta<AgentRole>>(Reference::Role, context.clone(), controller.store());
    let of_child = dependents::<PartialObjectMeta<Workflow>>(Reference::Workflow, context.clone(), controller.store());
    let controller =
        controller.watches(clients.everywhere(), all(), of_role).watches(clients.everywhere(), all(), of_child);
    log_failures(controller.run(reconcile_workflow, retry, context)).await;
}

pub async fn roles(context: Arc<Context>) {
    let controller = Controller::new(context.clients.everywhere(), watcher::Config::default());
    log_failures(controller.with_config(settings()).run(reconcile_role, retry, context)).await;
}

async fn reconcile_role(role: Arc<Stored<AgentRole>>, context: Arc<Context>) -> Result<Action, Retry> {
    let standing = match role.spec() {
        Ok(spec) => standing(&block_in_place(|| check_role(&role.name_any(), &spec))),
        Err(error) => invalid(error.to_string()),
    };
    let conditions = standing.conditions(&role, Timestamp::now());
    context.publish(&role, &AgentRoleStatus { observed_generation: role.metadata.generation, conditions }).await?;
    context.runs.wake_queued(&role.namespace().unwrap_or_default());
    Ok(Action::await_change())
}

async fn reconcile_workflow(workflow: Arc<Stored<Workflow>>, context: Arc<Context>) -> Result<Action, Retry> {
    let (standing, plan) = compile(&workflow, &context).await?;
    let earlier = workflow.status::<WorkflowStatus>().ok().flatten().unwrap_or_default().revisions;
    let status = WorkflowStatus {
        observed_generation: workflow.metadata.generation,
        revisions: plan.into_iter().chain(earlier.into_iter().filter(|it| Some(*it) != plan)).take(REVISIONS).collect(),
        conditions: standing.conditions(&workflow, Timestamp::now()),
    };
    context.publish(&workflow, &status).await?;
    context.runs.wake_queued(&workflow.namespace().unwrap_or_default());
    Ok(Action::await_change())
}

/// How the Workflow stands and, if it can run, the digest of its stored plan.
async fn compile(workflow: &Stored<Workflow>, context: &Context) -> Result<(Standing, Option<Digest>), Retry> {
    let (namespace, name) = (workflow.namespace().unwrap_or_default(), workflow.name_any());
    let (root, key) = (Reference::Workflow(name.clone()), Key::from_obj(workflow));
    // Until its dependencies are known again, a change to any definition must count.
    context.dependents.lock().remove(&key);
    let read = async {
        let known = Library { workflows: [(name.clone(), workflow.spec()?)].into(), ..Library::default() };
        context.driver.library(&namespace, &root, known).await
    };
    let library = match read.await {
        Ok(library) => library,
        Err(HostError::Malformed(message)) => return Ok((invalid(message), None)),
        Err(error) => return Err(Retry(error.to_string())),
    };
    context.dependents.lock().insert(key, library.reach(&root));

    let found = standing(&block_in_place(|| check_workflow(&name, &library, context.driver.limits())));
    if !matches!(found, Standing::Ready(..)) {
        return Ok((found, None));
    }
    match block_in_place(|| Plan::compile(&root, &library)) {
        Ok(plan) => {
            let digest =
                context.driver.store_plan(&namespace, &plan).await.map_err(|error| Retry(error.to_string()))?;
            Ok((found, Some(digest)))
        }
        Err(diagnostics) => Ok((standing(&diagnostics), None)),
    }
}

fn invalid(message: String) -> Standing {
    Standing::Stalled("Invalid", message)
}

fn standing(diagnostics: &[Diagnostic]) -> Standing {
    let Some(worst) = diagnostics.iter().map(|it| it.severity).min() else {
        return Standing::Ready("Valid", "Valid".to_owned());
    };
    let shown: Vec<_> = diagnostics.iter().filter(|it| it.severity == worst).map(ToString::to_string).collect();
    match worst {
        Severity::Error => invalid(shown.join("; ")),
        Severity::Missing => Standing::Reconciling("MissingReference", shown.join("; ")),
        Severity::Warning => Standing::Ready("Valid", format!("Valid, with warnings: {}", shown.join("; "))),
    }
}
