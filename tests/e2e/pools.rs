//! Warm pools.

use remit_api::{FailureClass, Phase};
use serde_json::{Value, json};

use crate::support::{Project, assert_has, eventually, operator};

/// One step in the pool, which visits under its pod's name and then as `work`.
const STEP: &str = "
    placement: {runner: {name: warm}}
    nodes: [{name: work, task: {command: [SHELL, visit $HOSTNAME; visit work]}}]";

/// The RunnerBinding `warm`.
struct Pool<'p>(&'p Project);

impl<'p> Pool<'p> {
    fn apply(project: &'p Project, pool: &str) -> Self {
        project.admin.apply(&project.manifest("RunnerBinding", "warm", &format!("{{pool: {pool}}}"))).ok();
        Self(project)
    }

    fn status(&self) -> Value {
        self.0.admin.get("runnerbinding/warm")["status"].take()
    }

    fn pods(&self) -> Vec<String> {
        let names = self.0.admin.kubectl("get pods -l remit.dev/pool=warm -o jsonpath={.items[*].metadata.name}");
        names.ok().split_whitespace().map(str::to_owned).collect()
    }

    /// Waits until its only pod is idle, and is none of `earlier`.
    #[track_caller]
    fn idle_pod(&self, earlier: &[&String]) -> String {
        let mut pods = Vec::new();
        eventually("a new idle pod", || {
            pods = self.pods();
            matches!(&pods[..], [pod] if !earlier.contains(&pod))
                && self.status()["pods"] == json!({"starting": 0, "idle": 1, "busy": 0})
        });
        // It may have joined before the kubelet has noticed that it runs, and serves `exec`.
        self.0.admin.kubectl(&format!("wait pod/{} --for condition=Ready --timeout 2m", pods[0])).ok();
        pods.remove(0)
    }

    #[track_caller]
    fn await_trouble(&self, words: &str) {
        eventually(words, || self.status()["conditions"].to_string().contains(words));
    }

