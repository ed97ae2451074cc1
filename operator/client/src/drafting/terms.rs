//! What a person agrees to with a workflow, read off its definitions and never off the supervisor's account.
//!
//! The tables name the fields that grant nothing. So a field that a later release adds is shown until it is listed.

use remit_api::{WorkerKind, clip};
use remit_engine::{Library, Limits, Reference};
use serde::Deserialize as _;
use serde_json::{Value, json};

use crate::text::plain;

const GATES: &str = "Gates";
const COMMANDS: &str = "Commands";
const EFFECTS: &str = "Effects";
const ACCESS: &str = "Workers and access";
const TRIGGERS: &str = "Triggers";

/// What the graph shows, or what only moves data inside a run.
const FLOW: &str = "name needs independent inside when with onFailure recovery required always timeout branch loop \
                    join fuse subworkflow delay collect nodes inputSchema envelope verdict role";
/// Prompts and contracts.
const WORDS: &str = "summary mission responsibilities inputs outputs evidence successCriteria guardrails opinions \
                     verdicts instructions exitCodes";
/// A preset's scripts are long, and are not a model's.
const MAX_PRESET_BYTES: usize = 200;

/// Lines under one heading.
#[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Terms")]
pub struct Section {
    /// Such as `Gates`.
    pub title: &'static str,
    /// Each is one line of plain text.
    pub lines: Vec<String>,
}

impl Section {
    /// None if there are no lines.
    pub(super) fn of(title: &'static str, lines: impl IntoIterator<Item = String>) -> Option<Self> {
        Some(Self { title, lines: lines.into_iter().collect() }).filter(|section| !section.lines.is_empty())
    }
}

/// Of the workflow `root` and all that it reaches. A section with nothing in it says so.
pub fn of(root: &str, library: &Library, limits: &Limits, is_preset: bool) -> Vec<Section> {
    let mut found = Vec::new();
    for reference in library.reach(&Reference::Workflow(root.to_owned())) {
        match reference {
            Reference::Workflow(name) => {
                let spec = json!(library.workflows.get(&name));
                gather(&mut found, &format!("workflow {name}"), &spec);
                let prefix = if name == root { String::new() } else { format!("{name}.") };
                for node in spec["nodes"].as_array().into_iter().flatten() {
                    gather(&mut found, &format!("{prefix}{}", node["name"].as_str().unwrap_or_default()), node);
                }
            }
            Reference::Role(name) => gather(&mut found, &format!("role {name}"), &json!(library.roles.get(&name))),
            Reference::Run => {}
        }
    }
    let section = |title| {
        let lines = found.iter().filter(|(it, _)| *it == title).map(|(_, line)| plain(line));
        let lines = lines.map(|line| if is_preset && title == COMMANDS { clip(&line, MAX_PRESET_BYTES) } else { line });
        Section::of(title, lines).unwrap_or(Section { title, lines: vec!["none".to_owned()] })
    };
    let mut envelope = limits.for_workflow(library.workflows.get(root).and_then(|it| it.envelope.as_ref()));
    let (cost, time) =
        (envelope.max_cost_usd.take().unwrap_or_default(), envelope.max_elapsed.take().unwrap_or_default());
    let lines = vec![format!("at most ${cost} and {time} for each run"), flow(&json!(envelope))];
    let envelope = Section { title: "Envelope", lines };
    [envelope].into_iter().chain([GATES, EFFECTS, COMMANDS, ACCESS, TRIGGERS].map(section)).collect()
}

fn gather(found: &mut Vec<(&'static str, String)>, owner: &str, spec: &Value) {
    for (key, value) in granting(spec) {
        let title = match key.as_str() {
            "agent" | "prompt" => {
                gather(found, owner, value);
                continue;
            }
            "routing" => {
                gather_pool(found, owner, value);
                continue;
            }
            "mcpServers" if value.as_array().into_iter().flatten().any(|it| it.get("command").is_some()) => COMMANDS,
            "approval" | "supervisor" | "topUp" | "deadLetter" | "questions" | "escalation" => GATES,
            "effect" | "notify" => EFFECTS,
            "task" | "program" => COMMANDS,
            "worker" if value.get("command").is_some() => COMMANDS,
            "triggers" => TRIGGERS,
            _ => ACCESS,
        };
        let shown = match key.as_str() {
            "task" => flow(&granting(value).map(|(key, field)| (key.clone(), field.clone())).collect()),
            _ => flow(value),
        };
        let remark = match key.as_str() {
            "approval" if value.get("approvers").is_none() => ", by anyone who may decide",
            "effect" if value.get("requires").is_none() => ", and REQUIRES NO GATE",
            "worker" if is_native(value) && spec.pointer("/permissions/tools/allow").is_none() => {
                ", by default with the tools read, edit and shell"
            }
            _ => "",
        };
        found.push((title, format!("{owner}: {key} {shown}{remark}")));
    }
}

/// Each candidate is shown as any other worker is, so that one which is a program is among the commands.
fn gather_pool(found: &mut Vec<(&'static str, String)>, owner: &str, routing: &Value) {
    let mut rest = routing.as_object().cloned().unwrap_or_default();
    for candidate in rest.remove("pool").iter().filter_map(Value::as_array).flatten() {
        let owner = format!("{owner}, candidate {}", flow(&candidate["name"]));
        gather(found, &owner, candidate);
    }
    if !rest.is_empty() {
        found.push((ACCESS, format!("{owner}: routing {}", flow(&rest.into()))));
    }
}

fn granting(spec: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let is_idle = |key: &str| FLOW.split(' ').chain(WORDS.split(' ')).any(|it| it == key);
    spec.as_object().into_iter().flatten().filter(move |(key, _)| !is_idle(key))
}

fn is_native(worker: &Value) -> bool {
    WorkerKind::deserialize(&worker["type"]).is_ok_and(WorkerKind::is_native)
}

/// One line, in YAML's flow style. Anything but a plain word is quoted, so no text can pass for another field.
fn flow(value: &Value) -> String {
    let word = |text: &str| {
        let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if is_plain { text.to_owned() } else { json!(text).to_string() }
    };
    match value {
        Value::String(text) => word(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| format!("{}: {}", word(key), flow(field)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
