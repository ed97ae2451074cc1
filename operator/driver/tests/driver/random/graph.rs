//! Makes random workflows. A node's name is its kind and a number, and no two workflows share one.

use std::collections::{BTreeMap, BTreeSet};

use remit_api::{WorkflowRunSpec, WorkspaceMode};
use remit_engine::{Diagnostic, Library, Limits, check_run};
use serde_json::{Value, json};

use super::{commits::BASE, dice::Dice};
use crate::harness::MAIN;

/// Each kind, after its weight.
pub const KINDS: [(usize, &str); 15] = [
    (5, "task"),
    (3, "prompt"),
    (3, "agent"),
    (2, "branch"),
    (4, "loop"),
    (2, "join"),
    (2, "fuse"),
    (4, "approval"),
    (2, "supervisor"),
    (2, "subworkflow"),
    (1, "delay"),
    (2, "wait"),
    (1, "collect"),
    (2, "effect"),
    (3, "program"),
];
/// Who may decide at a gate: the first two, and after an escalation the last two.
pub const APPROVERS: [&str; 3] = ["ann", "bob", "cy"];
const MAX_NESTING: u32 = 2;

/// A run that admission accepts.
pub struct Case {
    pub library: Library,
    pub spec: WorkflowRunSpec,
    pub facts: BTreeMap<String, Facts>,
}

/// What the generator knows of a node, apart from the compiler.
#[derive(Clone, Default)]
pub struct Facts {
    /// The gates of its scope that must end before it starts.
    pub gates: BTreeSet<String>,
    /// Those of them that must not be skipped.
    pub requires: BTreeSet<String>,
    /// The needs whose commits it must see, if they have succeeded.
    pub builds_on: Vec<String>,
    pub always: bool,
    /// How many people must approve, if it is a gate.
    pub approvals: u64,
}

impl Case {
    pub fn mode(&self) -> Option<WorkspaceMode> {
        self.library.workflows[MAIN].workspace.as_ref()?.mode
    }

    pub fn random(dice: &mut Dice) -> Self {
        let mut drafts = std::iter::repeat_with(|| Generator::case(dice));
        drafts.find(|it| !check_run(&it.spec, &it.library, &Limits::default()).iter().any(Diagnostic::blocks)).unwrap()
    }
}

struct Generator<'d> {
    dice: &'d mut Dice,
    mode: Option<&'static str>,
    workflows: BTreeMap<String, Value>,
    facts: BTreeMap<String, Facts>,
}

/// A node's place in its scope.
struct Place<'p> {
    name: &'p str,
    needs: &'p [String],
    later: &'p [String],
    nesting: u32,
}

