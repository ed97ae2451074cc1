//! Gathers what a run names, and pins the run to it.

use std::sync::Arc;

use futures::{StreamExt as _, TryStreamExt as _, stream};
use remit_api::{Digest, Notify, WorkflowRun, WorkflowRunSpec, protocol::RunRef};
use remit_engine::{Changes, Diagnostic, Library, Plan, Reference, Refusal, Severity, State, check_run};
use remit_store::{Shelf, StoreError};

use crate::{Driver, Host, HostError, RunKey, journal, open_run, unavailable};

/// The most definitions that one run may reach.
const MAX_DEFINITIONS: usize = 500;
const MAX_DEFINITIONS_MIB: usize = 32;
const READS_AT_ONCE: usize = 16;

/// Why a run is not pinned.
pub enum Obstacle {
    /// Something is wrong with it, or missing.
    Found(Vec<Diagnostic>),
    /// There was no finding out.
    Trouble(Refusal),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self::Trouble(refusal)
    }
}

impl Obstacle {
    fn at(severity: Severity, field: &str, message: String) -> Self {
        Self::Found(vec![Diagnostic { severity, subject: Reference::Run, field: field.to_owned(), message }])
    }

    fn of_host(field: &str, error: HostError) -> Self {
        match error {
            HostError::Malformed(cause) => Self::at(Severity::Error, field, cause),
            other => unavailable(other).into(),
        }
    }
}

impl<H: Host> Driver<H> {
    /// Adds to `known` what `root` reaches. Entries already in `known` win.
    pub async fn library(&self, namespace: &str, root: &Reference, mut known: Library) -> Result<Library, HostError> {
        let (mut asked, mut bytes) = (std::collections::BTreeSet::new(), 0);
        loop {
            let reached = known.reach(root);
            if reached.len() > MAX_DEFINITIONS {
                return Err(HostError::Malformed(format!(
                    "{root} reaches more than {MAX_DEFINITIONS} roles and workflows"
                )));
            }
            let wanted: Vec<Reference> =
                reached.into_iter().filter(|it| !known.contains(it) && asked.insert(it.clone())).collect();
            if wanted.is_empty() {
                return Ok(known);
            }
            let mut reads = stream::iter(wanted).map(|it| self.definition(namespace, it)).buffered(READS_AT_ONCE);
            while let Some(found) = reads.try_next().await? {
                bytes += serde_json::to_vec(&found).map_or(0, |json| json.len());
                if bytes > MAX_DEFINITIONS_MIB << 20 {
                    let cause = format!("{root} reaches more than {MAX_DEFINITIONS_MIB} MiB of roles and workflows");
                    return Err(HostError::Malformed(cause));
                }
                known.workflows.extend(found.workflows);
                known.roles.extend(found.roles);
            }
        }
    }

    /// A library with that one definition, if there is one.
    async fn definition(&self, namespace: &str, reference: Reference) -> Result<Library, HostError> {
        let (host, mut found) = (&self.0.host, Library::default());
        match reference {
            Reference::Workflow(name) => {
                found.workflows.extend(host.workflow(namespace, &name).await?.map(|spec| (name, spec)));
            }
            Reference::Role(name) => found.roles.extend(host.role(namespace, &name).await?.map(|spec| (name, spec))),
            Reference::Run => {}
        }
        Ok(found)
    }

    /// Checks a run as pinning it would now.
    pub async fn check_run(&self, namespace: &str, spec: &WorkflowRunSpec) -> Result<Vec<Diagnostic>, Refusal> {
        let gathered = async {
            self.earlier_run(namespace, spec).await?;
            self.definitions(namespace, spec).await
        };
        match gathered.await {
            Ok(library) => Ok(check_run(spec, &library, self.limits())),
            Err(Obstacle::Found(diagnostics)) => Ok(diagnostics),
            Err(Obstacle::Trouble(refusal)) => Err(refusal),
        }
    }

