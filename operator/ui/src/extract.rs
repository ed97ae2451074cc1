//! What a route takes from a request. Each refuses with an [`ApiError`].

use std::{collections::HashMap, fmt::Display, str::FromStr, sync::Arc};

use axum::{
    extract::{self, FromRequest, FromRequestParts, Path, Request},
    http::request::Parts,
};
use remit_api::{Digest, NodePath, WorkflowRun};
use remit_engine::check_object_name;
use serde::de::DeserializeOwned;

use crate::{Account, ApiError, Reason, Result, Site};

/// Whoever asks.
#[derive(Clone)]
pub struct Caller(pub Arc<dyn Account>);

/// `{project}`, with the caller's rights.
pub struct Project(pub Arc<dyn Site>);

/// `{run}` of `{project}`, as it is now.
pub struct Run {
    pub site: Arc<dyn Site>,
    pub run: WorkflowRun,
}

/// `{name}`.
pub struct Name(pub String);
/// `{node}`.
pub struct Node(pub NodePath);
/// `{attempt}`.
pub struct Number(pub u32);
/// `{digest}`.
pub struct Stored(pub Digest);

pub struct Query<T>(pub T);
pub struct Body<T>(pub T);

async fn segment<T: FromStr<Err: Display>>(parts: &mut Parts, name: &str) -> Result<T> {
    let all = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await;
    let text = all.map_err(|error| Reason::Invalid.because(error))?.0.remove(name).unwrap_or_default();
    text.parse().map_err(|cause| Reason::Invalid.because(format_args!("{name}: {cause}")))
}

/// Only such a name may go into a URL of the API server's, or name a file.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    check_object_name(name).map_err(|cause| Reason::Invalid.because(format_args!("{field}: {cause}")))
}

macro_rules! extractors {
    ($($type:ty: |$parts:ident| $body:expr;)*) => {$(
        impl FromRequestParts<()> for $type {
            type Rejection = ApiError;

            async fn from_request_parts($parts: &mut Parts, (): &()) -> Result<Self> {
                $body
            }
        }
    )*};
}

extractors! {
    Caller: |parts| parts.extensions.get().cloned().ok_or_else(|| Reason::Unauthenticated.because("sign in first"));
    Node: |parts| segment(parts, "node").await.map(Self);
    Number: |parts| segment(parts, "attempt").await.map(Self);
    Stored: |parts| segment(parts, "digest").await.map(Self);
    Name: |parts| {
        let name: String = segment(parts, "name").await?;
        check_name("name", &name).map(|()| Self(name))
    };
    Project: |parts| {
        let name: String = segment(parts, "project").await?;
        check_name("project", &name)?;
        Caller::from_request_parts(parts, &()).await?.0.site(&name).map(Self)
    };
    Run: |parts| {
        let Project(site) = Project::from_request_parts(parts, &()).await?;
        let name: String = segment(parts, "run").await?;
        check_name("run", name.split('@').next().unwrap_or_default())?;
        Ok(Self { run: site.run(&name).await?, site })
    };
}

impl<T: DeserializeOwned> FromRequestParts<()> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, (): &()) -> Result<Self> {
        extract::Query::try_from_uri(&parts.uri)
            .map(|it| Self(it.0))
            .map_err(|it| Reason::Invalid.because(it.body_text()))
    }
}

impl<T: DeserializeOwned> FromRequest<()> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, (): &()) -> Result<Self> {
        let body = axum::Json::from_request(request, &()).await;
        body.map(|it| Self(it.0)).map_err(|it| Reason::of_status(it.status().as_u16()).because(it.body_text()))
    }
}
