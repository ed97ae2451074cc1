//! One attempt of a worker: reserved, started, claimed, and ended by a report or a loss.

use jiff::Timestamp;
use remit_api::{
    Budget, Contract, Digest, Duration, Failure, FailureClass, Handover, Json, Memory, Tool, WaitReason, Waiting,
    protocol::{Allowance, Assignment, Checkout, InputFile, Policy, Work},
};
use serde_json::{Value, json};

use super::{
    Action, Activity, Arrival, Posting, Progress, Report, Setback, Site, allowance, draft::Pass, instance::Live,
    placement, slot::waiting,
};
use crate::{contract::verdict_failure, envelope::Limit, memory, prompt};

/// How long a runner may take to fetch and upload, beyond its worker's `timeout`.
const GRACE: Duration = Duration::from_secs(1200);

/// Whatever can give a worker something to do.
pub trait Assignee {
    /// The same job each time, for as long as the instance's input is the same.
    fn job(&self, site: &Site) -> Result<Job, Failure>;

    /// Settles who gets the next attempt, if there is a choice.
    fn route(&self, _: &mut Site) -> Result<(), Failure> {
        Ok(())
    }

    /// Learns from a checked report, of an attempt that was claimed at this time.
    fn note_result(&self, _: &mut Site, _: &Report, _: Timestamp) {}

    fn handover(&self) -> Option<&Handover> {
        None
    }

    /// The role, if it has a memory.
    fn memory(&self) -> Option<(&str, &Memory)> {
        None
    }
}

pub struct Job {
    /// The AgentRole.
    pub role: Option<String>,
    /// Only an agent has one.
    pub prompt: Option<String>,
    pub contract: Contract,
    pub work: Work,
    pub checkout: Option<Checkout>,
    pub policy: Policy,
    pub budget: Budget,
    /// What the worker gets in place of the instance's input, with the files in it.
    pub input: Option<(Value, Vec<InputFile>)>,
    /// If routing chose `work` and `policy`, what stands for them when a result is reused.
    pub pool: Option<Digest>,
}

impl Job {
    pub fn new(work: Work, contract: Contract) -> Self {
        Self {
            role: None,
            prompt: None,
            contract,
            work,
            checkout: None,
            policy: Policy::default(),
            budget: Budget::default(),
            input: None,
            pool: None,
        }
    }
}

/// Takes an attempt from its start to its end. It is done when its result has been checked and has not failed.
pub fn poll(site: &mut Site, assignee: &dyn Assignee) -> Result<Progress, Setback> {
    let was_live = site.slot.get().live().is_some();
    follow(site, assignee).inspect_err(|setback| {
        if was_live {
            site.slot.note_failure(setback.failure.class);
        }
    })
}

fn follow(site: &mut Site, assignee: &dyn Assignee) -> Result<Progress, Setback> {
    let live = match site.slot.get().activity.clone() {
        Some(Activity::Attempt(live)) => live,
        Some(Activity::HandedOver(deadline)) => return site.await_takeover(assignee, deadline),
        _ => return begin(site, assignee),
    };
    site.tend_question(&live);
    match site.slot.take_arrival() {
        Some(Arrival::Report(report)) => {
            if !was_starved(site, assignee, &live, &report)? {
                assignee.note_result(site, &report, live.start_by);
            }
            return conclude(site, assignee, &live, *report);
        }
        Some(Arrival::Loss(failure)) => return Err(failure.into()),
        _ => {}
    }
    if live.holder.is_none() {
        await_executor(site, &live)?;
    }
    // The runner enforces `timeout`. This is for one that hangs and still sends heartbeats.
    if let Some(timeout) = time_limit(site, assignee).filter(|_| live.holder.is_some())
        && site.slot.draft.has_passed(GRACE.after(timeout.after(live.start_by)))
    {
        let failure = Some(Failure::new(FailureClass::Timeout, format!("its runner did not end it after {timeout}")));
        return conclude(site, assignee, &live, Report { failure, ..Report::default() });
    }
    if site.slot.draft.pass == Pass::Reissue {
        let assignment = assign(site, assignee.job(site)?, live.allowance, time_limit(site, assignee));
        site.slot.draft.actions.push(Action::Start(Box::new(assignment), live.holder.clone()));
    }
    Ok(Progress::Moving)
}

fn await_executor(site: &mut Site, live: &Live) -> Result<(), Failure> {
    let deadline = Some(live.start_by).filter(|_| !live.queued || live.is_urgent);
    if site.slot.draft.has_passed(deadline) {
        let waited = placement::longest_wait(&site.destination().0);
        let stall = live.stall.as_deref().unwrap_or("no executor claimed it");
        return Err(Failure::new(FailureClass::Environment, format!("did not start within {waited}: {stall}")));
    }
    let stall = live.stall.as_ref().map(|stall| format!(": {stall}")).unwrap_or_default();
    // It may name a condition for each of several Runners, and so be longer than other waits' messages.
    let message = format!("its worker to start{stall}");
    site.slot.wait(Waiting { message, ..waiting(WaitReason::Executor, "", deadline) });
    Ok(())
}

fn time_limit(site: &Site, assignee: &dyn Assignee) -> Option<Duration> {
    site.handover(assignee).map(|handover| handover.after).or(site.own_timeout())
}

