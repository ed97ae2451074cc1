//! JSON Schemas from users.

use std::fmt::Write;

use jsonschema::{PatternOptions, ValidationError, Validator, paths::LocationSegment};
use remit_api::clip;
use serde_json::Value;

use crate::value::check_depth;

/// A schema that is ready to use. It fetches nothing, and its patterns never backtrack.
#[derive(Debug)]
pub struct Schema(Validator);

/// Where and how a value breaks a schema.
pub struct Violation {
    /// Such as `.cases[2]`; empty for the value itself.
    pub place: String,
    pub cause: String,
}

impl Schema {
    pub fn new(schema: &Value) -> Result<Self, String> {
        check_depth(schema)?;
        let options = jsonschema::options().offline().should_validate_formats(true);
        options.with_pattern_options(PatternOptions::regex()).build(schema).map(Self).map_err(|error| {
            let Violation { place, cause } = Violation::from(error);
            format!("is not a usable JSON Schema: {}: {cause}", place.strip_prefix('.').unwrap_or("at its top"))
        })
    }

    pub fn check(&self, value: &Value) -> Result<(), Violation> {
        self.0.validate(value).map_err(Violation::from)
    }
}

impl Violation {
    /// The violation in words, for a value called `name`.
    pub fn of(&self, name: &str) -> String {
        format!("{name}{}: {}", self.place, self.cause)
    }
}

impl From<ValidationError<'_>> for Violation {
    fn from(error: ValidationError<'_>) -> Self {
        let place = error.instance_path().segments().fold(String::new(), |mut place, segment| {
            let _ = match segment {
                LocationSegment::Property(key) => write!(place, ".{key}"),
                LocationSegment::Index(index) => write!(place, "[{index}]"),
            };
            place
        });
        // A long value would push the cause out of the message.
        let cause = error.masked_with(clip(&error.instance().to_string(), 80)).to_string();
        Self { place, cause }
    }
}

/// The schema of a workflow's input, with the defaults of its top-level properties.
#[derive(Debug)]
pub struct InputSchema {
    schema: Schema,
    defaults: Vec<(String, Value)>,
    required: Vec<String>,
}

impl InputSchema {
    pub fn new(schema: &Value) -> Result<Self, String> {
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let defaults = properties.filter_map(|(name, property)| Some((name.clone(), property.get("default")?.clone())));
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        Ok(Self {
            schema: Schema::new(schema)?,
            defaults: defaults.collect(),
            required: required.map(str::to_owned).collect(),
        })
    }

    /// The properties that an input must bring itself.
    pub fn required(&self) -> impl Iterator<Item = &String> {
        self.required.iter().filter(|name| self.defaults.iter().all(|(with_default, _)| with_default != *name))
    }

    /// Fills in the defaults, then checks.
    pub fn admit(&self, input: &mut Value) -> Result<(), Violation> {
        if let Value::Object(fields) = input {
            for (name, default) in &self.defaults {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
        self.schema.check(input)
    }
}
