//! A role or a command, ready to be given a job.

use jiff::Timestamp;
use remit_api::{
    Agent, AgentRoleSpec, Budget, Contract, Failure, FailureClass, GitScope, Handover, Memory, Output, OutputKind,
    Provider, SecretKeyRef, Tool, Worker, WorkerKind, WorkspaceMode,
    protocol::{AgentWork, CommandWork, ModelWork, Policy, Work},
};

use crate::{
    charter::{Charter, Setting},
    compile::{Bench, check_charter, check_worker, contract_of},
    diagnostic::{Field, did_you_mean},
    expr::Expr,
    prompt,
    routing::Seat,
    run::{
        Report, Site,
        allowance::Appetite,
        attempt::{Assignee, Job},
    },
    value::web_url,
};

/// What a role is given about a failure.
const FAILURE_INPUTS: [&str; 4] = ["node", "failure", "input", "outputs"];
/// Whoever chooses the program or the model's server would get the token.
pub const HOLDS_CLUSTER_RIGHTS: &str = "the role has cluster permissions, so only its own worker may run it";

#[derive(Debug, Default)]
pub struct Staff {
    /// The AgentRole's name, if it is one.
    pub name: String,
    /// What its prompt is made from. A task has none.
    pub role: Option<Box<AgentRoleSpec>>,
    pub skills: Vec<(String, AgentRoleSpec)>,
    pub charter: Charter,
    pub contract: Contract,
    /// For a role that is routed, the pool's fallback.
    pub worker: Worker,
    pub seat: Option<Seat>,
    pub budget: Budget,
    pub enabled: bool,
    /// It declares no outputs or verdicts, so its one output is the model's `answer`.
    pub answers_freely: bool,
    model_from: Option<Expr>,
    endpoint_from: Option<Expr>,
}

impl Staff {
    /// A command that is no agent.
    pub fn command(worker: Worker, contract: Contract, charter: Charter) -> Self {
        Self { charter, contract, worker, enabled: true, ..Self::default() }
    }

    pub fn new(name: &str, mut role: AgentRoleSpec, skills: Vec<(String, AgentRoleSpec)>, worker: Worker) -> Self {
        let answers_freely = worker.kind != WorkerKind::Command && role.outputs.is_empty() && role.verdicts.is_empty();
        role.outputs.extend(answers_freely.then(|| Output::new("answer", OutputKind::Text)));
        let (budget, enabled) = (role.budget.clone().unwrap_or_default(), role.enabled != Some(false));
        let charter = Charter::of_role(&role, skills.iter().map(|(_, skill)| skill));
        let staff = Self::command(worker, contract_of(&role), charter);
        Self { name: name.to_owned(), role: Some(Box::new(role)), skills, budget, enabled, answers_freely, ..staff }
    }

    /// An `agent` node's role, with the node's changes to its worker.
    pub fn agent(bench: &mut Bench, at: &Field, agent: &Agent) -> Option<Self> {
        let model_from = bench.optional(at, "modelFrom", agent.model_from.as_ref());
        let endpoint_from = bench.optional(at, "endpointFrom", agent.endpoint_from.as_ref());
        bench.require(agent.model.is_none() || model_from.is_none(), at, "has model and modelFrom; give only one");
        let mut staff = Self::of_role(bench, &at.key("role"), &agent.role, agent.worker.as_ref())?;
        if let Some(worker) = &agent.worker {
            check_worker(bench.findings(), &at.key("worker"), worker);
            let is_only_worker = staff.role.as_ref().is_some_and(|role| role.worker.is_none());
            if is_only_worker && worker.kind == WorkerKind::Command && staff.budget.max_turns.is_some() {
                bench.findings().warn(&at.key("worker"), "is a command, which the role's maxTurns does not limit");
            }
        }
        let is_replaced = agent.worker.is_some() || endpoint_from.is_some();
        bench.findings().expect_of_other(!is_replaced || !staff.charter.uses_cluster(), at, HOLDS_CLUSTER_RIGHTS);
        let tunes = agent.model.is_some() || agent.effort.is_some() || model_from.is_some() || endpoint_from.is_some();
        let has_model = staff.worker.kind != WorkerKind::Command;
        bench.require(!tunes || has_model, at, "a command has no model, endpoint or effort");
        let cause = "would send the machine's login to a server that a run chooses";
        bench.require(!staff.worker.login || endpoint_from.is_none(), &at.key("endpointFrom"), cause);
        staff.worker.model = agent.model.clone().or(staff.worker.model);
        staff.worker.effort = agent.effort.or(staff.worker.effort);
        if let Some(seat) = &mut staff.seat {
            seat.is_taken |= agent.model.is_some() || agent.effort.is_some();
        }
        staff.check_with(bench, &at.key("role"), &[]);
        Some(Self { model_from, endpoint_from, ..staff })
    }

