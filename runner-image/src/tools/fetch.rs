//! The tool `fetch`.

use std::sync::Arc;

use remit_api::Capability;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;

use super::{
    html,
    output::{is_text, page, part},
};
use crate::{
    job::{Job, blocking},
    policy::Fetcher,
    web,
};

const MAX_BODY_MIB: usize = 8;

#[derive(Deserialize)]
pub struct Fetch {
    url: String,
    #[serde(default)]
    raw: bool,
    #[serde(default)]
    offset: usize,
}

pub async fn fetch(job: &Arc<Job>, Fetch { url: asked, raw, offset }: Fetch) -> Result<String, String> {
    let get = async { Fetcher::new(job)?.get(web::parse_url(&asked)?).await };
    let response = get.await.map_err(|failure| failure.message)?;
    let (url, status, limit) = (response.url().clone(), response.status(), MAX_BODY_MIB << 20);
    if !status.is_success() {
        return Err(format!("{url} answered {status}"));
    }
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let is_html = kind.is_some_and(|kind| kind.to_ascii_lowercase().contains("html"));
    let body = web::read_body(response, limit).await.map_err(|error| web::no_answer(&url, &error).message)?;
    if body.len() > limit {
        return Err(format!("{url} has more than {MAX_BODY_MIB} MiB"));
    }
    if !is_text(&body) {
        return Err(format!("{url} is not text"));
    }
    let redactor = job.secrets.redactor();
    let mut text = redactor.redact(&body);
    if is_html && !raw {
        let base = url.clone();
        let words = blocking(move || Ok(html::text(&text, &base))).await.map_err(|failure| failure.message)?;
        // Without the markup, the parts of a secret may have come together.
        text = redactor.redact(words.as_bytes());
    }
    // Without our note on how to get the rest, which is no quotation from the page.
    job.pages.add(&redactor.redact(url.as_str().as_bytes()), &text[part(&text, offset)?])?;
    let text = page(&text, offset)?;
    job.witness.observe(Capability::ReadSources, url.as_str());
    Ok(if url.as_str() == asked { text } else { format!("[the page's URL is {url}]\n{text}") })
}
