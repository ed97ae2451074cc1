//! A server that speaks streamable HTTP.

use std::{error::Error, iter::successors};

use remit_api::{Failure, FailureClass, McpServer, protocol::LogKind};
use reqwest::StatusCode;
use rmcp::{
    model::{ProtocolVersion, Tool},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt as _},
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use url::Url;

use super::{Client, identity, list};
use crate::{job::Job, web};

pub async fn connect(job: &Job, server: &McpServer, url: &str) -> Result<(Client, Vec<Tool>), Failure> {
    let url = web::parse_url(url)?;
    let http = web::client(&url).build().map_err(|error| web::no_answer(&url, &error))?;
    let headers = job.secrets.headers(&server.credentials).map(|(name, value)| web::header(name, &value));
    let headers = headers.collect::<Result<_, _>>()?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
    let lifecycle =
        ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
    let transport = StreamableHttpClientTransport::with_client(http, config);
    let client = identity().serve_with_lifecycle(transport, lifecycle).await.map_err(|error| {
        let error = match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => *fallback,
            other => other,
        };
        match &error {
            ClientInitializeError::TransportError { error, .. } => judge(job, &url, error),
            other => judge(job, &url, other),
        }
    })?;
    let tools = list(&client).await.map_err(|error| judge(job, &url, &error))?;
    Ok((client, tools))
}

/// What a server says may differ each time, so it goes to the log, and only the kind of fault into the failure.
fn judge(job: &Job, url: &Url, error: &(dyn Error + 'static)) -> Failure {
    let mut causes = successors(Some(error), |&error| error.source());
    let status = match causes.find_map(|cause| cause.downcast_ref::<StreamableHttpError<reqwest::Error>>()) {
        Some(StreamableHttpError::Client(error)) => return web::no_answer(url, error),
        Some(StreamableHttpError::AuthRequired(_)) => Some(401),
        Some(StreamableHttpError::InsufficientScope(_)) => Some(403),
        Some(StreamableHttpError::HttpStatus(error)) => Some(error.status),
        Some(StreamableHttpError::UnexpectedServerResponse(text)) => {
            text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse().ok())
        }
        _ => None,
    };
    job.log.write(LogKind::Runner, &error.to_string());
    let origin = web::origin(url);
    match status.and_then(|status| StatusCode::from_u16(status).ok()) {
        Some(status) => Failure::new(web::class_of(status), format!("{origin} answered {}", status.as_u16())),
        None => Failure::new(FailureClass::Logic, format!("{origin} did not list its tools; the log has the cause")),
    }
}