    /// A role that receives the node's `with`, and the inputs `added` to it.
    pub fn serving(bench: &mut Bench, at: &Field, name: &str, added: &[&str]) -> Option<Self> {
        Self::of_role(bench, at, name, None).inspect(|staff| staff.check_with(bench, at, added))
    }

    /// A role that is given a failure.
    pub fn helping(bench: &mut Bench, at: &Field, name: &str) -> Option<Self> {
        Self::given(bench, at, name, &FAILURE_INPUTS)
    }

    /// A role that receives these inputs, and no others.
    pub fn given(bench: &mut Bench, at: &Field, name: &str, inputs: &[&str]) -> Option<Self> {
        Self::of_role(bench, at, name, None).inspect(|staff| staff.check_inputs(bench, at, inputs))
    }

    fn of_role(bench: &mut Bench, at: &Field, name: &str, worker: Option<&Worker>) -> Option<Self> {
        let role = bench.compiler.role(at, name)?;
        let pool = bench.pool.filter(|_| role.worker.is_none());
        let Some(chosen) = worker.or(role.worker.as_ref()).or(pool.map(|pool| &pool.fallback().worker)) else {
            let cause = format!("AgentRole {name} has no worker, and neither this node nor `routing` gives it one");
            return bench.findings().refuse(at, cause);
        };
        let mut staff = Self::new(name, role.clone(), bench.compiler.skills(name, role)?, chosen.clone());
        staff.seat =
            pool.map(|pool| Seat { pool: pool.clone(), is_open: worker.is_none(), is_taken: worker.is_some() });
        if let Some(seat) = staff.seat.as_ref().filter(|seat| seat.is_open) {
            seat.check(bench.findings(), at, &staff);
            return Some(staff);
        }
        // With its own worker and no skills, the role has been checked by itself.
        if (worker.is_some() || !role.skills.is_empty())
            && let Err(cause) = check_charter(&staff.charter, chosen.kind, &staff.contract.outputs)
        {
            bench.findings().expect_of_other(false, at, format!("AgentRole {name}: {cause}"));
        }
        Some(staff)
    }

    fn check_with(&self, bench: &mut Bench, at: &Field, added: &[&str]) {
        if let Some(node) = bench.spec().filter(|_| !bench.solo && !bench.is_in_program()) {
            let given: Vec<&str> = node.with.keys().map(String::as_str).chain(added.iter().copied()).collect();
            self.check_inputs(bench, at, &given);
        }
    }

    fn check_inputs(&self, bench: &mut Bench, at: &Field, given: &[&str]) {
        let required = self.role.iter().flat_map(|role| &role.inputs).filter(|input| input.required != Some(false));
        for input in required.filter(|input| !given.contains(&input.name.as_str())) {
            let hint = did_you_mean(&input.name, given.iter().copied()).replace("did you mean", "is it misspelt as");
            let cause =
                format!("AgentRole {} needs the input {:?}, which it is not given{hint}", self.name, input.name);
            bench.findings().expect_of_other(false, at, cause);
        }
    }

    pub fn is_agent(&self) -> bool {
        self.role.is_some()
    }

    fn worker_at(&self, site: &Site) -> Result<Worker, Failure> {
        match self.seat.as_ref().and_then(|seat| seat.occupant(site)) {
            Some(routed) => Ok(routed.clone()),
            None => self.chosen_at(site).map(|(worker, _)| worker),
        }
    }

    /// The worker after the node's expressions and then the run's overrides, and who last had a say in it.
    fn chosen_at(&self, site: &Site) -> Result<(Worker, Option<&'static str>), Failure> {
        let mut worker = self.worker.clone();
        let mut chooser = self.seat.as_ref().is_some_and(|seat| seat.is_taken).then_some("the node");
        if let Some(expr) = &self.model_from
            && let Some(model) = site.reader().optional_text(expr)?
        {
            (worker.model, chooser) = (Some(model), Some("the node"));
        }
        if let Some(expr) = &self.endpoint_from
            && let Some(endpoint) = site.reader().optional_text(expr)?
        {
            web_url(&endpoint).map_err(|cause| expr.failure(cause))?;
            (worker.endpoint, worker.api_key_ref, chooser) = (Some(endpoint), None, Some("the node"));
        }
        let overrides = site.slot.draft.header.overrides.iter().filter(|_| self.is_agent());
        for (_, change) in overrides.filter(|(nodes, _)| nodes.is_empty() || nodes.matches(&site.slot.path)) {
            let candidate = self.seat.as_ref().zip(change.candidate.as_ref()).and_then(|(seat, it)| seat.offer(it));
            let other = change.worker.as_ref().or(candidate).filter(|_| !self.charter.uses_cluster());
            if other.is_some() || change.model.is_some() || change.effort.is_some() {
                chooser = Some("the run");
            }
            worker = other.cloned().unwrap_or(worker);
            worker.model = change.model.clone().or(worker.model);
            worker.effort = change.effort.or(worker.effort);
        }
        Ok((worker, chooser))
    }

