//! `remit ui`: whoever has the link is the user who started it.

use std::sync::{Arc, Mutex, PoisonError};

use axum::{
    Router,
    http::{HeaderMap, header::SET_COOKIE, uri::Authority},
    response::{IntoResponse as _, Redirect, Response},
    routing::get,
};
use serde::Deserialize;

use super::{Door, bearer, cookie, header, is_same_secret, random};
use crate::{Account, Reason, Result, extract::Query};

const HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The door of a dashboard on loopback.
pub struct Link {
    account: Arc<dyn Account>,
    port: u16,
    token: String,
    single_use: Mutex<Option<String>>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    token: String,
}

impl Link {
    /// For a listener on this port of 127.0.0.1.
    pub fn new(account: Arc<dyn Account>, port: u16) -> Self {
        Self { account, port, token: random(), single_use: Mutex::default() }
    }

    /// The link to print.
    pub fn url(&self) -> String {
        self.url_with(&self.token)
    }

    /// A link that works once, for a browser's command line, which other users can read.
    pub fn single_use_url(&self) -> String {
        self.url_with(self.single_use.lock().unwrap_or_else(PoisonError::into_inner).insert(random()))
    }

    fn url_with(&self, token: &str) -> String {
        format!("http://127.0.0.1:{}/auth/link?token={token}", self.port)
    }

    /// Cookies are not kept apart by port, and several dashboards may be open.
    fn cookie_name(&self) -> String {
        format!("remit-{}", self.port)
    }

    fn enter(&self, token: &str) -> Response {
        let mut single_use = self.single_use.lock().unwrap_or_else(PoisonError::into_inner);
        let is_good =
            is_same_secret(token, &self.token) || single_use.take_if(|it| is_same_secret(token, it)).is_some();
        let cookie = format!("{}={}; Path=/api; HttpOnly; SameSite=Strict", self.cookie_name(), self.token);
        // With no cookie, the page says what to do.
        (is_good.then_some([(SET_COOKIE, cookie)]), Redirect::to("/")).into_response()
    }
}

impl Door for Link {
    /// A site that has pointed its own name at 127.0.0.1 still sends that name. A tunnel may have another port.
    fn origin(&self, headers: &HeaderMap) -> Result<String> {
        let host = header(headers, "host").and_then(|host| host.parse::<Authority>().ok());
        let origin = host.filter(|it| HOSTS.contains(&it.host())).map(|it| format!("http://{it}"));
        origin.ok_or_else(|| Reason::Forbidden.because("this dashboard answers only as 127.0.0.1 or localhost"))
    }

    fn admit(&self, headers: &HeaderMap) -> Result<Arc<dyn Account>> {
        let token = bearer(headers).or_else(|| cookie(headers, &self.cookie_name()));
        let account = token.filter(|token| is_same_secret(token, &self.token)).map(|_| self.account.clone());
        account.ok_or_else(|| Reason::Unauthenticated.because("open the link that `remit ui` has printed"))
    }

    fn routes(self: Arc<Self>) -> Router {
        Router::new()
            .route("/auth/link", get(move |Query(entry): Query<Entry>| std::future::ready(self.enter(&entry.token))))
    }
}
