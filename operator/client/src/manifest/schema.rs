//! The API server's strict field validation: unknown fields and wrong types are refused, and nulls are dropped.

use remit_api::Duration;
use schemars::{JsonSchema, generate::SchemaSettings, schema_for};
use serde_json::{Map, Value};

/// A field, and what is wrong with it.
pub type Finding = (String, String);

/// Checks `value` against the schema of `T`. What only parsing can show is left to serde.
pub fn conform<T: JsonSchema>(value: &mut Value) -> Vec<Finding> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let mut findings = Vec::new();
    check(value, schema.as_value(), "", &mut findings);
    findings
}

fn check(value: &mut Value, schema: &Value, path: &str, findings: &mut Vec<Finding>) {
    let schema = without_null(schema);
    if let Some(cause) = wrong_type(value, schema) {
        return findings.push((path.to_owned(), cause));
    }
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                check(item, &schema["items"], &format!("{path}[{index}]"), findings);
            }
        }
        Value::Number(number) if number.as_f64() < schema["minimum"].as_f64() => {
            findings.push((path.to_owned(), format!("it must be at least {}", schema["minimum"])));
        }
        Value::Object(fields) => check_fields(fields, schema, path, findings),
        _ => {}
    }
}

fn check_fields(fields: &mut Map<String, Value>, schema: &Value, path: &str, findings: &mut Vec<Finding>) {
    let (known, others) = (schema["properties"].as_object(), schema.get("additionalProperties"));
    fields.retain(|name, value| {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        let field = known.and_then(|known| known.get(name));
        match (field.or(others.filter(|others| **others != false)), known) {
            (Some(schema), _) if value.is_null() => return field.is_none() && types(schema).is_empty(),
            (Some(schema), _) => check(value, schema, &path, findings),
            (None, Some(known)) => findings.push((path, unknown("field", name, known.keys().map(String::as_str)))),
            (None, None) => {}
        }
        true
    });
}

/// The schema of `T`, given that of `Option<T>`.
fn without_null(schema: &Value) -> &Value {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([inner, null]) if null["type"] == "null" => inner,
        _ => schema,
    }
}

/// The types that a schema allows; none if it allows any.
fn types(schema: &Value) -> Vec<&str> {
    match (&schema["type"], &schema["oneOf"]) {
        (Value::String(name), _) => vec![name],
        (Value::Array(names), _) => names.iter().filter_map(Value::as_str).collect(),
        (_, Value::Array(variants)) => variants.iter().flat_map(types).collect(),
        _ => Vec::new(),
    }
}

fn wrong_type(value: &Value, schema: &Value) -> Option<String> {
    let allowed = types(schema);
    let actual = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() || allowed.contains(&"number") => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let expected = *allowed.first().filter(|_| !allowed.contains(&actual))?;
    let advice = match (expected, value) {
        ("string", Value::Array(_) | Value::Object(_)) => "; if it is meant as text, quote it",
        ("string", _) if schema.get("pattern") == schema_for!(Duration).get("pattern") => "; give a unit, as in 30s",
        ("string", _) => "; quote it",
        ("integer" | "number" | "boolean", Value::String(text)) if is_literal(text) => "; remove the quotes",
        _ => "",
    };
    Some(format!("expected {}, but YAML reads this as {}{advice}", in_words(expected), in_words(actual)))
}

fn is_literal(text: &str) -> bool {
    text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()
}

fn in_words(json_type: &str) -> &str {
    match json_type {
        "boolean" => "true or false",
        "number" => "a number",
        "integer" => "a whole number",
        "string" => "a string",
        "array" => "a list",
        "object" => "a mapping",
        other => other,
    }
}

/// Says that `name` is not known, and offers the nearest name that is or else all of them.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(name, known.clone()) {
        Some(nearest) => format!("unknown {what}; did you mean `{nearest}`?"),
        None => format!("unknown {what}; expected one of {}", known.collect::<Vec<_>>().join(", ")),
    }
}

/// The one of `known` that `name` is likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = remit_api::clip(name, 80).to_lowercase();
    let distances = known.into_iter().map(|known| (strsim::damerau_levenshtein(&name, &known.to_lowercase()), known));
    distances.min().filter(|(distance, _)| *distance <= (name.len() / 3).max(1)).map(|(_, nearest)| nearest)
}
