//! JSON Schemas for editors, made from the types that read the files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use remit_api::{AgentRoleSpec, DecisionSpec, RunnerBindingSpec, WorkflowRunSpec, WorkflowSpec};
use remit_client::testing::format::{AttemptSpec, ExpectSpec, TestSpec};
use remit_runner::daemon::policy_schema;
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

use super::eval::format::EvalSpec;
use crate::{Exit, ui};

/// The newest draft that editors' YAML support knows in full.
const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
const API_VERSION: &str = "remit.dev/v1alpha1";

#[derive(clap::Args)]
pub struct Schemas {
    /// Where to write one for each kind, remit.json for any kind, and runner-policy.json for a paired machine
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Schemas {
    pub fn execute(self) -> Result<Exit> {
        let kinds = [
            of_kind::<WorkflowSpec>("Workflow", generator()),
            of_kind::<AgentRoleSpec>("AgentRole", generator()),
            of_kind::<WorkflowRunSpec>("WorkflowRun", generator()),
            of_kind::<DecisionSpec>("Decision", generator()),
            of_kind::<RunnerBindingSpec>("RunnerBinding", generator()),
            of_tests(),
            of_kind::<EvalSpec>("WorkflowEval", generator()),
        ];
        let others = [
            ("remit", of_any(&kinds.each_ref().map(|(kind, _)| *kind))),
            ("runner-policy", policy_schema(generator()).to_value()),
        ];
        for (kind, _) in kinds.iter().chain(&others) {
            let path = self.folder.join(file_name(kind));
            let is_free = !path.exists() || is_schema(&path);
            ensure!(is_free, "{} is no schema, so nothing is written; name another folder", path.display());
        }
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot create {}", self.folder.display()))?;
        for (kind, mut schema) in kinds.into_iter().chain(others) {
            let path = self.folder.join(file_name(kind));
            schema.sort_all_objects();
            fs::write(&path, format!("{schema:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
        }
        ui::note(format_args!("Point your editor at {}", self.folder.join(file_name("remit")).display()));
        Ok(Exit::Success)
    }
}

fn file_name(kind: &str) -> String {
    format!("{}.json", kind.to_lowercase())
}

/// A manifest may well be called `workflow.json` too.
fn is_schema(path: &Path) -> bool {
    let held = fs::read(path).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    held.is_some_and(|it| it["$schema"] == DRAFT)
}

/// It refuses unknown fields, as `lint` does.
fn generator() -> SchemaGenerator {
    let close = |schema: &mut Schema| {
        if schema.get("properties").is_some() && schema.get("additionalProperties").is_none() {
            schema.insert("additionalProperties".to_owned(), false.into());
        }
    };
    SchemaSettings::draft07().with_transform(RecursiveTransform(close)).into_generator()
}

fn of_kind<T: JsonSchema>(kind: &str, mut generator: SchemaGenerator) -> (&str, Value) {
    let (text, texts) =
        (json!({"type": "string"}), json!({"type": "object", "additionalProperties": {"type": "string"}}));
    let metadata =
        json!({"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts});
    let spec = generator.subschema_for::<T>();
    let schema = json!({
        "$schema": DRAFT,
        "title": kind,
        "type": "object",
        "required": ["apiVersion", "kind", "spec"],
        "additionalProperties": false,
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"const": kind},
            "metadata": {"type": "object", "properties": metadata},
            "spec": spec,
            "status": {},
        },
        "definitions": generator.take_definitions(true),
    });
    (kind, schema)
}

/// A case's `results` and `expect` are decoded in a second step, so their types say nothing of them.
fn of_tests() -> (&'static str, Value) {
    let mut generator = generator();
    let (attempt, expect) = (generator.subschema_for::<AttemptSpec>(), generator.subschema_for::<ExpectSpec>());
    let (kind, mut schema) = of_kind::<TestSpec>("WorkflowTest", generator);
    let case = &mut schema["definitions"]["CaseSpec"]["properties"];
    case["results"] = json!({
        "description": "By node: one result for all of its attempts, or a list with one for each.",
        "type": "object",
        "additionalProperties": {"anyOf": [attempt, {"type": "array", "items": attempt}]},
    });
    case["expect"] = json!(expect);
    (kind, schema)
}

/// Chooses by `kind`, and lets other tools' resources be.
fn of_any(kinds: &[&str]) -> Value {
    let has = |field: &str, value: &str| json!({"required": [field], "properties": {field: {"const": value}}});
    let choices = kinds.iter().map(|kind| json!({"if": has("kind", kind), "then": {"$ref": file_name(kind)}}));
    json!({
        "$schema": DRAFT,
        "title": "Remit",
        "properties": {"apiVersion": {"examples": [API_VERSION]}},
        "if": has("apiVersion", API_VERSION),
        "then": {"required": ["kind"], "properties": {"kind": {"enum": kinds}}, "allOf": choices.collect::<Vec<_>>()},
    })
}
