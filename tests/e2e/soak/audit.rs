//! The promises, held against all that a soak has left. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet};

use remit_api::{Digest, NodeStatus, Phase, Usage, Usd, WorkflowRunStatus};

use super::{
    clerk::Histories,
    ledger::Visit,
    plan::{Fault, Order},
    shapes::{BUDGET, Place},
};

#[derive(Clone, Default)]
pub struct Evidence {
    pub orders: Vec<Order>,
    pub histories: Histories,
    pub visits: Vec<Visit>,
    /// Each request to the model: its run, and what the answer cost.
    pub answers: Vec<(String, Usd)>,
    /// The attempts whose results the daemons were told are committed.
    pub acknowledged: Vec<Attempt>,
    /// The receipts in the store: whose each is, and whether it claims success.
    pub receipts: BTreeMap<Digest, (Attempt, bool)>,
    /// The outputs in the store.
    pub artifacts: BTreeSet<Digest>,
    /// Whether sweeps have taken all that they would, before the store was read.
    pub is_swept: bool,
    /// The runs that have a final record.
    pub recorded: BTreeSet<String>,
    /// Those of `remit verify`.
    pub findings: Vec<String>,
    /// What counts against the namespace's daily ceiling, unless a new day has begun.
    pub spent: Option<Usd>,
    /// The pods and machines that have had a mishap.
    pub victims: BTreeSet<String>,
    pub planned: Vec<Fault>,
    /// The faults that were seen to have their effect.
    pub struck: Vec<Fault>,
    /// What was still there, or still taken, once all was calm.
    pub leftovers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub run: String,
    pub node: String,
    pub number: u32,
}

/// One run's part of the evidence.
struct Audit<'e> {
    evidence: &'e Evidence,
    order: &'e Order,
    history: &'e [WorkflowRunStatus],
    visits: Vec<&'e Visit>,
    costs: Vec<u64>,
    /// By path, each node as the last status to show it did.
    nodes: BTreeMap<&'e str, &'e NodeStatus>,
    breaches: Vec<String>,
}

macro_rules! require {
    ($breaches:expr, $holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        $breaches.extend((!holds).then(|| format!($($message)+)));
    };
}

impl Evidence {
    /// Each promise that was broken. Those of a run begin with its name.
    pub fn breaches(&self) -> Vec<String> {
        let mut breaches = Vec::new();
        for order in &self.orders {
            breaches.extend(Audit::of(self, order).into_iter().map(|breach| format!("{}: {breach}", order.name)));
        }
        let mut owners = BTreeMap::new();
        for Visit { run, node, key, .. } in &self.visits {
            let (first_run, first_node) = *owners.entry(key).or_insert((run, node));
            require!(breaches, (first_run, first_node) == (run, node), "{run}: {node} has the key of another node");
        }
        breaches.extend(self.leftovers.iter().map(|it| format!("leaked: {it}")));
        breaches.extend(self.findings.iter().cloned());
        require!(breaches, self.is_swept, "the store was not swept");
        if let Some(spent) = self.spent {
            let usages = self.histories.values().filter_map(|history| history.last()?.usage.as_ref());
            let budgets: u64 = usages.map(|usage| usage.agent_assignments * BUDGET.as_micros()).sum();
            let costs: u64 = self.answers.iter().map(|(_, cost)| cost.as_micros()).sum();
            require!(breaches, spent.as_micros() >= costs, "the day's spend of ${spent} hides a cost");
            require!(breaches, spent.as_micros() <= budgets, "the day's spend of ${spent} is more than all budgets");
        }

        // A soak that did nothing would keep every promise.
        require!(breaches, self.count(Phase::Succeeded) * 2 > self.orders.len(), "most runs did not succeed");
        for place in Place::ALL {
            let worked = |order: &Order| order.place == place && self.visits.iter().any(|it| it.run == order.name);
            require!(breaches, self.orders.iter().any(worked), "nothing ran in the place {place:?}");
        }
        for fault in self.planned.iter().collect::<BTreeSet<_>>() {
            let times = |faults: &[Fault]| faults.iter().filter(|it| *it == fault).count();
            require!(breaches, times(&self.struck) == times(&self.planned), "{fault:?} did not strike");
        }
        require!(breaches, self.repeated_effects() > 0, "no effect was repeated");
        require!(breaches, !self.answers.is_empty(), "the model was never asked");
        require!(breaches, !self.acknowledged.is_empty(), "no daemon logged an acknowledgement");
        breaches
    }

