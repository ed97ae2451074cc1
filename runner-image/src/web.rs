//! What all of the runner's HTTP requests and servers have in common.

use std::{
    error::Error,
    io,
    iter::successors,
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use axum::serve::{Listener, ListenerExt as _};
use remit_api::{Failure, FailureClass};
use reqwest::{
    Client, ClientBuilder, Response, StatusCode,
    header::{HeaderName, HeaderValue},
    redirect::Policy,
};
use tokio::net::TcpListener;
use url::{Host, Url};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A client for `url` that follows no redirects, so that credentials reach only the host that they are meant for.
pub fn client(url: &Url) -> ClientBuilder {
    // It fails only if the program has chosen a provider already.
    #[expect(deprecated, reason = "ring, the workspace's one provider, has no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = Client::builder()
        // Whatever features the rest of the workspace asks of reqwest.
        .http1_only()
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")));
    // Any other host is reached as this process's proxy variables say.
    let client = if is_loopback(url) { client.no_proxy() } else { client };
    // Plain HTTP must work in an image that has no root certificates.
    if url.scheme() == "https" { client } else { client.tls_certs_only([]) }
}

/// A free port of 127.0.0.1, for a server of the runner's own. Each piece of a stream goes out at once.
pub async fn listen() -> io::Result<(impl Listener<Addr = SocketAddr>, SocketAddr)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    Ok((listener.tap_io(|connection| connection.set_nodelay(true).unwrap_or_default()), address))
}

/// The failure does not show the value, which may be a secret.
pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Failure> {
    HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok()).ok_or_else(|| {
        Failure::new(FailureClass::Logic, format!("the header {name:?} has a name or value that HTTP forbids"))
    })
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Stops reading as soon as the body is longer than `limit`.
pub async fn read_body(mut response: Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub fn parse_url(text: &str) -> Result<Url, Failure> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Failure::new(FailureClass::Logic, format!("{text:?} is not an http or https URL")))
}

/// The scheme, host and port. The rest of a URL may hold a token.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn host_and_port(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

pub fn class_of(status: StatusCode) -> FailureClass {
    match status.as_u16() {
        408 | 429 | 500.. => FailureClass::Environment,
        401 | 403 => FailureClass::Permission,
        _ => FailureClass::Logic,
    }
}

/// A request to `url` that got no whole answer, or could not even be made.
pub fn no_answer(url: &Url, error: &reqwest::Error) -> Failure {
    let class = if error.is_builder() { FailureClass::Logic } else { FailureClass::Environment };
    Failure::new(class, format!("the request to {} failed: {}", origin(url), root_cause(error)))
}

/// The innermost error says what happened, and has no URL in it.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
