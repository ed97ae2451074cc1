//! A role or a command, ready to be given a job.

use remit_api::{
    Agent, AgentRoleSpec, Budget, Contract, Failure, Output, OutputKind, Provider, SecretKeyRef, Worker, WorkerKind,
    protocol::{CommandWork, ModelWork, Work},
};

use crate::{
    compile::{Bench, check_worker, contract_of},
    diagnostic::{Field, did_you_mean},
    expr::Expr,
    prompt,
    run::{
        Site,
        attempt::{Assignee, Job},
    },
    value::web_url,
};

const DEFAULT_TURNS: u32 = 3;
/// What a role is given about a failure.
const FAILURE_INPUTS: [&str; 4] = ["node", "failure", "input", "outputs"];

#[derive(Debug)]
pub struct Staff {
    /// The AgentRole's name, if it is one.
    pub name: String,
    /// What its prompt is made from. A task has none.
    pub role: Option<Box<AgentRoleSpec>>,
    pub contract: Contract,
    pub worker: Worker,
    pub budget: Budget,
    pub enabled: bool,
    /// It declares no outputs or verdicts, so its one output is the model's `answer`.
    pub answers_freely: bool,
    model_from: Option<Expr>,
    endpoint_from: Option<Expr>,
}

impl Staff {
    /// A command that is no agent.
    pub fn command(worker: Worker, contract: Contract) -> Self {
        let (name, budget) = (String::new(), Budget::default());
        let (role, model_from, endpoint_from) = (None, None, None);
        Self { name, role, contract, worker, budget, enabled: true, answers_freely: false, model_from, endpoint_from }
    }

    pub fn new(name: &str, mut role: AgentRoleSpec, worker: Worker) -> Self {
        let answers_freely = worker.kind == WorkerKind::Model && role.outputs.is_empty() && role.verdicts.is_empty();
        role.outputs.extend(answers_freely.then(|| Output::new("answer", OutputKind::Text)));
        let (budget, enabled) = (role.budget.clone().unwrap_or_default(), role.enabled != Some(false));
        let staff = Self::command(worker, contract_of(&role));
        Self { name: name.to_owned(), role: Some(Box::new(role)), budget, enabled, answers_freely, ..staff }
    }

    /// An `agent` node's role, with the node's changes to its worker.
    pub fn agent(bench: &mut Bench, at: &Field, agent: &Agent) -> Option<Self> {
        let model_from = bench.optional(at, "modelFrom", agent.model_from.as_ref());
        let endpoint_from = bench.optional(at, "endpointFrom", agent.endpoint_from.as_ref());
        bench.require(agent.model.is_none() || model_from.is_none(), at, "has model and modelFrom; give only one");
        let mut staff = Self::of_role(bench, &at.key("role"), &agent.role, agent.worker.as_ref())?;
        if let Some(worker) = &agent.worker {
            check_worker(bench.findings(), &at.key("worker"), worker, &staff.contract.outputs);
            let is_only_worker = staff.role.as_ref().is_some_and(|role| role.worker.is_none());
            if is_only_worker && worker.kind == WorkerKind::Command && staff.budget.max_turns.is_some() {
                bench.findings().warn(&at.key("worker"), "is a command, which the role's maxTurns does not limit");
            }
        }
        let tunes = agent.model.is_some() || agent.effort.is_some() || model_from.is_some() || endpoint_from.is_some();
        bench.require(
            !tunes || staff.worker.kind == WorkerKind::Model,
            at,
            "a command has no model, endpoint or effort",
        );
        staff.worker.model = agent.model.clone().or(staff.worker.model);
        staff.worker.effort = agent.effort.or(staff.worker.effort);
        staff.check_with(bench, &at.key("role"), &[]);
        Some(Self { model_from, endpoint_from, ..staff })
    }

    /// A role that receives the node's `with`, and the inputs `added` to it.
    pub fn serving(bench: &mut Bench, at: &Field, name: &str, added: &[&str]) -> Option<Self> {
        Self::of_role(bench, at, name, None).inspect(|staff| staff.check_with(bench, at, added))
    }

