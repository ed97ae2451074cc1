//! Signing in by OpenID Connect's code flow with PKCE, and then acting as that person.
//!
//! The dashboard impersonates people, since few clusters can be told to trust a provider's tokens themselves.

use std::{sync::Arc, time::Duration};

use anyhow::{Context as _, anyhow, bail, ensure};
use axum::{
    Router,
    extract::{Query, State},
    http::{HeaderMap, HeaderValue, Request, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse as _, NoContent, Redirect, Response},
    routing::{get, post},
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use jiff::Timestamp;
use kube::{Client, client::Body};
use remit_api::{Digest, Identity};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Door, claims, cookie, is_same_secret, provider::Provider, random, seal::Seal};
use crate::{Account, ApiError, ClusterAccount, Reason, Result, cluster::identity_of, page};

const LOGIN: &str = "/auth/login";
const CALLBACK: &str = "/auth/callback";
const TIME_TO_SIGN_IN: Duration = Duration::from_mins(10);
const MIN_KEY_BYTES: usize = 32;
/// Browsers drop a larger one in silence.
const MAX_COOKIE_BYTES: usize = 4096;

/// How people sign in.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct OidcSettings {
    /// The provider, exactly as its tokens name it.
    pub issuer: String,
    /// The dashboard's id there.
    pub client_id: String,
    /// What to ask for besides `openid`.
    pub scopes: Vec<String>,
    /// The claim that names a person.
    pub username_claim: String,
    /// The claim that lists their groups.
    pub groups_claim: String,
    /// What comes before each user and group in Kubernetes.
    pub prefix: String,
    /// The only groups that are passed on.
    pub groups: Vec<String>,
    /// How long a sign-in lasts.
    pub session: remit_api::Duration,
    /// Certificates in PEM, for a provider whose authority is private.
    pub authorities: String,
}

impl Default for OidcSettings {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            scopes: vec!["email".to_owned()],
            username_claim: "email".to_owned(),
            groups_claim: "groups".to_owned(),
            prefix: "oidc:".to_owned(),
            groups: Vec::new(),
            session: remit_api::Duration::from_secs(8 * 3600),
            authorities: String::new(),
        }
    }
}