    pub fn count(&self, phase: Phase) -> usize {
        self.histories.values().filter(|history| history.last().is_some_and(|it| it.phase == phase)).count()
    }

    pub fn repeated_effects(&self) -> usize {
        let effects: Vec<_> = self.visits.iter().filter(|it| it.attempt.is_none()).map(|it| &it.run).collect();
        effects.len() - effects.iter().collect::<BTreeSet<_>>().len()
    }
}

impl<'e> Audit<'e> {
    fn of(evidence: &'e Evidence, order: &'e Order) -> Vec<String> {
        let history = evidence.histories.get(&order.name).map_or(&[][..], Vec::as_slice);
        let Some(last) = history.last() else { return vec!["never began".to_owned()] };
        let mut audit = Self {
            evidence,
            order,
            history,
            visits: evidence.visits.iter().filter(|visit| visit.run == order.name).collect(),
            costs: evidence.answers.iter().filter(|(run, _)| *run == order.name).map(|it| it.1.as_micros()).collect(),
            nodes: history.iter().flat_map(|status| &status.nodes).map(|node| (node.name.as_str(), node)).collect(),
            breaches: Vec::new(),
        };
        audit.it_ended(last);
        audit.nothing_ran_twice(last);
        audit.only_victims_lost_work();
        audit.results_stay();
        audit.acknowledged_results_counted();
        audit.the_envelope_held();
        audit.breaches
    }

    fn it_ended(&mut self, WorkflowRunStatus { phase, reason, message, waiting_for, usage, .. }: &WorkflowRunStatus) {
        if !phase.is_finished() {
            return self.breaches.push(format!("never ended: {phase}, waiting for {waiting_for:?}"));
        }
        require!(self.breaches, (*phase, *reason) == self.order.shape.ending(), "ended {phase}: {message:?}");
        let Usage { sessions, reserved_tokens, reserved_usd, .. } = usage.clone().unwrap_or_default();
        require!(self.breaches, sessions + reserved_tokens + reserved_usd.as_micros() == 0, "kept a reservation");
        require!(self.breaches, self.evidence.recorded.contains(&self.order.name), "has no final record");
    }

    fn nothing_ran_twice(&mut self, last: &WorkflowRunStatus) {
        for (index, Visit { node, attempt, key, .. }) in self.visits.iter().enumerate() {
            let earlier: Vec<_> = self.visits[..index].iter().filter(|it| it.node == *node).collect();
            let is_new = attempt.is_none() || earlier.iter().all(|it| it.attempt != *attempt);
            require!(self.breaches, is_new, "attempt {attempt:?} of {node} ran twice");
            require!(self.breaches, earlier.iter().all(|it| it.key == *key), "{node} was repeated with another key");
            let attempts = self.nodes.get(node.as_str()).map_or(0, |it| it.attempts);
            let is_counted = earlier.len() < attempts as usize && attempt.unwrap_or(0) <= attempts;
            require!(self.breaches, is_counted, "{node} ran more often than its {attempts} attempts");
        }
        let assignments = last.usage.as_ref().map_or(0, |usage| usage.agent_assignments);
        require!(self.breaches, self.costs.len() as u64 <= assignments, "the model was asked twice in an attempt");
    }

