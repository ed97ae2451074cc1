//! `supervisor`: a role that steers. Its moves are its verdicts, so one that is not granted breaks its contract.

use remit_api::{
    Ask, Criterion, DecisionAction, Failure, FailureClass, Json, Output, OutputKind, Supervision, Verdict, WaitReason,
    Waiting, clip,
};
use serde_json::json;

use super::{
    Behaviour, Staff,
    approval::{check_approvers, rejected, timed_out},
};
use crate::{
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Move {
    Approve,
    Revise,
    Choose,
    Retry,
    Answer,
    Ask,
    Block,
}

impl Move {
    fn verdict(self) -> Verdict {
        let description = match self {
            Self::Approve => "The work is good, and the run goes on.",
            Self::Revise => "The work is done again, with your reason as the instruction.",
            Self::Choose => "The node that you name in `choice` runs next.",
            Self::Retry => "The failed work is tried again.",
            Self::Answer => "You know the answer to the question, and give it as your `reason`.",
            Self::Ask => "A person decides.",
            Self::Block => "The work must not go on.",
        };
        Verdict { name: self.to_string(), description: Some(description.to_owned()), fails: false, class: None }
    }
}

impl Staff {
    /// The role with `moves` in place of its verdicts, and with outputs for its reason and its choice.
    pub fn with_moves(mut self, moves: &[Move], choices: &[String]) -> Self {
        let mut role = self.role.take().unwrap_or_default();
        let described = |name: &str, description: &str| Output {
            description: Some(description.to_owned()),
            max_bytes: Some(8 << 10),
            ..Output::new(name, OutputKind::Text)
        };
        role.verdicts = moves.iter().copied().map(Move::verdict).collect();
        role.outputs.retain(|output| !self.answers_freely && !["reason", "choice"].contains(&output.name.as_str()));
        role.outputs.push(described("reason", "Why you made your move."));
        if !choices.is_empty() {
            // A command's output may well end with a line end.
            let schema = Json(json!({"type": "string", "pattern": format!(r"^\s*({})?\s*$", choices.join("|"))}));
            let choice = described("choice", &format!("With CHOOSE, one of: {}.", choices.join(", ")));
            role.outputs.push(Output { required: Some(false), schema: Some(schema), ..choice });
            role.success_criteria.push(Criterion {
                name: "choice".to_owned(),
                statement: "The move CHOOSE comes with a choice.".to_owned(),
                check: Some("verdict != 'CHOOSE' || outputs.?choice.orValue('').trim() != ''".to_owned()),
            });
        }
        let mut staff = Self::new(&self.name, *role, self.skills, self.worker);
        staff.seat = self.seat;
        staff
    }

    /// What it gave as the reason for the move that it has just made at `site`.
    pub fn reason(site: &Site) -> String {
        text(site, "reason")
    }

    /// Adds the move that has just been made at `site` to the run's history.
    pub fn record_move(&self, site: &mut Site) -> Move {
        let made = site.slot.get().status.verdict.as_deref().and_then(|it| it.parse().ok()).unwrap_or(Move::Block);
        let (node, reason) = (site.slot.path.split_helper().0, clip(&text(site, "reason"), 1024));
        let record =
            Supervision { node, role: self.name.clone(), made: made.to_string(), reason, time: site.slot.now() };
        site.slot.draft.changes.supervision.push(record);
        made
    }
}

fn text(site: &Site, output: &str) -> String {
    let value = site.slot.get().outputs.get(output).map(|held| site.slot.draft.load(held)).unwrap_or_default();
    value.as_str().unwrap_or_default().trim().to_owned()
}

impl Supervisor {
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
