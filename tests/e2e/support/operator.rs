//! The operator that all tests share. Only a test that is [`Project::alone`] may disturb it.

use std::{fs, process::Command, thread};

use serde_json::Value;

use super::{Process, Project, ROOT, RUNTIME, User, eventually};

const NAMESPACE: &str = "remit-system";
pub const USER: &str = "system:serviceaccount:remit-system:remit-operator";

pub fn administrator() -> User {
    User::administrator(NAMESPACE)
}

pub fn log() -> String {
    leader().log()
}

/// The value of one series of the leader's `/metrics`.
pub fn metric(series: &str) -> f64 {
    leader().metric(series)
}

/// One pod of the operator, and the process that it ran when it was looked up.
#[derive(Clone, Debug)]
pub struct Replica {
    pub name: String,
    pub address: String,
    /// The container's status.
    pub container: Value,
}

/// Those that are not being deleted.
pub fn replicas() -> Vec<Replica> {
    let pods = administrator().get("pods -l app.kubernetes.io/component=operator");
    let live = pods["items"].as_array().unwrap().iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    let replica = |pod: &Value| Replica {
        name: pod["metadata"]["name"].as_str().unwrap().to_owned(),
        address: pod["status"]["podIP"].as_str().unwrap_or_default().to_owned(),
        container: pod["status"]["containerStatuses"][0].clone(),
    };
    live.map(replica).collect()
}

/// The only replica, or else the one that the Lease names, once there is such a one.
pub fn leader() -> Replica {
    let mut found = None;
    eventually("a leader", || {
        let mut replicas = replicas();
        if replicas.len() > 1 {
            let holder = administrator().kubectl("get lease remit -o jsonpath={.spec.holderIdentity}").stdout;
            replicas.retain(|it| it.name == holder);
        }
        found = replicas.pop();
        found.is_some()
    });
    found.unwrap()
}

pub fn followers() -> Vec<Replica> {
    let leader = leader();
    replicas().into_iter().filter(|it| it.name != leader.name).collect()
}

impl Replica {
    pub fn log(&self) -> String {
        administrator().kubectl(&format!("logs {}", self.name)).ok()
    }

    /// The value of one series of `/metrics`, which is 0 until it is first counted.
    pub fn metric(&self, series: &str) -> f64 {
        let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{}:8080/proxy/metrics", self.name);
        let page = administrator().kubectl(&format!("get --raw {path}")).ok();
        page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')).map_or(0.0, |it| it.parse().unwrap())
    }

    /// Deletes its pod, and does not wait.
    pub fn stop(&self) {
        administrator().kubectl(&format!("delete pod {} --wait=false --ignore-not-found", self.name)).ok();
    }

    /// Sends SIGKILL, and does not wait. As all that follows, it takes the sealed node, and no API server.
    pub fn kill(&self) {
        self.signal("-KILL");
    }

    pub fn pause(&self) -> Undo<'static> {
        self.signal("-STOP");
        let paused = self.clone();
        Undo::with(move || paused.signal("-CONT"))
    }

    /// The most bytes that it has had in memory.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process().unwrap())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak.unwrap().trim().parse::<u64>().unwrap() << 10
    }

    /// It does nothing to a process that has ended.
    fn signal(&self, signal: &str) {
        if let Some(process) = self.process() {
            let mut kill = Command::new("kill");
            kill.args([signal, &process.to_string()]);
            drop(Process::start(kill, "").finish());
        }
    }

    /// Its container's id is in the name of its cgroup.
    fn process(&self) -> Option<u32> {
        let (_, id) = self.container["containerID"].as_str()?.split_once("://")?;
        let mut processes = fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
        processes.find(|it| fs::read_to_string(format!("/proc/{it}/cgroup")).is_ok_and(|groups| groups.contains(id)))
    }
}

/// The gateway's status and body for a request that no client of Remit's would send.
pub fn post(route: &str, token: &str, body: &Value) -> String {
    let admin = administrator();
    let mut tunnel = admin.start_kubectl(&["port-forward", "--address", "127.0.0.1", "service/remit", ":443"], "");
    let line = tunnel.next_line().unwrap();
    let url = format!("https://{}{route}", line.split_whitespace().nth(2).unwrap());
    #[expect(deprecated, reason = "ring, the workspace's one provider, has no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true).build().unwrap();
    RUNTIME.block_on(async {
        let response = client.post(url).bearer_auth(token.trim()).json(body).send().await.unwrap();
        format!("{} {}", response.status(), response.text().await.unwrap())
    })
}

