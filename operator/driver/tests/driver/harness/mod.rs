//! A whole installation in one thread: the real driver and store, with a simulated API server and executors.

mod cluster;
mod runner;

use std::{
    fmt::Debug,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use remit_api::{
    DecisionAction, DecisionSpec, Identity, NodeStatus, WorkflowRef, WorkflowRun, WorkflowRunSpec, WorkflowRunStatus,
    protocol::Assignment, signing::SigningKey,
};
use remit_driver::{Driver, Refusal, RunKey, Settings, open_run};
use remit_engine::{Plan, State};
use remit_store::{Shelf, Store};
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use self::cluster::Cluster;
pub use self::{
    cluster::{Fault, Objects, Process, Seen},
    runner::{Answer, Runner, stream},
};

pub const NAMESPACE: &str = "team";
/// The name of a test's Workflow, and of its first run.
pub const MAIN: &str = "main";

#[derive(Clone)]
pub struct World {
    cluster: Arc<Cluster>,
    pub store: Store,
    pub key: Arc<SigningKey>,
    operator: Arc<Mutex<(Arc<Process>, Driver<Process>)>>,
}

impl World {
    pub fn new(store: Store) -> Self {
        Self::with_key(store, SigningKey::generate().unwrap())
    }

    pub fn with_key(store: Store, key: SigningKey) -> Self {
        let (cluster, key) = (Arc::new(Cluster::new()), Arc::new(key));
        let operator = Arc::new(Mutex::new(launch(&cluster, &store, &key)));
        Self { cluster, store, key, operator }
    }

    /// A world with this Workflow, and no run yet.
    pub fn with(workflow: &str) -> Self {
        let world = Self::new(Store::in_memory());
        world.define(MAIN, workflow);
        world
    }

    /// A world in which a run of this Workflow has gone as far as it can alone.
    pub async fn running(workflow: &str) -> Self {
        let world = Self::with(workflow);
        world.submit(MAIN, "{}").await;
        world
    }

    pub fn objects(&self) -> MutexGuard<'_, Objects> {
        self.cluster.objects()
    }

    pub fn now(&self) -> Timestamp {
        self.cluster.now()
    }

    pub fn define(&self, name: &str, workflow: &str) {
        self.objects().library.workflows.insert(name.to_owned(), yaml(workflow));
    }

    pub fn define_role(&self, name: &str, role: &str) {
        self.objects().library.roles.insert(name.to_owned(), yaml(role));
    }

    /// Creates a run, by default of [`MAIN`].
    pub fn create(&self, name: &str, mut spec: WorkflowRunSpec) {
        spec.workflow_ref.get_or_insert(WorkflowRef { name: MAIN.to_owned(), revision: None });
        let mut run = WorkflowRun::new(name, spec);
        run.metadata.namespace = Some(NAMESPACE.to_owned());
        run.metadata.generation = Some(1);
        run.metadata.creation_timestamp = Some(Time(self.now()));
        self.objects().put(run);
        self.driver().adopt(RunKey { namespace: NAMESPACE.to_owned(), name: name.to_owned() }, self.run(name));
    }

    pub async fn submit(&self, name: &str, spec: &str) {
        self.create(name, yaml(spec));
        settle().await;
    }

    /// Changes a run's spec. The driver learns of it by [`Self::wake`], or by a conflict.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut WorkflowRunSpec)) {
        let mut run = self.run(name);
        change(&mut run.spec);
        run.metadata.generation = run.metadata.generation.map(|it| it + 1);
        self.objects().put(run);
    }

    /// A watch event.
    pub fn wake(&self, name: &str) {
        self.operator().1.wake(RunKey { namespace: NAMESPACE.to_owned(), name: name.to_owned() });
    }

    pub fn run(&self, name: &str) -> WorkflowRun {
        self.objects().runs[name].clone()
    }

    pub fn status(&self, name: &str) -> WorkflowRunStatus {
        self.run(name).status.unwrap_or_default()
    }

    pub fn node(&self, run: &str, path: &str) -> NodeStatus {
        let status = self.status(run);
        let found = status.nodes.iter().find(|node| node.name.as_str() == path);
        found.unwrap_or_else(|| panic!("status does not show {path}: {status:#?}")).clone()
    }

    /// The run's state and status, from nothing but its stored plan and journal.
    pub async fn replay(&self, run: &WorkflowRun) -> (State, WorkflowRunStatus) {
        let (state, shown) = (open_run(&self.store, run).await.unwrap().unwrap(), run.status.as_ref().unwrap());
        let plan = self.store.project(NAMESPACE).get(Shelf::Plans, &state.plan()).await.unwrap();
        let status = state.status(&Plan::from_bytes(&plan).unwrap(), shown.observed_generation, shown.journal.unwrap());
        (state, status)
    }

    pub fn driver(&self) -> Driver<Process> {
        self.operator().1
    }

    fn operator(&self) -> (Arc<Process>, Driver<Process>) {
        self.operator.lock().unwrap().clone()
    }

    /// The same cluster, through a second operator.
    pub fn replica(&self) -> Self {
        Self { operator: Arc::new(Mutex::new(launch(&self.cluster, &self.store, &self.key))), ..self.clone() }
    }

    pub fn is_dead(&self) -> bool {
        self.operator().0.is_dead()
    }

    /// Kills the operator.
    pub async fn stop(&self) {
        let (process, driver) = self.operator();
        process.kill();
        driver.shutdown().await;
    }

    /// Kills the operator, and starts another, which lists the runs.
    pub async fn restart(&self) {
        self.stop().await;
        *self.operator.lock().unwrap() = launch(&self.cluster, &self.store, &self.key);
        let names: Vec<String> = {
            let mut objects = self.objects();
            objects.offers.clear();
            objects.watches.clear();
            objects.tell(|| Seen::Restarted);
            objects.runs.keys().cloned().collect()
        };
        for name in names {
            self.wake(&name);
        }
        settle().await;
    }

    /// One request to the operator. A dead one gives no answer.
    pub async fn call<T, F>(&self, request: impl FnOnce(Driver<Process>) -> F) -> Result<T, Refusal>
    where
        F: Future<Output = Result<T, Refusal>>,
    {
        let (process, driver) = self.operator();
        let reset = || Err(Refusal::Unavailable("connection reset".to_owned()));
        let answer = if process.is_dead() { reset() } else { request(driver).await };
        if process.is_dead() { reset() } else { answer }
    }

    /// Takes what the operator has asked executors for.
    pub fn take_offers(&self) -> Vec<Assignment> {
        std::mem::take(&mut self.objects().offers).into_values().collect()
    }

    /// Has a new executor claim the attempt that is on offer at this node.
    pub async fn claim(&self, node: &str) -> (Runner, Assignment) {
        let attempt = self.objects().offers.keys().find(|it| it.node.as_str() == node).cloned();
        let attempt = attempt.unwrap_or_else(|| panic!("{node} is not on offer: {:#?}", self.status(MAIN)));
        self.objects().offers.remove(&attempt);
        let runner = Runner::new(self, "pod");
        let assignment = runner.claim(&attempt).await.unwrap();
        (runner, assignment)
    }

    /// Does each attempt by `script` until none is on offer, and gives the nodes that it has worked for.
    pub async fn work(&self, mut script: impl FnMut(&Assignment) -> Answer) -> Vec<String> {
        let (runner, mut worked) = (Runner::new(self, "pod"), Vec::new());
        settle().await;
        while let offers @ [_, ..] = &*self.take_offers() {
            for offer in offers {
                let assignment = runner.claim(&offer.attempt).await.unwrap();
                worked.push(assignment.attempt.node.to_string());
                runner.report(&assignment, &script(&assignment)).await.unwrap();
            }
            settle().await;
        }
        worked
    }

    /// A Decision on what the node shows now, not yet admitted.
    pub fn decision(&self, run: &str, node: &str, action: DecisionAction) -> DecisionSpec {
        let NodeStatus { name, evidence_digest: evidence, .. } = self.node(run, node);
        DecisionSpec { run: run.to_owned(), node: name, action, comment: None, value: None, evidence, stamp: None }
    }

    /// The Decision as admission lets it be stored.
    pub async fn admit(&self, decision: &DecisionSpec, username: &str) -> Result<DecisionSpec, Refusal> {
        let stamp = self.call(|driver| async move { driver.stamp(NAMESPACE, decision, user(username), true).await });
        Ok(DecisionSpec { stamp: Some(stamp.await?), ..decision.clone() })
    }

    /// Brings a stored Decision to the driver, as its controller does.
    pub async fn apply(&self, id: &str, decision: &DecisionSpec) -> Result<(), Refusal> {
        self.call(|driver| async move { driver.decide(NAMESPACE, id, decision).await }).await
    }

    pub async fn decide(&self, decision: &DecisionSpec, username: &str) -> Result<(), Refusal> {
        let admitted = self.admit(decision, username).await?;
        self.apply(admitted.stamp.as_ref().unwrap().signature.as_ref().unwrap(), &admitted).await
    }
}

