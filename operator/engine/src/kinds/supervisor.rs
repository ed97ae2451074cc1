//! `supervisor`: a role that steers. Its moves are its verdicts, so one that is not granted breaks its contract.

use remit_api::{Ask, DecisionAction, Failure, FailureClass, WaitReason, Waiting};

use super::{
    Behaviour, Staff,
    approval::{check_approvers, rejected, timed_out},
    moves::{Move, text},
};
use crate::{
    Reference,
    compile::Bench,
    diagnostic::Field,
    run::{Activity, Panel, Progress, Revise, Setback, Site, attempt, decision::describe, waiting},
};

#[derive(Debug)]
pub struct Supervisor {
    staff: Staff,
    approve: bool,
    revise: Option<Revise>,
    choose: Vec<String>,
    ask: Option<Ask>,
}

impl Supervisor {
    #[expect(clippy::unnecessary_wraps, reason = "every kind is asked through one signature")]
    pub fn role(spec: &remit_api::Supervisor) -> Option<Reference> {
        Some(Reference::Role(spec.role.clone()))
    }

    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Supervisor) -> Option<Self> {
        let granted = [
            (Move::Approve, spec.approve),
            (Move::Revise, spec.revise.is_some()),
            (Move::Choose, !spec.choose.is_empty()),
            (Move::Ask, spec.ask.is_some()),
            (Move::Block, spec.block),
        ];
        let moves: Vec<Move> = granted.into_iter().filter_map(|(made, granted)| granted.then_some(made)).collect();
        let can_go_on = spec.approve || !spec.choose.is_empty() || spec.ask.is_some();
        bench.require(can_go_on, at, "grants no move that lets the run go on; give approve, choose or ask");
        check_approvers(bench, &at.key("ask.approvers"), spec.ask.as_ref().and_then(|ask| ask.approvers.as_ref()));
        let revise = Revise::compile(bench, at, spec.revise.as_ref());
        let staff = Staff::serving(bench, &at.key("role"), &spec.role, &[])?.with_moves(&moves, &spec.choose);
        Some(Self { staff, approve: spec.approve, revise, choose: spec.choose.clone(), ask: spec.ask.clone() })
    }

    fn revise_left(&self, site: &Site) -> Option<&Revise> {
        self.revise.as_ref().filter(|revise| revise.is_left(site))
    }

    fn make(&self, site: &mut Site, made: Move) -> Result<Progress, Setback> {
        let reason = text(site, "reason");
        match (made, self.revise_left(site), &self.ask) {
            (Move::Approve, ..) => Ok(Progress::Done),
            (Move::Choose, ..) => Ok(choose(site, text(site, "choice"))),
            (Move::Revise, Some(revise), _) => Ok(revise.send_back(site, &self.staff.name, &reason)),
            (Move::Ask | Move::Revise, _, Some(ask)) => {
                let deadline = ask.timeout.map(|timeout| timeout.after(site.slot.now()));
                site.slot.keep(Activity::Asking(Panel { deadline, ..Panel::default() }));
                Ok(Progress::Moving)
            }
            (Move::Revise, ..) => {
                Err(Failure::new(FailureClass::Logic, format!("no revision is left: {reason}")).into())
            }
            _ => Err(Failure::new(FailureClass::Scope, format!("blocked by {}: {reason}", self.staff.name)).into()),
        }
    }

    fn await_person(&self, site: &mut Site, panel: &Panel) -> Result<Progress, Setback> {
        let ruling = site.slot.take_ruling(|ruling| {
            let is_offered = self.choose.iter().any(|name| ruling.value == **name);
            let is_sound = ruling.action != DecisionAction::Choose || is_offered;
            is_sound.then(|| ruling.clone()).ok_or_else(|| format!("must be one of {}", self.choose.join(", ")))
        });
        if let Some(ruling) = ruling {
            return match (ruling.action, &self.revise) {
                (DecisionAction::Approve, _) => Ok(Progress::Done),
                (DecisionAction::Choose, _) => Ok(choose(site, ruling.value.as_str().unwrap_or_default().to_owned())),
                (DecisionAction::Revise, Some(revise)) => {
                    Ok(revise.send_back(site, &ruling.author.username, &ruling.comment))
                }
                _ => Err(rejected(site, &ruling)),
            };
        }
        if site.slot.draft.has_passed(panel.deadline) {
            return Err(timed_out(site));
        }
        let offered = [
            (DecisionAction::Approve, self.approve || self.choose.is_empty()),
            (DecisionAction::Choose, !self.choose.is_empty()),
            (DecisionAction::Reject, true),
            (DecisionAction::Revise, self.revise_left(site).is_some()),
        ];
        let actions = offered.into_iter().filter_map(|(action, offered)| offered.then_some(action)).collect();
        let approvers = self.ask.as_ref().and_then(|ask| ask.approvers.clone());
        let among = if self.choose.is_empty() { String::new() } else { format!(" among {}", self.choose.join(", ")) };
        let (who, role) = (describe(approvers.as_ref()), &self.staff.name);
        let message = format!("a decision{among} by {who}, as {role} asks: {}", text(site, "reason"));
        site.slot.wait(Waiting { actions, approvers, ..waiting(WaitReason::Approval, message, panel.deadline) });
        Ok(Progress::Moving)
    }
}

fn choose(site: &mut Site, name: String) -> Progress {
    site.slot.edit().chosen = vec![name];
    Progress::Done
}

impl Behaviour for Supervisor {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        if let Some(Activity::Asking(panel)) = site.slot.get().activity.clone() {
            return self.await_person(site, &panel);
        }
        match attempt::poll(site, &self.staff)? {
            Progress::Done => {
                let made = self.staff.record_move(site);
                self.make(site, made)
            }
            progress => Ok(progress),
        }
    }

    fn staff(&self) -> Option<&Staff> {
        Some(&self.staff)
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        &["chosen", "decision"]
    }

    fn revise(&self) -> Option<&Revise> {
        self.revise.as_ref()
    }
}
