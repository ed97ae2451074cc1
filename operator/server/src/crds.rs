//! The CustomResourceDefinitions: generated from the types, and compared with those that a cluster has.

use std::{fs, path::Path};

use anyhow::{Context as _, Result, bail};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool, ValidationRule,
};
use kube::{Api, Client, CustomResourceExt as _, ResourceExt as _};
use remit_api::{AccessRequest, AgentRole, Decision, RunnerBinding, Workflow, WorkflowRun};

const HEADER: &str = "# Generated from operator/api by tests/generate.\n";

/// All of a run's spec but `suspend`, `cancel` and `input`. A rule cannot see a field that has no type, so the
/// chart's admission policy guards `input`.
const FIXED_IN_A_RUN: [&str; 8] =
    ["workflowRef", "roleRef", "envelope", "skip", "overrides", "retryOf", "commitStatus", "cause"];

pub fn write(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for crd in all() {
        let path = folder.join(format!("{}.yaml", crd.spec.names.plural));
        fs::write(&path, render(&crd)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Fails if the cluster's definitions are older than this release: the API server would drop what they lack.
pub async fn check_installed(client: Client) -> Result<()> {
    const ADVICE: &str = "apply this release's crds/ with kubectl apply --server-side --force-conflicts";
    let api = Api::<CustomResourceDefinition>::all(client);
    for mut wanted in all() {
        let name = wanted.name_any();
        let installed = api.get_opt(&name).await.with_context(|| format!("cannot read the CRD {name}"))?;
        let mut installed = installed.with_context(|| format!("the CRD {name} is not installed: {ADVICE}"))?;
        installed.spec.versions.retain(|it| wanted.spec.versions.iter().any(|version| version.name == it.name));
        if let Some(gap) = schema(&mut wanted).and_then(|wanted| first_gap(wanted, schema(&mut installed), "")) {
            bail!("the CRD {name} is out of date, and lacks {gap}: {ADVICE}");
        }
    }
    Ok(())
}

fn all() -> [CustomResourceDefinition; 6] {
    let mut run_rules = Vec::from(FIXED_IN_A_RUN.map(|field| {
        let same = format!(
            "has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field})"
        );
        rule(&same, &format!("{field} cannot be changed: create another run"))
    }));
    run_rules.push(rule(
        "!has(oldSelf.cancel) || !oldSelf.cancel || has(self.cancel) && self.cancel",
        "cancel cannot be undone",
    ));
    [
        finish(Workflow::crd(), Vec::new()),
        finish(AgentRole::crd(), Vec::new()),
        finish(WorkflowRun::crd(), run_rules),
        finish(Decision::crd(), vec![rule("self == oldSelf", "a Decision cannot be changed")]),
        finish(RunnerBinding::crd(), binding_rules()),
        finish(AccessRequest::crd(), Vec::new()),
    ]
}

fn binding_rules() -> Vec<ValidationRule> {
    vec![
        rule("!has(self.pool) || !has(self.pairing)", "a pool cannot be paired: give pool or pairing, not both"),
        rule("!has(self.pool) || !has(self.capacity)", "capacity is for a machine: a pool has pool.maxPods"),
        rule("has(self.pool) == has(oldSelf.pool)", "a machine cannot become a pool, or a pool a machine"),
        rule("!has(self.capacity) || self.capacity >= 1 && self.capacity <= 1000", "capacity must be from 1 to 1000"),
        rule(
            "!has(self.pool) || self.pool.maxPods >= 1 && self.pool.maxPods <= 1000",
            "pool.maxPods must be from 1 to 1000",
        ),
        rule(
            "!has(self.pool) || !has(self.pool.minIdle) || self.pool.minIdle <= self.pool.maxPods",
            "pool.minIdle must not exceed pool.maxPods",
        ),
    ]
}

fn render(crd: &CustomResourceDefinition) -> Result<String> {
    Ok(format!("{HEADER}{}", serde_saphyr::to_string(crd)?))
}

fn rule(rule: &str, message: &str) -> ValidationRule {
    ValidationRule { rule: rule.to_owned(), message: Some(message.to_owned()), ..ValidationRule::default() }
}

fn finish(mut crd: CustomResourceDefinition, spec_rules: Vec<ValidationRule>) -> CustomResourceDefinition {
    if let Some(root) = schema(&mut crd) {
        bound_integers(root);
        if let Some(spec) = property(root, "spec") {
            spec.x_kubernetes_validations = Some(spec_rules).filter(|rules| !rules.is_empty());
        }
        // Every other list is atomic: its order has a meaning, or it has one writer.
        if let Some(conditions) = property(root, "status").and_then(|status| property(status, "conditions")) {
            conditions.x_kubernetes_list_type = Some("map".to_owned());
            conditions.x_kubernetes_list_map_keys = Some(vec!["type".to_owned()]);
        }
    }
    crd
}

fn schema(crd: &mut CustomResourceDefinition) -> Option<&mut JSONSchemaProps> {
    crd.spec.versions.first_mut()?.schema.as_mut()?.open_api_v3_schema.as_mut()
}

fn property<'a>(schema: &'a mut JSONSchemaProps, name: &str) -> Option<&'a mut JSONSchemaProps> {
    schema.properties.as_mut()?.get_mut(name)
}

/// The schemas directly inside this one, each with the step that leads to it.
fn children(schema: &mut JSONSchemaProps) -> Vec<(String, &mut JSONSchemaProps)> {
    let fields = schema.properties.iter_mut().flatten();
    let mut children: Vec<_> = fields.map(|(name, field)| (format!(".{name}"), field)).collect();
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &mut schema.items {
        children.push(("[]".to_owned(), item));
    }
    if let Some(JSONSchemaPropsOrBool::Schema(value)) = &mut schema.additional_properties {
        children.push((".*".to_owned(), value));
    }
    children
}

/// Kubernetes knows no unsigned formats, and would store a number that the type cannot hold.
fn bound_integers(schema: &mut JSONSchemaProps) {
    if schema.format.as_deref() == Some("uint32") {
        schema.maximum = Some(u32::MAX.into());
    }
    if schema.format.as_ref().is_some_and(|format| format.starts_with("uint")) {
        schema.format = Some("int64".to_owned());
    }
    for (_, child) in children(schema) {
        bound_integers(child);
    }
}

/// The first field or keyword of `wanted` that `installed` does not have.
fn first_gap(wanted: &mut JSONSchemaProps, installed: Option<&mut JSONSchemaProps>, path: &str) -> Option<String> {
    let Some(installed) = installed else {
        return Some(if path.is_empty() { "this version" } else { path }.to_owned());
    };
    if let Some(known) = &installed.enum_
        && let Some(word) = wanted.enum_.iter().flatten().find(|word| word.0.is_string() && !known.contains(word))
    {
        return Some(format!("{} in {path}", word.0));
    }
    let mut installed: std::collections::BTreeMap<_, _> = children(installed).into_iter().collect();
    children(wanted)
        .into_iter()
        .find_map(|(step, child)| first_gap(child, installed.remove(&step), &format!("{path}{step}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field<'a>(crd: &'a mut CustomResourceDefinition, path: &[&str]) -> &'a mut JSONSchemaProps {
        path.iter().fold(schema(crd).unwrap(), |schema, name| property(schema, name).unwrap())
    }

    #[test]
    fn each_is_small_enough_for_a_client_side_apply() {
        for crd in all() {
            let size = render(&crd).unwrap().len();
            assert!(size < 200_000, "{} has {size} bytes", crd.name_any());
        }
    }

    #[test]
    fn each_field_is_described_and_none_is_a_float() {
        fn check(schema: &mut JSONSchemaProps, path: &str) {
            assert_ne!(schema.type_.as_deref(), Some("number"), "{path}");
            for (step, child) in children(schema) {
                assert!(child.description.is_some() || ["[]", ".*"].contains(&step.as_str()), "{path}{step}");
                check(child, &format!("{path}{step}"));
            }
        }
        for mut crd in all() {
            let name = crd.name_any();
            check(schema(&mut crd).unwrap(), &name);
        }
    }

    #[test]
    fn each_field_of_a_run_is_known_to_be_fixed_or_not() {
        let mut run = WorkflowRun::crd();
        let fields = field(&mut run, &["spec"]).properties.iter().flatten().map(|(name, _)| name.as_str());
        assert_eq!(
            fields.filter(|name| !FIXED_IN_A_RUN.contains(name)).collect::<Vec<_>>(),
            ["cancel", "input", "suspend"]
        );
    }

    #[test]
    fn names_what_an_older_definition_lacks_and_accepts_a_newer_one() {
        let gap = |wanted: &CustomResourceDefinition, installed: &CustomResourceDefinition| {
            first_gap(schema(&mut wanted.clone()).unwrap(), schema(&mut installed.clone()), "")
        };
        let (new, mut old) = (WorkflowRun::crd(), WorkflowRun::crd());
        field(&mut old, &["status", "phase"]).enum_.as_mut().unwrap().retain(|word| word.0 != "Skipped");
        assert_eq!(gap(&new, &old).unwrap(), "\"Skipped\" in .status.phase");
        field(&mut old, &["status"]).properties.as_mut().unwrap().remove("journal");
        assert_eq!(gap(&new, &old).unwrap(), ".status.journal");
        assert_eq!(gap(&old, &new), None);
    }
}
