//! `wait.event`: for an event from outside, which may have come before the wait began.

use jiff::Timestamp;
use remit_api::{DecisionAction, EventFilter, EventWait, OutsideEvent, WaitReason, Waiting};
use serde_json::{Map, Value, json};

use crate::{
    compile::{Bench, check_filter, check_reading},
    diagnostic::Field,
    expr::Expr,
    run::{Action, Activity, Arrival, EventWatch, Progress, Site, waiting},
    triggers::{comes_from, is_welcome, stand_in},
};

#[derive(Debug)]
pub struct ForEvent {
    filter: EventFilter,
    when: Option<Expr>,
}

impl ForEvent {
    pub const OUTPUT: &str = "event";

    pub fn compile(bench: &mut Bench, at: &Field, spec: &EventWait) -> Self {
        check_filter(bench.findings(), at, &spec.filter);
        let at = at.key("when");
        let when = spec.when.as_ref().map(|source| bench.expr_seeing(&["event"], &at, source));
        if let Some(when) = &when {
            check_reading(bench.findings(), &at, &when.demand(), &spec.filter.types);
        }
        Self { filter: spec.filter.clone(), when }
    }

    pub fn poll(&self, site: &mut Site) -> Progress {
        let wanted = format!("an event {}", self.filter.types.join(" or "));
        let message = match Self::take_event(site).map(|event| self.judge(site, &event)) {
            Some(Ok(Some(event))) => return site.conclude(None, Map::from_iter([(Self::OUTPUT.to_owned(), event)])),
            // An event of another shape may be meant for another run, so it does not fail this one.
            Some(Err(cause)) => format!("{wanted}; one was passed over: {cause}"),
            _ => {
                let before = site.slot.get().status.waiting.as_ref().filter(|it| it.reason == WaitReason::Event);
                before.map_or(wanted, |before| before.message.clone())
            }
        };
        let has_cluster = site.slot.draft.world.has_cluster;
        let actions = if has_cluster { Vec::new() } else { vec![DecisionAction::Signal] };
        site.slot.wait(Waiting { actions, ..waiting(WaitReason::Event, message, site.slot.get().deadline) });
        if has_cluster && site.slot.send_for(Activity::Watching) {
            let (run, node) = (site.slot.draft.header.run.clone(), site.slot.path.clone());
            let watch = EventWatch { run, node, types: self.filter.types.clone(), since: since(site) };
            site.slot.draft.actions.push(Action::Listen(watch));
        }
        Progress::Moving
    }

    /// The event that has just come or, with no cluster, been signalled.
    fn take_event(site: &mut Site) -> Option<OutsideEvent> {
        if !site.slot.draft.world.has_cluster {
            return site.slot.take_ruling(|ruling| stand_in(&ruling.value));
        }
        match site.slot.take_arrival() {
            Some(Arrival::Object(Ok(Some(event)))) => serde_json::from_value(event).ok(),
            _ => None,
        }
    }

    /// The event as an output, if it ends the wait.
    fn judge(&self, site: &Site, event: &OutsideEvent) -> Result<Option<Value>, String> {
        let EventFilter { types, origins } = &self.filter;
        if !types.contains(&event.kind) || !comes_from(origins, event) {
            return Ok(None);
        }
        let seen = json!(event);
        let holds = self.when.as_ref().map_or(Ok(true), |when| site.reader().seeing("event", &seen).truth(when));
        match holds.map_err(|failure| failure.message)? {
            true if !is_welcome(origins, event) => Err(format!("{} is not shown to be a member", event.sender)),
            holds => Ok(holds.then_some(seen)),
        }
    }
}

/// When the node's scope began or, if it has been sent back, began again. An earlier event is about earlier work.
fn since(site: &Site) -> Timestamp {
    let is_revised = site.slot.get().revision.is_some();
    if site.frame.outer.is_none() && !is_revised {
        return site.slot.draft.header.started_at;
    }
    let members = site.frame.graph.topology.members(site.frame.scope()).iter();
    let instances = members.map(|&id| site.slot.draft.instance(&site.frame.path_of(id)));
    let starts = instances.filter(|it| it.revision.is_some() || !is_revised).filter_map(|it| it.status.started_at);
    starts.min().unwrap_or(site.slot.now())
}
