//! The presets, as text in the binary. None is parsed until it is asked for, and none is kept.

use remit_api::Digest;
use serde::Deserialize;

use crate::{Error, Id, Kind, Object, Original, Spec, opinions};

/// Every preset, by name.
pub static PRESETS: &[Preset] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));

pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A Workflow of the same name, with all that it names.
#[derive(Debug)]
pub struct Preset {
    /// Its folder in `presets/`.
    pub name: &'static str,
    /// Its manual, in Markdown.
    pub readme: &'static str,
    /// Its manifests, as they are written.
    pub files: &'static [&'static str],
}

#[derive(Deserialize)]
struct Manifest {
    kind: Kind,
    #[serde(flatten)]
    object: Object,
}

/// The release and a digest of every definition, as `0.1.0-3f2a91bc`. It cannot be forgotten when one changes.
pub fn version() -> String {
    let mut hasher = Digest::hasher();
    for file in PRESETS.iter().flat_map(|preset| preset.files) {
        hasher.update(file.as_bytes());
    }
    format!("{RELEASE}-{:.8}", hasher.finish().hex())
}

impl Preset {
    /// The preset of this name.
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
            Error(format!("there is no preset {name:?}: the catalog has {}", names.join(", ")))
        })
    }

    /// The first sentence of its manual.
    pub fn summary(&self) -> String {
        let paragraph = self.readme.lines().skip(1).skip_while(|it| it.is_empty()).take_while(|it| !it.is_empty());
        let paragraph = paragraph.collect::<Vec<_>>().join(" ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    /// Its own Workflow.
    pub fn root(&self) -> Id {
        Id { kind: Kind::Workflow, name: self.name.to_owned() }
    }

    /// Its definitions, in the order in which to write them. The root comes last, so with it a preset is whole.
    pub fn originals(&self) -> Result<Vec<Original>, Error> {
        let version = version();
        let originals = self.files.iter().map(|file| self.original(file, &version));
        let mut originals = originals.collect::<Result<Vec<_>, _>>()?;
        if let Some((root, rest)) = originals.split_last_mut() {
            root.members = rest.iter().map(|it| it.id.clone()).collect();
        }
        Ok(originals)
    }

    fn original(&self, file: &str, version: &str) -> Result<Original, Error> {
        let Manifest { kind, object } =
            serde_saphyr::from_str(file).map_err(|error| Error(format!("the preset {}: {error}", self.name)))?;
        let id = Id { kind, name: object.metadata.name.unwrap_or_default() };
        let mut spec = Spec::read(kind, &object.spec).map_err(|error| Error(format!("the catalog's {id}: {error}")))?;
        opinions::attribute(&mut spec, &object.spec);
        let (preset, version) = (self.name.to_owned(), version.to_owned());
        Ok(Original { id, preset, version, spec: spec.to_value(), members: Vec::new() })
    }
}
