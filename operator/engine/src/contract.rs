//! Checks work against its contract. The runner does so before it signs, and the gateway again.

use std::{cell::Cell, collections::BTreeMap};

use remit_api::{
    Artifact, Contract, CriterionResult, Digest, Failure, FailureClass, Output, OutputKind, Verdict, clip,
};
use serde_json::{Map, Value, json};

use crate::{
    expr::Expr,
    schema::Schema,
    value::{check_depth, too_deep},
};

/// What a check found.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// The sound outputs by name, as expressions see them.
    pub values: Map<String, Value>,
    /// How each checked criterion came out.
    pub criteria: Vec<CriterionResult>,
    /// The first way in which the contract was broken, if any.
    pub breach: Option<Failure>,
}

/// A contract that is ready to check work.
#[derive(Debug)]
pub struct Checker {
    outputs: Vec<(Output, Option<Schema>)>,
    verdicts: Vec<Verdict>,
    checks: Vec<Check>,
}

#[derive(Debug)]
struct Check {
    name: String,
    statement: String,
    expr: Expr,
}

impl Checker {
    /// Compiles the contract's schemas and checks.
    pub fn new(contract: &Contract) -> Result<Self, Failure> {
        let outputs = contract.outputs.iter().map(|output| {
            let schema = output.schema.as_deref().map(Schema::new).transpose();
            Ok((output.clone(), schema.map_err(|cause| breach(&format!("outputs.{}.schema {cause}", output.name)))?))
        });
        let checks = contract.success_criteria.iter().filter_map(|criterion| {
            let field = format!("successCriteria.{}", criterion.name);
            let expr = Expr::parse(&field, criterion.check.as_ref()?).map_err(|it| breach(&format!("{field}: {it}")));
            Some(expr.map(|expr| Check { name: criterion.name.clone(), statement: criterion.statement.clone(), expr }))
        });
        Ok(Self {
            outputs: outputs.collect::<Result<_, Failure>>()?,
            verdicts: contract.verdicts.clone(),
            checks: checks.collect::<Result<_, _>>()?,
        })
    }

    /// Checks the verdict, the outputs and the criteria.
    ///
    /// `contents` holds, by name, the bytes of each `json`, `text` or `markdown` artifact that is within its size.
    /// After a verdict that fails, outputs may be missing and criteria are not checked.
    pub fn check(
        &self,
        input: &Value,
        verdict: Option<&str>,
        artifacts: &[Artifact],
        contents: &BTreeMap<String, Vec<u8>>,
    ) -> Checked {
        let gave_up = self.verdicts.iter().any(|it| it.fails && Some(it.name.as_str()) == verdict);
        let mut checked = Checked::default();
        let mut breaches = Vec::new();

        for (output, schema) in &self.outputs {
            let name = format!("outputs.{}", output.name);
            match artifacts.iter().find(|artifact| artifact.name == output.name) {
                None if output.is_required() && !gave_up => breaches.push(format!("{name} is missing")),
                None => {}
                Some(artifact) => match read(&name, output, schema.as_ref(), artifact, contents.get(&output.name)) {
                    Ok(value) => drop(checked.values.insert(output.name.clone(), value)),
                    Err(cause) => breaches.push(cause),
                },
            }
        }
        breaches.extend(self.stray_artifact(artifacts));
        breaches.extend(self.verdict_breach(verdict));

        if breaches.is_empty() && !gave_up {
            let variables = json!({"input": input, "outputs": checked.values, "verdict": verdict});
            for check in &self.checks {
                let outcome = check.run(&variables);
                checked.criteria.push(CriterionResult { name: check.name.clone(), passed: outcome.is_ok() });
                breaches.extend(outcome.err());
            }
        }
        checked.breach = (!breaches.is_empty()).then(|| breach(&breaches.join("; ")));
        checked
    }

