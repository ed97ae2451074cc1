//! The folder that holds all local state.

use std::{
    collections::BTreeMap,
    env, fs, io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use remit_api::{Envelope, WorkflowRun, protocol::Price, signing::SigningKey};
use remit_driver::{Records, Settings};
use remit_engine::Limits;
use remit_store::{Project, Store};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{NAMESPACE, folder::RunFolder};
use crate::{
    files::stage,
    manifest::{Document, check_name},
    ui,
};

/// The version of the layout and of every file in it.
const FORMAT: &str = "1";
/// A file that marks the home of an evaluation's run.
const SCRATCH: &str = ".evaluation";

#[derive(Clone)]
pub struct Home(PathBuf);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Config {
    prices: BTreeMap<String, Price>,
    envelope: EnvelopeLimits,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct EnvelopeLimits {
    defaults: Envelope,
    ceilings: Envelope,
}

impl Home {
    /// Finds the folder, and creates nothing.
    pub fn locate() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("REMIT_HOME")
            .or_else(|| Some(variable("XDG_STATE_HOME")?.join("remit")))
            .or_else(|| Some(env::home_dir()?.join(".local/state/remit")))
            .context("there is no home folder: set REMIT_HOME")?;
        let root = std::path::absolute(root)?;
        let format = match fs::read_to_string(root.join("version")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => FORMAT.to_owned(),
            other => other.with_context(|| format!("cannot read {}", root.display()))?,
        };
        ensure!(
            format.trim() == FORMAT,
            "{} has format {:.20}, and this remit reads format {FORMAT}: upgrade it, or use another REMIT_HOME",
            root.display(),
            format.trim()
        );
        Ok(Self(root))
    }

    /// A new home for one run of an evaluation, with this one's settings and nothing else of it.
    pub fn scratch(&self, path: PathBuf) -> Result<Self> {
        let (home, config) = (Self(path), self.0.join("config.yaml"));
        home.prepare()?;
        if config.exists() {
            fs::copy(&config, home.0.join("config.yaml"))
                .with_context(|| format!("cannot copy {}", config.display()))?;
        }
        write_once(&home.0.join(SCRATCH), &[])?;
        Ok(home)
    }

    pub fn is_scratch(&self) -> bool {
        self.0.join(SCRATCH).exists()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether this machine has a run of that name.
    pub fn holds(name: &str) -> bool {
        Self::locate().and_then(|home| home.folder(name)).is_ok_and(|folder| folder.exists())
    }

    pub fn settings(&self) -> Result<Settings> {
        let path = self.0.join("config.yaml");
        let document = if path.exists() { Document::read_one(&path)? } else { None };
        let Config { prices, envelope } = document.map(|document| document.decode()).transpose()?.unwrap_or_default();
        Ok(Settings { prices, limits: Limits { defaults: envelope.defaults, ceilings: envelope.ceilings } })
    }

    pub fn store(&self) -> Result<Store> {
        Ok(Store::folder(&self.0.join("store"))?)
    }

    pub fn records(&self) -> Result<Records> {
        Ok(Records::new(self.store()?, self.key()?.into()))
    }

    pub fn project(&self) -> Result<Project> {
        Ok(self.store()?.project(NAMESPACE))
    }

    pub fn folder(&self, name: &str) -> Result<RunFolder> {
        check_name(name).map_err(|cause| anyhow!(cause))?;
        Ok(RunFolder::new(name, self.0.join("runs").join(name)))
    }

    /// Every run that can be read. Each other one gets a warning.
    pub fn runs(&self) -> Result<Vec<WorkflowRun>> {
        let entries = match fs::read_dir(self.0.join("runs")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?.collect::<io::Result<Vec<_>>>()?,
        };
        let folders = entries.iter().filter_map(|entry| self.folder(entry.file_name().to_str()?).ok());
        let warn = |error: &anyhow::Error| ui::note(ui::plain(&format!("warning: {error:#}")));
        Ok(folders.filter(RunFolder::exists).filter_map(|folder| folder.read().inspect_err(warn).ok()).collect())
    }

    /// Makes the folder, for this user alone, and its signing key.
    pub fn prepare(&self) -> Result<()> {
        let key = SigningKey::generate_pkcs8()?;
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(self.0.join("runs"))
            .and_then(|()| write_once(&self.0.join("version"), format!("{FORMAT}\n").as_bytes()))
            .and_then(|()| write_once(&self.0.join("signing.key"), &key))
            .with_context(|| format!("cannot set up {}; REMIT_HOME can name another folder", self.0.display()))?;
        Ok(write_once(&self.0.join("signing.pub"), format!("{}\n", self.key()?.public_key()).as_bytes())?)
    }

    pub fn key(&self) -> Result<SigningKey> {
        let path = self.0.join("signing.key");
        let read = || anyhow::Ok(SigningKey::from_pkcs8(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Of several processes that race to write the file, the first wins.
fn write_once(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    match stage(path, bytes)?.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}