    fn policy_at(&self, site: &Site, kind: WorkerKind) -> Result<Policy, Failure> {
        let is_bounded = site.workspace_mode() == Some(WorkspaceMode::Artifacts);
        let policy = self.charter.policy(kind, Setting { is_bounded, takes_questions: site.desk().is_some() });
        let mut policy = policy.map_err(|cause| Failure::new(FailureClass::Permission, cause))?;
        policy.tools.retain(|&tool| tool != Tool::Ask || !site.answers_question());
        Ok(policy)
    }

    fn work(&self, site: &Site, worker: Worker, policy: &Policy) -> Work {
        let Worker { kind, command, image, env, exit_codes, login, .. } = worker.clone();
        match kind {
            WorkerKind::Command => Work::Command(CommandWork { command, image, env, exit_codes, program: None }),
            WorkerKind::Model => Work::Model(ModelWork { image, ..self.model_work(site, worker, policy) }),
            _ => Work::Agent(AgentWork {
                kind,
                command,
                image,
                env,
                login,
                model: self.model_work(site, worker, policy),
            }),
        }
    }

    fn model_work(&self, site: &Site, worker: Worker, policy: &Policy) -> ModelWork {
        let model = worker.model.unwrap_or_default();
        let provider = worker.provider.unwrap_or(match worker.kind {
            WorkerKind::ClaudeCode => Provider::Anthropic,
            WorkerKind::Codex => Provider::OpenAi,
            WorkerKind::Antigravity => Provider::Gemini,
            _ if model.starts_with("claude") => Provider::Anthropic,
            _ if model.starts_with("gemini") => Provider::Gemini,
            _ => Provider::OpenAi,
        });
        let api_key = worker.api_key_ref.map(|secret| SecretKeyRef {
            name: secret.name,
            key: secret.key.unwrap_or_else(|| format!("{}_API_KEY", provider.to_string().to_uppercase())),
            optional: secret.optional,
        });
        let max_turns = self.budget.max_turns.unwrap_or(Appetite::of(worker.kind, policy).turns);
        let (price, endpoint, effort) = (site.slot.draft.world.prices.of(&model), worker.endpoint, worker.effort);
        ModelWork { provider, model, image: None, endpoint, api_key, effort, max_turns, price }
    }
}

impl Assignee for Staff {
    fn job(&self, site: &Site) -> Result<Job, Failure> {
        let worker = self.worker_at(site)?;
        let policy = self.policy_at(site, worker.kind)?;
        let checkout = match self.charter.git_scope(worker.kind, &policy) {
            GitScope::None => None,
            GitScope::Write if !site.answers_question() => site.checkout(Some(self.charter.paths()))?,
            GitScope::Read | GitScope::Write => site.checkout(None)?,
        };
        let work = self.work(site, worker, &policy);
        let prompt = self.role.as_deref().map(|role| prompt::render(role, &self.skills));
        let role = Some(self.name.clone()).filter(|name| !name.is_empty());
        let pool = self.seat.as_ref().and_then(|seat| seat.fingerprint(site, self));
        Ok(Job {
            role,
            prompt,
            checkout,
            policy,
            pool,
            budget: self.budget.clone(),
            ..Job::new(work, self.contract.clone())
        })
    }

    fn route(&self, site: &mut Site) -> Result<(), Failure> {
        if let Some(seat) = self.seat.as_ref().filter(|_| Seat::is_vacant(site)) {
            let (worker, chooser) = self.chosen_at(site)?;
            seat.fill(site, self, chooser.map(|chooser| (worker, chooser)));
        }
        Ok(())
    }

    fn note_result(&self, site: &mut Site, report: &Report, claimed_at: Timestamp) {
        if let Some(seat) = &self.seat {
            seat.note(site, self, report, claimed_at);
        }
    }

    fn handover(&self) -> Option<&Handover> {
        self.role.as_ref()?.escalation.as_ref()
    }

    fn memory(&self) -> Option<(&str, &Memory)> {
        Some((&self.name, self.role.as_ref()?.memory.as_ref()?))
    }
}
