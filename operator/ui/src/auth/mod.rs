//! Who asks, and from which site.

mod claims;
mod cookies;
mod link;
mod oidc;
mod provider;
mod settings;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, COOKIE, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
    },
    middleware::Next,
    response::{IntoResponse as _, Response},
};

pub use self::{link::Link, oidc::Oidc, settings::OidcSettings};
use crate::{Account, Reason, Result, extract::Caller};

/// Each answer has these, unless its route has set another.
const HEADERS: [(HeaderName, &str); 6] = [
    (CACHE_CONTROL, "no-store"),
    (CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (REFERRER_POLICY, "same-origin"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// One way for people to come in.
pub trait Door: Send + Sync {
    /// The page's own origin, if the request is for a host that is the dashboard's.
    fn origin(&self, headers: &HeaderMap) -> Result<String>;

    /// Whose request it is.
    fn admit(&self, headers: &HeaderMap) -> Result<Arc<dyn Account>>;

    /// Its routes under `/auth`.
    fn routes(self: Arc<Self>) -> Router;
}

pub async fn authenticate(State(door): State<Arc<dyn Door>>, mut request: Request, next: Next) -> Result<Response> {
    let account = door.admit(request.headers())?;
    request.extensions_mut().insert(Caller(account));
    Ok(next.run(request).await)
}

pub async fn guard(State(door): State<Arc<dyn Door>>, request: Request, next: Next) -> Response {
    let mut response = match check_site(&*door, &request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Another site may link to the page, and do nothing else. `SameSite` alone would let in another port or subdomain.
fn check_site(door: &dyn Door, request: &Request) -> Result<()> {
    let (headers, own) = (request.headers(), door.origin(request.headers())?);
    let is_link = request.method().is_safe() && !request.uri().path().starts_with("/api/");
    let is_foreign = header(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
        || headers.get(ORIGIN).is_some_and(|origin| origin != own.as_str());
    // A browser never adds a token by itself, so whoever sends one has been given it.
    if is_foreign && !is_link && !(bearer(headers).is_some() && door.admit(&without_cookies(headers)).is_ok()) {
        return Err(Reason::Forbidden.because("the request comes from another site"));
    }
    Ok(())
}

fn without_cookies(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    headers.remove(COOKIE);
    headers
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    header(headers, "authorization")?.strip_prefix("Bearer ")
}

/// Other programs on the same host may have set cookies that are not text.
fn cookie<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    let pairs = headers.get_all(COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs
        .filter_map(|pair| str::from_utf8(pair).ok())
        .find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

/// 244 bits from the system's generator, in a form that PKCE takes as a verifier.
fn random() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

fn is_same_secret(given: &str, known: &str) -> bool {
    subtle::ConstantTimeEq::ct_eq(given.as_bytes(), known.as_bytes()).into()
}
