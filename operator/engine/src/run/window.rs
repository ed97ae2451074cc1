//! Chooses the instances that status shows, so that its size does not grow with the run.

use std::collections::BTreeMap;

use remit_api::{NodePath, NodeStatus, Supervision, clip};

use super::{State, state::Standing};
use crate::{Plan, value::json_size};

/// Bytes of whole entries. Past it, top-level nodes are shown in brief and others not at all.
const DETAIL_BYTES: usize = 180 << 10;
/// Entries from inside loops and subworkflows.
const MAX_INNER: usize = 100;
/// Of those, the ones that have ended well, while the run goes on. The API server pays for each entry at every step.
const MAX_INNER_DONE: usize = 10;
const MAX_MOVES: usize = 20;
const MOVES_BYTES: usize = 32 << 10;

/// Each top-level node in the order declared, followed by the most notable instances inside it.
pub fn nodes(plan: &Plan, state: &State) -> Vec<NodeStatus> {
    let tops: Vec<NodePath> = plan.root.nodes.iter().map(|node| NodePath::default().child(&node.name)).collect();
    let is_top = |path: &NodePath| plan.root.topology.id(path.as_str()).is_some();
    let ranked = state.ranked.iter().rev();
    let notable = ranked.clone().take_while(|(standing, _)| *standing > Standing::Pending).take(tops.len() + MAX_INNER);
    let rest = ranked.take(tops.len() + MAX_INNER).filter(|(_, path)| !is_top(path));
    let pending = rest.clone().filter(|(standing, _)| *standing == Standing::Pending);
    let done = rest.filter(|(standing, _)| *standing < Standing::Pending);
    let rest = pending.chain(done.take(if state.is_finished() { MAX_INNER } else { MAX_INNER_DONE }));
    let by_priority = notable.map(|(_, path)| path).chain(&tops).chain(rest.map(|(_, path)| path));

    let (mut shown, mut bytes, mut inner) = (BTreeMap::new(), 0, 0);
    for path in by_priority {
        let Some(status) = state.node(path).filter(|_| !shown.contains_key(path)) else { continue };
        if bytes < DETAIL_BYTES && (is_top(path) || inner < MAX_INNER) {
            let status = abridged(status);
            bytes += json_size(&status);
            inner += usize::from(!is_top(path));
            shown.insert(path, status);
        }
    }
    for (id, path) in tops.iter().enumerate().filter(|(id, _)| plan.root.topology.parent(*id).is_none()) {
        shown.entry(path).or_insert_with(|| brief(path, state.node(&tops[id])));
    }

    let mut nodes: Vec<NodeStatus> = shown.into_values().collect();
    nodes.sort_by_cached_key(|node| place(plan, node));
    nodes
}

/// The latest moves of supervisors.
pub fn moves(all: &[Supervision]) -> Vec<Supervision> {
    let sums = all.iter().rev().take(MAX_MOVES).scan(0, |bytes, latest| {
        *bytes += json_size(latest);
        Some(*bytes)
    });
    all[all.len() - sums.take_while(|&bytes| bytes <= MOVES_BYTES).count()..].to_vec()
}

fn abridged(status: &NodeStatus) -> NodeStatus {
    let mut status = status.clone();
    for comment in status.decisions.iter_mut().filter_map(|decision| decision.comment.as_mut()) {
        *comment = clip(comment, 512);
    }
    status
}

fn brief(name: &NodePath, status: Option<&NodeStatus>) -> NodeStatus {
    let blank = NodeStatus { name: name.clone(), ..NodeStatus::default() };
    let Some(&NodeStatus { phase, skip_reason, attempts, ref verdict, .. }) = status else { return blank };
    NodeStatus { phase, skip_reason, attempts, verdict: verdict.clone(), ..blank }
}

/// For each step of the path, the node's place in its workflow and the iteration's index. A helper follows its node.
fn place(plan: &Plan, node: &NodeStatus) -> Vec<(usize, Option<u32>)> {
    let indices = node.name.as_str().split('.').map(|step| step.split_once('[')?.1.split_once(']')?.0.parse().ok());
    let mut place: Vec<_> = plan.root.along(&node.name).map(|(_, id)| id).zip(indices).collect();
    if node.name.split_helper().1.is_some() {
        place.push((usize::MAX, None));
    }
    place
}
