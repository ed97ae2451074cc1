//! The owner's policy: a file on the machine.

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::Read as _,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use remit_api::{Duration, Grants, Rules, SecretKeyRef, WorkerKind};
use remit_engine::Hosts;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::{
    Served,
    state::{self, State},
    yaml::parse,
};

const VERSION: u32 = 1;
const FIRST: &str = include_str!("policy.yaml");
const MAX_CAPACITY: u32 = 256;
/// The grants go into the RunnerBinding's status.
const MAX_POLICY_BYTES: u64 = 32 << 10;
const MAX_SECRET_BYTES: u64 = 1 << 20;
const DEFAULT_RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);

/// What a paired machine may be asked to do. What is left out is not allowed.
// A field whose entries are all commented out is null, and counts as empty.
#[serde_with::apply(
    Vec => #[serde(deserialize_with = "serde_with::As::<serde_with::DefaultOnNull>::deserialize")],
    Vec => #[schemars(extend("type" = ["array", "null"]))],
    BTreeMap => #[serde(deserialize_with = "serde_with::As::<serde_with::DefaultOnNull>::deserialize")],
    BTreeMap => #[schemars(extend("type" = ["object", "null"]))],
)]
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(title = "The owner's policy", extend("required" = ["version"]))]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The version of this format: 1.
    version: Option<u32>,
    /// The most attempts at once, up to 256. Default 1.
    capacity: Option<u32>,
    /// Workflows, by name. `"*"` is any.
    workflows: Vec<String>,
    /// AgentRoles, by name. `"*"` is any. A task, a `prompt` and an effect have no role, so this does not stop them.
    roles: Vec<String>,
    /// Types of worker.
    workers: Vec<WorkerKind>,
    /// Programs with their arguments, for commands, an agent's own `command` and MCP servers. A last `"*"` is any
    /// further arguments. What an agent runs in its shell is not held to this list.
    commands: Vec<Vec<String>>,
    /// The variables that a workflow may set for those programs. `"*"` is any.
    env: Vec<String>,
    /// Folders by name. A workflow may read one, or work on a checkout of one that is a git repository.
    pub folders: BTreeMap<String, PathBuf>,
    /// The hosts of repositories, models' endpoints, MCP servers and effects, and all that workers may reach, written
    /// as in `permissions.egress`. A host that a workflow names must be named here too: a wildcard covers only a
    /// worker's wildcard egress, to public addresses. A provider's default endpoint needs no entry.
    hosts: Vec<String>,
    /// Secrets, by `NAME/KEY`, that may only be a model's key or git's login, so that no worker sees them. A workflow
    /// can have one sent to any host that `hosts` names.
    keys: BTreeMap<String, Origin>,
    /// Secrets, by `NAME/KEY`, for any use.
    secrets: BTreeMap<String, Origin>,
    /// Agents may use the owner's own logins.
    login: bool,
    /// Effects may run: pushes, pull requests and HTTP requests.
    effects: bool,
    /// Workers may run with all of the owner's rights: a role that asks for it, and any program where there is no
    /// Landlock.
    unconfined: bool,
    /// How long a kept output stays after its last use. Default 30d.
    retention: Option<Duration>,
    #[serde(skip)]
    pub served: Served,
}

/// Where a secret's value is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{env: VARIABLE} or {file: PATH}")]
pub struct Origin {
    /// A variable of the daemon that holds the value. Give this or `file`.
    env: Option<String>,
    /// A file that holds the value. Confined workers cannot read it.
    file: Option<PathBuf>,
}

/// What every version of the file has.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

/// The JSON Schema of the owner's policy.
pub fn policy_schema(generator: SchemaGenerator) -> Schema {
    generator.into_root_schema_for::<Policy>()
}

pub fn write_first(state: &State) -> Result<()> {
    if state.policy().exists() { Ok(()) } else { state::write(&state.policy(), FIRST.as_bytes()) }
}

impl Policy {
    pub fn read(state: &State) -> Result<Self> {
        let read = || {
            let text = &read_text(&state.policy(), MAX_POLICY_BYTES)?;
            match parse::<Versioned>(text)?.version {
                Some(VERSION) => parse::<Self>(text)?.checked(&state.folder().canonicalize()?),
                Some(other) => bail!("version: it is {other}, and this remit reads {VERSION}"),
                // It may only be misspelt.
                None => parse::<Self>(text).and_then(|_| bail!("version: it is missing; write `version: {VERSION}`")),
            }
        };
        read().with_context(|| state.policy().display().to_string())
    }

