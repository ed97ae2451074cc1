//! A program's calls, from their start to their end.
//!
//! Call 2 of `refund` is kept as the input at `refund[2]`, and its [`Turn`] is in its own instance. So what a step adds to
//! the journal does not grow with the number of calls.

use std::collections::{BTreeMap, BTreeSet};

use macro_rules_attribute::apply;
use remit_api::{Digest, Duration, Failure, Iterations, NodePath, Phase};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::logic;
use crate::{
    diagnostic::did_you_mean,
    kinds::{Kind, delay::wait_until},
    run::{Frame, Instance, Mode, Progress, Setback, Site, Slot, Stage, Stop},
};

const MAX_CALLS: usize = 1000;
const SLEEP: &str = "sleep";

/// How far a program is.
#[apply(stored)]
#[derive(Default)]
pub struct History {
    /// How many calls it has made.
    pub made: u32,
    pub open: BTreeSet<u32>,
    /// How many times a call has ended. Each takes the next place.
    pub ended: u32,
    /// What `ended` was as the latest activation started.
    pub shown: u32,
    /// What `shown` was for the latest step that went on.
    pub replayed: Option<u32>,
    /// What `shown` was for the latest step that made a call or a memo. The results before that place must stand.
    pub built_on: u32,
    /// It has failed by a call's failure.
    pub blames_call: bool,
    /// It has made such a call again, and no new one since.
    pub is_redoing: bool,
    /// The reference to its latest memo.
    pub memo: Option<Value>,
}

/// What makes an instance a call.
#[apply(stored)]
#[derive(Default)]
pub struct Turn {
    /// Its place in the order in which calls have ended.
    pub place: Option<u32>,
    /// For an effect: each gate of the program that it requires, with the call of that gate which lets it through.
    pub passes: BTreeMap<String, u32>,
    pub likeness: Option<Likeness>,
}

/// What a call is known by in its idempotency key, and to a retry of the run. Its number will not do, since that
/// depends on the order in which earlier calls have ended.
#[apply(stored)]
#[derive(Copy, Eq, PartialOrd, Ord)]
pub struct Likeness {
    /// Of the program's path, and the call's node and input.
    digest: Digest,
    /// Tells equal calls apart.
    repeat: u32,
}

impl Instance {
    pub fn likeness(&self) -> Option<Likeness> {
        self.turn.as_ref()?.likeness
    }

    pub(super) fn place(&self) -> Option<u32> {
        self.turn.as_ref()?.place
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub kind: CallKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    pub input: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CallKind {
    Agent,
    Effect,
    Approval,
    Sleep,
}

impl CallKind {
    pub fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Agent(_) | Kind::Prompt(_) | Kind::Task(_) => Some(Self::Agent),
            Kind::Effect(_) => Some(Self::Effect),
            Kind::Approval(_) => Some(Self::Approval),
            _ => None,
        }
    }
}

/// What a call has been found to mean.
enum Callee {
    Node(usize),
    Sleep(Duration),
}

impl Call {
    fn callee(&self, site: &Site) -> Result<Callee, String> {
        let (graph, kind) = (site.frame.graph, self.kind);
        let Some(name) = self.node.as_ref().filter(|_| kind != CallKind::Sleep) else {
            let duration = self.input.get("duration").and_then(Value::as_str);
            let duration = duration.filter(|_| kind == CallKind::Sleep && self.node.is_none());
            let duration = duration.ok_or("a sleep needs a `duration` and no `node`, and any other call a `node`")?;
            return duration.parse().map(Callee::Sleep).map_err(|error| format!("duration: {error}"));
        };
        let members = graph.topology.members(Some(site.id));
        let id = graph.topology.id(name).filter(|id| members.contains(id)).ok_or_else(|| {
            let hint = did_you_mean(name, members.iter().map(|&id| graph.nodes[id].name.as_str()));
            format!("no node {name:?} is `inside` the program{hint}")
        })?;
        match &graph.nodes[id].kind {
            declared if CallKind::of(declared) == Some(kind) => Ok(Callee::Node(id)),
            declared => Err(format!("{name} is no {kind}; its kind is {}", declared.name())),
        }
    }
}

