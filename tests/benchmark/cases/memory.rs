//! Resident memory.

use anyhow::Result;
use serde_json::{Value, json};

use super::pods::{on_pool, with_pool};
use crate::{
    Bench,
    process::Process,
    project::chain,
    report::{Figure, Row, Target},
    runner::Runner,
    watch::Watch,
};

/// The path of the only file in a node's input.
const FILE: &str = r#""$(grep -o '/[^"]*' "$REMIT_INPUT")""#;

pub fn row(what: impl Into<String>, mib: f64, below: f64) -> Row {
    Row::new(what, Figure::new("MiB", [mib])).target(Target::Below(below))
}

pub async fn idle(bench: &Bench) -> Result<Vec<Row>> {
    bench.cluster.await_quiet().await?;
    Ok(vec![row("Operator's memory, idle", bench.cluster.operator.resident_mib()?, 30.0)])
}

/// Each run has an attempt that waits for a Runner, so the operator cannot put it aside as it might one at a gate.
pub async fn live(bench: &Bench) -> Result<Vec<Row>> {
    let (project, operator, count) = (&bench.project, &bench.cluster.operator, bench.size(1000, 10));
    project.apply("Workflow", "live", &chain(10, &json!({"runner": {"name": "absent"}}))).await?;
    operator.forget_peak()?;
    let before = operator.resident_mib()?;
    project.run_until("Running", "live", count, drop).await?;
    bench.settle().await?;
    Ok(vec![
        row(format!("Operator's peak memory with {count} live runs"), operator.peak_mib()?, 100.0),
        Row::new("Of that, resident before they began", Figure::new("MiB", [before])),
    ])
}

pub async fn artifact(bench: &Bench) -> Result<Vec<Row>> {
    let (project, mib) = (&bench.project, bench.size(1024, 8));
    project.apply("Workflow", "small", &round_trip(1)).await?;
    project.apply("Workflow", "large", &round_trip(mib << 20)).await?;
    // A pod that is used again has a runner whose memory can be read before and after.
    let pool = json!({"minIdle": 1, "maxPods": 1, "reuse": true});
    with_pool(bench, 1, &pool, async {
        let in_pod = Process::of(&Watch::start(project.pods(), "").await?.next().await?)?;
        project.run("small", 1).await?;
        let mut before = Vec::new();
        let processes = [&bench.cluster.operator, &in_pod, &bench.runner.process];
        for (name, process) in ["the operator", "a pod's runner", "a paired Runner"].into_iter().zip(processes) {
            process.forget_peak()?;
            before.push((name, process, process.resident_mib()?));
        }
        let seconds = project.run("large", 1).await?;

        let mut rows = Vec::new();
        for (name, process, resident) in before {
            rows.push(row(
                format!("An artifact of {mib} MiB: more memory in {name}"),
                process.peak_mib()? - resident,
                32.0,
            ));
        }
        rows.push(Row::new(format!("An artifact of {mib} MiB: up and down, twice"), Figure::new("s", [seconds])));
        Ok(rows)
    })
    .await
}

/// A file goes from a pod to the machine, and another of its size comes back.
fn round_trip(bytes: usize) -> Value {
    let task =
        |script: String| json!({"command": ["sh", "-ec", script], "outputs": [{"name": "blob", "kind": "file"}]});
    json!({"placement": on_pool(), "nodes": [
        {"name": "make", "task": task(format!(r#"head -c {bytes} /dev/zero >"$REMIT_OUTPUT/blob""#))},
        {
            "name": "turn",
            "placement": Runner::placement(),
            "with": {"blob": "nodes.make.outputs.blob"},
            "task": task(format!(r#"tr '\0' x <{FILE} >"$REMIT_OUTPUT/blob""#)),
        },
        {
            "name": "check",
            "with": {"blob": "nodes.turn.outputs.blob"},
            "task": {"command": ["sh", "-ec", format!("test $(wc -c <{FILE}) = {bytes}")]},
        },
    ]})
}
