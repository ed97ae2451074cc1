//! `approval`: a human gate.

use remit_api::{
    Approvers, DecisionAction, Duration, Failure, FailureClass, OnFailure, RunReason, WaitReason, Waiting,
};

use super::{Behaviour, Kind};
use crate::{
    compile::Bench,
    diagnostic::Field,
    plan::Summary,
    run::{
        Activity, Panel, Progress, Revise, Ruling, Setback, Site,
        decision::{MAX_DECISIONS, describe},
        waiting,
    },
};

#[derive(Debug)]
pub struct Approval {
    /// The first approvers, then each escalation.
    levels: Vec<(Option<Approvers>, Option<Duration>)>,
    needed: usize,
    revise: Option<Revise>,
}

impl Approval {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Approval) -> Option<Self> {
        let node = bench.spec()?;
        bench.require(node.on_failure != Some(OnFailure::Continue), at, "a gate cannot take `onFailure: Continue`");
        bench.require(!node.always, at, "a gate cannot be `always`");
        bench.require(node.timeout.is_none() || spec.timeout.is_none(), &at.key("timeout"), "the node has one too");
        let needed = spec.min_approvals.unwrap_or(1) as usize;
        let cause = format!("must be from 1 to {MAX_DECISIONS}");
        bench.require((1..=MAX_DECISIONS).contains(&needed), &at.key("minApprovals"), cause);
        check_approvers(bench, &at.key("approvers"), spec.approvers.as_ref());
        if let Some(Approvers { users, groups }) = spec.approvers.as_ref().filter(|_| spec.escalation.is_empty()) {
            let is_possible = users.is_empty() || !groups.is_empty() || users.len() >= needed;
            bench.require(is_possible, &at.key("minApprovals"), "is more than there are approvers");
        }

        let mut levels = vec![(spec.approvers.clone(), spec.timeout.or(node.timeout))];
        for (index, next) in spec.escalation.iter().enumerate() {
            let at = at.item("escalation", index);
            bench.require(levels[index].1.is_some(), &at, "is never reached, since those before it have no timeout");
            check_approvers(bench, &at.key("approvers"), Some(&next.approvers));
            levels.push((Some(next.approvers.clone()), next.timeout));
        }
        Some(Self { levels, needed, revise: Revise::compile(bench, at, spec.revise.as_ref()) })
    }

    fn describe(&self, site: &Site, panel: &Panel) -> Waiting {
        let approvers = self.levels[panel.level].0.clone();
        let message = match (self.needed, describe(approvers.as_ref())) {
            (1, who) => format!("approval by {who}"),
            (needed, who) => format!("approval by {who} ({} of {needed} given)", panel.approved.len()),
        };
        let revise = self.revise.as_ref().filter(|revise| revise.is_left(site)).map(|_| DecisionAction::Revise);
        let actions = [DecisionAction::Approve, DecisionAction::Reject].into_iter().chain(revise).collect();
        Waiting { actions, approvers, ..waiting(WaitReason::Approval, message, panel.deadline) }
    }
}

pub fn check_approvers(bench: &mut Bench, at: &Field, approvers: Option<&Approvers>) {
    let names_nobody = approvers.is_some_and(|it| it.users.is_empty() && it.groups.is_empty());
    bench.require(!names_nobody, at, "names no user and no group; leave it out to allow anyone");
}

/// Nobody is asked for an approval that the effect after it could not use.
fn check_commit(site: &Site) -> Result<(), Failure> {
    let mut nodes = site.frame.graph.nodes.iter();
    let publisher = nodes.find(|node| matches!(&node.kind, Kind::Effect(effect) if effect.publishes_from(site.id)));
    let Some(publisher) = publisher.filter(|_| site.slot.get().status.commit.is_none()) else { return Ok(()) };
    let cause = format!(
        "has no single commit to show for {}; put a node before it that checks out the workspace, and so merges it",
        publisher.name
    );
    Err(Failure::new(FailureClass::Logic, cause))
}

pub fn rejected(site: &mut Site, ruling: &Ruling) -> Setback {
    refuse(site, RunReason::Rejected, FailureClass::Permission, &ruling.rejection())
}

pub fn timed_out(site: &mut Site) -> Setback {
    refuse(site, RunReason::ApprovalTimedOut, FailureClass::Timeout, "nobody decided in time")
}

/// A program hears the no, unless the gate is required. Its effects stay behind the gate, whatever it then does.
fn refuse(site: &mut Site, reason: RunReason, class: FailureClass, message: &str) -> Setback {
    if site.frame.is_call() && !site.node.required {
        return Failure::new(class, message).into();
    }
    site.fail_run(reason, class, message)
}

impl Behaviour for Approval {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let now = site.slot.now();
        let mut panel = if let Some(Activity::Asking(panel)) = &site.slot.get().activity {
            panel.clone()
        } else {
            site.show_commit()?;
            check_commit(site)?;
            Panel { deadline: self.levels[0].1.map(|timeout| timeout.after(now)), ..Panel::default() }
        };
        let ruling = site.slot.take_ruling(|ruling| {
            let name = &ruling.author.username;
            let is_repeat = ruling.action == DecisionAction::Approve && !panel.approved.insert(name.clone());
            if is_repeat { Err(format!("{name} has approved already")) } else { Ok(ruling.clone()) }
        });
        match (ruling, &self.revise) {
            (Some(ruling), _) if ruling.action == DecisionAction::Reject => return Err(rejected(site, &ruling)),
            (Some(ruling), Some(revise)) if ruling.action == DecisionAction::Revise => {
                return Ok(revise.send_back(site, &ruling.author.username, &ruling.comment));
            }
            _ if panel.approved.len() >= self.needed => return Ok(Progress::Done),
            _ => {}
        }
        if site.slot.draft.has_passed(panel.deadline) {
            panel.level += 1;
            let (_, timeout) = self.levels.get(panel.level).ok_or_else(|| timed_out(site))?;
            panel.deadline = timeout.map(|timeout| timeout.after(now));
        }
        site.slot.wait(self.describe(site, &panel));
        site.slot.keep(Activity::Asking(panel));
        Ok(Progress::Moving)
    }

    fn takes_input(&self) -> bool {
        true
    }

    fn times_itself(&self) -> bool {
        true
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        &["decision", "commit"]
    }

    fn revise(&self) -> Option<&Revise> {
        self.revise.as_ref()
    }

    fn summary(&self, body: Summary) -> Summary {
        Summary { protected: true, has_gate: true, ..body }
    }
}
