//! Definitions in one spelling, so that `60m` for `1h`, or an empty field that is written out, is no edit.

use std::fmt;

use remit_api::{AgentRoleSpec, WorkflowSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;

/// The kinds of resource in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// A role.
    AgentRole,
    /// A workflow.
    Workflow,
}

/// One definition in a namespace or a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id {
    /// Its kind.
    pub kind: Kind,
    /// Its name.
    pub name: String,
}

impl fmt::Display for Id {
    /// As kubectl takes it: `agentrole/builder`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::AgentRole => write!(f, "agentrole/{}", self.name),
            Kind::Workflow => write!(f, "workflow/{}", self.name),
        }
    }
}

/// What a definition says.
#[derive(Clone, Debug, PartialEq)]
pub enum Spec {
    /// Of an AgentRole.
    Role(Box<AgentRoleSpec>),
    /// Of a Workflow.
    Workflow(Box<WorkflowSpec>),
}

impl Spec {
    /// Refuses a field that this release does not know, since writing the spec back would drop it.
    pub fn read(kind: Kind, value: &Value) -> Result<Self, Error> {
        let spec = match kind {
            Kind::AgentRole => serde_path_to_error::deserialize(value).map(Self::Role),
            Kind::Workflow => serde_path_to_error::deserialize(value).map(Self::Workflow),
        };
        let spec = spec.map_err(|error| {
            let field = format!("spec.{}", error.path());
            Error(format!("{}: {}", field.trim_end_matches('.'), error.inner()))
        })?;
        match first_dropped(value, &spec.to_value()) {
            Some(field) => Err(Error(format!("spec{field}: this release does not know that field"))),
            None => Ok(spec),
        }
    }

    /// Its JSON, without empty fields.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Role(spec) => json!(spec),
            Self::Workflow(spec) => json!(spec),
        }
    }
}

fn first_dropped(written: &Value, kept: &Value) -> Option<String> {
    match written {
        Value::Object(fields) => {
            fields.iter().find_map(|(key, field)| Some(format!(".{key}{}", first_dropped(field, &kept[key])?)))
        }
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| Some(format!("[{at}]{}", first_dropped(item, &kept[at])?)))
        }
        Value::Null | Value::Bool(false) => None,
        _ => kept.is_null().then(String::new),
    }
}
