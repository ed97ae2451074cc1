//! Copies as files, one definition to each, for git.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use remit_catalog::{Holdings, Id, Kind, Object, Spec};

use super::text::yaml;
use crate::{
    files::{create, replace},
    manifest::Manifests,
    ui,
};

pub struct Folder {
    pub root: PathBuf,
    /// Each definition's file, and what that held when it was read.
    files: BTreeMap<Id, (PathBuf, Vec<u8>)>,
}

impl Folder {
    pub fn read(root: &Path) -> Result<(Self, Holdings)> {
        let (mut folder, mut holdings) = (Self { root: root.to_owned(), files: BTreeMap::new() }, Holdings::default());
        if !root.exists() {
            return Ok((folder, holdings));
        }
        ensure!(root.is_dir(), "--dir: {} is not a folder", root.display());
        for (id, object, document) in Manifests::load(&[root.to_owned()])?.objects() {
            let path = document.file().with_context(|| format!("the file of {id} is gone"))?;
            folder.files.insert(id.clone(), (path.clone(), read(&path)?));
            holdings.0.insert(id, object);
        }
        Ok((folder, holdings))
    }

    pub fn store(&self, id: &Id, preset: &str, before: Option<&Object>, after: &Object) -> Result<()> {
        let fresh = yaml(&after.manifest(id.kind))?;
        let Some(((path, bytes), before)) = self.files.get(id).zip(before) else {
            let file = match id.kind {
                Kind::AgentRole => format!("roles/{}.yaml", id.name),
                Kind::Workflow if id.name == preset => "workflow.yaml".to_owned(),
                Kind::Workflow => format!("workflows/{}.yaml", id.name),
            };
            return create(&self.root.join(preset).join(file), fresh.as_bytes());
        };
        ensure!(read(path)? == *bytes, "{} has changed since it was read; try again", path.display());
        let text = String::from_utf8_lossy(bytes);
        let is_alone = serde_saphyr::from_str::<Object>(&text).is_ok_and(|it| it.metadata.name == after.metadata.name);
        ensure!(is_alone, "{} must hold this definition alone, in UTF-8", path.display());

        // The file's comments and layout are edits too.
        let bare = yaml(&before.manifest(id.kind))?;
        let kept = diffy::merge(&bare, &text, &fresh).ok().filter(|merged| holds(merged, id.kind, after));
        if kept.is_none() && text.lines().any(|line| line.contains('#') && !bare.contains(line.trim())) {
            let backup = path.with_added_extension("orig");
            create(&backup, bytes)?;
            ui::note(format_args!("warning: the comments in {id} no longer fit, and are in {}", backup.display()));
        }
        replace(path, kept.unwrap_or(fresh).as_bytes())
    }
}

fn holds(text: &str, kind: Kind, wanted: &Object) -> bool {
    serde_saphyr::from_str::<Object>(text).is_ok_and(|found| {
        found.metadata == wanted.metadata && Spec::read(kind, &found.spec).is_ok_and(|it| it.to_value() == wanted.spec)
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
