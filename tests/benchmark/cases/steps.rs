//! Steps on a waiting Runner, against a bare status write and against Temporal.

use std::{
    fs::{self, File},
    path::Path,
    time::Instant,
};

use anyhow::{Context as _, Result, ensure};
use kube::{
    ResourceExt as _,
    api::{DynamicObject, PostParams},
};
use serde_json::json;

use super::cost;
use crate::{
    Bench,
    project::{Project, chain},
    report::{Figure, Row, Target, float},
    runner::{Runner, command_at_home, make_home},
    temporal::Temporal,
};

/// The Workflow `long` has so many steps more than `short`, which has one.
pub const FURTHER: usize = 20;

pub async fn define(project: &Project) -> Result<()> {
    project.apply("Workflow", "short", &chain(1, &Runner::placement())).await?;
    project.apply("Workflow", "long", &chain(1 + FURTHER, &Runner::placement())).await
}

/// A round is short, so there are more of them than of other measurements.
pub fn rounds(bench: &Bench) -> usize {
    bench.repeats() * bench.size(5, 1)
}

/// The seconds that one more step takes, and the states that the long run went through.
pub async fn time_step(project: &Project) -> Result<(f64, Vec<DynamicObject>)> {
    let mut states = Vec::new();
    let short = project.run("short", 1).await?;
    let long = project.run_until("Succeeded", "long", 1, |run| states.push(run)).await?;
    Ok(((long - short) / float(FURTHER), states))
}

pub async fn time_peers_step(peer: &mut Temporal) -> Result<f64> {
    let short = peer.run(1, 1).await?;
    Ok((peer.run(1 + FURTHER, 1).await? - short) / float(FURTHER))
}

pub async fn step(bench: &Bench) -> Result<Vec<Row>> {
    let project = &bench.project;
    let writer = Project { client: bench.cluster.client_like_the_operators().await?, ..project.clone() };
    let mut peer = Temporal::start(&bench.options).await?;
    define(project).await?;

    let home = make_home(&bench.options.state)?;
    let [mut remit, mut write, mut temporal, mut sync, mut start] = [const { Vec::new() }; 5];
    for _ in 0..=rounds(bench) {
        sync.push(time_sync(home.path())?);
        start.push(time_start(home.path()).await?);
        let (seconds, states) = time_step(project).await?;
        remit.push(seconds);
        write.push(time_write(&writer, states).await?);
        temporal.push(time_peers_step(&mut peer).await?);
    }
    // The first round only warms up.
    let [remit, write, temporal, sync, start] =
        [remit, write, temporal, sync, start].map(|all| Figure::millis(all.into_iter().skip(1)));
    let row = || Row::new("One step on a waiting Runner", remit.clone());
    Ok(vec![
        row().against("a status write", write).target(Target::AtMost(2.5)),
        row().against("tuned Temporal", temporal).target(Target::Below(1.0)),
        Row::new("Alone: a file, synced with its folder", sync),
        Row::new("Alone: `true`", start),
    ])
}

/// The mean seconds that it takes to store a file of a receipt's size for good.
fn time_sync(folder: &Path) -> Result<f64> {
    let (folder, start) = (tempfile::tempdir_in(folder)?, Instant::now());
    for index in 0..FURTHER {
        let file = folder.path().join(index.to_string());
        fs::write(&file, [0; 1500])?;
        File::open(file)?.sync_all()?;
        File::open(&folder)?.sync_all()?;
    }
    Ok(start.elapsed().as_secs_f64() / float(FURTHER))
}

/// The mean seconds that `true` takes, with nothing to confine it.
async fn time_start(home: &Path) -> Result<f64> {
    let mut command = command_at_home("true", home);
    let start = Instant::now();
    for _ in 0..FURTHER {
        ensure!(command.status().await?.success(), "`true` has failed");
    }
    Ok(start.elapsed().as_secs_f64() / float(FURTHER))
}

/// Writes a finished run's statuses to it once more, and gives the mean seconds of a write.
///
/// The run stays finished, so the operator has nothing to do about them.
async fn time_write(writer: &Project, mut states: Vec<DynamicObject>) -> Result<f64> {
    let runs = writer.api("WorkflowRun");
    let name = states.last().context("the run had no status")?.name_any();
    states.retain(|state| state.data["status"]["nodes"].is_array());
    // A write that changes nothing would not reach etcd.
    states.dedup_by(|later, earlier| later.data["status"] == earlier.data["status"]);
    let mut run = runs.get(&name).await?;
    let (count, start) = (states.len(), Instant::now());
    for mut state in states {
        let finished_at = run.data["status"]["finishedAt"].take();
        run.data["status"] = state.data["status"].take();
        run.data["status"]["phase"] = json!("Succeeded");
        run.data["status"]["finishedAt"] = finished_at;
        // The API server keeps its record of fields' owners when it is sent none.
        run.metadata.managed_fields = None;
        run = runs.replace_status(&name, &PostParams::default(), &run).await?;
    }
    Ok(start.elapsed().as_secs_f64() / float(count))
}

pub async fn rate(bench: &Bench) -> Result<Vec<Row>> {
    let (project, count) = (&bench.project, bench.size(300, 10));
    let mut peer = Temporal::start(&bench.options).await?;
    define(project).await?;
    project.run("short", count / 10).await?;
    peer.run(1, count / 10).await?;

    let (mut remit, mut costs, mut temporal) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..bench.repeats() {
        let (seconds, cost) = cost::of(bench, count, project.run("short", count)).await?;
        remit.push(float(count) / seconds);
        costs.push(cost);
        bench.settle().await?;
        temporal.push(float(count) / peer.run(1, count).await?);
    }
    let row = Row::new(format!("{count} one-step runs on a waiting Runner"), Figure::new("runs/s", remit));
    let row = row.against("tuned Temporal", Figure::new("runs/s", temporal)).target(Target::AtLeast(1.5));
    Ok([row].into_iter().chain(cost::rows("one of those runs", &costs)).collect())
}
