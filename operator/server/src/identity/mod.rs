//! What the installation proves itself with: its signing key and its certificate.
//!
//! The operator makes both and keeps them in Secrets that Helm does not own, so they outlive an uninstall.

mod certificate;
mod keeper;

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::{ObjectMeta, PostParams};
use remit_api::signing::SigningKey;

pub use self::keeper::Keeper;
use crate::cluster::Clients;

const KEY_SECRET: &str = "remit-signing-key";
const PRIVATE_KEY: &str = "key.pk8";
const PUBLIC_KEY: &str = "key.pub";

/// The key that countersigns receipts, and signs stamps and tickets. It is made on the first start.
pub async fn signing_key(clients: &Clients, namespace: &str) -> Result<SigningKey> {
    let api = clients.api::<Secret>(namespace);
    let load = async {
        let secret = if let Some(secret) = api.get_opt(KEY_SECRET).await? {
            secret
        } else {
            let private = SigningKey::generate_pkcs8()?;
            let public = SigningKey::from_pkcs8(&private)?.public_key().to_string().into_bytes();
            let secret = secret(KEY_SECRET, [(PRIVATE_KEY, private), (PUBLIC_KEY, public)]);
            match api.create(&PostParams::default(), &Secret { immutable: Some(true), ..secret }).await {
                Err(error) if is_second(&error) => api.get(KEY_SECRET).await?,
                created => created?,
            }
        };
        key_in(&secret)
    };
    load.await.with_context(|| format!("cannot load the Secret {KEY_SECRET}"))
}

fn key_in(secret: &Secret) -> Result<SigningKey> {
    Ok(SigningKey::from_pkcs8(entry(secret, PRIVATE_KEY).with_context(|| format!("it has no {PRIVATE_KEY}"))?)?)
}

/// Whether another replica has written first.
fn is_second(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.is_already_exists() || status.is_conflict())
}

fn secret<const N: usize>(name: &str, entries: [(&str, Vec<u8>); N]) -> Secret {
    let labels = BTreeMap::from([("app.kubernetes.io/managed-by".to_owned(), "remit".to_owned())]);
    Secret {
        metadata: ObjectMeta { name: Some(name.to_owned()), labels: Some(labels), ..ObjectMeta::default() },
        data: Some(entries.into_iter().map(|(key, bytes)| (key.to_owned(), ByteString(bytes))).collect()),
        ..Secret::default()
    }
}

fn entry<'a>(secret: &'a Secret, key: &str) -> Option<&'a [u8]> {
    Some(&secret.data.as_ref()?.get(key)?.0)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::fixture;

    #[test]
    fn the_first_releases_key_opens_and_is_the_one_that_its_gateway_showed() {
        let secret = fixture::read("remit-signing-key.json");
        let public = key_in(&secret).unwrap().public_key().to_string();
        assert_eq!(entry(&secret, PUBLIC_KEY), Some(public.as_bytes()));
        assert_eq!(fixture::read::<Value>("exchange.json")[0]["answer"]["key"], public);
    }
}
