//! The dashboard: one router, for `remit ui` and for `remit-operator dashboard`.
//!
//! ```text
//! request ─▶ auth (a link's token, or OIDC) ─▶ Account ─▶ Site ─▶ a namespace, with that person's rights
//!                                                              └▶ the runs on this machine
//! ```
//!
//! Routes hold no rights of their own: all that they read and write goes through the caller's [`Site`].
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

/// Part of an answer. A comment on a field is also its description in the OpenAPI document.
macro_rules! view {
    ($($item:tt)*) => {
        #[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// A request's body or query.
macro_rules! request {
    ($($item:tt)*) => {
        #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $($item)*
    };
}

mod auth;
mod cluster;
mod content;
mod definition;
mod error;
mod events;
mod extract;
mod gist;
mod graph;
mod media;
mod openapi;
mod page;
mod receipts;
mod routes;
mod sarif;
mod site;
mod statistics;

use std::sync::Arc;

use axum::{Router, extract::DefaultBodyLimit, middleware};

pub use self::{
    auth::{Door, Link, Oidc, OidcSettings},
    cluster::ClusterAccount,
    definition::SOURCE,
    error::{ApiError, Reason, Result},
    site::{Account, Control, Mode, Site},
};

const MAX_BODY_BYTES: usize = 2 << 20;

/// The page, the API and the routes by which people come in.
pub fn router(door: Arc<dyn Door>) -> Router {
    let api = routes::table().into_iter().fold(Router::new(), |router, route| router.route(&route.path, route.handler));
    api.route_layer(middleware::from_fn_with_state(door.clone(), auth::authenticate))
        .merge(door.clone().routes())
        .fallback(page::serve)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(door, auth::guard))
}

/// The OpenAPI description of the API.
pub fn openapi() -> serde_json::Value {
    openapi::document(&routes::table())
}