fn launch(cluster: &Arc<Cluster>, store: &Store, key: &Arc<SigningKey>) -> (Arc<Process>, Driver<Process>) {
    let process = Arc::new(Process::new(cluster.clone()));
    (process.clone(), Driver::new(process, store.clone(), key.clone(), Settings::default()))
}

/// Returns once nothing else can go on, since only then does the paused clock move.
pub async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

/// Makes a request again for as long as the operator is unavailable.
pub async fn persist<T, F: Future<Output = Result<T, Refusal>>>(request: impl Fn() -> F) -> Result<T, Refusal> {
    loop {
        match request().await {
            Err(Refusal::Unavailable(_)) => sleep(Duration::from_secs(1)).await,
            answer => return answer,
        }
    }
}

/// Fails unless the request was refused in this way, with these words.
#[track_caller]
pub fn assert_refused<T: Debug>(answer: Result<T, Refusal>, kind: fn(String) -> Refusal, words: &str) {
    let refusal = answer.unwrap_err();
    assert!(refusal == kind(refusal.to_string()) && refusal.to_string().contains(words), "{refusal:?}");
}

pub fn user(username: &str) -> Identity {
    Identity { username: username.to_owned(), groups: Vec::new(), authenticated: true }
}

pub fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A number from the environment.
pub fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|error| panic!("{variable}: {error}")))
}