/// The door of a dashboard in a cluster.
pub struct Oidc {
    settings: OidcSettings,
    provider: Provider,
    origin: String,
    seal: Seal,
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

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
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
        Ok(Self { settings, provider, origin, seal: Seal::new(session_key), client, projects: projects.into() })
    }

    /// With `__Host-`, no other host of the same domain can set it.
    fn cookie_name(&self, purpose: &str) -> String {
        format!("{}remit-{purpose}", if self.origin.starts_with("https:") { "__Host-" } else { "" })
    }

    /// Any change to who counts as whom ends every session.
    fn bound(&self, purpose: &str) -> String {
        let OidcSettings { issuer, client_id, username_claim, groups_claim, prefix, groups, .. } = &self.settings;
        Digest::of_json(&(purpose, &self.origin, issuer, client_id, username_claim, groups_claim, prefix, groups)).hex()
    }

    fn set_cookie(&self, purpose: &str, content: &impl Serialize, life: Duration) -> String {
        let value =
            self.seal.close(&self.bound(purpose), content, Timestamp::now().saturating_add(life).unwrap_or_default());
        let secure = if self.origin.starts_with("https:") { "; Secure" } else { "" };
        format!(
            "{}={value}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{secure}",
            self.cookie_name(purpose),
            life.as_secs()
        )
    }

    fn read_cookie<T: serde::de::DeserializeOwned>(&self, purpose: &str, headers: &HeaderMap) -> Option<T> {
        self.seal.open(&self.bound(purpose), cookie(headers, &self.cookie_name(purpose))?, Timestamp::now())
    }

    async fn begin(&self, next: Option<String>) -> anyhow::Result<Response> {
        let next = next.filter(|path| is_own_path(path)).unwrap_or_else(|| "/".to_owned());
        let (state, login) = (random(), Login { nonce: random(), verifier: random(), next });
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Digest::of(login.verifier.as_bytes()).as_bytes());
        let url = self.provider.authorization_url(&self.settings.scopes, &state, &login.nonce, &challenge).await?;
        let cookie = self.set_cookie("login", &(state, login), TIME_TO_SIGN_IN);
        Ok(([(SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response())
    }

    async fn conclude(&self, headers: &HeaderMap, answer: Answer) -> anyhow::Result<Response> {
        let login = self.read_cookie::<(String, Login)>("login", headers);
        let login = login.filter(|(state, _)| is_same_secret(&answer.state, state));
        let (_, login) = login.context("this sign-in has expired, or was not the last that this browser began")?;
        ensure!(answer.iss.is_none_or(|it| it == self.settings.issuer), "the answer is from another provider");
        let code = answer.code.ok_or_else(|| anyhow!("the provider says {}", answer.error.unwrap_or_default()))?;

        let grant = self.provider.redeem(&code, &login.verifier).await?;
        let mut claims = claims::verify(&grant.id_token, &grant.keys)?;
        claims::check(&claims, &self.settings, &login.nonce, Timestamp::now())?;
        let lacks = |claim: &String| claims.get(claim).is_none();
        if lacks(&self.settings.username_claim)
            || (!self.settings.groups.is_empty() && lacks(&self.settings.groups_claim))
        {
            self.provider.complete(&mut claims, &grant).await?;
        }
        let person = claims::person(&claims, &self.settings)?;
        self.check_may_act_as(&person).await?;
        let session = self.set_cookie("session", &person, self.settings.session.into());
        ensure!(session.len() <= MAX_COOKIE_BYTES, "you are in more of the dashboard's groups than a cookie can hold");
        tracing::info!(user = person.username, "signed in");
        let cookies = [session, self.set_cookie("login", &(), Duration::ZERO)].map(|cookie| (SET_COOKIE, cookie));
        Ok((AppendHeaders(cookies), Redirect::to(&login.next)).into_response())
    }

    /// Without this, they would be let in only to have every page refused.
    async fn check_may_act_as(&self, person: &Identity) -> anyhow::Result<()> {
        match async { identity_of(&self.client_as(person)?).await }.await {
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

    /// It shares the connections of the dashboard's own client.
    fn client_as(&self, person: &Identity) -> Result<Client> {
        let groups = person.groups.iter().map(|group| ("impersonate-group", group));
        let mut headers = HeaderMap::new();
        for (name, value) in [("impersonate-user", &person.username)].into_iter().chain(groups) {
            headers
                .append(name, HeaderValue::from_bytes(value.as_bytes()).map_err(|it| Reason::Forbidden.because(it))?);
        }
        let own = self.client.clone();
        let send = move |mut request: Request<Body>| {
            request.headers_mut().extend(headers.clone());
            let own = own.clone();
            async move { own.send(request).await }
        };
        Ok(Client::new(tower::service_fn(send), self.client.default_namespace()))
    }
}

impl Door for Oidc {
    fn origin(&self, _: &HeaderMap) -> Result<String> {
        Ok(self.origin.clone())
    }

    fn admit(&self, headers: &HeaderMap) -> Result<Arc<dyn Account>> {
        let unknown =
            || ApiError { sign_in: Some(LOGIN.to_owned()), ..Reason::Unauthenticated.because("sign in first") };
        let mut person: Identity = self.read_cookie("session", headers).ok_or_else(unknown)?;
        let client = self.client_as(&person)?;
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
    ([(SET_COOKIE, oidc.set_cookie("session", &(), Duration::ZERO))], NoContent).into_response()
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
    #[test]
    fn returns_only_to_a_path_of_its_own() {
        assert!(super::is_own_path("/projects/a/runs?phase=Failed"));
        for path in ["//other.test", "/\\other.test", "/\t/other.test", "https://other.test", ""] {
            assert!(!super::is_own_path(path), "{path}");
        }
    }
}
