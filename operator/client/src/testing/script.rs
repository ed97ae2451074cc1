//! Scripted results, which stand in for the runner and are judged as its own would be.

use std::collections::BTreeMap;

use remit_api::{
    Artifact, Digest, Duration, Failure, FailureClass, Json, Output, OutputKind,
    protocol::{Assignment, Spend, Work},
};
use remit_engine::{
    Plan, Report,
    contract::{Checker, verdict_failure},
};
use serde_json::{Value, json};

use super::{
    all, commits,
    format::AttemptSpec,
    selector::{Selector, Use},
};
use crate::manifest::{Document, Problem, Problems};

/// A field of the document, and what is wrong with it.
pub type Finding = (String, String);

/// One entry of a case's `results`.
pub struct Script {
    field: String,
    selector: Selector,
    attempts: Vec<AttemptSpec>,
    /// It is one result for any number of attempts, and not a list with one for each.
    repeats: bool,
}

impl Script {
    pub fn read(document: &Document, field: String, node: &str, value: Json, plan: &Plan) -> Result<Self, Problems> {
        let selector = Selector::parse(node, plan, Use::Result).map_err(|cause| document.problem(&field, &cause))?;
        let repeats = !value.is_array();
        let attempts = match value.0 {
            Value::Array(items) if items.is_empty() => return Err(document.problem(&field, "lists no result").into()),
            Value::Array(items) => {
                all(items.into_iter().enumerate().map(|(at, it)| document.decode_part(&format!("{field}[{at}]"), it)))?
            }
            one => vec![document.decode_part(&field, one)?],
        };
        Ok(Self { field, selector, attempts, repeats })
    }

    /// Refuses two names, such as `classify` and `each.classify`, for the same instances.
    pub fn check_distinct(document: &Document, scripts: &[Self]) -> Result<(), Problem> {
        let mut seen = BTreeMap::new();
        scripts.iter().try_for_each(|script| match seen.insert(&script.selector, &script.field) {
            Some(first) => Err(document.problem(&script.field, &format!("names the same node as {first}"))),
            None => Ok(()),
        })
    }

    fn field_of(&self, index: usize) -> String {
        if self.repeats { self.field.clone() } else { format!("{}[{index}]", self.field) }
    }
}

/// The workers of one run of a case.
pub struct Cast<'c> {
    /// The field of the case.
    case: &'c str,
    /// Each script, and how many attempts it has answered.
    scripts: Vec<(&'c Script, usize)>,
}

/// One attempt, played ahead of its time.
pub struct Performance {
    pub takes: Duration,
    pub report: Report,
    /// The bytes of the outputs that expressions can read.
    pub contents: Vec<Vec<u8>>,
}

impl<'c> Cast<'c> {
    pub fn new(case: &'c str, scripts: &'c [Script]) -> Self {
        Self { case, scripts: scripts.iter().map(|script| (script, 0)).collect() }
    }

    pub fn perform(&mut self, assignment: &Assignment) -> Result<Performance, Finding> {
        let (node, number) = (&assignment.attempt.node, assignment.attempt.number);
        let instance = Selector::of(node);
        let fitting = self.scripts.iter_mut().filter(|(script, _)| script.selector.covers(&instance));
        let Some((script, used)) = fitting.max_by_key(|(script, _)| script.selector.precision()) else {
            return Err((format!("{}.results", self.case), format!("{node} ran, but has no result here")));
        };
        let index = if script.repeats { 0 } else { *used };
        let cause = || format!("{node} began attempt {number}, but this list is used up");
        let spec = script.attempts.get(index).ok_or_else(|| (script.field.clone(), cause()))?;
        *used += 1;
        play(spec, assignment).map_err(|(field, cause)| (format!("{}.{field}", script.field_of(index)), cause))
    }

    pub fn unused(&self) -> impl Iterator<Item = Finding> {
        self.scripts.iter().filter(|(script, used)| *used < script.attempts.len()).map(|(script, used)| {
            let cause = if *used == 0 { "no attempt came to it" } else { "there was no further attempt" };
            (script.field_of(*used), format!("was never used: {cause}"))
        })
    }
}

fn play(spec: &AttemptSpec, assignment: &Assignment) -> Result<Performance, Finding> {
    let (artifacts, contents) = leave_outputs(spec, assignment)?;
    if let Some(timeout) = assignment.timeout.filter(|&timeout| spec.takes > timeout) {
        let failure = Failure::new(FailureClass::Timeout, format!("the attempt did not end within {timeout}"));
        let spend = Spend { tokens: spec.tokens, cost_usd: spec.cost_usd, reported: false };
        let report = Report { failure: Some(failure), spend, ..Report::default() };
        return Ok(Performance { takes: timeout, report, contents: Vec::new() });
    }
    let checker = Checker::new(&assignment.contract).map_err(|failure| ("outputs".to_owned(), failure.message))?;
    let verdict = spec.verdict.as_deref().filter(|_| !is_program(assignment));
    let found = checker.check(&assignment.input, verdict, &artifacts, &contents);
    let scripted =
        spec.failure.as_ref().map(|it| Failure::new(it.class, it.message.as_deref().unwrap_or("as scripted")));
    let failure = scripted.or_else(|| overspending(spec, assignment)).or(found.breach);
    let is_kept = failure.is_none() && verdict_failure(&assignment.contract, verdict).is_none();
    let change = commits::made(assignment, spec.commit.as_deref()).map_err(|cause| ("commit".to_owned(), cause))?;
    let report = Report {
        verdict: verdict.map(str::to_owned).filter(|_| failure.is_none()),
        failure,
        artifacts: artifacts.into_iter().filter(|artifact| found.values.contains_key(&artifact.name)).collect(),
        values: found.values,
        criteria: found.criteria,
        commit: commits::checked_out(assignment),
        change: change.filter(|_| is_kept).map(|change| (change, 0)),
        spend: spend(spec, &assignment.work),
        ..Report::default()
    };
    Ok(Performance { takes: spec.takes, report, contents: contents.into_values().collect() })
}

