//! The job that a role or a command is given at one place in a run.

use jiff::Timestamp;
use remit_api::{
    Failure, FailureClass, GitScope, Handover, Memory, Provider, SecretKeyRef, Tool, Worker, WorkerKind, WorkspaceMode,
    protocol::{AgentWork, CommandWork, ModelWork, Policy, Work},
};

use super::Staff;
use crate::{
    charter::Setting,
    prompt,
    routing::Seat,
    run::{
        Report, Site,
        allowance::Appetite,
        attempt::{Assignee, Job},
    },
    value::web_url,
};

impl Staff {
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
        let provider = worker.provider.or(worker.kind.provider()).unwrap_or(match &model {
            name if name.starts_with("claude") => Provider::Anthropic,
            name if name.starts_with("gemini") => Provider::Gemini,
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
