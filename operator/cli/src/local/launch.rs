//! Setting a run going on this machine: a new one, a retry, or one that has stopped.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use remit_api::{WorkflowRun, WorkflowRunSpec};
use remit_engine::{Library, Plan, Reference, check_run};
use uuid::Uuid;

use super::{Home, Origin, Session};
use crate::{
    manifest::{Document, Manifests, Secrets},
    site::POLL,
    ui,
};

/// How many times to try for a lock that another command may hold for a moment.
const LOCK_TRIES: u32 = 5;

/// Refuses what admission would, and what a run on a cluster could only wait for.
pub fn admit(home: &Home, spec: &WorkflowRunSpec, manifests: &Manifests, document: Option<&Document>) -> Result<()> {
    let library = &manifests.library;
    manifests.locate(check_run(spec, library, &home.settings()?.limits), document).or(())?;
    manifests.secrets.problems_of_run(spec, library).or(())?;
    if let Some(earlier) = &spec.retry_of {
        home.folder(&earlier.run).and_then(|folder| folder.read()).context("spec.retryOf.run")?;
    }
    if let Some((name, wanted)) = spec.workflow_ref.as_ref().and_then(|it| Some((&it.name, it.revision?))) {
        let plan = Plan::compile(&Reference::Workflow(name.clone()), library);
        let matches = plan.is_ok_and(|plan| plan.digest() == wanted);
        ensure!(matches, "spec.workflowRef.revision: these files do not hold revision {wanted} of {name}");
    }
    Ok(())
}

/// Stores an admitted run, and sets it going.
pub async fn launch(
    home: &Home,
    run: WorkflowRun,
    manifests: Manifests,
    sources: Vec<PathBuf>,
    directory: PathBuf,
) -> Result<Session> {
    let Manifests { library: Library { workflows, roles }, secrets, .. } = manifests;
    let name = run.metadata.name.clone().unwrap_or_else(|| {
        let prefix = run.metadata.generate_name.as_deref().unwrap_or_default();
        format!("{prefix}{:.6}", Uuid::new_v4().simple().to_string())
    });
    let folder = home.folder(&name)?;
    home.prepare()?;
    let lock = folder.create(run, &Origin { workflows, roles, directory, sources, secret_files: secrets.files() })?;
    ui::note(format_args!("Run {name} started"));
    Session::start(home, lock, secrets.values()).await
}

/// As on a cluster, a retry sees the definitions as they are now, so that a mended workflow can be tried.
pub async fn retry(home: &Home, earlier: &str, run: WorkflowRun) -> Result<Session> {
    let origin = home.folder(earlier)?.origin()?;
    let manifests = if !origin.sources.is_empty() && origin.sources.iter().all(|source| source.exists()) {
        Manifests::load(&origin.sources)?
    } else {
        ui::note(format_args!("The files of {earlier} cannot be read again; using the definitions that it kept."));
        let mut manifests = Manifests::default();
        manifests.secrets = Secrets::reread(&origin.secret_files);
        manifests.library = Library { workflows: origin.workflows, roles: origin.roles };
        manifests
    };
    admit(home, &run.spec, &manifests, None)?;
    launch(home, run, manifests, origin.sources, origin.directory).await
}

/// Goes on with a run, unless another process drives it.
pub async fn resume(home: &Home, name: &str) -> Result<Session> {
    for _ in 0..LOCK_TRIES {
        if let Some(lock) = home.folder(name)?.try_lock()? {
            return Session::resume(home, lock).await;
        }
        tokio::time::sleep(POLL).await;
    }
    bail!("another process is driving {name}; follow it with `{} watch {name} --local`", ui::program())
}
