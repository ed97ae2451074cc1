//! A namespace's memory in the store: one bounded document for each role that has one.

use std::collections::BTreeSet;

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Digest, MemoryAnswer, MemoryRequest};
use remit_engine::{Experience, Refusal, State};
use remit_store::{MemoryWriter, Project};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::unavailable;

const VERSION: u32 = 1;
const MAX_LISTED: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Document<E> {
    version: u32,
    experience: E,
}

/// What one namespace remembers.
pub struct Memory(Project);

impl Memory {
    /// That of the namespace whose part of the store this is.
    pub fn of(project: Project) -> Self {
        Self(project)
    }

    /// Lists episodes, or forgets them.
    pub async fn answer(&self, request: &MemoryRequest) -> Result<MemoryAnswer, Refusal> {
        let keys = match &request.role {
            Some(role) => vec![key_of(role)],
            None => self.keys().await?,
        };
        if request.forget { self.forget(keys, request).await } else { self.list(keys, request).await }
    }

    async fn list(&self, keys: Vec<Digest>, request: &MemoryRequest) -> Result<MemoryAnswer, Refusal> {
        let mut answer = MemoryAnswer::default();
        for key in keys {
            let (experience, episodes) = (self.read(&key).await?, &mut answer.episodes);
            episodes.extend(experience.episodes().iter().filter(|it| request.covers(&it.run, &it.uid)).cloned());
            episodes.sort_by(|one, other| (one.ended_at, &one.role).cmp(&(other.ended_at, &other.role)));
            answer.omitted += episodes.drain(..episodes.len().saturating_sub(MAX_LISTED)).count();
        }
        Ok(answer)
    }

    async fn forget(&self, keys: Vec<Digest>, request: &MemoryRequest) -> Result<MemoryAnswer, Refusal> {
        let (writer, mut forgotten) = (self.0.memory_writer().await.map_err(unavailable)?, BTreeSet::new());
        for key in keys {
            let mut experience = self.read(&key).await?;
            let before = experience.clone();
            forgotten.extend(experience.forget(request));
            if experience != before {
                write(&writer, &key, &experience).await?;
            }
        }
        Ok(MemoryAnswer { forgotten: forgotten.len(), ..MemoryAnswer::default() })
    }

    /// What a run is given. One that this release cannot read holds up no run.
    pub(crate) async fn experience(&self, role: &str) -> Result<Experience, Refusal> {
        Ok(self.read_if_known(&key_of(role)).await?.unwrap_or_default())
    }

    /// Adds a finished run to the experience of each role that it has consulted. Doing it twice does no harm.
    pub(crate) async fn add(&self, run: &State) -> Result<(), Refusal> {
        let writer = self.0.memory_writer().await.map_err(unavailable)?;
        for role in run.consulted().collect::<Vec<_>>() {
            let key = key_of(role);
            let Some(mut experience) = self.read_if_known(&key).await? else { continue };
            experience.add(role, run);
            write(&writer, &key, &experience).await?;
        }
        Ok(())
    }

    /// Drops what came from the runs that `is_spent` picks by their UIDs and ends.
    pub(crate) async fn expire(&self, is_spent: impl Fn(&str, Timestamp) -> bool) -> Result<(), Refusal> {
        for key in self.keys().await? {
            let writer = self.0.memory_writer().await.map_err(unavailable)?;
            let Some(mut experience) = self.read_if_known(&key).await? else { continue };
            let before = experience.clone();
            experience.drop_runs(&is_spent);
            if experience.has_only(&is_spent) {
                writer.remove(&key).await.map_err(unavailable)?;
            } else if experience != before {
                write(&writer, &key, &experience).await?;
            }
        }
        Ok(())
    }

    async fn keys(&self) -> Result<Vec<Digest>, Refusal> {
        self.0.memories().try_collect().await.map_err(unavailable)
    }

    /// `None` is one that needs a newer Remit, which must be left as it is.
    async fn read_if_known(&self, key: &Digest) -> Result<Option<Experience>, Refusal> {
        match self.read(key).await {
            Err(Refusal::Invalid(cause)) => {
                tracing::warn!(cause, "a role's memory is passed over");
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    async fn read(&self, key: &Digest) -> Result<Experience, Refusal> {
        let Some(bytes) = self.0.memory(key).await.map_err(unavailable)? else { return Ok(Experience::default()) };
        if let Ok(Document::<IgnoredAny> { version, .. }) = serde_json::from_slice(&bytes)
            && version > VERSION
        {
            return Err(Refusal::Invalid(format!("memory/{}: its version, {version}, needs a newer Remit", key.hex())));
        }
        let read = serde_json::from_slice(&bytes).map(|it: Document<Experience>| it.experience);
        Ok(read.unwrap_or_else(|error| {
            tracing::warn!(key = key.hex(), %error, "a role's memory is damaged, and starts afresh");
            Experience::default()
        }))
    }
}

async fn write(writer: &MemoryWriter<'_>, key: &Digest, experience: &Experience) -> Result<(), Refusal> {
    let bytes = serde_json::to_vec(&Document { version: VERSION, experience }).map_err(unavailable)?;
    writer.put(key, bytes.into()).await.map_err(unavailable)
}

fn key_of(role: &str) -> Digest {
    Digest::of(role.as_bytes())
}
