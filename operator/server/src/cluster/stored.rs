//! Objects as the API server holds them, which may not be what their types allow.

use std::{borrow::Cow, fmt, marker::PhantomData};

use kube::{
    Resource, ResourceExt as _,
    api::{DynamicObject, ObjectMeta},
};
use remit_api::{Phase, WorkflowRun};
use remit_driver::{HostError, RunKey};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

/// A `K` whose spec and status are not read yet, so that a malformed one cannot fail a list or a watch.
#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Stored<K> {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: Value,
    #[serde(default)]
    pub status: Value,
    #[serde(skip)]
    kind: PhantomData<fn() -> K>,
}

/// Names the object, the field and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl From<Malformed> for HostError {
    fn from(Malformed(message): Malformed) -> Self {
        Self::Malformed(message)
    }
}

impl<K: Resource<DynamicType = ()>> Stored<K> {
    pub fn spec<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        self.parse("spec", &self.spec)
    }

    pub fn status<T: DeserializeOwned>(&self) -> Result<Option<T>, Malformed> {
        self.parse("status", &self.status)
    }

    fn parse<T: DeserializeOwned>(&self, part: &str, value: &Value) -> Result<T, Malformed> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let field = format!("{part}.{}", error.path());
            Malformed(format!("{self:?}: {}: {}", field.trim_end_matches('.'), error.inner()))
        })
    }
}

impl Stored<WorkflowRun> {
    pub fn key(&self) -> RunKey {
        RunKey { namespace: self.namespace().unwrap_or_default(), name: self.name_any() }
    }

    pub fn phase(&self) -> Phase {
        Phase::deserialize(&self.status["phase"]).unwrap_or_default()
    }
}

impl<K> Clone for Stored<K> {
    fn clone(&self) -> Self {
        Self {
            metadata: self.metadata.clone(),
            spec: self.spec.clone(),
            status: self.status.clone(),
            kind: PhantomData,
        }
    }
}

impl<K> From<DynamicObject> for Stored<K> {
    fn from(DynamicObject { metadata, mut data, .. }: DynamicObject) -> Self {
        let mut take = |part| data.get_mut(part).map(Value::take).unwrap_or_default();
        Self { metadata, spec: take("spec"), status: take("status"), kind: PhantomData }
    }
}

/// Only what it is, as in `Workflow triage`: a spec may hold what does not belong in a log.
impl<K: Resource<DynamicType = ()>> fmt::Debug for Stored<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", K::kind(&()), self.name_any())
    }
}

impl<K: Resource<DynamicType = ()>> Resource for Stored<K> {
    type DynamicType = ();
    type Scope = K::Scope;

    fn kind(dynamic: &()) -> Cow<'_, str> {
        K::kind(dynamic)
    }

    fn group(dynamic: &()) -> Cow<'_, str> {
        K::group(dynamic)
    }

    fn version(dynamic: &()) -> Cow<'_, str> {
        K::version(dynamic)
    }

    fn plural(dynamic: &()) -> Cow<'_, str> {
        K::plural(dynamic)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

#[cfg(test)]
mod tests {
    use remit_api::{Workflow, WorkflowSpec};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_malformed_object_loads_and_then_names_its_field() {
        let json = json!({"metadata": {"name": "slow"}, "spec": {"nodes": [{"name": "a", "timeout": "99999d"}]}});
        let stored: Stored<Workflow> = serde_json::from_value(json).unwrap();
        let message = stored.spec::<WorkflowSpec>().unwrap_err().to_string();
        assert!(message.starts_with("Workflow slow: spec.nodes[0].timeout: \"99999d\" is not"), "{message}");
    }
}
