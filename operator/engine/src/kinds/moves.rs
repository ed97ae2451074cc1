//! The moves of a role that steers: as a `supervisor` node, in recovery, or over a question.

use remit_api::{Criterion, Json, Output, OutputKind, Supervision, Verdict, clip};
use serde_json::json;

use super::Staff;
use crate::run::Site;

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

pub fn text(site: &Site, output: &str) -> String {
    let value = site.slot.get().outputs.get(output).map(|held| site.slot.draft.load(held)).unwrap_or_default();
    value.as_str().unwrap_or_default().trim().to_owned()
}
