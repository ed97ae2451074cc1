//! A Workflow or an AgentRole as text to edit, and the way back. Nothing here does I/O.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use macro_rules_attribute::apply;
use remit_api::Digest;
use remit_catalog::{Copied, Id, Kind, Object, Original, Preset, Spec};
use remit_client::{
    manifest::{Document, Problem, Problems},
    text::{in_order, yaml},
};
use serde_json::Value;

use crate::Result;

/// The annotation with the text that a definition was last saved as, which alone has its comments.
pub const SOURCE: &str = "remit.dev/source";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Annotations that repeat the object, and are not for people to edit.
const HIDDEN: [&str; 3] = [SOURCE, "remit.dev/catalog-original", LAST_APPLIED];

/// A Workflow or an AgentRole, ready to edit.
#[apply(view)]
pub struct Definition {
    /// Its `metadata.name`.
    name: String,
    /// The whole manifest. It has the comments of the last save, unless the object has been changed since.
    yaml: String,
    /// Its spec. Each opinion has its true origin.
    spec: Value,
    /// What a save must name. A change of status does not change it.
    version: Digest,
    /// The tool that manages it.
    owner: Option<Owner>,
    /// Set for a copy of the catalog's.
    catalog: Option<CatalogCopy>,
}

/// A tool that will undo changes which are not made in its source.
#[apply(view)]
pub struct Owner {
    /// `Argo CD`, `Flux` or `Helm`.
    tool: &'static str,
    /// Its application, kustomization or release.
    name: Option<String>,
}

/// How a copy stands to the catalog.
#[apply(view)]
pub struct CatalogCopy {
    /// The preset that it came with.
    preset: String,
    /// The version of the catalog that it is a copy of.
    version: String,
    /// The spec as that version has it.
    original: Value,
    /// Whether it differs from the original.
    edited: bool,
    /// This release's catalog says something else than the original.
    outdated: bool,
}

impl Definition {
    pub fn of(id: &Id, object: &Object) -> Result<Self> {
        let copy = Copied::read(id.kind, &object.metadata, &object.spec).ok().flatten();
        Ok(Self {
            name: id.name.clone(),
            yaml: text(id, object)?,
            spec: copy.as_ref().map_or_else(|| object.spec.clone(), |copy| copy.spec.to_value()),
            version: version(object),
            owner: owner(&object.metadata),
            catalog: copy.map(compare),
        })
    }
}

fn compare(copy: Copied) -> CatalogCopy {
    let (edited, Original { id, preset, version, spec, .. }) = (copy.is_edited(), copy.original);
    let latest = Preset::named(&preset).and_then(Preset::originals).unwrap_or_default();
    let outdated = latest.iter().any(|it| it.id == id && it.spec != spec);
    CatalogCopy { preset, version, original: spec, edited, outdated }
}

/// What a person may edit of an object.
fn visible(id: &Id, Object { metadata, spec }: &Object) -> Object {
    let mut annotations = metadata.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| !HIDDEN.contains(&key.as_str()));
    let if_any = |map: BTreeMap<String, String>| Some(map).filter(|map| !map.is_empty());
    let (labels, annotations) = (metadata.labels.clone().and_then(if_any), if_any(annotations));
    let metadata = ObjectMeta { name: metadata.name.clone(), labels, annotations, ..ObjectMeta::default() };
    Object { metadata, spec: in_order(id.kind, spec) }
}

fn text(id: &Id, object: &Object) -> Result<String> {
    let shown = visible(id, object);
    let source = object.metadata.annotations.as_ref().and_then(|it| it.get(SOURCE));
    let is_current = |source: &&String| Draft::read(source).is_ok_and(|it| visible(&it.id, &it.object()) == shown);
    Ok(source.filter(is_current).cloned().map_or_else(|| yaml(&shown.manifest(id.kind)), Ok)?)
}

pub fn version(Object { metadata, spec }: &Object) -> Digest {
    Digest::of_json(&(&metadata.uid, &metadata.labels, &metadata.annotations, spec))
}

