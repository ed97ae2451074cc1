//! Steps in pods, against pods that nothing orchestrates.

use anyhow::Result;
use kube::api::DeleteParams;
use serde_json::{Value, json};

use crate::{
    Bench,
    project::{self, Project},
    report::{Figure, Row, Target},
    watch::Watch,
};

const POOL: &str = "pool";

pub async fn chain(bench: &Bench) -> Result<Vec<Row>> {
    let (project, steps) = (&bench.project, bench.size(10, 2));
    let bare_pod = bare_pod(project).await?;
    let mut spec = project::chain(steps, &json!({}));
    project.apply("Workflow", "fresh", &spec).await?;
    // The runner is injected into any image that a task names, so the baseline serves for both.
    for node in spec["nodes"].as_array_mut().into_iter().flatten() {
        node["task"]["image"] = bare_pod["containers"][0]["image"].clone();
    }
    project.apply("Workflow", "injected", &spec).await?;
    project.apply("Workflow", "warm", &project::chain(steps, &on_pool())).await?;

    let [mut bare, mut fresh, mut injected, mut warm] = [const { Vec::new() }; 4];
    for _ in 0..bench.repeats() {
        bench.settle().await?;
        let mut seconds = 0.0;
        for _ in 0..steps {
            seconds += project.run_pods(&bare_pod, 1).await?;
        }
        bare.push(seconds);
        for (workflow, samples) in [("fresh", &mut fresh), ("injected", &mut injected)] {
            bench.settle().await?;
            samples.push(project.run(workflow, 1).await?);
        }
        bench.settle().await?;
        let pool = json!({"minIdle": steps, "maxPods": steps});
        warm.push(with_pool(bench, steps, &pool, project.run("warm", 1)).await?);
    }
    let row = |how, samples| {
        Row::new(format!("Chain of {steps}, {how}"), Figure::new("s", samples))
            .against("bare pods", Figure::new("s", bare.clone()))
    };
    Ok(vec![
        row("a fresh pod each", fresh).target(Target::AtMost(0.4)),
        row("a fresh pod each, with the runner injected", injected),
        row("on a pool of as many warm pods", warm).target(Target::AtMost(0.05)),
    ])
}

pub async fn burst(bench: &Bench) -> Result<Vec<Row>> {
    let (project, count) = (&bench.project, bench.size(30, 3));
    let bare_pod = bare_pod(project).await?;
    let (mut bare, mut runs) = (Vec::new(), Vec::new());
    for _ in 0..bench.repeats() {
        bench.settle().await?;
        bare.push(project.run_pods(&bare_pod, count).await?);
        bench.settle().await?;
        runs.push(project.run("one-pod", count).await?);
    }
    let row = Row::new(format!("{count} one-step runs at once, fresh pods"), Figure::new("s", runs));
    Ok(vec![row.against("bare pods", Figure::new("s", bare)).target(Target::AtMost(1.2))])
}

pub fn on_pool() -> Value {
    json!({"runner": {"name": POOL}})
}

/// Does `work` once a pool has so many idle pods and the kubelet has done with them, and then removes the pool.
pub async fn with_pool<T>(
    bench: &Bench,
    idle: usize,
    pool: &Value,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let (project, bindings) = (&bench.project, bench.project.api("RunnerBinding"));
    project.apply("RunnerBinding", POOL, &json!({"pool": pool})).await?;
    let outcome = async {
        Watch::start(bindings.clone(), "")
            .await?
            .find(|binding| binding.data["status"]["pods"]["idle"] == idle)
            .await?;
        Watch::start(project.pods(), "").await?.count(idle, |pod| Ok(pod.data["status"]["phase"] == "Running")).await?;
        bench.cluster.await_quiet().await?;
        work.await
    };
    let outcome = outcome.await;
    bindings.delete(POOL, &DeleteParams::default()).await?;
    outcome
}

/// Runs the Workflow `one-pod`, and gives the spec of a pod that runs `true` with what that attempt's pod had.
async fn bare_pod(project: &Project) -> Result<Value> {
    project.apply("Workflow", "one-pod", &project::chain(1, &json!({}))).await?;
    let mut pods = Watch::start(project.pods(), "remit.dev/attempt").await?;
    let (pod, _) = tokio::try_join!(pods.next(), project.run("one-pod", 1))?;
    let (spec, worker) = (&pod.data["spec"], &pod.data["spec"]["containers"][0]);
    Ok(json!({
        "restartPolicy": "Never",
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "securityContext": spec["securityContext"],
        "containers": [{
            "name": "worker",
            "command": ["true"],
            "image": worker["image"],
            "resources": worker["resources"],
            "securityContext": worker["securityContext"],
        }],
    }))
}
