//! Says whether each Workflow and AgentRole can be used, and stores each revision of a Workflow's plan.
//!
//! Only their metadata is watched, and only their names are kept.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard},
};

use futures::{StreamExt as _, channel::mpsc, stream};
use jiff::Timestamp;
use kube::{
    ResourceExt,
    core::PartialObjectMeta,
    runtime::watcher::{self, Event},
};
use remit_api::{AgentRole, AgentRoleStatus, Digest, Workflow, WorkflowStatus};
use remit_driver::HostError;
use remit_engine::{Diagnostic, Library, Plan, Reference, Severity, check_role, check_workflow};
use tokio::task::block_in_place;

use super::{
    Context, Retry,
    conditions::Standing,
    queue::{self, Key},
};
use crate::{cluster::Stored, lock::lock, triggers};

const REVISIONS: usize = 10;

/// What a Workflow reached when it was last checked. `None` may be anything in its namespace.
type Reach = Option<BTreeSet<Reference>>;

/// Each Workflow's reach, by its namespace and name.
#[derive(Default)]
pub struct Dependents(Mutex<HashMap<String, HashMap<String, Reach>>>);

impl Dependents {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, HashMap<String, Reach>>> {
        lock(&self.0)
    }

    fn note(&self, workflow: Key, reach: Reach) {
        self.lock().entry(workflow.namespace).or_default().insert(workflow.name, reach);
    }

    fn forget(&self, workflow: &Key) {
        let mut namespaces = self.lock();
        let is_last = namespaces.get_mut(&workflow.namespace).is_some_and(|workflows| {
            workflows.remove(&workflow.name);
            workflows.is_empty()
        });
        if is_last {
            namespaces.remove(&workflow.namespace);
        }
    }

    /// The Workflows to check again after this event, which is of a definition of this kind.
    fn after(&self, event: &Event<impl ResourceExt>, kind: fn(String) -> Reference) -> Vec<Key> {
        let key = |namespace: &String, name: &String| Key { namespace: namespace.clone(), name: name.clone() };
        match event {
            Event::Init | Event::InitApply(_) => Vec::new(),
            // Anything may have changed, or gone, while the watch was down.
            Event::InitDone => {
                let namespaces = self.lock();
                namespaces.iter().flat_map(|(namespace, it)| it.keys().map(|name| key(namespace, name))).collect()
            }
            Event::Apply(object) | Event::Delete(object) => {
                let Key { namespace, name } = Key::of(object);
                let (changed, namespaces) = (kind(name), self.lock());
                let neighbours = namespaces.get(&namespace).into_iter().flatten();
                let reached = neighbours.filter(|(_, reach)| reach.as_ref().is_none_or(|it| it.contains(&changed)));
                reached.map(|(name, _)| key(&namespace, name)).collect()
            }
        }
    }
}

pub async fn control(context: Arc<Context>) {
    let Context { clients, dependents, .. } = &*context;
    let (recheck, rechecks) = mpsc::unbounded();
    let roles = clients.watch::<PartialObjectMeta<AgentRole>>(watcher::Config::default()).flat_map(|event| {
        let event = event.inspect_err(|error| tracing::warn!(%error, "cannot watch AgentRoles")).ok();
        for workflow in event.iter().flat_map(|event| dependents.after(event, Reference::Role)) {
            recheck.unbounded_send(workflow).ok();
        }
        stream::iter(match event {
            Some(Event::Apply(role) | Event::InitApply(role)) => Some(Key::of(&role)),
            _ => None,
        })
    });
    let workflows = clients.watch::<PartialObjectMeta<Workflow>>(watcher::Config::default()).flat_map(|event| {
        let event = event.inspect_err(|error| tracing::warn!(%error, "cannot watch Workflows")).ok();
        let mut keys = event.as_ref().map(|event| dependents.after(event, Reference::Workflow)).unwrap_or_default();
        match event {
            Some(Event::InitApply(workflow)) => dependents.note(Key::of(&workflow), None),
            Some(Event::Apply(workflow) | Event::Delete(workflow)) => keys.push(Key::of(&workflow)),
            _ => {}
        }
        stream::iter(keys)
    });
    tokio::join!(
        queue::work(roles, context.clone(), reconcile_role),
        queue::work(stream::select(workflows, rechecks), context.clone(), reconcile_workflow),
    );
}

async fn reconcile_role(key: Key, context: Arc<Context>) -> Result<(), Retry> {
    let Some(role) = context.clients.find::<AgentRole>(&key.namespace, &key.name).await? else { return Ok(()) };
    context.triggers.note(&role, Reference::Role);
    let standing = match role.spec() {
        Ok(spec) => standing(&block_in_place(|| check_role(&key.name, &spec))),
        Err(error) => invalid(error.to_string()),
    };
    let conditions = standing.conditions(&role, Timestamp::now());
    let differs_from_catalog = super::catalog::differs(&role);
    let status = AgentRoleStatus {
        observed_generation: role.metadata.generation,
        differs_from_catalog,
        triggers: triggers::statuses(&role),
        conditions,
    };
    context.publish(&role, &status).await?;
    context.runs.wake_queued(&key.namespace);
    Ok(())
}

async fn reconcile_workflow(key: Key, context: Arc<Context>) -> Result<(), Retry> {
    // Until its dependencies are known again, a change to any definition must count.
    context.dependents.note(key.clone(), None);
    let Some(workflow) = context.clients.find::<Workflow>(&key.namespace, &key.name).await? else {
        context.dependents.forget(&key);
        return Ok(());
    };
    context.triggers.note(&workflow, Reference::Workflow);
    let (standing, plan) = compile(&workflow, &context).await?;
    let earlier = workflow.status::<WorkflowStatus>().ok().flatten().unwrap_or_default().revisions;
    let status = WorkflowStatus {
        observed_generation: workflow.metadata.generation,
        revisions: plan.into_iter().chain(earlier.into_iter().filter(|it| Some(*it) != plan)).take(REVISIONS).collect(),
        triggers: triggers::statuses(&workflow),
        conditions: standing.conditions(&workflow, Timestamp::now()),
    };
    context.publish(&workflow, &status).await?;
    context.runs.wake_queued(&key.namespace);
    Ok(())
}

/// How the Workflow stands and, if it can run, the digest of its stored plan.
async fn compile(workflow: &Stored<Workflow>, context: &Context) -> Result<(Standing, Option<Digest>), Retry> {
    let (namespace, name) = (workflow.namespace().unwrap_or_default(), workflow.name_any());
    let root = Reference::Workflow(name.clone());
    let read = async {
        let known = Library { workflows: [(name.clone(), workflow.spec()?)].into(), ..Library::default() };
        context.driver.library(&namespace, &root, known).await
    };
    let library = match read.await {
        Ok(library) => library,
        Err(HostError::Malformed(message)) => return Ok((invalid(message), None)),
        Err(error) => return Err(Retry(error.to_string())),
    };
    context.dependents.note(Key::of(workflow), Some(library.reach(&root)));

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
