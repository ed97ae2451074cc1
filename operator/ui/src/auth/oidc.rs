//! Signing in by OpenID Connect's code flow with PKCE, and then acting as that person.
//!
//! The dashboard impersonates people, since few clusters can be told to trust a provider's tokens themselves.

use std::{sync::Arc, time::Duration};

use anyhow::{Context as _, bail, ensure};
use axum::{
    Router,
    extract::{Query, State},
    http::{HeaderMap, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse as _, NoContent, Redirect, Response},
    routing::{get, post},
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use jiff::Timestamp;
use kube::Client;
use remit_api::{Digest, Identity};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    Door, OidcSettings, claims,
    cookies::{self, Cookies},
    is_same_secret,
    provider::{Answer, Provider},
    random,
};
use crate::{
    Account, ApiError, ClusterAccount, Reason, Result,
    cluster::{identity_of, impersonating},
    page,
};

const LOGIN: &str = "/auth/login";
const CALLBACK: &str = "/auth/callback";
const TIME_TO_SIGN_IN: Duration = Duration::from_mins(10);
const MIN_KEY_BYTES: usize = 32;
/// Browsers drop a larger one in silence.
const MAX_COOKIE_BYTES: usize = 4096;

/// The door of a dashboard in a cluster.
pub struct Oidc {
    settings: OidcSettings,
    provider: Provider,
    origin: String,
    cookies: Cookies,
    client: Client,
    projects: Arc<[String]>,
}

/// A sign-in that is under way. Only the browser that began it has this.
#[derive(Serialize, Deserialize)]
struct Login {
    nonce: String,
    verifier: String,
    next: String,
}

#[derive(Deserialize)]
struct Start {
    next: Option<String>,
}

impl Oidc {
    /// `url` is where people reach the dashboard, and `client` must be allowed to impersonate them.
    pub fn new(
        settings: OidcSettings,
        url: &str,
        client_secret: Option<String>,
        session_key: &[u8],
        client: Client,
        projects: Vec<String>,
    ) -> anyhow::Result<Self> {
        let url = Url::parse(url).ok().filter(|url| super::provider::is_private_line(url) && url.path() == "/");
        let origin = url.context("url: it must be an https URL with no path")?.origin().ascii_serialization();
        ensure!(session_key.len() >= MIN_KEY_BYTES, "sessionKey: it must have at least {MIN_KEY_BYTES} bytes");
        let provider = Provider::new(&settings, client_secret, format!("{origin}{CALLBACK}"))?;
        let cookies = Cookies::new(session_key, &origin, &settings);
        Ok(Self { settings, provider, origin, cookies, client, projects: projects.into() })
    }

