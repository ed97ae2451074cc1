//! What a step and a run use up: API writes, CPU time and stored bytes.

use std::{array, fs::Metadata, time::Duration};

use anyhow::Result;
use tokio::time::sleep;
use walkdir::WalkDir;

use super::steps::{self, FURTHER};
use crate::{
    Bench,
    process::Process,
    report::{Figure, Row, Target, float},
};

/// Each amount in a [`Cost`], with its unit.
const AMOUNTS: [(&str, &str); 7] = [
    ("API writes", "writes"),
    ("Operator's CPU", "ms"),
    ("API server's CPU", "ms"),
    ("etcd's CPU", "ms"),
    ("Runner's CPU", "ms"),
    ("Stored bytes", "B"),
    ("Stored files", "files"),
];
/// For Events and whatever else follows a run's end.
const AFTERMATH: Duration = Duration::from_millis(300);

pub type Cost = [f64; AMOUNTS.len()];

pub async fn measure(bench: &Bench) -> Result<Vec<Row>> {
    steps::define(&bench.project).await?;
    bench.project.run("long", 1).await?;
    let (mut steps, mut runs) = (Vec::<Cost>::new(), Vec::new());
    for _ in 0..bench.repeats() {
        let short = in_turn(bench, "short", bench.size(40, 2)).await?;
        let long = in_turn(bench, "long", bench.size(10, 1)).await?;
        steps.push(array::from_fn(|index| (long[index] - short[index]) / float(FURTHER)));
        runs.push(short);
    }
    let mut steps = rows("step on a waiting Runner", &steps);
    let writes = steps.next().map(|writes| writes.target(Target::AtMost(1.2)));
    Ok(writes.into_iter().chain(steps).chain(rows("one-step run", &runs)).collect())
}

/// What is stored is counted on the volume, so with S3 those rows are left out.
pub fn rows<'a>(of: &'a str, costs: &'a [Cost]) -> impl Iterator<Item = Row> + 'a {
    let is_on_volume = costs.iter().any(|[.., files]| *files > 0.0);
    let amounts = AMOUNTS.into_iter().enumerate();
    amounts.filter(move |(_, (amount, _))| is_on_volume || !amount.starts_with("Stored")).map(
        move |(index, (amount, unit))| {
            Row::new(format!("{amount} per {of}"), Figure::new(unit, costs.iter().map(|cost| cost[index])))
        },
    )
}

/// The mean of so many runs, one after another.
async fn in_turn(bench: &Bench, workflow: &str, count: usize) -> Result<Cost> {
    let runs = async {
        for _ in 0..count {
            bench.project.run(workflow, 1).await?;
        }
        Ok(())
    };
    Ok(of(bench, count, runs).await?.1)
}

/// Does `work` on a quiet cluster, and gives also what it has used for each of its `count` runs.
pub async fn of<T>(bench: &Bench, count: usize, work: impl Future<Output = Result<T>>) -> Result<(T, Cost)> {
    // The API server's page of metrics costs it CPU time, so it is read outside the rest.
    let earlier = bench.cluster.writes().await?;
    bench.settle().await?;
    let before = used(bench)?;
    let outcome = work.await?;
    sleep(AFTERMATH).await;
    let mut after = used(bench)?;
    let writes = bench.cluster.writes().await?.since(&earlier);
    eprintln!("    writes of {count} runs: {:?}", writes.0);
    after[0] = writes.total();
    Ok((outcome, array::from_fn(|index| (after[index] - before[index]) / float(count))))
}

/// The amounts so far, but for the writes.
fn used(bench: &Bench) -> Result<Cost> {
    let Bench { cluster, runner, options, .. } = bench;
    let [operator, api_server, etcd, runner] =
        [&cluster.operator, &cluster.api_server, &cluster.etcd, &runner.process].map(Process::cpu_seconds);
    let (mut bytes, mut files) = (0, 0);
    for entry in WalkDir::new(options.state.join("volumes")).into_iter().flatten() {
        if let Some(file) = entry.metadata().ok().filter(Metadata::is_file) {
            bytes += usize::try_from(file.len())?;
            files += 1;
        }
    }
    Ok([0.0, operator? * 1e3, api_server? * 1e3, etcd? * 1e3, runner? * 1e3, float(bytes), float(files)])
}
