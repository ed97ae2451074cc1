//! Who needs whom. It knows only names and edges; a node's id is its place in the workflow's list.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use remit_api::Node;

use super::{MAX_NESTING, has_given_up};
use crate::{
    diagnostic::{Field, Findings, did_you_mean},
    value::{NAME_RULE, is_name},
};

/// The edges of one workflow. They never leave a scope, and never form a cycle.
#[derive(Debug)]
pub struct Topology {
    ids: BTreeMap<String, usize>,
    links: Vec<Links>,
    /// The members of the top level and of each loop, each after all that it needs.
    scopes: BTreeMap<Option<usize>, Vec<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Links {
    parent: Option<usize>,
    needs: Vec<usize>,
    /// The branches and supervisors that may choose this node.
    choosers: Vec<usize>,
    /// The sets of nodes among which this one chooses.
    options: Vec<Vec<usize>>,
    upstream: FixedBitSet,
}

/// Where an expression is read: at a node of a scope or, with no node, at the scope's end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub scope: Option<usize>,
    pub node: Option<usize>,
}

impl Topology {
    pub(super) fn new(findings: &mut Findings, spec: &Field, nodes: &[Node]) -> Option<Self> {
        let links = vec![Links::default(); nodes.len()];
        let topology = Self { ids: BTreeMap::new(), links, scopes: BTreeMap::new() };
        let mut builder = Builder { topology, findings, spec, nodes };
        for stage in [Builder::name, Builder::nest, Builder::link, Builder::order] {
            let before = builder.findings.0.len();
            stage(&mut builder);
            if builder.findings.0.len() > before {
                return None;
            }
        }
        Some(builder.topology)
    }

    pub fn id(&self, name: &str) -> Option<usize> {
        self.ids.get(name).copied()
    }

    /// The id of `name`, or why there is none.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let hint = || did_you_mean(name, self.ids.keys().map(String::as_str));
        self.id(name).ok_or_else(|| format!("there is no node {name:?}{}", hint()))
    }

    pub fn members(&self, scope: Option<usize>) -> &[usize] {
        self.scopes.get(&scope).map_or(&[], Vec::as_slice)
    }

    pub fn parent(&self, id: usize) -> Option<usize> {
        self.links[id].parent
    }

    /// The node, then the loops around it from the inside out.
    pub fn lineage(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    pub fn needs(&self, id: usize) -> &[usize] {
        &self.links[id].needs
    }

    pub fn choosers(&self, id: usize) -> &[usize] {
        &self.links[id].choosers
    }

    pub fn options(&self, id: usize) -> &[Vec<usize>] {
        &self.links[id].options
    }

    /// Whether a chain of needs leads from `later` back to `earlier`.
    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.links[later].upstream.contains(earlier)
    }

    /// `start` and all that follows it.
    pub fn onward(&self, start: usize) -> impl Iterator<Item = usize> {
        self.members(self.parent(start)).iter().copied().filter(move |&id| id == start || self.precedes(start, id))
    }

    pub fn position(&self, id: usize) -> Position {
        Position { scope: self.parent(id), node: Some(id) }
    }

    /// The nodes that come before `position`, in its scope and in those around it.
    pub fn visible(&self, position: Position) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |inner| Some(self.position(inner.scope?))).flat_map(move |position| {
            let members = self.members(position.scope).iter().copied();
            members.filter(move |&id| position.node.is_none_or(|reader| self.precedes(id, reader)))
        })
    }

    /// An empty set of nodes.
    pub fn none(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.links.len())
    }

    /// The members of `scope` that no branch can pass over, given that none passes over those in `known`.
    pub fn certain(&self, scope: Option<usize>, mut known: FixedBitSet) -> FixedBitSet {
        let chosen = self.chosen_with(&known);
        for &id in self.members(scope) {
            let Links { needs, choosers, .. } = &self.links[id];
            let certain = if choosers.is_empty() {
                needs.is_empty() || needs.iter().any(|&need| known.contains(need))
            } else {
                chosen.contains(id)
            };
            if certain {
                known.insert(id);
            }
        }
        known
    }

    /// The nodes that are in each option of their chooser that agrees with `known`, where that tells of its choice.
    fn chosen_with(&self, known: &FixedBitSet) -> FixedBitSet {
        let mut telling = BTreeMap::<usize, Vec<usize>>::new();
        for id in known.ones() {
            if let &[chooser] = self.choosers(id) {
                telling.entry(chooser).or_default().push(id);
            }
        }
        let mut chosen = self.none();
        for (chooser, targets) in telling {
            let options = self.options(chooser);
            let mut shared: FixedBitSet = options.iter().flatten().copied().collect();
            for option in options.iter().filter(|option| targets.iter().all(|target| option.contains(target))) {
                shared = &shared & &option.iter().copied().collect();
            }
            chosen.union_with(&shared);
        }
        chosen
    }
}

struct Builder<'a> {
    topology: Topology,
    findings: &'a mut Findings,
    spec: &'a Field,
    nodes: &'a [Node],
}