    /// An outage alone costs no retry. This is also how a pod's acknowledged result would show if it were lost.
    fn only_victims_lost_work(&mut self) {
        for (index, Visit { node, executor, ended, .. }) in self.visits.iter().enumerate() {
            let is_repeated = self.visits[index + 1..].iter().any(|later| later.node == *node);
            let spared = executor.as_ref().filter(|it| ended.is_some() && !self.evidence.victims.contains(*it));
            require!(
                self.breaches,
                !is_repeated || spared.is_none(),
                "{node} was done again, though {spared:?} did it"
            );
        }
    }

    /// What any status has shown as a success stays so, is in the store, and is what that very attempt made.
    fn results_stay(&mut self) {
        let mut results = BTreeMap::new();
        for node in self.history.iter().flat_map(|status| &status.nodes) {
            if let Some(first) = results.get(&node.name) {
                require!(self.breaches, node == *first, "the result of {} was taken back", node.name);
            } else if node.phase == Phase::Succeeded && node.attempts > 0 {
                results.insert(&node.name, node);
            }
        }
        for (name, node) in results {
            let Evidence { receipts, artifacts, .. } = self.evidence;
            let is_stored = node.receipt.is_some_and(|digest| receipts.contains_key(&digest))
                && node.artifacts.iter().all(|it| artifacts.contains(&it.digest));
            require!(self.breaches, is_stored, "the result of {name} is not in the store");

            let made_it = |visit: &Visit| {
                let token = Digest::of(visit.token.as_bytes());
                self.is_accepted(visit)
                    && (visit.attempt.is_none() || node.artifacts.iter().any(|it| it.digest == token))
            };
            let is_made = match node.tokens {
                Some(1..) => !self.costs.is_empty(),
                _ => self.visits.iter().any(|visit| visit.node == name.as_str() && made_it(visit)),
            };
            require!(self.breaches, is_made, "the result of {name} is not what its worker made");
        }
    }

    fn acknowledged_results_counted(&mut self) {
        let Evidence { acknowledged, receipts, .. } = self.evidence;
        for attempt in acknowledged.iter().filter(|it| it.run == self.order.name) {
            let counted = self.nodes.get(attempt.node.as_str()).filter(|it| it.phase == Phase::Succeeded);
            let mut own = receipts.iter().filter(|(_, (of, _))| of == attempt);
            let is_there =
                own.any(|(digest, (_, succeeded))| !succeeded || counted.is_some_and(|it| it.receipt == Some(*digest)));
            require!(
                self.breaches,
                is_there,
                "attempt {} of {} was acknowledged and lost",
                attempt.number,
                attempt.node
            );
        }
    }

    fn the_envelope_held(&mut self) {
        // A lost attempt may still be at work beside its successor.
        let accepted: Vec<_> = self.visits.iter().filter(|visit| self.is_accepted(visit)).collect();
        let beside =
            |one: &Visit| accepted.iter().filter(|it| it.began <= one.began && Some(one.began) < it.ended).count();
        let witnessed = [
            (self.visits.len() + self.costs.len()) as u64,
            accepted.iter().map(|visit| beside(visit)).max().unwrap_or(0) as u64,
            self.costs.iter().sum(),
        ];
        let usages = self.history.iter().filter_map(|status| status.usage.as_ref());
        let shown =
            usages.map(|it| [it.node_executions, it.sessions, it.cost_usd.as_micros() + it.reserved_usd.as_micros()]);

        let envelope = self.order.shape.envelope();
        let limits = [
            ("maxNodeExecutions", envelope.max_node_executions),
            ("maxSessions", envelope.max_sessions),
            ("maxCostUsd", envelope.max_cost_usd.map(Usd::as_micros)),
        ];
        for (index, (name, limit)) in limits.into_iter().enumerate() {
            let most = shown.clone().chain([witnessed]).map(|used| used[index]).max();
            require!(self.breaches, limit.is_none() || most <= limit, "{name} was passed: {most:?}");
        }
    }

    fn is_accepted(&self, visit: &Visit) -> bool {
        let node = self.nodes.get(visit.node.as_str()).filter(|node| node.phase == Phase::Succeeded);
        visit.ended.is_some() && node.is_some_and(|node| visit.attempt.is_none_or(|number| number == node.attempts))
    }
}
