//! Sends an effect's HTTP request.

use std::time::Duration;

use remit_api::{
    Failure, FailureClass, HttpMethod, clip,
    protocol::{HttpWork, LogKind},
};
use reqwest::{Client, Method, Response, StatusCode, header::HeaderMap};
use url::Url;

use crate::{
    artifacts::Delivery,
    job::{Job, OrEnvironment as _},
    patience::{Patience, retry_after},
    web,
};

const MAX_BODY: usize = 1 << 20;
/// How much of a refusal's body goes into the log.
const MAX_LOGGED: usize = 4 << 10;
/// For a node with no timeout of its own.
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(5);

pub async fn run(job: &Job, work: &HttpWork) -> Result<(), Failure> {
    let url = web::parse_url(&work.url)?;
    let client = web::client(&url).build().map_err(|error| web::no_answer(&url, &error))?;
    let mut patience = Patience::default();
    let response = loop {
        let response = send(job, work, &client, &url).await?;
        if !patience.wait(&job.log, retry_after(&response)).await {
            break response;
        }
    };
    let status = response.status();
    // It reads on past the limit for a while, so that a secret that lies across it is still seen whole.
    let body = web::read_body(response, 2 * MAX_BODY).await.map_err(|error| web::no_answer(&url, &error))?;

    let outcome = format!("{} {} answered {status}", work.method, web::origin(&url));
    job.log.write(LogKind::Runner, &outcome);
    let body = write_outputs(job, status, &body).await?;
    if status.is_success() {
        return Ok(());
    }
    // The body stays out of the message, since its request ids would make equal failures differ.
    job.log.write(LogKind::Runner, &clip(&body, MAX_LOGGED));
    let hint = if status.is_redirection() { "; redirects are not followed" } else { "" };
    Err(Failure::new(web::class_of(status), outcome + hint))
}

async fn send(job: &Job, work: &HttpWork, client: &Client, url: &Url) -> Result<Response, Failure> {
    let mut request = client.request(method(work.method), url.clone()).headers(headers(job, work)?);
    if let Some(body) = &work.body {
        request = request.json(body);
    }
    if job.assignment.timeout.is_none() {
        request = request.timeout(DEFAULT_TIMEOUT);
    }
    request.send().await.map_err(|error| web::no_answer(url, &error))
}

fn method(method: HttpMethod) -> Method {
    match method {
        HttpMethod::Get => Method::GET,
        HttpMethod::Post => Method::POST,
        HttpMethod::Put => Method::PUT,
        HttpMethod::Patch => Method::PATCH,
        HttpMethod::Delete => Method::DELETE,
    }
}

fn headers(job: &Job, work: &HttpWork) -> Result<HeaderMap, Failure> {
    let fixed = work.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
    let key = ("Idempotency-Key", job.assignment.idempotency_key.clone());

    let mut headers = HeaderMap::new();
    for (name, value) in fixed.chain(job.secrets.headers(&work.credentials)).chain([key]) {
        let (name, value) = web::header(name, &value)?;
        headers.try_insert(name, value).map_err(|_| Failure::new(FailureClass::Logic, "there are too many headers"))?;
    }
    Ok(headers)
}

/// The action has happened by now, so an answer that is too long or echoes a secret is mended, not refused.
async fn write_outputs(job: &Job, status: StatusCode, body: &[u8]) -> Result<String, Failure> {
    let whole = job.secrets.redactor().redact(body);
    let body = clip(&whole, MAX_BODY);
    job.write_output("status", status.as_str()).await?;
    job.write_output("body", &body).await?;
    if whole.len() > MAX_BODY {
        job.log.write(LogKind::Runner, &format!("the body is cut to {MAX_BODY} bytes"));
    } else {
        job.write_output("json", &body).await?;
        // The contract knows best what counts as JSON, down to how deep it may be.
        if Delivery::gather(job).await?.breach.is_some() {
            tokio::fs::remove_file(job.output_folder().join("json")).await.or_environment("remove an output")?;
        }
    }
    Ok(body)
}