/// `loop`, for `loop7`.
pub fn kind_of(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

impl Generator<'_> {
    fn case(dice: &mut Dice) -> Case {
        let mode = dice.pick(&[None, Some("Branch"), Some("Worktree")]);
        let mut generator = Generator { dice, mode, workflows: BTreeMap::new(), facts: BTreeMap::new() };
        let mut root = generator.workflow(0);
        root["envelope"] = generator.envelope();
        let Generator { dice, mut workflows, facts, .. } = generator;
        root["workspace"] = json!(mode.map(|mode| json!({"mode": mode, "repository": "/repo", "ref": BASE})));
        let (supervisor, timeout) = (dice.pick(&[None, Some("lead")]), dice.pick(&["20s", "5m"]));
        root["questions"] = json!({"supervisor": supervisor, "timeout": timeout});
        if dice.chance(50) {
            root["topUp"] = json!({"timeout": dice.pick(&[None, Some("30s"), Some("5m")])});
        }
        let names = root["nodes"].as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap().to_owned());
        let skip: Vec<String> = names.filter(|name| kind_of(name) == "task" && dice.chance(8)).collect();
        workflows.insert(MAIN.to_owned(), root);
        let spec = json!({"workflowRef": {"name": MAIN}, "input": {"items": ["a", "b", "c"]}, "skip": skip});
        let library = json!({"workflows": workflows, "roles": roles()});
        Case { library: serde_json::from_value(library).unwrap(), spec: serde_json::from_value(spec).unwrap(), facts }
    }

    fn envelope(&mut self) -> Value {
        let mut envelope =
            json!({"maxNodeExecutions": 40, "maxRecoveries": 10, "maxSessions": self.dice.between(1, 5)});
        let tight = [
            ("maxNodeExecutions", json!(self.dice.between(2, 8))),
            ("maxAgentAssignments", json!(self.dice.between(1, 4))),
            ("maxRecoveries", json!(self.dice.between(0, 2))),
            ("maxTokens", json!(self.dice.between(1000, 2500))),
            ("maxCostUsd", json!(self.dice.pick(&["0.40", "0.70", "1.00"]))),
            ("maxElapsed", json!(self.dice.pick(&["20s", "2m", "20m"]))),
        ];
        for (limit, bound) in tight.into_iter().filter(|_| self.dice.chance(15)) {
            envelope[limit] = bound;
        }
        envelope
    }

    fn workflow(&mut self, nesting: u32) -> Value {
        let mut nodes = Vec::new();
        let last = self.scope(&mut nodes, None, nesting).pop().unwrap();
        let output = self.dice.weighted(&[(12, format!("nodes.{last}.phase")), (1, "input.absent".to_owned())]);
        json!({"nodes": nodes, "outputs": {"last": output}})
    }

    /// Adds the nodes of one scope, and gives their names.
    fn scope(&mut self, nodes: &mut Vec<Value>, inside: Option<&str>, nesting: u32) -> Vec<String> {
        let count = if nesting == 0 { self.dice.between(2, 6) } else { self.dice.between(1, 3) };
        let mut kinds: Vec<_> = (0..count).map(|index| self.kind(index == 0, index + 1 == count, nesting)).collect();
        // Chance alone seldom gets a commit as far as an effect.
        if nesting == 0 && self.mode.is_some() && self.dice.chance(50) {
            kinds = [&["task", "task", "join"], &kinds[kinds.len() - 1..], &["task", "approval", "effect"]].concat();
        }
        let names: Vec<String> = kinds.into_iter().map(|kind| self.name(kind)).collect();
        let mut choosers: Vec<(String, String)> = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let mut needs = self.needs(name, &names[..index]);
            needs.extend(choosers.iter().filter(|(_, target)| target == name).map(|(chooser, _)| chooser.clone()));
            let needs = Vec::from_iter(needs);
            let place = Place { name, needs: &needs, later: &names[index + 1..], nesting };
            let node = self.node(nodes, &place, inside);
            let choices =
                [&node["branch"]["cases"][0]["to"], &node["branch"]["default"], &node["supervisor"]["choose"]];
            let targets = choices.into_iter().filter_map(Value::as_array).flatten();
            choosers.extend(targets.map(|target| (name.clone(), target.as_str().unwrap().to_owned())));
            nodes.push(node);
        }
        names
    }

    fn kind(&mut self, is_first: bool, is_last: bool, nesting: u32) -> &'static str {
        let fits = |&(_, kind): &(usize, &str)| match kind {
            "join" | "fuse" | "collect" => !is_first,
            "branch" => !is_last,
            "loop" | "subworkflow" => nesting < MAX_NESTING,
            _ => true,
        };
        self.dice.weighted(&KINDS.into_iter().filter(fits).collect::<Vec<_>>())
    }

    fn name(&mut self, kind: &str) -> String {
        let name = format!("{kind}{}", self.facts.len());
        self.facts.insert(name.clone(), Facts::default());
        name
    }

    fn needs(&mut self, name: &str, earlier: &[String]) -> BTreeSet<String> {
        let gathers = ["join", "fuse", "collect"].contains(&kind_of(name));
        let previous = earlier.last().filter(|_| gathers || self.dice.chance(65));
        earlier.iter().filter(|_| self.dice.chance(if gathers { 60 } else { 15 })).chain(previous).cloned().collect()
    }

    fn node(&mut self, nodes: &mut Vec<Value>, place: &Place, inside: Option<&str>) -> Value {
        let kind = kind_of(place.name);
        let mut node = json!({"name": place.name, "needs": place.needs, "inside": inside});
        self.facts.get_mut(place.name).unwrap().gates = self.gates_before(place.needs).flatten().collect();
        node[kind] = self.settings(nodes, place);
        if node["join"]["mode"].as_str().is_some_and(|mode| mode != "All") {
            let shared = self.gates_before(place.needs).reduce(|all, next| &all & &next);
            self.facts.get_mut(place.name).unwrap().gates = shared.unwrap();
        }

        let (dice, facts) = (&mut *self.dice, self.facts.get_mut(place.name).unwrap());
        let policy = dice.pick(&[None, None, Some("DeadLetter"), Some("Fail"), Some("Continue"), Some("Continue")]);
        node["onFailure"] = json!(policy.filter(|&it| kind != "approval" || it != "Continue"));
        facts.always = kind != "approval" && facts.requires.is_empty() && dice.chance(12);
        facts.builds_on = place.needs.iter().filter(|_| !["fuse", "program"].contains(&kind)).cloned().collect();
        node["always"] = json!(facts.always);
        if dice.chance(8) {
            node["when"] = json!(dice.pick(&["false", "false", "true", "input.absent"]));
        } else {
            node["required"] = json!(dice.chance(8));
        }
        if let Some(need) = place.needs.last().filter(|_| dice.chance(35)) {
            node["with"] = json!({"before": format!("nodes.{need}.outputs")});
        }
        if ["loop", "subworkflow", "wait", "delay"].contains(&kind) && dice.chance(20) {
            node["timeout"] = json!(dice.pick(&["3s", "30s", "5m"]));
        }
        if kind == "task" && !facts.always && dice.chance(15) {
            node["reuse"] = json!({"maxAge": "1h"});
        }
        if dice.chance(40) {
            node["recovery"] = json!([recovery(dice)]);
        }
        node
    }

    /// For each need, the gates that have ended once it has.
    fn gates_before(&self, needs: &[String]) -> impl Iterator<Item = BTreeSet<String>> {
        let own = |need: &String| (kind_of(need) == "approval").then(|| need.clone());
        needs.iter().map(move |need| self.facts[need].gates.iter().cloned().chain(own(need)).collect())
    }

    fn settings(&mut self, nodes: &mut Vec<Value>, place: &Place) -> Value {
        let dice = &mut *self.dice;
        match kind_of(place.name) {
            "task" => {
                let permissions = json!({"git": {"scope": dice.pick(&["Read", "Write", "Write"])}});
                json!({"command": ["work"], "outputs": outputs(), "verdicts": verdicts(), "permissions": permissions})
            }
            "prompt" => {
                let worker = json!({"type": dice.pick(&["model", "codex", "codex"]), "model": "small"});
                json!({"instructions": "Answer.", "worker": worker, "budget": dice.pick(&[None, Some(budget())])})
            }
            "agent" => json!({"role": dice.weighted(&[(7, "worker"), (1, "retired")])}),
            "branch" => {
                let (to, default) = ([dice.pick(place.later)], [dice.pick(place.later)]);
                let rule = json!({"cases": [{"when": dice.pick(&["true", "false"]), "to": to}], "default": default});
                dice.pick(&[rule, json!({"judge": "worker", "cases": [{"verdict": "YES", "to": to}]})])
            }
            "loop" => self.repeat(nodes, place),
            "program" => self.program(nodes, place),
            "join" => {
                let quorum = json!({"mode": "Quorum", "quorum": dice.between(1, place.needs.len() as u64)});
                dice.pick(&[json!({"mode": "All"}), json!({"mode": "Any"}), quorum])
            }
            "fuse" => dice.pick(&[
                json!({"rule": "First"}),
                json!({"rule": "Best", "by": "size(candidate.outputs)"}),
                json!({"rule": "Vote"}),
                json!({"rule": "Merge"}),
                json!({"role": "worker"}),
            ]),
            "approval" => self.approval(place),
            "supervisor" => {
                let choose: Vec<_> = place.later.iter().filter(|_| dice.chance(40)).collect();
                let ask = dice.chance(60).then(|| json!({"timeout": dice.pick(&[None, Some("40s")])}));
                let revise = self.revise(place);
                json!({"role": "lead", "approve": true, "block": true, "choose": choose, "ask": ask, "revise": revise})
            }
            "subworkflow" => {
                let workflow = self.workflow(place.nesting + 1);
                self.workflows.insert(place.name.to_owned(), workflow);
                json!({"workflow": place.name})
            }
            "delay" => json!({"duration": dice.pick(&["1s", "10s", "3m"])}),
            "wait" => {
                let object = json!({
                    "apiVersion": "batch/v1", "kind": "Job", "name": "build",
                    "serviceAccountName": "reader", "until": "object.ready",
                });
                dice.pick(&[json!({"signal": {}}), json!({"object": object})])
            }
            "collect" => json!({}),
            _ => {
                let facts = self.facts.get_mut(place.name).unwrap();
                facts.requires = facts.gates.iter().filter(|_| dice.chance(80)).cloned().collect();
                if self.mode.is_some() {
                    return json!({"requires": facts.requires, "push": {"branch": "work"}});
                }
                json!({"requires": facts.requires, "allowedHosts": ["hook.test"], "http": {"url": "https://hook.test/"}})
            }
        }
    }

    fn repeat(&mut self, nodes: &mut Vec<Value>, place: &Place) -> Value {
        let last = self.scope(nodes, Some(place.name), place.nesting + 1).pop().unwrap();
        let (count, parallel) = (self.dice.between(0, 3), self.dice.between(1, 3));
        let until = format!("iteration.index > 0 && nodes.{last}.verdict != 'NO'");
        self.dice.pick(&[
            json!({"count": count, "parallel": parallel}),
            json!({"over": "['a', 'b', 'c']", "parallel": parallel}),
            json!({"until": until, "maxIterations": count + 1}),
        ])
    }

    fn program(&mut self, nodes: &mut Vec<Value>, place: &Place) -> Value {
        let [task, gate, effect] = ["task", "approval", "effect"].map(|kind| self.name(kind));
        let permissions = json!({"git": {"scope": "Write"}});
        let work = json!({"command": ["work"], "outputs": outputs(), "permissions": permissions});
        let post = json!({"requires": [gate], "allowedHosts": ["hook.test"], "http": {"url": "https://hook.test/"}});
        let ask = json!({"timeout": self.dice.pick(&[None, Some("10m")])});
        for (name, settings) in [(&task, work), (&gate, ask), (&effect, post)] {
            let on_failure = self.dice.chance(20).then_some("DeadLetter");
            let mut node = json!({"name": name, "inside": place.name, "onFailure": on_failure});
            node[kind_of(name)] = settings;
            nodes.push(node);
        }
        json!({"version": "1", "command": ["sleep", task, task, gate, effect]})
    }

    fn approval(&mut self, place: &Place) -> Value {
        let (approvals, timeout) = (self.dice.pick(&[1, 1, 2]), self.dice.pick(&[None, Some("2s"), Some("10m")]));
        self.facts.get_mut(place.name).unwrap().approvals = approvals;
        let next = json!({"approvers": {"users": APPROVERS[1..]}, "timeout": self.dice.pick(&[None, Some("10m")])});
        let escalation = Vec::from_iter((timeout.is_some() && self.dice.chance(75)).then_some(next));
        json!({
            "approvers": {"users": APPROVERS[..2]}, "minApprovals": approvals, "timeout": timeout,
            "escalation": escalation, "revise": self.revise(place),
        })
    }

    fn revise(&mut self, place: &Place) -> Option<Value> {
        let revises = !place.needs.is_empty() && self.dice.chance(70);
        revises.then(|| json!({"to": self.dice.pick(place.needs), "max": self.dice.between(1, 2)}))
    }
}

