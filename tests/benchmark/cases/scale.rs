//! Runs that are only kept, or only wait, should cost nothing.

use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt as _, future::ready};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::json;
use tokio::time::sleep;

use super::{memory, steps};
use crate::{
    Bench,
    cluster::{OPERATOR_NAMESPACE, builtin},
    report::{Figure, Row, Target, float},
    temporal::Temporal,
};

/// What the kubelet and the API server write for themselves, however idle the cluster is.
const HEARTBEATS: [&str; 2] = ["leases", "nodes"];

pub async fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let (project, finished, gates) = (&bench.project, bench.size(10_000, 20), bench.size(1000, 5));
    steps::define(project).await?;
    let skipped = json!({"name": "skipped", "when": "false", "task": {"command": ["true"]}});
    project.apply("Workflow", "finished", &json!({"nodes": [skipped]})).await?;
    project.apply("Workflow", "gate", &json!({"nodes": [{"name": "gate", "approval": {}}]})).await?;

    let alone = step(bench).await?;
    // One more than the chart's `retention.runs.maxCount` would be deleted, which is a write.
    project.remove_runs().await?;
    project.run("finished", finished).await?;
    project.run_until("AwaitingApproval", "gate", gates, drop).await?;
    bench.settle().await?;
    let idle = Duration::from_secs(bench.size(30, 2).try_into()?);
    let writes = writes_during(bench, idle).await?;
    let resident = bench.cluster.operator.resident_mib()?;
    // The records of the runs at gates have fallen due meanwhile.
    bench.settle().await?;
    let crowded = step(bench).await?;

    let case = |what: &str| format!("{finished} finished runs and {gates} at gates: {what}");
    Ok(vec![
        Row::new(case(&format!("idle for {idle:?}")), Figure::new("writes", [writes])).target(Target::AtMost(0.0)),
        Row::new(case("a step"), crowded.0).against("with none", alone.0).target(Target::AtMost(1.1)),
        Row::new(case("a step, by Temporal's"), crowded.1).against("with none", alone.1),
        memory::row(case("operator's memory"), resident, 100.0),
    ])
}

/// A step's time, and that as a multiple of a step in Temporal.
///
/// The two measurements are minutes apart, and a machine's speed drifts. Temporal drifts with it, and has no kept runs.
async fn step(bench: &Bench) -> Result<(Figure, Figure)> {
    let (mut peer, mut rounds) = (Temporal::start(&bench.options).await?, Vec::new());
    for _ in 0..=steps::rounds(bench) {
        let (seconds, _) = steps::time_step(&bench.project).await?;
        rounds.push((seconds, seconds / steps::time_peers_step(&mut peer).await?));
    }
    // The first round only warms up.
    let (times, multiples): (Vec<_>, Vec<_>) = rounds.into_iter().skip(1).unzip();
    Ok((Figure::millis(times), Figure::new("of Temporal's", multiples)))
}

/// The API server's counters do not say who wrote, so the operator's own Leases are counted by a watch.
async fn writes_during(bench: &Bench, time: Duration) -> Result<f64> {
    let leases = builtin::<Lease>(&bench.cluster.client, OPERATOR_NAMESPACE);
    let version = leases.list(&ListParams::default()).await?.metadata.resource_version.unwrap_or_default();
    let earlier = bench.cluster.writes().await?;
    let changes = leases.watch(&WatchParams::default(), &version).await?.take_until(sleep(time));
    let renewals = changes.filter(|change| ready(!matches!(change, Ok(WatchEvent::Bookmark(_))))).count().await;

    let mut writes = bench.cluster.writes().await?.since(&earlier);
    writes.0.retain(|resource, _| !HEARTBEATS.contains(&resource.as_str()));
    eprintln!("    writes while idle: {:?}, and {renewals} of the operator's Leases", writes.0);
    Ok(writes.total() + float(renewals))
}