/// A model reports what it uses. A command cannot, and so is charged its whole budget.
fn spend(spec: &AttemptSpec, work: &Work) -> Spend {
    let unstated = if matches!(work, Work::Command(_)) { Spend::default() } else { Spend::NOTHING };
    Spend { tokens: spec.tokens.or(unstated.tokens), cost_usd: spec.cost_usd.or(unstated.cost_usd), reported: false }
}

fn overspending(spec: &AttemptSpec, Assignment { work, allowance, .. }: &Assignment) -> Option<Failure> {
    let tokens = (spec.tokens > Some(allowance.tokens)).then(|| format!("{} tokens", allowance.tokens));
    let dollars = (spec.cost_usd > Some(allowance.cost_usd)).then(|| format!("${}", allowance.cost_usd));
    let budget = tokens.or(dollars).filter(|_| matches!(work, Work::Model(_) | Work::Agent(_)))?;
    Some(Failure::new(FailureClass::Budget, format!("the budget of {budget} was exceeded")))
}

type Contents = BTreeMap<String, Vec<u8>>;

/// The outputs that a scripted attempt leaves, with their defaults, and the bytes of those that are values.
pub fn leave_outputs(spec: &AttemptSpec, assignment: &Assignment) -> Result<(Vec<Artifact>, Contents), Finding> {
    let mut values: BTreeMap<&str, Value> = spec.outputs.iter().map(|(name, it)| (&**name, it.0.clone())).collect();
    match &assignment.work {
        _ if is_program(assignment) => values = [("step", step(spec)?)].into(),
        _ if spec.calls.is_some() => return Err(("calls".to_owned(), "only a program makes calls".to_owned())),
        Work::Http(_) if spec.failure.is_none() => complete_answer(&mut values)?,
        Work::Publish(work) if spec.failure.is_none() => {
            for output in &assignment.contract.outputs {
                values.entry(&output.name).or_insert_with(|| commits::published(assignment, work, &output.name));
            }
        }
        _ => {}
    }
    let (mut artifacts, mut contents) = (Vec::new(), Contents::new());
    for (name, value) in values {
        let (kind, bytes) =
            encode(name, value, &assignment.contract.outputs).map_err(|it| (format!("outputs.{name}"), it))?;
        artifacts.push(Artifact { name: name.to_owned(), kind, digest: Digest::of(&bytes), size: bytes.len() as u64 });
        contents.extend(kind.is_value().then(|| (name.to_owned(), bytes)));
    }
    Ok((artifacts, contents))
}

fn is_program(assignment: &Assignment) -> bool {
    matches!(&assignment.work, Work::Command(work) if work.program.is_some())
}

/// What an activation of a program hands back.
fn step(spec: &AttemptSpec) -> Result<Value, Finding> {
    match &spec.calls {
        None => Ok(json!({"result": {"outputs": spec.outputs, "verdict": spec.verdict}})),
        Some(calls) if spec.outputs.is_empty() && spec.verdict.is_none() => Ok(json!({"calls": calls})),
        Some(_) => Err(("calls".to_owned(), "an activation makes calls or ends the program, not both".to_owned())),
    }
}

/// An effect that does not fail has had an answer with a 2xx status and a body.
fn complete_answer(values: &mut BTreeMap<&str, Value>) -> Result<(), Finding> {
    let body = values.get("json").map(Value::to_string).unwrap_or_default();
    values.entry("body").or_insert(body.into());
    match values.entry("status").or_insert(200.into()).as_u64() {
        Some(200..300) => Ok(()),
        _ => {
            Err(("outputs.status".to_owned(), "any status but 2xx fails an effect; give its `failure` too".to_owned()))
        }
    }
}

fn encode(name: &str, value: Value, declared: &[Output]) -> Result<(OutputKind, Vec<u8>), String> {
    let Some(&Output { kind, .. }) = declared.iter().find(|output| output.name == name) else {
        let names: Vec<&str> = declared.iter().map(|output| output.name.as_str()).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(format!("the node has no such output; it has {known}"));
    };
    match (kind, value) {
        (OutputKind::Json, value) => Ok((kind, value.to_string().into_bytes())),
        (_, Value::String(text)) => Ok((kind, text.into_bytes())),
        _ => Err(format!("a {kind} output is written as a string; quote it")),
    }
}
