//! Any JSON Schema, reduced to what every provider's structured output accepts.
//!
//! That is little: typed scalars, enums, lists, and closed objects all of whose properties are required. So an optional
//! property becomes one that may be null, other constraints become a description, and what has no such form travels as
//! a string of JSON. The real schema is enforced afterwards, on the restored value.

use serde_json::{Map, Value, json};

/// OpenAI refuses more than ten levels, and a property that may be null may count twice.
const MAX_DEPTH: usize = 4;
/// Anthropic refuses more properties than this with a choice of types.
const MAX_OPTIONAL: usize = 16;
const SCALARS: [&str; 4] = ["string", "integer", "number", "boolean"];
/// Keywords that let in values of which `type`, `items` and `properties` say nothing.
const WIDENING: [&str; 7] = ["$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "prefixItems"];
const EXPRESSED: [&str; 8] =
    ["$schema", "type", "enum", "items", "properties", "required", "additionalProperties", "description"];

pub struct Shape {
    kind: Kind,
    description: String,
}

enum Kind {
    Scalar(Value),
    List(Box<Shape>),
    Record(Record),
    Encoded,
}

pub struct Record(pub Vec<Field>);

pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub required: bool,
}

pub struct Simplifier {
    optional_left: usize,
}

impl Simplifier {
    /// For schemas that will stand in one request beside so many other optional properties.
    pub fn beside(optional: usize) -> Self {
        Self { optional_left: MAX_OPTIONAL.saturating_sub(optional) }
    }

    pub fn simplify(&mut self, schema: &Value) -> Shape {
        let expressible = !schema.to_string().contains("\"$ref\"");
        // A reference means nothing apart from the whole schema that it is in.
        self.shape(schema, if expressible { 0 } else { MAX_DEPTH + 1 })
    }

    fn shape(&mut self, schema: &Value, depth: usize) -> Shape {
        let expressible = depth <= MAX_DEPTH && WIDENING.iter().all(|keyword| schema.get(keyword).is_none());
        let kind = if expressible { self.kind(schema, depth) } else { None };
        match kind.or_else(|| (schema["type"] == "string").then(|| Kind::Scalar(json!({"type": "string"})))) {
            Some(kind) => Shape { kind, description: describe(schema) },
            None => Shape {
                kind: Kind::Encoded,
                description: format!("A JSON value, written out as a string, that fits this schema: {schema}"),
            },
        }
    }

    fn kind(&mut self, schema: &Value, depth: usize) -> Option<Kind> {
        if let Some(choices) = schema["enum"].as_array().filter(|choices| choices.iter().all(Value::is_string)) {
            return Some(Kind::Scalar(json!({"type": "string", "enum": choices})));
        }
        let implied = schema.get("properties").map(|_| "object");
        match schema.get("type").map_or(implied, Value::as_str)? {
            "array" => Some(Kind::List(Box::new(self.shape(schema.get("items")?, depth + 1)))),
            "object" => self.record(schema, depth).map(Kind::Record),
            scalar => SCALARS.contains(&scalar).then(|| Kind::Scalar(json!({"type": scalar}))),
        }
    }

    fn record(&mut self, schema: &Value, depth: usize) -> Option<Record> {
        let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty())?;
        let required: Vec<_> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let closed = schema.get("additionalProperties").is_none_or(|more| *more == false);
        if !closed || required.iter().any(|name| !properties.contains_key(*name)) {
            return None;
        }
        self.optional_left = self.optional_left.checked_sub(properties.len().saturating_sub(required.len()))?;
        let fields = properties.iter().map(|(name, schema)| Field {
            name: name.clone(),
            shape: self.shape(schema, depth + 1),
            required: required.contains(&name.as_str()),
        });
        Some(Record(fields.collect()))
    }
}