    /// The pod of each step so far, in order.
    fn used(&self) -> Vec<String> {
        self.0.witness.requests().into_iter().map(|it| it.name).filter(|name| name.starts_with("warm")).collect()
    }
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pod_that_was_there_before_the_run_takes_its_step_and_is_replaced() {
    let project = Project::new();
    let pool = Pool::apply(&project, "{minIdle: 1, maxPods: 1}");
    let first = pool.idle_pod(&[]);
    project.run("step", STEP).reaches(Phase::Succeeded);
    assert_eq!(pool.used(), [first.as_str()]);
    let second = pool.idle_pod(&[&first]);

    Pool::apply(&project, "{minIdle: 1, maxPods: 1, template: {pod: {limits: {memory: 1Gi}}}}");
    let third = project.admin.get(&format!("pod/{}", pool.idle_pod(&[&second])));
    assert_eq!(third["spec"]["containers"][0]["resources"]["limits"]["memory"], "1Gi");

    project.admin.kubectl(r#"patch runnerbinding warm --type merge -p {"spec":{"drain":true}}"#).ok();
    project.await_no_pods();
}

#[test]
#[ignore = "needs the test cluster"]
fn a_replacement_waits_for_the_refill_delay_unless_work_comes() {
    let project = Project::new();
    let pool = Pool::apply(&project, "{minIdle: 1, maxPods: 2, refillDelay: 1h}");
    pool.idle_pod(&[]);
    project.run("step", STEP).reaches(Phase::Succeeded);
    project.await_no_pods();
    project.start("second", "step", &json!({})).reaches(Phase::Succeeded);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pool_grows_from_zero_to_its_maximum_and_no_further_and_goes_back() {
    let project = Project::new();
    let pool = Pool::apply(&project, "{maxPods: 2, reuse: true, idleTimeout: 2s}");
    project.witness.hold("work");
    project.workflow("step", STEP);
    let runs = ["a", "b", "c"].map(|name| project.start(name, "step", &json!({})));
    project.witness.await_visits("work", 2);
    eventually("the third to wait", || {
        runs.iter().any(|run| run.status().waiting_for.iter().any(|it| it.contains("warm:")))
    });
    eventually("two busy pods", || pool.status()["pods"] == json!({"starting": 0, "idle": 0, "busy": 2}));
    assert_eq!((pool.pods().len(), pool.used().len()), (2, 2));

    project.witness.release("work");
    for run in runs {
        run.reaches(Phase::Succeeded);
    }
    project.await_no_pods();
}

#[test]
#[ignore = "needs the test cluster"]
fn a_reused_pod_keeps_no_files_or_processes_and_ends_with_a_cancelled_attempt() {
    let project = Project::new();
    let pool = Pool::apply(&project, "{minIdle: 1, maxPods: 1, reuse: true}");
    let pod = pool.idle_pod(&[]);
    // Nothing but the pod's own cleaning ends a process that no worker started.
    let mut stray = project.admin.start_kubectl(&["exec", &pod, "--", "sh", "-c", "echo up; exec sleep 600"], "");
    assert_eq!(stray.next_line().unwrap(), "up\n");
    let task = "{command: [SHELL, 'mkdir ~/left $TMPDIR/left /remit/work/left; visit $HOSTNAME']}";
    let nodes = format!("[{{name: a, task: {task}}}, {{name: b, task: {task}}}]");
    project
        .run("twice", &format!("{{placement: {{runner: {{name: warm}}}}, nodes: {nodes}}}"))
        .reaches(Phase::Succeeded);
    assert_eq!(pool.used(), [pod.as_str(); 2]);
    assert_eq!(stray.finish().code, Some(137));

    project.witness.hold("work");
    let run = project.run("step", STEP);
    project.witness.await_visits("work", 1);
    run.cancel();
    pool.idle_pod(&[&pod]);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pool_takes_only_attempts_with_its_very_image_and_secrets() {
    let project = Project::new();
    project.secret("keys", "api", "correct-horse");
    let template = "{image: 'localhost/busybox:1', secrets: [{name: keys, key: api}]}";
    Pool::apply(&project, &format!("{{maxPods: 1, template: {template}}}"));
    let run = |name, image: Option<&str>, key: Option<&str>| {
        let env = key.map(|key| [json!({"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "keys", "key": key}}})]);
        let task = json!({"image": image, "env": env, "command": ["sh", "-c", "test $KEY = correct-horse"]});
        let node = json!({"name": "work", "placement": {"runner": {"name": "warm"}}, "task": task});
        project.run(name, &json!({"nodes": [node]}).to_string())
    };
    let busybox = Some("localhost/busybox:1");
    run("image", None, Some("api")).waits_for("warm: its pods have another image");
    run("fewer", busybox, None).waits_for("warm: its pods hold the secret keys/api");
    run("other", busybox, Some("admin")).waits_for("warm: its pods lack the secret keys/admin");
    project.await_no_pods();
    run("same", busybox, Some("api")).reaches(Phase::Succeeded);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_busy_pod_that_is_killed_loses_its_attempt_to_another() {
    let project = Project::new();
    let pool = Pool::apply(&project, "{maxPods: 1}");
    project.witness.hold("work");
    let run = project.run("step", STEP);
    project.witness.await_visits("work", 1);
    let pod = pool.used().remove(0);
    let container = || project.admin.get(&format!("pod/{pod}"))["status"]["containerStatuses"][0].take();
    eventually("the container's id", || container()["containerID"].is_string());
    project.kill(&container(), "another pod", || pool.used().len() == 2);

    let status = run.status();
    assert_eq!(status.failure("work").class, FailureClass::Environment);
    assert_has(&status.failure("work").message, &[&pod, "exit code 137"]);
    project.witness.release("work");
    assert_eq!(run.reaches(Phase::Succeeded).recoveries(), 1);
    assert_ne!(pool.used()[1], pod);
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pool_says_why_its_pods_do_not_start_and_goes_on_once_they_can() {
    let project = Project::new();
    project.fill_quota();
    let pool = Pool::apply(&project, "{maxPods: 1}");
    let run = project.run("step", STEP);
    pool.await_trouble("exceeded quota");
    run.waits_for("a pod cannot be created");
    project.admin.kubectl("delete quota full").ok();
    run.reaches(Phase::Succeeded);

    Pool::apply(&project, "{minIdle: 1, maxPods: 1, template: {secrets: [{name: absent, key: api}]}}");
    pool.await_trouble("CreateContainerConfigError");
    Pool::apply(&project, "{minIdle: 1, maxPods: 1, template: {image: Not/An/Image}}");
    pool.await_trouble("InvalidImageName");
    project.admin.kubectl("delete runnerbinding warm").ok();
    project.await_no_pods();
}

#[test]
#[ignore = "needs the test cluster"]
fn a_pods_token_binds_no_second_key() {
    let project = Project::new();
    let pod = Pool::apply(&project, "{minIdle: 1, maxPods: 1, reuse: true}").idle_pod(&[]);
    let token = project.admin.kubectl(&format!("exec {pod} -- cat /remit/token/token")).ok();
    let key = remit_api::signing::SigningKey::generate().unwrap().public_key();
    let post = |route: &str| operator::post(&format!("/v1/{route}"), &token, &json!({"key": key}));
    assert_has(&post("pool/join"), &["403", "bound to another key"]);
    assert_has(&post(&format!("pool/pods/{pod}/claim")), &["403", "the token"]);
    assert_has(&post("claim"), &["403", "has no attempt"]);
    let unbind = format!("annotate pod {pod} remit.dev/key= --overwrite --as {}", operator::USER);
    project.admin.kubectl(&unbind).refused(&["only to bind"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_next_operator_adopts_idle_and_busy_pods() {
    let project = Project::alone();
    let pool = Pool::apply(&project, "{minIdle: 1, maxPods: 2}");
    project.witness.hold("work");
    let first = project.run("step", STEP);
    project.witness.await_visits("work", 1);
    eventually("a second pod", || pool.status()["pods"] == json!({"starting": 0, "idle": 1, "busy": 1}));
    let pods = pool.pods();

    drop(operator::stop(&project));
    let second = project.start("second", "step", &json!({}));
    project.witness.await_visits("work", 2);
    project.witness.release("work");
    assert_eq!([first, second].map(|run| run.reaches(Phase::Succeeded).recoveries()), [0, 0]);
    let mut used = pool.used();
    used.sort();
    assert_eq!(used, pods);
}