fn recovery(dice: &mut Dice) -> Value {
    json!({
        "classes": dice.pick(&[&[][..], &[], &["Logic", "Contract"], &["Environment", "Timeout", "Tests"]]),
        "retry": {"max": dice.between(0, 2), "backoff": dice.pick(&["1s", "40s"])},
        "repair": dice.chance(50).then(|| json!({"role": "worker", "max": dice.between(1, 2)})),
        "supervisor": dice.chance(50).then(|| json!({"role": "lead"})),
        "person": dice.chance(20),
    })
}

/// A value, a text that may be too large to keep inline, and a file.
fn outputs() -> Value {
    json!([
        {"name": "score", "kind": "json"},
        {"name": "notes", "kind": "text", "required": false},
        {"name": "patch", "kind": "file", "required": false},
    ])
}

fn verdicts() -> Value {
    json!([{"name": "YES"}, {"name": "NO"}, {"name": "BROKEN", "fails": true, "class": "Tests"}])
}

fn budget() -> Value {
    json!({"maxCostUsd": "0.30", "maxTokens": 1000})
}

fn roles() -> Value {
    let (model, command) =
        (json!({"type": "model", "model": "small"}), json!({"type": "command", "command": ["work"]}));
    let escalation = json!({"after": "30m", "timeout": "5m"});
    json!({
        "worker": {
            "mission": "Work.", "worker": command, "budget": budget(), "outputs": outputs(), "verdicts": verdicts(),
            "permissions": {"git": {"scope": "Write"}}, "escalation": escalation,
        },
        "lead": {"mission": "Steer.", "worker": model, "budget": budget(), "escalation": escalation},
        "retired": {"mission": "Rest.", "worker": command, "enabled": false},
    })
}