pub fn owner(metadata: &ObjectMeta) -> Option<Owner> {
    let find = |map: &Option<BTreeMap<String, String>>, key: &str| map.as_ref()?.get(key).cloned();
    let (label, annotation) = (|key| find(&metadata.labels, key), |key| find(&metadata.annotations, key));
    let tracked = annotation("argocd.argoproj.io/tracking-id").and_then(|id| Some(id.split(':').next()?.to_owned()));
    // By default Argo CD 2 marks its objects only with a label that other tools use too.
    let mut managers = metadata.managed_fields.iter().flatten().filter_map(|entry| entry.manager.as_deref());
    let by_argo = managers.any(|it| it.starts_with("argocd-")).then(|| label("app.kubernetes.io/instance"));
    let marks = [
        ("Argo CD", tracked.or_else(|| label("argocd.argoproj.io/instance")).map(Some).or(by_argo)),
        ("Flux", label("kustomize.toolkit.fluxcd.io/name").or_else(|| label("helm.toolkit.fluxcd.io/name")).map(Some)),
        ("Helm", annotation("meta.helm.sh/release-name").map(Some)),
    ];
    marks.into_iter().find_map(|(tool, name)| Some(Owner { tool, name: name? }))
}

/// A text that holds one well-formed definition.
pub struct Draft {
    pub id: Id,
    metadata: ObjectMeta,
    pub spec: Spec,
}

impl Draft {
    pub fn parse(text: &str) -> Result<Document, Problems> {
        Document::parse_one(text)?.ok_or_else(|| Problem::new("write a Workflow or an AgentRole here").into())
    }

    pub fn read(text: &str) -> Result<Self, Problems> {
        Self::decode(&Self::parse(text)?)
    }

    pub fn decode(document: &Document) -> Result<Self, Problems> {
        let (kind, (metadata, spec)) = match document.known_kind()? {
            Some("Workflow") => (Kind::Workflow, document.resource().map(|(it, spec)| (it, Spec::Workflow(spec)))?),
            Some("AgentRole") => (Kind::AgentRole, document.resource().map(|(it, spec)| (it, Spec::Role(spec)))?),
            _ => return Err(document.problem("kind", "expected a Workflow or an AgentRole").into()),
        };
        let name = metadata.name.clone().ok_or_else(|| document.problem("metadata.name", "a name is required"))?;
        remit_engine::check_object_name(&name).map_err(|cause| document.problem("metadata.name", &cause))?;
        Ok(Self { id: Id { kind, name }, metadata, spec })
    }

    fn object(&self) -> Object {
        Object { metadata: self.metadata.clone(), spec: self.spec.to_value() }
    }

    /// What to store in place of `current`. All that the text does not show is kept.
    pub fn over(&self, current: Option<&Object>, text: &str) -> Object {
        let mut metadata = current.map(|it| it.metadata.clone()).unwrap_or_default();
        metadata.name.clone_from(&self.metadata.name);
        metadata.labels.clone_from(&self.metadata.labels);
        let annotations = metadata.annotations.get_or_insert_default();
        annotations.retain(|key, _| HIDDEN.contains(&key.as_str()));
        annotations.extend(self.metadata.annotations.clone().unwrap_or_default());
        annotations.insert(SOURCE.to_owned(), text.to_owned());
        Object { metadata, spec: self.spec.to_value() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_the_tool_that_owns_an_object() {
        let instance = json!({"app.kubernetes.io/instance": "shop"});
        let helm = json!({"meta.helm.sh/release-name": "chart"});
        let cases = [
            (json!({"annotations": {"argocd.argoproj.io/tracking-id": "shop:remit.dev/Workflow:a/b"}}), "Argo CD shop"),
            (json!({"labels": instance, "managedFields": [{"manager": "argocd-controller"}]}), "Argo CD shop"),
            (json!({"labels": {"helm.toolkit.fluxcd.io/name": "apps"}, "annotations": helm}), "Flux apps"),
            (json!({"annotations": helm}), "Helm chart"),
            (json!({"labels": instance}), ""),
        ];
        for (metadata, expected) in cases {
            let found = owner(&serde_json::from_value(metadata).unwrap());
            assert_eq!(found.map(|it| format!("{} {}", it.tool, it.name.unwrap())).unwrap_or_default(), expected);
        }
    }

    #[test]
    fn comments_come_back_only_while_the_object_says_what_they_were_saved_with() {
        let source =
            "# Why\napiVersion: remit.dev/v1alpha1\nkind: AgentRole\nmetadata: {name: a}\nspec: {summary: One}\n";
        let draft = Draft::read(source).unwrap();
        let mut object = draft.over(None, source);
        assert_eq!(text(&draft.id, &object).unwrap(), source);

        object.spec["summary"] = "Two".into();
        let shown = text(&draft.id, &object).unwrap();
        assert!(shown.contains("summary: Two") && !shown.contains("Why"), "{shown}");
    }
}
