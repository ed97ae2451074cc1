//! The dashboard, in a process of its own: it may impersonate people, and the operator must not.

use std::{fs, io, path::PathBuf, sync::Arc};

use anyhow::{Context as _, Result};
use axum::routing::get;
use hyper_util::rt::TokioTimer;
use remit_ui::{Oidc, OidcSettings};
use serde::Deserialize;

use crate::{
    ports::{IDLE, listen, signals},
    telemetry::logs::Format,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// Where people reach it.
    url: String,
    port: u16,
    oidc: OidcSettings,
    /// A folder with `sessionKey` and, unless the client is public, `clientSecret`.
    secrets: PathBuf,
    /// The namespaces to offer to those who have rights there.
    #[serde(default)]
    projects: Vec<String>,
    #[serde(default)]
    pub log_format: Format,
}

pub async fn serve(Config { url, port, oidc, secrets, projects, .. }: Config) -> Result<()> {
    let told_to_stop = signals()?;
    let key = fs::read(secrets.join("sessionKey")).context("cannot read sessionKey from the dashboard's Secret")?;
    let secret = match fs::read_to_string(secrets.join("clientSecret")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(read.context("cannot read clientSecret from the dashboard's Secret")?.trim().to_owned()),
    };
    let client = kube::Client::try_default().await.context("no cluster is configured")?;
    let door = Oidc::new(oidc, &url, secret, &key, client, projects)?;
    let routes = remit_ui::router(Arc::new(door)).route("/live", get(|| std::future::ready("live\n")));

    let mut server = axum_server::from_tcp(listen(port)?)?;
    server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(IDLE);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), url, "started");
    // It holds nothing, and a page's streams resume at another replica.
    tokio::select! {
        ended = server.serve(routes.into_make_service()) => Ok(ended?),
        () = told_to_stop => Ok(()),
    }
}