impl Builder<'_> {
    fn at(&self, id: usize, key: &str) -> Field {
        self.spec.item("nodes", id).key(key)
    }

    fn name(&mut self) {
        for (id, Node { name, .. }) in self.nodes.iter().enumerate() {
            let at = self.at(id, "name");
            self.findings.require(is_name(name), &at, format!("{name:?} is not a name: {NAME_RULE}"));
            if let Some(earlier) = self.topology.ids.insert(name.clone(), id) {
                self.findings.error(&at, format!("{name:?} is already the name of nodes[{earlier}]"));
            }
        }
    }

    fn nest(&mut self) {
        for (id, node) in self.nodes.iter().enumerate() {
            let Some(name) = node.inside.as_ref().filter(|_| !has_given_up(self.findings)) else { continue };
            let parent = self.topology.find(name).and_then(|parent| match &self.nodes[parent] {
                Node { repeat: None, program: None, .. } => Err(format!("{name:?} is not a loop or a program")),
                _ => Ok(parent),
            });
            self.topology.links[id].parent = self.findings.accept(&self.at(id, "inside"), parent);
        }
        let too_deep = |&id: &usize| self.topology.lineage(id).nth(MAX_NESTING as usize + 1).is_some();
        if let Some(id) = (0..self.nodes.len()).find(too_deep) {
            let cause = format!("loops are inside each other in a cycle, or more than {MAX_NESTING} deep");
            self.findings.error(&self.at(id, "inside"), cause);
        }
    }

    fn link(&mut self) {
        for id in 0..self.nodes.len() {
            self.link_options(id);
        }
        let mut last_in_scope = BTreeMap::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let is_called = self.topology.parent(id).is_some_and(|parent| self.nodes[parent].program.is_some());
            let previous = last_in_scope.insert(self.topology.parent(id), id).filter(|_| !is_called);
            let choosers = self.topology.choosers(id).to_vec();
            let conflict = node.needs.as_ref().is_some_and(|needs| !needs.is_empty()) || !choosers.is_empty();
            let cause = "a node that has needs, or that a branch may choose, is not independent";
            self.findings.require(!(node.independent && conflict), &self.at(id, "independent"), cause);
            let mut needs = match &node.needs {
                Some(names) => self.siblings(id, "needs", names),
                None => previous.filter(|_| !node.independent && choosers.is_empty()).into_iter().collect(),
            };
            let unlisted: Vec<usize> = choosers.into_iter().filter(|chooser| !needs.contains(chooser)).collect();
            needs.extend(unlisted);
            self.topology.links[id].needs = needs;
        }
    }

    fn link_options(&mut self, id: usize) {
        let mut options = Vec::new();
        if let Some(branch) = &self.nodes[id].branch {
            for (index, case) in branch.cases.iter().enumerate() {
                options.push(self.siblings(id, &format!("branch.cases[{index}].to"), &case.to));
            }
            options.push(self.siblings(id, "branch.default", &branch.default));
        } else if let Some(supervisor) = self.nodes[id].supervisor.as_ref().filter(|it| !it.choose.is_empty()) {
            options.extend(self.siblings(id, "supervisor.choose", &supervisor.choose).into_iter().map(|it| vec![it]));
            options.extend(supervisor.approve.then(Vec::new));
        }
        for &target in options.iter().flatten().collect::<BTreeSet<_>>() {
            self.topology.links[target].choosers.push(id);
        }
        self.topology.links[id].options = options;
    }

    /// The nodes that `id` names in its list `key`, each once.
    fn siblings(&mut self, id: usize, key: &str, names: &[String]) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        let found = names.iter().enumerate().filter_map(|(index, name)| {
            if has_given_up(self.findings) {
                return None;
            }
            let sibling = self.topology.find(name).and_then(|other| {
                let shares_scope = self.topology.parent(other) == self.topology.parent(id);
                let cause = || format!("{name:?} is in another scope; name the loop, or give both the same `inside`");
                shares_scope.then_some(other).ok_or_else(cause)
            });
            sibling.map_err(|cause| self.findings.error(&self.spec.item("nodes", id).item(key, index), cause)).ok()
        });
        found.filter(|&sibling| seen.insert(sibling)).collect()
    }

    fn order(&mut self) {
        let count = self.nodes.len();
        let mut unmet: Vec<usize> = (0..count).map(|id| self.topology.needs(id).len()).collect();
        let mut followers = vec![Vec::new(); count];
        for id in 0..count {
            for &need in self.topology.needs(id) {
                followers[need].push(id);
            }
        }
        let mut ready: BTreeSet<usize> = (0..count).filter(|&id| unmet[id] == 0).collect();
        while let Some(id) = ready.pop_first() {
            let mut upstream = self.topology.none();
            for &need in self.topology.needs(id) {
                upstream.insert(need);
                upstream.union_with(&self.topology.links[need].upstream);
            }
            self.topology.links[id].upstream = upstream;
            self.topology.scopes.entry(self.topology.links[id].parent).or_default().push(id);
            for &follower in &followers[id] {
                unmet[follower] -= 1;
                ready.extend((unmet[follower] == 0).then_some(follower));
            }
        }
        self.report_cycle(&unmet);
    }

    /// A node with unmet needs has a need with unmet needs, so following them for long enough ends on a cycle.
    fn report_cycle(&mut self, unmet: &[usize]) {
        let next = |&id: &usize| self.topology.needs(id).iter().copied().find(|&need| unmet[need] > 0);
        let stuck = unmet.iter().position(|&count| count > 0);
        let Some(start) = std::iter::successors(stuck, next).nth(unmet.len()) else { return };
        let rest = std::iter::successors(next(&start), next).take_while(|&id| id != start);
        let cycle = [start].into_iter().chain(rest).chain([start]).map(|id| self.nodes[id].name.as_str());
        let cycle = cycle.collect::<Vec<_>>().join(" → ");
        let cause =
            format!("nodes need each other in a cycle: {cycle}; with no `needs`, a node needs the one before it");
        self.findings.error(&self.at(start, "needs"), cause);
    }
}
