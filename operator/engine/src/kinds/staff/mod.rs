//! A role or a command, ready to be given a job.

mod job;

use remit_api::{
    Agent, AgentRoleSpec, Budget, Contract, GitScope, Output, OutputKind, Worker, WorkerKind, protocol::Policy,
};

use crate::{
    charter::Charter,
    compile::{Bench, check_charter, check_worker, contract_of, required_inputs},
    diagnostic::{Field, did_you_mean},
    expr::Expr,
    routing::Seat,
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
        let required = self.role.iter().flat_map(|role| required_inputs(role));
        for input in required.filter(|input| !given.contains(&input.as_str())) {
            let hint = did_you_mean(input, given.iter().copied()).replace("did you mean", "is it misspelt as");
            let cause = format!("AgentRole {} needs the input {input:?}, which it is not given{hint}", self.name);
            bench.findings().expect_of_other(false, at, cause);
        }
    }

    /// Any role may, since a run can give it another worker.
    pub fn may_write(&self) -> bool {
        self.is_agent() || self.charter.git_scope(WorkerKind::Command, &Policy::default()) == GitScope::Write
    }

    pub fn is_agent(&self) -> bool {
        self.role.is_some()
    }
}