pub fn history(site: &Site) -> History {
    site.slot.get().history.as_deref().cloned().unwrap_or_default()
}

/// Edits the history, and shows its counts in status.
pub fn update(site: &mut Site, change: impl FnOnce(&mut History)) {
    let mut history = history(site);
    change(&mut history);
    if site.slot.get().history.as_deref() != Some(&history) {
        let (started, open) = (history.made, u32::try_from(history.open.len()).unwrap_or(history.made));
        let instance = site.slot.edit();
        instance.status.iterations = Some(Iterations { started, finished: started - open, total: started });
        instance.history = Some(Box::new(history));
    }
}

fn frame<'s>(site: &Site<'s, '_>, number: u32) -> Frame<'s> {
    let path = site.slot.path.iteration(number);
    Frame { graph: site.frame.graph, path, iteration: Some((site.id, number)), outer: Some(site.frame) }
}

/// The node that a call is of. A sleep has none.
fn node_of(site: &Site, number: u32) -> Option<usize> {
    site.frame.graph.topology.id(site.slot.draft.input(&site.slot.path.iteration(number))["node"].as_str()?)
}

/// The instance of a call: `refund[2].review`, or `refund[3]:sleep`.
pub fn path_of(site: &Site, number: u32) -> NodePath {
    let scope = site.slot.path.iteration(number);
    node_of(site, number).map_or_else(|| scope.helper(SLEEP), |id| scope.child(&site.frame.graph.nodes[id].name))
}

pub fn instance_of<'s>(site: &'s Site, number: u32) -> &'s Instance {
    site.slot.draft.instance(&path_of(site, number))
}

pub fn is_gate(site: &Site, number: u32) -> bool {
    node_of(site, number).is_some_and(|id| matches!(site.frame.graph.nodes[id].kind, Kind::Approval(_)))
}

/// The numbers of the calls of one node.
pub fn of_node(site: &Site, id: usize) -> impl Iterator<Item = u32> {
    (0..history(site).made).filter(move |&number| node_of(site, number) == Some(id))
}

/// Starts all of these calls, or none.
pub fn start(site: &mut Site, calls: Vec<Call>) -> Result<(), Setback> {
    let first = history(site).made;
    if first as usize + calls.len() > MAX_CALLS {
        return Err(logic(format!("a program may make at most {MAX_CALLS} calls")).into());
    }
    let callees = (first..)
        .zip(&calls)
        .map(|(number, call)| call.callee(site).map_err(|cause| logic(format!("call {number}: {cause}"))));
    let callees: Vec<Callee> = callees.collect::<Result<_, Failure>>()?;
    site.check_room()?;
    let mut taken = likenesses_in_use(site);
    for ((number, call), callee) in (first..).zip(calls).zip(callees) {
        let mut likeness = Likeness { digest: Digest::of_json(&(&site.slot.path, &call)), repeat: 0 };
        while !taken.insert(likeness) {
            likeness.repeat += 1;
        }
        site.slot.draft.set_input(&site.slot.path.iteration(number), json!(call));
        let passes = if let Callee::Node(id) = callee { passes(site, id, &call.input) } else { BTreeMap::new() };
        let mut slot = Slot { path: path_of(site, number), draft: site.slot.draft };
        slot.edit().turn = Some(Box::new(Turn { place: None, passes, likeness: Some(likeness) }));
        if let Callee::Sleep(duration) = callee {
            slot.draft.set_input(&slot.path, call.input.into());
            slot.enter(Stage::Active);
            let (now, instance) = (slot.now(), slot.edit());
            (instance.status.started_at, instance.deadline) = (Some(now), Some(duration.after(now)));
        }
        update(site, |history| {
            history.made += 1;
            history.open.insert(number);
        });
    }
    Ok(())
}

/// A failure that the program has been shown frees its likeness, so code that tries an effect again keeps its key.
fn likenesses_in_use(site: &Site) -> BTreeSet<Likeness> {
    let History { made, shown, .. } = history(site);
    let is_free = |call: &Instance| !call.has_succeeded() && call.place().is_some_and(|place| place < shown);
    (0..made).map(|number| instance_of(site, number)).filter(|it| !is_free(it)).filter_map(Instance::likeness).collect()
}