    /// A role that is given a failure.
    pub fn helping(bench: &mut Bench, at: &Field, name: &str) -> Option<Self> {
        Self::of_role(bench, at, name, None).inspect(|staff| staff.check_inputs(bench, at, &FAILURE_INPUTS))
    }

    fn of_role(bench: &mut Bench, at: &Field, name: &str, worker: Option<&Worker>) -> Option<Self> {
        let role = bench.compiler.role(at, name)?;
        let Some(worker) = worker.or(role.worker.as_ref()) else {
            return bench.findings().refuse(at, format!("AgentRole {name} has no worker, and this node gives it none"));
        };
        Some(Self::new(name, role.clone(), worker.clone()))
    }

    fn check_with(&self, bench: &mut Bench, at: &Field, added: &[&str]) {
        if let Some(node) = bench.spec().filter(|_| !bench.solo) {
            let given: Vec<&str> = node.with.keys().map(String::as_str).chain(added.iter().copied()).collect();
            self.check_inputs(bench, at, &given);
        }
    }

    fn check_inputs(&self, bench: &mut Bench, at: &Field, given: &[&str]) {
        for input in self.role.iter().flat_map(|role| &role.inputs).filter(|input| input.required != Some(false)) {
            let hint = did_you_mean(&input.name, given.iter().copied()).replace("did you mean", "is it misspelt as");
            let cause =
                format!("AgentRole {} needs the input {:?}, which it is not given{hint}", self.name, input.name);
            bench.findings().expect_of_other(given.contains(&input.name.as_str()), at, cause);
        }
    }

    pub fn is_agent(&self) -> bool {
        self.role.is_some()
    }

    /// The worker after the node's expressions and then the run's overrides.
    fn worker_at(&self, site: &Site) -> Result<Worker, Failure> {
        let mut worker = self.worker.clone();
        if let Some(expr) = &self.model_from {
            worker.model = site.reader().optional_text(expr)?.or(worker.model);
        }
        if let Some(expr) = &self.endpoint_from
            && let Some(endpoint) = site.reader().optional_text(expr)?
        {
            web_url(&endpoint).map_err(|cause| expr.failure(cause))?;
            (worker.endpoint, worker.api_key_ref) = (Some(endpoint), None);
        }
        let overrides = site.slot.draft.header.overrides.iter().filter(|_| self.is_agent());
        for (_, change) in overrides.filter(|(nodes, _)| nodes.is_empty() || nodes.matches(&site.slot.path)) {
            worker = change.worker.clone().unwrap_or(worker);
            worker.model = change.model.clone().or(worker.model);
            worker.effort = change.effort.or(worker.effort);
        }
        Ok(worker)
    }

    fn model_work(&self, site: &Site, worker: Worker) -> ModelWork {
        let model = worker.model.unwrap_or_default();
        let provider = worker.provider.unwrap_or(match &model {
            name if name.starts_with("claude") => Provider::Anthropic,
            name if name.starts_with("gemini") => Provider::Gemini,
            _ => Provider::OpenAi,
        });
        let api_key = worker.api_key_ref.map(|secret| SecretKeyRef {
            name: secret.name,
            key: secret.key.unwrap_or_else(|| format!("{}_API_KEY", provider.to_string().to_uppercase())),
            optional: secret.optional,
        });
        let (max_turns, price) =
            (self.budget.max_turns.unwrap_or(DEFAULT_TURNS), site.slot.draft.world.prices.of(&model));
        ModelWork { provider, model, endpoint: worker.endpoint, api_key, effort: worker.effort, max_turns, price }
    }
}

impl Assignee for Staff {
    fn job(&self, site: &Site) -> Result<Job, Failure> {
        let (work, checkout) = match self.worker_at(site)? {
            Worker { kind: WorkerKind::Command, command, image, env, exit_codes, .. } => {
                (Work::Command(CommandWork { command, image, env, exit_codes }), site.checkout()?)
            }
            worker => (Work::Model(self.model_work(site, worker)), None),
        };
        let prompt = self.role.as_deref().map(prompt::render);
        Ok(Job { prompt, contract: self.contract.clone(), work, checkout, budget: self.budget.clone() })
    }
}
