//! Holds what a case expects against what happened.

use remit_api::{Duration, Json, NodeStatus, Usd, clip};
use remit_engine::{Diagnostic, Plan, Reference};
use serde_json::{Map, Value, json};

use super::{
    all,
    format::{ExpectSpec, FailureFacts, NodeFacts, UsageFacts},
    rehearsal::{Ending, Played},
    script::Finding,
    selector::{Selector, Use},
};
use crate::manifest::{Document, Problems, as_stored};

const MAX_SHOWN_BYTES: usize = 600;

pub struct Expectation {
    /// The field of the case.
    case: String,
    refused: Option<String>,
    run: Map<String, Value>,
    nodes: Vec<(String, Selector, Map<String, Value>)>,
}

impl Expectation {
    pub fn read(document: &Document, case: &str, written: Json, plan: &Plan) -> Result<Self, Problems> {
        let field = format!("{case}.expect");
        let mut run = match written.0 {
            Value::Null => Map::new(),
            other => document.decode_part::<ExpectSpec>(&field, other.clone()).map(|_| into_map(other))?,
        };
        let nodes = all(into_map(run.remove("nodes").unwrap_or_default()).into_iter().map(|(node, facts)| {
            let (field, facts) = (format!("{field}.nodes.{node}"), into_map(facts));
            let selector = Selector::parse(&node, plan, Use::Any).map_err(|cause| document.problem(&field, &cause))?;
            if facts.is_empty() {
                return Err(document.problem(&field, "expects nothing of this node").into());
            }
            Ok((field, selector, facts))
        }))?;
        let refused = run.remove("refused").and_then(|text| text.as_str().map(str::to_owned));
        let mistake = match (refused.is_some(), run.is_empty() && nodes.is_empty()) {
            (false, true) => "the case expects nothing, so it could not fail",
            (true, false) => "a run that is refused never starts, so nothing else can be expected of it",
            _ => return Ok(Self { case: case.to_owned(), refused, run, nodes }),
        };
        Err(document.problem(&field, mistake).into())
    }

    pub fn check(&self, ending: &Ending) -> Vec<Finding> {
        let field = format!("{}.expect", self.case);
        match (ending, &self.refused) {
            (Ending::Refused(diagnostics), None) => diagnostics.iter().map(|it| self.locate(it)).collect(),
            (Ending::Refused(diagnostics), Some(expected)) => {
                let causes: Vec<_> = diagnostics.iter().map(|it| format!("{}: {}", it.field, it.message)).collect();
                contains(&format!("{field}.refused"), &json!(expected), &json!(causes.join("; ")))
            }
            (Ending::Played(_), Some(_)) => vec![(format!("{field}.refused"), "the run was admitted".to_owned())],
            (Ending::Played(played), None) => played.broken.clone().map_or_else(
                || {
                    let nodes =
                        self.nodes.iter().flat_map(|(field, node, facts)| check_node(field, node, facts, played));
                    let run = compare_facts(&field, &self.run, &json!(run_facts(played)));
                    run.into_iter().chain(nodes).chain(played.findings.clone()).collect()
                },
                |broken| vec![broken],
            ),
        }
    }

    /// A case has the fields of a run's `spec`, under the same names.
    fn locate(&self, diagnostic: &Diagnostic) -> Finding {
        match diagnostic.field.strip_prefix("spec").filter(|_| diagnostic.subject == Reference::Run) {
            Some(field) => (format!("{}{field}", self.case), diagnostic.message.clone()),
            None => (self.case.clone(), diagnostic.to_string()),
        }
    }
}