    async fn begin(&self, next: Option<String>) -> anyhow::Result<Response> {
        let next = next.filter(|path| is_own_path(path)).unwrap_or_else(|| "/".to_owned());
        let (state, login) = (random(), Login { nonce: random(), verifier: random(), next });
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Digest::of(login.verifier.as_bytes()).as_bytes());
        let url = self.provider.authorization_url(&self.settings.scopes, &state, &login.nonce, &challenge).await?;
        let cookie = self.cookies.set(cookies::LOGIN, &(state, login), TIME_TO_SIGN_IN, Timestamp::now());
        Ok(([(SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response())
    }

    async fn conclude(&self, headers: &HeaderMap, answer: Answer) -> anyhow::Result<Response> {
        let login = self.cookies.read::<(String, Login)>(cookies::LOGIN, headers, Timestamp::now());
        let login = login.filter(|(state, _)| is_same_secret(&answer.state, state));
        let (_, login) = login.context("this sign-in has expired, or was not the last that this browser began")?;

        let grant = self.provider.redeem(answer, &login.verifier).await?;
        let mut claims = claims::verify(&grant.id_token, &grant.keys)?;
        claims::check(&claims, &self.settings, &login.nonce, Timestamp::now())?;
        if claims::is_incomplete(&claims, &self.settings) {
            self.provider.complete(&mut claims, &grant).await?;
        }
        let person = claims::person(&claims, &self.settings)?;
        if claims::has_groups_elsewhere(&claims, &self.settings) {
            tracing::warn!(user = person.username, "the provider only links to this person's groups, so none counts");
        }
        self.check_may_act_as(&person).await?;
        let session =
            self.cookies.set(cookies::SESSION, &person, self.settings.session_duration.into(), Timestamp::now());
        ensure!(session.len() <= MAX_COOKIE_BYTES, "you are in more of the dashboard's groups than a cookie can hold");
        tracing::info!(user = person.username, "signed in");
        let cookies = [session, self.cookies.remove(cookies::LOGIN)].map(|cookie| (SET_COOKIE, cookie));
        Ok((AppendHeaders(cookies), Redirect::to(&login.next)).into_response())
    }

    /// Without this, they would be let in only to have every page refused.
    async fn check_may_act_as(&self, person: &Identity) -> anyhow::Result<()> {
        match async { identity_of(&impersonating(&self.client, person)?).await }.await {
            Ok(_) => Ok(()),
            Err(ApiError { reason: Reason::Forbidden, .. }) => {
                bail!(
                    "the dashboard may not act as {}; its administrator lists people in dashboard.users",
                    person.username
                )
            }
            Err(error) => bail!(error.message),
        }
    }
}

impl Door for Oidc {
    fn origin(&self, _: &HeaderMap) -> Result<String> {
        Ok(self.origin.clone())
    }

    fn admit(&self, headers: &HeaderMap) -> Result<Arc<dyn Account>> {
        let unknown =
            || ApiError { sign_in: Some(LOGIN.to_owned()), ..Reason::Unauthenticated.because("sign in first") };
        let mut person: Identity =
            self.cookies.read(cookies::SESSION, headers, Timestamp::now()).ok_or_else(unknown)?;
        let client = impersonating(&self.client, &person)?;
        // The API server adds this one itself, and a gate may name it.
        person.groups.push("system:authenticated".to_owned());
        Ok(Arc::new(ClusterAccount::of_person(client, person, self.projects.clone())))
    }

    fn routes(self: Arc<Self>) -> Router {
        let routes = Router::new().route(LOGIN, get(login)).route(CALLBACK, get(callback));
        routes.route("/auth/logout", post(logout)).with_state(self)
    }
}

async fn login(State(oidc): State<Arc<Oidc>>, query: Query<Start>) -> Response {
    oidc.begin(query.0.next).await.unwrap_or_else(|error| failure(Reason::Unavailable, &error))
}

async fn callback(State(oidc): State<Arc<Oidc>>, headers: HeaderMap, query: Query<Answer>) -> Response {
    oidc.conclude(&headers, query.0).await.unwrap_or_else(|error| failure(Reason::Forbidden, &error))
}

async fn logout(State(oidc): State<Arc<Oidc>>) -> Response {
    ([(SET_COOKIE, oidc.cookies.remove(cookies::SESSION))], NoContent).into_response()
}

fn failure(reason: Reason, error: &anyhow::Error) -> Response {
    let cause = remit_api::clip(&format!("{error:#}"), 512);
    tracing::warn!(cause, "a sign-in has failed");
    (reason.status(), page::refusing(&cause)).into_response()
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line ends first.
fn is_own_path(path: &str) -> bool {
    let is_plain = path.len() <= 1024 && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    is_plain && path.starts_with('/') && !path.starts_with("//")
}

#[cfg(test)]
mod tests {
    use axum::http::header::COOKIE;
    use serde_json::Value;

    use super::*;

    /// While replicas are replaced one by one, each must take the cookies that another has set.
    #[test]
    fn opens_the_cookies_of_version_1() {
        let saved: Value = serde_json::from_str(include_str!("../../fixtures/v1/cookies.json")).unwrap();
        let text = |field: &str| saved[field].as_str().unwrap();
        let settings = OidcSettings::deserialize(&saved["oidc"]).unwrap();
        let jar = Cookies::new(text("sessionKey").as_bytes(), text("url"), &settings);
        let headers = HeaderMap::from_iter(["login", "session"].map(|it| (COOKIE, text(it).parse().unwrap())));
        let now = text("setAt").parse().unwrap();

        let person: Identity = jar.read(cookies::SESSION, &headers, now).unwrap();
        assert_eq!([person.username, person.groups.join(" ")], ["oidc:ann@example.com", "oidc:leads"]);
        let (state, login): (String, Login) = jar.read(cookies::LOGIN, &headers, now).unwrap();
        assert_eq!((state.len(), login.nonce.len(), login.verifier.len(), &*login.next), (64, 64, 64, "/inbox"));
    }

    #[test]
    fn returns_only_to_a_path_of_its_own() {
        assert!(is_own_path("/projects/a/runs?phase=Failed"));
        for path in ["//other.test", "/\\other.test", "/\t/other.test", "https://other.test", ""] {
            assert!(!is_own_path(path), "{path}");
        }
    }
}
