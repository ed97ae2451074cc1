//! Plays a driver. Every step goes through JSON, as it would through a journal.

use std::collections::BTreeMap;

use jiff::Timestamp;
use remit_api::{
    Artifact, DecisionAction, DecisionSpec, Digest, Duration, Failure, FailureClass, Identity, Json, NodeStatus, Stamp,
    WorkflowRunSpec, WorkflowRunStatus,
    protocol::{Assignment, Executor, RunRef, Spend},
};
use remit_engine::{
    Action, Changes, Event, Experience, Fact, Library, Limits, Need, Plan, Prices, Reference, Refusal, Report, State,
    World, advance,
};
use serde_json::{Value, json};

/// Reads YAML in which `TASK` and `POST` stand for a task and for an effect's request.
pub fn yaml<T: serde::de::DeserializeOwned>(text: &str) -> T {
    let text = text.replace("TASK", "task: {command: [work]}");
    let text = text.replace("POST", "allowedHosts: [example.com], http: {url: 'https://example.com/'}");
    serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{error}"))
}

/// The shared definitions, and `workflow` under the name `main`.
pub fn library(workflow: &str) -> Library {
    let mut library: Library = yaml(include_str!("library.yaml"));
    library.workflows.insert("main".into(), yaml(workflow));
    library
}

pub fn run_spec(fields: &str) -> WorkflowRunSpec {
    let mut spec: WorkflowRunSpec = yaml(fields);
    spec.workflow_ref = spec.role_ref.is_none().then(|| yaml("name: main"));
    spec
}

pub fn person(name: &str, groups: &[&str]) -> Identity {
    Identity { username: name.into(), groups: groups.iter().map(|&it| it.into()).collect(), authenticated: true }
}

pub struct Sim {
    plan: Plan,
    pub state: State,
    pub spec: WorkflowRunSpec,
    pub now: Timestamp,
    wake_at: Option<Timestamp>,
    live: BTreeMap<String, Assignment>,
    stored: BTreeMap<Digest, Vec<u8>>,
    pub fetched: BTreeMap<Digest, Vec<u8>>,
    /// What the namespace remembers, by role.
    pub experience: BTreeMap<String, Experience>,
    pub actions: Vec<Action>,
    pub facts: Vec<Fact>,
}

impl Sim {
    pub fn new(workflow: &str) -> Self {
        Self::with(workflow, "{}")
    }

    pub fn with(workflow: &str, run: &str) -> Self {
        Self::under(workflow, run, &Limits::default())
    }

    pub fn under(workflow: &str, run: &str, limits: &Limits) -> Self {
        Self::start(&library(workflow), run_spec(run), limits, None)
    }

    /// A run a minute after this one, which has ended, with what the namespace then remembers.
    pub fn then(&self, library: &Library, run: &str) -> Self {
        Self::start(library, run_spec(run), &Limits::default(), Some(self))
    }

    pub fn start(library: &Library, spec: WorkflowRunSpec, limits: &Limits, before: Option<&Self>) -> Self {
        let now = before.map_or("2030-01-01T00:00:00Z".parse().unwrap(), |it| Duration::from_secs(60).after(it.now));
        let plan = Plan::compile(&Reference::root_of(&spec).unwrap(), library).unwrap();
        let plan = Plan::from_bytes(&plan.to_bytes()).unwrap();
        let suffix = before.map(|_| now.strftime("-%H%M").to_string()).unwrap_or_default();
        let id = RunRef { namespace: "team".into(), name: format!("run{suffix}"), uid: format!("uid{suffix}") };
        let experience = before.map(Self::remembered).unwrap_or_default();
        let earlier = before.filter(|_| spec.retry_of.is_some()).map(|it| (&it.state, Digest::of(b"")));
        let state = State::new(Changes::pin(&plan, id, &spec, limits, earlier, now).unwrap()).unwrap();
        let (wake_at, live, stored, fetched, actions, facts) = Default::default();
        let mut sim = Self { plan, state, spec, now, wake_at, live, stored, fetched, experience, actions, facts };
        sim.tick();
        sim
    }

    /// What the namespace remembers once this run has been added.
    pub fn remembered(&self) -> BTreeMap<String, Experience> {
        let mut all = self.experience.clone();
        for role in self.state.consulted() {
            all.entry(role.into()).or_default().add(role, &self.state);
        }
        all
    }

    pub fn send(&mut self, event: Event) -> Result<(), Refusal> {
        let answer = self.step(&[event]).0.remove(0);
        assert!(!self.step(&[]).1, "a step left something for the next to do");
        answer
    }

    pub fn tick(&mut self) {
        self.step(&[]);
    }

    fn step(&mut self, events: &[Event]) -> (Vec<Result<(), Refusal>>, bool) {
        let (suspend, cancel, prices) = (self.spec.suspend, self.spec.cancel, &Prices::default());
        let step = loop {
            let (blobs, experience) = (&self.fetched, Some(&self.experience));
            let world = World { now: self.now, suspend, cancel, has_cluster: true, prices, blobs, experience };
            match advance(&self.plan, &self.state, events, &world) {
                Ok(step) => break step,
                Err(Need { artifacts, roles }) => {
                    self.fetched.extend(artifacts.into_iter().map(|it| (it, self.stored[&it].clone())));
                    self.experience.extend(roles.into_iter().map(|it| (it, Experience::default())));
                }
            }
        };
        let changed = !step.changes.is_empty();
        self.state.apply(serde_json::from_value(json!(step.changes)).unwrap());
        self.wake_at = step.wake_at;
        for action in &step.actions {
            match action {
                Action::Start(it, _) => drop(self.live.insert(it.attempt.node.to_string(), (**it).clone())),
                Action::Stop(attempt) => drop(self.live.remove(attempt.node.as_str())),
                _ => {}
            }
        }
        self.actions.extend(step.actions);
        self.facts.extend(step.facts);
        (step.answers, changed)
    }