/// Puts things back when it is dropped, even by a test that fails.
#[must_use]
pub struct Undo<'p>(Box<dyn Fn() + Send + Sync + 'p>);

impl<'p> Undo<'p> {
    fn with(undo: impl Fn() + Send + Sync + 'p) -> Self {
        Self(Box::new(undo))
    }
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        (self.0)();
    }
}

pub fn stop(project: &Project) -> Undo<'_> {
    assert!(project.is_alone);
    let scale =
        |count: usize| administrator().kubectl(&format!("scale deployment/remit-operator --replicas {count}")).ok();
    let (admin, count) = (administrator(), replicas().len());
    let outage = Undo::with(move || {
        scale(count);
        await_service(project);
    });
    scale(0);
    eventually("the operator to stop", || admin.kubectl("get pods -o name").ok().is_empty());
    outage
}

/// Moves the release to MinIO, which has only what [`copy_to_s3`] has put there. A move takes a quarter of a minute.
pub fn on_s3(project: &Project, count: usize) -> Undo<'_> {
    release(project, &format!("--s3 --set operator.replicas={count}"))
}

/// Upgrades the release with these options of `tests/cluster`, which hold no spaces.
pub fn release<'p>(project: &'p Project, options: &str) -> Undo<'p> {
    let back = Undo::with(move || {
        if thread::panicking() {
            let logs = administrator().kubectl("logs -l app.kubernetes.io/component=operator --prefix --tail 25");
            eprintln!("--- the replicas\n{}", logs.stdout);
        }
        harness(project, "release");
        await_service(project);
    });
    harness(project, &format!("release {options}"));
    await_service(project);
    back
}

pub fn copy_to_s3(project: &Project) {
    harness(project, &format!("s3 import {}", project.namespace));
}

/// Sends MinIO SIGKILL.
pub fn stop_store(project: &Project) -> Undo<'_> {
    disturb(project, "s3 stop", "s3 start")
}

/// Has MinIO refuse every write.
pub fn fill_store(project: &Project) -> Undo<'_> {
    disturb(project, "s3 fill", "s3 free")
}

/// Sends the API server SIGKILL.
pub fn stop_api(project: &Project) -> Undo<'_> {
    disturb(project, "api stop", "api start")
}

pub fn restart_api(project: &Project) {
    drop(stop_api(project));
}

fn disturb<'p>(project: &'p Project, how: &str, undo: &'static str) -> Undo<'p> {
    let undo = Undo::with(move || harness(project, undo));
    harness(project, how);
    undo
}

fn harness(project: &Project, words: &str) {
    assert!(project.is_alone);
    let mut command = Command::new(format!("{ROOT}/tests/cluster"));
    command.args(words.split_whitespace());
    Process::start(command, "").finish().ok();
}

/// Sends the operator SIGKILL, and waits for the kubelet to bring it back.
pub fn crash(project: &Project) {
    assert!(project.is_alone);
    let container = || -> Value { administrator().get("pods")["items"][0]["status"]["containerStatuses"][0].take() };
    let before = container();
    project.kill(&before, "the operator to be restarted", || container()["restartCount"] != before["restartCount"]);
    await_service(project);
    // The kubelet may already have removed the dead container, and its exit code with it.
    let code = container()["lastState"]["terminated"]["exitCode"].take();
    assert!(code.is_null() || code == 137, "the operator ended with {code}");
}

/// Until each replica is ready, and the API server reaches the webhooks of both kinds.
pub fn await_service(project: &Project) {
    let workflow = project.manifest("Workflow", "probe", "{nodes: [{name: pause, delay: {duration: 1s}}]}");
    let decision = project.manifest("Decision", "probe", "{run: absent, node: gate, action: Reject}");
    let dry_run = |manifest| project.admin.kubectl_with("create --dry-run=server -f -", manifest);
    eventually("the operator to answer", || {
        replicas().iter().all(|replica| replica.container["ready"] == true)
            && dry_run(&workflow).code == Some(0)
            && dry_run(&decision).stderr.contains("denied the request")
    });
}