    /// With every path made absolute.
    fn checked(mut self, state: &Path) -> Result<Self> {
        ensure!(self.capacity() <= MAX_CAPACITY, "capacity: it is more than {MAX_CAPACITY}");
        ensure!(self.commands.iter().all(|command| !command.is_empty()), "commands: an entry is empty");
        Hosts::new(&Rules { allow: Some(self.hosts.clone()), deny: Vec::new() })
            .map_err(|it| anyhow!("hosts: {it}"))?;
        for (name, path) in &mut self.folders {
            let is_name = name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-');
            ensure!(is_name, "folders.{name}: a name has only lower-case letters, digits and `-`");
            *path = locate(path).with_context(|| format!("folders.{name}"))?;
            let overlaps = state.starts_with(&path) || path.starts_with(state);
            ensure!(!overlaps, "folders.{name}: it overlaps the Runner's own folder, which has the machine's key");
        }
        for (field, origins) in [("keys", &mut self.keys), ("secrets", &mut self.secrets)] {
            for (name, origin) in origins {
                ensure!(name.contains('/'), "{field}.{name}: write it as NAME/KEY");
                origin.check(&self.folders).with_context(|| format!("{field}.{name}"))?;
            }
        }
        match self.keys.keys().find(|name| self.secrets.contains_key(*name)) {
            Some(name) => bail!("keys.{name}: it is in `secrets` too"),
            None => Ok(self),
        }
    }

    pub fn capacity(&self) -> u32 {
        self.capacity.unwrap_or(self.version.is_some().into())
    }

    pub fn retention(&self) -> Duration {
        self.retention.unwrap_or(DEFAULT_RETENTION)
    }

    pub fn grants(&self) -> Grants {
        Grants {
            workflows: self.workflows.clone(),
            roles: self.roles.clone(),
            workers: self.workers.clone(),
            commands: self.commands.clone(),
            programs: self.served.programs.clone(),
            env: self.env.clone(),
            folders: self.folders.keys().cloned().collect(),
            hosts: self.hosts.clone(),
            keys: self.keys.keys().cloned().collect(),
            secrets: self.secrets.keys().cloned().collect(),
            login: self.login,
            effects: self.effects,
            unconfined: self.unconfined,
        }
    }

    pub fn origins(&self) -> impl Iterator<Item = (&String, &Origin)> {
        self.keys.iter().chain(&self.secrets)
    }

    pub fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        self.origins().filter_map(|(_, origin)| origin.file.clone())
    }

    pub fn secret(&self, secret: &SecretKeyRef) -> Option<String> {
        let name = format!("{}/{}", secret.name, secret.key);
        let value = self.keys.get(&name).or_else(|| self.secrets.get(&name))?.value();
        value.inspect_err(|error| tracing::warn!("{name} has no value: {error:#}")).ok()
    }
}

impl Origin {
    fn check(&mut self, folders: &BTreeMap<String, PathBuf>) -> Result<()> {
        ensure!(self.env.is_some() != self.file.is_some(), "give either `env` or `file`");
        let Some(file) = &mut self.file else { return Ok(()) };
        *file = locate(file)?;
        match folders.iter().find(|(_, folder)| file.starts_with(folder)) {
            Some((name, _)) => bail!("its file is in the folder {name}, which workers may read"),
            None => Ok(()),
        }
    }

    pub fn value(&self) -> Result<String> {
        if let Some(file) = &self.file {
            return read_text(file, MAX_SECRET_BYTES).with_context(|| format!("cannot read {}", file.display()));
        }
        let name = self.env.as_deref().unwrap_or_default();
        env::var(name).ok().filter(|value| !value.is_empty()).with_context(|| format!("the variable {name} is not set"))
    }
}

/// Where a path leads. One that leads nowhere now, as on a disk that is not mounted, fails only what needs it.
fn locate(path: &Path) -> Result<PathBuf> {
    let path = match path.strip_prefix("~") {
        Ok(rest) => env::home_dir().context("there is no home folder")?.join(rest),
        Err(_) => path.to_owned(),
    };
    ensure!(path.is_absolute(), "the path must start with / or ~/");
    Ok(path.canonicalize().unwrap_or(path))
}

fn read_text(path: &Path, limit: u64) -> Result<String> {
    // A pipe would never open.
    ensure!(path.metadata()?.is_file(), "it is not a file");
    let mut bytes = Vec::new();
    let file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than {} KiB", limit >> 10);
    String::from_utf8(bytes).ok().context("it is not UTF-8 text")
}
