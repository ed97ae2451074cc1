//! Definitions that are kept in files.

use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use anyhow::Context as _;
use remit_api::Digest;
use remit_catalog::{Holdings, Id, Object};
use remit_client::text::yaml;
use remit_ui::{Reason, Result, SOURCE};

use crate::{
    files::{create, replace},
    local::Home,
    manifest::{Document, Manifests, Problems},
};

pub struct Files {
    pub paths: Vec<PathBuf>,
    /// Where new definitions go.
    folder: PathBuf,
    writing: Mutex<()>,
}

impl Files {
    pub fn new(home: &Home, given: &[PathBuf]) -> anyhow::Result<Self> {
        let resolve = |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let mut paths = given.iter().map(resolve).collect::<anyhow::Result<Vec<_>>>()?;
        let folder =
            paths.iter().find(|path| path.is_dir()).cloned().unwrap_or_else(|| home.path().join("definitions"));
        if !paths.contains(&folder) {
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            paths.push(folder.clone());
        }
        Ok(Self { paths, folder, writing: Mutex::default() })
    }

    pub fn load(&self) -> Result<Manifests> {
        Manifests::load(&self.paths).map_err(|problems| refusal(&problems.into()))
    }

    /// Each has its own text as its source, and the digest of that as its version.
    pub fn holdings(&self) -> Result<Holdings> {
        let manifests = self.load()?;
        let objects = manifests.objects().map(|(id, mut object, document)| {
            let (text, metadata) = (own_text(document), &mut object.metadata);
            metadata.resource_version = Some(Digest::of(text.as_bytes()).hex());
            metadata.annotations.get_or_insert_default().insert(SOURCE.to_owned(), text.to_owned());
            (id, object)
        });
        Ok(Holdings(objects.collect()))
    }

    /// Gives the definition as it was stored, before any other save can change it.
    pub fn store(&self, id: &Id, object: &Object) -> Result<Object> {
        let _writing = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        self.rewrite(id, object)?;
        self.holdings()?.0.remove(id).ok_or_else(|| Reason::Conflict.because(format_args!("{id} has been deleted")))
    }

    /// Only that definition's part of its file changes.
    fn rewrite(&self, id: &Id, object: &Object) -> Result<()> {
        let (manifests, mut object) = (self.load()?, object.clone());
        let (document, version) = (manifests.document_of(id), object.metadata.resource_version.take());
        if document.map(|it| Digest::of(own_text(it).as_bytes()).hex()) != version {
            return Err(Reason::Conflict.because(format_args!("{id} has been changed since it was read")));
        }
        let source = object.metadata.annotations.as_mut().and_then(|it| it.remove(SOURCE));
        let text = source.map_or_else(|| yaml(&object.manifest(id.kind)), Ok)?;
        let text = format!("{}\n", text.strip_suffix('\n').unwrap_or(&text));
        let Some(document) = document else {
            let path = self.folder.join(format!("{}.yaml", id.to_string().replace('/', "-")));
            return Ok(create(&path, text.as_bytes())?);
        };
        let is_alone = Document::parse_one(own_text(document))
            .ok()
            .flatten()
            .is_some_and(|it| it.text_at("kind") == document.text_at("kind"));
        let path = document.file().filter(|path| is_alone && path.extension().is_none_or(|it| it != "json"));
        let path =
            path.ok_or_else(|| Reason::Invalid.because(format_args!("{id} is in a List or in JSON: edit its file")))?;
        let (whole, part) = document.extent();
        Ok(replace(&path, [&whole[..part.start], &text, &whole[part.end..]].concat().as_bytes())?)
    }
}

/// Problems are otherwise drawn for a terminal.
pub fn refusal(error: &anyhow::Error) -> remit_ui::ApiError {
    Reason::Invalid.because(error.downcast_ref().map_or_else(|| format!("{error:#}"), Problems::in_lines))
}

fn own_text(document: &Document) -> &str {
    let (whole, part) = document.extent();
    whole.get(part).unwrap_or_default()
}
