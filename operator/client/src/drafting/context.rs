//! What the supervisor is told besides the goal.

use std::collections::BTreeMap;

use anyhow::Result;
use remit_api::{AgentRoleSpec, Worker, WorkflowSpec, clip};
use remit_catalog::{Copied, Holdings, PRESETS};
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{PRESET, tailorable};
use crate::{
    testing::format::{AttemptSpec, ExpectSpec, TestSpec},
    text::one_line,
};

const MAX_EXISTING: usize = 200;
const MAX_SUMMARY_BYTES: usize = 200;

pub fn of(holdings: &Holdings, worker: &Worker, has_goal: bool, has_repository: bool) -> Result<Value> {
    let mut context = json!({"worker": shown(worker)});
    if has_goal {
        let presets = PRESETS.iter().filter(|preset| preset.name != PRESET);
        context["presets"] = presets.map(|preset| (preset.name, preset.readme)).collect();
        context["existing"] = existing(holdings).into();
        context["fields"] = json!(fields());
    }
    if has_repository {
        context["roles"] = tailorable(holdings)?.iter().map(role).collect();
    }
    Ok(context)
}

/// A variable's value may be a secret, however unwisely.
pub fn shown(worker: &Worker) -> Value {
    json!(Worker { env: Vec::new(), ..worker.clone() })
}

/// Enough of each definition to use it or to avoid its name, and none of its commands or addresses.
fn existing(holdings: &Holdings) -> Vec<String> {
    let line = |(id, object): (_, &remit_catalog::Object)| {
        let names = |field: &str| {
            let items = object.spec[field].as_array().into_iter().flatten();
            items.filter_map(|item| item["name"].as_str()).collect::<Vec<_>>().join(", ")
        };
        let Some(summary) = object.spec["summary"].as_str() else { return format!("{id}") };
        let [inputs, outputs, verdicts] = ["inputs", "outputs", "verdicts"].map(names);
        let summary = clip(summary, MAX_SUMMARY_BYTES);
        format!("{id}: {summary} Inputs: {inputs}. Outputs: {outputs}. Verdicts: {verdicts}.")
    };
    holdings.0.iter().take(MAX_EXISTING).map(line).collect()
}

fn role(copy: &Copied) -> Value {
    let opinions: BTreeMap<_, _> = copy.opinions().iter().map(|it| (&it.name, &it.guidance)).collect();
    let summary = copy.spec.to_value()["summary"].take();
    json!({"name": copy.original.id.name, "preset": copy.original.preset, "summary": summary, "opinions": opinions})
}

/// A line for each type of the language. It comes from the types themselves, so it is always this release's.
fn fields() -> BTreeMap<String, String> {
    let mut schemas = SchemaSettings::default().into_generator();
    schemas.subschema_for::<WorkflowSpec>();
    schemas.subschema_for::<AgentRoleSpec>();
    schemas.subschema_for::<TestSpec>();
    schemas.subschema_for::<AttemptSpec>();
    schemas.subschema_for::<ExpectSpec>();
    let describe = |schema: &Value| {
        let Some(properties) = schema["properties"].as_object() else { return type_of(schema) };
        let field = |(name, field): (&String, &Value)| {
            one_line(&format!("`{name}` ({}) {}", type_of(field), field["description"].as_str().unwrap_or_default()))
        };
        properties.iter().map(field).collect::<Vec<_>>().join(" ")
    };
    schemas.definitions().iter().map(|(name, schema)| (name.clone(), describe(schema))).collect()
}

fn type_of(schema: &Value) -> String {
    let alternatives = ["anyOf", "oneOf", "enum"].into_iter().find_map(|key| schema[key].as_array());
    let word = [schema, &schema["const"], &schema["$ref"]].into_iter().find_map(Value::as_str);
    if let Some(alternatives) = alternatives {
        alternatives.iter().map(type_of).filter(|it| it != "null").collect::<Vec<_>>().join("|")
    } else if let Some(word) = word {
        word.trim_start_matches("#/$defs/").to_owned()
    } else if let Some(item) = schema.get("items") {
        format!("[{}]", type_of(item))
    } else {
        schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any").to_owned()
    }
}