    /// Checks a result that a person hands in: each output by name and `verdict`, or the text of the only output.
    pub(crate) fn check_given(&self, input: &Value, given: &Value) -> Result<(Option<String>, Checked), String> {
        let mut entries = match (given, self.outputs.as_slice()) {
            (Value::Object(entries), _) => entries.clone(),
            (Value::String(_), [(only, _)]) => Map::from_iter([(only.name.clone(), given.clone())]),
            (Value::Null, _) => Map::new(),
            _ => return Err("must be a map with each output by name, and `verdict`".to_owned()),
        };
        let verdict = entries.remove("verdict").map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        for (Output { name, .. }, _) in self.outputs.iter().filter(|(output, _)| output.fetched) {
            if entries.insert(name.clone(), json!([])).is_some() {
                return Err(format!("outputs.{name} is what the runner saw fetched, which a Decision cannot hold"));
            }
        }
        let (mut artifacts, mut contents) = (Vec::new(), BTreeMap::new());
        for (name, value) in entries {
            let declared = self.outputs.iter().find(|(output, _)| output.name == name);
            let kind = declared.map_or(OutputKind::Json, |(output, _)| output.kind);
            let bytes = match value {
                _ if !kind.is_value() => {
                    return Err(format!("outputs.{name} is a {kind}, which a Decision cannot hold"));
                }
                value if kind == OutputKind::Json => value.to_string().into_bytes(),
                Value::String(text) => text.into_bytes(),
                _ => return Err(format!("outputs.{name} is not a string")),
            };
            artifacts.push(Artifact { name: name.clone(), kind, digest: Digest::of(&bytes), size: bytes.len() as u64 });
            contents.insert(name, bytes);
        }
        let checked = self.check(input, verdict.as_deref(), &artifacts, &contents);
        checked.breach.clone().map_or(Ok((verdict, checked)), |breach| Err(breach.message))
    }

    fn stray_artifact(&self, artifacts: &[Artifact]) -> Option<String> {
        let stray = artifacts.iter().enumerate().find(|(index, artifact)| {
            let declared = self.outputs.iter().any(|(output, _)| output.name == artifact.name);
            !declared || artifacts[..*index].iter().any(|earlier| earlier.name == artifact.name)
        });
        stray.map(|(_, artifact)| format!("outputs.{} is not declared, or is given twice", clip(&artifact.name, 80)))
    }

    fn verdict_breach(&self, verdict: Option<&str>) -> Option<String> {
        let declared: Vec<&str> = self.verdicts.iter().map(|it| it.name.as_str()).collect();
        match (verdict, declared.join(", ").as_str()) {
            (None, "") => None,
            (Some(word), _) if declared.contains(&word) => None,
            (None, words) => Some(format!("verdict is missing; it must be one of {words}")),
            (Some(word), "") => Some(format!("verdict {:?} is not declared, nor is any other", clip(word, 80))),
            (Some(word), words) => Some(format!("verdict {:?} is not one of {words}", clip(word, 80))),
        }
    }
}

impl Check {
    fn run(&self, variables: &Value) -> Result<(), String> {
        match self.expr.eval(&Cell::new(0), |name, demand| demand.pick(&variables[name])) {
            Ok(Value::Bool(true)) => Ok(()),
            Ok(Value::Bool(false)) => Err(self.expr.failure(format_args!("not met: {}", self.statement)).message),
            Ok(other) => Err(self.expr.mismatch(&other, "a boolean").message),
            Err(failure) => Err(failure.message),
        }
    }
}

fn read(
    name: &str,
    output: &Output,
    schema: Option<&Schema>,
    artifact: &Artifact,
    bytes: Option<&Vec<u8>>,
) -> Result<Value, String> {
    if artifact.kind != output.kind {
        return Err(format!("{name} is {}, not {}", artifact.kind, output.kind));
    }
    if artifact.size > output.size_limit() {
        return Err(format!("{name} is {} bytes, past its maxBytes of {}", artifact.size, output.size_limit()));
    }
    if !output.kind.is_value() {
        return Ok(json!(artifact));
    }
    let bytes = bytes.ok_or_else(|| format!("{name} is missing"))?;
    let value = decode(output.kind, bytes).map_err(|cause| format!("{name} {cause}"))?;
    schema.map_or(Ok(()), |schema| schema.check(&value)).map_err(|violation| violation.of(name))?;
    Ok(value)
}

/// The value of an output's bytes.
pub(crate) fn decode(kind: OutputKind, bytes: &[u8]) -> Result<Value, String> {
    if kind != OutputKind::Json {
        return str::from_utf8(bytes).map(Value::from).map_err(|error| format!("is not UTF-8: {error}"));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let value = serde_json::from_slice(bytes).map_err(|error| match error.to_string() {
        cause if cause.starts_with("recursion limit") => too_deep(),
        cause => format!("is not JSON: {cause}"),
    })?;
    check_depth(&value).map(|()| value)
}

/// The failure that a verdict stands for, if it is one that fails.
pub fn verdict_failure(contract: &Contract, verdict: Option<&str>) -> Option<Failure> {
    let verdict = contract.verdicts.iter().find(|it| it.fails && Some(it.name.as_str()) == verdict)?;
    Some(Failure::new(verdict.class.unwrap_or(FailureClass::Logic), format!("the verdict is {}", verdict.name)))
}

fn breach(message: &str) -> Failure {
    Failure::new(FailureClass::Contract, message)
}
