//! One test's namespace.

use std::{env, fs::File, thread};

use serde_json::{Value, json};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Outcome, RUNTIME, Run, User, Witness, eventually, user::test_kubeconfig};

/// What a Namespace opens to Remit, each by the annotation `remit.dev/KIND`.
const OPENINGS: [&str; 5] = ["secrets", "service-accounts", "node-selectors", "tolerations", "resources"];

/// For tests that share the cluster. They mostly wait for pods, and one node holds only so many.
static SEATS: Semaphore = Semaphore::const_new(4);

thread_local! {
    /// A test has a thread of its own, and so one seat however many projects it opens.
    static SEAT: SemaphorePermit<'static> = RUNTIME.block_on(SEATS.acquire()).unwrap();
}

/// A namespace that enforces the restricted Pod Security Standard, and is deleted when the test ends.
///
/// It opens everything to Remit.
pub struct Project {
    pub namespace: String,
    pub admin: User,
    pub witness: Witness,
    pub(super) is_alone: bool,
    turn: File,
}

impl Project {
    pub fn new() -> Self {
        SEAT.with(|_| Self::open(false))
    }

    /// Waits until no other test is using the cluster, and keeps them out.
    pub fn alone() -> Self {
        let project = Self::open(true);
        // These tests come last and mostly wait, so `.ci/run` starts its linters on this sign.
        if let Some(sign) = env::var_os("REMIT_TEST_LULL") {
            File::create(sign).unwrap();
        }
        project
    }

    fn open(is_alone: bool) -> Self {
        // A lock on a file also holds between processes.
        let turn = File::open(test_kubeconfig()).unwrap();
        if is_alone { turn.lock() } else { turn.lock_shared() }.unwrap();

        let open = OPENINGS.map(|kind| (format!("remit.dev/{kind}"), json!("*")));
        Self::create("test", &open.into_iter().collect(), is_alone, turn)
    }

    /// Another namespace for the same test, which opens nothing. The start of its name may give it ceilings.
    pub fn neighbour(&self, start: &str) -> Self {
        Self::create(start, &json!({}), self.is_alone, self.turn.try_clone().unwrap())
    }

    fn create(start: &str, annotations: &Value, is_alone: bool, turn: File) -> Self {
        let namespace = format!("{start}-{:.12}", uuid::Uuid::new_v4().simple().to_string());
        let admin = User::administrator(&namespace);
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        let metadata = json!({"name": namespace, "labels": labels, "annotations": annotations});
        admin.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).ok();
        admin.kubectl("wait --for create serviceaccount/default --timeout 2m").ok();
        Self { namespace, admin, witness: Witness::start(), is_alone, turn }
    }

    /// Applies a Workflow. Its spec is YAML, indented alike throughout, and may use the [`Witness`]'s placeholders.
    #[track_caller]
    pub fn workflow(&self, name: &str, spec: &str) {
        self.admin.apply(&self.manifest("Workflow", name, spec)).ok();
    }

    /// As [`Self::workflow`], for an AgentRole.
    #[track_caller]
    pub fn role(&self, name: &str, spec: &str) {
        self.admin.apply(&self.manifest("AgentRole", name, spec)).ok();
    }

    pub fn manifest(&self, kind: &str, name: &str, spec: &str) -> String {
        let spec = self.witness.fill_in(spec);
        format!("apiVersion: remit.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}\n")
    }

    /// Applies a Workflow, and starts a run of the same name with no input.
    #[track_caller]
    pub fn run(&self, name: &str, spec: &str) -> Run<'_> {
        self.workflow(name, spec);
        self.start(name, name, &json!({}))
    }

    #[track_caller]
    pub fn start(&self, name: &str, workflow: &str, input: &Value) -> Run<'_> {
        self.try_start(name, &json!({"workflowRef": {"name": workflow}, "input": input})).ok();
        self.find(name)
    }

    pub fn find(&self, name: &str) -> Run<'_> {
        Run { project: self, name: name.to_owned() }
    }

    #[track_caller]
    pub fn try_start(&self, name: &str, spec: &Value) -> Outcome {
        self.admin.apply(&self.manifest("WorkflowRun", name, &spec.to_string()))
    }

    /// A person who holds one of the chart's roles here: `viewer`, `editor` or `approver`.
    pub fn member(&self, name: &str, role: &str, groups: &[&str]) -> User {
        self.admin.kubectl(&format!("create rolebinding {name} --clusterrole remit-{role} --user {name}")).ok();
        self.await_right(name, "get workflowruns");
        self.admin.person(name, groups)
    }

    /// The API server learns of a binding a moment after storing it.
    #[track_caller]
    pub fn await_right(&self, user: &str, right: &str) {
        eventually(right, || self.admin.kubectl(&format!("auth can-i {right} --as {user}")).code == Some(0));
    }

    pub fn secret(&self, name: &str, key: &str, value: &str) {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {key: value}});
        self.admin.create(&secret).ok();
    }

    /// Lets no pod be created, until the ResourceQuota `full` is deleted.
    pub fn fill_quota(&self) {
        self.admin.kubectl("create quota full --hard pods=0").ok();
        self.admin.kubectl("wait quota/full --for jsonpath={.status.hard.pods}=0 --timeout 2m").ok();
    }

    /// Sends SIGKILL to the container that has this status, and waits for what follows from that.
    ///
    /// Deleting its pod would let it finish what it is doing. Only a pod among the node's processes can signal a
    /// container's first one, which it knows by the container's id in its cgroup.
    pub fn kill(&self, container: &Value, what: &str, follows: impl FnMut() -> bool) {
        const KILL: &str =
            r#"for it in /proc/[0-9]*; do if grep -qs "$0" "$it/cgroup"; then kill -KILL "${it#/proc/}"; fi; done"#;
        let (_, id) = container["containerID"].as_str().unwrap().split_once("://").unwrap();
        let killer = json!({"name": "kill", "image": "localhost/busybox:1", "command": ["sh", "-c", KILL, id]});
        let spec = json!({
            "hostPID": true,
            "restartPolicy": "Never",
            "securityContext": {"runAsUser": 65532},
            "containers": [killer],
        });
        // Not in the project, where the restricted standard forbids this.
        let admin = User::administrator("default");
        admin
            .create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": self.namespace}, "spec": spec}))
            .ok();

        eventually(what, follows);
        admin.kubectl(&format!("delete pod {} --wait=false", self.namespace)).ok();
    }

    #[track_caller]
    pub fn await_no_pods(&self) {
        eventually("the pods to be removed", || self.admin.kubectl("get pods -o name").ok().is_empty());
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if thread::panicking() {
            for words in ["get workflowruns -o yaml", "get pods,decisions", "events", "logs -l remit.dev/run --prefix"]
            {
                eprintln!("--- kubectl -n {} {words}\n{}", self.namespace, self.admin.kubectl(words).stdout);
            }
        }
        drop(self.admin.kubectl(&format!("delete namespace {} --wait=false", self.namespace)));
    }
}