/// For each of the program's gates that a node requires: the first approved call of it which showed all of `input`, and
/// has let no other call of that node through. So code cannot have one thing approved and then do another, or do it twice.
fn passes(site: &Site, id: usize, input: &Map<String, Value>) -> BTreeMap<String, u32> {
    let (graph, draft) = (site.frame.graph, &*site.slot.draft);
    let gates = graph.nodes[id].kind.behaviour().gates().iter();
    let found = gates.filter(|&&gate| graph.topology.parent(gate) == Some(site.id)).map(|&gate| {
        let name = &graph.nodes[gate].name;
        let earlier = of_node(site, id).filter_map(|number| instance_of(site, number).turn.as_ref());
        let used: BTreeSet<u32> = earlier.filter_map(|turn| turn.passes.get(name).copied()).collect();
        let covers = |number: u32| {
            let shown = draft.input(&path_of(site, number));
            input.iter().all(|(field, value)| shown.get(field) == Some(value))
        };
        let mut unused = of_node(site, gate).filter(|number| !used.contains(number));
        Some((name.clone(), unused.find(|&number| instance_of(site, number).has_succeeded() && covers(number))?))
    });
    // A call that one gate stops uses up no approval of another.
    found.collect::<Option<_>>().unwrap_or_default()
}

/// Moves each open call on, and gives those that end their place.
pub fn tend(site: &mut Site) -> Progress {
    let mode = site.mode();
    history(site).open.into_iter().map(|number| visit(site, number, mode)).max().unwrap_or(Progress::Done)
}

/// Ends the open calls. None of them has clean-up to wait for.
pub fn cancel(site: &mut Site) {
    for number in history(site).open {
        visit(site, number, Mode { stop: Some(Stop::Now), ..Mode::default() });
    }
}

fn visit(site: &mut Site, number: u32, mode: Mode) -> Progress {
    let frame = frame(site, number);
    let progress = match node_of(site, number) {
        Some(id) => Site::new(site.slot.draft, &frame, id, mode).visit(),
        None => sleep(&mut Slot { path: frame.path.helper(SLEEP), draft: site.slot.draft }, mode),
    };
    if progress == Progress::Done {
        let gathered = if instance_of(site, number).has_succeeded() { site.gather(&frame) } else { Ok(()) };
        let (path, place) = (path_of(site, number), history(site).ended);
        let instance = site.slot.draft.instance_mut(&path);
        instance.turn.get_or_insert_default().place = Some(place);
        if let Err(failure) = gathered {
            (instance.status.phase, instance.status.failure) = (Phase::Failed, Some(failure));
        }
        update(site, |history| {
            history.ended += 1;
            history.open.remove(&number);
        });
    }
    progress
}

fn sleep(slot: &mut Slot, mode: Mode) -> Progress {
    let end = slot.get().deadline.filter(|_| mode.stop.is_none());
    if end.is_some_and(|end| wait_until(slot, end) == Progress::Moving) {
        return Progress::Moving;
    }
    slot.finish(if end.is_some() { Phase::Succeeded } else { Phase::Cancelled });
    Progress::Done
}

/// Makes the calls that a program has died of again, since a replay would only die of them too. One whose failure
/// it has acted on stays as it is, and so does a person's decision.
pub fn reopen(site: &mut Site) {
    let History { made, built_on, blames_call, .. } = history(site);
    let is_due = |&number: &u32| {
        let instance = instance_of(site, number);
        let is_unused = instance.place() >= Some(built_on);
        blames_call && instance.status.phase == Phase::Failed && is_unused && !is_gate(site, number)
    };
    let again: Vec<u32> = (0..made).filter(is_due).collect();
    for &number in &again {
        let path = path_of(site, number);
        let instance = site.slot.draft.instance_mut(&path);
        let turn = instance.turn.take().unwrap_or_default();
        instance.reset();
        instance.turn = Some(Box::new(Turn { place: None, ..*turn }));
    }
    update(site, |history| {
        history.open.extend(again);
        history.is_redoing |= std::mem::take(&mut history.blames_call);
    });
}
