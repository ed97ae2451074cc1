//! Work that has run past its role's time limit, and that people take over.

use jiff::Timestamp;
use remit_api::{DecisionAction, Failure, FailureClass, Handover, SkipReason, WaitReason, Waiting};

use super::{
    Activity, Progress, Report, Ruling, Setback, Site,
    attempt::{self, Assignee},
    decision::describe,
    slot::waiting,
};
use crate::contract::{Checked, Checker};

impl Site<'_, '_> {
    /// The role's escalation, unless the node's own `timeout` comes first or nobody may be waited for.
    pub(super) fn handover<'a>(&self, assignee: &'a dyn Assignee) -> Option<&'a Handover> {
        let comes_first = |it: &&Handover| self.own_timeout().is_none_or(|timeout| it.after <= timeout);
        assignee.handover().filter(comes_first)
    }

    pub(super) fn hand_over(&mut self, handover: &Handover, failure: Failure) {
        let deadline = handover.timeout.map(|timeout| timeout.after(self.slot.now()));
        self.slot.edit().status.failure = Some(failure);
        self.slot.keep(Activity::HandedOver(deadline));
    }

    pub(super) fn await_takeover(
        &mut self,
        assignee: &dyn Assignee,
        deadline: Option<Timestamp>,
    ) -> Result<Progress, Setback> {
        let job = assignee.job(self)?;
        let (checker, input) = (Checker::new(&job.contract)?, self.input());
        let judge = |ruling: &Ruling| {
            let result = (ruling.action == DecisionAction::Answer).then(|| checker.check_given(&input, &ruling.value));
            Ok((ruling.clone(), result.transpose()?))
        };
        let Some((ruling, result)) = self.slot.take_ruling(judge) else {
            return self.ask_to_take_over(assignee, deadline);
        };
        self.slot.release();
        self.slot.work();
        match (ruling.action, result) {
            (_, Some((verdict, Checked { values, criteria, .. }))) => {
                let report = Report { verdict, values, criteria, ..Report::default() };
                return attempt::accept(self, assignee, report);
            }
            (DecisionAction::Retry, _) => self.slot.edit().advice = Some(ruling.comment).filter(|it| !it.is_empty()),
            (DecisionAction::Skip, _) => self.skip(SkipReason::SkippedByDecision),
            _ => return Err(Failure::new(FailureClass::Timeout, format!("was {}", ruling.rejection())).into()),
        }
        Ok(Progress::Moving)
    }

    fn ask_to_take_over(&mut self, assignee: &dyn Assignee, deadline: Option<Timestamp>) -> Result<Progress, Setback> {
        let may_wait = !self.mode().cleaning && !self.answers_question();
        let Some(Handover { approvers, .. }) =
            assignee.handover().filter(|_| may_wait && !self.slot.draft.has_passed(deadline))
        else {
            return Err(Failure::new(FailureClass::Timeout, "ran past its role's limit, and nobody took over").into());
        };
        let may_skip = !self.is_helper() && self.frame.graph.why_unskippable(self.id).is_none();
        let always = [DecisionAction::Answer, DecisionAction::Retry, DecisionAction::Reject];
        let approvers = approvers.clone().or_else(|| self.frame.reviewers());
        let message = format!("{} to take over, since it ran out of time", describe(approvers.as_ref()));
        self.slot.wait(Waiting {
            actions: always.into_iter().chain(may_skip.then_some(DecisionAction::Skip)).collect(),
            approvers,
            ..waiting(WaitReason::Escalation, message, deadline)
        });
        Ok(Progress::Stuck)
    }
}