fn into_map(value: Value) -> Map<String, Value> {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

fn run_facts(Played { status, elapsed, blobs, .. }: &Played) -> ExpectSpec {
    let stored = || serde_json::from_slice(blobs.get(&status.outputs_artifact.as_ref()?.digest)?).ok();
    ExpectSpec {
        phase: Some(status.phase),
        reason: status.reason,
        message: status.message.clone(),
        verdict: status.verdict.clone(),
        outputs: status.outputs.clone().or_else(stored),
        elapsed: Some(*elapsed),
        usage: status.usage.as_ref().map(|usage| UsageFacts {
            node_executions: Some(usage.node_executions),
            agent_assignments: Some(usage.agent_assignments),
            recoveries: Some(usage.recoveries),
            tokens: Some(usage.tokens),
            cost_usd: Some(usage.cost_usd),
        }),
        ..ExpectSpec::default()
    }
}

fn node_facts(node: &NodeStatus, Played { state, blobs, .. }: &Played) -> NodeFacts {
    NodeFacts {
        phase: Some(node.phase),
        skip_reason: node.skip_reason,
        verdict: node.verdict.clone(),
        attempts: Some(node.attempts),
        commit: node.commit.clone(),
        failure: node.failure.clone().map(|it| FailureFacts { class: Some(it.class), message: Some(it.message) }),
        input: state.input_of(&node.name).map(Json),
        outputs: Some(Json(state.outputs_of(&node.name, blobs))),
    }
}

/// What is expected of a node must hold of each of its instances. The first that differs is reported.
fn check_node(field: &str, selector: &Selector, expected: &Map<String, Value>, played: &Played) -> Vec<Finding> {
    let mut instances = played.state.nodes().filter(|node| selector.covers(&Selector::of(&node.name))).peekable();
    if instances.peek().is_none() {
        return vec![(field.to_owned(), "the run never came to this node".to_owned())];
    }
    let mut differences = instances.map(|node| {
        let findings = compare_facts(field, expected, &json!(node_facts(node, played)));
        let failure = node.failure.as_ref().map(|failure| format!(", after {failure}")).unwrap_or_default();
        let context = format!("{} is {}{failure}", node.name, node.phase);
        findings.into_iter().map(|(field, cause)| (field, format!("{cause}\n{context}"))).collect::<Vec<_>>()
    });
    differences.find(|findings| !findings.is_empty()).unwrap_or_default()
}

fn compare_facts(field: &str, expected: &Map<String, Value>, actual: &Value) -> Vec<Finding> {
    let compare = |(name, expected): (&String, &Value)| {
        let (field, actual) = (format!("{field}.{name}"), &actual[name]);
        match (name.as_str(), expected) {
            ("message", Value::String(_)) => contains(&field, expected, actual),
            ("elapsed", _) => equal(&field, &normal::<Duration>(expected), actual),
            ("costUsd", _) => equal(&field, &normal::<Usd>(expected), actual),
            ("failure" | "usage", Value::Object(facts)) if !facts.is_empty() && !actual.is_null() => {
                compare_facts(&field, facts, actual)
            }
            ("input" | "outputs", Value::Object(values)) if !values.is_empty() && actual.is_object() => {
                values.iter().flat_map(|(name, it)| entry(&format!("{field}.{name}"), it, actual.get(name))).collect()
            }
            _ => equal(&field, expected, actual),
        }
    };
    expected.iter().flat_map(compare).collect()
}

/// `48h` as `2d`, and `0.5` as `0.50`.
fn normal<T: serde::Serialize + serde::de::DeserializeOwned>(written: &Value) -> Value {
    T::deserialize(written).map_or_else(|_| written.clone(), |value| json!(value))
}

fn contains(field: &str, part: &Value, actual: &Value) -> Vec<Finding> {
    match part.as_str().zip(actual.as_str()) {
        Some((part, actual)) if actual.contains(part) => Vec::new(),
        _ => vec![mismatch(field, &format!("text with {part}"), &actual.to_string())],
    }
}

/// A name that is not there is not null: that would let a misspelt one pass.
fn entry(field: &str, expected: &Value, actual: Option<&Value>) -> Vec<Finding> {
    match actual {
        Some(actual) => equal(field, expected, actual),
        None => vec![mismatch(field, &expected.to_string(), "nothing of this name")],
    }
}

/// Goes into values of the same shape, so that a small difference in a large one is shown by itself.
fn equal(field: &str, expected: &Value, actual: &Value) -> Vec<Finding> {
    match (expected, actual) {
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            let pairs = expected.iter().zip(actual).enumerate();
            pairs.flat_map(|(index, (wanted, found))| equal(&format!("{field}[{index}]"), wanted, found)).collect()
        }
        (Value::Object(expected), Value::Object(actual)) if expected.len() == actual.len() => expected
            .iter()
            .flat_map(|(name, wanted)| entry(&format!("{field}.{name}"), wanted, actual.get(name)))
            .collect(),
        // YAML gives `1` for `1.0`.
        _ if *expected == as_stored(actual.clone()) => Vec::new(),
        _ => vec![mismatch(field, &expected.to_string(), &actual.to_string())],
    }
}

fn mismatch(field: &str, expected: &str, actual: &str) -> Finding {
    let [expected, actual] = [expected, actual].map(|text| clip(text, MAX_SHOWN_BYTES));
    (field.to_owned(), format!("is not as expected\nexpected: {expected}\n  actual: {actual}"))
}
