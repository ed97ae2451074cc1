//! Keeps the ledger in the ConfigMap `remit-spend`.
//!
//! An operator signs the page as it takes over, and writes only over a page that no other has signed since. So one that
//! was paused and has been replaced saves nothing, and with that can hand out no work that costs money.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, ResourceExt as _,
    api::{Patch, PatchParams},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::ledger::Page;
use crate::cluster::{Clients, cause};

const NAME: &str = "remit-spend";
const KEY: &str = "ledger.json";
const VERSION: u32 = 1;

pub struct Clerk {
    api: Api<ConfigMap>,
    signature: String,
    /// That of the last write, unless its outcome is in doubt.
    resource_version: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved<P> {
    version: u32,
    writer: String,
    #[serde(flatten)]
    page: P,
}

#[derive(Debug, thiserror::Error)]
pub enum Unsaved {
    #[error("another operator has taken over the ConfigMap {NAME}")]
    Superseded,
    #[error("the ConfigMap {NAME} cannot be kept: {0}")]
    Trouble(String),
}

impl Clerk {
    pub fn new(clients: &Clients, namespace: &str) -> Self {
        Self { api: clients.api(namespace), signature: Uuid::new_v4().to_string(), resource_version: None }
    }

    /// The last page, which from now on no earlier operator can change.
    pub async fn take_over(&mut self) -> Result<Page, Unsaved> {
        let (found, saved) = self.read().await?;
        let page = saved.map(|it| it.page).unwrap_or_default();
        self.write(found, &page).await.map(|()| page)
    }

    pub async fn save(&mut self, page: &Page) -> Result<(), Unsaved> {
        if let known @ Some(_) = self.resource_version.take()
            && self.write(known, page).await.is_ok()
        {
            return Ok(());
        }
        match self.read().await? {
            (_, Some(saved)) if saved.writer != self.signature => Err(Unsaved::Superseded),
            (found, _) => self.write(found, page).await,
        }
    }

    async fn read(&self) -> Result<(Option<String>, Option<Saved<Page>>), Unsaved> {
        let found = self.api.get(NAME).await?;
        let text = found.data.as_ref().and_then(|data| data.get(KEY));
        Ok((found.resource_version(), text.map(|text| parse(text)).transpose()?))
    }

    async fn write(&mut self, over: Option<String>, page: &Page) -> Result<(), Unsaved> {
        let saved = json!(Saved { version: VERSION, writer: self.signature.clone(), page });
        let patch = json!({"metadata": {"resourceVersion": over}, "data": {KEY: saved.to_string()}});
        let written = self.api.patch(NAME, &PatchParams::default(), &Patch::Merge(patch)).await?;
        self.resource_version = written.resource_version();
        Ok(())
    }
}

/// The version is read first, so that a newer format is named as such and not as damage.
fn parse(text: &str) -> Result<Saved<Page>, Unsaved> {
    let unreadable = |error| Unsaved::Trouble(format!("{KEY}: {error}"));
    match serde_json::from_str::<Saved<()>>(text).map_err(unreadable)?.version {
        ..=VERSION => serde_json::from_str(text).map_err(unreadable),
        version => Err(Unsaved::Trouble(format!("{KEY} is of version {version}, which needs a newer Remit"))),
    }
}

impl From<kube::Error> for Unsaved {
    fn from(error: kube::Error) -> Self {
        Self::Trouble(cause(&error))
    }
}

#[cfg(test)]
mod tests {
    use remit_api::Usd;
    use serde_json::Value;

    use super::*;
    use crate::{
        fixture,
        tenancy::{Ledger, Shortfall},
    };

    #[test]
    fn the_first_format_opens_and_a_newer_one_is_named() {
        let text = &fixture::read::<ConfigMap>("remit-spend.json").data.unwrap()[KEY];
        let saved = parse(text).unwrap();
        assert_eq!(json!(saved), text.parse::<Value>().unwrap());
        let (mut ledger, half) = (Ledger::default(), Usd::from_micros(500_000));
        ledger.restore(saved.page);
        let room = |ceiling| ledger.has_room("thrifty-team", half, Usd::from_micros(ceiling));
        assert_eq!([room(999_999), room(1_000_000)], [Err(Shortfall::ForNow), Ok(())], "half a dollar is reserved");

        let newer = parse(r#"{"version": 2, "writer": "w", "days": []}"#).err().unwrap();
        assert!(newer.to_string().contains("needs a newer Remit"), "{newer}");
    }
}
