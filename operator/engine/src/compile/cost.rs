//! The least that a run can use. It is a lower bound, so a run that might fit is never refused.

use fixedbitset::FixedBitSet;
use remit_api::Envelope;

use crate::{
    diagnostic::{Field, Findings},
    envelope::Limit,
    plan::Graph,
};

/// Counts add up along a path. The rest is the most that any one node needs, since reservations come back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub executions: u64,
    pub assignments: u64,
    pub tokens: u64,
    pub micros: u64,
    pub millis: u64,
}

impl Cost {
    fn combine(self, other: Self, counts: impl Fn(u64, u64) -> u64, peaks: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            executions: counts(self.executions, other.executions),
            assignments: counts(self.assignments, other.assignments),
            tokens: peaks(self.tokens, other.tokens),
            micros: peaks(self.micros, other.micros),
            millis: peaks(self.millis, other.millis),
        }
    }

    pub fn then(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add, u64::max)
    }

    pub fn times(self, count: u64) -> Self {
        self.combine(self, |once, _| once.saturating_mul(count), |peak, _| peak * count.min(1))
    }
}

/// `skipped` holds the declared names, outermost first, of each node that the run skips.
pub fn cheapest(graph: &Graph, skipped: &[&[String]]) -> Cost {
    of_scope(graph, None, skipped)
}

/// The `always` nodes that no branch can pass over, with what each needs.
pub fn clean_up(graph: &Graph) -> Vec<(usize, Cost)> {
    let topology = &graph.topology;
    let is_certain = |id: usize| topology.certain(topology.parent(id), topology.none()).contains(id);
    (0..graph.nodes.len())
        .filter(|&id| graph.nodes[id].always && is_certain(id))
        .map(|id| (id, of_node(graph, id, &[])))
        .collect()
}

fn of_scope(graph: &Graph, scope: Option<usize>, skipped: &[&[String]]) -> Cost {
    let topology = &graph.topology;
    let costs: Vec<(usize, Cost)> =
        topology.members(scope).iter().map(|&id| (id, of_node(graph, id, skipped))).collect();
    let total = |nodes: &FixedBitSet| {
        costs.iter().filter(|(id, _)| nodes.contains(*id)).fold(Cost::default(), |sum, (_, cost)| sum.then(*cost))
    };
    let certain = topology.certain(scope, topology.none());
    let choosers =
        certain.ones().filter(|&id| graph.nodes[id].when.is_none() && graph.nodes[id].kind.behaviour().is_enabled());
    let with_choices = choosers.filter_map(|id| {
        let options = topology.options(id).iter().map(|option| {
            let mut chosen = topology.none();
            chosen.extend(option.iter().copied());
            total(&topology.certain(scope, chosen))
        });
        options.reduce(|least, next| least.combine(next, u64::min, u64::min))
    });
    // Two branches may lead to the same nodes, so their costs cannot be added.
    with_choices.fold(total(&certain), |most, next| most.combine(next, u64::max, u64::max))
}

fn of_node(graph: &Graph, id: usize, skipped: &[&[String]]) -> Cost {
    let node = &graph.nodes[id];
    let behaviour = node.kind.behaviour();
    let inside: Vec<&[String]> =
        skipped.iter().filter_map(|names| names.strip_prefix(std::slice::from_ref(&node.name))).collect();
    let is_skipped = inside.iter().any(|rest| rest.is_empty());
    if is_skipped || node.when.is_some() || node.reuse_within.is_some() || !behaviour.is_enabled() {
        return Cost::default();
    }
    behaviour.cheapest(match behaviour.callee() {
        Some(callee) if inside.is_empty() => callee.cheapest,
        Some(callee) => cheapest(callee, &inside),
        None if graph.topology.members(Some(id)).is_empty() => Cost::default(),
        None => of_scope(graph, Some(id), &inside),
    })
}

pub fn check_fit(findings: &mut Findings, at: &Field, graph: &Graph, cost: Cost, envelope: &Envelope) {
    for (limit, needed, by) in [
        (Limit::NodeExecutions, cost.executions, "the cheapest path needs"),
        (Limit::AgentAssignments, cost.assignments, "the cheapest path needs"),
        (Limit::Tokens, cost.tokens, "one attempt on the cheapest path reserves"),
        (Limit::Cost, cost.micros, "one attempt on the cheapest path reserves"),
        (Limit::Elapsed, cost.millis.max(1), "the cheapest path takes at least"),
        (Limit::Sessions, 1, "any work needs"),
        (Limit::Depth, graph.summary.depth, "the workflow's depth is"),
    ] {
        let bound = limit.bound(envelope);
        let cause = format!("is {}, but {by} {}", limit.show(bound), limit.show(needed));
        findings.require(needed <= bound, &at.key(limit.name()), cause);
    }
}
