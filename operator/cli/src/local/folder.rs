//! One run's files.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use remit_api::{AgentRoleSpec, WorkflowRun, WorkflowSpec};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::NAMESPACE;
use crate::{files::stage, ui};

/// What a run was started from, so that it can go on without its files.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub workflows: BTreeMap<String, WorkflowSpec>,
    pub roles: BTreeMap<String, AgentRoleSpec>,
    /// The folder against which a relative repository resolves.
    pub directory: PathBuf,
    /// The files and folders that were named; none if one of them cannot be read twice.
    pub sources: Vec<PathBuf>,
    /// Where its Secrets are read again, since their values are never kept.
    pub secret_files: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct RunFolder {
    name: String,
    path: PathBuf,
}

impl RunFolder {
    pub(super) fn new(name: &str, path: PathBuf) -> Self {
        Self { name: name.to_owned(), path }
    }

    pub fn exists(&self) -> bool {
        self.run_file().exists()
    }

    pub fn read(&self) -> Result<WorkflowRun> {
        ensure!(self.exists(), "there is no run named {} on this machine", self.name);
        read_json(&self.run_file())
    }

    pub fn origin(&self) -> Result<Origin> {
        read_json(&self.path.join("origin.json"))
    }

    /// Stores a new run, with the metadata that an API server would give it.
    pub fn create(&self, run: WorkflowRun, origin: &Origin) -> Result<Lock> {
        fs::create_dir_all(self.inbox()).with_context(|| format!("cannot create {}", self.path.display()))?;
        let lock = self.try_lock()?.filter(|_| !self.exists()).with_context(|| {
            let (name, remit) = (&self.name, ui::program());
            format!("there is already a run named {name}: give another --name, or go on with `{remit} resume {name}`")
        })?;
        let metadata = ObjectMeta {
            name: Some(self.name.clone()),
            namespace: Some(NAMESPACE.to_owned()),
            uid: Some(Uuid::new_v4().to_string()),
            resource_version: Some("1".to_owned()),
            generation: Some(1),
            creation_timestamp: Some(Time(jiff::Timestamp::now())),
            labels: run.metadata.labels,
            annotations: run.metadata.annotations,
            ..ObjectMeta::default()
        };
        write_json(&self.path.join("origin.json"), origin)?;
        lock.write(&WorkflowRun { metadata, spec: run.spec, status: None })?;
        Ok(lock)
    }

    /// `None` while another process drives the run. The system frees the lock however its holder ends.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        let path = self.path.join("lock");
        let failed = || format!("cannot lock {}", path.display());
        let file = File::create(&path).with_context(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { folder: self.clone(), _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(failed),
        }
    }

    pub(super) fn inbox(&self) -> PathBuf {
        self.path.join("inbox")
    }

    fn run_file(&self) -> PathBuf {
        self.path.join("run.json")
    }
}

/// The sole right to change a run.
pub struct Lock {
    pub folder: RunFolder,
    _file: File,
}

impl Lock {
    pub(super) fn write(&self, run: &WorkflowRun) -> Result<()> {
        write_json(&self.folder.run_file(), run)
    }
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A reader sees the old file or the new one, never a part.
pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || anyhow::Ok(stage(path, &serde_json::to_vec(value)?)?.persist(path).map(drop)?);
    write().with_context(|| format!("cannot write {}", path.display()))
}
