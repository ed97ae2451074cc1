//! A team's copy of one definition, and what it remembers.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Conflict, Error, Id, Kind, Side, Spec, merge, opinions};

/// The label with the version of the catalog that a copy is of.
const VERSION_LABEL: &str = "remit.dev/catalog-version";
const PRESET_LABEL: &str = "remit.dev/preset";
/// [`FORMAT`], then JSON in base64, which a search and replace or a substitution of variables passes over.
const ORIGINAL: &str = "remit.dev/catalog-original";
const FORMAT: &str = "v1.";

/// A Workflow or an AgentRole as a cluster or a file has it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Object {
    /// Its metadata.
    pub metadata: ObjectMeta,
    /// Its spec, not yet read.
    #[serde(default)]
    pub spec: Value,
}

/// A definition as one version of the catalog has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    /// What it is.
    #[serde(flatten)]
    pub id: Id,
    /// The preset that it belongs to.
    pub preset: String,
    /// The catalog's version.
    pub version: String,
    /// Not a [`Spec`]: it may have fields that have since been renamed.
    pub spec: Value,
    /// In a preset's own Workflow, its other definitions. One that is listed and gone has been deleted on purpose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Id>,
}

/// A copy of an [`Original`], perhaps edited.
#[derive(Clone, Debug, PartialEq)]
pub struct Copied {
    /// What it was made from, or last upgraded to.
    pub original: Original,
    /// What it says now.
    pub spec: Spec,
}

/// A copy with the catalog's changes.
#[derive(Debug)]
pub struct Upgrade {
    /// The result.
    pub copy: Copied,
    /// Where both have changed the same thing.
    pub conflicts: Vec<Conflict>,
}

impl Object {
    /// What to send to a cluster, or to write to a file.
    pub fn manifest(&self, kind: Kind) -> Value {
        json!({"apiVersion": "remit.dev/v1alpha1", "kind": kind, "metadata": self.metadata, "spec": self.spec})
    }
}

impl Original {
    /// A copy without edits.
    pub fn copy(&self) -> Result<Copied, Error> {
        Copied::new(self.clone(), &self.spec)
    }

    fn decode(annotation: &str) -> Result<Self, Error> {
        let json = annotation.strip_prefix(FORMAT).and_then(|text| BASE64_STANDARD.decode(text).ok());
        let original = json.and_then(|json| serde_json::from_slice(&json).ok());
        original.ok_or_else(|| Error(format!("its annotation {ORIGINAL} is damaged, or needs a newer Remit")))
    }
}

impl Copied {
    /// `None` if the object is not the catalog's. Nor is a copy that has been saved under another name.
    pub fn read(kind: Kind, metadata: &ObjectMeta, spec: &Value) -> Result<Option<Self>, Error> {
        let Some(annotation) = metadata.annotations.as_ref().and_then(|it| it.get(ORIGINAL)) else { return Ok(None) };
        let original = Original::decode(annotation)?;
        let is_its_own = original.id.kind == kind && metadata.name.as_ref() == Some(&original.id.name);
        is_its_own.then(|| Self::new(original, spec)).transpose()
    }

    fn new(mut original: Original, spec: &Value) -> Result<Self, Error> {
        if let Ok(respelt) = Spec::read(original.id.kind, &original.spec) {
            original.spec = respelt.to_value();
        }
        let mut spec = Spec::read(original.id.kind, spec)?;
        opinions::attribute(&mut spec, &original.spec);
        Ok(Self { original, spec })
    }

    /// Whether it says anything but what its original does.
    pub fn is_edited(&self) -> bool {
        self.spec.to_value() != self.original.spec
    }

    /// Takes from `latest` all that the team has not touched.
    ///
    /// Unless a side is preferred, each conflict keeps the team's words and remembers the old original's, so that it
    /// comes up again. The copy then also keeps its version.
    pub fn upgrade(&self, latest: &Original, prefer: Option<Side>) -> Result<Upgrade, Error> {
        let (spec, conflicts) =
            merge(&self.original.spec, &self.spec.to_value(), &latest.spec, prefer.unwrap_or(Side::Mine));
        let mut original = latest.clone();
        for conflict in conflicts.iter().filter(|_| prefer.is_none()) {
            conflict.postpone(&self.original.spec, &mut original.spec);
            original.version.clone_from(&self.original.version);
        }
        Ok(Upgrade { copy: Self::new(original, &spec)?, conflicts })
    }

    /// The object that holds this copy. It keeps the rest of `metadata`, and so its `resourceVersion`.
    pub fn object(&self, mut metadata: ObjectMeta) -> Object {
        let Original { id, preset, version, .. } = &self.original;
        metadata.name = Some(id.name.clone());
        let labels = [(PRESET_LABEL, preset), (VERSION_LABEL, version)];
        metadata.labels.get_or_insert_default().extend(labels.map(|(key, value)| (key.to_owned(), value.clone())));
        let remembered = BASE64_STANDARD.encode(json!(self.original).to_string());
        metadata.annotations.get_or_insert_default().insert(ORIGINAL.to_owned(), format!("{FORMAT}{remembered}"));
        Object { metadata, spec: opinions::sealed(self.spec.clone()).to_value() }
    }
}