/// Looks for an earlier result, or else starts an attempt; on a branch, only once it is the instance's turn.
fn begin(site: &mut Site, assignee: &dyn Assignee) -> Result<Progress, Setback> {
    assignee.route(site)?;
    let mut to_write = site.branch()?;
    if to_write.is_some() && assignee.job(site)?.checkout.is_none_or(|it| it.writable.is_none()) {
        to_write = None;
    }
    if site.slot.get().activity.is_none() {
        if to_write.as_ref().is_some_and(|branch| !site.may_write(branch)) {
            return Ok(Progress::Moving);
        }
        site.catch_up()?;
    }
    let progress = match site.recall(assignee)? {
        Some(progress) => progress,
        None => dispatch(site, assignee).map(|()| Progress::Moving)?,
    };
    to_write.inspect(|branch| site.hold(branch));
    Ok(progress)
}

fn conclude(site: &mut Site, assignee: &dyn Assignee, live: &Live, report: Report) -> Result<Progress, Setback> {
    site.slot.note_report(&report);
    site.slot.end_attempt(Some(report.spend));
    site.slot.work();
    match (&report.failure, site.handover(assignee)) {
        _ if was_starved(site, assignee, live, &report)? => {
            // The next dispatch deals with that.
            site.slot.edit().starved_on = Some(live.allowance);
        }
        (Some(failure), Some(handover)) if failure.class == FailureClass::Timeout => {
            site.hand_over(handover, failure.clone());
            site.slot.record(report);
        }
        _ => return accept(site, assignee, report),
    }
    Ok(Progress::Moving)
}

/// Whether it is the envelope that has run out, and not the role's budget.
fn was_starved(site: &Site, assignee: &dyn Assignee, live: &Live, report: &Report) -> Result<bool, Failure> {
    let ran_out = report.failure.as_ref().is_some_and(|failure| failure.class == FailureClass::Budget);
    Ok(ran_out && live.allowance != allowance::in_full(&assignee.job(site)?))
}

fn dispatch(site: &mut Site, assignee: &dyn Assignee) -> Result<(), Setback> {
    if site.is_held() || site.slot.draft.pass != Pass::Dispatch {
        return Ok(());
    }
    let kept = site.kept_for_clean_up();
    if !site.has_room(&[(Limit::NodeExecutions, kept.executions.saturating_add(1)), (Limit::Sessions, 1)])? {
        return Ok(());
    }
    let job = assignee.job(site)?;
    let (assignments, allowance) = (u64::from(job.prompt.is_some()), allowance::at(site, &job));
    let (tokens, micros) = (allowance.tokens, allowance.cost_usd.as_micros());
    if !site.has_room(&[
        (Limit::AgentAssignments, assignments * kept.assignments.saturating_add(1)),
        (Limit::Tokens, tokens),
        (Limit::Cost, micros),
    ])? {
        return Ok(());
    }
    site.recollect(assignee);
    let may_ask = job.policy.tools.contains(&Tool::Ask);
    let mut assignment = assign(site, job, allowance, time_limit(site, assignee));
    site.check_placement(&assignment)?;

    let usage = &mut site.slot.draft.ledger_mut().usage;
    usage.node_executions += 1;
    usage.agent_assignments += assignments;
    usage.sessions += 1;
    usage.reserved_tokens += tokens;
    usage.reserved_usd = usage.reserved_usd.saturating_add(allowance.cost_usd);

    let start_by = placement::longest_wait(&assignment.placement).after(site.slot.now());
    let is_urgent = assignment.placement.wait_timeout.is_some();
    let posting = Posting::of(&assignment, site.slot.now());
    let live = Live {
        allowance,
        start_by,
        is_urgent,
        queued: false,
        holder: None,
        stall: None,
        may_ask,
        inquiry: None,
        posting,
    };
    site.slot.keep(Activity::Attempt(live));
    site.slot.edit().status.attempts += 1;
    assignment.attempt = site.slot.attempt();
    site.slot.draft.actions.push(Action::Start(Box::new(assignment), None));
    Ok(())
}

pub(super) fn assign(site: &Site, job: Job, allowance: Allowance, timeout: Option<Duration>) -> Assignment {
    let (input, (placement, files)) = match job.input {
        Some((input, files)) => (input, site.destination_with(files)),
        None => (site.input_with_episodes(), site.destination()),
    };
    let subject = site.slot.get().likeness().map_or_else(|| json!(site.slot.path), |call| json!(call));
    let key = Digest::of_json(&(site.key_owner(), subject, site.slot.get().past.revised, site.input()));
    let guidance = site.shown_episodes().next().map_or("", |_| memory::GUIDANCE);
    Assignment {
        attempt: site.slot.attempt(),
        workflow: site.slot.draft.plan.root.name.clone(),
        role: job.role,
        placement,
        idempotency_key: format!("{:.32}", key.hex()),
        files,
        input: Json(input),
        prompt: job.prompt.map(|role| prompt::advised(role + guidance, site.slot.get().advice.as_deref())),
        contract: job.contract,
        work: job.work,
        checkout: job.checkout,
        policy: job.policy,
        allowance,
        timeout,
    }
}

/// Takes a result, be it this attempt's or a reused one.
pub(super) fn accept(site: &mut Site, assignee: &dyn Assignee, mut report: Report) -> Result<Progress, Setback> {
    let mut job = assignee.job(site)?;
    if let Some((checkout, commit)) = job.checkout.as_mut().zip(report.commit.take()) {
        site.pin_commit(checkout, commit)?;
    }
    let failure = report.failure.take().or_else(|| verdict_failure(&job.contract, report.verdict.as_deref()));
    let change = report.change.take();
    site.slot.record(report);
    if let Some(failure) = failure {
        return Err(failure.into());
    }
    if let Some((checkout, change)) = job.checkout.as_ref().zip(change) {
        site.adopt(checkout, change)?;
    }
    site.leave_checkpoint(&job);
    Ok(Progress::Done)
}
