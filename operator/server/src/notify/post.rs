//! One try. Of an answer only its status and Slack's known words are ever shown, and of a connection nothing.

use jiff::Timestamp;
use remit_api::ForgeKind;
use remit_engine::notices::{Answer, Letter, Outcome, Service};
use reqwest::{
    RequestBuilder,
    header::{ACCEPT, CONTENT_TYPE},
};
use url::Url;

use super::reach::Reach;
use crate::{connections::Connection, secrets::webhook_signature};

/// Enough for a forge's message.
const MAX_READ_BYTES: usize = 1024;
/// The bodies with which an incoming webhook says what its owner must mend. Several share a status.
const SLACK_ERRORS: [&str; 11] = [
    "action_prohibited",
    "channel_is_archived",
    "channel_not_found",
    "invalid_payload",
    "invalid_token",
    "no_active_hooks",
    "no_service",
    "no_service_id",
    "no_team",
    "posting_to_general_channel_denied",
    "team_disabled",
];

/// Gives the outcome in words too. An error is why there was no answer.
pub async fn send(
    reach: &Reach,
    service: Service,
    connection: &Connection,
    letter: &Letter,
) -> Result<(Outcome, String), String> {
    let sent = request(reach, service, connection, letter)?.send().await;
    let mut response = sent.map_err(|error| anyhow::Error::new(error.without_url()).root_cause().to_string())?;
    let mut body = Vec::new();
    while body.len() < MAX_READ_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let answer = Answer {
        status: response.status().as_u16(),
        retry_after: header("retry-after"),
        remaining: header("x-ratelimit-remaining"),
        reset: header("x-ratelimit-reset"),
        body: &String::from_utf8_lossy(&body),
    };
    let word = SLACK_ERRORS.iter().find(|word| service == Service::Slack && **word == answer.body.trim());
    let word = word.map(|word| format!(" ({word})")).unwrap_or_default();
    Ok((answer.outcome(service, Timestamp::now()), format!("it answered {}{word}", response.status())))
}

fn request(
    reach: &Reach,
    service: Service,
    connection: &Connection,
    letter: &Letter,
) -> Result<RequestBuilder, String> {
    let Connection { url, token, secret } = connection;
    let mut url = Url::parse(url.as_deref().ok_or("it has no url")?).map_err(|error| format!("its url: {error}"))?;
    if !letter.path.is_empty() {
        url.path_segments_mut().map_err(|()| "its url has no path")?.pop_if_empty().extend(&letter.path);
    }
    let body = letter.body.to_string();
    let mut request = reach.client_for(&url)?.post(url).header(CONTENT_TYPE, "application/json");
    match (service, token) {
        (Service::Forge(_), None) => return Err("it has no token".to_owned()),
        // Slack's URL is its credential.
        (Service::Slack, _) | (_, None) => {}
        (_, Some(token)) => request = request.bearer_auth(token),
    }
    if service == Service::Forge(ForgeKind::GitHub) {
        request = request.header(ACCEPT, "application/vnd.github+json");
    }
    if service == Service::Webhook {
        let time = Timestamp::now().as_second().to_string();
        request = request.header("webhook-id", &letter.id).header("webhook-timestamp", &time);
        if let Some(secret) = secret {
            let signature = webhook_signature(secret, &letter.id, &time, body.as_bytes());
            request = request.header("webhook-signature", signature.ok_or("its secret is not base64 after whsec_")?);
        }
    }
    Ok(request.body(body))
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use axum::{
        Router,
        http::{StatusCode, Uri},
    };
    use axum_server::tls_rustls::RustlsConfig;
    use tokio::net::TcpListener;

    use super::*;

    /// A server that redirects all but `/archived`, with its port and the URIs that it has been asked for.
    async fn server() -> (u16, Arc<Mutex<Vec<String>>>) {
        crate::choose_cryptography();
        let (listener, seen) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (port, log) = (listener.local_addr().unwrap().port(), seen.clone());
        let routes = Router::new().fallback(move |uri: Uri| {
            log.lock().unwrap().push(uri.to_string());
            let (status, body) = match uri.path() {
                "/archived" => (StatusCode::GONE, "channel_is_archived"),
                _ => (StatusCode::TEMPORARY_REDIRECT, "private words"),
            };
            std::future::ready((status, [("location", "/elsewhere")], body))
        });
        tokio::spawn(axum::serve(listener, routes).into_future());
        (port, seen)
    }

    async fn try_once(reach: &Reach, url: String) -> Result<(Outcome, String), String> {
        let letter = Letter { id: "id".into(), topic: String::new(), path: Vec::new(), body: serde_json::json!({}) };
        send(reach, Service::Slack, &Connection { url: Some(url), token: None, secret: None }, &letter).await
    }

    #[tokio::test]
    async fn a_private_server_is_reached_only_if_allowed_and_its_redirect_is_not_followed() {
        let (port, seen) = server().await;
        let (closed, open) = (Reach::new(&[], "").unwrap(), Reach::new(&["127.0.0.1/32".into()], "").unwrap());
        for scheme in ["http", "https"] {
            for host in ["127.0.0.1", "localhost", "0x7f000001", "[::ffff:127.0.0.1]"] {
                let refusal = try_once(&closed, format!("{scheme}://{host}:{port}/key")).await.unwrap_err();
                assert!(refusal.ends_with("notifications.allowedNetworks"), "{scheme} {host}: {refusal}");
            }
        }
        let outcome = try_once(&open, format!("http://localhost:{port}/key")).await.unwrap();
        assert_eq!(outcome, (Outcome::Refused, "it answered 307 Temporary Redirect".to_owned()));
        assert_eq!(*seen.lock().unwrap(), ["/key"]);
    }

    #[tokio::test]
    async fn slacks_refusal_is_final_and_is_shown_in_its_own_word() {
        let (reach, (port, _)) = (Reach::new(&["127.0.0.1/32".into()], "").unwrap(), server().await);
        let outcome = try_once(&reach, format!("http://127.0.0.1:{port}/archived")).await.unwrap();
        assert_eq!(outcome, (Outcome::Refused, "it answered 410 Gone (channel_is_archived)".to_owned()));
    }

    #[tokio::test]
    async fn https_goes_through_the_proxy_and_an_error_does_not_show_the_url() {
        let (port, seen) = server().await;
        let reach = Reach::new(&[], &format!("http://localhost:{port}")).unwrap();
        assert!(!try_once(&reach, "https://hooks.invalid/key".to_owned()).await.unwrap_err().contains("/key"));
        assert_eq!(*seen.lock().unwrap(), ["hooks.invalid:443"]);
    }

    #[tokio::test]
    async fn a_private_certificate_counts_only_if_its_authority_is_given() {
        crate::choose_cryptography();
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let (pem, key) = (made.cert.pem(), made.signing_key.serialize_pem());
        let tls = RustlsConfig::from_pem(pem.clone().into(), key.into()).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap().into_std().unwrap();
        let url = format!("https://localhost:{}", listener.local_addr().unwrap().port());
        let routes = Router::new().fallback(StatusCode::OK).into_make_service();
        tokio::spawn(axum_server::from_tcp_rustls(listener, tls).unwrap().serve(routes));

        let trusting = |pem| Reach::new(&["127.0.0.1/32".into()], "").unwrap().trusting(pem);
        assert!(try_once(&trusting("").unwrap(), url.clone()).await.unwrap_err().contains("certificate"));
        assert_eq!(try_once(&trusting(&pem).unwrap(), url).await.unwrap().0, Outcome::Delivered);
        assert!(trusting("/etc/ssl/ours.pem").is_err());
    }
}
