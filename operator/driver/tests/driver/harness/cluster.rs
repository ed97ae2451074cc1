//! An API server in memory, and one operator process's view of it.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use remit_api::{
    AgentRoleSpec, NodePath, WorkflowRun, WorkflowSpec,
    protocol::{Assignment, AttemptRef},
};
use remit_driver::{Action, Host, HostError, News, ObjectWatch, RunKey};
use remit_engine::{Fact, Library};
use tokio::{sync::mpsc::UnboundedSender, time::Instant};

/// What goes wrong with one status write.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// It takes this long, so that other things happen meanwhile.
    Slow(Duration),
    /// Someone has just changed a label.
    Conflict,
    /// It fails, and has not landed.
    Refused,
    /// It fails, but has landed.
    ReplyLost,
    /// The operator dies, and it has not landed.
    DiesBefore,
    /// It lands, and the operator dies after this many more actions.
    DiesAfter(usize),
}

/// What a listener is told, in order.
pub enum Seen {
    Written(Box<WorkflowRun>),
    Asked(Action),
    Struck(Fault),
    Died,
    Restarted,
}

#[derive(Default)]
pub struct Objects {
    pub runs: BTreeMap<String, WorkflowRun>,
    pub library: Library,
    /// Workflows and roles that do not deserialise.
    pub malformed: BTreeSet<String>,
    pub is_down: bool,
    /// One for each of the next writes.
    pub faults: VecDeque<Option<Fault>>,
    /// Attempts that the operator wants an executor for.
    pub offers: BTreeMap<AttemptRef, Assignment>,
    pub stopped: BTreeSet<AttemptRef>,
    pub watches: BTreeMap<NodePath, ObjectWatch>,
    pub writes: usize,
    /// What the operator has been told for its metrics, in short.
    pub news: Vec<String>,
    pub largest_status: usize,
    pub listener: Option<UnboundedSender<Seen>>,
    version: u64,
}

impl Objects {
    /// Stores the run under a new `resourceVersion`.
    pub fn put(&mut self, mut run: WorkflowRun) -> WorkflowRun {
        self.version += 1;
        run.metadata.resource_version = Some(self.version.to_string());
        run.metadata.uid.get_or_insert_with(|| format!("uid-{}", self.version));
        self.runs.insert(run.metadata.name.clone().unwrap(), run.clone());
        run
    }

    pub fn tell(&self, seen: impl FnOnce() -> Seen) {
        if let Some(listener) = &self.listener {
            let _ = listener.send(seen());
        }
    }

    fn write_status(&mut self, run: &WorkflowRun) -> Result<WorkflowRun, HostError> {
        let stored = self.runs.get(run.metadata.name.as_ref().unwrap());
        let stored = stored.filter(|it| it.metadata.resource_version == run.metadata.resource_version);
        let WorkflowRun { metadata, spec, .. } = stored.ok_or(HostError::Conflict)?;
        let (metadata, spec) = (metadata.clone(), spec.clone());
        self.writes += 1;
        self.largest_status = self.largest_status.max(serde_json::to_vec(&run.status).unwrap().len());
        let written = self.put(WorkflowRun { metadata, spec, status: run.status.clone() });
        self.tell(|| Seen::Written(Box::new(written.clone())));
        Ok(written)
    }
}

pub struct Cluster {
    objects: Mutex<Objects>,
    began: Instant,
}

impl Cluster {
    pub fn new() -> Self {
        Self { objects: Mutex::default(), began: Instant::now() }
    }

    pub fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap()
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0) + self.began.elapsed()
    }
}

/// One life of the operator. Once it is dead, nothing that it does has any effect.
pub struct Process {
    cluster: Arc<Cluster>,
    actions_left: Mutex<usize>,
}

impl Process {
    pub fn new(cluster: Arc<Cluster>) -> Self {
        Self { cluster, actions_left: Mutex::new(usize::MAX) }
    }

    pub fn is_dead(&self) -> bool {
        *self.actions_left.lock().unwrap() == 0
    }

