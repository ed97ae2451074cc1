//! Where a team keeps its copies: a namespace, or a folder.

use std::{
    io::{self, Write as _},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use remit_catalog::{Copied, Entry, Holdings, Id, Object};

use super::{folder::Folder, text};
use crate::{
    cluster::{Cluster, ClusterArgs},
    ui::{self, prompt},
};

#[derive(clap::Args)]
pub struct TargetArgs {
    /// Work on the manifests in this folder, with no cluster
    #[arg(long, value_name = "DIR", conflicts_with_all = ["namespace", "context", "kubeconfig"])]
    dir: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub struct Target {
    place: Place,
    /// As they were when it was opened. A write fails if its object has changed since.
    pub holdings: Holdings,
}

enum Place {
    Namespace(Box<Cluster>),
    Folder(Folder),
}

impl TargetArgs {
    pub async fn open(&self) -> Result<Target> {
        match &self.dir {
            Some(dir) => Target::folder(dir),
            None => Target::namespace(&self.cluster).await,
        }
    }
}

impl Target {
    pub fn folder(dir: &Path) -> Result<Self> {
        let (folder, holdings) = Folder::read(dir)?;
        Ok(Self { place: Place::Folder(folder), holdings })
    }

    pub async fn namespace(cluster: &ClusterArgs) -> Result<Self> {
        let cluster = cluster.connect().await?;
        Ok(Self { holdings: cluster.holdings().await?, place: Place::Namespace(cluster.into()) })
    }

    /// The definitions that answer to these names or, given none, those of each preset that is installed.
    pub fn select(&self, names: &[String]) -> Result<Vec<Entry>> {
        let mut entries = self.holdings.survey()?;
        if let Some(name) = names.iter().find(|name| !entries.iter().any(|entry| entry.answers_to(name))) {
            bail!("the catalog has no preset, workflow or role named {name:?}");
        }
        let copies = entries.iter().filter(|entry| self.holdings.has_copy(&entry.id));
        let installed: Vec<_> = copies.map(|entry| entry.preset.clone()).collect();
        let advice = self.suggest("install");
        ensure!(!(names.is_empty() && installed.is_empty()), "the catalog is not installed here; run `{advice}`");
        entries.retain(|entry| match names {
            [] => installed.contains(&entry.preset),
            _ => names.iter().any(|name| entry.answers_to(name)),
        });
        Ok(entries)
    }

    /// Fails if these writes would keep a definition from running.
    pub fn check(&self, writes: &[Copied]) -> Result<()> {
        let faults: Vec<_> = self.holdings.broken_by(writes).iter().map(ToString::to_string).collect();
        ensure!(faults.is_empty(), "the result would not be valid:\n  {}", faults.join("\n  "));
        Ok(())
    }

    /// Checks them all, then writes each in order and says that it was `done`.
    pub async fn write(&self, writes: &[Copied], done: &str) -> Result<()> {
        self.check(writes)?;
        for copy in writes {
            let id = &copy.original.id;
            let object = copy.object(self.holdings.0.get(id).map(|it| it.metadata.clone()).unwrap_or_default());
            self.store(id, &copy.original.preset, &object, done).await?;
        }
        Ok(())
    }

    /// Writes one definition. In a folder, a new one goes with those of the workflow `group`.
    pub async fn store(&self, id: &Id, group: &str, object: &Object, done: &str) -> Result<()> {
        let before = self.holdings.0.get(id);
        let written = match &self.place {
            Place::Namespace(cluster) => cluster.store(id, object).await.map(drop),
            Place::Folder(folder) => folder.store(id, group, before, object),
        };
        written.with_context(|| format!("cannot write {id}"))?;
        // Not a result: a reader that goes away must not stop the writes halfway.
        ui::note(format_args!("{id} {}", if before.is_some() { done } else { "created" }));
        Ok(())
    }

    /// A `catalog` command for this same place.
    pub fn suggest(&self, words: &str) -> String {
        format!("{} catalog {words} {}", ui::program(), self.flags())
    }

    /// The flags that lead another command here.
    pub fn flags(&self) -> String {
        match &self.place {
            Place::Namespace(cluster) => cluster.flags().to_owned(),
            Place::Folder(folder) => format!("--dir {}", ui::shell_word(&folder.root.to_string_lossy())),
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct Consent {
    /// Drop the edits without asking
    #[arg(short, long)]
    yes: bool,
}

impl Consent {
    /// Shows what each of these copies would lose, and fails unless its owner agrees.
    pub fn ask<'c>(self, losses: impl IntoIterator<Item = (&'c Copied, &'c Copied)>) -> Result<()> {
        let mut loses_any = false;
        for (before, after) in losses.into_iter().filter(|(before, after)| before.spec != after.spec) {
            let (id, [yours, reset]) = (&before.original.id, [before, after].map(|it| it.spec.to_value()));
            ui::note(format_args!("{id}\n{}", text::patch(id.kind, ("yours", &yours), ("after the reset", &reset))?));
            loses_any = true;
        }
        if self.yes || !loses_any {
            return Ok(());
        }
        ensure!(prompt::is_possible(), "nothing was changed: these edits would be lost; add --yes to drop them");
        write!(io::stderr(), "Drop these edits? [y/N] ")?;
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
        Ok(())
    }
}
