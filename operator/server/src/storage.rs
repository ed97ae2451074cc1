//! The store that the settings name.

use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::{Context as _, Result};
use remit_store::{Bucket, Credentials, Store, Unusable};
use serde::Deserialize;
use tokio::time::Instant;

use crate::backoff::Backoff;

/// How long a bucket may be out of reach at the start. The kubelet gives a start two minutes.
const PATIENCE: Duration = Duration::from_mins(1);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Storage {
    Folder(PathBuf),
    S3(S3),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct S3 {
    bucket: String,
    #[serde(default)]
    prefix: String,
    region: String,
    endpoint: Option<String>,
    ca_file: Option<PathBuf>,
    /// Otherwise there must be a key in the environment, so that a missing one never leads to the node's own role.
    #[serde(default)]
    cloud_identity: bool,
}

impl Storage {
    pub async fn open(&self) -> Result<Store> {
        match self {
            Self::Folder(path) => {
                Store::folder(path).with_context(|| format!("cannot open the store {}", path.display()))
            }
            Self::S3(settings) => {
                let bucket = settings.bucket()?;
                reach(&bucket).await.with_context(|| format!("cannot open the store {bucket}"))
            }
        }
    }
}

impl S3 {
    fn bucket(&self) -> Result<Bucket> {
        // A Secret that is made from a file often ends in a newline.
        let key = |name| {
            let value = env::var(name).ok().map(|it| it.trim().to_owned());
            let is_usable = |it: &String| !it.is_empty() && it.chars().all(|c| c.is_ascii_graphic());
            value.filter(is_usable).with_context(|| format!("store.s3.secretName: {name} is empty, or is not a key"))
        };
        let credentials = if self.cloud_identity {
            Credentials::CloudIdentity
        } else {
            Credentials::Keys { id: key("AWS_ACCESS_KEY_ID")?, secret: key("AWS_SECRET_ACCESS_KEY")? }
        };
        let authorities =
            self.ca_file.as_ref().map(fs::read).transpose().context("store.s3.caConfigMapName: ca.crt")?;
        Ok(Bucket {
            name: self.bucket.clone(),
            prefix: self.prefix.clone(),
            region: self.region.clone(),
            endpoint: self.endpoint.clone(),
            authorities: authorities.unwrap_or_default(),
            credentials,
        })
    }
}

async fn reach(bucket: &Bucket) -> Result<Store, Unusable> {
    let (mut backoff, deadline) = (Backoff::default(), Instant::now() + PATIENCE);
    loop {
        match Store::s3(bucket).await {
            Err(Unusable::OutOfReach(cause)) if Instant::now() < deadline => {
                tracing::warn!(%bucket, %cause, "cannot reach the store; trying again");
            }
            opened => return opened,
        }
        backoff.pause().await;
    }
}

#[cfg(test)]
mod tests {
    use axum::{
        Router,
        http::{Method, StatusCode},
    };
    use remit_api::Digest;
    use remit_store::Item;
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_server_with_no_bulk_delete_can_be_swept() {
        crate::choose_cryptography();
        let answer = |method: Method| async move {
            match method {
                Method::GET | Method::PUT => (StatusCode::OK, "<ListBucketResult></ListBucketResult>"),
                Method::DELETE => (StatusCode::NO_CONTENT, ""),
                _ => (StatusCode::METHOD_NOT_ALLOWED, ""),
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let bucket = Bucket {
            name: "bucket".into(),
            prefix: String::new(),
            region: "here".into(),
            endpoint: Some(format!("http://{}", listener.local_addr().unwrap())),
            authorities: Vec::new(),
            credentials: Credentials::Keys { id: "id".into(), secret: "secret".into() },
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        let project = Store::s3(&bucket).await.unwrap().project("a");
        project.discard(&Item::Checkpoint(Digest::of(b""))).await.unwrap();
    }
}
