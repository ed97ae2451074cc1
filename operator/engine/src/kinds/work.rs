//! `task`, `prompt` and `agent`: one worker, under a contract.

use remit_api::{Agent, AgentRoleSpec, Contract, Prompt, Task, Worker, WorkerKind};

use super::{Behaviour, Staff};
use crate::{
    Reference,
    charter::Charter,
    compile::{Bench, check_charter, check_command, check_contract, check_inline_role, check_permissions},
    diagnostic::Field,
    run::{Progress, Setback, Site, attempt},
};

#[derive(Debug)]
pub struct Work(Staff);

impl Work {
    #[expect(clippy::unnecessary_wraps, reason = "every kind is compiled through one signature")]
    pub fn task(bench: &mut Bench, at: &Field, task: &Task) -> Option<Self> {
        let Task { command, image, env, exit_codes, outputs, verdicts, success_criteria, permissions } = task.clone();
        let contract = Contract { outputs, verdicts, success_criteria };
        check_command(bench.findings(), at, &command, &env, &exit_codes);
        check_contract(bench.findings(), at, &contract);
        let worker = Worker { kind: WorkerKind::Command, command, image, env, exit_codes, ..Worker::default() };
        check_permissions(bench.findings(), &at.key("permissions"), permissions.as_ref());
        let charter = Charter::of_task(permissions);
        bench.findings().accept(at, check_charter(&charter, WorkerKind::Command, &[]));
        Some(Self(Staff::command(worker, contract, charter)))
    }

    #[expect(clippy::unnecessary_wraps, reason = "every kind is compiled through one signature")]
    pub fn prompt(bench: &mut Bench, at: &Field, prompt: &Prompt) -> Option<Self> {
        let Prompt { instructions, worker, budget, outputs, verdicts, success_criteria, permissions } = prompt.clone();
        bench.require(!instructions.trim().is_empty(), &at.key("instructions"), "is empty");
        let role = AgentRoleSpec {
            instructions: Some(instructions),
            worker: Some(worker.clone()),
            budget,
            permissions,
            outputs,
            verdicts,
            success_criteria,
            ..AgentRoleSpec::default()
        };
        check_inline_role(bench.findings(), at, &role);
        Some(Self(Staff::new("", role, Vec::new(), worker)))
    }

    #[expect(clippy::unnecessary_wraps, reason = "every kind is asked through one signature")]
    pub fn role(spec: &Agent) -> Option<Reference> {
        Some(Reference::Role(spec.role.clone()))
    }

    pub fn agent(bench: &mut Bench, at: &Field, agent: &Agent) -> Option<Self> {
        Staff::agent(bench, at, agent).map(Self)
    }
}

impl Behaviour for Work {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        attempt::poll(site, &self.0)
    }

    fn staff(&self) -> Option<&Staff> {
        Some(&self.0)
    }
}
