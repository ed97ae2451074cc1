//! A namespace's memory in the store: one bounded document for each role that has one, and one of what to forget.

use std::collections::BTreeSet;

use futures::TryStreamExt as _;
use jiff::Timestamp;
use remit_api::{Digest, MemoryAnswer, MemoryRequest};
use remit_engine::{
    Experience, Forgotten, Refusal, State,
    format::{self, Unreadable},
};
use remit_store::{Page, PageWriter, Project};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::unavailable;

const VERSION: u32 = 1;
const MAX_LISTED: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Document<T> {
    content: T,
}

/// What one namespace remembers.
pub struct Memory(Project);

impl Memory {
    /// That of the namespace whose part of the store this is.
    pub fn of(project: Project) -> Self {
        Self(project)
    }

    /// Lists episodes, or forgets them.
    pub async fn answer(&self, request: &MemoryRequest, now: Timestamp) -> Result<MemoryAnswer, Refusal> {
        if request.forget { self.forget(request, now).await } else { self.list(request).await }
    }

    async fn list(&self, request: &MemoryRequest) -> Result<MemoryAnswer, Refusal> {
        let mut answer = MemoryAnswer::default();
        for page in self.pages(request.role.as_deref()).await? {
            let (experience, episodes) = (self.read::<Experience>(page).await?, &mut answer.episodes);
            episodes.extend(experience.episodes().iter().filter(|it| request.covers(&it.run, &it.uid)).cloned());
            episodes.sort_by(|one, other| (one.finished_at, &one.role).cmp(&(other.finished_at, &other.role)));
            answer.omitted += episodes.drain(..episodes.len().saturating_sub(MAX_LISTED)).count();
        }
        Ok(answer)
    }

    /// The request is stored before any page is looked for, so a run that is being added either sees it or is found.
    async fn forget(&self, request: &MemoryRequest, now: Timestamp) -> Result<MemoryAnswer, Refusal> {
        self.change(Page::Forgotten, |it: &mut Forgotten| it.note(request, now)).await?;
        let mut forgotten = BTreeSet::new();
        for page in self.pages(request.role.as_deref()).await? {
            forgotten.extend(self.change(page, |it: &mut Experience| it.forget(request)).await?);
        }
        Ok(MemoryAnswer { forgotten: forgotten.len(), ..MemoryAnswer::default() })
    }

    /// What a run is given. One that this release cannot read holds up no run.
    pub(crate) async fn experience(&self, role: &str) -> Result<Experience, Refusal> {
        Ok(self.read_if_known(page_of(role)).await?.unwrap_or_default())
    }

    /// Adds a finished run to the experience of each role that it has consulted. Doing it twice does no harm.
    pub(crate) async fn add(&self, run: &State) -> Result<(), Refusal> {
        for role in run.consulted().collect::<Vec<_>>() {
            let writer = self.writer(page_of(role)).await?;
            let Some(mut experience) = self.read_if_known::<Experience>(page_of(role)).await? else { continue };
            if experience == Experience::default() {
                // So that a request to forget which comes from here on finds the page, and waits for its turn.
                write(&writer, &experience).await?;
            }
            match self.read_if_known::<Forgotten>(Page::Forgotten).await? {
                Some(forgotten) if !forgotten.covers(role, run) => experience.add(role, run),
                _ => experience.pass_over(run),
            }
            write(&writer, &experience).await?;
        }
        Ok(())
    }

    /// Drops what came from the runs that `is_spent` picks by their UIDs and ends.
    pub(crate) async fn expire(&self, is_spent: impl Fn(&str, Timestamp) -> bool) -> Result<(), Refusal> {
        for page in self.pages(None).await? {
            let writer = self.writer(page).await?;
            let Some(mut experience) = self.read_if_known::<Experience>(page).await? else { continue };
            let before = experience.clone();
            experience.drop_runs(&is_spent);
            if experience.has_only(&is_spent) {
                writer.remove().await.map_err(unavailable)?;
            } else if experience != before {
                write(&writer, &experience).await?;
            }
        }
        Ok(())
    }

    /// That of one role, or those of all.
    async fn pages(&self, role: Option<&str>) -> Result<Vec<Page>, Refusal> {
        match role {
            Some(role) => Ok(vec![page_of(role)]),
            None => self.0.memories().try_collect().await.map_err(unavailable),
        }
    }

    async fn change<T, R>(&self, page: Page, change: impl FnOnce(&mut T) -> R) -> Result<R, Refusal>
    where
        T: Clone + Default + PartialEq + Serialize + DeserializeOwned,
    {
        let writer = self.writer(page).await?;
        let before: T = self.read(page).await?;
        let mut after = before.clone();
        let result = change(&mut after);
        if after != before {
            write(&writer, &after).await?;
        }
        Ok(result)
    }

    async fn writer(&self, page: Page) -> Result<PageWriter<'_>, Refusal> {
        self.0.memory_writer(page).await.map_err(unavailable)
    }

    /// `None` is one that needs a newer Remit, which must be left as it is.
    async fn read_if_known<T: Default + DeserializeOwned>(&self, page: Page) -> Result<Option<T>, Refusal> {
        match self.read(page).await {
            Err(Refusal::Invalid(cause)) => {
                tracing::warn!(cause, "a page of memory is passed over");
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    async fn read<T: Default + DeserializeOwned>(&self, page: Page) -> Result<T, Refusal> {
        let Some(bytes) = self.0.memory(page).await.map_err(unavailable)? else { return Ok(T::default()) };
        match format::read(VERSION, &bytes) {
            Ok(Document { content }) => Ok(content),
            Err(newer @ Unreadable::Newer(_)) => Err(Refusal::Invalid(format!("memory/{page}: {newer}"))),
            Err(error) => {
                tracing::warn!(%page, %error, "a page of memory is damaged, and starts afresh");
                Ok(T::default())
            }
        }
    }
}

async fn write(writer: &PageWriter<'_>, content: &impl Serialize) -> Result<(), Refusal> {
    let bytes = format::write(VERSION, Document { content }).map_err(unavailable)?;
    writer.put(bytes.into()).await.map_err(unavailable)
}

fn page_of(role: &str) -> Page {
    Page::Role(Digest::of(role.as_bytes()))
}