/// The schema's own description, and the constraints that the provider is not asked to enforce.
fn describe(schema: &Value) -> String {
    let mut rest = schema.as_object().cloned().unwrap_or_default();
    rest.retain(|keyword, value| match (keyword.as_str(), value) {
        ("enum", Value::Array(choices)) => !choices.iter().all(Value::is_string),
        (keyword, _) => !EXPRESSED.contains(&keyword),
    });
    let constraints = (!rest.is_empty()).then(|| format!("It must also fit {}.", Value::from(rest)));
    let parts = [schema["description"].as_str(), constraints.as_deref()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl Shape {
    fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Scalar(schema) => schema.clone(),
            Kind::List(items) => json!({"type": "array", "items": items.schema()}),
            Kind::Record(record) => record.schema(),
            Kind::Encoded => json!({"type": "string"}),
        };
        if !self.description.is_empty() {
            schema["description"] = self.description.as_str().into();
        }
        schema
    }

    /// What does not have the shape is left as it is, for the real schema to judge.
    fn restore(&self, value: &mut Value) {
        match (&self.kind, &mut *value) {
            (Kind::List(shape), Value::Array(items)) => items.iter_mut().for_each(|item| shape.restore(item)),
            (Kind::Record(record), Value::Object(object)) => record.restore(object),
            (Kind::Encoded, Value::String(text)) => {
                if let Ok(decoded) = serde_json::from_str(text) {
                    *value = decoded;
                }
            }
            _ => {}
        }
    }
}

impl Record {
    pub fn schema(&self) -> Value {
        let property = |field: &Field| {
            let schema = field.shape.schema();
            (field.name.clone(), if field.required { schema } else { json!({"anyOf": [schema, {"type": "null"}]}) })
        };
        json!({
            "type": "object",
            "properties": self.0.iter().map(property).collect::<Map<_, _>>(),
            "required": self.0.iter().map(|field| &field.name).collect::<Vec<_>>(),
            "additionalProperties": false,
        })
    }

    /// Turns an answer to [`Self::schema`] into the value that the real schema describes.
    pub fn restore(&self, object: &mut Map<String, Value>) {
        for field in &self.0 {
            match object.get_mut(&field.name) {
                Some(Value::Null) if !field.required => drop(object.remove(&field.name)),
                Some(value) => field.shape.restore(value),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_strict_modes_accept_and_restores_the_rest() {
        let shape = Simplifier::beside(0).simplify(&json!({
            "required": ["score", "tags", "counts"],
            "properties": {
                "counts": {"additionalProperties": {"type": "integer"}},
                "note": {"enum": ["a", "b"]},
                "score": {"type": "number", "maximum": 1},
                "tags": {"type": "array", "items": {"type": "string"}},
            },
        }));
        let schema = shape.schema();
        assert_eq!(schema["required"], json!(["counts", "note", "score", "tags"]));
        assert_eq!(schema["additionalProperties"], false);
        let properties = &schema["properties"];
        assert_eq!(properties["counts"]["type"], "string");
        assert_eq!(properties["note"], json!({"anyOf": [{"type": "string", "enum": ["a", "b"]}, {"type": "null"}]}));
        assert_eq!(properties["score"], json!({"type": "number", "description": "It must also fit {\"maximum\":1}."}));

        let mut answer = json!({"counts": "{\"a\": 1}", "note": null, "score": 1, "tags": ["[]"]});
        shape.restore(&mut answer);
        assert_eq!(answer, json!({"counts": {"a": 1}, "score": 1, "tags": ["[]"]}));
    }

    #[test]
    fn encodes_what_has_no_strict_form() {
        let optional: Map<_, _> = (0..17).map(|n| (n.to_string(), json!({"type": "string"}))).collect();
        for schema in [
            json!({}),
            json!(true),
            json!({"type": "object"}),
            json!({"type": ["string", "null"]}),
            json!({"type": "array", "items": {"$ref": "#"}}),
            json!({"oneOf": [{"type": "string"}, {"type": "integer"}]}),
            json!({"type": "object", "properties": optional}),
        ] {
            assert!(matches!(Simplifier::beside(0).simplify(&schema).kind, Kind::Encoded), "{schema}");
        }
    }
}
