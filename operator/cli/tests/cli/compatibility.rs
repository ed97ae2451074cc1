//! Manifests and chart values of each release still mean what they did.
//!
//! A fixture is never edited. A new field or keyword gets a new file, beside these.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use remit_api::{AccessRequest, AgentRole, Decision, RunnerBinding, Workflow, WorkflowRun};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const RESOURCES: &str = "tests/cli/fixtures/v1/resources";
const VALUES: &str = "tests/cli/fixtures/v1/values";

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn documents(folder: &str) -> Vec<Value> {
    let texts = fs::read_dir(path(folder)).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    texts.flat_map(|text| serde_saphyr::from_multiple::<Value>(&text).unwrap()).collect()
}

/// The fields and keywords that some schemas have, and those that documents have used.
///
/// A type that occurs in several places counts once, so a field goes by its own name and its siblings'.
#[derive(Default)]
struct Coverage {
    known: BTreeSet<String>,
    used: BTreeSet<String>,
}

impl Coverage {
    fn check(&mut self, schema: &Value, document: &Value) {
        let validator = jsonschema::validator_for(schema).unwrap();
        let errors: Vec<_> =
            validator.iter_errors(document).map(|it| format!("{}: {it}", it.instance_path())).collect();
        assert!(errors.is_empty(), "{errors:#?}");
        self.walk(schema, schema, &[document]);
    }

    fn walk(&mut self, root: &Value, schema: &Value, values: &[&Value]) {
        let schema = schema["$ref"].as_str().map_or(schema, |target| root.pointer(&target[1..]).unwrap());
        let keywords: Vec<_> = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        for keyword in &keywords {
            self.note(format!("{keyword} of {keywords:?}"), values.iter().any(|value| *value == keyword));
        }
        let entries = || values.iter().filter_map(|value| value.as_object()).flatten();
        if let Some(fields) = schema["properties"].as_object() {
            let names: Vec<_> = fields.keys().collect();
            for (name, _) in entries() {
                assert!(fields.contains_key(name), "the API server would drop {name}, which is not among {names:?}");
            }
            for (name, field) in fields {
                let given: Vec<_> = values.iter().filter_map(|value| value.get(name)).collect();
                self.note(format!("{name} of {names:?}"), !given.is_empty());
                self.walk(root, field, &given);
            }
        }
        if let Some(item) = schema.get("items") {
            self.walk(root, item, &values.iter().filter_map(|value| value.as_array()).flatten().collect::<Vec<_>>());
        }
        if let Some(entry) = schema.get("additionalProperties") {
            self.walk(root, entry, &entries().map(|(_, value)| value).collect::<Vec<_>>());
        }
    }

    fn note(&mut self, name: String, is_used: bool) {
        if is_used {
            self.used.insert(name.clone());
        }
        self.known.insert(name);
    }

    fn assert_whole(&self, at_least: usize) {
        let unused: Vec<_> = self.known.difference(&self.used).collect();
        assert!(unused.is_empty(), "no fixture has {unused:#?}");
        assert!(self.used.len() >= at_least, "there are only {}", self.used.len());
    }
}

#[test]
fn resources_are_read_and_written_back_without_loss() {
    fn again<K: Serialize + DeserializeOwned>(document: &Value) -> Value {
        json!(K::deserialize(document).unwrap())
    }
    for document in documents(RESOURCES) {
        let written = match document["kind"].as_str().unwrap() {
            "AgentRole" => again::<AgentRole>(&document),
            "Workflow" => again::<Workflow>(&document),
            "WorkflowRun" => again::<WorkflowRun>(&document),
            "RunnerBinding" => again::<RunnerBinding>(&document),
            "Decision" => again::<Decision>(&document),
            _ => again::<AccessRequest>(&document),
        };
        assert_eq!(written, document);
    }
}

#[test]
fn resources_fit_the_crds_and_use_every_field_and_keyword() {
    let (resources, mut coverage) = (documents(RESOURCES), Coverage::default());
    for crd in documents("../../crds") {
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let mut of_its_kind = resources.iter().filter(|it| it["kind"] == crd["spec"]["names"]["kind"]).peekable();
        assert!(of_its_kind.peek().is_some(), "no fixture is of {}", crd["metadata"]["name"]);
        for resource in of_its_kind {
            let mut body = resource.as_object().unwrap().clone();
            body.retain(|name, _| !["apiVersion", "kind", "metadata"].contains(&name.as_str()));
            coverage.check(schema, &body.into());
        }
    }
    coverage.assert_whole(600);
}

#[test]
fn resources_compile() {
    let sandbox = Sandbox::new();
    // An AccessRequest is never kept in a file.
    for (index, resource) in documents(RESOURCES).iter().filter(|it| it["kind"] != "AccessRequest").enumerate() {
        sandbox.write(&format!("all/{index}.json"), resource.to_string());
    }
    sandbox.remit("lint all").exits(0).says("Valid: ");
}

#[test]
fn values_fit_the_charts_schema_and_use_every_field() {
    let schema = serde_json::from_slice(&fs::read(path("../../charts/remit/values.schema.json")).unwrap()).unwrap();
    let mut coverage = Coverage::default();
    for values in documents(VALUES) {
        coverage.check(&schema, &values);
    }
    coverage.assert_whole(130);
}