    /// Moves the clock on, waking the run only when it has asked to be.
    pub fn pass(&mut self, time: &str) {
        let end = time.parse::<Duration>().unwrap().after(self.now);
        while let Some(due) = self.wake_at.filter(|&due| due <= end) {
            self.now = due;
            self.tick();
        }
        self.now = end;
    }

    /// The nodes with a live attempt.
    pub fn live(&self) -> String {
        self.live.keys().cloned().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn job(&self, node: &str) -> Assignment {
        self.live.get(node).unwrap_or_else(|| panic!("{node} is not running: {}", self.phases())).clone()
    }

    #[track_caller]
    pub fn claim(&mut self, node: &str) {
        let key = format!("ed25519:{}", "0".repeat(64)).parse().unwrap();
        self.send(Event::Claimed(self.job(node).attempt, Executor { name: "test".into(), key })).unwrap();
    }

    #[track_caller]
    pub fn report(&mut self, node: &str, report: Report) {
        self.claim(node);
        self.send(Event::Reported(self.job(node).attempt, Box::new(report))).unwrap();
    }

    /// Each of these nodes succeeds, in turn.
    #[track_caller]
    pub fn ok(&mut self, nodes: &str) {
        for node in nodes.split(' ') {
            self.say(node, "", "{}");
        }
    }

    /// The node ends with a verdict, unless that is empty, and with outputs.
    #[track_caller]
    pub fn say(&mut self, node: &str, verdict: &str, outputs: &str) {
        let values: serde_json::Map<String, Value> = yaml(outputs);
        let artifacts = values.iter().map(|(name, value)| {
            let bytes = value.to_string().into_bytes();
            let (digest, size) = (Digest::of(&bytes), bytes.len() as u64);
            self.stored.insert(digest, bytes);
            Artifact { name: name.clone(), kind: remit_api::OutputKind::Json, digest, size }
        });
        let (artifacts, verdict) = (artifacts.collect(), Some(verdict.to_owned()).filter(|it| !it.is_empty()));
        self.report(node, Report { verdict, values, artifacts, spend: Spend::NOTHING, ..Report::default() });
    }

    #[track_caller]
    pub fn fail(&mut self, node: &str, class: FailureClass, message: &str) {
        self.report(node, Report { failure: Some(Failure::new(class, message)), ..Report::default() });
    }

    /// A Decision on what the node shows now.
    pub fn decision(&self, node: &str, action: DecisionAction, author: Identity) -> DecisionSpec {
        let node = node.parse().unwrap();
        let evidence = self.state.node(&node).and_then(|it| it.evidence_digest).unwrap_or(Digest::of(b""));
        let stamp = Some(Stamp { author, run_uid: self.state.run().uid.clone(), evidence, signature: None });
        DecisionSpec { run: "run".into(), node, action, comment: None, value: None, evidence: Some(evidence), stamp }
    }

    /// Makes a Decision, and gives the words of its refusal, if any.
    pub fn submit(&mut self, decision: DecisionSpec) -> String {
        let id = Digest::of_json(&(&decision, self.status())).to_string();
        self.send(Event::Decided(id, Box::new(decision))).err().map(|it| it.to_string()).unwrap_or_default()
    }

    #[track_caller]
    pub fn decide(&mut self, node: &str, action: DecisionAction) {
        assert_eq!(self.submit(self.decision(node, action, person("lead", &["leads"]))), "");
    }

    pub fn offer(&mut self, node: &str, action: DecisionAction, value: &str) -> String {
        let value = Some(Json(yaml(value)));
        self.submit(DecisionSpec { value, ..self.decision(node, action, person("lead", &["leads"])) })
    }

    pub fn status(&self) -> WorkflowRunStatus {
        self.state.status(&self.plan, None, Digest::of(b""))
    }

    #[track_caller]
    pub fn node(&self, node: &str) -> NodeStatus {
        self.state.node(&node.parse().unwrap()).unwrap().clone()
    }

    /// `Running: a=Succeeded b=NotChosen`, with a skipped node's reason in place of its phase.
    pub fn phases(&self) -> String {
        let status = self.status();
        let nodes = status.nodes.iter().map(|node| {
            format!("{}={}", node.name, node.skip_reason.map_or(node.phase.to_string(), |reason| reason.to_string()))
        });
        format!("{}: {}", status.phase, nodes.collect::<Vec<_>>().join(" "))
    }

    /// `NodeFailed: a: it broke`.
    #[track_caller]
    pub fn ending(&self) -> String {
        let status = self.status();
        assert!(status.phase.is_finished(), "{}", self.phases());
        format!("{}: {}", status.reason.unwrap(), status.message.unwrap())
    }

    #[track_caller]
    pub fn outputs(&self) -> Value {
        self.status().outputs.unwrap_or_else(|| panic!("{} {:?}", self.phases(), self.status().message)).0
    }
}
