//! Why a request is refused.

use std::fmt::Display;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use macro_rules_attribute::apply;
use remit_api::clip;
use remit_client::cluster::{Refused, refusal};
use remit_engine::Refusal;

const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// What a route or a site gives.
pub type Result<T, E = ApiError> = std::result::Result<T, E>;

/// The body of every refusal.
#[apply(view)]
pub struct ApiError {
    /// Its kind.
    pub reason: Reason,
    /// The cause, fit to show.
    pub message: String,
    /// Where to sign in, if that would help.
    pub sign_in: Option<String>,
}

/// The kind of a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub enum Reason {
    /// 401: it is not known who asks.
    Unauthenticated,
    /// 403: they lack the right.
    Forbidden,
    /// 404: there is no such thing.
    NotFound,
    /// 409: it is no longer as they saw it.
    Conflict,
    /// 409: the node still waits, but on other evidence than they saw.
    EvidenceChanged,
    /// 413: the body is too large.
    TooLarge,
    /// 422: the request is wrong.
    Invalid,
    /// 503: it may work later.
    Unavailable,
}

impl Reason {
    /// A refusal of this kind.
    pub fn because(self, cause: impl Display) -> ApiError {
        ApiError { reason: self, message: clip(&format!("{cause:#}"), MAX_MESSAGE_BYTES), sign_in: None }
    }

    pub(crate) fn of_status(code: u16) -> Self {
        match code {
            // A 401 of the API server's is about the kubeconfig, which signing in here would not mend.
            401 | 403 => Self::Forbidden,
            404 => Self::NotFound,
            409 | 410 => Self::Conflict,
            413 => Self::TooLarge,
            400 | 415 | 422 => Self::Invalid,
            _ => Self::Unavailable,
        }
    }

    pub(crate) fn status(self) -> StatusCode {
        match self {
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Conflict | Self::EvidenceChanged => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.reason == Reason::Unavailable {
            tracing::warn!(cause = self.message, "cannot answer a request");
        }
        (self.reason.status(), Json(self)).into_response()
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        error.downcast_ref::<Refused>().map_or(Reason::Unavailable, |it| Reason::of_status(it.code)).because(error)
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        refusal(error).into()
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal {
            Refusal::Gone(_) => Reason::Conflict,
            Refusal::Forbidden(_) => Reason::Forbidden,
            Refusal::Invalid(_) => Reason::Invalid,
            Refusal::Unavailable(_) => Reason::Unavailable,
        };
        reason.because(refusal)
    }
}

impl From<remit_catalog::Error> for ApiError {
    fn from(error: remit_catalog::Error) -> Self {
        Reason::Invalid.because(error)
    }
}
