//! Following a run that the operator or another process drives.

use anyhow::{Result, bail, ensure};
use futures::TryStreamExt;
use kube::ResourceExt;
use remit_api::WorkflowRun;

use crate::{
    Exit,
    site::Site,
    ui::{self, Format, progress::Progress},
    waits,
};

/// Prints the name of a run that is not followed, for a script to take.
pub fn announce(run: &WorkflowRun, format: Format) -> Result<Exit> {
    match format {
        Format::Json => ui::print_json(run)?,
        Format::Text => ui::print(run.name_any())?,
    }
    Ok(Exit::Success)
}

/// As [`to_rest`], for a run that has just been created.
pub async fn from_start(site: &Site, run: &WorkflowRun) -> Result<WorkflowRun> {
    ui::note(format_args!("Run {} started", run.name_any()));
    to_rest(site, run).await
}

/// Shows progress until the run ends or only a person can move it.
pub async fn to_rest(site: &Site, run: &WorkflowRun) -> Result<WorkflowRun> {
    until(site, run, |run| waits::needs_person(run, site.has_cluster())).await
}

/// Shows progress until the run ends or `enough` holds.
pub async fn until(site: &Site, first: &WorkflowRun, enough: impl Fn(&WorkflowRun) -> bool) -> Result<WorkflowRun> {
    // Its resource may be gone.
    if waits::phase(first).is_finished() {
        Progress::default().show(first);
        return Ok(first.clone());
    }
    let name = first.name_any();
    let (mut changes, mut progress) = (site.watch(&name), Progress::default());
    while let Some(run) = changes.try_next().await? {
        ensure!(run.uid() == first.uid(), "{name} has been deleted, and another run has its name");
        progress.show(&run);
        if waits::phase(&run).is_finished() || enough(&run) {
            return Ok(run);
        }
        ensure!(!site.is_abandoned(&run)?, "no process drives {name}; go on with `{}`", site.resume_command(&name));
    }
    bail!("the watch on {name} has ended")
}