    /// Stores a plan, so that runs can name its digest as their revision.
    pub async fn store_plan(&self, namespace: &str, plan: &Plan) -> Result<Digest, Refusal> {
        self.0.store.project(namespace).put(Shelf::Plans, plan.to_bytes().into()).await.map_err(unavailable)
    }

    /// Stores the run's plan and its first segment. Like any other, that counts only with a status write.
    pub(crate) async fn pin(&self, id: RunRef, spec: &WorkflowRunSpec) -> Result<(Arc<Plan>, State, Digest), Obstacle> {
        let namespace = &id.namespace.clone();
        let earlier = self.earlier_run(namespace, spec).await?;
        let library = self.definitions(namespace, spec).await?;
        let plan =
            Plan::compile(&Reference::root_of(spec).unwrap_or(Reference::Run), &library).map_err(Obstacle::Found)?;
        let earlier = match &earlier {
            Some(run) => open_run(&self.0.store, run).await?.zip(journal::head(run)),
            None => None,
        };
        let now = self.now();
        let first =
            Changes::pin(&plan, id, spec, self.limits(), earlier.as_ref().map(|(state, head)| (state, *head)), now);
        let first = first.map_err(Obstacle::Found)?;
        let project = self.0.store.project(namespace);
        let (_, head) =
            tokio::try_join!(self.store_plan(namespace, &plan), journal::append(&project, None, now, &first))?;
        Ok((self.0.plans.share(plan), State::new(first).ok_or_else(|| unavailable("the run has no beginning"))?, head))
    }

    /// Whom to tell of a run that has no plan to say so.
    pub(crate) async fn audience(&self, namespace: &str, spec: &WorkflowRunSpec) -> Result<Vec<Notify>, Refusal> {
        let Some(named) = &spec.workflow_ref else { return Ok(Vec::new()) };
        match self.0.host.workflow(namespace, &named.name).await {
            Ok(Some(workflow)) => Ok(workflow.notify),
            Ok(None) | Err(HostError::Malformed(_)) => Ok(Vec::new()),
            Err(error) => Err(unavailable(error)),
        }
    }

    async fn definitions(&self, namespace: &str, spec: &WorkflowRunSpec) -> Result<Library, Obstacle> {
        const REVISION: &str = "spec.workflowRef.revision";
        let root = Reference::root_of(spec).unwrap_or(Reference::Run);
        let Some(revision) = spec.workflow_ref.as_ref().and_then(|workflow| workflow.revision) else {
            return self
                .library(namespace, &root, Library::default())
                .await
                .map_err(|it| Obstacle::of_host("spec", it));
        };
        let plan = match self.0.store.project(namespace).get(Shelf::Plans, &revision).await {
            Err(StoreError::NotFound(_)) => None,
            stored => Some(Plan::from_bytes(&stored.map_err(unavailable)?).map_err(unavailable)?),
        };
        let library = plan.filter(|plan| *plan.subject() == root).map(|plan| plan.library().clone());
        library.ok_or_else(|| Obstacle::at(Severity::Missing, REVISION, format!("{root} has no revision {revision}")))
    }

    async fn earlier_run(&self, namespace: &str, spec: &WorkflowRunSpec) -> Result<Option<WorkflowRun>, Obstacle> {
        const FIELD: &str = "spec.retryOf.run";
        let Some(name) = spec.retry_of.as_ref().map(|retry| &retry.run) else { return Ok(None) };
        let key = RunKey { namespace: namespace.to_owned(), name: name.clone() };
        let earlier = match self.0.host.read_run(&key).await.map_err(|error| Obstacle::of_host(FIELD, error))? {
            Some(run) => Some(self.records().whole(run).await?),
            None => self.records().find(&key, "").await?,
        };
        match earlier {
            Some(run) if run.status.as_ref().is_some_and(|status| status.phase.is_finished()) => Ok(Some(run)),
            Some(_) => Err(Obstacle::at(Severity::Error, FIELD, format!("{name} has not ended; cancel it first"))),
            None => Err(Obstacle::at(Severity::Error, FIELD, format!("there is no WorkflowRun {name:?}"))),
        }
    }
}
