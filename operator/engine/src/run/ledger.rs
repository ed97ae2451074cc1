//! Keeps a run inside its envelope, and asks people for more where the workflow says so.

use remit_api::{
    DecisionAction, Envelope, FailureClass, NodePath, Phase, RunReason, TopUp, Usage, WaitReason, Waiting,
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Setback, Site,
    draft::{Draft, Pass},
    instance::Stage,
    slot::{Slot, waiting},
};
use crate::{compile::Cost, envelope::Limit};

/// The limits that are used up, and so can be topped up.
const SPENT: [Limit; 5] =
    [Limit::NodeExecutions, Limit::AgentAssignments, Limit::Recoveries, Limit::Tokens, Limit::Cost];

/// How much of `limit` is used or reserved.
fn taken(limit: Limit, usage: &Usage) -> u64 {
    match limit {
        Limit::NodeExecutions => usage.node_executions,
        Limit::AgentAssignments => usage.agent_assignments,
        Limit::Recoveries => usage.recoveries,
        Limit::Sessions => usage.sessions,
        Limit::Tokens => usage.tokens.saturating_add(usage.reserved_tokens),
        Limit::Cost => usage.cost_usd.saturating_add(usage.reserved_usd).as_micros(),
        Limit::Elapsed | Limit::Depth => 0,
    }
}

impl Site<'_, '_> {
    /// What the `always` nodes of the scopes around this one are sure to need, so that other work leaves it to them.
    pub(super) fn kept_for_clean_up(&self) -> Cost {
        let draft = &*self.slot.draft;
        let to_come = self.frame.chain().flat_map(|frame| {
            let here = frame.graph.clean_up.iter().filter(|(id, _)| frame.graph.topology.parent(*id) == frame.scope());
            here.filter(|(id, _)| matches!(draft.instance(&frame.path_of(*id)).stage, Stage::Dormant | Stage::Pending))
        });
        to_come.filter(|_| !self.is_clean_up()).fold(Cost::default(), |sum, (_, cost)| sum.then(*cost))
    }

    /// Whether these amounts may be taken now. If not the node waits, or, with nothing to wait for, the run fails.
    pub(super) fn has_room(&mut self, wanted: &[(Limit, u64)]) -> Result<bool, Setback> {
        let draft = &mut *self.slot.draft;
        if draft.pass != Pass::Dispatch {
            return Ok(false);
        }
        let (envelope, usage) = (&draft.ledger().envelope, &draft.ledger().usage);
        let exceeds = |&(limit, amount): &(Limit, u64), bounds: &Envelope| {
            amount > 0 && taken(limit, usage).saturating_add(amount) > limit.bound(bounds)
        };
        let Some(short @ &(limit, amount)) = wanted.iter().find(|it| exceeds(it, envelope)) else { return Ok(true) };

        if limit != Limit::Sessions {
            let [bound, used, amount] = [limit.bound(envelope), taken(limit, usage), amount].map(|it| limit.show(it));
            let cause = format!("{} is {bound}, with {used} used and {amount} more needed", limit.name());
            // Attempts that are running may give back some of what they hold, and their work is paid for.
            let may_ease = usage.sessions > 0;
            let may_grow = draft.plan.root.top_up.is_some() && !exceeds(short, &draft.header.ceilings);
            if !may_ease && (!may_grow || draft.ledger().ending.is_some()) {
                return Err(self.fail_run(RunReason::EnvelopeExceeded, FailureClass::Budget, &cause));
            }
            draft.found.shortfall.get_or_insert_with(|| format!("{}: {cause}", self.slot.path));
        }
        self.slot.wait(waiting(WaitReason::Capacity, format!("room in {}", limit.name()), None));
        Ok(false)
    }
}

/// The instance at which a run asks for a top-up.
fn top_up_path() -> NodePath {
    NodePath::default().child("run").helper("envelope")
}

/// Opens, answers or closes the request for a top-up, after a walk.
pub(super) fn tend_top_up(draft: &mut Draft) {
    let Some(top_up) = &draft.plan.root.top_up else { return };
    let mut slot = Slot { draft, path: top_up_path() };
    let is_open = slot.get().stage == Stage::Active;
    // While the run is suspended nothing asks for room, which does not show that there is any.
    let has_asked = slot.draft.pass == Pass::Dispatch && !slot.draft.ledger().suspended;
    let is_over = has_asked && slot.draft.found.shortfall.is_none();
    if is_over || slot.draft.ledger().ending.is_some() {
        withdraw_top_up(slot.draft);
    } else if is_open {
        await_top_up(&mut slot);
    } else if let Some(shortfall) = slot.draft.found.shortfall.clone()
        && slot.draft.ledger().usage.sessions == 0
    {
        ask_for_top_up(&mut slot, top_up, &shortfall);
    }
}

/// Closes the request for a top-up, if it is open.
pub(super) fn withdraw_top_up(draft: &mut Draft) {
    let mut slot = Slot { draft, path: top_up_path() };
    if slot.get().stage == Stage::Active {
        slot.finish(Phase::Cancelled);
    }
}

fn ask_for_top_up(slot: &mut Slot, top_up: &TopUp, shortfall: &str) {
    let now = slot.now();
    slot.enter(Stage::Active);
    let status = &mut slot.edit().status;
    (status.started_at, status.finished_at) = (Some(now), None);
    slot.wait(Waiting {
        actions: vec![DecisionAction::TopUp, DecisionAction::Reject],
        approvers: top_up.approvers.clone(),
        ..waiting(WaitReason::TopUp, format!("a top-up, for {shortfall}"), top_up.timeout.map(|it| it.after(now)))
    });
}

fn await_top_up(slot: &mut Slot) {
    let (envelope, ceilings) = (slot.draft.ledger().envelope.clone(), &slot.draft.header.ceilings);
    let decided = slot.take_ruling(|ruling| match ruling.action {
        DecisionAction::TopUp => raise(&envelope, &ruling.value, ceilings).map(Ok),
        _ => Ok(Err(format!("the top-up was {}", ruling.rejection()))),
    });
    let deadline = slot.get().status.waiting.as_ref().and_then(|waiting| waiting.deadline);
    match decided.or_else(|| slot.draft.has_passed(deadline).then(|| Err("nobody gave a top-up in time".to_owned()))) {
        None => {}
        Some(Ok(raised)) => {
            slot.draft.ledger_mut().envelope = raised;
            slot.finish(Phase::Succeeded);
        }
        Some(Err(cause)) => {
            slot.draft.fail_run(RunReason::EnvelopeExceeded, &cause);
            slot.finish(Phase::Failed);
        }
    }
}

fn raise(envelope: &Envelope, amounts: &Value, ceilings: &Envelope) -> Result<Envelope, String> {
    let names = SPENT.map(Limit::name);
    let is_sound = amounts.as_object().is_some_and(|it| !it.is_empty() && it.keys().all(|key| names.contains(&&**key)));
    if !is_sound {
        return Err(format!("must be a map of amounts to add, by one or more of {}", names.join(", ")));
    }
    let added = Envelope::deserialize(amounts).map_err(|error| error.to_string())?;
    let raised = Limit::envelope(|limit| limit.bound(envelope).saturating_add(limit.of(&added).unwrap_or(0)));
    let past_ceiling = Limit::loosened(&raised, ceilings).next();
    past_ceiling.map_or(Ok(raised), |(limit, wanted, ceiling)| {
        Err(format!("{} would be {wanted}, past the operator's ceiling of {ceiling}", limit.name()))
    })
}
