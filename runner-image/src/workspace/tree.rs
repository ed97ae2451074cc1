//! Puts a commit's files in the workspace, and reads back what the worker made of them.
//!
//! The worker's `.git` is a copy that is never read again. Nor is any repository inside the workspace entered, as
//! `git add` would: its configuration could name a program to run.

use std::{collections::BTreeSet, fs, io, path::Path};

use remit_api::{Failure, FailureClass};
use walkdir::WalkDir;

use super::{
    git::{Git, IDENTITY, records},
    history::Conflict,
    name::Name,
    review,
};
use crate::job::{OrEnvironment as _, blocking};

/// What the worker's repository takes from the runner's.
const COPIED: [&str; 5] = ["HEAD", "index", "info", "objects", "shallow"];
const WORKER_CONFIG: &str = "[core]\nrepositoryformatversion = 0\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
const NO_OBJECT: &str = "0 0000000000000000000000000000000000000000";

impl Git<'_> {
    pub async fn check_out(self, commit: &str) -> Result<(), Failure> {
        let unfit = |failure| match failure {
            Failure { message, .. } if message.contains("invalid path") => {
                Failure::new(FailureClass::Retrieval, message)
            }
            other => other,
        };
        self.call(["checkout", "--quiet", "--detach", commit, "--"]).bytes().await.map(drop).map_err(unfit)
    }

    /// Gives the worker a repository of its own, in which a tag marks the commit that the run began from.
    pub async fn copy_for_worker(self, base: Option<String>) -> Result<(), Failure> {
        let (from, to) = (self.folder(), self.job.workspace().join(".git"));
        blocking(move || copy(&from, &to, base).or_environment("copy the repository")).await
    }

    /// Has the worker's `git status` show the files as unmerged, and `git checkout --theirs` work.
    pub async fn show_conflict(self, conflict: &Conflict, hidden: &BTreeSet<Name>) -> Result<(), Failure> {
        let entries = conflict.files.iter().filter(|(name, _)| !hidden.contains(name)).flat_map(|(name, versions)| {
            let versions = [NO_OBJECT].into_iter().chain(versions.iter().map(String::as_str));
            versions.map(|version| [version.as_bytes(), b"\t", name.as_ref()].concat())
        });
        let update = self.call(["update-index", "-z", "--index-info"]).records(entries);
        update.env("GIT_INDEX_FILE", self.job.workspace().join(".git/index")).bytes().await.map(drop)
    }

    pub async fn has_tracked_changes(self) -> Result<bool, Failure> {
        Ok(!self.call(["diff", "--quiet", "--ignore-submodules=all"]).answer().await?.0)
    }

    /// The tree of all files in the workspace but those that are new and ignored.
    pub async fn snapshot(self) -> Result<String, Failure> {
        let differing = ["diff-files", "-z", "--name-only", "--ignore-submodules=all"];
        let deleted = self.call(differing).arg("--diff-filter=D").bytes().await?;
        self.update_index(&["--force-remove"], records(&deleted)).await?;
        let modified = self.call(differing).bytes().await?;
        self.update_index(&["--remove"], records(&modified)).await?;
        let new = self.new_files().await?;
        review::check_size(self.job, records(&new).map(Name::new).collect()).await?;
        self.update_index(&["--add", "--replace"], records(&new)).await?;
        self.call(["write-tree"]).text().await
    }

    pub async fn update_index(
        self,
        options: &[&str],
        paths: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<(), Failure> {
        let update = self.call([&["update-index"], options, &["-z", "--stdin"]].concat()).records(paths);
        update.bytes().await.map(drop).map_err(|failure| {
            let is_unfit = ["unsupported file type", "Permission denied"].iter().any(|it| failure.message.contains(it));
            if is_unfit { Failure::new(FailureClass::Scope, failure.message) } else { failure }
        })
    }

    /// A repository that the worker made or cloned counts as a plain folder.
    async fn new_files(self) -> Result<Vec<u8>, Failure> {
        loop {
            let found = self.call(["ls-files", "-z", "--others", "--exclude-standard"]).bytes().await?;
            let nested = records(&found).filter(|path| path.ends_with(b"/"));
            let nested: Vec<_> = nested.map(|path| Name::new(path).under(&self.job.workspace()).join(".git")).collect();
            if nested.is_empty() {
                return Ok(found);
            }
            blocking(move || nested.iter().try_for_each(|it| remove(it)).or_environment("remove a nested .git"))
                .await?;
        }
    }
}

/// Not by hard links, through which the worker could change the runner's objects.
fn copy(from: &Path, to: &Path, base: Option<String>) -> io::Result<()> {
    fs::create_dir_all(to.join("refs/heads"))?;
    fs::create_dir(to.join("refs/tags"))?;
    if let Some(base) = base {
        fs::write(to.join("refs/tags/base"), base + "\n")?;
    }
    fs::write(to.join("config"), [WORKER_CONFIG, IDENTITY].concat())?;
    for entry in COPIED.map(|name| from.join(name)).iter().filter(|path| path.exists()).flat_map(WalkDir::new) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