    pub fn kill(&self) {
        *self.actions_left.lock().unwrap() = 0;
    }

    fn die_after(&self, objects: &Objects, actions: impl FnOnce(usize) -> usize) {
        let mut left = self.actions_left.lock().unwrap();
        *left = actions(*left);
        if *left == 0 {
            objects.tell(|| Seen::Died);
        }
    }

    fn connect(&self) -> Result<MutexGuard<'_, Objects>, HostError> {
        Some(self.cluster.objects())
            .filter(|objects| !objects.is_down && !self.is_dead())
            .ok_or_else(unreachable_server)
    }

    fn definition<T>(&self, name: &str, find: impl FnOnce(&Library) -> T) -> Result<T, HostError> {
        let objects = self.connect()?;
        if objects.malformed.contains(name) {
            return Err(HostError::Malformed(format!("{name} does not deserialise")));
        }
        Ok(find(&objects.library))
    }
}

fn unreachable_server() -> HostError {
    HostError::Unavailable("connection refused".to_owned())
}

impl Host for Process {
    async fn read_run(&self, key: &RunKey) -> Result<Option<WorkflowRun>, HostError> {
        Ok(self.connect()?.runs.get(&key.name).cloned())
    }

    async fn write_status(&self, run: &WorkflowRun) -> Result<WorkflowRun, HostError> {
        let fault = self.connect()?.faults.pop_front().flatten();
        if let Some(Fault::Slow(time)) = fault {
            tokio::time::sleep(time).await;
        }
        let mut objects = self.connect()?;
        let Some(fault) = fault else { return objects.write_status(run) };
        objects.tell(|| Seen::Struck(fault));
        match fault {
            Fault::Slow(_) => objects.write_status(run),
            Fault::Conflict => {
                let labelled = objects.runs[run.metadata.name.as_ref().unwrap()].clone();
                objects.put(labelled);
                objects.write_status(run)
            }
            Fault::Refused => Err(unreachable_server()),
            Fault::ReplyLost => objects.write_status(run).and(Err(unreachable_server())),
            Fault::DiesBefore => {
                self.die_after(&objects, |_| 0);
                Err(unreachable_server())
            }
            Fault::DiesAfter(actions) => objects.write_status(run).inspect(|_| self.die_after(&objects, |_| actions)),
        }
    }

    async fn workflow(&self, _: &str, name: &str) -> Result<Option<WorkflowSpec>, HostError> {
        self.definition(name, |library| library.workflows.get(name).cloned())
    }

    async fn role(&self, _: &str, name: &str) -> Result<Option<AgentRoleSpec>, HostError> {
        self.definition(name, |library| library.roles.get(name).cloned())
    }

    fn act(&self, action: Action) {
        if self.is_dead() {
            return;
        }
        let mut objects = self.cluster.objects();
        objects.tell(|| Seen::Asked(action.clone()));
        match action {
            Action::Start { assignment, holder: None } => {
                objects.offers.insert(assignment.attempt.clone(), *assignment);
            }
            Action::Stop(attempt) => {
                objects.offers.remove(&attempt);
                objects.stopped.insert(attempt);
            }
            Action::Watch(watch) => drop(objects.watches.insert(watch.node.clone(), watch)),
            Action::Unwatch { node, .. } => drop(objects.watches.remove(&node)),
            Action::Start { .. } | Action::Listen(_) | Action::Announce { .. } => {}
        }
        self.die_after(&objects, |left| left - 1);
    }

    fn note(&self, news: News) {
        let ended = |fact: &Fact| if let Fact::Attempt(end) = fact { Some(end.node.path.to_string()) } else { None };
        self.cluster.objects().news.extend(match news {
            News::Step { facts, .. } => facts.iter().filter_map(ended).collect(),
            News::Ended(_) => vec!["ended".to_owned()],
            other => vec![format!("{other:?}")],
        });
    }

    fn now(&self) -> Timestamp {
        self.cluster.now()
    }
}
